#include "profiler-core/link/handlers/submissions.h"

#include "profiler-core/link/handlers/stacked_io.h"

namespace iopro::link {
namespace {

// A flush lists its requesters first. If it has only bystanders, no call asked for its commit, and
// the kernel thread that submits it becomes its requester.
void ensure_requester(Slices& flush, ActorId submitter) {
  if (flush.empty() || !flush.front().charge.bystander) return;
  const Charge& member = flush.front().charge;
  const Charge kernel{
      .actor = submitter, .commit = member.commit, .io_class = member.io_class, .via = Via::kernel};
  flush.insert(flush.begin(), {kernel});
}

}  // namespace

// Returns null, and counts that, if the part is empty or comes after the bio's submission.
LiveBio* Submissions::bio_to_fill(BioKey key, Bytes part_size) {
  LiveBio& bio = block_.bios.find_or_add(key);
  if (!bio.submitted() && part_size > 0) return &bio;
  ++context_.counters.misdeclared_bios;
  return nullptr;
}

void Submissions::add_part(Thread& thread, const FilePart& part) {
  if (LiveBio* bio = bio_to_fill(part.bio, part.range.size())) file_parts_.add(thread, part, *bio);
}

void Submissions::add_part(Thread& thread, const PackedPart& part) {
  if (LiveBio* bio = bio_to_fill(part.data.bio, part.data.range.size()))
    file_parts_.add(thread, part, *bio);
}

void Submissions::add_part(Thread& /*thread*/, const MetadataPart& part) {
  block_.bios.find_or_add(part.bio).metadata_parts.push_back(part);
}

void Submissions::add_part(Thread& thread, const JournalPart& part) {
  if (LiveBio* bio = bio_to_fill(part.bio, part.size))
    file_systems_.jbd2().write_journal_block(thread, part, *bio);
}

void Submissions::add_part(Thread& thread, const ItemPart& part) {
  if (LiveBio* bio = bio_to_fill(part.bio, part.size))
    file_systems_.add_item_part(thread, part, *bio);
}

void Submissions::expect_conversion(BioKey key) {
  if (const BioRef bio = block_.bios.find(key)) file_parts_.expect_conversion(*bio);
}

void Submissions::tie_to_thread(Thread& thread, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  thread.last_bio = extent;
  thread.limited.reset();
  if (!thread.calls.empty()) {
    bio.call = thread.call_id();
  } else if (extent.type == IoType::write && bio.parents.empty() && thread.works.size() <= 1 &&
             thread.journal_work() == nullptr) {
    // A write outside any call or commit is background writeback, which a sync may be waiting for.
    bio.channels.push_back(WaitChannel::flusher(extent.device));
  }
}

// A bio that a loop device's thread submits is a child of the bios in the request that it serves.
void Submissions::tie_to_loop_request(const Thread& thread, LiveBio& bio) {
  const Work* work = thread.owning_work();
  if (work == nullptr || work->loop_request == RequestKey::none) return;
  if (const LiveRequest* upper = block_.requests.find(work->loop_request)) {
    for (const LiveRequest::Member& member : upper->members)
      block_.bios.add_parent(bio, member.bio, LinkKind::loop);
  }
}

// The thread's frames tell who wants a flush or a discard. They do not tell whose data a bio holds,
// so an undeclared read or write stays unknown unless it is the kernel's own work.
void Submissions::charge_undeclared(Thread& thread, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  const Work* owning = thread.owning_work();
  const bool data = extent.type == IoType::read || extent.type == IoType::write;
  if (data &&
      (owning == nullptr || !(owning->is<work::Kernel>() || owning->is<work::BtrfsUpkeep>())))
    return;
  Purpose purpose;
  if (moves_bytes(extent.type)) {
    purpose = purpose_of_kernel_work(thread);
  } else if (const Work* work = thread.innermost_work_in_call(
                 [](const Work& each) { return each.flush_purpose.has_value(); })) {
    purpose = *work->flush_purpose;
  }
  attribution_.share(thread, purpose, extent.size, bio.slices);
}

void Submissions::submit_bio(Thread* thread, const BioEvent& event) {
  LiveBio* bio = block_.bios.submit(event, thread != nullptr ? thread->actor : ActorId::none);
  if (bio == nullptr) return;
  if (!bio->metadata_parts.empty()) file_systems_.charge_metadata_parts(thread, event.device, *bio);
  if (thread == nullptr || !context_.catalog.info.source.tells_causes) {
    file_systems_.bio_submitted(nullptr, *bio);
  } else {
    if (event.continues_direct_io) {
      file_parts_.continue_direct_io(*thread, *bio);
    } else if (bio->slices.empty() && bio->parents.empty()) {
      charge_stacked_io(*thread, block_, event.bio, *bio);
    }
    tie_to_thread(*thread, *bio);
    file_systems_.bio_submitted(thread, *bio);
    if (!thread->works.empty()) tie_to_loop_request(*thread, *bio);
    if (bio->slices.empty()) charge_undeclared(*thread, *bio);
  }
  if (!bio->parents.empty()) held_bios_.passed_down(thread, *bio);
  if (bio->commit != CommitId::none && bio->parents.empty())
    ensure_requester(bio->flush_slices(), bio->row.submitter);
  block_.bios.pad_slices(*bio);
}

const LiveRequest* Submissions::make_request(Thread* thread, BioKey bio, bool starts_plug) {
  const LiveRequest* request = block_.requests.begin_from_bio(bio, starts_plug);
  if (request == nullptr) return nullptr;
  held_bios_.joined(*request->members.front().bio);
  // The event names no thread, and that of the CPU may be out of date.
  if (thread != nullptr && thread->actor == request->row.submitter)
    held_bios_.requested(*thread, RequestKey{raw(bio)}, starts_plug);
  return request;
}

const LiveRequest* Submissions::merge(const MergeEvent& event) {
  const LiveRequest* request = block_.requests.merge(event);
  if (request == nullptr) return nullptr;
  if (event.kind == MergeEvent::Kind::back) held_bios_.joined(*request->members.back().bio);
  if (event.kind == MergeEvent::Kind::front) held_bios_.joined(*request->members.front().bio);
  return request;
}

// Of the requests that have no bio, only a passthrough command is the submitting thread's own.
void Submissions::submit_request(Thread* thread, const RequestEvent& event) {
  LiveRequest& request =
      block_.requests.begin(event, block_.codes, thread != nullptr ? thread->actor : ActorId::none);
  const Extent& extent = request.row.extent;
  if (thread == nullptr || extent.type != IoType::passthrough || !request.members.empty() ||
      !context_.catalog.info.source.tells_causes) {
    return;
  }
  request.own_slices.clear();
  attribution_.share(*thread, {}, extent.size, request.own_slices);
  request.call = thread->call_id();
}

}  // namespace iopro::link
