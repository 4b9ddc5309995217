#include "profiler-core/sources/processes/process_history.h"

namespace iopro {
namespace {

constexpr std::size_t kMaxHistoryBytes = std::size_t{64} << 20;

std::size_t memory_of(const ProcessDescription& process) {
  return sizeof process + process.exe.size() + process.title.size() + process.arguments.size();
}

void write_description(const ProcessDescription& process, AnnotationWriter& out) {
  out.add(
      IOPRO_EV_PROCESS, process.kernel ? 1 : 0,
      iopro_process{.pid = process.pid,
                    .parent_pid = process.parent_pid,
                    .namespace_pid = process.namespace_pid,
                    .uid = process.uid,
                    .started_after_ns = static_cast<std::uint64_t>(process.started_after),
                    .started_by_ns = static_cast<std::uint64_t>(process.started_by),
                    .parent_started_by_ns = static_cast<std::uint64_t>(process.parent_started_by)},
      process.comm + '\0' + process.exe + '\0' + process.title + '\0' + process.arguments);
}

}  // namespace

void ProcessHistory::add(Nanos time, std::vector<ProcessUpdate> updates) {
  const std::scoped_lock lock(mutex_);
  for (ProcessUpdate& update : updates) {
    bytes_ += memory_of(update.process);
    changes_.push_back({time, std::move(update)});
  }
  while (bytes_ > kMaxHistoryBytes) fold_oldest();
}

bool ProcessHistory::is_filling_up() const {
  const std::scoped_lock lock(mutex_);
  return bytes_ > kMaxHistoryBytes / 2;
}

void ProcessHistory::fold_oldest() {
  ProcessUpdate& update = changes_.front().update;
  const std::pair key{update.process.started_by, update.process.pid};
  bytes_ -= memory_of(update.process);
  if (update.ended) {
    before_.erase(key);
  } else {
    before_[key] = std::move(update.process);
  }
  changes_.pop_front();
  if (written_ > 0) {
    --written_;
  } else {
    before_is_written_ = false;
  }
}

void ProcessHistory::begin_log(Nanos start) {
  const std::scoped_lock lock(mutex_);
  while (!changes_.empty() && changes_.front().time < start) fold_oldest();
  before_is_written_ = false;
  written_ = 0;
}

void ProcessHistory::write(AnnotationWriter& out, bool keep) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(before_is_written_, true)) {
    for (const auto& [key, process] : before_) write_description(process, out);
  }
  for (; written_ < changes_.size(); ++written_) {
    const Change& change = changes_[written_];
    if (change.time > out.until() && !out.is_last()) break;
    if (!change.update.ended) write_description(change.update.process, out);
  }
  while (!keep && written_ > 0) fold_oldest();
}

}  // namespace iopro
