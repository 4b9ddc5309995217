#include "profiler-core/sources/bpf/convert/btrfs.h"

#include <algorithm>

namespace iopro::bpf {

void BtrfsBios::take(Thread& thread, const raw_range& record) {
  switch (record.head.arg) {
    case RAW_BTRFS_LABEL:
      return label(record);
    case RAW_BTRFS_COMPRESSED_WRITE:
      compressed_writes_[thread.tid] = {record.object, record.offset,
                                        static_cast<std::uint32_t>(record.size), record.size >> 32};
      return;
    case RAW_BTRFS_COMPRESSED_READ:
      threads_.push(thread, {.kind = FrameKind::compressed_read,
                             .place = record.frame,
                             .subject = {.inode = record.object},
                             .offset = record.offset,
                             .size = record.size});
      return;
    default:
      declare(thread, record);
      thread.parts.clear();
  }
}

// While one transaction runs, only the one before it can still have blocks to write.
void BtrfsBios::label(const raw_range& record) {
  Pool& pool = pools_[record.device];
  const auto running = static_cast<std::uint32_t>(record.offset);
  if (std::exchange(pool.transaction, running) != running) {
    absl::erase_if(pool.labels,
                   [&](const auto& entry) { return running - entry.second.transaction > 1; });
  }
  pool.labels[record.object] = {running, iopro_tree_detail(static_cast<std::int64_t>(record.size))};
}

void BtrfsBios::declare(Thread& thread, const raw_range& record) {
  const FilledBio bio{bios_.fill(record.object, record.device, record.offset),
                      static_cast<std::uint32_t>(record.size), (record.size >> 32 & 1) != 0};
  if (bio.id == 0) return;
  const bool holds_tree = record.head.arg == RAW_BTRFS_TREE_BIO;
  // Where changes are not recorded, the linker would take a block for one from before the start.
  if (holds_tree && (!bio.writes || options_.sees_btrfs))
    return declare_blocks(thread, bio, record);
  if (holds_tree || thread.parts.empty() ||
      !declare_data(thread, bio, thread.parts.back(), record.head.arg == RAW_BTRFS_CACHED_BIO)) {
    return bios_.forget(record.object);
  }
  if (bio.writes && options_.sees_btrfs) log_.put(IOPRO_EV_CONVERTING, 0, iopro_id{bio.id});
}

void BtrfsBios::declare_blocks(Thread& thread, const FilledBio& bio, const raw_range& record) {
  const auto block_bytes = std::max<std::uint32_t>(record.size >> 32 & ~1U, 1U << 12);
  auto& labels = pools_[record.device].labels;
  const DeviceNumber pool = objects_.announce_device(record.device);
  threads_.act(thread);
  for (std::uint32_t done = 0; done < bio.size; done += block_bytes) {
    const auto label = labels.extract(record.offset + done);
    const iopro_item block{pool, 0, record.offset + done,
                           bio.writes ? IOPRO_USE_WRITE_TREE : IOPRO_USE_READ};
    log_.put(IOPRO_EV_ITEM_PART, label.empty() ? IOPRO_DETAIL_NONE : label.mapped().tree,
             iopro_item_part{bio.id, std::min(block_bytes, bio.size - done), block});
  }
}

// Returns false for a bio that holds no recorded file's data, such as a scrub's.
bool BtrfsBios::declare_data(Thread& thread, const FilledBio& bio, const raw_range& pages,
                             bool cached) {
  const auto compressed = compressed_writes_.find(thread.tid);
  const Frame* read = thread.innermost(FrameKind::compressed_read, 0);
  if (cached) {
    if (bio.writes) cache_.catch_up(pages.object, pages.progress);
    const iopro_file_part part{bio.id, objects_.inode_id(pages.object), pages.offset, bio.size};
    threads_.act(thread);
    log_.put(IOPRO_EV_FILE_PART, bio.writes ? IOPRO_PART_WRITEBACK : IOPRO_PART_READ, part);
  } else if (bio.writes && compressed != compressed_writes_.end()) {
    cache_.catch_up(pages.object, pages.progress);
    declare_compressed_write(thread, bio, compressed->second);
    if (compressed->second.packed == 0) compressed_writes_.erase(compressed);
  } else if (!bio.writes && read != nullptr) {
    const iopro_file_part part{bio.id, objects_.inode_id(read->subject.inode), read->offset,
                               static_cast<std::uint32_t>(read->size)};
    threads_.act(thread);
    log_.put_extended(IOPRO_EV_PACKED_PART, IOPRO_PART_READ, iopro_packed_part{part, bio.size});
  } else if (objects_.find_inode(pages.object) != nullptr) {
    bios_.declare_direct(thread, bio.id,
                         {.head = {.arg = RAW_BIO_DIRECT},
                          .opf = bio.writes ? kWrite : kRead,
                          .size = bio.size,
                          .inode = pages.object,
                          .offset = pages.offset});
  } else {
    return false;
  }
  return true;
}

// Linux 6.1 may put an extent into several bios. Each then stands for its share of the range.
void BtrfsBios::declare_compressed_write(Thread& thread, const FilledBio& bio,
                                         CompressedExtent& extent) {
  const std::uint64_t packed = std::min<std::uint64_t>(bio.size, extent.packed);
  const std::uint64_t size = packed == extent.packed
                                 ? extent.size
                                 : extent.size * packed / extent.packed & -options_.page_size;
  const iopro_file_part part{bio.id, objects_.inode_id(extent.inode), extent.offset,
                             static_cast<std::uint32_t>(size)};
  extent = {extent.inode, extent.offset + size, extent.size - size, extent.packed - packed};
  threads_.act(thread);
  // Workers compress what is cached. A program can hand in bytes that are compressed already.
  log_.put_extended(IOPRO_EV_PACKED_PART,
                    thread.is_kernel() ? IOPRO_PART_WRITEBACK : IOPRO_PART_DIRECT,
                    iopro_packed_part{part, bio.size});
}

}  // namespace iopro::bpf
