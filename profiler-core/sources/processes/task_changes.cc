#include "profiler-core/sources/processes/task_changes.h"

#include <sys/sysmacros.h>

#include "profiler-core/sources/log/format.h"

namespace iopro {
namespace {

struct ForkOrExit {
  std::uint32_t pid, parent_pid, tid, parent_tid;
};
struct Comm {
  std::uint32_t pid, tid;
};
struct Mmap2 {
  std::uint32_t pid, tid;
  std::uint64_t start, length, file_offset;
  std::uint32_t major, minor;
  std::uint64_t inode, generation;
  std::uint32_t protection, flags;
};

template <typename Fixed>
std::string name_after(const PerfRecord& record) {
  return reinterpret_cast<const char*>(&record.body[sizeof(Fixed)]);
}

}  // namespace

PerfRings watch_task_changes() {
  constexpr Bytes kRingBytes = 256 << 10;
  PerfRings::Event event;
  event.attr.type = PERF_TYPE_SOFTWARE;
  event.attr.config = PERF_COUNT_SW_DUMMY;
  event.attr.task = event.attr.comm = event.attr.comm_exec = event.attr.mmap = event.attr.mmap2 = 1;
  return {{&event, 1}, kRingBytes, 1};
}

std::optional<TaskChange> decode_task_change(const PerfRecord& record) {
  using enum TaskChange::Kind;
  switch (record.header.type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      const auto task = load<ForkOrExit>(record.body.data());
      return TaskChange{record.header.type == PERF_RECORD_FORK ? fork : exit,
                        record.time,
                        task.pid,
                        task.tid,
                        task.parent_pid,
                        task.parent_tid};
    }
    case PERF_RECORD_COMM: {
      const auto task = load<Comm>(record.body.data());
      return TaskChange{
          .kind = (record.header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? exec : rename,
          .time = record.time,
          .pid = task.pid,
          .tid = task.tid,
          .comm = name_after<Comm>(record)};
    }
    case PERF_RECORD_MMAP2: {
      const auto area = load<Mmap2>(record.body.data());
      return TaskChange{
          .kind = map,
          .time = record.time,
          .pid = area.pid,
          .tid = area.tid,
          .mapping = {area.start, area.start + area.length, area.file_offset,
                      makedev(area.major, area.minor), area.inode, name_after<Mmap2>(record)}};
    }
    default:
      return std::nullopt;
  }
}

}  // namespace iopro
