#include "profiler-core/link/block/mappings.h"

namespace iopro::link {
namespace {

bool needs_no_commit(const BioRef& flush) { return flush->row.end != kNone || flush->passed_on; }

}  // namespace

void Mappings::copy(const CopyEvent& event, const std::optional<UpperBytes>& cause) {
  if (event.step == CopyEvent::Step::ended) {
    copies_.erase(event.copy);
  } else {
    copies_[event.copy] = {cause, event.step == CopyEvent::Step::zeroing_begun};
  }
}

void Mappings::charge_for(const UpperBytes& cause, Detail detail, LiveBio& bio) {
  causes_.clear();
  cause.append_slices(causes_);
  append_extra(bio.slices, causes_, detail, bio.row.extent.size);
  if (cause.in_flight()) bios_.adopt(bio, cause.bio, LinkKind::extra);
}

void Mappings::charge_copy(CopyKey copy, LiveBio& bio) {
  const auto found = copies_.find(copy);
  if (found == copies_.end()) return;
  const auto& [cause, zeroes] = found->second;
  const iopro_detail kind = cause ? IOPRO_DETAIL_COPY_ON_WRITE : IOPRO_DETAIL_BLOCK_COPY;
  const auto detail = static_cast<Detail>(zeroes ? IOPRO_DETAIL_ZEROING : kind);
  if (cause) {
    charge_for(*cause, detail, bio);
  } else {
    charge_to_kernel(bio, detail);
  }
}

// A mapping that fails is never added. Its bio ends, and it is dropped when the table has doubled.
void Mappings::begin_mapping(Store& store, std::uint64_t block, const UpperBytes& cause) {
  constexpr std::size_t kLeastLimit = 1024;
  if (store.begun.size() >= store.begun_limit) {
    absl::erase_if(store.begun, [](const auto& entry) { return !entry.second.in_flight(); });
    store.begun_limit = std::max(kLeastLimit, 2 * store.begun.size());
  }
  store.begun[block] = cause;
}

void Mappings::add_mapping(Store& store, const MappingEvent& event) {
  const auto begun = store.begun.extract(event.block);
  const UpperBytes cause = begun.empty() ? UpperBytes{} : begun.mapped();
  causes_.clear();
  cause.append_slices(causes_);
  const std::vector<Charge> writers = owners_of(causes_);
  store.next.writers.add({writers, --last_identity_});
  if (event.step == MappingEvent::Step::awaited && cause.in_flight()) {
    store.next.waiting.push_back(cause.bio);
  }
}

void Mappings::step(const MappingEvent& event, const std::optional<UpperBytes>& cause) {
  Store& store = stores_[event.device];
  switch (event.step) {
    case MappingEvent::Step::begun:
      return begin_mapping(store, event.block, cause.value_or(UpperBytes{}));
    case MappingEvent::Step::added:
    case MappingEvent::Step::awaited:
      return add_mapping(store, event);
    case MappingEvent::Step::flush:
      std::erase_if(store.next.flushes, needs_no_commit);
      if (cause && cause->bio) store.next.flushes.push_back(cause->bio);
      return;
    default:
      return;
  }
}

void Mappings::charge_commit(DeviceKey device, std::int64_t identity, Detail detail, LiveBio& bio) {
  Store& store = stores_[device];
  Commit& commit = store.current;
  // A snapshot is asked to commit after each mapping, but writes only when no more are pending.
  if (std::exchange(store.current_identity, identity) != identity) {
    commit = std::exchange(store.next, {});
    std::erase_if(commit.flushes, needs_no_commit);
  }
  for (const BioRef& waiting : commit.waiting) bios_.adopt(bio, waiting, LinkKind::extra);
  causes_.clear();
  for (const BioRef& flush : commit.flushes) {
    bios_.adopt(bio, flush, LinkKind::extra);
    flush->append_flush_links_to(causes_);
  }

  const Bytes size = bio.row.extent.size;
  if (causes_.empty() || (size > 0 && !commit.writers.empty())) {
    causes_.clear();
    for (const Charge& writer : commit.writers.distinct()) causes_.push_back({writer});
  }
  if (causes_.empty()) {
    charge_to_kernel(bio, detail);
  } else if (size == 0) {
    bio.slices = causes_;
  } else {
    append_extra(bio.slices, causes_, detail, size);
  }
}

void Mappings::clear() {
  copies_.clear();
  stores_.clear();
}

void Mappings::keep(IdsInUse& ids) const {
  for (const auto& [device, store] : stores_) {
    store.next.writers.keep(ids);
    store.current.writers.keep(ids);
  }
}

}  // namespace iopro::link
