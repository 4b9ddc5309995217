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

void Encoder::append(iopro_event_type type, unsigned arg, std::span<const std::byte> payload,
                     std::string_view text) {
  Cpu& cpu = cpus_[cpu_];
  if (cpu.events.empty()) {
    cpu.header = new_chunk(0);
    cpu.header.cpu = cpu_;
    cpu.header.previous = std::exchange(cpu.last_sequence, sequence_++);
    cpu.last_time = now_;
    open_.push_back(cpu_);
  }
  const std::size_t before = cpu.events.size();
  auto delta = static_cast<std::uint64_t>(now_ - std::exchange(cpu.last_time, now_));
  if (delta >> IOPRO_DELTA_BITS != 0) {
    add(cpu.events, bytes_of(std::uint32_t{IOPRO_EV_TIME}));
    add(cpu.events, bytes_of(now_));
    ++open_events_;
    delta = 0;
  }
  add(cpu.events, bytes_of(static_cast<std::uint32_t>(IOPRO_HEAD(type, arg, delta))));
  add(cpu.events, payload);
  if (!text.empty()) {
    add(cpu.events, std::as_bytes(std::span(text)));
    cpu.events.resize(whole_words(cpu.events.size()));
  }
  open_bytes_ += cpu.events.size() - before;
  ++open_events_;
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
  output_.clear();
  for (const std::uint32_t number : open_) {
    Cpu& cpu = cpus_[number];
    cpu.header.bytes += cpu.events.size();
    add(output_, bytes_of(cpu.header));
    add(output_, cpu.events);
    cpu.events.clear();
    cpu.tid.reset();
  }
  open_.clear();
  open_bytes_ = 0;
  sink_.write(output_, std::exchange(open_events_, 0));
  if (sink_.begins_epoch(now_)) ++epoch_;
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
