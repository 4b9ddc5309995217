// What the rules for parity RAID, thin pools and snapshots have in common: a stacked device does
// extra I/O because of some bytes that it was given, and their owners share it.
#pragma once

#include "profiler-core/link/block/bios.h"

namespace iopro::link {

// Some bytes of a bio that was sent to a stacked device.
struct UpperBytes {
  BioRef bio;   // null if it began before the run
  Range range;  // of the bio's bytes. It is empty for a flush

  // The part of `bio` that lies in `size` bytes from `sector` of its disk.
  static UpperBytes of(const BioRef& bio, Sector sector, Bytes size);
  void append_slices(Slices& to) const;
  bool in_flight() const { return bio && bio->row.end == kNone; }
};

// The class of a stacked device's own bytes.
IoClass class_of(Detail detail);

// Shares `bytes` among the owners of `causes`, in proportion to their bytes, or equally if they
// have none. Each keeps its file and its `via`.
void append_extra(Slices& to, std::span<const Slice> causes, Detail detail, Bytes bytes);

// Charges all of the bio to the thread that submits it, as the kernel's own work.
void charge_to_kernel(LiveBio& bio, Detail detail);

}  // namespace iopro::link
