// Connects what a thread does for md or device mapper with the rules for their own I/O.
#pragma once

#include "profiler-core/link/block/block_layer.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

// Whether it is a kind of work that only this file gives owners to.
bool is_mapper_work(const Work& work);

// The bytes that the thread is finding a place for in a thin pool or a snapshot, if any.
std::optional<UpperBytes> bytes_being_mapped(const Thread& thread, const Bios& bios);

// For a submitted bio with neither slices nor parents. Gives it those if it is a stacked device's.
void charge_stacked_io(const Thread& thread, BlockLayer& block, BioKey key, LiveBio& bio);

}  // namespace iopro::link
