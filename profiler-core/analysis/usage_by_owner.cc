#include "profiler-core/analysis/usage_by_owner.h"

#include "profiler-core/analysis/ranking.h"

namespace iopro {
namespace {

// A row's name, and a PID where rows of one name are to stay apart.
using Identity = std::pair<std::string, std::uint32_t>;

// Which of the kernel's workers or journal threads it was says little, and takes much room.
std::string_view without_instance(std::string_view comm) {
  const bool has_instance = comm.starts_with("kworker/") || comm.starts_with("jbd2/");
  return has_instance ? comm.substr(0, comm.find('/')) : comm;
}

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
    if (owner.pid != 0) row.pids.insert(owner.pid);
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
    if (key == OwnerKey::cgroup) return Identity(catalog.texts[owner.cgroup], 0);
    return Identity(owner.name(catalog), key == OwnerKey::process ? owner.pid : 0);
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

}  // namespace iopro
