#include "exporters/common/owners.h"

#include <algorithm>
#include <tuple>

namespace iopro {

void OwnerSink::request(const Request& row, std::span<const RequestBio> /*bios*/,
                        std::span<const Command> /*commands*/) {
  pass_on(row, BioId::none);
}

void OwnerSink::bio(const Bio& row) {
  if (causes_.empty()) return;
  pass_on({.queued = row.start,
           .start = row.start,
           .issue = row.end == row.start ? kNone : row.start,
           .end = row.end,
           .extent = row.rest(),
           .error = row.error,
           .submitter = row.submitter},
          row.id);
}

void OwnerSink::pass_on(const Request& request, BioId bio) {
  OwnedRequest item{request, bio, causes_, largest_share()};
  if (!catalog_->info.source.tells_causes) item.owner.charge.actor = request.submitter;
  owned_request(item);
  causes_.clear();
}

Cause OwnerSink::largest_share() {
  if (causes_.size() == 1 && !causes_.front().charge.bystander) return causes_.front();
  const auto key = [&](const Cause* cause) {
    const Charge& charge = cause->charge;
    return std::tuple(catalog_->actors[charge.actor].process, charge.target.file, charge.io_class);
  };
  sorted_.clear();
  for (const Cause& cause : causes_) {
    if (!cause.charge.bystander) sorted_.push_back(&cause);
  }
  if (sorted_.empty()) return {};
  std::ranges::stable_sort(sorted_, {}, key);
  Cause largest{.bytes = kNone};
  for (auto next = sorted_.begin(); next != sorted_.end();) {
    const Cause* first = *next;
    Cause share = *first;
    while (++next != sorted_.end() && key(*next) == key(first)) share.bytes += (*next)->bytes;
    if (share.bytes > largest.bytes) largest = share;
  }
  return largest;
}

}  // namespace iopro
