#include "profiler-core/link/fs/file_systems.h"

namespace iopro::link {

bool FileSystems::begin_work(Thread& thread, Work& work) {
  return offer(&FileSystemPolicy::begin_work, thread, work);
}

void FileSystems::end_work(const Work& work) {
  for (FileSystemPolicy* policy : policies_) policy->end_work(work);
}

void FileSystems::begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) {
  if (wait.kind == WaitKind::journal_space) {
    waiter.channel = WaitChannel::journal(wait.device);
  } else if (wait.kind == WaitKind::daemon) {
    waiter.channel = WaitChannel::fuse_request(wait.fuse_request);
  } else {
    offer(&FileSystemPolicy::begin_wait, thread, wait, waiter);
  }
}

void FileSystems::end_wait(const Thread& thread, const Waiter& waiter) {
  commits_.end_wait(waiter);
  if (fuse_.any_serving()) fuse_.wait_ended(thread, waiter);
}

void FileSystems::handle_item(Thread& thread, const ItemEvent& event) {
  offer(&FileSystemPolicy::handle_item, thread, event);
}

void FileSystems::add_item_part(Thread& thread, const ItemPart& part, LiveBio& bio) {
  Purpose purpose{IoClass::metadata, part.detail};
  if (part.detail == Detail{IOPRO_DETAIL_PACK}) purpose.io_class = IoClass::journal;
  if (part.detail == Detail{IOPRO_DETAIL_FILE_DATA}) purpose = {IoClass::data};
  if (part.use == ItemUse::read || part.use == ItemUse::readahead) {
    purpose.via = part.use == ItemUse::read ? Via::read : Via::readahead;
    attribution_.share(thread, purpose, part.size, bio.slices);
  } else {
    purpose.via = part.use == ItemUse::write_home ? Via::checkpoint : Via::writeback;
    if (!offer(&FileSystemPolicy::write_item, thread, part, purpose, bio))
      append(bio.slices, {.bytes = part.size});
  }
  if (part.item.inode != InodeKey::none) {
    bio.add_channel(
        WaitChannel::pages(part.item.inode, Range::of(part.item.number * part.size, part.size)));
  } else if (devices_.is_pool(part.item.device)) {
    bio.add_channel(
        WaitChannel::volume(devices_[part.item.device], Range::of(part.item.number, part.size)));
  }
}

void FileSystems::charge_metadata_parts(Thread* thread, DeviceKey device, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  Sector sector = bio.row.volume_lba;
  for (const MetadataPart& part : bio.metadata_parts) {
    if (extent.type == IoType::write) {
      blocks_.write_home(device, sector, part.size, part.detail, bio.slices);
    } else if (thread != nullptr) {
      const bool journal = part.detail == Detail{IOPRO_DETAIL_JOURNAL_SUPERBLOCK};
      const Via via = (extent.flags & kReadahead) != 0 ? Via::readahead : Via::read;
      attribution_.share(*thread,
                         {journal ? IoClass::journal : IoClass::metadata, part.detail, via},
                         part.size, bio.slices);
    }
    sector = sector + part.size;
  }
}

void FileSystems::tie_to_commit(const Thread* thread, LiveBio& bio) {
  // A clone reaches the journal's waiters through its parent.
  if (const Work* work = thread != nullptr ? thread->journal_work() : nullptr;
      work != nullptr && bio.parents.empty()) {
    bio.add_channel(WaitChannel::journal(work->journal));
  }
  for (FileSystemPolicy* policy : policies_) policy->bio_submitted(thread, bio);
}

void FileSystems::clear() {
  commits_.clear();
  blocks_.clear();
  items_.clear();
  fuse_.clear();
  for (FileSystemPolicy* policy : policies_) policy->clear();
}

void FileSystems::keep(IdsInUse& ids) {
  commits_.keep(ids);
  blocks_.keep(ids);
  items_.keep(ids);
  fuse_.keep(ids);
  for (const FileSystemPolicy* policy : policies_) policy->keep(ids);
}

}  // namespace iopro::link
