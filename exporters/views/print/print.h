// A trace as lines of text. Whoever owns `out` flushes it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exporters/output/text_writer.h"
#include "profiler-core/model/sink.h"

namespace iopro::print {

// Named after blkparse's options. Throws Error from make_action_printer if one is wrong.
struct ActionOptions {
  std::string format;                       // -f
  std::vector<std::string> action_formats;  // -F, each "LETTER,FORMAT"
  std::vector<std::string> masks;           // -a
  bool elapsed = false;                     // -t
};

// A line for each step of the block layer, as blkparse prints it.
std::unique_ptr<Sink> make_action_printer(TextWriter& out, const ActionOptions& options);

// Each call, with what it did in every layer indented beneath it.
std::unique_ptr<Sink> make_tree_printer(TextWriter& out);

// A line for each request, with its owner, class and file.
std::unique_ptr<Sink> make_csv_printer(TextWriter& out);
std::unique_ptr<Sink> make_json_printer(TextWriter& out);

}  // namespace iopro::print
