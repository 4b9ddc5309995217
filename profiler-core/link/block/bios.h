// Follows each bio from the declaration of its parts to its end, and carries its slices along
// through splits, clones and remaps to other devices.
#pragma once

#include <absl/container/inlined_vector.h>

#include "profiler-core/link/base/key_map.h"
#include "profiler-core/link/block/io_codes.h"
#include "profiler-core/link/charges/causes.h"
#include "profiler-core/link/charges/marker.h"
#include "profiler-core/link/latency/wait_queues.h"
#include "profiler-core/link/objects/devices.h"

namespace iopro::link {

// A trace with more bios, or more requests, in flight is refused. Real queues hold thousands.
inline constexpr std::size_t kMaxInFlight = std::size_t{1} << 20;
[[noreturn, gnu::cold, gnu::noinline]] void refuse_too_many(std::string_view things);

struct LiveBio;
using BioRef = Pool<LiveBio>::Ref;

struct LiveBio {
  struct Parent {
    BioRef bio;
    LinkKind kind;
  };

  Bio row;  // has no ID until it is submitted
  Slices slices;
  // For a bio that both carries data and flushes: the calls that the flush serves.
  Slices flush_links;
  Bytes split_off = 0;  // the bytes at its front that have gone into other bios
  absl::InlinedVector<Parent, 1> parents;
  Sector clone_at = Sector::none;  // where a clone's bytes begin on its parent's disk
  int depth = 0;                   // how many generations of parents it has
  // These wait for the submission, because only that tells their sectors.
  std::vector<MetadataPart> metadata_parts;
  std::vector<WaitChannel> channels;  // besides those of its own ID, call and sectors
  std::vector<CacheOp> writebacks;    // rows that end when it does
  CallId call{};                      // that submitted it
  CommitId commit{};
  std::vector<Hold> holds;  // with those of the bios that it was made from
  Nanos offered = 0;        // when it, or the bio that it was split off, was submitted
  Nanos last_child_end = 0;
  std::optional<TextId> limited;  // the cgroup that the kernel says holds it back
  bool in_request = false;
  bool passed_on = false;  // it has a clone on a device beneath
  bool sent_back = false;  // to the multipath device above, which will pick another path for it
  std::uint64_t last_visit = 0;

  bool submitted() const { return row.id != BioId::none; }
  // Does nothing if the hold is too short to count.
  void add_hold(const Hold& hold);
  // Fills in the part of a passage that is the bio's own.
  void describe(Passage& passage) const {
    passage.holds = holds;
    passage.start = holds.empty() ? row.start : std::min(row.start, holds.front().from);
  }
  // Adds a channel, or widens the last one if the two touch.
  void add_channel(const WaitChannel& channel);
  // Where the calls that its flush serves are kept. An empty flush keeps them as its slices.
  Slices& flush_slices() { return row.extent.size == 0 ? slices : flush_links; }
  // Appends a slice of 0 bytes for each call that a flush for this bio serves.
  void append_flush_links_to(Slices& to) const;
  void clear();
};

class Bios {
 public:
  Bios(Context& context, Devices& devices, WaitQueues& wait_queues, CauseWriter& causes,
       IoCodes& codes)
      : context_(context),
        devices_(devices),
        wait_queues_(wait_queues),
        causes_(causes),
        codes_(codes) {}

  LiveBio& find_or_add(BioKey key);
  // The reference lasts until a bio is added or ends.
  const BioRef& find(BioKey key) const { return live_.find(key); }

  // Returns the bio, for the caller to find its owners and then call pad_slices(). Returns null if
  // the event only repeats a submission, as after a split.
  LiveBio* submit(const BioEvent& event, ActorId submitter);
  // Makes the slices add up to the bio's size. Bytes that nobody declared get no owner.
  void pad_slices(LiveBio& bio);
  void add_parent(LiveBio& child, const BioRef& parent, LinkKind kind);
  // For a submitted bio of a stacked device's own, which `parent` waits for. It may be repeated.
  void adopt(LiveBio& child, const BioRef& parent, LinkKind kind);
  void link(const BioLinkEvent& event);
  // Called when the disk has told where it put the data of a zone append.
  void place(BioKey key, Sector sector);
  void end(BioKey key, std::int32_t error);
  // Writes the bios that have not ended.
  void clear();
  void keep(SliceMarker& marker);

  std::size_t in_flight() const { return live_.size(); }
  // Calls `each(bio)` for those in flight, in no particular order.
  template <typename Each>
  void visit(Each each) const {
    live_.visit([&](const BioRef& bio) { each(*bio); });
  }

  // Passes the current completion to all who wait for this bio or for one of its ancestors.
  void notify_waiters(LiveBio& bio);

 private:
  [[gnu::noinline]] void add_undeclared(LiveBio& bio, Bytes declared);
  void split(BioKey child_key, const BioRef& parent, Bytes bytes);
  void clone(LiveBio& child, const BioRef& parent, Sector at);
  [[gnu::noinline]] void inherit_from_parents(LiveBio& child);
  void write_rows(LiveBio& bio);
  [[gnu::noinline]] void notify_of_end(LiveBio& bio);
  void notify_with_ancestors(LiveBio& bio);
  // `action` is blkparse's letter.
  void write_action(char action, const LiveBio& bio) {
    if (context_.wants_block_actions()) write_action(action, bio, {});
  }
  [[gnu::noinline]] void write_action(char action, const LiveBio& bio, BlockAction row);
  [[gnu::noinline]] LiveBio* submit_again(LiveBio& bio, BioKey key, const Extent& extent);
  [[gnu::noinline]] void write_own_causes(const LiveBio& bio);
  [[gnu::noinline]] void notify_with_blame(LiveBio& bio, const IoSpan& whole,
                                           bool without_requests);

  Context& context_;
  Devices& devices_;
  WaitQueues& wait_queues_;
  CauseWriter& causes_;
  IoCodes& codes_;
  Pool<LiveBio> pool_;
  KeyMap<BioKey, BioRef> live_;
  BioId last_id_{};
  std::uint64_t visit_ = 0;
  std::vector<Share> owners_;  // scratch space
};

}  // namespace iopro::link
