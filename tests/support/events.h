// An EventConsumer that keeps all that a log reader gives it, for tests to look at.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/reader.h"
#include "tests/support/memory_file.h"

namespace iopro::test {

struct Events final : PassiveConsumer {
  struct Kept {
    Nanos time = 0;
    int type = 0;
    int arg = 0;
    std::string payload;
    bool operator==(const Kept&) const = default;
  };

  std::vector<Kept> all;
  std::vector<Gap> gaps;
  std::vector<Nanos> idles;
  double ns_per_tick = 0;
  Coverage covered;
  Summary summary;

  static Events of(std::string_view log) {
    Events events;
    ByteSource source(MemoryFile(log).open(), "log");
    read_log(source, events);
    return events;
  }

  void coverage(const Coverage& value) override { covered = value; }
  void clock(double value) override { ns_per_tick = value; }
  void events(std::span<const Event> batch) override {
    for (const Event& event : batch) {
      const EventType& type = kEventTypes[event.type];
      all.push_back({event.time,
                     event.type,
                     event.arg,
                     {reinterpret_cast<const char*>(event.payload),
                      type.variable ? event.as<std::uint32_t>() : type.bytes}});
    }
  }
  void gap(const Gap& gap) override { gaps.push_back(gap); }
  void idle(Nanos time) override { idles.push_back(time); }
  void finish(Summary result) override { summary = std::move(result); }
};

// Where each chunk of a sound, raw log lies.
struct ChunkPlace {
  std::size_t offset = 0;
  iopro_chunk header{};
};

inline std::vector<ChunkPlace> chunks_of(std::string_view log) {
  std::vector<ChunkPlace> places;
  for (std::size_t offset = load<iopro_log_header>(std::as_bytes(std::span(log)).data()).bytes;
       offset < log.size(); offset += places.back().header.bytes) {
    places.push_back({offset, load<iopro_chunk>(&std::as_bytes(std::span(log))[offset])});
  }
  return places;
}

}  // namespace iopro::test
