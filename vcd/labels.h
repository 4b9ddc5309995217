// The value that a span shows in a VCD string signal: its layer's colour, then its text.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "exporters/output/text_writer.h"
#include "exporters/traces/timeline/timeline.h"

namespace iopro::vcd {

class Labels {
 public:
  explicit Labels(const timeline::Timeline& timeline) : timeline_(timeline) {}

  // Such as "?blue3?write\040#12\0404.00\040KiB\040app.db".
  void write(const timeline::Span& span, TextWriter& out);

 private:
  const timeline::Timeline& timeline_;
  // Neighbouring spans mostly repeat these, escaped.
  absl::flat_hash_map<const char*, std::string> operations_;
  absl::flat_hash_map<Bytes, std::string> sizes_;
  absl::flat_hash_map<PathId, std::string> files_;
};

}  // namespace iopro::vcd
