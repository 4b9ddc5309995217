// The packets of a Perfetto trace, as its protos/perfetto/trace/track_event/ defines them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "exporters/output/text_writer.h"
#include "profiler-core/model/units.h"

namespace iopro::perfetto {

enum class TrackId : std::uint64_t { none };

// A text if there is one, or else a number. It is left out if it has neither.
struct Argument {
  std::string_view name;
  std::int64_t number = kNone;
  std::string_view text;
};

struct Slice {
  TrackId track{};
  Nanos start = 0;
  Nanos end = kNone;  // none for an instant
  std::string_view category;
  std::string_view name;
  std::span<const Argument> arguments;
  std::span<const std::uint64_t> flows;  // an arrow joins the two slices that have one
};

// Names may be arbitrary bytes.
class Packets {
 public:
  explicit Packets(TextWriter& out) : out_(out) {}

  TrackId add_process(std::uint32_t pid, std::string_view name);
  TrackId add_thread(std::uint32_t pid, std::uint32_t tid, std::string_view name);
  // Shown among its siblings in order of `rank`.
  TrackId add_track(TrackId parent, std::string_view name, int rank, bool is_counter = false);

  // A track's slices must nest, and come in order of their start.
  void add(const Slice& slice);
  void count(TrackId track, Nanos time, std::int64_t value);

 private:
  template <typename Fill>
  void packet(Fill fill);
  template <typename Fill>
  TrackId descriptor(Fill fill);
  template <typename Fill>
  void event(TrackId track, Nanos time, int type, Fill fill);

  TextWriter& out_;
  std::string packet_;
  TrackId last_track_{};
};

}  // namespace iopro::perfetto
