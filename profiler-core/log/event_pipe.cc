#include "profiler-core/log/event_pipe.h"

#include <exception>
#include <thread>
#include <utility>

namespace iopro {

EventPipe::EventPipe() { begin_batch(batches_.front()); }

void EventPipe::run(const std::function<void(EventPipe&)>& produce, EventConsumer& consumer) {
  EventPipe pipe;
  std::exception_ptr fault;
  {
    const std::jthread producer([&] {
      try {
        produce(pipe);
        pipe.flush();
      } catch (...) {
        fault = std::current_exception();
      }
      pipe.end(pipe.producer_ended_);
    });
    try {
      pipe.consume(consumer);
    } catch (...) {
      pipe.end(pipe.consumer_ended_);
      throw;
    }
  }
  if (fault) std::rethrow_exception(fault);
}

void EventPipe::end(bool& side) {
  const std::lock_guard lock(mutex_);
  side = true;
  changed_.notify_all();
}

void EventPipe::send(Message message) {
  filling_->message = std::move(message);
  flush();
}

EventPipe::Storage EventPipe::storage() {
  if (spare_.empty()) return {};
  Storage result = std::move(spare_.back());
  spare_.pop_back();
  return result;
}

void EventPipe::retire(Storage storage) {
  constexpr std::size_t kMostRetired = std::size_t{2} << 20;
  filling_->retired_bytes += storage.capacity() + sizeof storage;
  filling_->retired.push_back(std::move(storage));
  if (filling_->retired_bytes > kMostRetired) flush();
}

void EventPipe::begin_batch(Batch& batch) {
  for (Storage& storage : batch.retired) spare_.push_back(std::move(storage));
  batch.retired.clear();
  batch.retired_bytes = 0;
  batch.message = nullptr;
  filling_ = &batch;
  next_ = batch.events.get();
  limit_ = next_ + kBatchEvents;
}

void EventPipe::flush() {
  filling_->count = static_cast<std::size_t>(next_ - filling_->events.get());
  {
    std::unique_lock lock(mutex_);
    ++sent_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return sent_ - consumed_ < kBatches || consumer_ended_; });
    if (consumer_ended_) throw Cancelled{};
  }
  begin_batch(batches_[sent_ % kBatches]);
}

void EventPipe::consume(EventConsumer& consumer) {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return consumed_ < sent_ || producer_ended_; });
    if (consumed_ == sent_) return;
    const Batch& batch = batches_[consumed_ % kBatches];
    lock.unlock();
    if (batch.count > 0) consumer.events({batch.events.get(), batch.count});
    if (batch.message) batch.message(consumer);
    lock.lock();
    // Waking the producer for several batches at a time costs the consumer less.
    if (sent_ - ++consumed_ <= kBatches / 2) changed_.notify_all();
  }
}

}  // namespace iopro
