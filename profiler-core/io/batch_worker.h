// Works through batches on a thread of its own, in order, so that reading and linking go on
// meanwhile.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace iopro {

// What `work` uses is the worker's from the first add() until drain() returns. Both throw what it
// threw.
template <typename Batch>
class BatchWorker {
 public:
  explicit BatchWorker(std::function<void(Batch&)> work) : work_(std::move(work)) {}

  // Blocks while too many batches are waiting already. Returns a finished one, if there is any,
  // whose memory the caller may use again.
  std::optional<Batch> add(Batch batch) {
    constexpr std::size_t kMostWaiting = 8;
    std::unique_lock lock(mutex_);
    wait_for_backlog(lock, kMostWaiting);
    backlog_.push_back(std::move(batch));
    std::optional<Batch> spare;
    if (!finished_.empty()) {
      spare.emplace(std::move(finished_.back()));
      finished_.pop_back();
    }
    lock.unlock();
    changed_.notify_all();
    return spare;
  }

  void drain() {
    std::unique_lock lock(mutex_);
    wait_for_backlog(lock, 0);
    finished_.clear();
  }

 private:
  void wait_for_backlog(std::unique_lock<std::mutex>& lock, std::size_t most) {
    changed_.wait(lock, [&] { return failure_ || backlog_.size() <= most; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!failure_ && changed_.wait(lock, stop, [this] { return !backlog_.empty(); })) {
      Batch& batch = backlog_.front();
      lock.unlock();
      try {
        work_(batch);
        lock.lock();
        finished_.push_back(std::move(batch));
      } catch (...) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
      }
      backlog_.pop_front();
      changed_.notify_all();
    }
  }

  std::function<void(Batch&)> work_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> backlog_;  // the first is being worked on
  std::vector<Batch> finished_;
  std::exception_ptr failure_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace iopro
