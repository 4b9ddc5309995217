#include "tests/support/rows.h"

namespace iopro::test {

void Rows::request(const Request& row, std::span<const RequestBio> its_bios,
                   std::span<const Command> its_commands) {
  requests.push_back(row);
  for (const RequestBio& each : its_bios) request_bios.emplace_back(row.id, each);
  for (const Command& each : its_commands) commands.emplace_back(row.id, each);
}

void Rows::finish(const Summary& result) {
  summary = result;
  catalog.info = live_->info;
  catalog.processes = live_->processes;
  catalog.actors = live_->actors;
  catalog.files = live_->files;
  catalog.devices = live_->devices;
  catalog.stacks = live_->stacks;
  for (PathId id{}; raw(id) < live_->paths.count();) catalog.paths.intern(live_->paths[next(id)]);
  for (TextId id{}; raw(id) < live_->texts.count();) catalog.texts.intern(live_->texts[next(id)]);
}

}  // namespace iopro::test
