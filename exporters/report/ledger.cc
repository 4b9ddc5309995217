#include "exporters/report/ledger.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace iopro {
namespace {

bool moves_bytes(IoType type) { return type == IoType::read || type == IoType::write; }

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
  Owner*& found = by_identity_[{actor.pid, actor.comm, actor.cgroup, via}];
  if (found == nullptr)
    found = &owners.emplace_back(Owner{actor.pid, actor.comm, actor.cgroup, via});
  if (id != ActorId::none) by_actor_[raw(id)] = found;
  return *found;
}

Usage& Ledger::path(const Target& target) {
  if (raw(target.path) >= paths.size()) paths.resize(std::size_t{raw(target.path)} + 1);
  PathUsage& entry = paths[raw(target.path)];
  if (S_ISDIR(catalog_->files[target.file].mode)) entry.folder = true;
  return entry.usage;
}

void Ledger::call(const Call& row) {
  const Nanos duration = row.end == kNone ? 0 : row.end - row.start;
  for (Usage* usage : {&total, &owner(row.actor).usage, &path(row.target)}) {
    ++usage->calls;
    usage->call_time += duration;
    usage->read.program += row.bytes_read;
    usage->written.program += row.bytes_written;
  }
}

void Ledger::commit(const Commit& row) {
  // A transaction that was still filling at the end has not been committed.
  if (row.start != kNone || row.end != kNone) ++commits;
}

void Ledger::cause(const Cause& row) {
  if (catalog_->info.source == TraceSource::blktrace || !catalog_->devices[row.device].leaf) return;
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
  if (disk.leaf && (causes_on_bio_ || !disk.has_requests)) submit(row.extent, row.submitter);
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
  if (catalog_->info.source == TraceSource::blktrace) {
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
