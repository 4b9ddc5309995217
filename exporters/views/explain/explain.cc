#include "exporters/views/explain/explain.h"

#include <fmt/core.h>

#include "exporters/format/units.h"
#include "exporters/views/explain/subjects.h"

namespace iopro {

void explanation::write_time_of_day(Page& page, Nanos time, const Catalog& catalog) {
  const TraceInfo& info = catalog.info;
  const Nanos since_1970 = info.start_realtime == kNone
                               ? kNone
                               : std::max(info.start_realtime + (time - info.start), kNone);
  page.field("start_realtime_ns", Value::id(since_1970));
  if (since_1970 != kNone) page.say(fmt::format("That was on {}.", show_time_of_day(since_1970)));
}

void explanation::write_waveform_command(Page& page, const Context& context,
                                         std::string_view filters, std::string_view stem) {
  const Value command = context.options.invocation.command(
      "export", fmt::format("{0} -o {1}.vcd && gtkwave {1}.gtkw", filters, stem));
  page.field("waveform", command);
  if (command.text().empty()) return;
  page.space();
  page.say("See it in GTKWave:");
  page.line("  " + command.text());
}

std::vector<Page> explain(const Pass& filtered, const Pass& whole, const ExplainOptions& options) {
  using namespace explanation;
  std::vector<Page> pages;
  gather_evidence(filtered, whole, options.subjects,
                  [&](const Evidence& evidence, const Catalog& catalog) {
                    const Context context{options, evidence, catalog};
                    for (const CallEvidence& call : evidence.calls)
                      pages.push_back(explain_call(call, context));
                    for (const RequestId id : evidence.chosen_requests)
                      pages.push_back(explain_request(evidence.requests.at(id), context));
                  });
  return pages;
}

}  // namespace iopro
