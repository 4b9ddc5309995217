#include "profiler-core/sources/bpf/convert/bios.h"

#include <algorithm>
#include <array>
#include <cerrno>

namespace iopro::bpf {
namespace {

// The linker takes a part of a kind that it does not know for bytes with no known cause.
constexpr auto kUnknownPart = static_cast<iopro_part>(7);

bool is_btrfs_sync(const Frame& frame) {
  return frame.is(FrameKind::work, IOPRO_WORK_TREE_COMMIT) ||
         frame.is(FrameKind::work, IOPRO_WORK_LOG_SYNC);
}

}  // namespace

unsigned error_index(unsigned status) {
  // The first values of blk_status_t are the same in all kernels.
  constexpr std::array kByStatus{0,       EOPNOTSUPP, ETIMEDOUT, ENOSPC, ENOLINK, EREMOTEIO, EBADE,
                                 ENODATA, EILSEQ,     ENOMEM,    EIO,    EIO,     EAGAIN};
  constexpr auto kErrnos = std::to_array<int>(IOPRO_ERRNOS);
  static_assert(kErrnos[0] == 0);
  if (status == 0) return 0;
  const int error = status < kByStatus.size() ? kByStatus.at(status) : EIO;
  return std::ranges::find(kErrnos, error) - kErrnos.begin();
}

std::uint32_t LoopRequests::remove(Address request) {
  if (requests_.empty()) return 0;
  const auto removed = requests_.extract(request);
  return removed.empty() ? 0 : removed.mapped().tid;
}

std::optional<iopro_range> LoopRequests::work_for(const Thread& thread, Address kiocb,
                                                  std::uint64_t offset) {
  // More than a struct request, and less than one with its struct loop_cmd and the next.
  constexpr Address kFarthestKiocb = 512;
  if (!thread.is_kernel()) return std::nullopt;
  auto found = requests_.upper_bound(kiocb);
  if (found == requests_.begin() || kiocb - (--found)->first > kFarthestKiocb) {
    return std::nullopt;
  }
  Served& request = found->second;
  if (!request.offset) request.offset = offset;
  request.tid = thread.tid;
  return iopro_range{request.id, *request.offset, request.size};
}

std::optional<iopro_range> LoopRequests::converted_by(const Thread& thread,
                                                      const raw_range& extents) const {
  if (!thread.frames.empty() || extents.object != thread.loop_file) return std::nullopt;
  for (const auto& [address, request] : requests_) {
    if (request.tid == thread.tid && request.offset == std::uint64_t{extents.offset}) {
      return iopro_range{request.id, extents.offset, request.size};
    }
  }
  return std::nullopt;
}

Bio* Bios::find(BioRef bio) {
  Bio* found = find(bio.address);
  return found != nullptr && found->id == bio.id && bio.id != 0 ? found : nullptr;
}

Bio* Bios::find_submitted(Address address) {
  Bio* found = find(address);
  return found != nullptr && found->submitted ? found : nullptr;
}

std::uint32_t Bios::fill(Address address, DeviceNumber pool, std::uint64_t logical_address) {
  if (const Bio* old = find(address); old != nullptr && old->id != 0 && old->pool != 0) {
    if (old->pool == pool && old->logical_address == logical_address) return 0;
    // It never reached a device, as on Btrfs's RAID 5.
    log_.put(IOPRO_EV_BIO_END, 0, iopro_id{old->id});
  }
  const Bio filled{.id = log_.new_io_id(), .pool = pool, .logical_address = logical_address};
  return (bios_[address] = filled).id;
}

// A clone is a mirror's copy. Btrfs submits those before their original.
void Bios::leave_pool(Address address, DeviceNumber member) {
  Bio& bio = *find(address);
  objects_.add_member(std::exchange(bio.pool, 0), member);
  const Bio* original = bio.id == 0 ? find(bio.source) : nullptr;
  if (original != nullptr && !original->submitted) link_clone(address, bio.source, 0);
}

void Bios::submit(Thread& thread, const raw_bio& record) {
  const unsigned raw_flags = record.head.arg;
  const Bio* known = find(record.address);
  if (known != nullptr && known->pool != 0) [[unlikely]] {
    leave_pool(record.address, record.device);
  } else if (known != nullptr && known->source_sector && find(known->source) != nullptr)
      [[unlikely]] {
    link_clone(record.address, known->source, *known->source_sector);
  }
  // Anything else at this address is an earlier bio, whose end was not seen.
  const bool continues =
      known != nullptr && known->id != 0 && known->submitted == ((raw_flags & RAW_BIO_AGAIN) != 0);
  if (!continues) {
    bios_[record.address] = {.id = log_.new_io_id()};
    // md passes a flush on in a new bio that points to the original.
    if (const Bio* owner = record.size == 0 ? find_submitted(record.owner) : nullptr;
        owner != nullptr && owner->device != record.device) {
      link_clone(record.address, {record.owner, owner->id}, 0);
    }
  }
  Bio& bio = *find(record.address);
  const std::uint32_t id = bio.id;
  bio.device = record.device;
  bio.size = record.size;
  bio.submitted = true;
  bio.merged = false;
  if (thread.call && (raw_flags & RAW_BIO_OWN_PAGES) != 0) bio.call_io_end = thread.call->io_end;
  if (Bio* parent = record.size == 0 ? find(bio.source) : nullptr) {
    parent->empty_clones.push_back({record.address, id});
  }
  thread.last_bio = {record.address, id};
  if ((raw_flags & RAW_BIO_AWAITED) != 0) thread.awaited_bio = thread.last_bio;

  const bool direct = !continues && (raw_flags & RAW_BIO_DIRECT) != 0;
  const auto served = direct ? loop_.work_for(thread, record.owner, record.offset) : std::nullopt;
  if (served) {
    threads_.begin_work(thread, IOPRO_LAYER_BLOCK, IOPRO_WORK_REQUEST, 0, *served);
    thread.loop_file = record.inode;
  }
  if (!continues) declare(thread, id, record);
  objects_.announce_device(record.device);
  threads_.act(thread);
  log_.put(IOPRO_EV_BIO, (raw_flags & RAW_BIO_REMAPPED) != 0 ? IOPRO_BIO_REMAPPED : 0,
           iopro_bio{id, record.device, record.sector, static_cast<std::uint32_t>(record.size),
                     record.opf});
  if (served) threads_.pop(thread);
}

void Bios::put_part(Thread& thread, iopro_part kind, const iopro_file_part& part) {
  threads_.act(thread);
  log_.put(IOPRO_EV_FILE_PART, kind, part);
}

void Bios::declare(Thread& thread, std::uint32_t id, const raw_bio& record) {
  const auto size = static_cast<std::uint32_t>(record.size);
  const raw_range* first = thread.parts.empty() ? nullptr : &thread.parts.front();
  if (first != nullptr && first->head.kind == RAW_ITEM_PART) {
    journals_.declare_item(thread, id, *first);
  } else if ((record.head.arg & RAW_BIO_SWAP) != 0) {
    const raw_subject area =
        first != nullptr ? raw_subject{first->offset, first->size, first->object} : raw_subject{};
    put_part(thread, IOPRO_PART_SWAP, {id, objects_.subject(area).inode, 0, size});
  } else if (first != nullptr) {
    if (first->head.kind != RAW_BUFFER || !journals_.declare_buffer(thread, id, record, *first)) {
      declare_pages(thread, id, record);
    }
  } else if (thread.top() != nullptr && thread.top()->kind == FrameKind::zeroing) {
    if (size > 0) put_part(thread, IOPRO_PART_ZEROS, {id, 0, 0, size});
  } else if ((record.head.arg & RAW_BIO_OWN_PAGES) != 0) {
    declare_direct(thread, id, record);
  }
}

void Bios::declare_pages(Thread& thread, std::uint32_t id, const raw_bio& record) {
  const bool writes = op_of(record.opf) != kRead;
  const Frame* operation = thread.operation();
  bool converts = false;
  for (const raw_range& pages : thread.parts) {
    if (pages.head.kind != RAW_PAGES) continue;
    const Inode* inode = objects_.find_inode(pages.object);
    const auto size = static_cast<std::uint32_t>(pages.size);
    if (inode == nullptr) {
      put_part(thread, kUnknownPart, {id, 0, 0, size});
    } else if (inode->file_system == FileSystem::raw_device && !writes && operation != nullptr &&
               operation->arg == IOPRO_OP_READDIR) {
      // ext4 reads a folder ahead in its device's cache.
      threads_.act(thread);
      log_.put(IOPRO_EV_META_PART, IOPRO_DETAIL_DIRECTORY, iopro_meta_part{id, size});
    } else {
      if (writes) cache_.catch_up(pages.object, pages.progress);
      converts |= writes && inode->file_system == FileSystem::xfs;
      put_part(thread, writes ? IOPRO_PART_WRITEBACK : IOPRO_PART_READ,
               {id, objects_.inode_id(pages.object), pages.offset, size});
    }
  }
  // Whether XFS will convert the extents afterwards cannot be seen, so it is always allowed for.
  if (converts) log_.put(IOPRO_EV_CONVERTING, 0, iopro_id{id});
}

void Bios::declare_direct(Thread& thread, std::uint32_t id, const raw_bio& record) {
  const auto size = static_cast<std::uint32_t>(record.size);
  const bool from_iomap = (record.head.arg & RAW_BIO_DIRECT) != 0;
  Frame* operation = thread.operation();
  if (operation != nullptr && from_iomap && operation->subject.inode != record.inode) {
    operation = nullptr;
  }
  if (!from_iomap) {
    // Block devices and the remaining file systems fill their bios from front to back.
    const Inode* inode = operation != nullptr && operation->direct
                             ? objects_.find_inode(operation->subject.inode)
                             : nullptr;
    const bool on_its_device =
        inode != nullptr && (inode->facts.device == record.device ||
                             objects_.find_device(inode->facts.device) == nullptr);
    if (!on_its_device || operation->offset == IOPRO_NO_OFFSET) return;
    put_part(thread, IOPRO_PART_DIRECT,
             {id, operation->object, operation->offset + operation->done, size});
    operation->done += size;
    return;
  }

  const std::uint32_t inode = objects_.inode_id(record.inode);
  if (inode == 0) return;
  const bool writes = op_of(record.opf) != kRead;
  // Padding adds nothing to the bytes that iomap has counted, so it seems to come too early.
  if ((record.head.arg & RAW_BIO_PADDING) != 0 ||
      (writes && operation != nullptr &&
       record.offset + size <= operation->offset + operation->done &&
       size < objects_.find_inode(record.inode)->block_size())) {
    put_part(thread, IOPRO_PART_ZEROS, {id, inode, 0, size});
    return;
  }
  if (operation != nullptr) {
    if (writes && operation->done == 0 && operation->offset != record.offset) {
      threads_.act(thread);
      log_.put(IOPRO_EV_APPEND, 0, iopro_offset{record.offset});
      operation->offset = record.offset;
    }
    operation->done = record.offset + size - operation->offset;
  }
  put_part(thread, IOPRO_PART_DIRECT, {id, inode, record.offset, size});
}

void Bios::split(Thread& thread, const raw_pair& record) {
  const auto [head, child_address, parent_address, bytes] = record;
  bios_.erase(child_address);
  // XFS splits a bio that it has not submitted yet, which is then declared as a whole.
  if (!thread.parts.empty()) {
    const std::uint32_t id = log_.new_io_id();
    if (journals_.declare_item(thread, id, thread.parts.front()))
      bios_[parent_address] = {.id = id};
    thread.parts.clear();
  }
  Bio* parent = find(parent_address);
  if (parent == nullptr) return;
  Bio child{.device = parent->device,
            .size = bytes,
            .submitted = parent->submitted,
            .source = parent->source,
            .source_sector = parent->source_sector};
  if (parent->source_sector) *parent->source_sector += bytes / kSectorBytes;
  child.pool = parent->pool;
  if (parent->id != 0) {
    child.id = log_.new_io_id();
    log_.put(IOPRO_EV_BIO_LINK, IOPRO_LINK_SPLIT, iopro_bio_link{child.id, parent->id, bytes});
  }
  if (parent->submitted) {
    child.split_from = {parent_address, parent->id};
    parent->size -= std::min<std::uint64_t>(bytes, parent->size);
    ++parent->open_children;
  }
  bios_[child_address] = std::move(child);
}

// The log is told of a clone only when it is sent on, as only then is its range known.
void Bios::clone(const raw_pair& record) {
  if (const Bio* filled = find(record.second); filled != nullptr && filled->pool != 0) {
    const Bio copy{.source = {record.second, filled->id}, .pool = filled->pool};
    bios_[record.first] = copy;
    return;
  }
  const Bio* original = find(record.second);
  const Bio made{.source = original_of(record.second),
                 .source_sector = original != nullptr ? original->source_sector : std::nullopt};
  bios_[record.first] = made;
}

BioRef Bios::original_of(Address address) {
  const Bio* bio = find(address);
  if (bio == nullptr) return {};
  return bio->submitted ? BioRef{address, bio->id} : bio->source;
}

void Bios::place_clone(Address clone, Address original, std::uint64_t sector) {
  const BioRef source = original_of(original);
  bios_[clone] = {.source = source, .source_sector = sector};
}

void Bios::remap(const raw_pair& record) {
  const Bio* child = find(record.first);
  if (record.second == 0) {
    if (child != nullptr && child->id == 0 && find(child->source) != nullptr) {
      link_clone(record.first, child->source, record.value);
    }
  } else if (const Bio* parent = find_submitted(record.second)) {
    link_clone(record.first, {record.second, parent->id}, record.value);
  }
}

void Bios::link_clone(Address child, BioRef parent, std::uint64_t sector) {
  const Bio& linked = bios_[child] = {.id = log_.new_io_id(), .source = parent};
  log_.put(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE, iopro_bio_link{linked.id, parent.id, sector});
}

// NVMe's multipath layer says this of a bio whose request is only about to end.
void Bios::ended(const raw_pair& record) {
  const Bio* bio = find_submitted(record.first);
  if (bio != nullptr && bio->request == 0)
    end({record.first, bio->id}, error_index(record.head.arg));
}

void Bios::end_own_part(BioRef bio, unsigned error) {
  Bio* found = find(bio);
  if (found == nullptr) return;
  found->request = 0;
  found->own_part_ended = true;
  found->error = std::max(found->error, error);
  if (found->open_children == 0) end(bio, found->error);
}

void Bios::end(BioRef bio, unsigned error) {
  Bio* const found = find(bio);
  if (found == nullptr) return;
  const Bio ending = std::move(*found);
  bios_.erase(bio.address);
  if (ending.call_io_end) *ending.call_io_end = log_.now();
  for (const BioRef& clone : ending.empty_clones) end(clone, 0);
  log_.put(IOPRO_EV_BIO_END, error, iopro_id{bio.id});
  Bio* parent = find(ending.split_from);
  if (parent == nullptr) return;
  parent->error = std::max(parent->error, error);
  if (--parent->open_children == 0 && parent->own_part_ended) end(ending.split_from, parent->error);
}

void Bios::sleep(Thread& thread, const raw_range& record) {
  const Frame* top = thread.top();
  if (top == nullptr || top->kind == FrameKind::wait || (thread.call && !thread.call->written))
    return;
  if (record.head.arg == RAW_SLEEP_THROTTLED) {
    return threads_.begin_wait(thread, IOPRO_WAIT_THROTTLE, record.frame, {});
  }
  if (record.head.arg == RAW_SLEEP_LIMITED) {
    return threads_.begin_wait(thread, IOPRO_WAIT_QOS, record.frame, {});
  }
  const Bio* last = find(thread.last_bio);
  const Device* device = last == nullptr ? nullptr : objects_.find_device(last->device);
  if (record.head.arg == RAW_SLEEP_UNTIMED && device != nullptr &&
      device->description.has_requests && last->request == 0 && !last->merged &&
      !last->own_part_ended) {
    return threads_.begin_wait(thread, IOPRO_WAIT_TAG, record.frame,
                               {device->description.disk, 0, 0});
  }
  // The linker takes this for a wait for the commit, or for the log.
  if (const Frame* sync = thread.innermost(is_btrfs_sync)) {
    return threads_.begin_wait(thread, IOPRO_WAIT_BUFFER, record.frame,
                               {sync->object, 0, IOPRO_NO_SIZE});
  }
  if (find(thread.awaited_bio) != nullptr) {
    return threads_.begin_wait(thread, IOPRO_WAIT_BIO, record.frame, {thread.awaited_bio.id, 0, 0});
  }
  if (record.head.arg == RAW_SLEEP_UNTIMED &&
      (top->reads_cache || top->kind == FrameKind::cache_fill ||
       top->is(FrameKind::fault, RAW_FAULT_READ_IN))) {
    const iopro_range range{objects_.inode_id(top->subject.inode), top->offset, top->size};
    return threads_.begin_wait(thread, IOPRO_WAIT_FOLIO_LOCK, record.frame, range);
  }
  if (top->direct) {
    threads_.push(thread,
                  {.kind = FrameKind::wait, .arg = IOPRO_SLOW_WAIT_DIRECT, .place = record.frame});
    threads_.open(thread, IOPRO_LAYER_BLOCK, IOPRO_EV_WAIT_DIRECT, 0);
  }
}

}  // namespace iopro::bpf
