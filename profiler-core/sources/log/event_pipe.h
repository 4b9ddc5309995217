// Carries events in batches from a decoding thread to an EventConsumer on the calling thread.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "profiler-core/sources/log/event.h"

namespace iopro {

class EventPipe {
 public:
  using Message = std::function<void(EventConsumer&)>;
  // push() reads this many bytes of each payload, however short it is, so they must be readable.
  static constexpr std::size_t kReadAhead = 32;

  // Runs `produce` on a new thread until it returns. An exception on either side ends both.
  static void run(const std::function<void(EventPipe&)>& produce, EventConsumer& consumer);

  // The rest is for the producer.
  // Payloads are copied in order, so that the other core reads one stream and not one for each CPU.
  void push(Nanos time, std::uint16_t cpu, std::uint16_t type, std::uint8_t arg,
            std::span<const std::byte> payload) {
    if (next_ == limit_ || payload.size() > room_) make_room(payload.size());
    Event* const event = next_++;
    std::byte* const copy = std::exchange(next_payload_, next_payload_ + payload.size());
    room_ -= payload.size();
    // The consumer's core last read these cache lines, so ask for them early.
    __builtin_prefetch(event + kEventsAhead, 1);
    __builtin_prefetch(copy + kBytesAhead, 1);
    *event = {time, copy, cpu, type, arg};
    std::memcpy(copy, payload.data(), kReadAhead);
    if (payload.size() > kReadAhead) std::memcpy(copy, payload.data(), payload.size());
  }
  // For a producer that has many events in a row: where their bytes and the events are to go.
  struct Room {
    Event* events;
    std::byte* bytes;
    std::size_t size;  // of `bytes`. There are enough events for a word each
  };
  Room room() const {
    return {next_, next_payload_, std::min(room_, 4 * static_cast<std::size_t>(limit_ - next_))};
  }
  void fill(Event* events_end, std::size_t bytes) {
    next_ = events_end;
    next_payload_ += bytes;
    room_ -= bytes;
  }

  // Makes any other call on the consumer, after the events pushed so far. It is not held for a
  // batch.
  void send(Message message);

 private:
  static constexpr std::size_t kBatchEvents = 8192;
  static constexpr std::size_t kUsualRoom = 20 * kBatchEvents;
  static constexpr std::size_t kEventsAhead = 64;
  static constexpr std::size_t kBytesAhead = 1024;
  static constexpr std::size_t kBatches = 8;

  struct Batch {
    std::unique_ptr<Event[]> events =
        std::make_unique_for_overwrite<Event[]>(kBatchEvents + kEventsAhead);
    std::size_t count = 0;
    Message message;
    std::vector<std::byte> payloads;
  };
  struct Cancelled {};

  EventPipe();
  void begin_batch(Batch& batch);
  void make_room(std::size_t payload_bytes);
  void flush();
  void consume(EventConsumer& consumer);
  void end(bool& side);

  Batch* filling_ = nullptr;
  Event* next_ = nullptr;
  Event* limit_ = nullptr;
  std::byte* next_payload_ = nullptr;
  std::size_t room_ = 0;

  std::vector<Batch> batches_{kBatches};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t sent_ = 0;
  std::size_t consumed_ = 0;
  bool producer_ended_ = false;
  bool consumer_ended_ = false;
};

}  // namespace iopro
