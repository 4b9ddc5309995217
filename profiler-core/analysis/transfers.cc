#include "profiler-core/analysis/transfers.h"

#include "profiler-core/analysis/owners.h"

namespace iopro {

Cause Transfer::owner() const {
  Cause owner = main_owner(causes, catalog);
  if (!catalog.info.source.tells_causes) owner.charge.actor = request.submitter;
  return owner;
}

Request TransferJoiner::as_request(const Bio& row) {
  // A bio that starts at its own end is one whose start was not recorded.
  return {.queued = row.start,
          .start = row.start,
          .issue = row.end == row.start ? kNone : row.start,
          .end = row.end,
          .extent = row.rest(),
          .error = row.error,
          .submitter = row.submitter};
}

void TransferSink::request(const Request& row, std::span<const RequestBio> bios,
                           std::span<const Command> commands) {
  joiner_.join(row, bios, commands, [this](const Transfer& joined) { transfer(joined); });
}

void TransferSink::bio(const Bio& row) {
  joiner_.join(row, [this](const Transfer& joined) { transfer(joined); });
}

}  // namespace iopro
