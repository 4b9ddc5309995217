#include "profiler-core/link/block/commands.h"

namespace iopro::link {
namespace {

// Open commands are always the last ones: an upper driver's, then those beneath it.
std::size_t first_open(const std::vector<Command>& rows) {
  std::size_t first = rows.size();
  for (std::size_t i = rows.size(); i > 0 && rows.size() - i < 4; --i) {
    if (rows[i - 1].end == kNone) first = i - 1;
  }
  return first;
}

Command* find_open(std::vector<Command>& rows, Driver driver) {
  for (std::size_t i = first_open(rows); i < rows.size(); ++i) {
    if (rows[i].end == kNone && rows[i].driver == driver) return &rows[i];
  }
  return nullptr;
}

}  // namespace

int& Commands::in_flight(DeviceId disk, Driver driver) {
  if (raw(disk) >= in_flight_.size()) in_flight_.resize(raw(disk) + 1);
  return in_flight_[raw(disk)][raw(driver) % kDrivers];
}

void Commands::send(CommandList& list, DeviceId disk, Driver driver) {
  std::vector<Command>& rows = list.rows;
  Command command{next(last_id_), context_.now, context_.now};
  command.driver = driver;
  if (const Command* earlier = find_open(rows, driver)) end(list, disk, earlier - rows.data());
  // A lower driver starts where the upper one sent its command, and any other at the issue.
  if (!rows.empty() && rows.back().end == kNone && rows.back().device_end == kNone) {
    command.start = rows.back().device_start;
  } else if (list.issued != kNone) {
    command.start = std::exchange(list.issued, kNone);
  }
  const auto before = std::find_if(rows.rbegin(), rows.rend(),
                                   [&](const Command& row) { return row.driver == driver; });
  if (before != rows.rend()) command.attempt = before->attempt + 1;
  command.queue_depth = ++in_flight(disk, driver);
  rows.push_back(command);
}

void Commands::set_status(CommandList& list, Driver driver, std::uint32_t code) {
  if (Command* command = find_open(list.rows, driver)) command->status = code;
}

void Commands::done(CommandList& list, DeviceId disk, Driver driver, Completion completion) {
  Command* command = find_open(list.rows, driver);
  if (command == nullptr || command->device_end != kNone) {
    ++context_.counters.events_without_start;
    return;
  }
  command->device_end = context_.now;
  --in_flight(disk, driver);
  const Command& lowest = list.rows.back();
  if (completion != Completion::none) {
    command->completion = completion;
  } else {
    const bool lower_knows = &lowest != command && lowest.completion != Completion::none;
    command->completion = lower_knows ? lowest.completion : Completion::interrupt;
  }
  end(list, disk, command - list.rows.data() + 1);
}

void Commands::end(CommandList& list, DeviceId disk, std::size_t first) {
  for (std::size_t i = std::max(first, first_open(list.rows)); i < list.rows.size(); ++i) {
    Command& command = list.rows[i];
    if (command.end != kNone) continue;
    command.end = context_.now;
    if (command.device_end == kNone) --in_flight(disk, command.driver);
  }
}

void Commands::append_spans(const CommandList& list, IoSpan request, std::vector<IoSpan>& to) {
  const auto add = [&](Layer layer, Nanos start, Nanos end) {
    request.layer = layer;
    request.start = start;
    request.end = end;
    if (end != kNone) to.push_back(request);
  };
  const std::vector<Command>& rows = list.rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    add(Layer::driver, rows[i].start, rows[i].end);
    const bool has_lower = i + 1 < rows.size() && rows[i + 1].driver != rows[i].driver &&
                           rows[i + 1].start == rows[i].device_start;
    if (!has_lower) add(Layer::device, rows[i].device_start, rows[i].device_end);
  }
}

}  // namespace iopro::link
