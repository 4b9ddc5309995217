#include "profiler-core/link/block/extra_io.h"

namespace iopro::link {

UpperBytes UpperBytes::of(const BioRef& bio, Sector sector, Bytes size) {
  if (!bio || !bio->submitted()) return {{}, {0, size}};
  const Extent& extent = bio->row.extent;
  if (size == 0 || extent.lba == Sector::none) return {bio, {}};
  const Bytes from = sector - extent.lba;
  return {bio, Range{from, from + size} & Range{0, extent.size}};
}

void UpperBytes::append_slices(Slices& to) const {
  if (!bio) {
    append(to, {.bytes = range.size()});
  } else if (range.empty()) {
    bio->append_flush_links_to(to);
  } else {
    append_range(to, bio->slices, range);
  }
}

IoClass class_of(Detail detail) {
  switch (raw(detail)) {
    case IOPRO_DETAIL_NONE:
    case IOPRO_DETAIL_PARITY:
    case IOPRO_DETAIL_READ_MODIFY_WRITE:
    case IOPRO_DETAIL_RECONSTRUCTION:
    case IOPRO_DETAIL_STRIPE_PADDING:
    case IOPRO_DETAIL_RESYNC:
    case IOPRO_DETAIL_RECOVERY:
    case IOPRO_DETAIL_RAID_CHECK:
    case IOPRO_DETAIL_RESHAPE:
    case IOPRO_DETAIL_COPY_ON_WRITE:
    case IOPRO_DETAIL_ZEROING:
    case IOPRO_DETAIL_BLOCK_COPY:
      return IoClass::other;
    default:
      return IoClass::metadata;
  }
}

void append_extra(Slices& to, std::span<const Slice> causes, Detail detail, Bytes bytes) {
  const bool by_bytes = total_bytes(causes) > 0;
  const auto weight = [&](const Slice& cause) -> Bytes {
    if (by_bytes) return cause.bytes;
    return cause.overwritten == OverwriteList::none && !cause.charge.bystander ? 1 : 0;
  };
  const auto give = [&](Charge charge, Bytes share) {
    charge.io_class = class_of(detail);
    charge.detail = detail;
    append(to, {charge, share});
  };
  Bytes total = 0;
  for (const Slice& cause : causes) total += weight(cause);
  if (total == 0) return give({}, bytes);

  // Rounding the running sum makes the shares add up.
  Bytes weighed = 0;
  Bytes given = 0;
  for (const Slice& cause : causes) {
    weighed += weight(cause);
    const auto due = static_cast<Bytes>(static_cast<__int128_t>(bytes) * weighed / total);
    if (due > given) give(cause.charge, due - given);
    given = due;
  }
}

void charge_to_kernel(LiveBio& bio, Detail detail) {
  bio.slices.push_back({{.actor = bio.row.submitter,
                         .io_class = class_of(detail),
                         .detail = detail,
                         .via = Via::kernel},
                        bio.row.extent.size});
}

}  // namespace iopro::link
