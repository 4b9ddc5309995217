// Packs events, given in order of time, into the chunks of a log.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "profiler-core/sources/bpf/convert/options.h"
#include "profiler-core/sources/log/format.h"

namespace iopro::bpf {

// Takes the chunks of a log.
class ChunkSink {
 public:
  virtual ~ChunkSink() = default;

  virtual void write(std::span<const std::byte> chunks, std::int64_t events) = 0;
  // A ring can drop its oldest chunks only up to a point from which everything is announced anew.
  // This is asked between records. Returning true makes `now` such a point.
  virtual bool begins_epoch(Nanos /*now*/) { return false; }
};

class Encoder {
 public:
  Encoder(ChunkSink& sink, std::uint32_t cpus, Nanos start);

  // The CPU and the time of the events that follow.
  void move_to(std::uint32_t cpu, Nanos time);
  Nanos now() const { return now_; }
  // It changes whenever all objects must be announced again.
  std::uint32_t epoch() const { return epoch_; }
  void begin_epoch() { ++epoch_; }
  // For a bio, a request or an asynchronous call.
  std::uint32_t new_io_id() { return ++last_io_id_ == 0 ? ++last_io_id_ : last_io_id_; }

  void put(iopro_event_type type, unsigned arg) { append(type, arg, {}, {}); }
  template <typename Payload>
  void put(iopro_event_type type, unsigned arg, const Payload& payload) {
    append(type, arg, bytes_of(payload), {});
  }
  // For a type whose number does not fit in an event's head.
  template <typename Payload>
  void put_extended(iopro_event_type type, unsigned arg, const Payload& payload) {
    struct Wrapped {
      iopro_extended wrapper;
      Payload event;
    };
    put(IOPRO_EV_EXTENDED, arg, Wrapped{{sizeof(Wrapped), static_cast<__u16>(type)}, payload});
  }
  // For a type of variable length. This fills in `payload.bytes`.
  template <typename Payload>
  void put(iopro_event_type type, unsigned arg, Payload payload, std::string_view text) {
    payload.bytes = sizeof payload + text.size();
    append(type, arg, bytes_of(payload), text);
  }

  // Tells the reader of something that is not recorded. Each later epoch says it again.
  void note_missing(const std::string& phrase);
  // The thread is in no frame any more, and nobody knows since when.
  void exits_lost(std::uint32_t tid);

  // Writes a SWITCH unless this CPU's chunk is with that thread already.
  void switch_to(std::uint32_t tid, std::size_t depth);
  void thread_gone(std::uint32_t tid);
  // Call it between records only, as a new chunk needs a new SWITCH.
  void flush_if_full();
  // Writes out all chunks, and tells the reader that no event before `time` is still to come.
  void watermark(Nanos time);
  // Leaves a gap from now until `resume`, in which `lost` events were dropped.
  void gap(iopro_gap_reason reason, Nanos resume, std::int64_t lost);
  void finish(iopro_gap_reason reason);

 private:
  struct Cpu {
    iopro_chunk header{};
    std::vector<std::byte> room;
    std::size_t used = 0;  // by the events of its open chunk
    Nanos last_time = 0;
    std::optional<std::uint32_t> tid;
    std::uint32_t last_sequence = 0;
  };

  void append(iopro_event_type type, unsigned arg, std::span<const std::byte> payload,
              std::string_view text);
  void prepare(Cpu& cpu, std::size_t bytes);
  void put_missing(std::string_view phrase);
  void repeat_missing();
  iopro_chunk new_chunk(std::uint8_t flags) const;
  void flush();
  void end_run(iopro_gap_reason reason);

  ChunkSink& sink_;
  std::vector<Cpu> cpus_;
  std::vector<std::uint32_t> open_;  // the CPUs that have a chunk, in the order of their beginning
  std::vector<std::byte> output_;
  std::vector<std::string> missing_;
  iopro_chunk run_{};  // what all chunks of this run have in common
  std::uint32_t cpu_ = 0;
  Nanos now_;
  std::size_t open_bytes_ = 0;
  std::int64_t open_events_ = 0;
  std::uint32_t sequence_ = 1;
  std::uint32_t epoch_ = 1;
  std::uint32_t missing_epoch_ = 1;  // the last that has told all of `missing_`
  std::uint32_t last_io_id_ = 0;
};

// Inlined, its copies are of known sizes.
[[gnu::always_inline]] inline void Encoder::append(iopro_event_type type, unsigned arg,
                                                   std::span<const std::byte> payload,
                                                   std::string_view text) {
  Cpu& cpu = cpus_[cpu_];
  const std::size_t bytes = kWordBytes + whole_words(payload.size() + text.size());
  if (cpu.used == 0 || cpu.used + bytes > cpu.room.size() ||
      (now_ - cpu.last_time) >> IOPRO_DELTA_BITS != 0) [[unlikely]] {
    prepare(cpu, bytes);
  }
  const auto delta = static_cast<std::uint32_t>(now_ - std::exchange(cpu.last_time, now_));
  const auto head = static_cast<std::uint32_t>(IOPRO_HEAD(type, arg, delta));
  std::byte* const start = cpu.room.data() + cpu.used;
  std::memcpy(start, &head, kWordBytes);
  if (!payload.empty()) std::memcpy(start + kWordBytes, payload.data(), payload.size());
  if (!text.empty()) {
    std::byte* const tail = start + kWordBytes + payload.size();
    std::fill(std::ranges::copy(std::as_bytes(std::span(text)), tail).out, start + bytes,
              std::byte{});
  }
  cpu.used += bytes;
  open_bytes_ += bytes;
  ++open_events_;
}

// The END chunk for a log whose last chunk had this header.
iopro_chunk end_chunk_after(iopro_chunk last, Nanos time, iopro_gap_reason reason);

}  // namespace iopro::bpf
