// How annotations get into a log while it is being stored. The recorder knows nothing of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/model/units.h"
#include "profiler-core/sources/log/format.h"

namespace iopro {

// A time by both of the clocks that a log's ticks may count.
struct Instant {
  Nanos ns = 0;               // CLOCK_MONOTONIC
  std::uint64_t counter = 0;  // the CPU's
};

// Makes the chunks of annotations that go just before one of the recorder's chunks.
class AnnotationWriter {
 public:
  // The chunks begin at the same time as `from`, and `next` will follow them.
  AnnotationWriter(const iopro_chunk& from, const iopro_chunk& next);

  // Everything up to this time must be added now.
  Nanos until() const;
  bool covers(Instant time) const;
  // Whether the log ends after these chunks.
  bool is_last() const { return (next_.flags & IOPRO_CHUNK_END) != 0; }

  // Sets the time of the events that follow. It never goes back.
  void advance_to(Instant time);
  template <typename Payload>
  void add(iopro_annotation_type type, unsigned arg, const Payload& payload) {
    add_bytes(type, arg, bytes_of(payload), {});
  }
  // For a type of variable length. It fills in `bytes`.
  template <typename Payload>
  void add(iopro_annotation_type type, unsigned arg, Payload payload, std::string_view tail) {
    payload.bytes = static_cast<std::uint32_t>(sizeof payload + tail.size());
    add_bytes(type, arg, bytes_of(payload), tail);
  }

  // The events of each chunk.
  std::vector<std::vector<std::byte>> take() { return std::move(chunks_); }

 private:
  std::uint64_t ticks_of(Instant time) const;
  void add_bytes(iopro_annotation_type type, unsigned arg, std::span<const std::byte> payload,
                 std::string_view tail);

  iopro_chunk from_;
  iopro_chunk next_;
  std::uint64_t ticks_;
  std::uint64_t written_ticks_;  // of the chunk's last event
  std::vector<std::vector<std::byte>> chunks_;
};

// Watches the machine beside the recorder, from when it is made, and keeps what it sees until the
// log is stored.
class Annotator {
 public:
  virtual ~Annotator() = default;

  // Any thread may call these two, and more than once.
  virtual void stop() = 0;
  // Whether it will soon have to drop something, unless the log is stored.
  virtual bool is_filling_up() const = 0;

  // Called before each copy of the log. Only a ring is copied more than once.
  virtual void begin_log(Nanos start) = 0;
  virtual void annotate(AnnotationWriter& out) = 0;
  // What to tell the user once the log is stored.
  virtual std::optional<std::string> note() const { return std::nullopt; }
};

using Annotators = std::vector<std::unique_ptr<Annotator>>;

}  // namespace iopro
