// Ranks a ledger's owners by program, process or cgroup.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profiler-core/analysis/ledger.h"

namespace iopro {

struct OwnerRow {
  std::string name;
  std::set<std::uint32_t> pids;
  Usage usage;
  Bytes submitted = 0;                           // handed to the block layer, whoever caused them
  std::map<std::string_view, Bytes> submitters;  // who submitted the bytes that it caused
};

enum class OwnerKey : std::uint8_t { program, process, cgroup };

// Whether to have rows for threads such as kworkers, which only submit what others caused.
enum class MereSubmitters : std::uint8_t { left_out, included };

// The `top` rows with most disk bytes, the largest first.
std::vector<OwnerRow> rank_owners(const Ledger& ledger, OwnerKey key, std::size_t top,
                                  MereSubmitters submitters);

// The programs that submitted most, which are those whom blktrace would blame. All kworkers count
// as one, and so do all of jbd2's threads.
std::vector<OwnerRow> rank_submitters(const Ledger& ledger, std::size_t top);

}  // namespace iopro
