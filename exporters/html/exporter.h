// One HTML file in which to explore a run, or to compare two.
#pragma once

#include <memory>

#include "exporters/output/destination.h"
#include "exporters/views/diff/diff.h"

namespace iopro {

// It should be handed only the matching shares.
std::unique_ptr<Sink> make_html_exporter(const Destination& destination);

struct ComparedRun {
  Origin origin;
  Pass pass;  // as that of a Run
};

// The file's text: what make_diff() says, and both runs as make_html_exporter() shows them.
std::string render_html_diff(const ComparedRun& a, const ComparedRun& b, std::size_t top);

}  // namespace iopro
