#include "exporters/views/top/slowest.h"

#include <fmt/format.h>

#include "exporters/format/text.h"
#include "exporters/format/units.h"
#include "exporters/views/explain/culprits.h"
#include "exporters/views/explain/subjects.h"
#include "profiler-core/io/text.h"

namespace iopro::top {
namespace {

std::string call_sentence(std::string_view type, std::string_view path, std::string_view program,
                          Nanos on_storage) {
  return printable(fmt::format("{}{}{} by {} spent {} on storage.", type,
                               path.empty() ? "" : " of ", path, program, show_time(on_storage)));
}

Page explain_without_steps(const CallEvidence& call, const Catalog& catalog) {
  const Call& row = call.row;
  Page page;
  page.say(call_sentence(catalog.texts[row.type], catalog.paths[row.target.path],
                         catalog.texts[catalog.actors[row.actor].comm], row.latency.storage));
  if (const std::string verdict = explanation::culprit_verdict(call, catalog); !verdict.empty())
    page.say(fmt::format("It {}.", verdict));
  auto& layers = page.table("", "", {{"", "layer", Page::Align::left}, {"", "took"}, {"", " "}});
  for (std::uint8_t layer = 0; layer < kLayers; ++layer) {
    const Nanos time = row.latency.layers[layer];
    if (time == 0) continue;
    layers.add({Value::name(name(Layer{layer})), Value::time(time),
                Value::share(time, row.end - row.start)});
  }
  explanation::write_delays(page, call, catalog);
  page.space();
  page.say("To spare a busy machine, its steps were not followed. Those of later calls are.");
  return page;
}

}  // namespace

std::string explain_slowest(const Evidence& evidence, const Catalog& catalog) {
  const CallEvidence& call = evidence.calls.front();
  if (call.phases.empty()) return render_text(explain_without_steps(call, catalog));
  const ExplainOptions options{.invocation = {.repeatable = false}};
  return render_text(explanation::explain_call(call, {options, evidence, catalog}));
}

std::string explanation_of(const Figures& figures) {
  if (!figures.slowest) return "It made no call that spent time on storage.";
  const SlowCall& call = *figures.slowest;
  if (!call.explanation.empty()) return call.explanation;
  return wrap(fmt::format(
      "{} Its largest layer was {}. Many slower calls ended in the same interval, so its steps "
      "were "
      "not kept.",
      call_sentence(call.type, call.path, call.program, figures.longest), name(call.main_layer)));
}

}  // namespace iopro::top
