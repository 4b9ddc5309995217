// Stores a log compressed, in frames that each stand alone, so that a cut costs only the last one.
#pragma once

#include <zstd.h>

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/sources/log/chunk_stream.h"
#include "profiler-core/sources/log/splicer.h"

namespace iopro {

// What a list of recordings shows.
struct LogTotals {
  Nanos duration = 0;
  std::int64_t events = 0;
  std::int64_t lost = 0;  // to a full buffer; not what ring mode overwrote
};

// From the trailer that LogWriter leaves at the end of a whole log.
std::optional<LogTotals> read_trailer(int file);

class LogWriter {
 public:
  struct Destination {
    int file = -1;
    std::string name;
    // The total length of the complete frames in the file. Other threads may read it.
    std::atomic<Bytes>* written = nullptr;
    Bytes limit = std::numeric_limits<Bytes>::max();
    // How long a chunk may wait for its frame to fill.
    Nanos patience = 0;
    // Called at the END chunk. If it returns false, the chunk gets IOPRO_CHUNK_SWITCHED_OFF.
    std::function<bool(int gap_reason)> stop_was_meant = [](int) { return true; };
    // While it returns true, a busy log is stored in a way that is cheap rather than small.
    std::function<bool()> is_recording = [] { return false; };
    std::span<const std::unique_ptr<Annotator>> annotators;
    // How many chunks of annotations the complete frames hold. A writer that appends needs it.
    std::atomic<std::uint32_t>* added_chunks = nullptr;
    // The time up to which they hold every event. Other threads may read it.
    std::atomic<Nanos>* written_until = nullptr;
  };
  enum class Ending : std::uint8_t { stopped, triggered, size_limit, cut };

  explicit LogWriter(Destination destination);

  // Copies one raw log. If it reaches the limit, it ends the file there as a complete log.
  Ending copy(ByteSource& source);
  const LogTotals& totals() const { return progress_.totals; }
  // Whether recording was stopped and started again within the log.
  bool saw_restart() const { return saw_restart_; }

 private:
  struct Progress {
    LogTotals totals;
    std::optional<iopro_chunk> last;
    Nanos start = 0;
    std::size_t raw_bytes = 0;
    std::int64_t lost_before = 0;
    std::uint32_t added_chunks = 0;
  };

  void begin(const ChunkStream& stream);
  bool store(const Chunk& chunk);
  void take(const Chunk& chunk);
  bool is_frame_due(const iopro_chunk& latest) const;
  bool is_busy() const;
  std::span<const std::byte> compress_frame();
  std::span<const std::byte> compress(int level, std::span<const std::size_t> block_ends);
  bool write_frame(Bytes reserve);
  void end_at_limit();
  void write_trailer();
  void put(std::span<const std::byte> bytes) const;

  Destination to_;
  bool appending_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_;
  EventLengths lengths_;
  Packer packer_;
  XorPacker xor_packer_;
  bool may_use_xor_packs_ = false;
  bool uses_xor_pack_ = false;          // for the next frame
  std::int64_t xor_packed_events_ = 0;  // of that frame, which only packing counts
  std::vector<std::byte> chunks_;       // of the next frame
  std::vector<std::byte> frame_;
  std::vector<std::byte> compressed_;
  std::optional<iopro_chunk> first_in_frame_;
  std::vector<std::byte> unwritten_header_;
  Progress progress_;
  Progress written_progress_;
  bool saw_restart_ = false;
};

}  // namespace iopro
