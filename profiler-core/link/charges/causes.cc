#include "profiler-core/link/charges/causes.h"

namespace iopro::link {

void Causes::write(Cause row, std::span<const Piece> pieces) {
  const bool counted = context_.catalog.devices[row.device].leaf && moves_bytes(row.type);
  const auto emit = [&](const Piece& piece) {
    row.bytes = piece.bytes;
    row.file_offset = piece.file_offset;
    row.charge = piece.charge;
    context_.sink.cause(row);
  };
  for (const Piece& piece : pieces) {
    if (piece.overwritten == Overwritten::none) {
      emit(piece);
      if (!counted) continue;
      if (piece.charge.via == Via::unknown) context_.counters.bytes_unknown += piece.bytes;
      if (piece.charge.via == Via::before_recording) {
        context_.counters.bytes_before_recording += piece.bytes;
      }
      continue;
    }
    for (Overwritten rest = piece.overwritten; rest != Overwritten::none;) {
      const Piece entry = overwrites_.first(rest);
      emit(entry);
      rest = entry.overwritten;
    }
  }
}

void append_served(Pieces& to, std::span<const Piece> from) {
  std::vector<Charge> served;
  served.reserve(from.size());
  for (const Piece& piece : from) {
    if (piece.overwritten == Overwritten::none) served.push_back(piece.charge);
  }
  keep_distinct(served);
  for (const Charge& charge : served) to.push_back({charge});
}

}  // namespace iopro::link
