#include "profiler-core/sources/bpf/log_buffer.h"

#include <algorithm>

#include "profiler-core/sources/control/shared_memory.h"

namespace iopro::bpf {
namespace {

constexpr std::uint64_t kEpochsPerRing = 8;

}  // namespace

LogBuffer::LogBuffer(Bytes size, bool ring)
    : size_(size), ring_(ring), shared_(make_in_shared_memory<Shared>(size)) {}

LogBuffer::~LogBuffer() { close_reader(); }

void LogBuffer::begin(std::span<const std::byte> header) {
  if (header.size() > kMostHeaderBytes) throw Error("the log's header is too long");
  std::ranges::copy(header, shared_->header.begin());
  shared_->header_bytes = header.size();
}

void LogBuffer::copy_in(std::span<const std::byte> bytes) {
  const std::size_t at = shared_->written % size_;
  const std::size_t first = std::min(bytes.size(), size_ - at);
  std::ranges::copy(bytes.first(first), data() + at);
  std::ranges::copy(bytes.subspan(first), data());
  shared_->written += bytes.size();
}

void LogBuffer::copy_out(std::uint64_t position, std::span<std::byte> to) const {
  const std::size_t at = position % size_;
  const std::size_t first = std::min(to.size(), size_ - at);
  std::copy_n(data() + at, first, to.begin());
  std::copy_n(data(), to.size() - first, to.subspan(first).begin());
}

iopro_chunk LogBuffer::chunk_at(std::uint64_t position) const {
  iopro_chunk chunk{};
  copy_out(position, std::as_writable_bytes(std::span(&chunk, 1)));
  return chunk;
}

void LogBuffer::write(std::span<const std::byte> chunks, std::int64_t events) {
  std::unique_lock lock(mutex_);
  // Room for an END chunk is always kept.
  const auto fits = [&] { return used() + chunks.size() + sizeof(iopro_chunk) <= size_; };
  while (ring_ && !fits() && drop_oldest_epoch()) {
  }
  changed_.wait(lock, [&] { return fits() || discarded_; });
  if (discarded_) return;
  copy_in(chunks);
  shared_->events += events;
  if ((load<iopro_chunk>(chunks.data()).flags & IOPRO_CHUNK_END) != 0) shared_->ended = true;
  changed_.notify_all();
}

bool LogBuffer::begins_epoch(Nanos now) {
  const std::scoped_lock lock(mutex_);
  Shared& shared = *shared_;
  if (!ring_ ||
      shared.written - shared.epochs.at(shared.epoch_count - 1).position < size_ / kEpochsPerRing) {
    return false;
  }
  shared.epochs.at(shared.epoch_count) = {shared.written, now, shared.events};
  ++shared.epoch_count;
  return true;
}

bool LogBuffer::drop_oldest_epoch() {
  if (shared_->epoch_count == 1) return false;
  std::shift_left(shared_->epochs.begin(), shared_->epochs.end(), 1);
  --shared_->epoch_count;
  return true;
}

bool LogBuffer::trim() {
  const std::scoped_lock lock(mutex_);
  return drop_oldest_epoch();
}

void LogBuffer::discard() {
  close_reader();
  const std::scoped_lock lock(mutex_);
  discarded_ = true;
  changed_.notify_all();
}

bool LogBuffer::end_after_kill() {
  std::optional<iopro_chunk> last;
  for (std::uint64_t at = shared_->epochs[0].position; at < shared_->written; at += last->bytes) {
    last = chunk_at(at);
  }
  if (last && (last->flags & IOPRO_CHUNK_END) == 0) {
    copy_in(bytes_of(end_chunk_after(*last, static_cast<Nanos>(last->ns), IOPRO_GAP_STOPPED)));
  }
  shared_->ended = true;
  return shared_->header_bytes > 0;
}

// A ring's log begins with its oldest epoch.
std::vector<std::byte> LogBuffer::header() const {
  std::vector bytes(shared_->header.begin(),
                    shared_->header.begin() + static_cast<std::ptrdiff_t>(shared_->header_bytes));
  if (const Epoch& oldest = shared_->epochs[0]; oldest.start != 0) {
    auto header = load<iopro_log_header>(bytes.data());
    header.start_realtime_ns += oldest.start - header.start_ns;
    header.start_ns = oldest.start;
    header.overwritten = oldest.events_before;
    std::ranges::copy(bytes_of(header), bytes.begin());
  }
  return bytes;
}

Descriptor LogBuffer::read() {
  close_reader();
  Pipe pipe = make_pipe();
  feeder_ =
      std::jthread([this, writer = std::move(pipe.writer)](const std::stop_token& stop) mutable {
        try {
          feed(writer.get(), stop);
        } catch (const Error&) {
          // The reader has closed the pipe, and knows why.
        }
        writer = {};
      });
  return std::move(pipe.reader);
}

void LogBuffer::close_reader() { feeder_ = {}; }

void LogBuffer::feed(int pipe, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (ring_ && !changed_.wait(lock, stop, [&] { return shared_->ended.load(); })) return;
  std::vector<std::byte> bytes = header();
  for (std::uint64_t position = shared_->epochs[0].position;;) {
    lock.unlock();
    write_all(pipe, bytes, "pipe");
    lock.lock();
    if (!ring_) shared_->epochs[0].position = position;
    changed_.notify_all();
    changed_.wait(lock, stop, [&] { return position < shared_->written || shared_->ended; });
    if (position == shared_->written) return;
    bytes.resize(chunk_at(position).bytes);
    copy_out(position, bytes);
    position += bytes.size();
  }
}

}  // namespace iopro::bpf
