#include "profiler-core/sources/bpf/convert/requests.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

// Only NVMe and SCSI have tracepoints for the end of a command that name its request.
bool tells_command_end(iopro_driver driver) {
  return driver == IOPRO_DRIVER_NVME || driver == IOPRO_DRIVER_SCSI;
}

}  // namespace

Requests::Request* Requests::at(Address address) {
  const std::uint32_t* id = by_address_.find(address);
  return id == nullptr || *id == 0 ? nullptr : find(*id);
}

void Requests::forget(Request& request) {
  if (at(request.address) == &request) {
    // The kernel will soon use the address again, so its entry stays.
    by_address_[request.address] = 0;
    const std::uint32_t tid = loop_.remove(request.address);
    Thread* worker = tid == 0 ? nullptr : threads_.find(tid);
    // A buffered read for a loop device has no record of its end.
    while (worker != nullptr && worker->top() != nullptr && worker->top()->place == 0 &&
           worker->frames.front().is(FrameKind::work, IOPRO_WORK_REQUEST) &&
           worker->frames.front().object == request.id) {
      threads_.pop(*worker, static_cast<std::int64_t>(worker->top()->size));
    }
  }
  const std::uint32_t id = request.id;
  requests_.erase(id);
}

void Requests::clear() {
  requests_.clear();
  by_address_.clear();
  loop_.clear();
}

void Requests::begin(Thread& thread, Address bio) {
  Bio* first = bios_.find_submitted(bio);
  if (first == nullptr) return;
  first->request = first->id;
  requests_[first->id] = {.id = first->id, .bios = {{bio, first->id}}};
  threads_.switch_to(thread);
  log_.put(IOPRO_EV_BIO_REQUEST, 0, iopro_id{first->id});
}

void Requests::join(Request& request, Address bio, iopro_join side) {
  Bio* member = bios_.find_submitted(bio);
  if (member == nullptr || member->request == request.id) return;
  Request* other = find(member->request);
  if (other == nullptr) {
    member->request = request.id;
    request.bios.push_back({bio, member->id});
    return log_.put(IOPRO_EV_JOIN, side, iopro_pair{request.id, member->id});
  }
  log_.put(IOPRO_EV_JOIN, IOPRO_JOIN_REQUEST, iopro_pair{request.id, other->id});
  for (const BioRef& moved : other->bios) {
    if (Bio* its = bios_.find(moved)) its->request = request.id;
    request.bios.push_back(moved);
  }
  request.unseen += other->unseen;
  forget(*other);
}

// Opens a request that no recorded bio began: a flush, a passthrough command, a clone, or one from
// before the start. `size` is the part of it that is in no known bio.
Requests::Request* Requests::adopt(Thread& thread, const raw_request& record, std::uint64_t size) {
  const Bio* first = bios_.find(record.bio);
  const Bio* original = first != nullptr && !first->submitted ? bios_.find(first->source) : nullptr;
  Request* origin = original != nullptr ? find(original->request) : nullptr;
  const std::uint32_t id = log_.new_io_id();
  if (origin != nullptr) origin->clone = id;

  // Any thread may issue any request, so only one that is in an ioctl is taken for its sender.
  const bool passthrough = op_of(record.opf) == kDriverIn || op_of(record.opf) == kDriverOut;
  const bool own = passthrough && thread.innermost(FrameKind::operation, IOPRO_OP_IOCTL) != nullptr;
  if (own) threads_.act(thread);
  log_.put(IOPRO_EV_REQUEST, own ? 0 : IOPRO_REQUEST_INTERRUPT,
           iopro_request{id, objects_.announce_device(record.disk), record.sector,
                         static_cast<std::uint32_t>(size), record.opf,
                         origin != nullptr ? origin->id : 0});
  return &(requests_[id] = {.id = id, .unseen = size});
}

// Works out the merges that have made the request what it is now, from the list of its bios.
Requests::Request* Requests::gather(Thread& thread, const raw_request& record) {
  std::vector<Address>& members = thread.members;
  members.insert(members.begin(), record.bio);
  Request* request = nullptr;
  std::size_t own_first = 0;
  std::uint64_t unseen = record.size;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Bio* bio = bios_.find_submitted(members[index]);
    if (bio == nullptr) continue;
    unseen -= std::min(bio->size, unseen);
    if (request != nullptr) continue;
    request = find(bio->request);
    if (request != nullptr) own_first = index;
  }

  const Request* before = at(record.address);
  if (request == nullptr) {
    if (before != nullptr && before->bios.empty() && !before->at_driver) return at(record.address);
    if (unseen == record.size && !options_.records_whole_disk(record.disk)) return nullptr;
    request = adopt(thread, record, unseen);
  }
  for (std::size_t index = own_first; index-- > 0;)
    join(*request, members[index], IOPRO_JOIN_FRONT);
  for (std::size_t index = own_first; index < members.size(); ++index) {
    join(*request, members[index], IOPRO_JOIN_BACK);
  }
  if (unseen > request->unseen) {
    log_.put(IOPRO_EV_JOIN, IOPRO_JOIN_UNSEEN,
             iopro_pair{request->id, static_cast<std::uint32_t>(unseen - request->unseen)});
    request->unseen = unseen;
  }
  return request;
}

void Requests::join_flush(Thread& thread, Request& flush) {
  for (const Address member : thread.members) {
    const Bio* bio = bios_.find_submitted(member);
    Request* waiter = bio != nullptr ? find(bio->request) : nullptr;
    if (waiter == nullptr) continue;
    waiter->at_driver = false;
    log_.put(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{flush.id, waiter->id});
  }
}

void Requests::pass(Thread& thread, const raw_request& record) {
  // The linker counts the time here as the thread's own, if the request is its call's.
  if (thread.facts) threads_.switch_to(thread);
  Request* request = at(record.address);
  if (op_of(record.opf) != kFlush) {
    request = gather(thread, record);
  } else if (request == nullptr || request->at_driver) {
    // A queue has one flush request, which it uses again and again.
    request = record.head.kind == RAW_ISSUE ? adopt(thread, record, 0) : nullptr;
    if (request != nullptr) join_flush(thread, *request);
  }
  thread.members.clear();
  if (request == nullptr) return;

  if (Request* stale = at(record.address); stale != nullptr && stale != request) forget(*stale);
  request->address = record.address;
  by_address_[record.address] = request->id;
  if (record.head.kind == RAW_ISSUE) return issue(*request, record);
  log_.put(IOPRO_EV_INSERT, 0, iopro_id{request->id});
}

void Requests::issue(Request& request, const raw_request& record) {
  log_.put(IOPRO_EV_ISSUE, 0, iopro_id{request.id});
  request.at_driver = true;
  request.polled = (record.opf & options_.polled_mask) != 0;
  request.driver.reset();
  const Device* disk = objects_.find_device(record.disk);
  if (disk == nullptr) return;
  if (disk->facts.is_loop) loop_.add(record.address, request.id, record.size);
  // These drivers start the request just before they show its command to the device.
  const auto driver = disk->facts.driver;
  if (driver && (driver != IOPRO_DRIVER_NVME || options_.sees_nvme)) send(request, *driver);
}

void Requests::send(Request& request, iopro_driver driver) {
  if (!options_.logs(IOPRO_LAYER_DRIVER)) return;
  request.driver = driver;
  log_.put(IOPRO_EV_SEND, driver, iopro_id{request.id});
}

void Requests::done(Request& request, bool in_task) {
  const auto driver = std::exchange(request.driver, std::nullopt);
  if (!driver) return;
  unsigned completion = request.polled ? IOPRO_BY_POLLING : IOPRO_BY_INTERRUPT;
  if (driver == IOPRO_DRIVER_NULL && in_task && !request.polled) completion = IOPRO_BY_INLINE;
  log_.put(IOPRO_EV_DONE, IOPRO_DONE(*driver, completion), iopro_id{request.id});
}

void Requests::command(const raw_pair& record) {
  Request* request = at(record.first);
  if (request == nullptr || !request->at_driver || !options_.logs(IOPRO_LAYER_DRIVER)) return;
  const auto driver = static_cast<iopro_driver>(record.head.arg);
  if (record.head.kind == RAW_SEND) return send(*request, driver);
  if (record.value != 0) {
    log_.put(IOPRO_EV_STATUS, driver,
             iopro_pair{request->id, static_cast<std::uint32_t>(record.value)});
  }
  if (record.head.kind == RAW_DONE) done(*request, false);
}

void Requests::requeue(Address address) {
  Request* request = at(address);
  if (request == nullptr) return;
  // dm-multipath gives up a clone that a busy path has refused.
  if (Request* clone = find(std::exchange(request->clone, 0))) {
    log_.put(IOPRO_EV_GONE, IOPRO_GONE_REFUSED_REQUEST, iopro_id{clone->id});
    forget(*clone);
  }
  request->at_driver = false;
  request->driver.reset();
  log_.put(IOPRO_EV_REQUEUE, 0, iopro_id{request->id});
}

void Requests::place(const raw_pair& record) {
  if (const Request* request = at(record.first)) {
    log_.put(IOPRO_EV_PLACED, IOPRO_PLACED_REQUEST, iopro_placed{request->id, record.value});
  }
  if (const Bio* bio = bios_.find_submitted(record.second)) {
    log_.put(IOPRO_EV_PLACED, IOPRO_PLACED_BIO, iopro_placed{bio->id, record.value});
  }
}

void Requests::complete(const raw_pair& record) {
  Request* request = at(record.first);
  // A request that only carries a flush, or that failed early, was never issued.
  if (const Bio* last = bios_.find_submitted(record.second);
      last != nullptr && (last->size == 0 || record.head.arg != 0)) {
    if (Request* its = find(last->request); its != nullptr && its->address == 0) request = its;
  }
  if (request == nullptr) return;
  if (request->driver && !tells_command_end(*request->driver)) {
    done(*request, (record.value & RAW_COMPLETE_IN_TASK) != 0);
  }
  if ((record.value & RAW_COMPLETE_FOR_GOOD) == 0) return;

  const auto bios = std::move(request->bios);
  // NVMe's multipath layer takes the bios out of a request whose path has failed.
  const bool failed_over = record.second == 0 && !bios.empty();
  const unsigned error = error_index(record.head.arg);
  if (failed_over) {
    log_.put(IOPRO_EV_GONE, IOPRO_GONE_FAILED_OVER_REQUEST, iopro_id{request->id});
  } else {
    log_.put(IOPRO_EV_REQUEST_END, error, iopro_id{request->id});
  }
  forget(*request);
  for (const BioRef& bio : bios) {
    if (!failed_over) {
      bios_.end_own_part(bio, error);
    } else if (Bio* kept = bios_.find(bio)) {
      kept->request = 0;
    }
  }
}

}  // namespace iopro::bpf
