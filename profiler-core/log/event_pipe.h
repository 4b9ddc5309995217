// Carries events in batches from a decoding thread to an EventConsumer on the calling thread.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "profiler-core/log/event.h"

namespace iopro {

class EventPipe {
 public:
  using Message = std::function<void(EventConsumer&)>;
  using Storage = std::vector<std::byte>;

  // Runs `produce` on a new thread until it returns. An exception on either side ends both.
  static void run(const std::function<void(EventPipe&)>& produce, EventConsumer& consumer);

  // The rest is for the producer.
  void push(const Event& event) {
    if (next_ == limit_) flush();
    *next_++ = event;
  }
  // Any other call on the consumer. It follows the events so far, with no delay.
  void send(Message message);

  // Memory for payloads, of any size and content. Retire it after pushing the last event in it.
  Storage storage();
  void retire(Storage storage);

 private:
  static constexpr std::size_t kBatchEvents = 8192;
  static constexpr std::size_t kBatches = 8;

  struct Batch {
    std::unique_ptr<Event[]> events = std::make_unique_for_overwrite<Event[]>(kBatchEvents);
    std::size_t count = 0;
    Message message;
    std::vector<Storage> retired;
    std::size_t retired_bytes = 0;
  };
  struct Cancelled {};

  EventPipe();
  void begin_batch(Batch& batch);
  void flush();
  void consume(EventConsumer& consumer);
  void end(bool& side);

  Batch* filling_ = nullptr;
  Event* next_ = nullptr;
  Event* limit_ = nullptr;
  std::vector<Storage> spare_;

  std::vector<Batch> batches_{kBatches};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t sent_ = 0;
  std::size_t consumed_ = 0;
  bool producer_ended_ = false;
  bool consumer_ended_ = false;
};

}  // namespace iopro
