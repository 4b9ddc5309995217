// Writes a trace as a waveform, with a save file beside it that opens it laid out in GTKWave.
#pragma once

#include "exporters/output/destination.h"

namespace iopro {

std::unique_ptr<Sink> make_vcd_exporter(const Destination& destination);
std::unique_ptr<Sink> make_fst_exporter(const Destination& destination);

}  // namespace iopro
