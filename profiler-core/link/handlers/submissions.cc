#include "profiler-core/link/handlers/submissions.h"

namespace iopro::link {
namespace {

void add_topic(LiveBio& bio, const Topic& topic) {
  if (!bio.topics.empty()) {
    Topic& last = bio.topics.back();
    if (last.kind == topic.kind && last.id == topic.id &&
        (last.range.to == topic.range.from || last.range.overlaps(topic.range))) {
      last.range = {std::min(last.range.from, topic.range.from),
                    std::max(last.range.to, topic.range.to)};
      return;
    }
  }
  bio.topics.push_back(topic);
}

bool flushes(const Extent& extent) {
  return extent.type == IoType::flush || (extent.flags & (kPreflush | kFua)) != 0;
}

// A commit that no call asked for is the kernel's own, and so is its flush.
void name_asker(Pieces& served, ActorId submitter) {
  if (served.empty() || !served.front().charge.bystander) return;
  const Charge& member = served.front().charge;
  const Charge kernel{
      .actor = submitter, .commit = member.commit, .io_class = member.io_class, .via = Via::kernel};
  served.insert(served.begin(), {kernel});
}

Ground ground_of_zeros(const Thread& thread, Key inode) {
  if (inode != 0) return {IoClass::data};
  const Frame* work = Blame::work(thread).first;
  if (work == nullptr || work->arg != IOPRO_WORK_KERNEL || work->object == 0) return {};
  return {IoClass::metadata, static_cast<Detail>(work->object)};
}

}  // namespace

void Parts::direct(Thread& thread, LiveBio& bio, Key inode, Target file, Range range) {
  blame_.file_bytes(thread, file, range, Via::direct, bio.pieces);
  bio.topics.push_back({Topic::direct_io, inode});
  files_.written(file.file, range.to);
}

void Parts::read(Thread& thread, LiveBio& bio, Key inode, Range range) {
  const Target file = files_.target(inode);
  const Frame* asker = CacheOps::asker(thread, inode);
  const bool filling = thread.innermost([](const Frame& frame) {
    return frame.is(FrameKind::cache, IOPRO_CACHE_FILL);
  }) != nullptr;
  Range asked = filling ? Range{} : range;
  if (filling && asker != nullptr) asked = range & cache_ops_.asked_pages(*asker);
  if (asked.empty()) asked = {range.from, range.from};
  const Via via = asker != nullptr && asker->arg == IOPRO_CACHE_MAP ? Via::mmap : Via::read;
  const auto add = [&](Range part, Via its_via) {
    if (!part.empty()) blame_.file_bytes(thread, file, part, its_via, bio.pieces);
  };
  add({range.from, asked.from}, Via::readahead);
  add(asked, via);
  add({asked.to, range.to}, Via::readahead);
  add_topic(bio, {Topic::pages, inode, range});
}

void Parts::write_back(Thread& thread, LiveBio& bio, Key inode, Range range) {
  dirty_.write_back(inode, range, bio.pieces);
  add_topic(bio, {Topic::pages, inode, range});
  const Target file = files_.target(inode);
  CacheOp* last = bio.writebacks.empty() ? nullptr : &bio.writebacks.back();
  if (last != nullptr && last->target == file && last->offset + last->size == range.from) {
    last->size += range.size();
  } else {
    bio.writebacks.push_back(cache_ops_.begin(thread, CacheType::writeback, file, range));
  }
}

void Parts::file_part(Thread& thread, const Event& event) {
  const auto part = event.as<iopro_file_part>();
  const Range range = Range::of(part.offset, part.size);
  LiveBio& bio = bios_.open(part.bio);
  if (bio.submitted() || range.empty()) {
    ++context_.counters.misdeclared_bios;
    return;
  }
  switch (event.arg) {
    case IOPRO_PART_DIRECT:
      return direct(thread, bio, part.inode, files_.target(part.inode), range);
    case IOPRO_PART_READ:
      return read(thread, bio, part.inode, range);
    case IOPRO_PART_WRITEBACK:
      return write_back(thread, bio, part.inode, range);
    case IOPRO_PART_MOVED:
      return blame_.file_bytes(thread, files_.target(part.inode), range, Via::direct, bio.pieces);
    case IOPRO_PART_ZEROS:
      return blame_.share(thread, ground_of_zeros(thread, part.inode), range.size(), bio.pieces);
    case IOPRO_PART_SWAP:
      append(bio.pieces,
             {{.actor = thread.actor, .detail = Detail{IOPRO_DETAIL_SWAP}, .via = Via::kernel},
              range.size()});
      return add_topic(bio, {Topic::pages, 0, range});
    default:
      append(bio.pieces, {.bytes = range.size()});
  }
}

void Parts::meta_part(const Event& event) {
  const auto part = event.as<iopro_meta_part>();
  bios_.open(part.bio).meta_parts.push_back({Detail{event.arg}, part.size});
}

void Parts::journal_part(Thread& thread, const Event& event) {
  const auto part = event.as<iopro_journal_part>();
  LiveBio& bio = bios_.open(part.bio);
  if (bio.submitted()) {
    ++context_.counters.misdeclared_bios;
    return;
  }
  bio.commit = journals_.write_block(part, Detail{event.arg}, blame_.owners(thread), bio.pieces);
  add_topic(bio, {Topic::journal, part.of.journal});
}

void Parts::write_item(Thread& thread, LiveBio& bio, const iopro_item_part& part, Ground ground) {
  const iopro_item& item = part.item;
  if (item.value == IOPRO_USE_WRITE_LOG) {
    bio.commit = checkpoints_.write_log(item, part.size, bio.pieces);
    add_topic(bio, {Topic::journal, item.device});
    return;
  }
  ground.commit = checkpoints_.count(thread, part.size);
  bio.commit = std::max(bio.commit, ground.commit);
  const bool in_checkpoint = ground.commit != CommitId::none || item.value == IOPRO_USE_WRITE_HOME;
  ground.via = in_checkpoint ? Via::checkpoint : Via::writeback;
  if (item.value == IOPRO_USE_WRITE_SHARED) {
    checkpoints_.write_shared(item.device, ground, part.size, bio.pieces);
  } else if (item.value == IOPRO_USE_WRITE_UNLOGGED && !items_.has(item)) {
    blame_.share(thread, ground, part.size, bio.pieces);
  } else if (item.value <= IOPRO_USE_WRITE_UNLOGGED) {
    items_.write(item, ground, part.size, bio.pieces);
  } else {
    append(bio.pieces, {.bytes = part.size});
  }
}

void Parts::item_part(Thread& thread, const Event& event) {
  const auto part = event.as<iopro_item_part>();
  const iopro_item& item = part.item;
  LiveBio& bio = bios_.open(part.bio);
  if (bio.submitted() || part.size == 0) {
    ++context_.counters.misdeclared_bios;
    return;
  }
  Ground ground{IoClass::metadata, Detail{event.arg}};
  if (event.arg == IOPRO_DETAIL_PACK) ground.io_class = IoClass::journal;
  if (event.arg == IOPRO_DETAIL_FILE_DATA) ground = {IoClass::data};
  if (item.value == IOPRO_USE_READ || item.value == IOPRO_USE_READAHEAD) {
    ground.via = item.value == IOPRO_USE_READ ? Via::read : Via::readahead;
    blame_.share(thread, ground, part.size, bio.pieces);
  } else {
    write_item(thread, bio, part, ground);
  }
  if (item.inode != 0) {
    add_topic(bio, {Topic::pages, item.inode, Range::of(item.number * part.size, part.size)});
  }
}

void Parts::converting(const Event& event) {
  const BioRef bio = bios_.find(event.as<iopro_id>().id);
  if (!bio || bio->topics.empty() || bio->topics.front().kind != Topic::pages) return;
  const Topic& pages = bio->topics.front();
  dirty_.keep_writers(static_cast<Key>(pages.id), pages.range.from, bio->pieces);
}

void Parts::settle_metadata(Thread* thread, LiveBio& bio, Key device) {
  const Extent& extent = bio.row.extent;
  Sector sector = bio.row.volume_lba;
  for (const auto& [detail, size] : bio.meta_parts) {
    if (extent.type == IoType::write) {
      journals_.write_home(device, sector, size, detail, bio.pieces);
    } else if (thread != nullptr) {
      const bool journal = detail == Detail{IOPRO_DETAIL_JOURNAL_SUPERBLOCK};
      const Via via = (extent.flags & kReadahead) != 0 ? Via::readahead : Via::read;
      blame_.share(*thread, {journal ? IoClass::journal : IoClass::metadata, detail, via}, size,
                   bio.pieces);
    }
    sector = sector + size;
  }
}

// Nesting tells who wants a flush or a discard. It does not tell whose data a bio holds.
void Parts::explain_undeclared(Thread& thread, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  const Frame* work = Blame::work(thread).first;
  const bool data = extent.type == IoType::read || extent.type == IoType::write;
  if (data && (work == nullptr || work->arg != IOPRO_WORK_KERNEL)) return;
  const bool checkpoint = thread.innermost([](const Frame& frame) {
    return frame.is(FrameKind::work, IOPRO_WORK_CHECKPOINT);
  }) != nullptr;
  Ground ground = checkpoint ? Ground{IoClass::journal, {}, Via::checkpoint} : Ground{};
  if (extent.type == IoType::write_zeroes) ground = ground_of_zeros(thread, 0);
  blame_.share(thread, ground, extent.size, bio.pieces);
}

void Parts::tie_to_thread(Thread& thread, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  thread.last_bio = extent;
  if (!thread.calls.empty()) {
    bio.call = thread.call_id();
  } else if (extent.type == IoType::write && bio.parents.empty() && thread.works.size() <= 1 &&
             Roles::journal_work(thread) == nullptr) {
    bio.topics.push_back({Topic::flusher, raw(extent.device)});
  }
  if (thread.works.empty()) return;
  if (const Frame* work = Roles::journal_work(thread); work != nullptr && bio.parents.empty()) {
    add_topic(bio, {Topic::journal, work->object});
    if (flushes(extent) && work->arg < IOPRO_WORK_CHECKPOINT) {
      bio.commit = journals_.serve(work->object, work->arg == IOPRO_WORK_FAST_COMMIT,
                                   extent.size == 0 ? bio.pieces : bio.also_served);
    }
  }
  const auto [frame, work] = Blame::work(thread);
  if (frame != nullptr && frame->arg == IOPRO_WORK_FLUSH) {
    bio.topics.push_back({Topic::merged_flush, frame->object});
  }
  if (const LiveRequest* upper =
          work != nullptr ? requests_.find_if_live(work->request) : nullptr) {
    for (const LiveRequest::Member& member : upper->members) {
      bios_.adopt(bio, member.bio, LinkKind::loop);
    }
  }
}

void Parts::submit(Thread* thread, const Event& event) {
  LiveBio* bio = bios_.submit(event, thread != nullptr ? thread->actor : ActorId::none);
  if (bio == nullptr) return;
  if (!bio->meta_parts.empty()) settle_metadata(thread, *bio, event.as<iopro_bio>().device);
  // Whichever thread lets go of a checkpoint's block last submits it.
  if (bio->commit != CommitId::none && bio->parents.empty() && flushes(bio->row.extent)) {
    checkpoints_.serve(bio->commit, bio->also_served);
  }
  if (thread != nullptr && context_.catalog.info.source.tells_causes) {
    Frame* operation = (event.arg & IOPRO_BIO_NEXT_DIRECT) != 0 ? thread->operation() : nullptr;
    if (operation != nullptr && operation->offset != kNone && bio->pieces.empty()) {
      const Range range =
          Range::of(operation->offset + operation->direct_bytes, bio->row.extent.size);
      operation->direct_bytes = range.to - operation->offset;
      direct(*thread, *bio, operation->object, operation->target, range);
    }
    tie_to_thread(*thread, *bio);
    if (bio->pieces.empty()) explain_undeclared(*thread, *bio);
  }
  if (bio->commit != CommitId::none && bio->parents.empty()) {
    name_asker(bio->row.extent.size == 0 ? bio->pieces : bio->also_served, bio->row.submitter);
  }
  bios_.cover(*bio);
}

void Parts::request(Thread* thread, const Event& event) {
  LiveRequest* request = requests_.begin(event, thread != nullptr ? thread->actor : ActorId::none);
  const Extent& extent = request->row.extent;
  if (thread == nullptr || extent.type != IoType::passthrough || !request->members.empty() ||
      !context_.catalog.info.source.tells_causes) {
    return;
  }
  request->own_pieces.clear();
  blame_.share(*thread, {}, extent.size, request->own_pieces);
  request->call = thread->call_id();
}

}  // namespace iopro::link
