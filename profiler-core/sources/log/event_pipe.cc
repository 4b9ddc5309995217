#include "profiler-core/sources/log/event_pipe.h"

#include <algorithm>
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

void EventPipe::make_room(std::size_t payload_bytes) {
  if (next_ != filling_->events.get()) flush();
  room_ = std::max(payload_bytes, kUsualRoom);
  filling_->payloads.resize(room_ + std::max(kReadAhead, kBytesAhead));
  next_payload_ = filling_->payloads.data();
  limit_ = next_ + kBatchEvents;
}

void EventPipe::begin_batch(Batch& batch) {
  batch.message = nullptr;
  filling_ = &batch;
  // The batch looks full, so that the first push() calls make_room().
  limit_ = next_ = batch.events.get();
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
