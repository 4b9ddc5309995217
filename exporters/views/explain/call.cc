// The page about one call.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/explain/culprits.h"
#include "exporters/views/explain/subjects.h"
#include "exporters/views/explain/verdict.h"
#include "profiler-core/analysis/stack_stats.h"
#include "profiler-core/analysis/usage.h"
#include "profiler-core/io/text.h"

namespace iopro::explanation {
namespace {

constexpr std::size_t kMostSteps = 16;

void write_heading(Page& page, const Call& call, const Catalog& catalog) {
  const Actor& actor = catalog.actors[call.actor];
  const std::string_view path = catalog.paths[call.target.path];
  const Process& process = catalog.processes[actor.process];
  const bool ended = call.end != kNone;
  page.field("syscall_id", Value::id(raw(call.id)));
  page.field("type", Value::name(catalog.texts[call.type]));
  page.field("path", Value::name(path));
  page.field("comm", Value::name(catalog.texts[actor.comm]));
  page.field("pid", Value::id(actor.pid));
  page.field("start_ns", Value::moment(call.start - catalog.info.start));
  page.field("title", Value::name(catalog.texts[process.title]));
  page.field("exe", Value::name(catalog.texts[process.exe]));
  page.field("duration_ns", Value::time(ended ? call.end - call.start : kNone));
  page.field("storage_ns", Value::time(ended ? call.latency.storage : kNone));
  page.field("fired_trigger", Value::flag(call.fired_trigger));
  page.field("start_is_missing", Value::flag(call.restated));
  page.field("result", ended ? Value::count(call.result) : Value{});

  std::string what(catalog.texts[call.type]);
  if (const Bytes moved = std::max(call.bytes_read, call.bytes_written); moved > 0) {
    what += fmt::format(" of {}{}", show_size(moved), path.empty() ? "" : " on");
  } else if (!path.empty()) {
    what += " of";
  }
  if (!path.empty()) what += fmt::format(" {}", path);
  page.say(printable(fmt::format("Call {}: {}", raw(call.id), what)));
  std::string outcome = ended ? "took " + show_time(call.end - call.start) : "has no recorded end";
  if (ended && call.result < 0)
    outcome += " and failed: " + std::generic_category().message(static_cast<int>(-call.result));
  page.say(fmt::format("By {} (pid {}) at {}; {}.",
                       printable(process_name(process, actor.comm, catalog)), actor.pid,
                       show_moment(call.start - catalog.info.start), outcome));
  write_time_of_day(page, call.start, catalog);
  if (ended && 2 * call.latency.storage < call.end - call.start) {
    page.say(
        fmt::format("Only {} of that was on recorded storage.", show_time(call.latency.storage)));
  }
  if (call.restated) {
    page.say(
        "It fired the trigger, but the trace does not go back to its start. To see each of its "
        "steps, record with a larger -b or -s, or fewer devices.");
  } else if (call.fired_trigger) {
    page.say("It fired the trigger.");
  }
}

std::vector<Step> readable_steps(const CallEvidence& call, const Context& context) {
  const auto steps_by = [&](StepDetail detail) {
    return steps_of(call, context.evidence, context.catalog, detail);
  };
  if (context.options.every_step) return steps_by(StepDetail::phase);
  const std::vector<Step> steps = steps_by(StepDetail::request);
  return fold(steps.size() > 3 * kMostSteps ? steps_by(StepDetail::wait) : steps, kMostSteps);
}

void write_bytes(Page& page, const CallEvidence& call, const Context& context) {
  const Catalog& catalog = context.catalog;
  std::vector<RequestId> requests;
  for (const Wait& wait : call.waits) requests.push_back(wait.request);
  for (const Phase& phase : call.phases) requests.push_back(phase.request);
  std::erase(requests, RequestId::none);
  std::ranges::sort(requests);
  requests.erase(std::unique(requests.begin(), requests.end()), requests.end());

  std::map<IoClass, Bytes> own;
  std::map<IoClass, ProgramShares> others;
  std::int64_t flushes = 0;
  Bytes garbage = 0;
  for (const RequestId id : requests) {
    const RequestEvidence& request = context.evidence.requests.at(id);
    if (!catalog.devices[request.row.extent.device].leaf) continue;
    flushes += request.row.extent.type == IoType::flush ? 1 : 0;
    garbage += request.garbage_collected();
    for (const Cause& cause : request.causes) {
      if (same_process(cause, call.row, catalog)) {
        own[cause.charge.io_class] += cause.bytes;
      } else {
        others[cause.charge.io_class].add(cause, catalog);
      }
    }
  }

  auto& table = page.table("bytes", "",
                           {{"class", "disk bytes", Page::Align::left},
                            {"caused_bytes", call.knows_all_caused ? "caused" : ""},
                            {"waited_for_bytes", "waited for"},
                            {"own_bytes", "= its process's"},
                            {"others_bytes", "+ others'"},
                            {"main_other", " ", Page::Align::name},
                            {"main_other_bytes", ""}});
  std::map<IoClass, Bytes> caused = call.caused;
  for (const IoClass io_class : kClasses) {
    const ProgramShares& foreign = others[io_class];
    const Bytes waited = own[io_class] + foreign.total();
    if (caused[io_class] == 0 && waited == 0) continue;
    std::vector<Value> row{Value::name(name(io_class)),  Value::size(caused[io_class]),
                           Value::size(waited),          Value::size(own[io_class]),
                           Value::size(foreign.total()), Value::label("")};
    if (foreign.total() > 0) {
      const ProgramShares::Share largest = foreign.largest();
      const std::string program = largest.name(catalog);
      row.back() = Value::name(program).shown_as(
          fmt::format("{} {}", printable(program), show_share(largest.bytes, foreign.total())));
      row.push_back(Value::size(largest.bytes));
    }
    table.add(std::move(row));
  }
  page.field("flushes", Value::count(flushes));
  page.field("caused_after_end_bytes", Value::size(call.caused_later));
  if (garbage > 0) {
    page.say(fmt::format("Of what it waited for, {} was garbage collection.", show_size(garbage)));
  }
  if (call.caused_later > 0) {
    page.say(fmt::format("Of what it caused, {} came after it had returned.",
                         show_size(call.caused_later)));
  }
  if (call.knows_all_caused && call.caused.empty() && requests.empty() && !call.row.restated)
    page.say("It caused no disk I/O, and waited for none that was recorded.");
}

void write_stack(Page& page, const Stack& stack, const Catalog& catalog) {
  auto& table = page.table("stack", "",
                           {{"symbol", "called from", Page::Align::name},
                            {"source_file", ""},
                            {"line", ""},
                            {"object", " ", Page::Align::name},
                            {"address", ""}});
  for (const StackFrame& frame : stack.frames) {
    const std::string_view source = catalog.texts[frame.source_file];
    const std::string_view object = catalog.texts[frame.object];
    const std::string place = source.empty() ? std::string(object.substr(object.rfind('/') + 1))
                                             : fmt::format("{}:{}", source, frame.line);
    table.add({Value::name(catalog.texts[frame.symbol])
                   .shown_as(printable(function_name(frame, catalog))),
               Value::name(source), frame.line == 0 ? Value{} : Value::id(frame.line),
               Value::name(object).shown_as(printable(place)),
               Value::id(static_cast<std::int64_t>(frame.address))});
  }
}

}  // namespace

Page explain_call(const CallEvidence& call, const Context& context) {
  const Catalog& catalog = context.catalog;
  const Call& row = call.row;
  Page page;
  write_heading(page, row, catalog);
  if (row.end != kNone) {
    write_timeline(page, verdict(call, context.evidence, catalog), readable_steps(call, context));
    page.field("flush_ns", Value::time(row.latency.flush));
    page.field("others_ns", Value::time(row.latency.others));
    if (row.latency.flush + row.latency.others > 0) {
      page.say(fmt::format("Of that, {} was flushes and {} other processes' I/O.",
                           show_share(row.latency.flush, row.end - row.start),
                           show_share(row.latency.others, row.end - row.start)));
    }
  }
  if (row.end != kNone) write_delays(page, call, catalog);
  write_bytes(page, call, context);
  write_stack(page, catalog.stacks[row.stack], catalog);
  write_waveform_command(page, context, fmt::format("--around {}", raw(row.id)), "call");
  return page;
}

}  // namespace iopro::explanation
