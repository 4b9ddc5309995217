#include "exporters/db/schema/table_sink.h"

#include <algorithm>

namespace iopro::sql {

void TableSink::call(const Call& row) {
  if (row.fired_trigger) trigger_calls_.push_back(row.id);
  add(TableId::syscalls, &row);
  if (row.end != kNone) add(TableId::latency, &row);
}

template <typename Part>
void TableSink::add_parts(TableId table, const Request& request, std::span<const Part> parts) {
  std::int64_t position = 0;
  for (const Part& part : parts) {
    const PartOfRequest<Part> row{request, part, position++};
    add(table, &row);
  }
}

void TableSink::cause(const Cause& row) {
  TransferSink::cause(row);
  add(TableId::causes, &row);
}

void TableSink::bio(const Bio& row) {
  TransferSink::bio(row);
  add(TableId::bios, &row);
}

void TableSink::transfer(const Transfer& row) {
  if (row.bio != nullptr) return;
  const RequestRow request{row.request, row};
  add(TableId::requests, &request);
  add_parts(TableId::request_bios, row.request, row.bios);
  add_parts(TableId::commands, row.request, row.commands);
}

void TableSink::add_entries(TableId table, std::int64_t first, std::size_t last) {
  for (Entry row{catalog(), first}; row.id <= static_cast<std::int64_t>(last); ++row.id) {
    add(table, &row);
  }
}

void TableSink::add_facts(const Summary& summary) {
  const TraceInfo& info = catalog().info;
  const auto number = [](std::int64_t value) {
    return value == kNone ? std::string() : std::to_string(value);
  };
  for (const Fact& row :
       std::initializer_list<Fact>{{"source", std::string(info.source.name)},
                                   {"log_version", number(info.version)},
                                   {"database_version", number(kVersion)},
                                   {"host", info.host},
                                   {"kernel", info.kernel},
                                   {"machine", info.machine},
                                   {"cpus", number(info.cpus)},
                                   {"clock", summary.clock},
                                   {"start_ns", number(info.start)},
                                   {"end_ns", number(summary.end)},
                                   {"start_realtime_ns", number(info.start_realtime)}}) {
    add(TableId::trace_info, &row);
  }
  if (!info.coverage.recorder.empty()) {
    const Fact row{"recorder", info.coverage.recorder};
    add(TableId::trace_info, &row);
  }
  for (const CallId call : trigger_calls_) {
    const Fact row{"trigger_syscall_id", number(raw(call))};
    add(TableId::trace_info, &row);
  }
  for (const std::string& note : summary.notes) {
    const Fact row{"note", note};
    add(TableId::trace_info, &row);
  }
}

void TableSink::add_stack_frames() {
  for (StackId id{}; raw(id) < catalog().stacks.count();) {
    std::int64_t depth = 0;
    for (const StackFrame& frame : catalog().stacks[next(id)].frames) {
      const FrameOfStack row{catalog(), id, depth++, frame};
      add(TableId::stack_frames, &row);
    }
  }
}

void TableSink::add_final_paths() {
  std::vector<FinalPath> rows;
  for (const auto& [name, path] : catalog().final_paths) rows.push_back({name, path});
  std::ranges::sort(rows, {},
                    [](const FinalPath& row) { return std::pair(row.name.file, row.name.path); });
  for (const FinalPath& row : rows) add(TableId::final_paths, &row);
}

void TableSink::finish(const Summary& summary) {
  for (const Stat& row : summary.stats) add(TableId::stats, &row);
  add_facts(summary);
  add_stack_frames();
  add_final_paths();
  add_entries(TableId::files, 1, catalog().files.count());
  add_entries(TableId::processes, 1, catalog().processes.count());
  add_entries(TableId::devices, 1, catalog().devices.count());
  add_entries(TableId::threads, 1, catalog().actors.count());
  add_entries(TableId::paths, 1, catalog().paths.count());
  add_entries(TableId::texts, 1, catalog().texts.count());
  add_entries(TableId::flags, 0, std::numeric_limits<IoFlags>::max());
}

}  // namespace iopro::sql
