#include "profiler-core/analysis/aggregator.h"

namespace iopro {

void Aggregators::begin(const Catalog& catalog) {
  joiner_.begin(catalog);
  Tee::begin(catalog);
}

void Aggregators::hand_out(const Transfer& row) {
  for (Aggregator* member : members_) member->transfer(row);
}

void Aggregators::request(const Request& row, std::span<const RequestBio> bios,
                          std::span<const Command> commands) {
  joiner_.join(row, bios, commands, [this](const Transfer& joined) { hand_out(joined); });
}

void Aggregators::bio(const Bio& row) {
  Tee::bio(row);
  joiner_.join(row, [this](const Transfer& joined) { hand_out(joined); });
}

void Aggregators::finish(const Summary& summary) {
  Tee::finish(summary);
  if (on_finish_) on_finish_(joiner_.catalog(), summary);
}

void Aggregators::reset() {
  for (Aggregator* member : members_) member->reset();
}

}  // namespace iopro
