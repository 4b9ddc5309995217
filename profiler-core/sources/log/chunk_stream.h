// Splits a log into headers and chunks, checks them, and skips damaged bytes.
#pragma once

#include <cstdint>
#include <span>

#include "profiler-core/io/byte_source.h"
#include "profiler-core/model/units.h"
#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/pack.h"
#include "profiler-core/sources/log/plain_events.h"
#include "profiler-core/sources/log/xor_pack.h"

namespace iopro {

inline constexpr std::uint32_t kMaxCpus = 8192;

struct Chunk {
  iopro_chunk header{};
  std::span<const std::byte> events;  // only whole events
  std::int64_t count = 0;
  std::uint64_t last_ticks = 0;

  bool is_marker() const { return (header.flags & (IOPRO_CHUNK_WATERMARK | IOPRO_CHUNK_END)) != 0; }
  bool has_annotations() const { return (header.flags & IOPRO_CHUNK_ANNOTATIONS) != 0; }
};

class ChunkStream {
 public:
  enum class Piece : std::uint8_t {
    header,
    chunk,
    cut_chunk,  // the input ends inside it
    damage,
    end,
  };

  // Reads the first header. Throws if the source is not a log that this release can read.
  explicit ChunkStream(ByteSource& source);

  Piece next();
  // For chunks that are only passed on, or that are known to be sound. Their events are then not
  // counted either.
  void skip_event_checks(bool skip) { skips_event_checks_ = skip; }

  const iopro_log_header& header() const { return header_; }
  const EventLengths& lengths() const { return lengths_; }
  // These describe the piece that next() last returned. For damage, bytes() is empty.
  const Chunk& chunk() const { return chunk_; }
  Bytes offset() const { return offset_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  // Whether the chunks so far show that recording was stopped and then started again.
  bool saw_restart() const { return saw_restart_; }

 private:
  bool read_header();
  Piece read_chunk();
  bool read_pack();
  Piece take_unpacked();
  Piece examine(std::span<const std::byte> bytes, std::optional<CheckedEvents> checked = {});
  bool plausible(const iopro_chunk& header) const;
  void check_events(std::span<const std::byte> events);
  void skip_damage(bool in_pack);

  ByteSource& source_;
  iopro_log_header header_{};
  EventLengths lengths_;
  PlainLengths plain_;
  Chunk chunk_;
  Packer packer_;
  XorPacker xor_packer_;
  std::vector<std::byte> pack_;
  std::span<const std::byte> unpacked_;  // the last pack's chunks that are still to be returned
  std::span<const std::optional<CheckedEvents>> checked_;  // for each of those, or empty
  Bytes offset_ = 0;
  bool saw_restart_ = false;
  bool skips_event_checks_ = false;
  std::span<const std::byte> bytes_;
};

}  // namespace iopro
