// Gives each declared part of a bio its pieces, and an owner to bios that carry no data.
#pragma once

#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/handlers/work_frames.h"

namespace iopro::link {

class Parts {
 public:
  Parts(Context& context, Files& files, DirtyData& dirty, Journals& journals, Bios& bios,
        Requests& requests, CacheOps& cache_ops, Blame& blame, Items& items,
        Checkpoints& checkpoints)
      : context_(context),
        files_(files),
        dirty_(dirty),
        journals_(journals),
        bios_(bios),
        requests_(requests),
        cache_ops_(cache_ops),
        blame_(blame),
        items_(items),
        checkpoints_(checkpoints) {}

  void file_part(Thread& thread, const Event& event);
  void meta_part(const Event& event);
  void journal_part(Thread& thread, const Event& event);
  void item_part(Thread& thread, const Event& event);
  void converting(const Event& event);
  // `thread` is null where the event is not a thread's doing.
  void submit(Thread* thread, const Event& event);
  void request(Thread* thread, const Event& event);

 private:
  void direct(Thread& thread, LiveBio& bio, Key inode, Target file, Range range);
  void read(Thread& thread, LiveBio& bio, Key inode, Range range);
  void write_back(Thread& thread, LiveBio& bio, Key inode, Range range);
  void settle_metadata(Thread* thread, LiveBio& bio, Key device);
  void write_item(Thread& thread, LiveBio& bio, const iopro_item_part& part, Ground ground);
  void explain_undeclared(Thread& thread, LiveBio& bio);
  void tie_to_thread(Thread& thread, LiveBio& bio);

  Context& context_;
  Files& files_;
  DirtyData& dirty_;
  Journals& journals_;
  Bios& bios_;
  Requests& requests_;
  CacheOps& cache_ops_;
  Blame& blame_;
  Items& items_;
  Checkpoints& checkpoints_;
};

}  // namespace iopro::link
