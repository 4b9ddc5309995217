#include "profiler-core/link/fs/fuse.h"

namespace iopro::link {
namespace {

// A thread that does more than this has left the request lying.
constexpr std::size_t kMostPerRequest = 65536;

}  // namespace

void Handoffs::sent(Thread& thread, Key id) {
  const Frame* frame = thread.innermost([](const Frame& each) {
    return each.is_operation() || each.is(FrameKind::work, IOPRO_WORK_REPACK);
  });
  if (frame == nullptr) return;
  const bool repacked = frame->kind == FrameKind::work;
  const bool cached = frame->kind == FrameKind::cache;
  const Frame* vfs =
      thread.innermost([](const Frame& each) { return each.kind == FrameKind::vfs; });
  Handoff& handoff = live_[id] = {};
  handoff.row = {.vfs = vfs != nullptr ? vfs->id : OpId::none,
                 .type = OpType{IOPRO_OP_SERVE},
                 .target = repacked ? files_.target(frame->object) : frame->target,
                 .offset = frame->offset,
                 .size = frame->size};
  handoff.inode = frame->object;
  handoff.range = frame->range();
  if (!thread.calls.empty()) handoff.call = thread.calls.back();
  handoff.client = blame_.owners(thread).charges.front();
  handoff.reads =
      cached ? frame->arg == IOPRO_CACHE_FILL : !repacked && frame->arg == IOPRO_OP_READ;
  handoff.writes = repacked || (!cached && frame->arg == IOPRO_OP_WRITE);
}

void Handoffs::taken(const iopro_handoff& facts) {
  if (live_.contains(Key{facts.id})) {
    serving_[Key{facts.tid}] = facts.id;
  } else {
    serving_.erase(Key{facts.tid});
  }
}

Handoffs::Handoff* Handoffs::served_by(const Thread& thread) {
  const auto serving = serving_.find(thread.tid);
  if (serving == serving_.end()) return nullptr;
  const auto found = live_.find(serving->second);
  if (found != live_.end() &&
      found->second.served.size() + found->second.stages.size() < kMostPerRequest) {
    return &found->second;
  }
  serving_.erase(serving);
  return nullptr;
}

void Handoffs::waited(const Thread& thread, const Waiter& waiter) {
  if (Handoff* handoff = served_by(thread)) {
    handoff->stages.insert(handoff->stages.end(), waiter.stages.begin(), waiter.stages.end());
  }
}

void Handoffs::returning(const Thread& thread, std::int32_t result) {
  const LiveCall* call = thread.call();
  Handoff* handoff = call != nullptr ? served_by(thread) : nullptr;
  if (handoff == nullptr) return;
  Op& row = handoff->served.emplace_back(handoff->row);
  row.call = call->row.id;
  row.actor = call->row.actor;
  row.start = call->row.start;
  row.end = context_.now;
  const Bytes moved = call->traits.transfers ? std::max(result, 0) : 0;
  handoff->services.push_back({row.call, row.actor, handoff->client.call, handoff->client.actor,
                               call->reads ? moved : 0, call->writes ? moved : 0});
  const bool same_way = (handoff->reads && call->reads) || (handoff->writes && call->writes);
  if (same_way && result > 0 &&
      (handoff->beneath.empty() || handoff->beneath.back() != call->row.target)) {
    handoff->beneath.push_back(call->row.target);
  }
}

void Handoffs::confirm(Key id, Handoff& handoff) {
  if ((context_.wants & kWantOps) != 0) {
    for (Op& row : handoff.served) {
      row.id = next(context_.last_fs_op);
      context_.sink.fs_op(row);
    }
  }
  for (const Service& row : handoff.services) context_.sink.service(row);
  const FileId upper = handoff.row.target.file;
  if (!handoff.beneath.empty() && upper != FileId::none) {
    // A daemon that spreads a request over several files has no one file beneath.
    const Target lower = handoff.beneath.size() == 1 ? handoff.beneath.front() : Target{};
    context_.catalog.files[upper].lower = lower.file;
    if (handoff.call && handoff.call->row.target.file == upper) {
      handoff.call->row.other_path = lower.path;
    }
  }
  waiters_.begin_offer(handoff.stages, {});
  waiters_.offer({Topic::handoff, id});
  if (handoff.reads || handoff.writes) waiters_.offer({Topic::pages, handoff.inode, handoff.range});
}

void Handoffs::answered(const iopro_handoff& facts) {
  auto found = live_.extract(Key{facts.id});
  if (found.empty()) return;
  Handoff& handoff = found.mapped();
  const auto serving = serving_.find(Key{facts.tid});
  if (serving != serving_.end() && serving->second == facts.id) {
    serving_.erase(serving);
    confirm(facts.id, handoff);
  }
  // Until now, those who wait for its pages were waiting for the daemon.
  if (handoff.reads || handoff.writes) waiters_.converted(handoff.inode, handoff.range);
}

void Handoffs::clear() {
  live_.clear();
  serving_.clear();
}

}  // namespace iopro::link
