// What a source of events can tell. Later stages ask for the ability that they need, and never for
// which source it is.
#pragma once

#include <string_view>

namespace iopro {

struct Source {
  // For users: `source` in reports and in the table trace_info.
  std::string_view name;
  // It sees above the block layer: calls, files, the page cache and journals. Without that, bytes
  // have no causes, and the thread that submitted them stands for their owner.
  bool tells_causes = false;
  // It knows each thread's user and cgroup.
  bool tells_credentials = false;
  // No issue of a request is ever missing, so one that ends without an issue never reached a disk.
  bool tells_every_issue = false;
  // It hands BlockActions to the sink itself, so the linker must not make them.
  bool gives_block_actions = false;
};

// An IOPro log, whichever recorder wrote it.
inline constexpr Source kLogSource{
    .name = "iopro", .tells_causes = true, .tells_credentials = true, .tells_every_issue = true};

inline constexpr Source kBlktraceSource{.name = "blktrace", .gives_block_actions = true};

}  // namespace iopro
