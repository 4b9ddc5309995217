// Ranks a ledger's paths by file, folder or extension. Each ranking has the `top` rows with most
// disk bytes, the largest first.
#pragma once

#include <string_view>
#include <vector>

#include "profiler-core/analysis/ledger.h"

namespace iopro {

// Empty for the root, and for a name that is no path.
std::string_view parent_of(std::string_view path);
// Such as ".log". Empty if there is none, as in ".bashrc".
std::string_view extension_of(std::string_view path);

struct PathRow {
  std::string_view name;  // empty for bytes of no file, and for files with no extension
  Usage usage;
  const PathUsage* namesake = nullptr;  // set if the name alone does not tell which file it is
};

std::vector<PathRow> rank_files(const Ledger& ledger, std::size_t top);
std::vector<PathRow> rank_extensions(const Ledger& ledger, std::size_t top);

// A folder's row includes all that is under it. It is left out where it would only repeat the row
// of one subfolder: if that has all of its disk bytes, or if nine tenths of them are enough.
enum class RepeatsAt : std::uint8_t { all, nine_tenths };
bool repeats_subfolder(const Usage& folder, const Usage& subfolder, RepeatsAt repeats_at);
std::vector<PathRow> rank_folders(const Ledger& ledger, std::size_t top, RepeatsAt repeats_at);

}  // namespace iopro
