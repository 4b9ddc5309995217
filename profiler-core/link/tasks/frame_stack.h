// A thread's stack of frames. Half of all events push or pop one, so it does less than a
// std::vector: a popped frame stays as it is until the next push, and nothing is constructed.
#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace iopro::link {

template <typename Frame>
class FrameStack {
 public:
  FrameStack() { reserve(kUsualFrames); }
  FrameStack(const FrameStack&) = delete;
  FrameStack& operator=(const FrameStack&) = delete;

  Frame* begin() const { return begin_; }
  Frame* end() const { return end_; }
  bool empty() const { return end_ == begin_; }
  std::size_t size() const { return end_ - begin_; }
  Frame& operator[](std::size_t index) const { return begin_[index]; }
  // A default frame lies before the first, and is what this gives for an empty stack.
  Frame& back() const { return end_[-1]; }

  bool is_full() const { return end_ == limit_; }
  // The stack must not be full. The caller fills the frame in.
  Frame& push() { return *end_++; }
  const Frame& pop() { return *--end_; }

  [[gnu::noinline]] void reserve(std::size_t frames) {
    const std::size_t used = size();
    storage_.resize(std::max(storage_.size(), frames + 1));
    begin_ = storage_.data() + 1;
    end_ = begin_ + used;
    limit_ = storage_.data() + storage_.size();
  }

 private:
  static constexpr std::size_t kUsualFrames = 4;

  Frame* end_ = nullptr;
  Frame* begin_ = nullptr;
  Frame* limit_ = nullptr;
  std::vector<Frame> storage_;
};

}  // namespace iopro::link
