#include "profiler-core/sources/log/annotator.h"

namespace iopro {

AnnotationWriter::AnnotationWriter(const iopro_chunk& from, const iopro_chunk& next)
    : from_(from), next_(next), ticks_(from.ticks), written_ticks_(from.ticks) {}

Nanos AnnotationWriter::until() const {
  return static_cast<Nanos>(next_.run == from_.run ? next_.ns : next_.gap_ns);
}

bool AnnotationWriter::covers(Instant time) const {
  return next_.run == from_.run ? ticks_of(time) <= next_.ticks : time.ns <= until();
}

std::uint64_t AnnotationWriter::ticks_of(Instant time) const {
  const bool counts_ns = (from_.flags & IOPRO_CHUNK_NS_CLOCK) != 0;
  return counts_ns ? static_cast<std::uint64_t>(time.ns) : time.counter;
}

void AnnotationWriter::advance_to(Instant time) { ticks_ = std::max(ticks_, ticks_of(time)); }

void AnnotationWriter::add_bytes(iopro_annotation_type type, unsigned arg,
                                 std::span<const std::byte> payload, std::string_view tail) {
  constexpr std::size_t kUsualChunkBytes = std::size_t{32} << 10;
  if (chunks_.empty() || chunks_.back().size() >= kUsualChunkBytes) {
    chunks_.emplace_back();
    written_ticks_ = from_.ticks;
  }
  std::vector<std::byte>& chunk = chunks_.back();
  const auto put = [&](std::span<const std::byte> bytes) {
    chunk.insert(chunk.end(), bytes.begin(), bytes.end());
  };

  std::uint64_t delta = ticks_ - std::exchange(written_ticks_, ticks_);
  if (delta >> IOPRO_DELTA_BITS != 0) {
    put(bytes_of(EventHead{IOPRO_EV_TIME}));
    put(bytes_of(ticks_));
    delta = 0;
  }
  const std::size_t bytes = sizeof(iopro_extended) + payload.size() + tail.size();
  put(bytes_of(EventHead{IOPRO_HEAD(IOPRO_EV_EXTENDED, arg, static_cast<std::uint32_t>(delta))}));
  put(bytes_of(iopro_extended{static_cast<__u32>(bytes), static_cast<__u16>(type)}));
  put(payload);
  put(std::as_bytes(std::span(tail)));
  chunk.resize(whole_words(chunk.size()));
}

}  // namespace iopro
