#include "profiler-core/link/handlers/file_parts.h"

#include <cmath>

#include "profiler-core/link/block/extra_io.h"

namespace iopro::link {

Purpose purpose_of_kernel_work(const Thread& thread) {
  const Work* work = thread.owning_work();
  const auto* kernel = work != nullptr ? work->as<work::Kernel>() : nullptr;
  if (kernel == nullptr) return {};
  return {class_of(kernel->detail), kernel->detail};
}

void FileParts::add_direct(Thread& thread, InodeKey inode, Target file, Range range, LiveBio& bio) {
  attribution_.charge_file_range(thread, file, range, Via::direct, bio.slices);
  bio.channels.push_back(WaitChannel::direct_io(inode, range));
  files_.extend(file.file, range.to);
}

// Of the pages that are read into the cache, those that the call did not ask for are readahead.
void FileParts::add_read(Thread& thread, InodeKey inode, Range range, LiveBio& bio) {
  const Target file = files_.target(inode);
  const Frame* access = CacheOps::access_to(thread, inode);
  const bool filling = thread.innermost([](const Frame& frame) {
    return frame.is_cache(IOPRO_CACHE_FILL);
  }) != nullptr;
  Range asked = filling ? Range{} : range;
  if (filling && access != nullptr) asked = range & cache_ops_.pages_of(*access);
  if (asked.empty()) asked = {range.from, range.from};
  const auto charge = [&](Range part, Via via) {
    if (!part.empty()) attribution_.charge_file_range(thread, file, part, via, bio.slices);
  };
  charge({range.from, asked.from}, Via::readahead);
  charge(asked, access != nullptr && access->is_cache(IOPRO_CACHE_MAP) ? Via::mmap : Via::read);
  charge({asked.to, range.to}, Via::readahead);
  bio.add_channel(WaitChannel::pages(inode, range));
}

void FileParts::add_writeback(Thread& thread, InodeKey inode, Range range, LiveBio& bio) {
  dirty_.write_back(inode, range, bio.slices);
  bio.add_channel(WaitChannel::pages(inode, range));
  const Target file = files_.target(inode);
  CacheOp* last = bio.writebacks.empty() ? nullptr : &bio.writebacks.back();
  if (last != nullptr && last->target == file && last->offset + last->size == range.from) {
    last->size += range.size();
  } else {
    bio.writebacks.push_back(cache_ops_.begin_row(thread, CacheType::writeback, file, range));
  }
}

void FileParts::add(Thread& thread, const FilePart& part, LiveBio& bio) {
  const InodeKey inode = part.inode;
  const Range range = part.range;
  switch (part.kind) {
    case FilePartKind::direct:
      return add_direct(thread, inode, files_.target(inode), range, bio);
    case FilePartKind::read:
      return add_read(thread, inode, range, bio);
    case FilePartKind::writeback:
      return add_writeback(thread, inode, range, bio);
    case FilePartKind::moved:
      return attribution_.charge_file_range(thread, files_.target(inode), range, Via::direct,
                                            bio.slices);
    case FilePartKind::zeros:
      return attribution_.share(
          thread, inode != InodeKey::none ? Purpose{IoClass::data} : purpose_of_kernel_work(thread),
          range.size(), bio.slices);
    case FilePartKind::swap:
      append(bio.slices, {{.actor = thread.actor,
                           .target = files_.swap_area(inode),
                           .detail = Detail{IOPRO_DETAIL_SWAP},
                           .via = Via::kernel},
                          range.size()});
      return bio.add_channel(WaitChannel::pages(InodeKey::none, range));
    default:
      append(bio.slices, {.bytes = range.size()});
  }
}

// Which compressed byte stands for which byte of the file cannot be known. So each owner's share
// shrinks alike, and has no offset.
void FileParts::add(Thread& thread, const PackedPart& part, LiveBio& bio) {
  Slices packed = std::exchange(bio.slices, {});
  add(thread, part.data, bio);
  const double ratio = static_cast<double>(part.packed) /
                       static_cast<double>(std::max<Bytes>(total_bytes(bio.slices), 1));
  Bytes unpacked_end = 0;
  Bytes packed_end = 0;
  for (Slice slice : bio.slices) {
    unpacked_end += slice.bytes;
    const Bytes end = std::llround(ratio * static_cast<double>(unpacked_end));
    slice.bytes = end - std::exchange(packed_end, end);
    slice.file_offset = kNone;
    slice.charge.detail = Detail{IOPRO_DETAIL_COMPRESSED};
    append(packed, slice);
  }
  bio.slices = std::move(packed);
}

void FileParts::continue_direct_io(Thread& thread, LiveBio& bio) {
  Frame* operation = thread.operation();
  if (operation == nullptr || operation->offset == kNone || !bio.slices.empty()) return;
  const Range range = Range::of(operation->offset + operation->direct_bytes, bio.row.extent.size);
  operation->direct_bytes = range.to - operation->offset;
  add_direct(thread, operation->inode, operation->target, range, bio);
}

void FileParts::expect_conversion(const LiveBio& bio) {
  if (bio.channels.empty()) return;
  const auto [kind, inode, range] = bio.channels.front();
  if (kind == WaitChannel::Kind::pages || kind == WaitChannel::Kind::direct_io)
    dirty_.expect_conversion(static_cast<InodeKey>(inode), range.from, bio.slices);
}

}  // namespace iopro::link
