#include "profiler-core/sources/bpf/convert/encoder.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{32} << 10;

void add(std::vector<std::byte>& to, std::span<const std::byte> bytes) {
  to.insert(to.end(), bytes.begin(), bytes.end());
}

}  // namespace

Encoder::Encoder(ChunkSink& sink, std::uint32_t cpus, Nanos start)
    : sink_(sink), cpus_(cpus), now_(start) {
  run_.run = 1;
}

// The reader merges the CPUs by time alone, so events on two of them must never tie.
void Encoder::move_to(std::uint32_t cpu, Nanos time) {
  now_ = std::max(time, now_ + (cpu != cpu_ ? 1 : 0));
  cpu_ = cpu;
}

iopro_chunk Encoder::new_chunk(std::uint8_t flags) const {
  iopro_chunk chunk = run_;
  chunk.magic = IOPRO_CHUNK_MAGIC;
  chunk.bytes = sizeof chunk;
  chunk.sequence = sequence_;
  chunk.flags = flags | IOPRO_CHUNK_NS_CLOCK;
  chunk.ticks = chunk.ns = static_cast<std::uint64_t>(now_);
  chunk.ticks_per_second = std::nano::den;
  return chunk;
}

// Makes sure that the CPU has a chunk, with room for an event of `bytes` whose time fits its head.
void Encoder::prepare(Cpu& cpu, std::size_t bytes) {
  constexpr std::uint32_t kTimeHead = IOPRO_EV_TIME;
  constexpr std::size_t kTimeBytes = sizeof kTimeHead + sizeof now_;
  if (const std::size_t needed = cpu.used + kTimeBytes + bytes; needed > cpu.room.size()) {
    cpu.room.resize(2 * needed);
  }
  if (cpu.used == 0) {
    cpu.header = new_chunk(0);
    cpu.header.cpu = cpu_;
    cpu.header.previous = std::exchange(cpu.last_sequence, sequence_++);
    cpu.last_time = now_;
    open_.push_back(cpu_);
  } else if ((now_ - cpu.last_time) >> IOPRO_DELTA_BITS != 0) {
    std::memcpy(&cpu.room[cpu.used], &kTimeHead, sizeof kTimeHead);
    std::memcpy(&cpu.room[cpu.used + sizeof kTimeHead], &now_, sizeof now_);
    cpu.used += kTimeBytes;
    cpu.last_time = now_;
    open_bytes_ += kTimeBytes;
    ++open_events_;
  }
}

void Encoder::put_missing(std::string_view phrase) {
  struct Wrapped {
    iopro_extended wrapper;
    iopro_text text;
  };
  const auto bytes = static_cast<std::uint32_t>(sizeof(iopro_text) + phrase.size());
  const Wrapped event{{bytes + std::uint32_t{sizeof(iopro_extended)}, IOPRO_EV_MISSING}, {bytes}};
  append(IOPRO_EV_EXTENDED, 0, bytes_of(event), phrase);
}

void Encoder::note_missing(const std::string& phrase) {
  if (std::ranges::find(missing_, phrase) == missing_.end()) {
    put_missing(missing_.emplace_back(phrase));
  }
}

void Encoder::exits_lost(std::uint32_t tid) {
  struct Wrapped {
    iopro_extended wrapper;
    iopro_id thread;
  };
  put(IOPRO_EV_EXTENDED, 0, Wrapped{{sizeof(Wrapped), IOPRO_EV_EXITS_LOST}, {tid}});
}

void Encoder::switch_to(std::uint32_t tid, std::size_t depth) {
  constexpr std::size_t kDeepestTold = (1U << IOPRO_ARG_BITS) - 1;
  if (std::exchange(cpus_[cpu_].tid, tid) == tid) return;
  put(IOPRO_EV_SWITCH, std::min(depth, kDeepestTold), iopro_id{tid});
}

// The linker forgets that the thread was on any CPU, so its TID's next owner needs a SWITCH.
void Encoder::thread_gone(std::uint32_t tid) {
  put(IOPRO_EV_GONE, IOPRO_GONE_THREAD, iopro_id{tid});
  for (const std::uint32_t number : open_) {
    if (cpus_[number].tid == tid) cpus_[number].tid.reset();
  }
}

void Encoder::flush() {
  if (open_.empty()) return;
  repeat_missing();
  output_.clear();
  for (const std::uint32_t number : open_) {
    Cpu& cpu = cpus_[number];
    cpu.header.bytes += cpu.used;
    add(output_, bytes_of(cpu.header));
    add(output_, std::span(cpu.room).first(std::exchange(cpu.used, 0)));
    cpu.tid.reset();
  }
  open_.clear();
  open_bytes_ = 0;
  sink_.write(output_, std::exchange(open_events_, 0));
  if (sink_.begins_epoch(now_)) ++epoch_;
}

void Encoder::repeat_missing() {
  if (std::exchange(missing_epoch_, epoch_) == epoch_) return;
  for (const std::string& phrase : missing_) put_missing(phrase);
}

void Encoder::flush_if_full() {
  if (open_bytes_ >= kFlushBytes) flush();
}

void Encoder::watermark(Nanos time) {
  flush();
  now_ = std::max(now_, time);
  sink_.write(bytes_of(new_chunk(IOPRO_CHUNK_WATERMARK)), 0);
}

void Encoder::end_run(iopro_gap_reason reason) {
  flush();
  ++run_.run;
  run_.gap_reason = reason;
  run_.gap_ticks = run_.gap_ns = static_cast<std::uint64_t>(now_);
}

void Encoder::gap(iopro_gap_reason reason, Nanos resume, std::int64_t lost) {
  end_run(reason);
  run_.lost += lost;
  ++epoch_;
  watermark(resume);
}

void Encoder::finish(iopro_gap_reason reason) {
  flush();
  sink_.write(bytes_of(end_chunk_after(new_chunk(IOPRO_CHUNK_WATERMARK), now_, reason)), 0);
}

iopro_chunk end_chunk_after(iopro_chunk last, Nanos time, iopro_gap_reason reason) {
  if ((last.flags & IOPRO_CHUNK_WATERMARK) == 0) ++last.sequence;
  last.bytes = sizeof last;
  last.previous = last.cpu = 0;
  last.flags = IOPRO_CHUNK_END | IOPRO_CHUNK_NS_CLOCK;
  ++last.run;
  last.gap_reason = reason;
  last.ticks = last.ns = last.gap_ticks = last.gap_ns = static_cast<std::uint64_t>(time);
  return last;
}

}  // namespace iopro::bpf
