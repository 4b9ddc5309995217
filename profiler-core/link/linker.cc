#include "profiler-core/link/linker.h"

#include "profiler-core/link/handlers/frames.h"
#include "profiler-core/link/handlers/submissions.h"
#include "profiler-core/link/lookahead.h"
#include "profiler-core/link/tasks/slow_calls.h"
#include "profiler-core/link/tasks/threads.h"
#include "profiler-core/sources/log/format.h"

namespace iopro {
namespace link {
namespace {

class Linker final : public EventConsumer {
 public:
  explicit Linker(Sink& sink) : context_(sink) {}

  void begin(const iopro_log_header& header, const Source& source) override;
  void clock(double ns_per_tick) override { context_.ns_per_tick = ns_per_tick; }
  void events(std::span<const Event> batch) override;
  void gap(const Gap& gap) override;
  void idle(Nanos time) override { context_.sink.idle(time); }
  void finish(Summary summary) override;

 private:
  [[gnu::always_inline]] inline void handle(const Event& event);
  void stray(const Event& event);
  void switch_thread(const Event& event);
  void dirty(Thread& thread, const Event& event);
  void item(Thread& thread, const Event& event);
  void handoff(const Event& event);
  void commit_wanted(Thread& thread, const Event& event);
  void thread_action(const Thread& thread, const Event& event, char action, BlockAction row);
  void passed(const Event& event, const LiveRequest* request, Layer layer);
  void gone(const Event& event);
  void close_everything();

  // In the order in which they need each other: each pool outlives those who hold its objects.
  Context context_;
  Devices devices_{context_};
  Paths paths_{context_};
  Renames renames_{context_};
  Files files_{context_, devices_, paths_, renames_};
  Overwrites overwrites_;
  DirtyData dirty_{context_, files_, overwrites_};
  Readahead readahead_{context_};
  CacheOps cache_ops_{context_, readahead_};
  Waiters waiters_{context_};
  Journals journals_{context_, devices_, waiters_};
  Causes causes_{context_, overwrites_};
  Bios bios_{context_, devices_, waiters_, causes_};
  Requests requests_{context_, devices_, bios_, waiters_, causes_};
  Accountant accountant_{context_};
  Calls calls_{context_, accountant_, waiters_, renames_};
  Blame blame_{context_};
  Items items_{context_};
  Checkpoints checkpoints_{context_, devices_, waiters_};
  Handoffs handoffs_{context_, files_, waiters_, blame_};
  Roles roles_{context_, devices_,    dirty_, journals_, bios_,        requests_,
               waiters_, accountant_, blame_, items_,    checkpoints_, handoffs_};
  Frames frames_{context_, paths_, files_, renames_, calls_, accountant_, cache_ops_, roles_};
  Parts parts_{context_,  files_,     dirty_, journals_, bios_,
               requests_, cache_ops_, blame_, items_,    checkpoints_};
  Threads threads_{context_};
  SlowCalls slow_calls_{context_, threads_, files_, calls_, accountant_};
  Lookahead lookahead_{threads_, paths_, files_};
  Pieces pieces_;
};

template <std::size_t kSize>
std::string text_of(const char (&field)[kSize]) {
  return {field, strnlen(field, kSize)};
}

void Linker::begin(const iopro_log_header& header, const Source& source) {
  const bool has_realtime = header.start_realtime_ns != 0;
  context_.catalog.info = {source,
                           header.version,
                           text_of(header.host),
                           text_of(header.kernel),
                           text_of(header.machine),
                           header.cpus,
                           static_cast<Nanos>(header.start_ns),
                           has_realtime ? static_cast<Nanos>(header.start_realtime_ns) : kNone};
  context_.now = context_.catalog.info.start;
  if (std::has_single_bit(header.page_size) && header.page_size >= kSectorBytes) {
    context_.page_size = header.page_size;
  }
  context_.layers_off = header.layers_off;
  bios_.codes.learn(header);
  calls_.learn(header);
  context_.sink.begin(context_.catalog);
}

void Linker::dirty(Thread& thread, const Event& event) {
  const auto facts = event.as<iopro_range>();
  const Range range = Range::of(facts.offset, std::min<std::uint64_t>(facts.size, 1ULL << 32));
  if (range.empty()) return;
  const Frame* operation = thread.operation();
  // A write or a fault says more exactly what it dirties.
  if (event.arg == IOPRO_DIRTY_REWRITE &&
      (dirty_.has_writers(facts.object, range) ||
       (operation != nullptr && operation->is(FrameKind::fs, IOPRO_OP_MKWRITE) &&
        operation->object == facts.object && operation->range().overlaps(range)))) {
    return;
  }
  const bool own = operation != nullptr && operation->object == facts.object;
  const Target file = own ? operation->target : files_.target(facts.object);
  pieces_.clear();
  blame_.file_bytes(thread, file, range,
                    event.arg == IOPRO_DIRTY_FAULT ? Via::mmap : Via::writeback, pieces_);
  dirty_.write(facts.object, range.from, pieces_);
  if (event.arg == IOPRO_DIRTY_COPY) files_.written(file.file, range.to);
  cache_ops_.dirtied(thread, facts.object, file, range);
}

void Linker::item(Thread& thread, const Event& event) {
  const auto facts = event.as<iopro_item>();
  switch (event.arg) {
    case IOPRO_ITEM_CHANGED: {
      const Owners owners = blame_.owners(thread);
      // When a lazy timestamp falls due, the kernel only passes on a change that has its owners.
      const Frame* work = Blame::work(thread).first;
      if (work != nullptr && work->arg == IOPRO_WORK_KERNEL && items_.has(facts)) return;
      items_.change(facts, owners, Items::Change::to_be_written);
      return checkpoints_.join(facts.device, facts.value, owners);
    }
    case IOPRO_ITEM_NOTED:
      return items_.change(facts, blame_.owners(thread), Items::Change::noted);
    case IOPRO_ITEM_FORGOTTEN:
      return items_.forget(facts);
    case IOPRO_ITEM_JOINED:
      return checkpoints_.join(facts.device, facts.value, blame_.owners(thread));
    case IOPRO_ITEM_FILLED:
      return checkpoints_.fill_log(thread, facts, blame_.owners(thread).charges.front());
    case IOPRO_ITEM_COMMITTED:
      return checkpoints_.end(facts.device, facts.value);
    case IOPRO_ITEM_FLUSHING:
      return items_.queue_flush(facts);
    default:
      return;
  }
}

void Linker::handoff(const Event& event) {
  const auto facts = event.as<iopro_handoff>();
  if (event.arg == IOPRO_HANDOFF_TAKEN) return handoffs_.taken(facts);
  if (event.arg == IOPRO_HANDOFF_ANSWERED) return handoffs_.answered(facts);
  Thread* thread = threads_.on(event.cpu);
  if (event.arg == IOPRO_HANDOFF_SENT && thread != nullptr) handoffs_.sent(*thread, facts.id);
}

void Linker::commit_wanted(Thread& thread, const Event& event) {
  const LiveCall* call = thread.call();
  const bool syncs = call != nullptr && call->syncs;
  // Whichever call first finds a transaction too old starts its commit, in place of the timer.
  if (event.arg != 0 && !syncs) return journals_.due(event.as<iopro_transaction>());
  journals_.wanted(event.as<iopro_transaction>(), syncs ? CommitReason::sync : CommitReason::forced,
                   blame_.owners(thread));
}

void Linker::thread_action(const Thread& thread, const Event& event, char action, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = event.time;
  row.cpu = event.cpu;
  row.actor = thread.actor;
  row.action = action;
  context_.sink.block_action(row);
}

// A call is in the block layer or a driver while its CPU handles its request there.
void Linker::passed(const Event& event, const LiveRequest* request, Layer layer) {
  Thread* thread = threads_.on(event.cpu);
  if (request == nullptr || thread == nullptr || thread->calls.empty() ||
      thread->frames.back().kind == FrameKind::wait || request->call != thread->call_id()) {
    return;
  }
  frames_.descend(*thread, layer);
}

void Linker::gone(const Event& event) {
  const Key key = event.as<iopro_id>().id;
  if (event.arg == IOPRO_GONE_THREAD) {
    Thread* thread = threads_.find(key);
    if (thread == nullptr) return;
    // exit() never returns.
    if (!thread->calls.empty()) frames_.leave_call(*thread, 0);
    frames_.abandon(*thread);
    threads_.forget(key);
  } else if (event.arg == IOPRO_GONE_NAME) {
    paths_.forget_name(key);
  } else if (event.arg == IOPRO_GONE_INODE || event.arg == IOPRO_GONE_DELETED_INODE) {
    dirty_.forget(key);
    items_.forget_inode(key);
    readahead_.wasted(key, {0, kFarthest});
    files_.forget(key, event.arg == IOPRO_GONE_DELETED_INODE);
  } else if (event.arg == IOPRO_GONE_REFUSED_REQUEST) {
    requests_.refused(key);
  } else if (event.arg == IOPRO_GONE_FAILED_OVER_REQUEST) {
    requests_.failed_over(event);
  }
}

void Linker::switch_thread(const Event& event) {
  frames_.check_depth(threads_.switch_to(event.cpu, event.as<iopro_id>().id), event.arg);
}

// A thread's event, on a CPU whose thread the log has not told.
void Linker::stray(const Event& event) {
  if (event.type == IOPRO_EV_SWITCH) return switch_thread(event);
  if (event.type == IOPRO_EV_BIO) return parts_.submit(nullptr, event);
  if (event.type == IOPRO_EV_REQUEST) return parts_.request(nullptr, event);
  ++context_.counters.events_without_start;
}

// One switch for all: with many CPUs in a log, each test of the type is a branch that is missed.
void Linker::handle(const Event& event) {
  context_.now = event.time;
  Thread* thread = threads_.on(event.cpu);
  if (thread == nullptr && belongs_to_thread(event.type)) return stray(event);
  switch (event.type) {
    case IOPRO_EV_SWITCH:
      return switch_thread(event);
    case IOPRO_EV_CALL:
      return frames_.call(*thread, event.as<iopro_call>());
    case IOPRO_EV_IO_CALL: {
      const auto facts = event.as<iopro_io_call>();
      frames_.call(*thread, {facts.age, facts.type, facts.fd, 0});
      return frames_.enter(*thread, FrameKind::vfs, event.arg,
                           {facts.subject, facts.offset, facts.size});
    }
    case IOPRO_EV_RETURN:
      if (handoffs_.any()) handoffs_.returning(*thread, event.as<iopro_result>().result);
      return frames_.leave_call(*thread, event.as<iopro_result>().result);
    case IOPRO_EV_SUBJECT:
      return frames_.subject(*thread, event.arg, event.as<iopro_subject>());
    case IOPRO_EV_VFS:
      return frames_.enter(*thread, FrameKind::vfs, event.arg, event.as<iopro_enter>());
    case IOPRO_EV_VFS_SAME:
      return frames_.enter_same(*thread, FrameKind::vfs, event.arg);
    case IOPRO_EV_FS:
      return frames_.enter(*thread, FrameKind::fs, event.arg, event.as<iopro_enter>());
    case IOPRO_EV_FS_SAME:
      return frames_.enter_same(*thread, FrameKind::fs, event.arg);
    case IOPRO_EV_CACHE:
      return frames_.enter(*thread, FrameKind::cache, event.arg, event.as<iopro_enter>());
    case IOPRO_EV_CACHE_SAME:
      return frames_.enter_same(*thread, FrameKind::cache, event.arg);
    case IOPRO_EV_WORK:
      return frames_.work(*thread, event.arg, event.as<iopro_range>());
    case IOPRO_EV_WAIT:
      if (event.arg == IOPRO_WAIT_TAG) {
        thread_action(*thread, event, 'S', {.extent = thread->last_bio});
      }
      return frames_.wait(*thread, wait_kind(event.arg), event.as<iopro_range>());
    case IOPRO_EV_WAIT_DIRECT:
      return frames_.wait(*thread, WaitKind::direct, {});
    case IOPRO_EV_LEAVE:
      return frames_.leave(*thread, event.arg);
    case IOPRO_EV_LEAVE_READ:
      return frames_.leave(*thread, event.arg, std::max(event.as<iopro_result>().result, 0));
    case IOPRO_EV_APPEND:
      return frames_.append(*thread, bounded(event.as<iopro_offset>().value));
    case IOPRO_EV_DIRTY:
      return dirty(*thread, event);
    case IOPRO_EV_DROP: {
      const auto facts = event.as<iopro_range>();
      const Range range = Range::of(facts.offset, facts.size);
      readahead_.wasted(facts.object, range);
      return dirty_.drop(facts.object, range, thread->call_id());
    }
    case IOPRO_EV_CHANGE:
      return journals_.change(event.as<iopro_change>(), Detail{event.arg}, blame_.owners(*thread));
    case IOPRO_EV_COMMIT_WANTED:
      return commit_wanted(*thread, event);
    case IOPRO_EV_FILE_PART:
      frames_.descend(*thread, kInItsFrame);
      return parts_.file_part(*thread, event);
    case IOPRO_EV_META_PART:
      frames_.descend(*thread, kInItsFrame);
      return parts_.meta_part(event);
    case IOPRO_EV_JOURNAL_PART:
      frames_.descend(*thread, kInItsFrame);
      return parts_.journal_part(*thread, event);
    case IOPRO_EV_ITEM:
      return item(*thread, event);
    case IOPRO_EV_ITEM_PART:
      frames_.descend(*thread, kInItsFrame);
      return parts_.item_part(*thread, event);
    case IOPRO_EV_ADDRESS:
      if (event.arg == IOPRO_ADDRESS_RESULT) thread->wide_result = event.as<std::int64_t>();
      if (event.arg == IOPRO_ADDRESS_DAX)
        Frames::locate(*thread, bounded(event.as<iopro_offset>().value));
      return;
    case IOPRO_EV_BIO:
      if ((event.arg & IOPRO_BIO_INTERRUPT) != 0) return parts_.submit(nullptr, event);
      frames_.submit(*thread);
      return parts_.submit(thread, event);
    case IOPRO_EV_REQUEST:
      return parts_.request((event.arg & IOPRO_REQUEST_INTERRUPT) != 0 ? nullptr : thread, event);
    case IOPRO_EV_UNPLUG:
      frames_.descend(*thread, Layer::block);
      return thread_action(
          *thread, event, event.arg != 0 ? 'T' : 'U',
          {.extent = {.device = thread->last_bio.device}, .value = event.as<iopro_id>().id});
    case IOPRO_EV_MARK:
      return context_.sink.mark({event.time, thread->actor, std::string(event.tail<iopro_text>())});
    case IOPRO_EV_BIO_LINK:
      return bios_.link(event);
    case IOPRO_EV_BIO_END:
      return bios_.end(event);
    case IOPRO_EV_BIO_REQUEST: {
      const LiveRequest* request = requests_.begin_from_bio(event);
      // A request that waits in a plug leaves its thread to go on above.
      if ((event.arg & IOPRO_REQUEST_PLUGS) != 0) passed(event, request, kInItsFrame);
      return;
    }
    case IOPRO_EV_JOIN:
      return passed(event, requests_.join(event), kInItsFrame);
    case IOPRO_EV_INSERT:
      return passed(event, requests_.insert(event), Layer::block);
    case IOPRO_EV_ISSUE:
      return passed(event, requests_.issue(event), Layer::driver);
    case IOPRO_EV_REQUEUE:
      return passed(event, requests_.requeue(event), Layer::block);
    case IOPRO_EV_REQUEST_END:
      // Where the driver completes inline, the thread now returns from it.
      passed(event, requests_.find_if_live(event.as<iopro_id>().id), kInItsFrame);
      return requests_.end(event);
    case IOPRO_EV_SEND:
      return requests_.send(event);
    case IOPRO_EV_STAGE:
      return requests_.stage(event);
    case IOPRO_EV_PUBLISH:
      return requests_.publish(event);
    case IOPRO_EV_DONE:
      return requests_.done(event);
    case IOPRO_EV_STATUS:
      return requests_.status(event);
    case IOPRO_EV_FINGERPRINTS:
      return requests_.fingerprints(event);
    case IOPRO_EV_ASYNC_END:
      return calls_.end_async(event.as<iopro_async_end>());
    case IOPRO_EV_FORGET_BLOCK:
      return journals_.forget(event.as<iopro_change>());
    case IOPRO_EV_CONVERTING:
      return parts_.converting(event);
    case IOPRO_EV_HANDOFF:
      return handoff(event);
    case IOPRO_EV_THREAD:
      return threads_.announce(event);
    case IOPRO_EV_CGROUP:
      return threads_.announce_cgroup(event);
    case IOPRO_EV_NAME:
      return paths_.announce_name(event);
    case IOPRO_EV_MOUNT:
      return paths_.announce_mount(event.as<iopro_mount>());
    case IOPRO_EV_INODE:
      return files_.announce(event);
    case IOPRO_EV_DEVICE:
      return devices_.announce(event);
    case IOPRO_EV_DEVICE_UNDER: {
      const auto [upper, lower] = event.as<iopro_pair>();
      const DeviceId above = devices_[upper];
      return devices_.stack(above, devices_[lower]);
    }
    case IOPRO_EV_SLOW_CALL:
      return slow_calls_.fired(event);
    case IOPRO_EV_PLACED:
      if (event.arg == IOPRO_PLACED_BIO) bios_.place(event.as<iopro_placed>());
      if (event.arg == IOPRO_PLACED_REQUEST) requests_.place(event.as<iopro_placed>());
      return;
    case IOPRO_EV_GONE:
      return gone(event);
    default:
      return;
  }
}

void Linker::events(std::span<const Event> batch) {
  for (std::size_t at = 0; at < batch.size(); ++at) {
    lookahead_.prefetch(batch, at);
    handle(batch[at]);
  }
}

void Linker::close_everything() {
  for (Thread* thread : threads_.all()) frames_.abandon(*thread);
  threads_.clear();
  calls_.clear();
  requests_.clear();
  bios_.clear();
  journals_.clear();
  items_.clear();
  checkpoints_.clear();
  handoffs_.clear();
  readahead_.clear();
}

void Linker::gap(const Gap& gap) {
  context_.now = std::max(context_.now, gap.start);
  close_everything();
  if (gap.end != kNone) {
    dirty_.clear();
    paths_.clear();
    files_.gap(gap.reason != GapReason::damaged);
    context_.after_gap = true;
  }
  context_.sink.gap(gap);
}

void Linker::finish(Summary summary) {
  Counters& counters = context_.counters;
  counters.metadata_still_dirty = journals_.owed() + items_.owed();
  close_everything();
  renames_.finish();
  counters.bytes_still_dirty = dirty_.level();
#define IOPRO_COUNTER_STAT(name) summary.stats.push_back({#name, counters.name});
  IOPRO_COUNTERS(IOPRO_COUNTER_STAT)
  context_.sink.finish(summary);
}

}  // namespace
}  // namespace link

std::unique_ptr<EventConsumer> make_linker(Sink& sink) {
  return std::make_unique<link::Linker>(sink);
}

}  // namespace iopro
