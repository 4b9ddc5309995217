#include "profiler-core/sources/log/chunk_stream.h"

#include <algorithm>

#include "profiler-core/error.h"

namespace iopro {
namespace {

// 146 years. Below it, sums and differences of times cannot overflow.
constexpr std::uint64_t kLargestNumber = std::uint64_t{1} << 62;

bool agrees_with_this_release(const iopro_log_header& header) {
  for (std::size_t type = 0; type < IOPRO_TYPES; ++type) {
    const EventType& known = kEventTypes[type];
    const std::size_t words = header.words[type];
    if (known.name.empty() || lacks_type(header, type)) continue;
    if (known.variable != (words == IOPRO_VARIABLE) || words * kWordBytes < known.bytes) {
      return false;
    }
  }
  return true;
}

bool is_valid(const iopro_log_header& header) {
  return header.version > 0 && header.bytes >= sizeof header && header.bytes <= IOPRO_MAX_CHUNK &&
         header.cpus > 0 && header.start_ns < kLargestNumber &&
         header.start_realtime_ns < 2 * kLargestNumber && header.overwritten < kLargestNumber &&
         agrees_with_this_release(header);
}

bool begins_piece(const std::byte* bytes) {
  const auto magic = load<std::uint32_t>(bytes);
  return magic == IOPRO_CHUNK_MAGIC || magic == kPackMagic || magic == kXorPackMagic ||
         magic == static_cast<std::uint32_t>(IOPRO_LOG_MAGIC);
}

}  // namespace

ChunkStream::ChunkStream(ByteSource& source) : source_(source) {
  if (source_.peek_as<std::uint64_t>() != IOPRO_LOG_MAGIC) {
    throw Error("{} is not an IOPro log", source_.name());
  }
  if (read_header()) return;
  const bool whole = source_.peek_as<iopro_log_header>().has_value();
  throw Error("{} is an IOPro log, but its header is {}", source_.name(),
              whole ? "damaged" : "cut short");
}

bool ChunkStream::read_header() {
  constexpr std::size_t kVersionAt = offsetof(iopro_log_header, version);
  if (const auto start = source_.peek(kVersionAt + kWordBytes);
      start.size() >= kVersionAt + kWordBytes) {
    if (const auto version = load<std::uint32_t>(&start[kVersionAt]); version > kXorPackVersion) {
      throw Error("{} has log format {}, and this iopro reads up to {}: use a newer iopro",
                  source_.name(), version, kXorPackVersion);
    }
  }
  const auto header = source_.peek_as<iopro_log_header>();
  if (!header || !is_valid(*header)) return false;
  if (header->cpus > kMaxCpus) {
    throw Error("{} is from {} CPUs, and the limit is {}", source_.name(), header->cpus, kMaxCpus);
  }
  const auto whole = source_.peek(header->bytes);
  if (whole.size() < header->bytes) return false;
  header_ = *header;
  lengths_ = EventLengths(header_);
  plain_ = PlainLengths(lengths_);
  bytes_ = whole.first(header_.bytes);
  source_.skip(header_.bytes);
  return true;
}

ChunkStream::Piece ChunkStream::next() {
  bytes_ = {};
  while (unpacked_.empty()) {
    offset_ = source_.offset();
    if (source_.peek(1).empty()) return Piece::end;
    const auto magic = source_.peek_as<std::uint32_t>();
    if (magic == kPackMagic || magic == kXorPackMagic) {
      if (read_pack()) continue;
      skip_damage(true);
      return Piece::damage;
    }
    if (source_.peek_as<std::uint64_t>() == IOPRO_LOG_MAGIC && read_header()) return Piece::header;
    const Piece piece = read_chunk();
    if (piece == Piece::damage) skip_damage(false);
    return piece;
  }
  return take_unpacked();
}

bool ChunkStream::read_pack() {
  const auto header = source_.peek_as<PackHeader>();
  if (!header || header->bytes < sizeof *header || header->bytes > kMaxPackBytes) return false;
  const auto whole = source_.peek(header->bytes);
  if (whole.size() < header->bytes) return false;
  if (header->magic == kXorPackMagic) {
    unpacked_ = xor_packer_.unpack(whole.first(header->bytes), lengths_);
    if (unpacked_.empty()) return false;
    checked_ = {};
  } else {
    if (!packer_.unpack(whole.first(header->bytes), lengths_, pack_)) return false;
    unpacked_ = pack_;
    checked_ = packer_.checked();
  }
  source_.skip(header->bytes);
  return true;
}

ChunkStream::Piece ChunkStream::take_unpacked() {
  chunk_.header = load<iopro_chunk>(unpacked_.data());
  const auto whole = unpacked_.first(chunk_.header.bytes);
  unpacked_ = unpacked_.subspan(whole.size());
  std::optional<CheckedEvents> checked;
  if (!checked_.empty()) checked = std::exchange(checked_, checked_.subspan(1)).front();
  return plausible(chunk_.header) ? examine(whole, checked) : Piece::damage;
}

bool ChunkStream::plausible(const iopro_chunk& header) const {
  return header.magic == IOPRO_CHUNK_MAGIC && header.bytes >= sizeof header &&
         header.bytes <= IOPRO_MAX_CHUNK && header.cpu < header_.cpus &&
         header.ticks_per_second > 0 && header.ns < kLargestNumber &&
         header.gap_ns < kLargestNumber && header.lost < kLargestNumber;
}

ChunkStream::Piece ChunkStream::read_chunk() {
  const auto header = source_.peek_as<iopro_chunk>();
  if (!header || !plausible(*header)) return Piece::damage;
  chunk_.header = *header;
  // Damage that begins inside a chunk may show only in the bytes after it, so the next magic number
  // is checked too. Not after a marker: in a live stream, that would wait for more input.
  const std::size_t checked = header->bytes + (chunk_.is_marker() ? 0 : kWordBytes);
  auto whole = source_.peek(checked);
  if (!chunk_.is_marker() && whole.size() >= checked && !begins_piece(&whole[header->bytes])) {
    return Piece::damage;
  }
  const Piece piece = examine(whole.first(std::min<std::size_t>(whole.size(), header->bytes)));
  source_.skip(bytes_.size());
  return piece;
}

ChunkStream::Piece ChunkStream::examine(std::span<const std::byte> bytes,
                                        std::optional<CheckedEvents> checked) {
  const auto events = bytes.subspan(sizeof(iopro_chunk));
  if (skips_event_checks_) {
    chunk_ = {chunk_.header, events.first(events.size() / kWordBytes * kWordBytes)};
  } else if (checked) {
    chunk_ = {chunk_.header, events, checked->count, checked->last_ticks};
  } else {
    check_events(events);
  }
  const bool cut = bytes.size() < chunk_.header.bytes;
  if (!cut && chunk_.events.size() != events.size()) return Piece::damage;
  if (chunk_.is_marker() && chunk_.header.bytes != sizeof(iopro_chunk)) return Piece::damage;
  // A chunk that was cut short may have another log behind it, which is not part of its events.
  constexpr std::uint64_t kMagic = IOPRO_LOG_MAGIC;
  if (cut && ::memmem(bytes.data(), bytes.size(), &kMagic, sizeof kMagic) != nullptr) {
    return Piece::damage;
  }
  bytes_ = bytes;
  const iopro_chunk& header = chunk_.header;
  saw_restart_ |=
      (header.flags & IOPRO_CHUNK_END) == 0 &&
      (header.gap_reason == IOPRO_GAP_STOPPED || header.gap_reason == IOPRO_GAP_TRIGGERED);
  return cut ? Piece::cut_chunk : Piece::chunk;
}

void ChunkStream::check_events(std::span<const std::byte> events) {
  std::uint64_t ticks = chunk_.header.ticks;
  std::int64_t count = 0;
  const std::byte* at = events.data();
  const std::byte* const end = at + events.size();
  // No plain event that begins before this can reach past the end.
  const std::byte* const safe = end - std::min(events.size(), PlainLengths::kLongest);
  for (;; ++count) {
    for (; at < safe; ++count) {
      const auto head = load<EventHead>(at);
      if (plain_.of(head) == 0) break;
      ticks += head.delta();
      at += plain_.of(head);
    }
    const std::size_t length = lengths_.checked({at, end});
    if (length == 0) break;
    const auto head = load<EventHead>(at);
    ticks =
        head.type() == IOPRO_EV_TIME ? load<std::uint64_t>(at + kWordBytes) : ticks + head.delta();
    at += length;
  }
  chunk_.events = {events.data(), at};
  chunk_.count = count;
  chunk_.last_ticks = ticks;
}

// A pack lists its chunks' headers, which must not be taken for chunks.
void ChunkStream::skip_damage(bool in_pack) {
  for (source_.skip(1); !source_.peek(1).empty(); source_.skip(1)) {
    const auto rest = source_.peek(kWordBytes);
    if (rest.size() < kWordBytes || !begins_piece(rest.data())) continue;
    if (!in_pack || load<std::uint32_t>(rest.data()) != IOPRO_CHUNK_MAGIC) return;
  }
}

}  // namespace iopro
