#include "tests/support/log_builder.h"

#include <linux/audit.h>

#include <algorithm>
#include <array>

namespace iopro::test {
namespace {

constexpr std::size_t kChunksPerWatermark = 1024;
// For a TIME and a SWITCH.
constexpr std::size_t kPreambleBytes = 20;

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

LogBuilder::LogBuilder(LogShape shape, Output output)
    : shape_(shape), output_(std::move(output)), cpus_(shape.cpus), now_(shape.start) {
  header_.start_ns = static_cast<std::uint64_t>(now_);
  header_.start_realtime_ns = 1'800'000'000'000'000'000;
  header_.cpus = shape.cpus;
  header_.page_size = 4096;
  std::ranges::copy(std::array{AUDIT_ARCH_X86_64, AUDIT_ARCH_I386 + 0U}, header_.audit_arch);
  std::ranges::copy(std::array{kReqSync, kReqMeta, kReqFua, kReqPreflush, kReqReadahead, 1U << 22,
                               1U << 13, 1U << 23},
                    header_.op_flags);
  std::ranges::copy("synthetic", header_.host);
  std::ranges::copy("6.12.0", header_.kernel);
  std::ranges::copy("x86_64", header_.machine);
  run_.run = 1;
}

LogBuilder& LogBuilder::at(Nanos time) {
  now_ = time;
  return *this;
}

LogBuilder& LogBuilder::cpu(std::uint32_t cpu) {
  cpu_ = cpu;
  return *this;
}

LogBuilder& LogBuilder::thread(std::uint32_t tid) {
  tid_ = tid;
  return *this;
}

std::uint64_t LogBuilder::ticks() const {
  return static_cast<std::uint64_t>(now_) * shape_.ticks_per_ns;
}

iopro_chunk LogBuilder::chunk_header(std::uint8_t flags) const {
  iopro_chunk header = run_;
  header.magic = IOPRO_CHUNK_MAGIC;
  header.bytes = sizeof header;
  header.sequence = sequence_;
  header.flags = flags;
  header.ticks = ticks();
  header.ns = static_cast<std::uint64_t>(now_);
  header.ticks_per_second = shape_.ticks_per_ns * 1'000'000'000;
  return header;
}

void LogBuilder::make_room(std::size_t bytes) {
  Cpu& cpu = cpus_.at(cpu_);
  if (cpu.chunk != nullptr &&
      sizeof(iopro_chunk) + cpu.chunk->events.size() + bytes <= shape_.chunk_bytes) {
    return;
  }
  seal();
  if (output_ && chunks_.size() >= kChunksPerWatermark) watermark();
  OpenChunk& chunk = chunks_.emplace_back(OpenChunk{chunk_header(0)});
  chunk.header.cpu = static_cast<std::uint16_t>(cpu_);
  chunk.header.previous = cpu.sequence;
  cpu = {.chunk = &chunk, .sequence = sequence_++, .ticks = ticks()};
}

void LogBuilder::append(unsigned type, unsigned arg, std::span<const std::byte> payload) {
  Cpu& cpu = cpus_[cpu_];
  const auto delta = static_cast<std::uint32_t>(ticks() - std::exchange(cpu.ticks, ticks()));
  const std::uint32_t head = IOPRO_HEAD(type, arg, delta);
  cpu.chunk->events.append(text_of(bytes_of(head))).append(text_of(payload));
  ++events_;
}

LogBuilder& LogBuilder::add_bytes(unsigned type, unsigned arg, std::span<const std::byte> payload,
                                  std::string_view tail) {
  const std::size_t padding = -tail.size() % kWordBytes;
  const std::size_t bytes = payload.size() + tail.size() + padding;
  const bool extended = type >= IOPRO_TYPES || (shape_.extended_types >> type & 1) != 0;
  make_room(kPreambleBytes + kWordBytes + (extended ? sizeof(iopro_extended) : 0) + bytes);
  Cpu& cpu = cpus_[cpu_];
  if (ticks() - cpu.ticks >= 1U << IOPRO_DELTA_BITS) {
    cpu.ticks = ticks();
    append(IOPRO_EV_TIME, 0, bytes_of(iopro_offset{ticks()}));
  }
  if (belongs_to_thread(static_cast<std::uint16_t>(type))) {
    std::string& frames = frames_[tid_];
    if (std::exchange(cpu.tid, tid_) != tid_) {
      append(IOPRO_EV_SWITCH, static_cast<unsigned>(frames.size()), bytes_of(iopro_id{tid_}));
    }
    track_frames(type, arg);
  }
  if (extended) {
    const iopro_extended wrapper{.bytes = static_cast<std::uint32_t>(sizeof wrapper + bytes),
                                 .type = static_cast<std::uint16_t>(type)};
    append(IOPRO_EV_EXTENDED, arg, bytes_of(wrapper));
    cpu.chunk->events.append(text_of(payload));
  } else {
    append(type, arg, payload);
  }
  if (!tail.empty()) cpu.chunk->events.append(tail).append(padding, '\0');
  return *this;
}

void LogBuilder::track_frames(unsigned type, unsigned arg) {
  std::string& frames = frames_[tid_];
  if (type == IOPRO_EV_IO_CALL) {
    frames += {IOPRO_EV_CALL, IOPRO_EV_VFS};
  } else if (type == IOPRO_EV_CALL || (type >= IOPRO_EV_VFS && type <= IOPRO_EV_WAIT_DIRECT)) {
    frames += static_cast<char>(type);
  } else if (type == IOPRO_EV_LEAVE || type == IOPRO_EV_LEAVE_READ) {
    frames.resize(frames.size() - std::min<std::size_t>(arg, frames.size()));
  } else if (type == IOPRO_EV_RETURN) {
    const std::size_t call = frames.rfind(IOPRO_EV_CALL);
    frames.resize(call == std::string::npos ? 0 : call);
  }
}

LogBuilder& LogBuilder::seal() {
  if (OpenChunk* chunk = std::exchange(cpus_.at(cpu_).chunk, nullptr)) chunk->sealed = true;
  put_sealed();
  return *this;
}

void LogBuilder::seal_all() {
  for (Cpu& cpu : cpus_) cpu.chunk = nullptr;
  for (OpenChunk& chunk : chunks_) chunk.sealed = true;
  put_sealed();
}

void LogBuilder::put_sealed() {
  for (; !chunks_.empty() && chunks_.front().sealed; chunks_.pop_front()) {
    OpenChunk& chunk = chunks_.front();
    chunk.header.bytes += static_cast<std::uint32_t>(chunk.events.size());
    put(bytes_of(chunk.header));
    put(std::as_bytes(std::span(chunk.events)));
  }
}

void LogBuilder::put(std::span<const std::byte> bytes) {
  if (!std::exchange(header_put_, true)) put(encode_header(header_, coverage_));
  if (output_) {
    output_(text_of(bytes));
  } else {
    log_ += text_of(bytes);
  }
}

LogBuilder& LogBuilder::watermark() {
  seal_all();
  put(bytes_of(chunk_header(IOPRO_CHUNK_WATERMARK)));
  return *this;
}

LogBuilder& LogBuilder::end_run(iopro_gap_reason reason, std::uint64_t lost) {
  next_run_ = {.gap_reason = static_cast<std::uint8_t>(reason),
               .run = run_.run + 1,
               .lost = run_.lost + lost,
               .gap_ticks = ticks(),
               .gap_ns = static_cast<std::uint64_t>(now_)};
  return *this;
}

LogBuilder& LogBuilder::begin_run() {
  seal_all();
  run_ = next_run_;
  frames_.clear();
  return *this;
}

std::string LogBuilder::finish() {
  if (next_run_.run <= run_.run) end_run(IOPRO_GAP_STOPPED);
  begin_run();
  put(bytes_of(chunk_header(IOPRO_CHUNK_END)));
  return std::move(log_);
}

}  // namespace iopro::test
