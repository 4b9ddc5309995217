// The TRACE argument and the filters, which every command that reads a trace takes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "profiler-core/filter/filter.h"
#include "profiler-core/model/tap.h"
#include "profiler-core/trace.h"

namespace CLI {
class App;
class Validator;
}  // namespace CLI

namespace iopro::cli {

// Accepts an ID or a count.
CLI::Validator from_one();

// Options point into it, so it must outlive parsing: let the command's callback own it.
struct TraceOptions {
  std::string path;
  std::vector<std::string> inputs;  // once it is open, those besides `path`
  Filter filter;

  // Adds TRACE and the filters.
  void add_to(CLI::App& command);
  // Adds only the filters, for a command that takes several traces and copies this for each.
  void add_filters_to(CLI::App& command);

  // Opens the trace, once. Ask for `several_passes` before the first read to read it again.
  Trace& open(bool several_passes = false);
  // Hands the sink the filtered rows, with progress on a terminal and the trace's notes on stderr.
  // A tap sees the rows of every pass, before they are filtered.
  void read(Sink& sink, Shares shares = Shares::all, const Tap& tap = {});
  // A pass with no filter and no notes.
  void read_whole(Sink& sink);

 private:
  std::shared_ptr<Trace> trace_;
  bool noted_ = false;
};

}  // namespace iopro::cli
