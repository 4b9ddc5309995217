// Passes intervals from the thread that reads to the one that draws. A live reader never waits for
// the screen, so neither a pause nor a stalled terminal loses events. A trace's reader does wait.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "exporters/views/top/top.h"

namespace iopro::top {

struct Frame {
  std::int64_t number = 0;  // of the interval, from 1
  std::shared_ptr<const Tally> interval;
  std::shared_ptr<const Tally> totals;  // only if they were asked for
  std::int64_t lost_in_all = 0;
};

class Playback {
 public:
  explicit Playback(bool is_live) : is_live_(is_live) {}

  // For the reader.
  void publish(Tally tally) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_live_ || number_ < allowed_ || stopped_; });
    end_if_stopped();
    totals_ += tally;
    latest_ = std::make_shared<const Tally>(std::move(tally));
    ++number_;
  }
  void end_if_stopped() const {
    if (stopped_.load(std::memory_order_relaxed)) throw SeenEnough();
  }
  bool are_steps_wanted() const { return are_steps_wanted_; }
  void note_end() { has_ended_ = true; }
  void wait_for_stop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopped_.load(); });
  }

  // For the screen.
  std::int64_t number() const { return number_; }
  bool has_ended() const { return has_ended_; }
  Frame frame(bool with_totals) const {
    const std::lock_guard lock(mutex_);
    return {number_, latest_, with_totals ? std::make_shared<const Tally>(totals_) : nullptr,
            totals_.interval.events_lost};
  }
  // Has the steps of calls followed from now on, however busy the machine is.
  void want_steps() { are_steps_wanted_ = true; }
  // Lets a trace go on up to this interval.
  void allow(std::int64_t number) {
    const std::lock_guard lock(mutex_);
    allowed_ = number;
    changed_.notify_all();
  }
  void stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

 private:
  const bool is_live_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> are_steps_wanted_ = !is_live_;
  std::atomic<bool> has_ended_ = false;
  std::atomic<std::int64_t> number_ = 0;
  std::int64_t allowed_ = 1;
  std::shared_ptr<const Tally> latest_;
  Tally totals_;
};

}  // namespace iopro::top
