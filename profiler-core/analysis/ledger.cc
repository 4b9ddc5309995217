#include "profiler-core/analysis/ledger.h"

#include <sys/stat.h>

namespace iopro {
namespace {

bool counts_alike(const Charge& a, const Charge& b) {
  return a.actor == b.actor && a.target == b.target && a.io_class == b.io_class &&
         a.detail == b.detail && a.via == b.via;
}

}  // namespace

Bytes Ledger::bytes_via(Via via) const {
  Bytes sum = 0;
  for (const auto& [kind, bytes] : kinds) {
    if (std::get<Via>(kind) == via) sum += bytes.read + bytes.written;
  }
  return sum;
}

Bytes Ledger::read_into_cache() const {
  Bytes sum = 0;
  for (const auto& [kind, bytes] : kinds) {
    const auto [io_class, detail, via] = kind;
    const bool cached = via == Via::read || via == Via::readahead || via == Via::mmap;
    if (io_class == IoClass::data && cached) sum += bytes.read;
  }
  return sum;
}

Bytes Ledger::read_through_cache() const {
  Bytes read = cache.read();
  for (const auto& [names, service] : services) read -= std::min(service.read, read);
  return read;
}

void Ledger::clear() {
  const bool has_paths = has_paths_;
  *this = {};
  has_paths_ = has_paths;
}

Owner& Ledger::owner(ActorId id, Via via) {
  Owner* known = raw(id) < by_actor_.size() ? by_actor_[raw(id)] : nullptr;
  return known != nullptr ? *known : find_or_add_owner(id, via);
}

Usage& Ledger::path(const Target& target) {
  if (!has_paths_) return of_paths_left_out_;
  const PathId id = target.path;
  NameUsage* latest = raw(id) < latest_by_path_.size() ? latest_by_path_[raw(id)] : nullptr;
  return latest != nullptr && latest->target == target ? latest->usage : find_or_add_path(target);
}

Owner& Ledger::find_or_add_owner(ActorId id, Via via) {
  if (raw(id) >= by_actor_.size()) by_actor_.resize(catalog().actors.count() + 1);
  Owner*& known = id == ActorId::none ? without_actor_[via] : by_actor_[raw(id)];
  if (known == nullptr) {
    known = &owners.emplace_back(
        Owner{catalog().actors[id], catalog().is_thread(id) ? Via::unknown : via});
  }
  return *known;
}

Usage& Ledger::find_or_add_path(const Target& target) {
  if (const std::size_t id = raw(target.path); id >= latest_by_path_.size())
    latest_by_path_.resize(2 * id + 1);
  NameUsage*& latest = latest_by_path_[raw(target.path)];
  if (latest == nullptr) {
    latest = &names_.emplace_back(NameUsage{target});
  } else if (latest->target != target) {
    further_names_.try_emplace(latest->target, latest);
    NameUsage*& known = further_names_[target];
    if (known == nullptr) known = &names_.emplace_back(NameUsage{target});
    latest = known;
  }
  return latest->usage;
}

void Ledger::update_paths() {
  if (names_.empty()) return;
  latest_by_path_ = std::vector<NameUsage*>();
  further_names_.clear();
  first_by_path_.resize(catalog().paths.count() + 1);
  for (; !names_.empty(); names_.pop_front()) {
    const auto& [target, usage] = names_.front();
    const File& file = catalog().files[target.file];
    const PathId path = catalog().final_path(target);
    const DeviceId device = path == PathId::none ? DeviceId::none : file.device;
    const TextId mount_root = catalog().mount_root(target);
    PathUsage*& first = first_by_path_[raw(path)];
    if (first == nullptr) first = &paths.emplace_back(PathUsage{path});
    // A name that led to no file has no device, and goes with the first that has one.
    if (first->device == DeviceId::none)
      std::tie(first->device, first->mount_root) = std::tie(device, mount_root);
    PathUsage* row = first;
    if (device != DeviceId::none && (device != first->device || mount_root != first->mount_root)) {
      PathUsage*& namesake = namesakes_[{path, device, mount_root}];
      if (namesake == nullptr) namesake = &paths.emplace_back(PathUsage{path, device, mount_root});
      row = namesake;
      first->has_namesake = row->has_namesake = true;
    }
    row->folder |= S_ISDIR(file.mode);
    row->usage += usage;
  }
}

void Ledger::keep(IdsInUse& ids) const {
  for (std::uint32_t id = 0; id < by_actor_.size(); ++id) {
    if (by_actor_[id] != nullptr) ids.keep(ActorId{id});
  }
  for (const Owner& each : owners) {
    for (const auto& [program, bytes] : each.submitters) ids.keep(program);
  }
  for (const NameUsage& name : names_) ids.keep(name.target);
  for (const PathUsage& each : paths) ids.keep(each.path, each.mount_root);
  for (const auto& [programs, usage] : services) ids.keep(programs.first, programs.second);
}

void Ledger::call(const Call& row) {
  Usage& file = path(row.target);
  for (Usage* usage : {&total, &owner(row.actor).usage, &file}) usage->add(row);
  move_copied_bytes(row, file, [this](Target other) -> Usage& { return path(other); });
}

void Ledger::service(const Service& row) {
  total.count_once(row);
  ServiceUsage& usage =
      services[{catalog().actors[row.daemon].program, catalog().actors[row.client].program}];
  ++usage.calls;
  usage.read += row.bytes_read;
  usage.written += row.bytes_written;
}

void Ledger::gap(const Gap& row) {
  damaged |= row.reason == GapReason::damaged;
  pauses += row.reason != GapReason::damaged && row.lost <= 0 ? 1 : 0;
}

void Ledger::commit(const Commit& row) {
  if (row.has_begun()) ++commits;
}

void Ledger::add_bytes(IoType type, Bytes bytes, const Charge& charge, Owner& submitter) {
  if (bytes == 0) return;
  const bool reading = type == IoType::read;
  Owner& who = owner(charge.actor, charge.via);
  for (Usage* usage : {&total, &who.usage, &path(charge.target)}) {
    usage->add(type, charge.io_class, bytes);
  }
  const Kind kind{charge.io_class, charge.detail, charge.via};
  KindBytes& of_kind = last_kind_.get(kind, [&]() -> KindBytes& { return kinds[kind]; });
  (reading ? of_kind.read : of_kind.written) += bytes;
  const TextId program = submitter.actor.program;
  last_submission_.get({&who, program}, [&]() -> Bytes& { return who.submitters[program]; }) +=
      bytes;
  submitter.submitted += bytes;
}

void Ledger::transfer(const Transfer& row) {
  if (!row.on_leaf_disk()) return;
  const Extent& extent = row.request.extent;
  if (extent.type == IoType::flush) ++flushes;
  if (extent.type == IoType::discard) discarded += extent.size;
  if (!moves_bytes(extent.type)) return;
  transferred += extent.size;
  Owner& submitter = owner(row.request.submitter);
  // A shared block has a cause for each call, and those of one thread and file come together.
  Charge alike;
  Bytes sum = 0;
  row.for_each_share([&](Bytes bytes, const Charge& charge) {
    if (sum > 0 && !counts_alike(alike, charge)) {
      add_bytes(extent.type, std::exchange(sum, 0), alike, submitter);
    }
    if (sum == 0) alike = charge;
    sum += bytes;
  });
  add_bytes(extent.type, sum, alike, submitter);
}

}  // namespace iopro
