#include "profiler-core/link/block/requests.h"

#include <cstring>

#include "profiler-core/error.h"

namespace iopro::link {
namespace {

void append_member(Pieces& to, const LiveRequest::Member& member) {
  if (member.range.empty()) {
    member.bio->append_all_served(to);
  } else {
    append_slice(to, member.bio->pieces, member.range);
  }
}

}  // namespace

void LiveRequest::append_pieces(Pieces& to) const {
  to.insert(to.end(), own_pieces.begin(), own_pieces.end());
  for (const Member& member : members) append_member(to, member);
}

void LiveRequest::clear() {
  row = blank<Request>;
  call = CallId::none;
  members.clear();
  own_pieces.clear();
  commands.rows.clear();
  commands.issued = kNone;
  at_driver = false;
  carrier = false;
}

LiveRequest* Requests::find(Key key) {
  LiveRequest* request = find_if_live(key);
  if (request == nullptr) ++context_.counters.events_without_start;
  return request;
}

LiveRequest* Requests::find_if_live(Key key) {
  if (last_found_ != nullptr && key == last_key_) return last_found_;
  const auto found = live_.find(key);
  if (found == live_.end()) return nullptr;
  last_key_ = key;
  return last_found_ = &*found->second;
}

LiveRequest& Requests::open(Key key) {
  RequestRef& request = live_[key];
  if (request) {
    // Its end was lost.
    if (request->at_driver) --issued_to(request->row.extent.device);
    finish(*request);
  }
  if (live_.size() > kMostInFlight) {
    throw Error("the trace has more than {} requests in flight at once", kMostInFlight);
  }
  request = pool_.make();
  request->row.id = next(last_id_);
  request->row.queued = request->row.start = context_.now;
  last_key_ = key;
  return *(last_found_ = &*request);
}

int& Requests::issued_to(DeviceId disk) {
  if (raw(disk) >= issued_.size()) issued_.resize(raw(disk) + 1);
  return issued_[raw(disk)];
}

void Requests::act(char action, const LiveRequest& request, std::uint16_t cpu, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = context_.now;
  row.cpu = cpu;
  row.action = action;
  if (row.bio == BioId::none) {
    row.extent = request.row.extent;
    if (action != 'C') row.actor = request.row.submitter;
  }
  row.error = request.row.error;
  if (!request.carrier) row.request = request.row.id;
  context_.sink.block_action(row);
}

void Requests::add_bio(LiveRequest& request, const BioRef& bio, bool at_front) {
  const Range range{bio->front, bio->row.extent.size};
  Extent& extent = request.row.extent;
  if (at_front) extent.lba = bio->row.extent.lba + range.from;
  extent.size += range.size();
  request.row.queued = std::min(request.row.queued, bio->row.start);
  request.members.insert(at_front ? request.members.begin() : request.members.end(), {bio, range});
  bio->in_request = true;
}

LiveRequest* Requests::begin_from_bio(const Event& event) {
  const Key key = event.as<iopro_id>().id;
  const BioRef bio = bios_.find(key);
  if (!bio || !bio->submitted()) {
    ++context_.counters.events_without_start;
    return nullptr;
  }
  LiveRequest& request = open(key);
  request.row.extent = bio->row.extent;
  request.row.extent.size = 0;
  request.row.submitter = bio->row.submitter;
  request.call = bio->call;
  request.carrier = bio->row.extent.type == IoType::flush;
  add_bio(request, bio, true);
  act('G', request, event.cpu);
  if ((event.arg & IOPRO_REQUEST_PLUGS) != 0) act('P', request, event.cpu);
  return &request;
}

LiveRequest* Requests::begin(const Event& event, ActorId submitter) {
  const auto facts = event.as<iopro_request>();
  const auto origin = live_.find(facts.origin);
  const RequestRef cloned = origin != live_.end() ? origin->second : RequestRef{};
  LiveRequest& request = open(facts.id);
  const DeviceId disk = devices_.disk_of(devices_[facts.disk]);
  request.row.extent =
      bios_.codes.extent(facts.opf, disk, bounded_sector(facts.sector), facts.size);
  request.row.submitter = submitter;
  if (cloned && cloned->row.extent.size == facts.size) {
    request.members = cloned->members;
    request.own_pieces = cloned->own_pieces;
    request.row.submitter = cloned->row.submitter;
    devices_.stack(cloned->row.extent.device, disk);
  } else if (facts.size > 0) {
    request.own_pieces.push_back({.bytes = facts.size});
  }
  return &request;
}

LiveRequest* Requests::join(const Event& event) {
  const auto [key, other_key] = event.as<iopro_pair>();
  LiveRequest* request = find(key);
  if (request == nullptr) return nullptr;
  if (event.arg == IOPRO_JOIN_BACK || event.arg == IOPRO_JOIN_FRONT) {
    const BioRef bio = bios_.find(other_key);
    if (!bio || !bio->submitted()) {
      ++context_.counters.events_without_start;
      return nullptr;
    }
    const bool front = event.arg == IOPRO_JOIN_FRONT;
    add_bio(*request, bio, front);
    Extent joined = bio->row.extent;
    joined.lba = joined.lba + bio->front;
    joined.size -= bio->front;
    act(front ? 'F' : 'M', *request, event.cpu,
        {.actor = bio->row.submitter, .extent = joined, .bio = bio->row.id});
    return request;
  }
  if (event.arg == IOPRO_JOIN_UNSEEN) {
    const Bytes bytes = other_key;
    append(request->own_pieces, {.bytes = bytes});
    request->row.extent.size += bytes;
    return request;
  }
  LiveRequest* other = find(other_key);
  if (other == nullptr || other == request) return nullptr;
  if (event.arg == IOPRO_JOIN_FLUSH) {
    leave_driver(*other);
    for (const LiveRequest::Member& member : other->members) {
      request->members.push_back({member.bio, {}});
    }
    append_served(request->own_pieces, other->own_pieces);
    if (request->row.submitter == ActorId::none) request->row.submitter = other->row.submitter;
  } else if (event.arg == IOPRO_JOIN_REQUEST) {
    act('M', *other, event.cpu);
    std::ranges::move(other->members, std::back_inserter(request->members));
    std::ranges::copy(other->own_pieces, std::back_inserter(request->own_pieces));
    request->row.extent.size += other->row.extent.size;
    request->row.queued = std::min(request->row.queued, other->row.queued);
    request->row.start = std::min(request->row.start, other->row.start);
    leave_driver(*other);
    forget(other_key);
  }
  return request;
}

LiveRequest* Requests::insert(const Event& event) {
  LiveRequest* request = find(event.as<iopro_id>().id);
  if (request == nullptr) return nullptr;
  if (request->row.issue == kNone) request->row.inserted = context_.now;
  act('I', *request, event.cpu);
  return request;
}

LiveRequest* Requests::issue(const Event& event) {
  LiveRequest* request = find(event.as<iopro_id>().id);
  if (request == nullptr) return nullptr;
  leave_driver(*request);
  request->carrier = false;
  request->at_driver = true;
  request->row.queue_depth = ++issued_to(request->row.extent.device);
  // An issue that led to no command was only a try.
  if (request->commands.rows.empty()) request->row.issue = context_.now;
  request->commands.issued = context_.now;
  act('D', *request, event.cpu);
  return request;
}

void Requests::leave_driver(LiveRequest& request) {
  const DeviceId disk = request.row.extent.device;
  if (!request.commands.rows.empty()) commands_.end(request.commands, disk);
  if (std::exchange(request.at_driver, false)) --issued_to(disk);
}

LiveRequest* Requests::requeue(const Event& event) {
  LiveRequest* request = find(event.as<iopro_id>().id);
  if (request == nullptr) return nullptr;
  leave_driver(*request);
  act('R', *request, event.cpu);
  return request;
}

void Requests::send(const Event& event) {
  LiveRequest* request = find(event.as<iopro_id>().id);
  if (request == nullptr) return;
  commands_.send(request->commands, request->row.extent.device, Driver{event.arg});
}

void Requests::stage(const Event& event) {
  const auto [key, queue] = event.as<iopro_pair>();
  staged_[queue].emplace_back(key, Driver{event.arg});
}

void Requests::publish(const Event& event) {
  const auto queue = staged_.extract(event.as<iopro_id>().id);
  if (queue.empty()) return;
  for (const auto& [key, driver] : queue.mapped()) {
    if (LiveRequest* request = find(key)) {
      commands_.send(request->commands, request->row.extent.device, driver);
    }
  }
}

void Requests::status(const Event& event) {
  const auto [key, code] = event.as<iopro_pair>();
  if (LiveRequest* request = find(key))
    commands_.status(request->commands, Driver{event.arg}, code);
}

void Requests::done(const Event& event) {
  LiveRequest* request = find(event.as<iopro_id>().id);
  if (request == nullptr) return;
  commands_.done(request->commands, request->row.extent.device, static_cast<Driver>(event.arg >> 2),
                 event.arg & 3U);
}

void Requests::fingerprints(const Event& event) {
  const auto facts = event.as<iopro_fingerprints>();
  const LiveRequest* request = find(facts.request);
  if (request == nullptr) return;
  if (event.arg != 0) ++context_.counters.requests_partly_fingerprinted;
  Fingerprint row{request->row.id, request->row.extent.device, bounded_sector(facts.sector)};
  for (std::string_view rest = event.tail<iopro_fingerprints>(); rest.size() >= row.md5.size();
       rest.remove_prefix(row.md5.size())) {
    std::memcpy(row.md5.data(), rest.data(), row.md5.size());
    context_.sink.fingerprint(row);
    row.lba = row.lba + kSectorBytes;
  }
}

void Requests::offer(LiveRequest& request) {
  const Request& row = request.row;
  Stage stage{.start = row.start,
              .end = row.end,
              .layer = Layer::block,
              .flush = row.extent.type == IoType::flush,
              .request = row.id};
  for (const LiveRequest::Member& member : request.members) {
    stage.commit = std::max(stage.commit, member.bio->commit);
  }
  stages_.assign(1, stage);
  Commands::append_stages(request.commands, stage, stages_);
  if (request.commands.rows.empty() && row.issue != kNone) {
    // A driver without hooks, whose time cannot be told from its device's.
    stage.start = row.issue;
    stage.layer = Layer::driver;
    stages_.push_back(stage);
  }
  pieces_.clear();
  request.append_pieces(pieces_);
  waiters_.begin_offer(stages_, pieces_);
  waiters_.offer({Topic::request, raw(row.id)});
  if (request.members.empty() && request.call != CallId::none)
    waiters_.offer({Topic::call, raw(request.call)});
  for (const LiveRequest::Member& member : request.members) bios_.offer(*member.bio);
}

void Requests::finish(LiveRequest& request) {
  if (request.carrier) return;
  const Request& row = request.row;
  if (row.end == kNone) ++context_.counters.unfinished_requests;
  Cause cause{.request = row.id, .device = row.extent.device, .type = row.extent.type};
  if (!request.own_pieces.empty()) causes_.write(cause, request.own_pieces);
  bio_rows_.clear();
  for (const LiveRequest::Member& member : request.members) {
    cause.bio = member.bio->row.id;
    bio_rows_.push_back({cause.bio, member.range.size()});
    if (!member.range.empty() && member.range.size() == member.bio->row.extent.size) {
      causes_.write(cause, member.bio->pieces);
    } else {
      pieces_.clear();
      append_member(pieces_, member);
      causes_.write(cause, pieces_);
    }
  }
  context_.sink.request(row, bio_rows_, request.commands.rows);
}

void Requests::complete(LiveRequest& request, std::int32_t error, std::uint16_t cpu) {
  Request& row = request.row;
  row.end = context_.now;
  row.error = error;
  act('C', request, cpu);
  if (request.carrier) return;
  // A blktrace recording may leave issues out.
  if (row.issue == kNone && row.error == 0 && context_.catalog.info.source.tells_every_issue) {
    ++context_.counters.completions_before_issue;
  }
  if (waiters_.any()) offer(request);
}

void Requests::end(const Event& event) {
  const Key key = event.as<iopro_id>().id;
  LiveRequest* request = find(key);
  if (request == nullptr) return;
  leave_driver(*request);
  complete(*request, IoCodes::error(event.arg), event.cpu);
  finish(*request);
  forget(key);
}

void Requests::place(const iopro_placed& facts) {
  if (LiveRequest* request = find(facts.id)) request->row.extent.lba = bounded_sector(facts.sector);
}

void Requests::refused(Key key) {
  LiveRequest* request = find(key);
  if (request == nullptr) return;
  leave_driver(*request);
  forget(key);
}

void Requests::failed_over(const Event& event) {
  const Key key = event.as<iopro_id>().id;
  LiveRequest* request = find(key);
  if (request == nullptr) return;
  leave_driver(*request);
  request->row.extent.size = 0;
  request->own_pieces.clear();
  for (LiveRequest::Member& member : request->members) member.range = {};
  complete(*request, ENOLINK, event.cpu);
  finish(*request);
  forget(key);
}

void Requests::forget(Key key) {
  last_found_ = nullptr;
  live_.erase(key);
}

void Requests::clear() {
  std::vector<RequestRef> unfinished;
  for (const auto& [key, request] : live_) unfinished.push_back(request);
  std::ranges::sort(unfinished, {}, [](const RequestRef& request) { return request->row.id; });
  for (const RequestRef& request : unfinished) finish(*request);
  live_.clear();
  last_found_ = nullptr;
  staged_.clear();
  issued_.clear();
  commands_.clear();
}

}  // namespace iopro::link
