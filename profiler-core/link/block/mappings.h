// Finds the owners of the I/O that dm-thin and dm-snapshot add to a write: the copy or the zeroing
// that prepares its new block, and the commit that stores the mapping to that block.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/block/extra_io.h"
#include "profiler-core/link/charges/owner_set.h"

namespace iopro::link {

class Mappings {
 public:
  explicit Mappings(Bios& bios) : bios_(bios) {}

  // `cause` is what the thread is finding a place for, if anything.
  void copy(const CopyEvent& event, const std::optional<UpperBytes>& cause);
  void step(const MappingEvent& event, const std::optional<UpperBytes>& cause);

  void charge_copy(CopyKey copy, LiveBio& bio);
  // The bio is extra I/O that `cause` alone needs.
  void charge_for(const UpperBytes& cause, Detail detail, LiveBio& bio);
  // The bio writes or flushes for a commit on `device`. `identity` tells commits apart.
  void charge_commit(DeviceKey device, std::int64_t identity, Detail detail, LiveBio& bio);

  void clear();
  void keep(IdsInUse& ids) const;

 private:
  struct Copy {
    std::optional<UpperBytes> cause;
    bool zeroes = false;
  };
  struct Commit {
    OwnerSet writers;  // whose mappings it holds
    std::vector<BioRef> waiting;
    std::vector<BioRef> flushes;
  };
  // The mappings on one device.
  struct Store {
    absl::flat_hash_map<std::uint64_t, UpperBytes> begun;  // by block
    std::size_t begun_limit = 0;
    Commit next;
    Commit current;
    std::int64_t current_identity = 0;
  };

  static void begin_mapping(Store& store, std::uint64_t block, const UpperBytes& cause);
  void add_mapping(Store& store, const MappingEvent& event);

  Bios& bios_;
  absl::flat_hash_map<CopyKey, Copy> copies_;
  absl::flat_hash_map<DeviceKey, Store> stores_;
  std::int64_t last_identity_ = 0;
  Slices causes_;  // scratch space
};

}  // namespace iopro::link
