#include "profiler-core/link/block/commands.h"

namespace iopro::link {
namespace {

// Open commands are always among the last few: an upper driver's, then those beneath it.
std::size_t first_maybe_open(const std::vector<Command>& rows) {
  constexpr std::size_t kMostOpen = 4;
  return rows.size() - std::min(rows.size(), kMostOpen);
}

Command* find_open(std::vector<Command>& rows, Driver driver) {
  if (rows.size() == 1)
    return rows[0].end == kNone && rows[0].driver == driver ? rows.data() : nullptr;
  for (std::size_t i = first_maybe_open(rows); i < rows.size(); ++i) {
    if (rows[i].end == kNone && rows[i].driver == driver) return &rows[i];
  }
  return nullptr;
}

}  // namespace

void Commands::add_disks(DeviceId up_to) { in_flight_.resize(raw(up_to) + 1); }

void Commands::send(CommandList& list, DeviceId disk, Driver driver) {
  Command command{next(last_id_), context_.now, context_.now};
  command.driver = driver;
  if (!list.rows.empty()) {
    follow_earlier(list, disk, command);
  } else if (list.issued != kNone) {
    command.start = std::exchange(list.issued, kNone);
  }
  command.queue_depth = ++in_flight(disk, driver);
  list.rows.push_back(command);
}

// Sets the start and the attempt of a command that is not its request's first.
void Commands::follow_earlier(CommandList& list, DeviceId disk, Command& command) {
  std::vector<Command>& rows = list.rows;
  const Driver driver = command.driver;
  if (const Command* earlier = find_open(rows, driver)) end(list, disk, earlier - rows.data());
  // A lower driver starts where the upper one sent its command, and any other at the issue.
  if (rows.back().end == kNone && rows.back().device_end == kNone) {
    command.start = rows.back().device_start;
  } else if (list.issued != kNone) {
    command.start = std::exchange(list.issued, kNone);
  }
  const auto before = std::find_if(rows.rbegin(), rows.rend(),
                                   [&](const Command& row) { return row.driver == driver; });
  if (before != rows.rend()) command.attempt = before->attempt + 1;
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
  if (command != &lowest) end(list, disk, command - list.rows.data() + 1);
}

void Commands::end(CommandList& list, DeviceId disk, std::size_t first) {
  for (Command& command :
       std::span(list.rows).subspan(std::max(first, first_maybe_open(list.rows)))) {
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
