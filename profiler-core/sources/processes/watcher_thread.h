// A thread that reads other processes' files and memory. Such a read can hang, as on a dead NFS
// server, so nobody waits for this thread for ever.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/units.h"

namespace iopro {

// The name of every such thread. Their own calls get no stacks.
inline constexpr char kWatcherName[] = "iopro-watcher";

Nanos monotonic_now();

class WatcherThread {
 public:
  // Sleeps until a descriptor is readable or the time has passed. Returns false after stop().
  using Sleep = std::function<bool(std::vector<pollfd> descriptors, Nanos time)>;

  // `work` must own all that it uses, as it may outlive this object. An exception only ends it.
  WatcherThread(std::function<void(const Sleep&)> work, std::chrono::seconds patience);
  WatcherThread(const WatcherThread&) = delete;
  WatcherThread& operator=(const WatcherThread&) = delete;
  ~WatcherThread() { stop(); }

  // Waits for the work to end, but no longer than `patience`. Any thread may call it.
  void stop();

 private:
  std::chrono::seconds patience_;
  std::shared_ptr<Pipe> stop_pipe_ = std::make_shared<Pipe>(make_pipe());
  std::mutex mutex_;
  std::future<void> ended_;
  std::thread thread_;
};

}  // namespace iopro
