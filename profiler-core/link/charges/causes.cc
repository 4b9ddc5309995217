#include "profiler-core/link/charges/causes.h"

namespace iopro::link {

void CauseWriter::write(Cause row, std::span<const Slice> slices) {
  const bool counted = context_.catalog.devices[row.device].leaf && moves_bytes(row.type);
  const auto emit = [&](const Slice& slice) {
    row.bytes = slice.bytes;
    row.file_offset = slice.file_offset;
    row.charge = slice.charge;
    context_.sink.cause(row);
  };
  for (const Slice& slice : slices) {
    if (slice.overwritten == OverwriteList::none) {
      emit(slice);
      if (!counted) continue;
      if (slice.charge.via == Via::unknown) context_.counters.bytes_unknown += slice.bytes;
      if (slice.charge.via == Via::before_recording) {
        context_.counters.bytes_before_recording += slice.bytes;
      }
      continue;
    }
    for (OverwriteList rest = slice.overwritten; rest != OverwriteList::none;) {
      const Slice entry = overwrites_.first(rest);
      emit(entry);
      rest = entry.overwritten;
    }
  }
}

}  // namespace iopro::link
