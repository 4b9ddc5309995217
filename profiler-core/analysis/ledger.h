// Adds up bytes by who caused them and for which file. Only leaf disks count.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/last_used.h"
#include "profiler-core/analysis/owners.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

// One Actor. Bytes that no thread is charged for have an Owner for each `via`.
struct Owner {
  Actor actor;
  Via via = Via::unknown;
  Usage usage;
  Bytes submitted = 0;                            // handed to the block layer, whoever caused them
  absl::flat_hash_map<TextId, Bytes> submitters;  // who submitted the bytes that it caused

  std::string name(const Catalog& catalog) const {
    return owner_name(catalog.texts[actor.program], actor.pid, via);
  }
};

// All the files that ended up under one name.
struct PathUsage {
  PathId path{};
  DeviceId device{};
  TextId mount_root{};
  bool folder = false;
  bool has_namesake = false;  // another device or mount has a file of the same path
  Usage usage;
};

// What a FUSE daemon's calls moved for one program.
struct ServiceUsage {
  std::int64_t calls = 0;
  Bytes read = 0;
  Bytes written = 0;
};

class Ledger final : public Aggregator {
 public:
  using Kind = std::tuple<IoClass, Detail, Via>;
  struct KindBytes {
    Bytes read = 0;
    Bytes written = 0;
  };

  Usage total;
  Bytes transferred = 0;  // more than total.disk() if a filter held back others' shares
  Bytes discarded = 0;
  std::int64_t flushes = 0;
  std::int64_t commits = 0;
  bool damaged = false;
  std::int64_t pauses = 0;  // gaps in which recording was off, so that no events count as lost
  CacheUsage cache;
  std::deque<Owner> owners;
  std::deque<PathUsage> paths;                                 // as of the last update_paths()
  std::map<std::pair<TextId, TextId>, ServiceUsage> services;  // by daemon and client
  absl::flat_hash_map<Kind, KindBytes> kinds;

  Bytes bytes_via(Via via) const;
  // What came from a disk into the page cache. A miss may read less: the file can have a hole
  // there, or be a FUSE daemon's.
  Bytes read_into_cache() const;
  // What programs read through the page cache. What a FUSE daemon read for them is not added again.
  Bytes read_through_cache() const;
  // Brings `paths` up to date. finish() calls it, as files' last names are known only then.
  void update_paths();
  // For a reader that has no use for `paths`, which take most of the time and the memory.
  void leave_out_paths() { has_paths_ = false; }

  void call(const Call& row) override;
  void cache_op(const CacheOp& row) override { cache.add(row); }
  void commit(const Commit& row) override;
  void service(const Service& row) override;
  void gap(const Gap& row) override;
  void transfer(const Transfer& row) override;
  Ignores ignores() const override { return kIgnoreWaits; }
  bool can_run_in_background() const override { return true; }
  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override;
  void finish(const Summary& /*summary*/) override { update_paths(); }

 private:
  // A file under one of its names, since the last update_paths().
  struct NameUsage {
    Target target;
    Usage usage;
  };

  void clear() override;
  Owner& owner(ActorId id, Via via = Via::unknown);
  Usage& path(const Target& target);
  [[gnu::noinline]] Owner& find_or_add_owner(ActorId id, Via via);
  [[gnu::noinline]] Usage& find_or_add_path(const Target& target);
  void add_bytes(IoType type, Bytes bytes, const Charge& charge, Owner& submitter);

  bool has_paths_ = true;
  Usage of_paths_left_out_;
  LastUsed<Kind, KindBytes> last_kind_;
  LastUsed<std::pair<Owner*, TextId>, Bytes> last_submission_;
  std::vector<Owner*> by_actor_;
  std::map<Via, Owner*> without_actor_;
  // Nearly every path has one file. So names are looked up by path, and only a path's further files
  // need the hash table.
  std::deque<NameUsage> names_;
  std::vector<NameUsage*> latest_by_path_;
  absl::flat_hash_map<Target, NameUsage*> further_names_;
  // The same two for `paths`.
  std::vector<PathUsage*> first_by_path_;
  absl::flat_hash_map<std::tuple<PathId, DeviceId, TextId>, PathUsage*> namesakes_;
};

}  // namespace iopro
