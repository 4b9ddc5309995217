// Tells who is to blame for dirty throttling: those whose data is dirty or being written back.
#pragma once

#include "profiler-core/link/block/bios.h"
#include "profiler-core/link/cache/dirty_data.h"

namespace iopro::link {

class Dirtiers {
 public:
  Dirtiers(const DirtyData& dirty, const Bios& bios) : dirty_(dirty), bios_(bios) {}

  // Called when a thread is throttled, while the pages that it waits for are still there.
  void begin_wait();
  void end_wait(Nanos time, Blame& to) const;
  void clear() { size_ = 0; }
  void keep(IdsInUse& ids) const { bytes_.keep(ids); }

 private:
  void count();

  const DirtyData& dirty_;
  const Bios& bios_;
  Blame bytes_;               // of each writer, as last counted
  std::int64_t size_ = 0;     // how many things that count had to look at
  std::int64_t changes_ = 0;  // DirtyData::changes() then
  std::int64_t waits_ = 0;    // since then
};

}  // namespace iopro::link
