#include "profiler-core/sources/processes/watcher_thread.h"

#include <pthread.h>

#include <algorithm>

namespace iopro {

Nanos monotonic_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

WatcherThread::WatcherThread(std::function<void(const Sleep&)> work, std::chrono::seconds patience)
    : patience_(patience) {
  const Sleep sleep = [pipe = stop_pipe_](std::vector<pollfd> descriptors, Nanos time) {
    descriptors.push_back({pipe->reader.get(), POLLIN, 0});
    time = std::max<Nanos>(time, 0);
    const timespec limit{time / std::nano::den, time % std::nano::den};
    ::ppoll(descriptors.data(), descriptors.size(), &limit, nullptr);
    return descriptors.back().revents == 0;
  };
  std::packaged_task<void()> task([work = std::move(work), sleep] {
    ::pthread_setname_np(::pthread_self(), kWatcherName);
    work(sleep);
  });
  ended_ = task.get_future();
  thread_ = std::thread(std::move(task));
}

void WatcherThread::stop() {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) return;
  write_all(stop_pipe_->writer.get(), ".", "pipe");
  if (ended_.wait_for(patience_) == std::future_status::ready) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

}  // namespace iopro
