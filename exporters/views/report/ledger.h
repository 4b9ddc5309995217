// Adds up bytes by who caused them and for which file. Only leaf disks count.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

inline constexpr std::array kClasses{IoClass::data, IoClass::journal, IoClass::metadata,
                                     IoClass::other};

// Bytes in one direction: what programs asked for, and what the disks did for it.
struct Flow {
  Bytes program = 0;
  std::array<Bytes, kClasses.size()> classes{};

  Bytes of(IoClass io_class) const { return classes[raw(io_class)]; }
  Bytes disk() const { return classes[0] + classes[1] + classes[2] + classes[3]; }
};

struct Usage {
  std::int64_t calls = 0;
  Nanos call_time = 0;
  Flow read;
  Flow written;

  Bytes disk() const { return read.disk() + written.disk(); }
  bool moved_bytes() const { return disk() + read.program + written.program > 0; }
  bool idle() const { return calls == 0 && disk() == 0; }
  auto weight() const { return std::tuple(disk(), read.program + written.program, calls); }
  Usage& operator+=(const Usage& other);
};

// Its comm, or else "(pid 7)", or else such as "(before-recording)".
std::string owner_name(std::string_view comm, std::uint32_t pid, Via via);

// A process under its main thread's name, in one cgroup. Bytes with no owner have a `via` in its
// place.
struct Owner {
  std::uint32_t pid = 0;
  TextId comm{};
  TextId cgroup{};
  Via via = Via::direct;
  Usage usage;
  Bytes submitted = 0;                            // whoever caused them
  absl::flat_hash_map<TextId, Bytes> submitters;  // of the bytes that it caused

  std::string name(const Catalog& catalog) const {
    return owner_name(catalog.texts[comm], pid, via);
  }
};

// All the files that ended up under one name.
struct PathUsage {
  PathId path{};
  DeviceId device{};
  TextId mount_root{};
  bool folder = false;
  bool has_namesake = false;  // on another device, or through another mount
  Usage usage;
};

// What a FUSE daemon's calls moved for one program.
struct ServiceUsage {
  std::int64_t calls = 0;
  Bytes read = 0;
  Bytes written = 0;
};

struct CacheUsage {
  Bytes hit = 0;
  Bytes pending = 0;
  Bytes miss = 0;
  Bytes readahead = 0;
  Bytes readahead_used = 0;
  Bytes refault = 0;
  Bytes mapped_read = 0;  // what faults needed from the disk, or went on to map
  Bytes mapped_written = 0;

  void add(const CacheOp& row);
  CacheUsage& operator+=(const CacheUsage& other);
  Bytes read() const { return hit + pending + miss; }
  Bytes filled() const { return miss + readahead; }
};

class Ledger : public Sink {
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
  std::int64_t pauses = 0;  // gaps in which nothing was counted, not even as lost
  CacheUsage cache;
  std::deque<Owner> owners;
  std::deque<PathUsage> paths;                                 // filled by finish()
  std::map<std::pair<TextId, TextId>, ServiceUsage> services;  // by daemon and client
  absl::flat_hash_map<Kind, KindBytes> kinds;

  Bytes bytes_via(Via via) const;

  void begin(const Catalog& catalog) override;
  void call(const Call& row) override;
  void cache_op(const CacheOp& row) override { cache.add(row); }
  void commit(const Commit& row) override;
  void service(const Service& row) override;
  void gap(const Gap& row) override;
  void cause(const Cause& row) override;
  void bio(const Bio& row) override;
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void finish(const Summary& summary) override;

 private:
  Owner& owner(ActorId id, Via via = Via::unknown);
  Usage& path(const Target& target);
  void submit(const Extent& extent, ActorId submitter);
  void charge(IoType type, Bytes bytes, const Charge& charge);

  const Catalog* catalog_ = nullptr;
  std::vector<Owner*> by_actor_;
  // Nearly every path has one file, which spares it the hash table.
  struct Named {
    Target target;
    Usage usage;
  };
  std::deque<Named> names_;
  std::vector<Named*> latest_by_path_;
  absl::flat_hash_map<Target, Named*> further_names_;
  std::map<std::tuple<std::uint32_t, TextId, TextId, Via>, Owner*> by_identity_;
  std::vector<std::pair<Owner*, Bytes>> unsubmitted_;  // the causes of the next request
  bool causes_on_bio_ = false;
};

}  // namespace iopro
