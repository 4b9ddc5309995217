#include "profiler-core/sources/bpf/convert/stacked.h"

#include <algorithm>

namespace iopro::bpf {

void StackedDevices::begin_work(Thread& thread, const raw_range& record, iopro_work work,
                                iopro_range range) {
  threads_.begin_work(thread, IOPRO_LAYER_BLOCK, work, record.frame, range);
}

void StackedDevices::take(Thread& thread, const raw_range& record) {
  const DeviceNumber device = objects_.announce_device(record.device);
  switch (record.head.arg) {
    case RAW_MD_PAGE:
      // This is the first that is seen of a member that is added during the recording.
      if (const DeviceNumber array = objects_.announce_device(record.object)) {
        log_.put(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{array, device});
      }
      return begin_work(thread, record, IOPRO_WORK_KERNEL,
                        {static_cast<std::uint32_t>(record.offset)});
    case RAW_MD_SYNC:
    case RAW_MD_THREAD:
      return take_mirror(thread, record);
    case RAW_DM_CLONE:
      return bios_.place_clone(record.object, record.size, record.offset);
    case RAW_DM_MAP:
      return begin_work(thread, record, IOPRO_WORK_MAP_BIO,
                        {bios_.original_of(record.object).id, record.offset, record.size});
    case RAW_DM_MAPPING:
      threads_.act(thread);
      return log_.put_extended(IOPRO_EV_MAPPING, record.object,
                               iopro_mapping{device, record.offset});
    case RAW_DM_COMMIT:
      return begin_work(thread, record, IOPRO_WORK_COMMIT_MAPPINGS, {device});
    case RAW_DM_METADATA:
      return begin_work(thread, record, IOPRO_WORK_DM_METADATA, {device, record.offset});
    case RAW_DM_COPY:
      return take_copy(thread, record);
    case RAW_DM_COPY_IO: {
      const auto copy = copies_.find(record.object);
      return begin_work(thread, record, IOPRO_WORK_COPY,
                        {copy == copies_.end() ? 0 : copy->second, device});
    }
    default:
      return take_stripe(record);
  }
}

void StackedDevices::take_copy(Thread& thread, const raw_range& record) {
  std::uint32_t id = 0;
  if (record.offset != IOPRO_COPY_ENDED) {
    id = copies_[record.object] = log_.new_io_id();
  } else if (const auto ended = copies_.extract(record.object)) {
    id = ended.mapped();
  } else {
    return;
  }
  threads_.act(thread);
  log_.put_extended(IOPRO_EV_COPY, record.offset, iopro_id{id});
}

// A mirror's thread does much else, so its frame stays out of the log.
void StackedDevices::take_mirror(Thread& thread, const raw_range& record) {
  const auto sync = static_cast<std::uint32_t>(record.offset);
  if (sync != IOPRO_DETAIL_NONE) {
    syncs_[record.object] = sync;
  } else {
    syncs_.erase(record.object);
  }
  if (record.head.arg == RAW_MD_SYNC) return begin_work(thread, record, IOPRO_WORK_KERNEL, {sync});
  threads_.push(thread,
                {.kind = FrameKind::mirror, .place = record.frame, .offset = record.object});
}

void StackedDevices::take_stripe(const raw_range& record) {
  Stripe& stripe = stripes_[record.object];
  if (record.head.arg == RAW_STRIPE) {
    // The blocks stay, as md may not yet have submitted the writes that it started last time.
    stripe.sync = static_cast<std::uint32_t>(record.offset);
    stripe.links.clear();
    bio_bytes_ = record.size;
  } else if (record.head.arg == RAW_STRIPE_BLOCK) {
    const auto block = std::ranges::find(stripe.blocks, record.size, &Stripe::Block::bio);
    (block == stripe.blocks.end() ? stripe.blocks.emplace_back() : *block) = {record.size,
                                                                              record.offset};
  } else {
    stripe.links.push_back({static_cast<raw_stacked>(record.head.arg),
                            bios_.original_of(record.size).id, record.offset});
  }
}

void StackedDevices::declare_block(const Stripe& stripe, const raw_bio& record) {
  const auto block = std::ranges::find_if(stripe.blocks, [&](const Stripe::Block& each) {
    return record.address == each.bio || record.address == each.bio + bio_bytes_;
  });
  if (block == stripe.blocks.end()) return;
  const bool parity = block->sector == RAW_PARITY;
  const std::uint32_t id = bios_.expect(record.address);
  log_.put_extended(IOPRO_EV_STRIPE, parity ? IOPRO_STRIPE_PARITY : IOPRO_STRIPE_DATA,
                    iopro_stripe{id, parity ? 0 : block->sector, stripe.sync});
  const bool reads = op_of(record.opf) == kRead;
  for (const auto& [list, bio, sector] : stripe.links) {
    if (reads == (list == RAW_STRIPE_WRITTEN) || !(reads || parity || sector == block->sector)) {
      continue;
    }
    log_.put(IOPRO_EV_BIO_LINK,
             list == RAW_STRIPE_MISSING ? IOPRO_LINK_STRIPE_MISSING : IOPRO_LINK_STRIPE,
             iopro_bio_link{id, bio, sector});
  }
}

// All else that this thread sends to the members is a clone, or is in a frame of its own.
std::uint32_t StackedDevices::sync_of(Thread& thread, const raw_bio& record) {
  const Frame* frame = thread.top();
  if (frame == nullptr || frame->kind != FrameKind::mirror || record.size == 0 ||
      bios_.find(record.address) != nullptr) {
    return IOPRO_DETAIL_NONE;
  }
  const auto sync = syncs_.find(frame->offset);
  return sync == syncs_.end() ? std::uint32_t{IOPRO_DETAIL_NONE} : sync->second;
}

void StackedDevices::submit_near_md(Thread& thread, const raw_bio& record) {
  // The bio of a member that is itself stacked may be submitted again.
  const auto stripe = stripes_.find(record.owner);
  if (stripe != stripes_.end() && (record.head.arg & RAW_BIO_AGAIN) == 0) {
    declare_block(stripe->second, record);
  }
  const std::uint32_t sync = sync_of(thread, record);
  if (sync != IOPRO_DETAIL_NONE) {
    threads_.begin_work(thread, IOPRO_LAYER_BLOCK, IOPRO_WORK_KERNEL, 0, {sync});
  }
  bios_.submit(thread, record);
  if (sync != IOPRO_DETAIL_NONE) threads_.pop(thread);
}

void StackedDevices::clear() {
  stripes_.clear();
  syncs_.clear();
  copies_.clear();
}

}  // namespace iopro::bpf
