// Ranks a ledger's owners by program, process, thread, user or cgroup.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profiler-core/analysis/ledger.h"

namespace iopro {

struct OwnerRow {
  std::string name;
  Actor actor;  // the last of those that it adds up
  std::set<std::uint32_t> pids;
  Usage usage;
  Bytes submitted = 0;                           // handed to the block layer, whoever caused them
  std::map<std::string_view, Bytes> submitters;  // who submitted the bytes that it caused
};

enum class OwnerKey : std::uint8_t { program, process, thread, user, cgroup };

// Whether to have rows for threads such as kworkers, which only submit what others caused.
enum class MereSubmitters : std::uint8_t { left_out, included };

// The `top` rows with most disk bytes, the largest first.
std::vector<OwnerRow> rank_owners(const Ledger& ledger, OwnerKey key, std::size_t top,
                                  MereSubmitters submitters);

// The programs that submitted most, which are those whom blktrace would blame. All kworkers count
// as one, and so do all of jbd2's threads.
std::vector<OwnerRow> rank_submitters(const Ledger& ledger, std::size_t top);

struct TreeRow {
  ProcessId process{};
  int depth = 0;
  Usage usage;  // with that of all its descendants
  Bytes own_disk_bytes = 0;
};

// The `top` processes with most disk bytes in and beneath them. Each is followed by its children,
// the largest first.
std::vector<TreeRow> rank_process_tree(const Ledger& ledger, std::size_t top);

}  // namespace iopro
