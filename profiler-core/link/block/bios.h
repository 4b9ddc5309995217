// Bios in flight, with the pieces that they carry, through splits, clones and remaps.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "profiler-core/link/charges/causes.h"
#include "profiler-core/link/latency/wait_queues.h"
#include "profiler-core/link/objects/devices.h"

namespace iopro::link {

// Of bios, and of requests. Real queues hold thousands.
inline constexpr std::size_t kMostInFlight = std::size_t{1} << 20;

struct LiveBio;
using BioRef = Pool<LiveBio>::Ref;

struct LiveBio {
  struct Parent {
    BioRef bio;
    LinkKind kind;
  };
  // Metadata blocks are known by their sector, which only the submission tells.
  struct MetaPart {
    Detail detail;
    Bytes size;
  };

  Bio row;  // has no ID until it is submitted
  Pieces pieces;
  Pieces also_served;  // by the flush that it asks for, though they have no bytes in it
  Bytes front = 0;     // has gone into other bios
  absl::InlinedVector<Parent, 1> parents;
  Sector clone_at = Sector::none;
  int depth = 0;
  std::vector<MetaPart> meta_parts;
  std::vector<Topic> topics;
  std::vector<CacheOp> writebacks;
  CallId call{};  // that submitted it
  CommitId commit{};
  bool in_request = false;
  bool sent_back = false;  // to the device above, which will pick another path for it
  std::uint64_t last_visit = 0;

  bool submitted() const { return row.id != BioId::none; }
  // Appends a piece of 0 bytes for each call that a flush for this bio serves.
  void append_all_served(Pieces& to) const;
  void clear();
};

// How REQ_* bits and error codes are written in this log.
class IoCodes {
 public:
  void learn(const iopro_log_header& header);
  Extent extent(std::uint32_t opf, DeviceId disk, Sector lba, Bytes size);
  static std::int32_t error(std::uint8_t index);

 private:
  std::array<std::uint32_t, IOPRO_OP_FLAGS> masks_{};
  std::uint32_t last_opf_ = 0;
  IoFlags last_flags_ = 0;
};

class Bios {
 public:
  Bios(Context& context, Devices& devices, Waiters& waiters, Causes& causes)
      : context_(context), devices_(devices), waiters_(waiters), causes_(causes) {}

  // Begins one if there is none.
  LiveBio& open(Key key);
  BioRef find(Key key) const;

  // Returns the bio if its bytes still need an owner: finish with cover().
  LiveBio* submit(const Event& event, ActorId submitter);
  // Makes the pieces add up to the size.
  void cover(LiveBio& bio);
  void adopt(LiveBio& child, const BioRef& parent, LinkKind kind);
  void link(const Event& event);
  void place(const iopro_placed& facts);
  void end(const Event& event);
  void clear();

  // Passes the open offer to whoever waits for the bio, or for one that it stands for.
  void offer(LiveBio& bio);

  IoCodes codes;

 private:
  void split(Key child_key, const BioRef& parent, Bytes bytes, std::uint16_t cpu);
  void clone(LiveBio& child, const BioRef& parent, Sector at);
  void inherit(LiveBio& child, std::uint16_t cpu);
  void finish(LiveBio& bio);
  void offer_upward(LiveBio& bio);
  void act(char action, const LiveBio& bio, std::uint16_t cpu, BlockAction row = {});

  Context& context_;
  Devices& devices_;
  Waiters& waiters_;
  Causes& causes_;
  Pool<LiveBio> pool_;
  absl::flat_hash_map<Key, BioRef> live_;
  BioId last_id_{};
  std::uint64_t visit_ = 0;
};

}  // namespace iopro::link
