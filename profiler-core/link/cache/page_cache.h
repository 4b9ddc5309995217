// Handles the events that dirty pages or remove them from the page cache.
#pragma once

#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/cache/dirty_data.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class PageCache {
 public:
  PageCache(Files& files, Attribution& attribution, DirtyData& dirty, CacheOps& cache_ops,
            Readahead& readahead)
      : files_(files),
        attribution_(attribution),
        dirty_(dirty),
        cache_ops_(cache_ops),
        readahead_(readahead) {}

  void dirty(Thread& thread, const DirtyEvent& event);
  void drop(const Thread& thread, const DropEvent& event);

 private:
  bool has_exact_writer(const Frame* operation, const DirtyEvent& event) const;

  Files& files_;
  Attribution& attribution_;
  DirtyData& dirty_;
  CacheOps& cache_ops_;
  Readahead& readahead_;
  Slices slices_;
};

}  // namespace iopro::link
