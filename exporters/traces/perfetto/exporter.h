// Writes a trace for Perfetto, with arrows from each call to its requests.
#pragma once

#include "exporters/output/destination.h"

namespace iopro {

std::unique_ptr<Sink> make_perfetto_exporter(const Destination& destination);

}  // namespace iopro
