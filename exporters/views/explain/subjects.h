// The page about one call, and the page about one request.
#pragma once

#include "exporters/views/explain/evidence.h"

namespace iopro::explanation {

struct Case {
  const ExplainOptions& options;
  const Evidence& evidence;
  const Catalog& catalog;
};

Page explain_call(const CallEvidence& call, const Case& at_hand);
Page explain_request(const RequestEvidence& request, const Case& at_hand);

// The command that opens GTKWave on what `filters` keep, in files named after `stem`.
void write_waveform_command(Page& page, const Case& at_hand, std::string_view filters,
                            std::string_view stem);

}  // namespace iopro::explanation
