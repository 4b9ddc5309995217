#include "profiler-core/link/charges/causes.h"

namespace iopro::link {

void CauseWriter::write(const Cause& of, std::span<const Slice> slices) {
  Cause row{of.request, of.bio, of.device, of.type};
  for (const Slice& slice : slices) {
    if (slice.overwritten != OverwriteList::none) {
      write_overwritten(row, slice.overwritten);
      continue;
    }
    emit(row, slice);
    if (slice.charge.via >= Via::before_recording) count_unexplained(row);
  }
}

void CauseWriter::emit(Cause& row, const Slice& slice) {
  row.bytes = slice.bytes;
  row.file_offset = slice.file_offset;
  row.charge = slice.charge;
  // Only rows get it. Within the linker, a charge that has an actor has a thread.
  if (row.charge.via == Via::before_recording && row.charge.io_class == IoClass::data)
      [[unlikely]] {
    row.charge.actor = context_.catalog.files[row.charge.target.file].dirtied_by;
  }
  context_.sink.cause(row);
}

void CauseWriter::write_overwritten(Cause& row, OverwriteList list) {
  while (list != OverwriteList::none) {
    const Slice entry = overwrites_.first(list);
    emit(row, entry);
    list = entry.overwritten;
  }
}

void CauseWriter::count_unexplained(const Cause& row) {
  if (!context_.catalog.devices[row.device].leaf || !moves_bytes(row.type)) return;
  Counters& counters = context_.counters;
  (row.charge.via == Via::unknown ? counters.bytes_unknown : counters.bytes_before_recording) +=
      row.bytes;
}

}  // namespace iopro::link
