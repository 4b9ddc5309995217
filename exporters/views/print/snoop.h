// A line for each request as it ends, in iosnoop's columns, with its true owner and its file.
#pragma once

#include <memory>
#include <string>

#include "profiler-core/filter/filter.h"

namespace iopro::print {

struct SnoopOptions {
  Filter filter;      // a request is shown if any of its causes matches
  std::string types;  // a glob on the TYPE column
  bool with_queue_time = false;
  bool with_start = false;
  bool with_end = false;
};

// Thrown by the sink when nobody reads its output any more.
struct ReaderLeft : std::exception {};

// Writes to standard output, and tells of missing events on standard error.
std::unique_ptr<Sink> make_snoop(const SnoopOptions& options);

}  // namespace iopro::print
