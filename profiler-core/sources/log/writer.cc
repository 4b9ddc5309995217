#include "profiler-core/sources/log/writer.h"

#include <sys/stat.h>
#include <unistd.h>

#include "profiler-core/error.h"

namespace iopro {
namespace {

constexpr std::size_t kFrameBytes = std::size_t{1} << 18;
constexpr int kLevel = 1;
// Up to this rate, column packs take less than a hundredth of a CPU.
constexpr double kBusyBytesPerSecond = 2 << 20;
// For the END chunk and the trailer.
constexpr Bytes kEndingBytes = 1024;

// A skippable frame, which zstd passes over.
struct Trailer {
  std::uint32_t magic = ZSTD_MAGIC_SKIPPABLE_START;
  std::uint32_t bytes = sizeof(Trailer) - 2 * sizeof(std::uint32_t);
  std::uint64_t log_magic = IOPRO_LOG_MAGIC;
  Bytes offset = 0;  // of the trailer; shows whether logs were joined
  LogTotals totals;
};

}  // namespace

std::optional<LogTotals> read_trailer(int file) {
  struct stat status {};
  if (::fstat(file, &status) != 0) return std::nullopt;
  const Bytes offset = status.st_size - Bytes{sizeof(Trailer)};
  Trailer found;
  if (offset < 0 || ::pread(file, &found, sizeof found, offset) != sizeof found ||
      found.magic != Trailer().magic || found.log_magic != IOPRO_LOG_MAGIC ||
      found.offset != offset) {
    return std::nullopt;
  }
  return found.totals;
}

LogWriter::LogWriter(Destination destination)
    : to_(std::move(destination)),
      appending_(*to_.written > 0),
      compressor_(allocated(ZSTD_createCCtx()), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

LogWriter::Ending LogWriter::copy(ByteSource& source) {
  ChunkStream stream(source);
  begin(stream);
  Splicer splicer(to_.annotators, stream.header(), progress_.added_chunks);
  const auto store_added = [&](const Splicer::AddedChunk& added) {
    return store({added.header, added.events});
  };
  for (auto piece = stream.next(); piece != ChunkStream::Piece::end; piece = stream.next()) {
    if (piece == ChunkStream::Piece::header) throw Error("{} holds several logs", source.name());
    if (piece != ChunkStream::Piece::chunk) continue;
    Chunk chunk = stream.chunk();
    iopro_chunk& header = chunk.header;
    if ((header.flags & IOPRO_CHUNK_END) != 0 && !to_.stop_was_meant(header.gap_reason)) {
      header.flags |= IOPRO_CHUNK_SWITCHED_OFF;
    }
    if (!std::ranges::all_of(splicer.make_room_before(header), store_added) || !store(chunk)) break;
    stream.skip_event_checks(uses_xor_pack_);
  }
  saw_restart_ = stream.saw_restart();
  if (!write_frame(kEndingBytes)) {
    end_at_limit();
    return Ending::size_limit;
  }
  if (!progress_.last || (progress_.last->flags & IOPRO_CHUNK_END) == 0) return Ending::cut;
  write_trailer();
  return progress_.last->gap_reason == IOPRO_GAP_TRIGGERED ? Ending::triggered : Ending::stopped;
}

void LogWriter::begin(const ChunkStream& stream) {
  iopro_log_header header = stream.header();
  progress_ = {.start = static_cast<Nanos>(header.start_ns)};
  if (to_.added_chunks != nullptr) {
    // A kernel with the first release of the patches does not list this type.
    header.words[IOPRO_EV_EXTENDED] = IOPRO_VARIABLE;
    if (appending_) progress_.added_chunks = *to_.added_chunks;
  }
  may_use_xor_packs_ = to_.is_recording();
  if (may_use_xor_packs_) header.version = kXorPackVersion;
  written_progress_ = progress_;
  lengths_ = EventLengths(header);
  unwritten_header_.assign(stream.bytes().begin(), stream.bytes().end());
  std::ranges::copy(bytes_of(header), unwritten_header_.begin());
}

// Returns false at the limit.
bool LogWriter::store(const Chunk& chunk) {
  take(chunk);
  return !is_frame_due(chunk.header) || write_frame(kEndingBytes);
}

void LogWriter::take(const Chunk& chunk) {
  const iopro_chunk& header = chunk.header;
  for (const auto bytes : {bytes_of(header), chunk.events}) {
    chunks_.insert(chunks_.end(), bytes.begin(), bytes.end());
  }
  if (!first_in_frame_) first_in_frame_ = header;
  progress_.raw_bytes += header.bytes;
  if (chunk.has_annotations()) ++progress_.added_chunks;
  if (!progress_.last) progress_.lost_before = static_cast<std::int64_t>(header.lost);
  progress_.last = header;
  const std::uint64_t end = (header.flags & IOPRO_CHUNK_END) != 0 ? header.gap_ns : header.ns;
  LogTotals& totals = progress_.totals;
  if (!uses_xor_pack_) totals.events += chunk.count;
  totals.duration = std::max(totals.duration, static_cast<Nanos>(end) - progress_.start);
  totals.lost = static_cast<std::int64_t>(header.lost) - progress_.lost_before;
}

// The first frames are small, so that a file that is cut short loses at most an eighth of its
// events.
bool LogWriter::is_frame_due(const iopro_chunk& latest) const {
  return chunks_.size() >= std::min(written_progress_.raw_bytes / 8, kFrameBytes) ||
         ((latest.flags & IOPRO_CHUNK_WATERMARK) != 0 &&
          static_cast<Nanos>(latest.ns - first_in_frame_->ns) >= to_.patience);
}

// Goes by the frame that has just been filled, and the time since the one before it.
bool LogWriter::is_busy() const {
  if (!written_progress_.last || !progress_.last) return false;
  const double seconds = static_cast<double>(progress_.last->ns - written_progress_.last->ns) / 1e9;
  return static_cast<double>(chunks_.size()) > seconds * kBusyBytesPerSecond;
}

std::span<const std::byte> LogWriter::compress_frame() {
  frame_ = unwritten_header_;
  if (uses_xor_pack_) {
    const XorPacker::Packed packed = xor_packer_.pack(chunks_, lengths_);
    frame_.insert(frame_.end(), packed.bytes.begin(), packed.bytes.end());
    xor_packed_events_ = packed.events;
    // zstd only adds its checksum.
    return compress(ZSTD_minCLevel(), std::array{frame_.size()});
  }
  xor_packed_events_ = 0;
  std::vector<std::size_t> block_ends = packer_.pack(chunks_, lengths_, frame_);
  block_ends.push_back(frame_.size());
  return compress(kLevel, block_ends);
}

std::span<const std::byte> LogWriter::compress(int level, std::span<const std::size_t> block_ends) {
  compressed_.resize(
      std::max(compressed_.size(), ZSTD_compressBound(frame_.size()) + kEndingBytes));
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setPledgedSrcSize(compressor_.get(), frame_.size());
  ZSTD_outBuffer output{compressed_.data(), compressed_.size(), 0};
  ZSTD_inBuffer input{frame_.data(), 0, 0};
  for (const std::size_t& end : block_ends) {
    input.size = end;
    const std::size_t result = ZSTD_compressStream2(
        compressor_.get(), &output, &input, &end == &block_ends.back() ? ZSTD_e_end : ZSTD_e_flush);
    if (result != 0) throw Error("zstd: {}", ZSTD_getErrorName(result));
  }
  return std::span(compressed_).first(output.pos);
}

// Writes nothing if that would leave less than `reserve` below the limit.
bool LogWriter::write_frame(Bytes reserve) {
  if (chunks_.empty() && unwritten_header_.empty()) return true;
  const auto frame = compress_frame();
  if (std::ssize(frame) > to_.limit - reserve - *to_.written) return false;
  put(frame);
  if (to_.added_chunks != nullptr) *to_.added_chunks = progress_.added_chunks;
  if (to_.written_until != nullptr && progress_.last) {
    *to_.written_until = static_cast<Nanos>(progress_.last->ns);
  }
  progress_.totals.events += xor_packed_events_;
  uses_xor_pack_ = may_use_xor_packs_ && is_busy() && to_.is_recording();
  chunks_.clear();
  unwritten_header_.clear();
  first_in_frame_.reset();
  written_progress_ = progress_;
  return true;
}

// Writes an END chunk at the start of the first chunk that did not fit. The file holds every event
// from before that time.
void LogWriter::end_at_limit() {
  if (!first_in_frame_) return;
  progress_ = written_progress_;
  iopro_chunk end = *first_in_frame_;
  if (!progress_.last || progress_.last->run == end.run) {
    ++end.run;
    end.gap_reason = IOPRO_GAP_STOPPED;
    end.gap_ticks = end.ticks;
    end.gap_ns = end.ns;
  }
  end.bytes = sizeof end;
  end.flags = (end.flags & IOPRO_CHUNK_NS_CLOCK) | IOPRO_CHUNK_END;
  chunks_.clear();
  take({end});
  if (write_frame(sizeof(Trailer))) write_trailer();
}

void LogWriter::write_trailer() {
  if (!appending_) put(bytes_of(Trailer{.offset = *to_.written, .totals = progress_.totals}));
}

void LogWriter::put(std::span<const std::byte> bytes) const {
  write_all(to_.file, bytes, to_.name);
  *to_.written += static_cast<Bytes>(bytes.size());
}

}  // namespace iopro
