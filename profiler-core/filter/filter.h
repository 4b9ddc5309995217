// Reads a part of a trace. A filter keeps whole chains: the calls that match, and what they caused
// or waited for, whenever that happened. Rows keep their IDs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profiler-core/model/id_set.h"
#include "profiler-core/model/sink.h"

namespace iopro {

// Every condition that is set must hold; within a list, any entry will do.
struct Filter {
  Nanos from = kNone;  // since the start of the trace
  Nanos to = kNone;
  CallId around{};  // takes the place of `from` and `to`
  std::vector<std::uint32_t> pids;
  std::vector<std::string> comms;    // globs
  std::vector<std::string> cgroups;  // globs, which also cover what lies under a match
  std::vector<std::string> paths;    // the same; one without a slash is tried on the file's name
  std::vector<std::string> devices;  // sda, /dev/sda or 8:0
  std::vector<std::uint32_t> uids;
  std::vector<std::uint32_t> tids;
  std::vector<std::uint32_t> trees;  // PIDs, each with all its descendants
  std::vector<std::string> types;    // globs on a call's type, such as fsync
  // The texts of marks, in place of `from` and `to`.
  std::string from_mark;
  std::string to_mark;

  bool names_owner() const {
    return !pids.empty() || !comms.empty() || !cgroups.empty() || !paths.empty() || !uids.empty() ||
           !tids.empty() || !trees.empty() || !types.empty();
  }
  // Whether some condition can be tested only once the whole trace has been read.
  bool needs_lookup() const {
    return around != CallId::none || !from_mark.empty() || !to_mark.empty() || !trees.empty();
  }
  bool empty() const {
    return from == kNone && to == kNone && !needs_lookup() && !names_owner() && devices.empty();
  }

  // What `trees` comes to in one trace. read_filtered() fills it in.
  IdSet<ProcessId> tree_members;
};

// Which causes of a kept request are passed on. With `all` they add up to its size, and may name
// calls that were left out.
enum class Shares : std::uint8_t { all, matching };

// Makes one pass if the filter is empty, and otherwise two or three. Throws Error for a device or
// call that the trace lacks, before the sink has been handed anything.
void read_filtered(const Pass& pass, const Filter& filter, Sink& sink, Shares shares = Shares::all);

}  // namespace iopro
