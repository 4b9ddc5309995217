#include "exporters/traces/perfetto/arrows.h"

namespace iopro::perfetto {

using timeline::Span;
using timeline::Track;

void Arrows::link(CallId call, RequestId request) {
  if (call == CallId::none || request == RequestId::none) return;
  const std::uint64_t arrow = static_cast<std::uint64_t>(raw(call)) << 32 ^ raw(request);
  if (std::exchange(last_arrow_, arrow) == arrow) return;
  notes_->add({false, raw(call), arrow});
  notes_->add({true, raw(request), arrow});
}

void Arrows::add(const Span& span) {
  if (span.track == Track::syscall || span.track == Track::async || span.track == Track::block) {
    notes_->add({span.track == Track::block, span.id, 0, span.start, span.track});
  }
}

void Arrows::join() {
  Note place{};
  notes_->drain([&](const Note& note) {
    if (note.arrow == 0) {
      place = note;
    } else if (note.of_request == place.of_request && note.row == place.row &&
               std::exchange(place.arrow, note.arrow) != note.arrow) {
      ends_.add({place.start, place.track, place.row, note.arrow});
    }
  });
  notes_.reset();
  next_ = ends_.next();
}

std::span<const std::uint64_t> Arrows::of(const Span& span) {
  if (notes_) join();
  found_.clear();
  for (; next_ != nullptr && std::tie(next_->start, next_->track, next_->row) == span.key();
       next_ = ends_.next()) {
    found_.push_back(next_->arrow);
  }
  return found_;
}

}  // namespace iopro::perfetto
