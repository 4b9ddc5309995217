// Keeps the sampled stacks until the log is stored, and then names their frames. One thread adds,
// and another writes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "profiler-core/sources/log/annotator.h"
#include "profiler-core/sources/stacks/code_object.h"

namespace iopro {

using UnwoundStack = std::vector<const CodePlace*>;

struct StackSample {
  // The first three are those of iopro_sample_moment.
  enum class Kind : std::uint8_t { syscall, fault, fault_end, lost, missing_from_here };

  Instant time;
  const UnwoundStack* stack = nullptr;  // it must outlive the history
  std::uint32_t tid_or_count = 0;       // the count is for `lost`
  std::uint16_t syscall = 0;
  Kind kind{};
};

class SampleHistory {
 public:
  // Past `capacity` samples, the oldest are dropped. With `keep`, they stay after being written,
  // for another copy of the log.
  SampleHistory(std::size_t capacity, bool keep) : capacity_(capacity), keep_(keep) {}

  // Every sample up to `complete_until` has now been added.
  void add(std::span<const StackSample> samples, Nanos complete_until);
  bool is_filling_up() const;

  void begin_log(Nanos start);
  // Waits for the samples that are due, but not past `deadline`. Those that come later are lost.
  void write(AnnotationWriter& out, Nanos deadline);
  // In the latest copy of the log.
  std::int64_t lost() const { return lost_; }

 private:
  struct Drop {
    Nanos newest;
    std::size_t next_index;
  };

  bool take_due(AnnotationWriter& out, std::vector<StackSample>& due);
  void write_sample(const StackSample& sample, AnnotationWriter& out);
  void write_loss(std::size_t count, bool cancels, AnnotationWriter& out);
  std::uint32_t define(const UnwoundStack& stack, AnnotationWriter& out);
  const std::vector<std::uint32_t>& define(const CodePlace& place, AnnotationWriter& out);

  const std::size_t capacity_;
  const bool keep_;
  mutable std::mutex mutex_;
  std::condition_variable added_;
  std::deque<StackSample> samples_;
  std::size_t first_index_ = 0;  // samples are numbered from the first that was ever added
  std::vector<Drop> drops_;
  Nanos complete_until_ = 0;

  // The rest belongs to the thread that writes.
  std::size_t next_index_ = 0;
  Nanos start_ = 0;
  Nanos given_up_until_ = 0;
  std::int64_t lost_ = 0;
  absl::flat_hash_map<const UnwoundStack*, std::uint32_t> stack_ids_;
  absl::flat_hash_map<const CodePlace*, std::vector<std::uint32_t>> frame_ids_;
  std::uint32_t last_frame_id_ = 0;
};

}  // namespace iopro
