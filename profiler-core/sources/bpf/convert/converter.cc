#include "profiler-core/sources/bpf/convert/converter.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

template <typename Record>
const Record& as(const raw_head& head) {
  return reinterpret_cast<const Record&>(head);
}

}  // namespace

bool Converter::take_description(const raw_head& record) {
  switch (record.kind) {
    case RAW_NAME:
      objects_.describe_name(as<raw_name>(record));
      return true;
    case RAW_CGROUP:
      objects_.describe_cgroup(as<raw_name>(record));
      return true;
    case RAW_MOUNT:
      objects_.describe(as<raw_mount>(record));
      return true;
    case RAW_INODE:
      objects_.describe(as<raw_inode>(record));
      return true;
    case RAW_DEVICE:
      objects_.describe(as<raw_device>(record));
      return true;
    case RAW_POOL:
      objects_.describe_pool(as<raw_name>(record));
      return true;
    case RAW_THREAD:
      threads_.describe(as<raw_thread>(record));
      return true;
    case RAW_THREAD_GONE:
      threads_.gone(as<raw_range>(record).object, as<raw_range>(record).offset);
      return true;
    default:
      return false;
  }
}

void Converter::take(std::uint32_t cpu, const raw_head& record) {
  if (has_triggered()) return;
  const auto time = static_cast<Nanos>(record.time);
  if (loss_) end_loss_before(time);
  if (loss_ && time >= loss_->from && !loss_->is_of_ends()) {
    // The programs will not say these things again, so they are kept.
    if (!take_description(record)) ++loss_->lost;
    return;
  }
  log_.flush_if_full();
  log_.move_to(cpu, time);
  if (record.kind < RAW_CALL && take_description(record)) return;

  if (record.kind > RAW_BIO && record.kind < RAW_INSERT) return take_pair(as<raw_pair>(record));
  // The thread is the one that an interrupt has landed on.
  if (record.kind == RAW_ASYNC_END) return calls_.end_async(as<raw_range>(record));
  if (record.kind == RAW_LEAVE || record.kind == RAW_PATH_CALL_END) {
    Thread* thread = threads_.find(record.tid);
    if (thread == nullptr) return;
    if (record.kind == RAW_LEAVE) return calls_.leave(*thread, as<raw_leave>(record));
    return calls_.end_path_call(*thread, as<raw_leave>(record).result);
  }
  Thread& thread = threads_.get(record.tid);
  if (record.kind < RAW_LEAVE) {
    lost_exits_.check(thread, as<raw_operation>(record));
    return calls_.enter(thread, as<raw_operation>(record));
  }
  if (record.kind == RAW_MARK) return mark(thread, as<raw_mark>(record));
  if (record.kind < RAW_BIO) return take_range(thread, as<raw_range>(record));
  if (record.kind >= RAW_INSERT) return requests_.pass(thread, as<raw_request>(record));
  if (options_.logs(IOPRO_LAYER_BLOCK)) stacked_.submit(thread, as<raw_bio>(record));
  thread.parts.clear();
  if ((record.arg & RAW_BIO_DIRECT) != 0) calls_.expect_direct_work(thread, as<raw_bio>(record));
}

void Converter::take_range(Thread& thread, const raw_range& record) {
  lost_exits_.check(thread, record.frame);
  if (record.head.kind == RAW_WORK && record.head.arg == IOPRO_WORK_CONVERT) {
    if (const auto served = loop_.converted_by(thread, record)) {
      return threads_.begin_work(thread, IOPRO_LAYER_BLOCK, IOPRO_WORK_REQUEST, record.frame,
                                 *served);
    }
  }
  switch (record.head.kind) {
    case RAW_WAIT:
      return wait(thread, record);
    case RAW_SLEEP:
      return bios_.sleep(thread, record);
    case RAW_ZEROING:
      threads_.push(thread, {.kind = FrameKind::zeroing, .place = record.frame});
      return;
    case RAW_BTRFS:
      return btrfs_.take(thread, record);
    case RAW_REPLAY:
      threads_.push(thread, {.kind = FrameKind::replay, .place = record.frame});
      return;
    case RAW_DIRTIED:
      return cache_.dirtied(thread, record);
    case RAW_DROP:
      return cache_.drop(thread, record);
    case RAW_REFAULT:
      return cache_.refault(thread, record);
    case RAW_STACKED:
      if (options_.logs(IOPRO_LAYER_BLOCK)) stacked_.take(thread, record);
      return;
    case RAW_SWAP_AREA:
    case RAW_PAGES:
    case RAW_BUFFER:
    case RAW_ITEM_PART:
      return thread.parts.push_back(record);
    default:
      return journals_.take(thread, record);
  }
}

void Converter::take_pair(const raw_pair& record) {
  switch (record.head.kind) {
    case RAW_BIO_SPLIT:
      if (options_.logs(IOPRO_LAYER_BLOCK)) bios_.split(threads_.get(record.head.tid), record);
      return;
    case RAW_BIO_CLONE:
      return bios_.clone(record);
    case RAW_BIO_REMAP:
      return bios_.remap(record);
    case RAW_BIO_END:
      return bios_.ended(record);
    case RAW_GET_REQUEST:
      return requests_.begin(threads_.get(record.head.tid), record.first);
    case RAW_MERGED:
      if (Bio* bio = bios_.find(record.first)) bio->merged = true;
      return;
    case RAW_MEMBER:
      return threads_.get(record.head.tid).members.push_back(record.first);
    case RAW_PLACED:
      return requests_.place(record);
    case RAW_REQUEUE:
      return requests_.requeue(record.first);
    case RAW_COMPLETE:
      return requests_.complete(record);
    default:
      return requests_.command(record);
  }
}

// A thread that is in no frame waits for nobody's sake.
void Converter::wait(Thread& thread, const raw_range& record) {
  auto wait = static_cast<iopro_wait>(record.head.arg);
  const bool has_object = record.device != 0 || record.object != 0;
  if (thread.frames.empty() || (!has_object && thread.call && !thread.call->written)) return;
  std::uint32_t object = objects_.announce_device(record.device);
  if (const Inode* inode = objects_.find_inode(record.object)) {
    // The cache of a device that is not this call's file holds a file system's buffers.
    const Frame* operation = thread.operation();
    if (inode->file_system == FileSystem::raw_device && wait != IOPRO_WAIT_INODE_LOCK &&
        (operation == nullptr || operation->subject.inode != record.object)) {
      wait = IOPRO_WAIT_BUFFER;
      object = objects_.announce_device(inode->facts.device);
    } else {
      object = objects_.inode_id(record.object);
    }
  }
  threads_.begin_wait(thread, wait, record.frame, {object, record.offset, record.size});
}

void Converter::mark(Thread& thread, const raw_mark& record) {
  std::string_view text(record.text, std::min<std::size_t>(record.size, RAW_MARK_BYTES));
  if (text.ends_with('\n')) text.remove_suffix(1);
  threads_.switch_to(thread);
  log_.put(IOPRO_EV_MARK, 0, iopro_text{}, text);
}

void Converter::lose(Nanos from, Nanos to, std::int64_t lost, iopro_gap_reason reason) {
  if (!loss_) loss_ = {from, to, 0, reason};
  loss_->from = std::min(loss_->from, from);
  loss_->to = std::max(loss_->to, to);
  loss_->lost += lost;
}

void Converter::end_loss_before(Nanos time) {
  if (!loss_ || time <= loss_->to) return;
  log_.watermark(loss_->from);
  const Loss loss = *std::exchange(loss_, std::nullopt);
  log_.gap(loss.reason, loss.is_of_ends() ? log_.now() : std::max(loss.to, log_.now() + 1),
           loss.lost);
  events_lost_ += loss.lost;
  threads_.forget_frames(loss.is_of_ends(), [&](Thread& thread, const Frame& frame) {
    if (frame.kind == FrameKind::cache_write ||
        frame.is(FrameKind::fault, RAW_FAULT_MAKE_WRITABLE)) {
      cache_.lose_write(thread, frame);
    }
  });
  calls_.clear();
  cache_.forget_writes();
  btrfs_.clear();
  requests_.clear();
  bios_.clear();
  stacked_.clear();
}

void Converter::watermark(Nanos time) {
  if (has_triggered()) return;
  end_loss_before(time);
  log_.watermark(loss_ ? std::min(time, loss_->from) : time);
}

void Converter::finish(Nanos time) {
  if (has_triggered()) return log_.finish(IOPRO_GAP_TRIGGERED);
  if (loss_) {
    loss_->to = std::max(loss_->from, time);
    end_loss_before(loss_->to + 1);
  }
  log_.watermark(time);
  log_.finish(IOPRO_GAP_STOPPED);
}

}  // namespace iopro::bpf
