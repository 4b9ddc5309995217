// blkparse's -f language: text, escapes and fields such as %-12C.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exporters/output/text_writer.h"
#include "profiler-core/sources/blktrace/record.h"

namespace iopro::print {

// What a line can show of one action.
struct ActionFacts {
  const blktrace::Record& record;
  std::string_view action;
  std::string_view comm;
  Nanos time = 0;  // since the start
  Nanos start_realtime = kNone;
  Nanos elapsed = kNone;  // since its request's last step
};

// A passthrough command's bytes in hexadecimal, or nothing.
std::string packet_text(const blktrace::Record& record);

class ActionFormat {
 public:
  // Throws Error for a field or an escape that there is none of.
  explicit ActionFormat(std::string_view format);

  bool uses(char field) const;
  void write(const ActionFacts& facts, TextWriter& out) const;

 private:
  // Text, and then a field unless that is 0.
  struct Step {
    std::string text;
    char field = 0;
    bool left = false;
    std::size_t width = 0;
  };

  std::vector<Step> steps_{1};
};

}  // namespace iopro::print
