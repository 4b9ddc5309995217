#include "profiler-core/sources/stacks/sample_history.h"

#include <algorithm>

namespace iopro {

void SampleHistory::add(std::span<const StackSample> samples, Nanos complete_until) {
  const std::scoped_lock lock(mutex_);
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  if (samples_.size() > capacity_) {
    const std::size_t count = samples_.size() - capacity_ + capacity_ / 64;
    first_index_ += count;
    drops_.push_back({samples_[count - 1].time.ns, first_index_});
    samples_.erase(samples_.begin(), samples_.begin() + static_cast<std::ptrdiff_t>(count));
  }
  complete_until_ = complete_until;
  added_.notify_all();
}

bool SampleHistory::is_filling_up() const {
  const std::scoped_lock lock(mutex_);
  return samples_.size() > capacity_ / 2;
}

void SampleHistory::begin_log(Nanos start) {
  const std::scoped_lock lock(mutex_);
  start_ = start;
  next_index_ = 0;
  // What a ring has overwritten needs no stacks.
  for (const Drop& drop : drops_) {
    if (drop.newest < start) next_index_ = drop.next_index;
  }
  given_up_until_ = lost_ = last_frame_id_ = 0;
  stack_ids_.clear();
  frame_ids_.clear();
}

void SampleHistory::write(AnnotationWriter& out, Nanos deadline) {
  std::unique_lock lock(mutex_);
  const bool is_complete = added_.wait_until(
      lock, std::chrono::steady_clock::time_point(std::chrono::nanoseconds(deadline)),
      [&] { return complete_until_ > out.until(); });
  // Looking up names takes time, in which samples must still be added.
  for (std::vector<StackSample> due; take_due(out, due); lock.lock()) {
    lock.unlock();
    for (const StackSample& sample : due) write_sample(sample, out);
  }
  if (!is_complete) {
    write_loss(0, true, out);
    given_up_until_ = out.until();
  }
}

bool SampleHistory::take_due(AnnotationWriter& out, std::vector<StackSample>& due) {
  constexpr std::size_t kMostAtOnce = 4096;
  if (next_index_ < first_index_) {
    write_loss(first_index_ - std::exchange(next_index_, first_index_), true, out);
  }
  due.clear();
  for (; next_index_ - first_index_ < samples_.size() && due.size() < kMostAtOnce; ++next_index_) {
    const StackSample& sample = samples_[next_index_ - first_index_];
    if (sample.time.ns < start_) continue;
    if (out.covers(sample.time)) {
      due.push_back(sample);
    } else if (!out.is_last()) {
      break;
    } else if (sample.kind == StackSample::Kind::lost) {
      due.push_back(sample);  // a loss is counted some time after it happened
    }
  }
  for (; !keep_ && first_index_ < next_index_; ++first_index_) samples_.pop_front();
  return !due.empty();
}

void SampleHistory::write_sample(const StackSample& sample, AnnotationWriter& out) {
  using Kind = StackSample::Kind;
  if (sample.kind == Kind::lost) return write_loss(sample.tid_or_count, false, out);
  if (sample.time.ns <= given_up_until_)
    return write_loss(sample.stack != nullptr ? 1 : 0, false, out);
  out.advance_to(sample.time);
  if (sample.kind == Kind::missing_from_here) return write_loss(0, true, out);
  const std::uint32_t stack = sample.stack == nullptr ? 0 : define(*sample.stack, out);
  out.add(IOPRO_EV_STACK_SAMPLE, raw(sample.kind),
          iopro_stack_sample{sample.tid_or_count, stack, sample.syscall});
}

void SampleHistory::write_loss(std::size_t count, bool cancels, AnnotationWriter& out) {
  lost_ += static_cast<std::int64_t>(count);
  out.add(IOPRO_EV_STACK_SAMPLES_LOST, cancels ? 1 : 0,
          iopro_samples_lost{static_cast<std::uint32_t>(std::min<std::size_t>(count, UINT32_MAX))});
}

std::uint32_t SampleHistory::define(const UnwoundStack& stack, AnnotationWriter& out) {
  constexpr std::size_t kMostFrames = 4096;
  const auto [entry, is_new] = stack_ids_.try_emplace(&stack, stack_ids_.size() + 1);
  if (!is_new) return entry->second;
  std::vector<std::uint32_t> ids;
  for (const CodePlace* place : stack)
    std::ranges::copy(define(*place, out), std::back_inserter(ids));
  ids.resize(std::min(ids.size(), kMostFrames));
  out.add(IOPRO_EV_STACK, 0, iopro_stack{.id = entry->second},
          {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof ids[0]});
  return entry->second;
}

const std::vector<std::uint32_t>& SampleHistory::define(const CodePlace& place,
                                                        AnnotationWriter& out) {
  constexpr std::size_t kLongestName = 4096;
  std::vector<std::uint32_t>& ids = frame_ids_[&place];
  if (!ids.empty()) return ids;
  for (const SourceFrame& frame : place.object->frames_at(place.instruction())) {
    ids.push_back(++last_frame_id_);
    out.add(IOPRO_EV_STACK_FRAME, 0,
            iopro_stack_frame{.id = ids.back(), .line = frame.line, .address = place.address},
            place.object->name() + '\0' + frame.symbol.substr(0, kLongestName) + '\0' +
                frame.file.substr(0, kLongestName));
  }
  return ids;
}

}  // namespace iopro
