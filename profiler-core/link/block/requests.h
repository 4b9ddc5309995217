// Follows each request from its creation to its end: the bios that are merged into it, its way
// through the driver, and the flushes that serve it. When it ends, its causes are written.
#pragma once

#include "profiler-core/link/block/bios.h"
#include "profiler-core/link/block/commands.h"
#include "profiler-core/link/block/disk_queue.h"

namespace iopro::link {

struct LiveRequest;
using RequestRef = Pool<LiveRequest>::Ref;

struct LiveRequest {
  struct Member {
    BioRef bio;
    Range range;  // of the bio's bytes. It is empty where the request only flushes for the bio
  };

  Request row;
  std::vector<Member> members;
  Slices own_slices;  // for bytes that come from no recorded bio
  CallId call{};      // that submitted its first bio
  CommandList commands;
  Nanos queued_since = 0;  // when it was made, or else left its thread's plug
  Nanos last_issue = 0;
  bool at_driver = false;
  bool was_sent = false;  // as a command
  // An empty flush only waits for the queue's flush request. It never reaches the driver, and gets
  // no row.
  bool is_empty_flush = false;

  void append_slices(Slices& to) const;
  void clear();
};

class Requests {
 public:
  Requests(Context& context, Devices& devices, Bios& bios, WaitQueues& wait_queues,
           CauseWriter& causes)
      : context_(context),
        devices_(devices),
        bios_(bios),
        wait_queues_(wait_queues),
        causes_(causes) {}

  // These return the request that the event was about, or null if it began before the run.
  // A request that is made from a bio takes the bio's number as its key.
  LiveRequest* begin_from_bio(BioKey key, bool starts_plug);
  LiveRequest* merge(const MergeEvent& event);
  LiveRequest* insert(RequestKey key);
  LiveRequest* issue(RequestKey key);
  LiveRequest* requeue(RequestKey key);
  LiveRequest& begin(const RequestEvent& event, IoCodes& codes, ActorId submitter);

  // Called when these requests leave the plug in which their thread has gathered them.
  void unplug(std::span<const RequestKey> keys);

  // A driver either sends a command at once, or stages it in a queue that it publishes later.
  void send(RequestKey key, Driver driver);
  void stage(RequestKey key, QueueKey queue, Driver driver);
  void publish(QueueKey queue);
  void set_status(RequestKey key, Driver driver, std::uint32_t code);
  void done(const DoneEvent& event);

  void write_fingerprints(const Event& event);
  // Called when the disk has told where it put the data of a zone append.
  void place(RequestKey key, Sector sector);
  void end(RequestKey key, std::int32_t error);
  // The request was freed without reaching the device, and gets no row.
  void refused(RequestKey key);
  // Its path failed, and its bios go on to another. Its row has the time that it took and no bytes.
  void failed_over(RequestKey key);
  // Writes the requests that have not ended.
  void clear();
  void keep(SliceMarker& marker);

  // Whose requests the disk has finished.
  const History& served_by(DeviceId disk) { return queue_of(disk).served; }

  LiveRequest* find(RequestKey key) {
    const RequestRef& request = live_.find(key);
    return request ? &*request : nullptr;
  }
  // The same for a request that should exist. If it does not, the event is counted as an anomaly.
  [[gnu::always_inline]] LiveRequest* expect(RequestKey key) {
    LiveRequest* request = find(key);
    if (request == nullptr) ++context_.counters.events_without_start;
    return request;
  }

 private:
  [[gnu::always_inline]] inline LiveRequest& add(RequestKey key);
  DiskQueue& queue_of(DeviceId disk) {
    if (raw(disk) >= queues_.size()) add_queues(disk);
    return *queues_[raw(disk)];
  }
  [[gnu::cold, gnu::noinline]] void add_queues(DeviceId up_to);
  [[gnu::always_inline]] inline void leave_driver(LiveRequest& request);
  [[gnu::always_inline]] inline void add_bio(LiveRequest& request, const BioRef& bio,
                                             bool at_front);
  bool merge_bio(LiveRequest& request, BioKey key, bool at_front);
  void merge_request(LiveRequest& request, LiveRequest& other);
  void serve_by_flush(LiveRequest& flush, LiveRequest& waiting);
  void find_spans(const LiveRequest& request);
  [[gnu::noinline]] void weigh_owners_of(const LiveRequest& request);
  [[gnu::noinline]] void notify_waiters(const LiveRequest& request, Passage& passage);
  void end_service(LiveRequest& request);
  [[gnu::always_inline]] inline void complete(LiveRequest& request, std::int32_t error);
  void forget(RequestKey key) { live_.take(key); }
  void write_rows(LiveRequest& request);
  // `action` is blkparse's letter.
  void write_action(char action, const LiveRequest& request) {
    if (context_.wants_block_actions()) write_action(action, request, {});
  }
  [[gnu::noinline]] void write_action(char action, const LiveRequest& request, BlockAction row);

  Context& context_;
  Devices& devices_;
  Bios& bios_;
  WaitQueues& wait_queues_;
  CauseWriter& causes_;
  Commands commands_{context_};
  Pool<LiveRequest> pool_;
  KeyMap<RequestKey, RequestRef> live_;
  absl::flat_hash_map<QueueKey, std::vector<std::pair<RequestKey, Driver>>> staged_;
  std::vector<std::unique_ptr<DiskQueue>> queues_;  // by disk
  Nanos run_start_ = 0;
  RequestId last_id_{};

  // Scratch space, which is kept to save allocations.
  Slices slices_;
  std::vector<IoSpan> spans_;
  std::vector<Share> owners_;
  std::vector<RequestBio> bio_rows_;
};

}  // namespace iopro::link
