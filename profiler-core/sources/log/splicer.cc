#include "profiler-core/sources/log/splicer.h"

namespace iopro {

Splicer::Splicer(std::span<const std::unique_ptr<Annotator>> annotators,
                 const iopro_log_header& header, std::uint32_t added)
    : annotators_(annotators), added_(added), last_of_cpu_(header.cpus) {
  for (const auto& annotator : annotators_)
    annotator->begin_log(static_cast<Nanos>(header.start_ns));
}

std::vector<Splicer::AddedChunk> Splicer::make_room_before(iopro_chunk& next) {
  std::vector<AddedChunk> chunks;
  if (last_) annotate(*last_, next, chunks);
  // A run's first chunk may be begun by a call whose stack was taken a moment earlier.
  const bool is_end = (next.flags & IOPRO_CHUNK_END) != 0;
  if (!is_end && (!last_ || last_->run != next.run)) annotate(next, next, chunks);
  last_ = next;

  next.sequence += added_;
  if (!is_end && (next.flags & IOPRO_CHUNK_WATERMARK) == 0) {
    Numbers& of_cpu = last_of_cpu_[next.cpu];
    if (next.previous == of_cpu.recorded) next.previous = of_cpu.stored;
    of_cpu = {last_->sequence, next.sequence};
  }
  return chunks;
}

void Splicer::annotate(const iopro_chunk& from, const iopro_chunk& next,
                       std::vector<AddedChunk>& out) {
  for (const auto& annotator : annotators_) {
    AnnotationWriter writer(from, next);
    annotator->annotate(writer);
    for (std::vector<std::byte>& events : writer.take()) {
      iopro_chunk header = from;
      header.bytes = static_cast<std::uint32_t>(sizeof header + events.size());
      header.sequence = next.sequence + added_++;
      header.previous = std::exchange(last_added_, header.sequence);
      header.cpu = 0;
      header.flags = (from.flags & IOPRO_CHUNK_NS_CLOCK) | IOPRO_CHUNK_ANNOTATIONS;
      out.push_back({header, std::move(events)});
    }
  }
}

}  // namespace iopro
