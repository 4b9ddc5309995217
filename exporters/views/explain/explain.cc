#include "exporters/views/explain/explain.h"

#include <fmt/core.h>

#include "exporters/views/explain/subjects.h"

namespace iopro {

void explanation::write_waveform_command(Page& page, const Case& at_hand, std::string_view filters,
                                         std::string_view stem) {
  const Value command = at_hand.options.invocation.command(
      "export", fmt::format("{0} -o {1}.vcd && gtkwave {1}.gtkw", filters, stem));
  page.fact("waveform", command);
  if (command.text.empty()) return;
  page.space();
  page.say("See it in GTKWave:");
  page.line("  " + command.text);
}

std::vector<Page> explain(const Pass& filtered, const Pass& whole, const ExplainOptions& options) {
  using namespace explanation;
  std::vector<Page> pages;
  gather(filtered, whole, options, [&](const Evidence& evidence, const Catalog& catalog) {
    const Case at_hand{options, evidence, catalog};
    for (const CallEvidence& call : evidence.calls) pages.push_back(explain_call(call, at_hand));
    for (const RequestId id : evidence.chosen_requests)
      pages.push_back(explain_request(evidence.requests.at(id), at_hand));
  });
  return pages;
}

}  // namespace iopro
