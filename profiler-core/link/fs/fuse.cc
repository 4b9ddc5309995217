#include "profiler-core/link/fs/fuse.h"

namespace iopro::link {
namespace {

// A thread that makes more calls and waits than this is no longer working on its request.
constexpr std::size_t kMaxPerRequest = 65536;

}  // namespace

// The request is for the thread's innermost operation, or for the dirty pages that it writes back.
void Fuse::sent(Thread& thread, FuseKey key) {
  const Frame* operation = thread.operation();
  const Work* writeback = thread.innermost_work_in_call(&Work::is<work::Repack>);
  if (operation == nullptr && writeback == nullptr) return;
  const Frame* vfs = thread.vfs_operation();
  PendingRequest& request = live_[key] = {};
  Op& row =
      request.row = {.vfs = vfs != nullptr ? vfs->id : OpId::none, .type = OpType{IOPRO_OP_SERVE}};
  if (writeback != nullptr &&
      (operation == nullptr || &thread.frames[writeback->frame_index] > operation)) {
    const auto [inode, range] = *writeback->as<work::Repack>();
    row.target = files_.target(inode);
    row.offset = range.from;
    row.size = range.size();
    request.inode = inode;
    request.range = range;
    request.writes = true;
  } else {
    row.target = operation->target;
    row.offset = operation->offset;
    row.size = operation->size;
    request.inode = operation->inode;
    request.range = operation->range();
    const bool cached = operation->kind == FrameKind::cache;
    request.reads = cached ? operation->op == IOPRO_CACHE_FILL : operation->op == IOPRO_OP_READ;
    request.writes = !cached && operation->op == IOPRO_OP_WRITE;
  }
  if (!thread.calls.empty()) request.call = thread.calls.back();
  request.client = attribution_.first_owner(thread);
}

void Fuse::taken(FuseKey key, Tid daemon) {
  if (live_.contains(key)) {
    serving_[daemon] = key;
  } else {
    serving_.erase(daemon);
  }
}

Fuse::PendingRequest* Fuse::served_by(const Thread& thread) {
  const auto serving = serving_.find(thread.tid);
  if (serving == serving_.end()) return nullptr;
  const auto found = live_.find(serving->second);
  if (found != live_.end() &&
      found->second.served.size() + found->second.spans.size() < kMaxPerRequest) {
    return &found->second;
  }
  serving_.erase(serving);
  return nullptr;
}

void Fuse::wait_ended(const Thread& thread, const Waiter& waiter) {
  if (PendingRequest* request = served_by(thread)) {
    request->spans.insert(request->spans.end(), waiter.spans.begin(), waiter.spans.end());
  }
}

void Fuse::call_returning(const Thread& thread, std::int32_t result) {
  const LiveCall* call = thread.call();
  PendingRequest* request = call != nullptr ? served_by(thread) : nullptr;
  if (request == nullptr) return;
  Op& row = request->served.emplace_back(request->row);
  row.call = call->row.id;
  row.actor = call->row.actor;
  row.start = call->row.start;
  row.end = context_.now;
  const Bytes moved = call->traits.transfers ? std::max(result, 0) : 0;
  request->services.push_back({row.call, row.actor, request->client.call, request->client.actor,
                               call->reads ? moved : 0, call->writes ? moved : 0});
  const bool same_direction = (request->reads && call->reads) || (request->writes && call->writes);
  if (same_direction && result > 0 &&
      (request->lower_files.empty() || request->lower_files.back() != call->row.target)) {
    request->lower_files.push_back(call->row.target);
  }
}

void Fuse::write_links(FuseKey key, PendingRequest& request) {
  if ((context_.wants & kWantOps) != 0) {
    for (Op& row : request.served) {
      row.id = next(context_.last_fs_op);
      context_.sink.fs_op(row);
    }
  }
  for (const Service& row : request.services) context_.sink.service(row);
  const FileId upper = request.row.target.file;
  if (!request.lower_files.empty() && upper != FileId::none) {
    // A daemon that spreads a request over several files has no single lower file.
    const Target lower = request.lower_files.size() == 1 ? request.lower_files.front() : Target{};
    context_.catalog.files[upper].lower = lower.file;
    if (request.call && request.call->row.target.file == upper) {
      request.call->row.other_path = lower.path;
    }
  }
  wait_queues_.begin_completion(request.spans, nullptr);
  wait_queues_.notify(WaitChannel::fuse_request(key));
  if (request.reads || request.writes)
    wait_queues_.notify(WaitChannel::pages(request.inode, request.range));
}

void Fuse::answered(FuseKey key, Tid daemon) {
  auto found = live_.extract(key);
  if (found.empty()) return;
  PendingRequest& request = found.mapped();
  const auto serving = serving_.find(daemon);
  if (serving != serving_.end() && serving->second == key) {
    serving_.erase(serving);
    write_links(key, request);
  }
  // Until now, those who wait for its pages were waiting for the daemon.
  if (request.reads || request.writes) wait_queues_.pages_released(request.inode, request.range);
}

void Fuse::clear() {
  live_.clear();
  serving_.clear();
}

void Fuse::keep(IdsInUse& ids) const {
  for (const auto& [key, request] : live_) {
    ids.keep(request.row.target, request.client);
    for (const Op& row : request.served) ids.keep(row.actor);
    for (const Target file : request.lower_files) ids.keep(file);
  }
}

}  // namespace iopro::link
