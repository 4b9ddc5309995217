#include "profiler-core/link/handlers/stacked_io.h"

namespace iopro::link {
namespace {

UpperBytes bytes_of(const work::MapBio& map, const Bios& bios) {
  return UpperBytes::of(bios.find(map.bio), map.sector, map.size);
}

// `outer` is the work for which device mapper reads or writes the block, or null.
void charge_mapper_metadata(const work::MapperMetadata& metadata, const Work* outer,
                            BlockLayer& block, LiveBio& bio) {
  const auto* commit = outer != nullptr ? outer->as<work::CommitMappings>() : nullptr;
  const auto* map = outer != nullptr ? outer->as<work::MapBio>() : nullptr;
  if (commit != nullptr) {
    block.mappings.charge_commit(commit->device, outer->identity, metadata.detail, bio);
  } else if (map != nullptr && bio.row.extent.type == IoType::read) {
    block.mappings.charge_for(bytes_of(*map, block.bios), metadata.detail, bio);
  } else {
    charge_to_kernel(bio, metadata.detail);
  }
}

// A bio for another device than the work's was queued earlier, and is only being let go.
void charge_mapper_io(std::span<const Work> works, BlockLayer& block, LiveBio& bio) {
  const Work& work = works.back();
  if (const auto* copy = work.as<work::Copy>()) {
    if (block.volume(copy->device) == bio.row.volume) block.mappings.charge_copy(copy->copy, bio);
  } else if (const auto* metadata = work.as<work::MapperMetadata>()) {
    if (block.volume(metadata->device) != bio.row.volume) return;
    charge_mapper_metadata(*metadata, works.size() > 1 ? &works[works.size() - 2] : nullptr, block,
                           bio);
    // All the volumes of a pool share its metadata.
    if (metadata->detail == Detail{IOPRO_DETAIL_POOL_METADATA}) bio.row.sender = DeviceId::none;
  } else if (const auto* commit = work.as<work::CommitMappings>()) {
    if (bio.row.extent.type == IoType::flush) {
      block.mappings.charge_commit(commit->device, work.identity, Detail::none, bio);
    }
  }
}

bool works_for_md(const Thread& thread) {
  const auto* kernel = thread.works.empty() ? nullptr : thread.works.back().as<work::Kernel>();
  return kernel != nullptr && raw(kernel->detail) >= IOPRO_DETAIL_RAID_SUPERBLOCK &&
         raw(kernel->detail) <= IOPRO_DETAIL_RESHAPE;
}

}  // namespace

bool is_mapper_work(const Work& work) {
  return work.is<work::MapBio>() || work.is<work::Copy>() || work.is<work::CommitMappings>() ||
         work.is<work::MapperMetadata>();
}

std::optional<UpperBytes> bytes_being_mapped(const Thread& thread, const Bios& bios) {
  const Work* work =
      thread.innermost_work([](const Work& each) { return each.is<work::MapBio>(); });
  if (work == nullptr) return std::nullopt;
  return bytes_of(*work->as<work::MapBio>(), bios);
}

void charge_stacked_io(const Thread& thread, BlockLayer& block, BioKey key, LiveBio& bio) {
  if (!block.stripes.charge(key, bio) && !thread.works.empty()) {
    charge_mapper_io(thread.works, block, bio);
  }
  Bio& row = bio.row;
  if (row.sender != DeviceId::none || row.extent.size == 0) return;
  row.sender = block.holder_of(row.volume);
  if (row.sender == DeviceId::none && (!bio.slices.empty() || works_for_md(thread))) {
    row.sender = row.extent.device;
  }
}

}  // namespace iopro::link
