// Writes a log event by event, as the kernel would: chunks, SWITCH and TIME events come unasked.
//
//   LogBuilder log;
//   log.thread(100).add(IOPRO_EV_CALL, 0, iopro_call{.type = 74, .fd = 3});
//   log.after(500).cpu(1).add(IOPRO_EV_RETURN, 0, iopro_result{0});
//   MemoryFile file(log.finish());
//   Trace(file.path()).read(sink);
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/sources/log/event.h"
#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/header.h"

namespace iopro::test {

// The values of Linux 6.12, which built logs use in `opf`.
inline constexpr std::uint32_t kReqRead = 0;
inline constexpr std::uint32_t kReqWrite = 1;
inline constexpr std::uint32_t kReqFlush = 2;
inline constexpr std::uint32_t kReqDiscard = 3;
inline constexpr std::uint32_t kReqSync = 1 << 11;
inline constexpr std::uint32_t kReqMeta = 1 << 12;
inline constexpr std::uint32_t kReqFua = 1 << 17;
inline constexpr std::uint32_t kReqPreflush = 1 << 18;
inline constexpr std::uint32_t kReqReadahead = 1 << 19;

struct LogShape {
  std::uint32_t cpus = 4;
  std::size_t chunk_bytes = 16384;
  std::uint64_t ticks_per_ns = 1;
  Nanos start = 1'000'000'000;
  // A bit for each type to be wrapped in an EXTENDED event. Those from 64 on always are.
  std::uint64_t extended_types = 0;
};

class LogBuilder {
 public:
  using Output = std::function<void(std::string_view bytes)>;

  // With an `output`, the log streams to it, with watermarks, and finish() gives nothing.
  explicit LogBuilder(LogShape shape = {}, Output output = {});

  // These two may be changed until the first chunk is put out. Syscalls have x86-64's numbers.
  iopro_log_header& header() { return header_; }
  Coverage& coverage() { return coverage_; }
  Nanos now() const { return now_; }
  std::int64_t events() const { return events_; }

  // These hold for the events that follow.
  LogBuilder& at(Nanos time);
  LogBuilder& after(Nanos delay) { return at(now_ + delay); }
  LogBuilder& cpu(std::uint32_t cpu);
  LogBuilder& thread(std::uint32_t tid);

  LogBuilder& add(unsigned type, unsigned arg = 0) { return add_bytes(type, arg, {}); }
  template <typename Payload>
  LogBuilder& add(unsigned type, unsigned arg, const Payload& payload) {
    return add_bytes(type, arg, bytes_of(payload));
  }
  // Of variable length. Fills in `bytes`.
  template <typename Payload>
  LogBuilder& add(unsigned type, unsigned arg, Payload payload, std::string_view tail) {
    payload.bytes = static_cast<std::uint32_t>(sizeof payload + tail.size());
    return add_bytes(type, arg, bytes_of(payload), tail);
  }
  LogBuilder& add_bytes(unsigned type, unsigned arg, std::span<const std::byte> payload,
                        std::string_view tail = {});

  // Ends this CPU's chunk.
  LogBuilder& seal();
  LogBuilder& watermark();
  // The run is over as of now. Events still go into it, as stragglers, until begin_run().
  LogBuilder& end_run(iopro_gap_reason reason, std::uint64_t lost = 0);
  LogBuilder& begin_run();

  // Stops the run if need be, and adds the END chunk.
  std::string finish();

 private:
  struct OpenChunk {
    iopro_chunk header{};
    std::string events;
    bool sealed = false;
  };
  struct Cpu {
    OpenChunk* chunk = nullptr;
    std::uint32_t sequence = 0;
    std::uint64_t ticks = 0;
    std::int64_t tid = kNone;
  };

  std::uint64_t ticks() const;
  iopro_chunk chunk_header(std::uint8_t flags) const;
  void make_room(std::size_t bytes);
  void append(unsigned type, unsigned arg, std::span<const std::byte> payload);
  void track_frames(unsigned type, unsigned arg);
  void seal_all();
  void put_sealed();
  void put(std::span<const std::byte> bytes);

  LogShape shape_;
  Output output_;
  std::string log_;
  iopro_log_header header_ = new_header();
  Coverage coverage_;
  bool header_put_ = false;
  iopro_chunk run_{};
  iopro_chunk next_run_{};
  std::uint32_t sequence_ = 1;
  std::deque<OpenChunk> chunks_;
  std::vector<Cpu> cpus_;
  absl::flat_hash_map<std::uint32_t, std::string> frames_;  // the type that opened each
  Nanos now_;
  std::uint32_t cpu_ = 0;
  std::uint32_t tid_ = 0;
  std::int64_t events_ = 0;
};

}  // namespace iopro::test
