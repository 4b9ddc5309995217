#include "profiler-core/analysis/owners.h"

#include <fmt/core.h>

#include <algorithm>

namespace iopro {
namespace {

using ProcessFileAndClass = std::tuple<ProcessId, FileId, IoClass>;

ProcessFileAndClass group_of(const Cause& cause, const Catalog& catalog) {
  const Charge& charge = cause.charge;
  return {catalog.actors[charge.actor].process, charge.target.file, charge.io_class};
}

// The sum of some causes, with the charge of the largest and the file offset of the first.
struct CauseGroup {
  explicit CauseGroup(const Cause& first) : sum(first), largest(first.bytes) {}

  void add(const Cause& cause) {
    if (sum.bytes == 0 && cause.bytes > 0) sum.file_offset = cause.file_offset;
    sum.bytes += cause.bytes;
    if (cause.bytes <= largest) return;
    largest = cause.bytes;
    sum.charge = cause.charge;
  }

  Cause sum;
  Bytes largest;
};

Cause main_owner_of_mixed(std::span<const Cause> causes, const Catalog& catalog) {
  ProgramShares programs;
  for (const Cause& cause : causes) {
    if (!cause.charge.bystander) programs.add(cause, catalog);
  }
  const ProgramShares::Program program = programs.largest().program;
  absl::flat_hash_map<ProcessFileAndClass, CauseGroup> groups;
  for (const Cause& cause : causes) {
    if (cause.charge.bystander || ProgramShares::program_of(cause.charge, catalog) != program) {
      continue;
    }
    const auto [entry, is_new] = groups.try_emplace(group_of(cause, catalog), cause);
    if (!is_new) entry->second.add(cause);
  }
  return std::ranges::min_element(
             groups, {},
             [](const auto& entry) { return std::pair(-entry.second.sum.bytes, entry.first); })
      ->second.sum;
}

}  // namespace

std::string owner_name(std::string_view comm, std::uint32_t pid, Via via) {
  if (!comm.empty()) return std::string(comm);
  return pid != 0 ? fmt::format("(pid {})", pid) : fmt::format("({})", name(via));
}

std::string_view without_instance(std::string_view comm) {
  const bool has_instance = comm.starts_with("kworker/") || comm.starts_with("jbd2/");
  return has_instance ? comm.substr(0, comm.find('/')) : comm;
}

bool has_telling_title(const Process& process, const Catalog& catalog) {
  const std::string_view title = catalog.texts[process.title];
  return !title.starts_with('/') && title.find(' ') != std::string_view::npos;
}

std::string_view process_name(const Process& process, TextId comm, const Catalog& catalog) {
  return catalog.texts[has_telling_title(process, catalog) ? process.title : comm];
}

std::string ProgramShares::Share::name(const Catalog& catalog) const {
  const auto [comm, pid, via] = program;
  return owner_name(catalog.texts[comm], pid, via);
}

ProgramShares::Program ProgramShares::program_of(const Charge& charge, const Catalog& catalog) {
  const Actor& actor = catalog.actors[charge.actor];
  if (actor.program != TextId::none) return {actor.program, 0, Via::unknown};
  return {TextId::none, actor.pid, actor.pid == 0 ? charge.via : Via::unknown};
}

void ProgramShares::add(const Cause& cause, const Catalog& catalog) {
  shares_[program_of(cause.charge, catalog)] += cause.bytes;
  total_ += cause.bytes;
}

ProgramShares::Share ProgramShares::largest() const {
  const auto most = std::ranges::min_element(shares_, {}, [](const auto& entry) {
    return std::tuple(-entry.second, std::get<TextId>(entry.first) == TextId::none, entry.first);
  });
  return {most->first, most->second};
}

Cause main_owner(std::span<const Cause> causes, const Catalog& catalog) {
  const auto first =
      std::ranges::find(causes, false, [](const Cause& each) { return each.charge.bystander; });
  if (first == causes.end()) return {};
  // Most transfers are one thread's, for one file, and need no tables.
  CauseGroup group(*first);
  const Charge& usual = first->charge;
  for (const Cause& cause : std::span(first + 1, causes.end())) {
    const Charge& charge = cause.charge;
    if (charge.bystander) continue;
    if (charge.actor != usual.actor || charge.target.file != usual.target.file ||
        charge.io_class != usual.io_class || charge.via != usual.via) {
      return main_owner_of_mixed(causes, catalog);
    }
    group.add(cause);
  }
  return group.sum;
}

}  // namespace iopro
