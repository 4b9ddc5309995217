// The page about one call, and the page about one request.
#pragma once

#include "exporters/views/explain/explain.h"

namespace iopro::explanation {

struct Context {
  const ExplainOptions& options;
  const Evidence& evidence;
  const Catalog& catalog;
};

Page explain_call(const CallEvidence& call, const Context& context);
Page explain_request(const RequestEvidence& request, const Context& context);

// So that the user can find the moment in an application's own log.
void write_time_of_day(Page& page, Nanos time, const Catalog& catalog);

// The command that opens GTKWave on what `filters` keep, in files named after `stem`.
void write_waveform_command(Page& page, const Context& context, std::string_view filters,
                            std::string_view stem);

}  // namespace iopro::explanation
