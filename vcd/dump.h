// The text of a value change dump (IEEE 1364, with GTKWave's string signals).
#pragma once

#include "exporters/output/text_writer.h"
#include "vcd/signals.h"

namespace iopro::vcd {

// Draws all spans, which makes the signals, and so comes first. Returns the dump's first time.
Nanos write_changes(timeline::Timeline& timeline, const View& view, Signals& signals,
                    TextWriter& out);
// What goes before the changes.
void write_header(const Signals& signals, Nanos first_time, TextWriter& out);

}  // namespace iopro::vcd
