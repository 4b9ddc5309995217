// Requests in flight: the bios that they gather, and the flushes that serve them.
#pragma once

#include "profiler-core/link/block/bios.h"
#include "profiler-core/link/block/commands.h"

namespace iopro::link {

struct LiveRequest;
using RequestRef = Pool<LiveRequest>::Ref;

struct LiveRequest {
  struct Member {
    BioRef bio;
    Range range;
  };

  Request row;
  std::vector<Member> members;
  Pieces own_pieces;  // where it has no bios
  CallId call{};      // that submitted its first bio
  CommandList commands;
  bool at_driver = false;
  // An empty flush only waits for the queue's flush, and never reaches the driver itself.
  bool carrier = false;

  void append_pieces(Pieces& to) const;
  void clear();
};

class Requests {
 public:
  Requests(Context& context, Devices& devices, Bios& bios, Waiters& waiters, Causes& causes)
      : context_(context), devices_(devices), bios_(bios), waiters_(waiters), causes_(causes) {}

  // These return the request that the event was about, or null.
  LiveRequest* begin_from_bio(const Event& event);
  LiveRequest* begin(const Event& event, ActorId submitter);
  LiveRequest* join(const Event& event);
  LiveRequest* insert(const Event& event);
  LiveRequest* issue(const Event& event);
  LiveRequest* requeue(const Event& event);

  void send(const Event& event);
  void done(const Event& event);
  void stage(const Event& event);
  void publish(const Event& event);
  void status(const Event& event);
  void fingerprints(const Event& event);
  void place(const iopro_placed& facts);
  void end(const Event& event);
  // It was freed unused, and gets no row.
  void refused(Key key);
  // Its bios go on to another path, so its row has the time that it took and no bytes.
  void failed_over(const Event& event);
  void clear();

  // Counts a miss.
  LiveRequest* find(Key key);
  LiveRequest* find_if_live(Key key);

 private:
  LiveRequest& open(Key key);
  int& issued_to(DeviceId disk);
  void leave_driver(LiveRequest& request);
  void add_bio(LiveRequest& request, const BioRef& bio, bool at_front);
  void offer(LiveRequest& request);
  void complete(LiveRequest& request, std::int32_t error, std::uint16_t cpu);
  void forget(Key key);
  void finish(LiveRequest& request);
  void act(char action, const LiveRequest& request, std::uint16_t cpu, BlockAction row = {});

  Context& context_;
  Devices& devices_;
  Bios& bios_;
  Waiters& waiters_;
  Causes& causes_;
  Commands commands_{context_};
  Pool<LiveRequest> pool_;
  absl::flat_hash_map<Key, RequestRef> live_;
  Key last_key_ = 0;
  LiveRequest* last_found_ = nullptr;
  absl::flat_hash_map<Key, std::vector<std::pair<Key, Driver>>> staged_;
  std::vector<int> issued_;
  RequestId last_id_{};
  Pieces pieces_;
  std::vector<Stage> stages_;
  std::vector<RequestBio> bio_rows_;
};

}  // namespace iopro::link
