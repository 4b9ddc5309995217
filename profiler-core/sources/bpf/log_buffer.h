// Holds the converted log until it is read, as a patched kernel's buffer does. The log is in shared
// memory, so that the guardian can still save it if this process is killed.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/coverage.h"
#include "profiler-core/sources/bpf/convert/encoder.h"

namespace iopro::bpf {

class LogBuffer final : public ChunkSink {
 public:
  // A ring drops its oldest epoch to make room. Otherwise write() waits for the reader.
  LogBuffer(Bytes size, bool ring);
  ~LogBuffer() override;

  // For the thread that converts.
  void begin(std::span<const std::byte> header);
  void write(std::span<const std::byte> chunks, std::int64_t events) override;
  bool begins_epoch(Nanos now) override;

  Bytes used() const { return static_cast<Bytes>(shared_->written - shared_->epochs[0].position); }
  std::int64_t events() const { return shared_->events; }

  // A pipe that gives the log. What is read of a ring, or after the end, stays in the buffer.
  Descriptor read();
  // Ends the last read().
  void close_reader();
  // Drops the oldest epoch of a ring that has ended. Returns false if it is the last.
  bool trim();
  // Makes write() drop what it is given, so that it never waits.
  void discard();
  // In the guardian: ends the log where the killed process left it.
  // Returns false if the log had not begun.
  bool end_after_kill();

 private:
  static constexpr std::size_t kMostEpochs = 16;
  static constexpr std::size_t kMostHeaderBytes = 16384;

  struct Epoch {
    std::uint64_t position = 0;  // in all bytes ever written
    Nanos start = 0;
    std::int64_t events_before = 0;
  };
  struct Shared {
    std::array<std::byte, kMostHeaderBytes> header{};
    std::size_t header_bytes = 0;
    // The first is where the unread log begins. Only a ring has further ones.
    std::array<Epoch, kMostEpochs> epochs{};
    std::size_t epoch_count = 1;
    std::atomic<std::uint64_t> written = 0;
    std::atomic<std::int64_t> events = 0;
    std::atomic<bool> ended = false;
  };

  std::byte* data() const { return reinterpret_cast<std::byte*>(shared_.get() + 1); }
  void copy_in(std::span<const std::byte> bytes);
  void copy_out(std::uint64_t position, std::span<std::byte> to) const;
  iopro_chunk chunk_at(std::uint64_t position) const;
  bool drop_oldest_epoch();
  std::vector<std::byte> header() const;
  void feed(int pipe, const std::stop_token& stop);

  const std::uint64_t size_;
  const bool ring_;
  std::shared_ptr<Shared> shared_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  bool discarded_ = false;
  std::jthread feeder_;
};

}  // namespace iopro::bpf
