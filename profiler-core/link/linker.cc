#include "profiler-core/link/linker.h"

#include "profiler-core/link/cache/page_cache.h"
#include "profiler-core/link/handlers/frames.h"
#include "profiler-core/link/handlers/stacked_io.h"
#include "profiler-core/link/handlers/submissions.h"
#include "profiler-core/link/lookahead.h"
#include "profiler-core/link/renewal.h"
#include "profiler-core/link/stacks/stacks.h"
#include "profiler-core/link/tasks/slow_calls.h"
#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/header.h"

namespace iopro {
namespace link {
namespace {

// Owns the parts of the linker, decodes each event, and hands it to the part that it is for.
class Linker final : public EventConsumer {
 public:
  Linker(Sink& sink, LinkerOptions options) : options_(std::move(options)), context_(sink) {}

  void coverage(const Coverage& coverage) override {
    context_.catalog.info.coverage.recorder = coverage.recorder;
    merge(context_.catalog.info.coverage, coverage);
    stacks_.log_began();
  }
  void begin(const iopro_log_header& header, const Source& source) override;
  void clock(double ns_per_tick) override { context_.ns_per_tick = ns_per_tick; }
  void events(std::span<const Event> batch) override;
  void gap(const Gap& gap) override;
  void idle(Nanos time) override {
    context_.sink.idle(time);
    context_.ask_sink_again();
  }
  void finish(Summary summary) override;

 private:
  [[gnu::always_inline]] inline void handle(const Event& event);
  void handle_without_thread(const Event& event);
  void switch_thread(const Event& event);
  void handle_fuse_step(Thread* thread, const Event& event);
  void handle_gone(const Event& event);
  void end_thread(Tid tid);
  void forget_inode(InodeKey inode, bool deleted);
  template <typename Part>
  void add_part(Thread& thread, const Event& event);
  void note_layer(Thread* thread, const LiveRequest* request, Layer layer);
  void write_unfinished();
  std::vector<std::uint32_t> inodes_in_use() const;
  std::size_t sweepable() const;
  [[gnu::noinline]] void sweep();

  // Less growth than this is not worth a sweep.
  static constexpr std::size_t kLeastGrowth = 32768;
  LinkerOptions options_;
  std::size_t next_sweep_ = kLeastGrowth;  // at this sweepable()

  // Each member uses only those before it. So every pool outlives those who hold its objects.
  Context context_;

  Devices devices_{context_};
  Paths paths_{context_};
  Renames renames_{context_};
  Files files_{context_, devices_, paths_, renames_};

  Overwrites overwrites_;
  CauseWriter causes_{context_, overwrites_};

  WaitQueues wait_queues_{context_};
  Accountant accountant_{context_};

  Calls calls_{context_, accountant_, wait_queues_, renames_};
  Processes processes_{context_.catalog};
  Threads threads_{context_, processes_};
  Stacks stacks_{context_, threads_};
  Attribution attribution_{context_};
  SlowCalls slow_calls_{context_, threads_, files_, calls_, accountant_};

  DirtyData dirty_{context_, files_, overwrites_};
  Readahead readahead_{context_};
  CacheOps cache_ops_{context_, readahead_};
  PageCache page_cache_{files_, attribution_, dirty_, cache_ops_, readahead_};

  BlockLayer block_{context_, devices_, wait_queues_, causes_};
  FileSystems file_systems_{context_, devices_, files_, wait_queues_, attribution_};
  Culprits culprits_{
      context_, files_, threads_, dirty_, block_, wait_queues_, file_systems_.jbd2()};

  Operations operations_{context_, files_, calls_, cache_ops_};
  WorkFrames works_{context_, dirty_, block_.requests, wait_queues_, file_systems_};
  WaitFrames waits_{context_, wait_queues_, calls_, cache_ops_, block_, file_systems_, culprits_};
  Frames frames_{context_, calls_, operations_, works_, waits_, culprits_.locks};
  FileParts file_parts_{files_, attribution_, dirty_, cache_ops_};
  Submissions submissions_{context_,    attribution_,  block_,
                           file_parts_, file_systems_, culprits_.held_bios};

  Lookahead lookahead_{threads_, paths_, files_};
  Renewal renewal_{options_, paths_, files_, threads_};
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
                           has_realtime ? static_cast<Nanos>(header.start_realtime_ns) : kNone,
                           context_.catalog.info.coverage};
  context_.now = context_.catalog.info.start;
  if (std::has_single_bit(header.page_size) && header.page_size >= kSectorBytes) {
    context_.page_size = header.page_size;
  }
  block_.codes.read_header(header);
  calls_.read_header(header);
  stacks_.read_header(header);
  context_.sink.begin(context_.catalog);
}

void Linker::handle_fuse_step(Thread* thread, const Event& event) {
  const auto [id, daemon] = event.as<iopro_handoff>();
  Fuse& fuse = file_systems_.fuse();
  if (event.arg == IOPRO_HANDOFF_SENT && thread != nullptr) fuse.sent(*thread, FuseKey{id});
  if (event.arg == IOPRO_HANDOFF_TAKEN) fuse.taken(FuseKey{id}, Tid{daemon});
  if (event.arg == IOPRO_HANDOFF_ANSWERED) fuse.answered(FuseKey{id}, Tid{daemon});
}

// A thread that fills a bio has come back from the block layer, if it was there.
template <typename Part>
void Linker::add_part(Thread& thread, const Event& event) {
  frames_.set_layer_below(thread, kInOwnFrame);
  submissions_.add_part(thread, Part::decode(event));
}

// A request's events may come from any context. If this one comes from the CPU on which the
// request's own call is running, it shows which layer that call is in.
void Linker::note_layer(Thread* thread, const LiveRequest* request, Layer layer) {
  if (!context_.tracks_latency || request == nullptr || thread == nullptr ||
      thread->call() == nullptr || thread->frames.back().kind == FrameKind::wait ||
      request->call != thread->call_id()) {
    return;
  }
  frames_.set_layer_below(*thread, layer);
}

void Linker::end_thread(Tid tid) {
  Thread* thread = threads_.find(tid);
  if (thread == nullptr) return;
  // exit() has no RETURN event.
  if (!thread->calls.empty()) frames_.leave_call(*thread, 0);
  frames_.abandon(*thread);
  threads_.forget(tid);
  stacks_.forget(tid);
}

void Linker::forget_inode(InodeKey inode, bool deleted) {
  dirty_.forget(inode);
  file_systems_.forget_inode(inode);
  readahead_.wasted(inode, kAllBytes);
  files_.forget(inode, deleted);
}

void Linker::handle_gone(const Event& event) {
  switch (event.arg) {
    case IOPRO_GONE_THREAD:
      return end_thread(key_of<Tid>(event));
    case IOPRO_GONE_NAME:
      return paths_.forget_name(key_of<NameKey>(event));
    case IOPRO_GONE_INODE:
    case IOPRO_GONE_DELETED_INODE:
      return forget_inode(key_of<InodeKey>(event), event.arg == IOPRO_GONE_DELETED_INODE);
    case IOPRO_GONE_REFUSED_REQUEST:
      return block_.requests.refused(key_of<RequestKey>(event));
    case IOPRO_GONE_FAILED_OVER_REQUEST:
      return block_.requests.failed_over(key_of<RequestKey>(event));
    default:
      return;
  }
}

void Linker::switch_thread(const Event& event) {
  frames_.check_depth(threads_.switch_to(event.cpu, key_of<Tid>(event)), event.arg);
}

// Handles a thread's event on a CPU for which the log has not yet said which thread it runs.
void Linker::handle_without_thread(const Event& event) {
  if (event.type == IOPRO_EV_SWITCH) return switch_thread(event);
  if (event.type == IOPRO_EV_BIO) return submissions_.submit_bio(nullptr, BioEvent::decode(event));
  if (event.type == IOPRO_EV_REQUEST)
    return submissions_.submit_request(nullptr, RequestEvent::decode(event));
  ++context_.counters.events_without_start;
}

// This is one switch on purpose. The events of many CPUs are interleaved, so every further test of
// the type would be another mispredicted branch.
void Linker::handle(const Event& event) {
  context_.now = event.time;
  context_.cpu = event.cpu;
  Thread* thread = threads_.on(event.cpu);
  if (thread == nullptr && belongs_to_thread(event.type)) return handle_without_thread(event);
  Requests& requests = block_.requests;
  switch (event.type) {
    // Calls and frames
    case IOPRO_EV_SWITCH:
      return switch_thread(event);
    case IOPRO_EV_CALL:
      frames_.enter_call(*thread, CallEvent::decode(event.as<iopro_call>()));
      return stacks_.call_began(*thread, event.as<iopro_call>().type);
    case IOPRO_EV_IO_CALL: {
      const auto call = event.as<iopro_io_call>();
      frames_.enter_call(*thread, {call.age, call.type, call.fd});
      stacks_.call_began(*thread, call.type);
      return frames_.enter_operation(
          *thread, FrameKind::vfs, event.arg,
          OperationEvent::decode({call.subject, call.offset, call.size}));
    }
    case IOPRO_EV_RETURN: {
      const std::int32_t result = event.as<iopro_result>().result;
      if (Fuse& fuse = file_systems_.fuse(); fuse.any_serving())
        fuse.call_returning(*thread, result);
      return frames_.leave_call(*thread, result);
    }
    case IOPRO_EV_ASYNC_END: {
      const auto [id, result] = event.as<iopro_async_end>();
      return calls_.end_async(AsyncKey{id}, result);
    }
    case IOPRO_EV_SLOW_CALL:
      return slow_calls_.fired(event);
    case IOPRO_EV_SUBJECT:
      return frames_.name_subject(*thread, SubjectRole{event.arg},
                                  file_key(event.as<iopro_subject>()));
    case IOPRO_EV_VFS:
      return frames_.enter_operation(*thread, FrameKind::vfs, event.arg,
                                     OperationEvent::decode(event.as<iopro_enter>()));
    case IOPRO_EV_VFS_SAME:
      return frames_.enter_same_operation(*thread, FrameKind::vfs, event.arg);
    case IOPRO_EV_FS:
      return frames_.enter_operation(*thread, FrameKind::fs, event.arg,
                                     OperationEvent::decode(event.as<iopro_enter>()));
    case IOPRO_EV_FS_SAME:
      return frames_.enter_same_operation(*thread, FrameKind::fs, event.arg);
    case IOPRO_EV_CACHE:
      return frames_.enter_operation(*thread, FrameKind::cache, event.arg,
                                     OperationEvent::decode(event.as<iopro_enter>()));
    case IOPRO_EV_CACHE_SAME:
      return frames_.enter_same_operation(*thread, FrameKind::cache, event.arg);
    case IOPRO_EV_WORK:
      return frames_.enter_work(*thread, decode_work(event));
    case IOPRO_EV_WAIT:
      if (event.arg == IOPRO_WAIT_TAG) block_.write_sleep(thread->actor, thread->last_bio);
      return frames_.enter_wait(*thread, WaitEvent::decode(event));
    case IOPRO_EV_WAIT_DIRECT:
      return frames_.enter_wait(*thread, {WaitKind::direct});
    case IOPRO_EV_LEAVE:
      return frames_.leave(*thread, event.arg);
    case IOPRO_EV_LEAVE_READ:
      return frames_.leave(*thread, event.arg, std::max(event.as<iopro_result>().result, 0));
    case IOPRO_EV_APPEND:
      return Operations::set_append_offset(*thread, bounded(event.as<iopro_offset>().value));
    case IOPRO_EV_ADDRESS:
      if (event.arg == IOPRO_ADDRESS_RESULT) thread->wide_result = event.as<std::int64_t>();
      if (event.arg == IOPRO_ADDRESS_DAX)
        Operations::set_dax_address(*thread, bounded(event.as<iopro_offset>().value));
      return;
    case IOPRO_EV_MARK:
      return context_.sink.mark({event.time, thread->actor, std::string(event.tail<iopro_text>())});

    // The page cache and file systems
    case IOPRO_EV_DIRTY:
      return page_cache_.dirty(*thread, DirtyEvent::decode(event));
    case IOPRO_EV_DROP:
      return page_cache_.drop(*thread, DropEvent::decode(event));
    case IOPRO_EV_CHANGE:
      return file_systems_.jbd2().change_block(*thread, BlockChangeEvent::decode(event));
    case IOPRO_EV_FORGET_BLOCK:
      return file_systems_.forget_block(BlockChangeEvent::decode(event));
    case IOPRO_EV_COMMIT_WANTED:
      return file_systems_.jbd2().commit_wanted(*thread, CommitWantedEvent::decode(event));
    case IOPRO_EV_ITEM:
      return file_systems_.handle_item(*thread, ItemEvent::decode(event));
    case IOPRO_EV_HANDOFF:
      return handle_fuse_step(thread, event);

    // Bios
    case IOPRO_EV_FILE_PART:
      return add_part<FilePart>(*thread, event);
    case IOPRO_EV_PACKED_PART:
      return add_part<PackedPart>(*thread, event);
    case IOPRO_EV_META_PART:
      return add_part<MetadataPart>(*thread, event);
    case IOPRO_EV_JOURNAL_PART:
      return add_part<JournalPart>(*thread, event);
    case IOPRO_EV_ITEM_PART:
      return add_part<ItemPart>(*thread, event);
    case IOPRO_EV_CONVERTING:
      return submissions_.expect_conversion(key_of<BioKey>(event));
    case IOPRO_EV_BIO:
      if ((event.arg & IOPRO_BIO_INTERRUPT) != 0) thread = nullptr;
      if (thread != nullptr) frames_.enter_block_layer(*thread);
      return submissions_.submit_bio(thread, BioEvent::decode(event));
    case IOPRO_EV_BIO_LINK:
      return block_.link(BioLinkEvent::decode(event));
    case IOPRO_EV_STRIPE:
      return block_.stripes.describe(StripeEvent::decode(event));
    case IOPRO_EV_COPY:
      return block_.mappings.copy(CopyEvent::decode(event),
                                  bytes_being_mapped(*thread, block_.bios));
    case IOPRO_EV_MAPPING:
      return block_.mappings.step(MappingEvent::decode(event),
                                  bytes_being_mapped(*thread, block_.bios));
    case IOPRO_EV_LIMITED:
      return culprits_.held_bios.limited(LimitedEvent::decode(event));
    case IOPRO_EV_BIO_END:
      return block_.bios.end(key_of<BioKey>(event), IoCodes::error(event.arg));
    case IOPRO_EV_PLACED: {
      const auto placed = event.as<iopro_placed>();
      const Sector sector = bounded_sector(placed.sector);
      if (event.arg == IOPRO_PLACED_BIO) block_.bios.place(BioKey{placed.id}, sector);
      if (event.arg == IOPRO_PLACED_REQUEST) requests.place(RequestKey{placed.id}, sector);
      return;
    }

    // Requests
    case IOPRO_EV_REQUEST:
      if ((event.arg & IOPRO_REQUEST_INTERRUPT) != 0) thread = nullptr;
      return submissions_.submit_request(thread, RequestEvent::decode(event));
    case IOPRO_EV_BIO_REQUEST: {
      const bool starts_plug = (event.arg & IOPRO_REQUEST_PLUGS) != 0;
      const LiveRequest* request =
          submissions_.make_request(thread, key_of<BioKey>(event), starts_plug);
      // The request now waits in the plug, and its thread returns to the layer above.
      if (starts_plug) note_layer(thread, request, kInOwnFrame);
      return;
    }
    case IOPRO_EV_JOIN:
      return note_layer(thread, submissions_.merge(MergeEvent::decode(event)), kInOwnFrame);
    case IOPRO_EV_UNPLUG:
      frames_.set_layer_below(*thread, Layer::block);
      culprits_.held_bios.unplugged(*thread);
      return block_.write_unplug(thread->actor, thread->last_bio.device, event.as<iopro_id>().id,
                                 event.arg != 0);
    case IOPRO_EV_INSERT:
      return note_layer(thread, requests.insert(key_of<RequestKey>(event)), Layer::block);
    case IOPRO_EV_ISSUE:
      return note_layer(thread, requests.issue(key_of<RequestKey>(event)), Layer::driver);
    case IOPRO_EV_REQUEUE:
      return note_layer(thread, requests.requeue(key_of<RequestKey>(event)), Layer::block);
    case IOPRO_EV_REQUEST_END:
      // If the driver completes the request inline, the thread now returns from the driver.
      if (thread != nullptr && thread->below != kInOwnFrame && context_.tracks_latency) {
        note_layer(thread, requests.find(key_of<RequestKey>(event)), kInOwnFrame);
      }
      return requests.end(key_of<RequestKey>(event), IoCodes::error(event.arg));
    case IOPRO_EV_FINGERPRINTS:
      return requests.write_fingerprints(event);

    // Drivers
    case IOPRO_EV_SEND:
      return requests.send(key_of<RequestKey>(event), Driver{event.arg});
    case IOPRO_EV_STAGE: {
      const auto [request, queue] = event.as<iopro_pair>();
      return requests.stage(RequestKey{request}, QueueKey{queue}, Driver{event.arg});
    }
    case IOPRO_EV_PUBLISH:
      return requests.publish(key_of<QueueKey>(event));
    case IOPRO_EV_STATUS: {
      const auto [request, code] = event.as<iopro_pair>();
      return requests.set_status(RequestKey{request}, Driver{event.arg}, code);
    }
    case IOPRO_EV_DONE:
      return requests.done(DoneEvent::decode(event));

    // Announcements
    case IOPRO_EV_THREAD:
      return threads_.announce(event);
    case IOPRO_EV_CGROUP:
      return threads_.announce_cgroup(event);
    case IOPRO_EV_NAME:
      return paths_.announce_name(event);
    case IOPRO_EV_MOUNT:
      return paths_.announce_mount(event);
    case IOPRO_EV_INODE:
      return files_.announce(event);
    case IOPRO_EV_DIRTIED_BY: {
      const auto dirtied = event.as<iopro_dirtied_by>();
      return files_.set_dirtier(InodeKey{dirtied.inode}, threads_.actor_of_cgroup(dirtied.cgroup));
    }
    case IOPRO_EV_SUBVOLUME: {
      const auto place = event.as<iopro_subvolume>();
      return files_.set_subvolume(InodeKey{place.inode}, place.subvolume);
    }
    case IOPRO_EV_DEVICE:
      return devices_.announce(event);
    case IOPRO_EV_DEVICE_UNDER: {
      const auto [upper, lower] = event.as<iopro_pair>();
      return block_.stack(DeviceKey{upper}, DeviceKey{lower});
    }
    case IOPRO_EV_GONE:
      return handle_gone(event);

    // Annotations
    case IOPRO_EV_PROCESS:
      return processes_.describe(event);
    case IOPRO_EV_STACK_FRAME:
    case IOPRO_EV_STACK:
    case IOPRO_EV_STACK_SAMPLE:
    case IOPRO_EV_STACK_SAMPLES_LOST:
      return stacks_.handle(event);
    case IOPRO_EV_MISSING:
      return add_missing(context_.catalog.info.coverage, event.tail<iopro_text>());
    case IOPRO_EV_EXITS_LOST:
      if (Thread* left = threads_.find(key_of<Tid>(event))) frames_.abandon(*left);
      return;
    default:
      return;
  }
}

void Linker::events(std::span<const Event> batch) {
  const bool has_many_threads = lookahead_.has_many_threads();
  for (std::span<const Event> rest = batch; !rest.empty();) {
    lookahead_.prefetch_stretch(rest);
    const std::size_t count = std::min(rest.size(), Lookahead::kStretch);
    const bool looks_ahead = has_many_threads && rest.size() >= 2 * Lookahead::kStretch;
    for (const Event& event : rest.first(count)) {
      if (looks_ahead) lookahead_.prefetch_threads(&event);
      handle(event);
    }
    rest = rest.subspan(count);
  }
  if (!context_.forgets) return;
  const bool renewed = renewal_.step(context_.now);
  if (renewed || sweepable() >= next_sweep_ || options_.sweeps == Sweeps::after_every_batch)
    sweep();
  if (renewed && options_.renewed) options_.renewed(inodes_in_use());
}

std::vector<std::uint32_t> Linker::inodes_in_use() const {
  std::vector<std::uint32_t> inodes;
  files_.list_inodes(inodes);
  dirty_.list_inodes(inodes);
  file_systems_.list_inodes(inodes);
  return inodes;
}

// How many entries there are of the kinds that only a sweep ends.
std::size_t Linker::sweepable() const {
  const Catalog& catalog = context_.catalog;
  return catalog.actors.alive() + catalog.processes.alive() + catalog.files.alive() +
         catalog.paths.alive() + catalog.texts.alive() + catalog.mount_points.size() +
         renames_.size() + processes_.size() + overwrites_.size();
}

// Every part that holds an ID of the catalog from one event to the next must be listed here.
void Linker::sweep() {
  IdsInUse ids(context_.catalog);
  SliceMarker marker(ids, overwrites_);
  paths_.forget_dead_mounts();
  paths_.keep(ids);
  files_.keep(ids);
  wait_queues_.keep(ids);
  accountant_.keep(ids);
  calls_.keep(ids);
  threads_.keep(marker);
  stacks_.keep(ids);
  dirty_.keep(marker);
  readahead_.keep(ids);
  block_.bios.keep(marker);
  block_.requests.keep(marker);
  block_.mappings.keep(ids);
  file_systems_.keep(ids);
  culprits_.keep(ids);
  context_.sink.keep(ids);
  // These go by what the others have marked.
  renames_.keep(ids);
  processes_.keep(ids);
  ids.complete();

  context_.sink.forget(ids);
  paths_.forget_unused(ids);
  renames_.forget_unused(ids);
  files_.forget_unused(ids);
  processes_.forget_unused(ids);
  threads_.forget_unused(ids);
  ids.sweep(context_.catalog);

  // The next sweep waits for enough growth to pay for it.
  constexpr std::size_t kVisitsPerEntry = 16;
  const std::size_t cost = (ids.visits() + paths_.names()) / kVisitsPerEntry;
  next_sweep_ = sweepable() + std::max({kLeastGrowth, sweepable() / 4, cost});
}

// Called at a gap and at the end of the trace. Whatever is in flight is written with no end.
void Linker::write_unfinished() {
  for (Thread* thread : threads_.all()) frames_.abandon(*thread);
  threads_.clear();
  calls_.clear();
  block_.requests.clear();
  block_.bios.clear();
  block_.stripes.clear();
  block_.mappings.clear();
  file_systems_.clear();
  readahead_.clear();
  culprits_.clear();
}

void Linker::gap(const Gap& gap) {
  context_.now = std::max(context_.now, gap.start);
  write_unfinished();
  stacks_.gap();
  if (gap.end != kNone) {
    context_.after_gap = true;
  }
  if (gap.end != kNone && !gap.lacks_only_ends()) {
    dirty_.clear();
    paths_.clear();
    files_.gap(gap.reason != GapReason::damaged);
  }
  context_.sink.gap(gap);
}

void Linker::finish(Summary summary) {
  Counters& counters = context_.counters;
  counters.metadata_still_dirty = file_systems_.dirty_metadata();
  write_unfinished();
  renames_.finish();
  counters.bytes_still_dirty = dirty_.dirty_bytes();
#define IOPRO_COUNTER_STAT(name) summary.stats.push_back({#name, counters.name});
  IOPRO_COUNTERS(IOPRO_COUNTER_STAT)
  stacks_.finish(summary);
  context_.sink.finish(summary);
}

}  // namespace
}  // namespace link

std::unique_ptr<EventConsumer> make_linker(Sink& sink, const LinkerOptions& options) {
  return std::make_unique<link::Linker>(sink, options);
}

}  // namespace iopro
