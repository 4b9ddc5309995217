#include "profiler-core/sources/processes/process_annotator.h"

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/sources/processes/proc_files.h"
#include "profiler-core/sources/processes/process_history.h"
#include "profiler-core/sources/processes/watcher_thread.h"

namespace iopro {
namespace {

using namespace std::chrono_literals;

class ProcessWatcher {
 public:
  explicit ProcessWatcher(bool with_arguments) : table_(with_arguments) {
    try {
      notices_ = watch_task_changes();
    } catch (const Error&) {
      // A kernel may have no perf events. Scans then find all but short-lived processes.
    }
  }

  void run(const WatcherThread::Sleep& sleep);

  ProcessHistory history;
  std::promise<void> scanned;

 private:
  bool take_notices();
  void publish() { history.add(monotonic_now(), table_.take_updates()); }

  ProcessTable table_;
  std::optional<PerfRings> notices_;
  Nanos next_scan_ = INT64_MAX;
};

void ProcessWatcher::run(const WatcherThread::Sleep& sleep) {
  constexpr Nanos kScanInterval = 250'000'000;
  constexpr Nanos kNap = 1'000'000;
  const auto scan = [&] {
    table_.scan();
    next_scan_ = notices_ ? INT64_MAX : monotonic_now() + kScanInterval;
  };
  scan();
  publish();
  scanned.set_value();

  const std::vector<pollfd> descriptors =
      notices_ ? notices_->descriptors() : std::vector<pollfd>();
  while (sleep(descriptors, std::min(table_.next_reading(), next_scan_) - monotonic_now())) {
    const bool is_urgent = take_notices();
    if (monotonic_now() >= next_scan_) scan();
    table_.read_due(monotonic_now());
    publish();
    // A program that starts threads or compiles code all the time must not wake this one for each.
    if (!is_urgent) sleep({}, kNap);
  }
  take_notices();
  publish();
  if (next_scan_ != INT64_MAX) scan();
  table_.read_all();
  publish();
}

// Returns whether a program is starting, whose title must be read before it ends.
bool ProcessWatcher::take_notices() {
  if (!notices_) return false;
  std::vector<PerfRecord> records;
  notices_->collect(monotonic_now(), records);
  sort_by_time(records);
  bool is_starting = false;
  for (const PerfRecord& record : records) {
    if (const auto change = decode_task_change(record)) {
      table_.apply(*change);
      is_starting |= change->mapping.inode != 0 || change->kind == TaskChange::Kind::exec ||
                     (change->kind == TaskChange::Kind::fork && change->is_of_main_thread());
    }
  }
  if (notices_->release(kLargestTaskChange)) next_scan_ = 0;
  return is_starting;
}

class ProcessAnnotator final : public Annotator {
 public:
  ProcessAnnotator(bool with_arguments, bool for_ring)
      : for_ring_(for_ring),
        watcher_(std::make_shared<ProcessWatcher>(with_arguments)),
        scanned_(watcher_->scanned.get_future()),
        thread_([watcher = watcher_](const auto& sleep) { watcher->run(sleep); }, 5s) {
    // Otherwise a process could do I/O and end before it has been seen.
    scanned_.wait_for(1s);
  }

  void stop() override { thread_.stop(); }
  bool is_filling_up() const override { return watcher_->history.is_filling_up(); }
  void begin_log(Nanos start) override { watcher_->history.begin_log(start); }
  void annotate(AnnotationWriter& out) override {
    if (out.is_last()) stop();
    watcher_->history.write(out, for_ring_);
  }

 private:
  bool for_ring_;
  std::shared_ptr<ProcessWatcher> watcher_;
  std::future<void> scanned_;
  WatcherThread thread_;
};

}  // namespace

std::unique_ptr<Annotator> start_process_annotator(bool with_arguments, bool for_ring) {
  if (!shares_kernels_pids_and_clock()) return nullptr;
  try {
    return std::make_unique<ProcessAnnotator>(with_arguments, for_ring);
  } catch (const std::exception&) {
    return nullptr;  // out of threads, descriptors or memory
  }
}

}  // namespace iopro
