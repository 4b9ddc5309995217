#include "profiler-core/analysis/usage_by_owner.h"

#include "profiler-core/analysis/ranking.h"
#include "profiler-core/model/process_tree.h"

namespace iopro {
namespace {

// A row's name, and a number where rows of one name are to stay apart.
using Identity = std::pair<std::string, std::int64_t>;

template <typename Identify>
std::vector<OwnerRow> rank_by(const Ledger& ledger, std::size_t top, MereSubmitters submitters,
                              Identify identify) {
  std::map<Identity, OwnerRow> rows;
  for (const Owner& owner : ledger.owners) {
    if (owner.usage.idle() && (submitters == MereSubmitters::left_out || owner.submitted == 0)) {
      continue;
    }
    const Identity identity = identify(owner);
    OwnerRow& row = rows[identity];
    row.name = identity.first;
    row.actor = owner.actor;
    if (owner.actor.pid != 0) row.pids.insert(owner.actor.pid);
    row.usage += owner.usage;
    row.submitted += owner.submitted;
    for (const auto& [comm, bytes] : owner.submitters) {
      row.submitters[without_instance(ledger.catalog().texts[comm])] += bytes;
    }
  }
  std::vector<OwnerRow> ranked;
  ranked.reserve(rows.size());
  for (auto& [identity, row] : rows) ranked.push_back(std::move(row));
  keep_largest(ranked, top,
               [](const OwnerRow& row) { return std::pair(row.usage.weight(), row.submitted); });
  return ranked;
}

}  // namespace

std::vector<OwnerRow> rank_owners(const Ledger& ledger, OwnerKey key, std::size_t top,
                                  MereSubmitters submitters) {
  const Catalog& catalog = ledger.catalog();
  return rank_by(ledger, top, submitters, [&](const Owner& owner) {
    const Actor& actor = owner.actor;
    switch (key) {
      case OwnerKey::program:
        break;
      case OwnerKey::process:
        return Identity(owner.name(catalog), actor.pid);
      case OwnerKey::thread:
        return Identity(owner_name(catalog.texts[actor.comm], actor.pid, owner.via), actor.tid);
      case OwnerKey::user:
        return Identity("", actor.uid);
      case OwnerKey::cgroup:
        return Identity(catalog.texts[actor.cgroup], 0);
    }
    return Identity(owner.name(catalog), 0);
  });
}

std::vector<OwnerRow> rank_submitters(const Ledger& ledger, std::size_t top) {
  std::vector<OwnerRow> rows =
      rank_by(ledger, ledger.owners.size(), MereSubmitters::included, [&](const Owner& owner) {
        return Identity(without_instance(owner.name(ledger.catalog())), 0);
      });
  keep_largest(rows, top, [](const OwnerRow& row) { return row.submitted; });
  std::erase_if(rows, [](const OwnerRow& row) { return row.submitted == 0; });
  return rows;
}

std::vector<TreeRow> rank_process_tree(const Ledger& ledger, std::size_t top) {
  const ProcessTree tree(ledger.catalog());
  std::vector<TreeRow> all(tree.top_down().size() + 1);
  for (const Owner& owner : ledger.owners) all[raw(owner.actor.process)].usage += owner.usage;
  for (const ProcessId id : tree.top_down()) {
    TreeRow& row = all[raw(id)];
    row.process = id;
    row.own_disk_bytes = row.usage.disk();
    row.depth = tree.parent(id) == ProcessId::none ? 0 : all[raw(tree.parent(id))].depth + 1;
  }
  std::vector<ProcessId> kept;
  for (auto id = tree.top_down().rbegin(); id != tree.top_down().rend(); ++id) {
    all[raw(tree.parent(*id))].usage += all[raw(*id)].usage;
    if (!all[raw(*id)].usage.idle()) kept.push_back(*id);
  }
  // A parent weighs at least as much as its child, and so is kept whenever the child is.
  keep_largest(kept, top, [&](ProcessId id) {
    return std::tuple(all[raw(id)].usage.weight(), -all[raw(id)].depth, -std::int64_t{raw(id)});
  });

  std::map<ProcessId, std::vector<ProcessId>> children;
  for (const ProcessId id : kept) children[tree.parent(id)].push_back(id);
  std::vector<TreeRow> rows;
  for (std::vector<ProcessId> to_visit{ProcessId::none}; !to_visit.empty();) {
    const ProcessId id = to_visit.back();
    to_visit.pop_back();
    if (id != ProcessId::none) rows.push_back(all[raw(id)]);
    to_visit.insert(to_visit.end(), children[id].rbegin(), children[id].rend());
  }
  return rows;
}

}  // namespace iopro
