#include "exporters/views/report/ledger.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace iopro {
namespace {

void add(Flow& sum, const Flow& more) {
  sum.program += more.program;
  for (std::size_t i = 0; i < sum.classes.size(); ++i) sum.classes[i] += more.classes[i];
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  calls += other.calls;
  call_time += other.call_time;
  add(read, other.read);
  add(written, other.written);
  return *this;
}

std::string owner_name(std::string_view comm, std::uint32_t pid, Via via) {
  if (!comm.empty()) return std::string(comm);
  return pid != 0 ? fmt::format("(pid {})", pid) : fmt::format("({})", name(via));
}

void CacheUsage::add(const CacheOp& row) {
  if (row.type == CacheType::hit) hit += row.size;
  if (row.type == CacheType::pending) pending += row.size;
  if (row.type == CacheType::miss) miss += row.size;
  if (row.type == CacheType::readahead) {
    readahead += row.size;
    readahead_used += std::max<Bytes>(row.used, 0);
  }
  if (row.type == CacheType::refault) refault += row.size;
  if (!row.by_fault) return;
  if (row.type == CacheType::miss) mapped_read += row.size;
  if (row.type == CacheType::readahead) mapped_read += std::max<Bytes>(row.used, 0);
  if (row.type == CacheType::dirty) mapped_written += row.size;
}

CacheUsage& CacheUsage::operator+=(const CacheUsage& other) {
  for (const auto part : {&CacheUsage::hit, &CacheUsage::pending, &CacheUsage::miss,
                          &CacheUsage::readahead, &CacheUsage::readahead_used, &CacheUsage::refault,
                          &CacheUsage::mapped_read, &CacheUsage::mapped_written}) {
    this->*part += other.*part;
  }
  return *this;
}

Bytes Ledger::bytes_via(Via via) const {
  Bytes sum = 0;
  for (const auto& [kind, bytes] : kinds) {
    if (std::get<Via>(kind) == via) sum += bytes.read + bytes.written;
  }
  return sum;
}

void Ledger::begin(const Catalog& catalog) { catalog_ = &catalog; }

Owner& Ledger::owner(ActorId id, Via via) {
  if (raw(id) >= by_actor_.size()) by_actor_.resize(catalog_->actors.count() + 1);
  if (Owner* known = by_actor_[raw(id)]) return *known;
  const Actor& actor = catalog_->actors[id];
  if (id != ActorId::none) via = Via::unknown;
  Owner*& found = by_identity_[{actor.pid, actor.program, actor.cgroup, via}];
  if (found == nullptr)
    found = &owners.emplace_back(Owner{actor.pid, actor.program, actor.cgroup, via});
  if (id != ActorId::none) by_actor_[raw(id)] = found;
  return *found;
}

Usage& Ledger::path(const Target& target) {
  if (raw(target.path) >= latest_by_path_.size())
    latest_by_path_.resize(2 * catalog_->paths.count() + 1);
  Named*& latest = latest_by_path_[raw(target.path)];
  if (latest == nullptr) {
    latest = &names_.emplace_back(Named{target});
  } else if (latest->target != target) {
    further_names_.try_emplace(latest->target, latest);
    Named*& known = further_names_[target];
    if (known == nullptr) known = &names_.emplace_back(Named{target});
    latest = known;
  }
  return latest->usage;
}

void Ledger::finish(const Summary& /*summary*/) {
  std::vector<PathUsage*> first_by_path(catalog_->paths.count() + 1);
  absl::flat_hash_map<std::tuple<PathId, DeviceId, TextId>, PathUsage*> namesakes;
  for (; !names_.empty(); names_.pop_front()) {
    const auto& [target, usage] = names_.front();
    const File& file = catalog_->files[target.file];
    const PathId path = catalog_->final_path(target);
    const DeviceId device = path == PathId::none ? DeviceId::none : file.device;
    const TextId mount_root = catalog_->mount_root(target);
    PathUsage*& first = first_by_path[raw(path)];
    if (first == nullptr) first = &paths.emplace_back(PathUsage{path});
    // A name that led to no file has no device, and goes with the first that has one.
    if (first->device == DeviceId::none)
      std::tie(first->device, first->mount_root) = std::tie(device, mount_root);
    PathUsage* row = first;
    if (device != DeviceId::none && (device != first->device || mount_root != first->mount_root)) {
      PathUsage*& namesake = namesakes[{path, device, mount_root}];
      if (namesake == nullptr) namesake = &paths.emplace_back(PathUsage{path, device, mount_root});
      row = namesake;
      first->has_namesake = row->has_namesake = true;
    }
    row->folder |= S_ISDIR(file.mode);
    row->usage += usage;
  }
}

void Ledger::call(const Call& row) {
  const Nanos duration = row.end == kNone ? 0 : row.end - row.start;
  Usage& file = path(row.target);
  for (Usage* usage : {&total, &owner(row.actor).usage, &file}) {
    ++usage->calls;
    usage->call_time += duration;
    usage->read.program += row.bytes_read;
    usage->written.program += row.bytes_written;
  }
  if (row.bytes_read > 0 && row.other_file != FileId::none) {
    file.written.program -= row.bytes_written;
    path({row.other_file, row.other_path}).written.program += row.bytes_written;
  }
}

void Ledger::service(const Service& row) {
  total.read.program -= row.bytes_read;
  total.written.program -= row.bytes_written;
  ServiceUsage& usage =
      services[{catalog_->actors[row.daemon].program, catalog_->actors[row.client].program}];
  ++usage.calls;
  usage.read += row.bytes_read;
  usage.written += row.bytes_written;
}

void Ledger::gap(const Gap& row) {
  damaged |= row.reason == GapReason::damaged;
  pauses += row.reason != GapReason::damaged && row.lost <= 0 ? 1 : 0;
}

void Ledger::commit(const Commit& row) {
  // A transaction that was still filling at the end has not been committed.
  if (row.start != kNone || row.end != kNone) ++commits;
}

void Ledger::cause(const Cause& row) {
  if (!catalog_->info.source.tells_causes || !catalog_->devices[row.device].leaf) return;
  causes_on_bio_ = row.request == RequestId::none;
  charge(row.type, row.bytes, row.charge);
}

void Ledger::charge(IoType type, Bytes bytes, const Charge& charge) {
  if (!moves_bytes(type) || bytes == 0) return;
  const bool reading = type == IoType::read;
  Owner& who = owner(charge.actor, charge.via);
  for (Usage* usage : {&total, &who.usage, &path(charge.target)}) {
    (reading ? usage->read : usage->written).classes[raw(charge.io_class)] += bytes;
  }
  KindBytes& kind = kinds[{charge.io_class, charge.detail, charge.via}];
  (reading ? kind.read : kind.written) += bytes;
  unsubmitted_.emplace_back(&who, bytes);
}

void Ledger::bio(const Bio& row) {
  const Device& disk = catalog_->devices[row.extent.device];
  if (disk.leaf && (causes_on_bio_ || !disk.has_requests)) submit(row.rest(), row.submitter);
}

void Ledger::request(const Request& row, std::span<const RequestBio> /*bios*/,
                     std::span<const Command> /*commands*/) {
  if (catalog_->devices[row.extent.device].leaf) submit(row.extent, row.submitter);
}

void Ledger::submit(const Extent& extent, ActorId submitter) {
  causes_on_bio_ = false;
  if (extent.type == IoType::flush) ++flushes;
  if (extent.type == IoType::discard) discarded += extent.size;
  if (!moves_bytes(extent.type)) return;
  transferred += extent.size;
  if (!catalog_->info.source.tells_causes) {
    charge(extent.type, extent.size, {.actor = submitter});
  }
  Owner& sender = owner(submitter);
  for (const auto& [who, bytes] : unsubmitted_) {
    who->submitters[sender.comm] += bytes;
    sender.submitted += bytes;
  }
  unsubmitted_.clear();
}

}  // namespace iopro
