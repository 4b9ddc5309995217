// Finds the owners of what md RAID 4, 5 and 6 read and write on their members. Such I/O goes
// through the stripe cache, one block at a time, and a stripe may hold the bytes of many bios.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/block/extra_io.h"

namespace iopro::link {

class Stripes {
 public:
  Stripes(Context& context, Bios& bios) : context_(context), bios_(bios) {}

  // These two come before the submission of the member's bio.
  void describe(const StripeEvent& event);
  void link(const BioLinkEvent& event);
  // Gives the bio its slices and parents. Returns false if it is not a stripe's block.
  bool charge(BioKey key, LiveBio& bio);
  void clear() { blocks_.clear(); }

 private:
  // One of the array's bios, with bytes in the stripe's block at `sector`.
  struct Link {
    BioRef bio;
    Sector sector{};
    bool member_is_missing = false;
  };
  struct Block {
    StripeEvent stripe;
    absl::InlinedVector<Link, 4> links;
  };

  template <typename Wanted>
  bool gather(const Block& block, LiveBio& bio, LinkKind kind, Wanted wanted);
  bool carry_own_bytes(const Block& block, LiveBio& bio);
  template <typename Wanted>
  bool share(const Block& block, LiveBio& bio, iopro_detail detail, Wanted wanted);

  Context& context_;
  Bios& bios_;
  absl::flat_hash_map<BioKey, Block> blocks_;
  Slices causes_;  // scratch space
};

}  // namespace iopro::link
