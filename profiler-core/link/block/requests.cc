#include "profiler-core/link/block/requests.h"

#include <cstring>

namespace iopro::link {
namespace {

void append_member(Slices& to, const LiveRequest::Member& member) {
  if (member.range.empty()) {
    member.bio->append_flush_links_to(to);
  } else {
    append_range(to, member.bio->slices, member.range);
  }
}

}  // namespace

void LiveRequest::append_slices(Slices& to) const {
  to.insert(to.end(), own_slices.begin(), own_slices.end());
  for (const Member& member : members) append_member(to, member);
}

void LiveRequest::clear() {
  row = blank<Request>;
  call = CallId::none;
  members.clear();
  clear_and_trim(own_slices);
  commands.rows.clear();
  commands.issued = kNone;
  at_driver = false;
  was_sent = false;
  is_empty_flush = false;
}

LiveRequest& Requests::add(RequestKey key) {
  RequestRef request = pool_.make();
  if (const RequestRef lost = std::exchange(live_.find_or_add(key), request)) {
    // The key is in use again, so the end of its last request was lost.
    if (lost->at_driver) --queue_of(lost->row.extent.device).issued;
    write_rows(*lost);
  }
  if (live_.size() > kMaxInFlight) refuse_too_many("requests");
  request->row.id = next(last_id_);
  request->row.queued = request->row.start = request->queued_since = context_.now;
  return *request;
}

void Requests::add_queues(DeviceId up_to) {
  while (queues_.size() <= raw(up_to)) queues_.push_back(std::make_unique<DiskQueue>());
}

void Requests::write_action(char action, const LiveRequest& request, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = context_.now;
  row.cpu = context_.cpu;
  row.action = action;
  if (row.bio == BioId::none) {
    row.extent = request.row.extent;
    if (action != 'C') row.actor = request.row.submitter;
  }
  row.error = request.row.error;
  if (!request.is_empty_flush) row.request = request.row.id;
  context_.sink.block_action(row);
}

void Requests::add_bio(LiveRequest& request, const BioRef& bio, bool at_front) {
  const Range range{bio->split_off, bio->row.extent.size};
  Extent& extent = request.row.extent;
  if (at_front) extent.lba = bio->row.extent.lba + range.from;
  extent.size += range.size();
  request.row.queued = std::min(request.row.queued, bio->row.start);
  auto& members = request.members;
  members.push_back({bio, range});
  if (at_front && members.size() > 1)
    std::rotate(members.begin(), members.end() - 1, members.end());
  bio->in_request = true;
}

LiveRequest* Requests::begin_from_bio(BioKey key, bool starts_plug) {
  const BioRef& bio = bios_.find(key);
  if (!bio || !bio->submitted()) {
    ++context_.counters.events_without_start;
    return nullptr;
  }
  LiveRequest& request = add(RequestKey{raw(key)});
  request.row.extent = bio->row.extent;
  request.row.extent.size = 0;
  request.row.submitter = bio->row.submitter;
  request.call = bio->call;
  request.is_empty_flush = bio->row.extent.type == IoType::flush;
  add_bio(request, bio, true);
  write_action('G', request);
  if (starts_plug) write_action('P', request);
  return &request;
}

LiveRequest& Requests::begin(const RequestEvent& event, IoCodes& codes, ActorId submitter) {
  const RequestRef cloned = live_.find(event.cloned_from);
  LiveRequest& request = add(event.request);
  const DeviceId disk = devices_.disk_of(devices_[event.disk]);
  request.row.extent = codes.extent(event.opf, disk, event.sector, event.size);
  request.row.submitter = submitter;
  if (cloned && cloned->row.extent.size == event.size) {
    request.members = cloned->members;
    request.own_slices = cloned->own_slices;
    request.row.submitter = cloned->row.submitter;
    devices_.stack(cloned->row.extent.device, disk);
  } else if (event.size > 0) {
    request.own_slices.push_back({.bytes = event.size});
  }
  return request;
}

bool Requests::merge_bio(LiveRequest& request, BioKey key, bool at_front) {
  const BioRef& bio = bios_.find(key);
  if (!bio || !bio->submitted()) {
    ++context_.counters.events_without_start;
    return false;
  }
  add_bio(request, bio, at_front);
  Extent merged = bio->row.extent;
  merged.lba = merged.lba + bio->split_off;
  merged.size -= bio->split_off;
  write_action(at_front ? 'F' : 'M', request,
               {.actor = bio->row.submitter, .extent = merged, .bio = bio->row.id});
  return true;
}

void Requests::merge_request(LiveRequest& request, LiveRequest& other) {
  write_action('M', other);
  std::ranges::move(other.members, std::back_inserter(request.members));
  std::ranges::copy(other.own_slices, std::back_inserter(request.own_slices));
  request.row.extent.size += other.row.extent.size;
  request.row.queued = std::min(request.row.queued, other.row.queued);
  request.row.start = std::min(request.row.start, other.row.start);
  request.queued_since = std::min(request.queued_since, other.queued_since);
  leave_driver(other);
}

// One flush of the queue serves all requests that wait for one, and is linked to all their bios.
void Requests::serve_by_flush(LiveRequest& flush, LiveRequest& waiting) {
  if (waiting.at_driver) {
    // Its data is written, and the flush stands in for FUA.
    end_service(waiting);
  } else {
    flush.queued_since = std::min(flush.queued_since, waiting.queued_since);
  }
  for (const LiveRequest::Member& member : waiting.members)
    flush.members.push_back({member.bio, {}});
  append_flush_links(flush.own_slices, waiting.own_slices);
  if (flush.row.submitter == ActorId::none) flush.row.submitter = waiting.row.submitter;
}

LiveRequest* Requests::merge(const MergeEvent& event) {
  using Kind = MergeEvent::Kind;
  LiveRequest* request = expect(event.into);
  if (request == nullptr) return nullptr;
  if (event.kind == Kind::back || event.kind == Kind::front) {
    return merge_bio(*request, event.bio, event.kind == Kind::front) ? request : nullptr;
  }
  if (event.kind == Kind::unseen) {
    append(request->own_slices, {.bytes = event.bytes});
    request->row.extent.size += event.bytes;
    return request;
  }
  LiveRequest* other = expect(event.request);
  if (other == nullptr || other == request) return nullptr;
  if (event.kind == Kind::flush) {
    serve_by_flush(*request, *other);
  } else if (event.kind == Kind::request) {
    merge_request(*request, *other);
    forget(event.request);
  }
  return request;
}

void Requests::unplug(std::span<const RequestKey> keys) {
  for (const RequestKey key : keys) {
    if (LiveRequest* request = find(key)) request->queued_since = context_.now;
  }
}

LiveRequest* Requests::insert(RequestKey key) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return nullptr;
  if (request->row.issue == kNone) request->row.inserted = context_.now;
  write_action('I', *request);
  return request;
}

LiveRequest* Requests::issue(RequestKey key) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return nullptr;
  leave_driver(*request);
  request->is_empty_flush = false;
  request->at_driver = true;
  request->row.queue_depth = ++queue_of(request->row.extent.device).issued;
  // If an earlier issue led to no command, the driver turned it away, and this one counts.
  if (!request->was_sent) request->row.issue = context_.now;
  request->commands.issued = request->last_issue = context_.now;
  write_action('D', *request);
  return request;
}

void Requests::leave_driver(LiveRequest& request) {
  const DeviceId disk = request.row.extent.device;
  if (!request.commands.rows.empty()) commands_.end(request.commands, disk);
  if (std::exchange(request.at_driver, false)) --queue_of(disk).issued;
}

LiveRequest* Requests::requeue(RequestKey key) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return nullptr;
  leave_driver(*request);
  write_action('R', *request);
  return request;
}

void Requests::send(RequestKey key, Driver driver) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return;
  request->was_sent = true;
  if (context_.tracks_latency)
    commands_.send(request->commands, request->row.extent.device, driver);
}

void Requests::stage(RequestKey key, QueueKey queue, Driver driver) {
  staged_[queue].emplace_back(key, driver);
}

void Requests::publish(QueueKey queue) {
  const auto staged = staged_.extract(queue);
  if (staged.empty()) return;
  for (const auto& [key, driver] : staged.mapped()) send(key, driver);
}

void Requests::set_status(RequestKey key, Driver driver, std::uint32_t code) {
  if (LiveRequest* request = expect(key)) commands_.set_status(request->commands, driver, code);
}

void Requests::done(const DoneEvent& event) {
  if (!context_.tracks_latency) return;
  LiveRequest* request = expect(event.request);
  if (request == nullptr) return;
  commands_.done(request->commands, request->row.extent.device, event.driver, event.completion);
}

void Requests::write_fingerprints(const Event& event) {
  const auto head = event.as<iopro_fingerprints>();
  const LiveRequest* request = expect(RequestKey{head.request});
  if (request == nullptr) return;
  if (event.arg != 0) ++context_.counters.requests_partly_fingerprinted;
  Fingerprint row{request->row.id, request->row.extent.device, bounded_sector(head.sector)};
  for (std::string_view rest = event.tail<iopro_fingerprints>(); rest.size() >= row.md5.size();
       rest.remove_prefix(row.md5.size())) {
    std::memcpy(row.md5.data(), rest.data(), row.md5.size());
    context_.sink.fingerprint(row);
    row.lba = row.lba + kSectorBytes;
  }
}

void Requests::find_spans(const LiveRequest& request) {
  const Request& row = request.row;
  IoSpan span{.start = row.start, .end = row.end, .request = row.id, .layer = Layer::block};
  for (const LiveRequest::Member& member : request.members) {
    span.commit = std::max(span.commit, member.bio->commit);
  }
  spans_.push_back(span);
  // Until it is issued, a flush only stands in the queue like any other request.
  span.flush = row.extent.type == IoType::flush;
  Commands::append_spans(request.commands, span, spans_);
  if (request.commands.rows.empty() && row.issue != kNone) {
    // The driver has no hooks, so its time cannot be told apart from its device's.
    span.start = row.issue;
    span.layer = Layer::driver;
    spans_.push_back(span);
  }
}

void Requests::notify_waiters(const LiveRequest& request, Passage& passage) {
  spans_.clear();
  if (request.row.end != kNone) find_spans(request);
  wait_queues_.begin_completion(spans_, &passage);
  wait_queues_.notify(WaitChannel::request(request.row.id));
  if (request.members.empty() && request.call != CallId::none)
    wait_queues_.notify(WaitChannel::call(request.call));
  for (const LiveRequest::Member& member : request.members) {
    member.bio->describe(passage);
    bios_.notify_waiters(*member.bio);
  }
}

// Called when the request ends, or when the device is done with it and it still needs a flush.
void Requests::end_service(LiveRequest& request) {
  const Request& row = request.row;
  const bool served = request.at_driver;
  leave_driver(request);
  if (!context_.tracks_latency) return;
  DiskQueue& disk = queue_of(row.extent.device);
  DiskQueue::Behind behind;
  if (served) {
    const Nanos run_start = std::max(run_start_, context_.catalog.info.start);
    behind = disk.finish(row, request.last_issue, context_.now, run_start);
  }
  const bool in_the_way =
      served && (live_.size() > 1 || bios_.in_flight() > request.members.size());
  if (!in_the_way && !wait_queues_.any()) return;

  weigh_owners_of(request);
  if (wait_queues_.any()) {
    Passage passage{
        .start = row.start, .owners = owners_, .is_flush = row.extent.type == IoType::flush};
    if (served) {
      const Nanos issue = request.last_issue;
      const Nanos from =
          issue - request.queued_since >= kShortestDelay ? request.queued_since : issue;
      passage.queued = {from, issue + behind.time, DelayReason::queue};
      passage.served = &disk.served;
      passage.served_until = std::max(issue, behind.until);
    }
    notify_waiters(request, passage);
  }
  if (!in_the_way) return;
  for (const auto& [owner, weight] : owners_) disk.served.add(context_.now, owner, weight);
}

void Requests::weigh_owners_of(const LiveRequest& request) {
  const Request& row = request.row;
  const bool is_one_bio = request.members.size() == 1 && request.own_slices.empty() &&
                          row.extent.size > 0 &&
                          row.extent.size == request.members.front().bio->row.extent.size;
  if (!is_one_bio) {
    slices_.clear();
    request.append_slices(slices_);
  }
  weigh_owners(is_one_bio ? request.members.front().bio->slices : slices_, row.extent.type,
               owners_);
}

void Requests::write_rows(LiveRequest& request) {
  if (request.is_empty_flush) return;
  const Request& row = request.row;
  if (row.end == kNone) ++context_.counters.unfinished_requests;
  Cause cause{.request = row.id, .device = row.extent.device, .type = row.extent.type};
  if (!request.own_slices.empty()) causes_.write(cause, request.own_slices);
  bio_rows_.resize(request.members.size());
  RequestBio* bio_row = bio_rows_.data();
  for (const LiveRequest::Member& member : request.members) {
    cause.bio = member.bio->row.id;
    *bio_row++ = {cause.bio, member.range.size()};
    if (!member.range.empty() && member.range.size() == member.bio->row.extent.size) {
      causes_.write(cause, member.bio->slices);
    } else {
      slices_.clear();
      append_member(slices_, member);
      causes_.write(cause, slices_);
    }
  }
  context_.sink.request(row, bio_rows_, request.commands.rows);
}

void Requests::complete(LiveRequest& request, std::int32_t error) {
  Request& row = request.row;
  row.end = context_.now;
  row.error = error;
  write_action('C', request);
  if (request.is_empty_flush) return;
  // A blktrace recording may leave issues out.
  if (row.issue == kNone && row.error == 0 && context_.catalog.info.source.tells_every_issue) {
    ++context_.counters.completions_before_issue;
  }
  end_service(request);
}

void Requests::end(RequestKey key, std::int32_t error) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return;
  complete(*request, error);
  write_rows(*request);
  forget(key);
}

void Requests::place(RequestKey key, Sector sector) {
  if (LiveRequest* request = expect(key)) request->row.extent.lba = sector;
}

void Requests::refused(RequestKey key) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return;
  leave_driver(*request);
  forget(key);
}

void Requests::failed_over(RequestKey key) {
  LiveRequest* request = expect(key);
  if (request == nullptr) return;
  request->row.extent.size = 0;
  request->own_slices.clear();
  for (LiveRequest::Member& member : request->members) member.range = {};
  complete(*request, ENOLINK);
  write_rows(*request);
  forget(key);
}

void Requests::clear() {
  std::vector<RequestRef> unfinished;
  live_.visit([&](const RequestRef& request) { unfinished.push_back(request); });
  std::ranges::sort(unfinished, {}, [](const RequestRef& request) { return request->row.id; });
  for (const RequestRef& request : unfinished) write_rows(*request);
  live_.clear();
  staged_.clear();
  queues_.clear();
  run_start_ = context_.now;
  commands_.clear();
}

void Requests::keep(SliceMarker& marker) {
  pool_.visit([&](LiveRequest& request) {
    marker.ids.keep(request.row);
    marker.keep(request.own_slices);
  });
  for (const auto& queue : queues_) queue->served.keep(marker.ids);
}

}  // namespace iopro::link
