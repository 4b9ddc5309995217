// Puts chunks of annotations between a recorder's chunks. A reader takes a break in the chunks'
// numbers for damage, so the recorder's chunks are renumbered to make room.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profiler-core/sources/log/annotator.h"

namespace iopro {

class Splicer {
 public:
  struct AddedChunk {
    iopro_chunk header;
    std::vector<std::byte> events;
  };

  // `added` chunks are in the part of the log that has been stored already.
  Splicer(std::span<const std::unique_ptr<Annotator>> annotators, const iopro_log_header& header,
          std::uint32_t added);

  // Takes each of the recorder's chunks in turn. Renumbers it, and returns what goes before it.
  std::vector<AddedChunk> make_room_before(iopro_chunk& next);

 private:
  struct Numbers {
    std::uint32_t recorded = 0;
    std::uint32_t stored = 0;
  };

  void annotate(const iopro_chunk& from, const iopro_chunk& next, std::vector<AddedChunk>& out);

  std::span<const std::unique_ptr<Annotator>> annotators_;
  std::uint32_t added_;
  std::uint32_t last_added_ = 0;
  std::optional<iopro_chunk> last_;
  std::vector<Numbers> last_of_cpu_;
};

}  // namespace iopro
