// Connects the upper layers to the block layer. It passes each declared part of a bio to whoever
// knows its owners, and when the bio is submitted, ties it to the submitting thread's call or work.
#pragma once

#include "profiler-core/link/block/block_layer.h"
#include "profiler-core/link/culprits/held_bios.h"
#include "profiler-core/link/fs/file_systems.h"
#include "profiler-core/link/handlers/file_parts.h"

namespace iopro::link {

class Submissions {
 public:
  Submissions(Context& context, Attribution& attribution, BlockLayer& block, FileParts& file_parts,
              FileSystems& file_systems, HeldBios& held_bios)
      : context_(context),
        attribution_(attribution),
        block_(block),
        file_parts_(file_parts),
        file_systems_(file_systems),
        held_bios_(held_bios) {}

  void add_part(Thread& thread, const FilePart& part);
  void add_part(Thread& thread, const PackedPart& part);
  void add_part(Thread& thread, const MetadataPart& part);
  void add_part(Thread& thread, const JournalPart& part);
  void add_part(Thread& thread, const ItemPart& part);
  void expect_conversion(BioKey key);

  // `thread` is null if the event is not a thread's doing, as in an interrupt.
  void submit_bio(Thread* thread, const BioEvent& event);
  void submit_request(Thread* thread, const RequestEvent& event);
  // These two return the request, or null if it or its bio began before the run.
  const LiveRequest* make_request(Thread* thread, BioKey bio, bool starts_plug);
  const LiveRequest* merge(const MergeEvent& event);

 private:
  LiveBio* bio_to_fill(BioKey key, Bytes part_size);
  void tie_to_thread(Thread& thread, LiveBio& bio);
  [[gnu::noinline]] void tie_to_loop_request(const Thread& thread, LiveBio& bio);
  [[gnu::noinline]] void charge_undeclared(Thread& thread, LiveBio& bio);

  Context& context_;
  Attribution& attribution_;
  BlockLayer& block_;
  FileParts& file_parts_;
  FileSystems& file_systems_;
  HeldBios& held_bios_;
};

}  // namespace iopro::link
