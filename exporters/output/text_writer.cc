#include "exporters/output/text_writer.h"

#include <fmt/format.h>

#include <utility>

#include "profiler-core/io/descriptor.h"

namespace iopro {

void TextWriter::flush() {
  const char* const end = std::exchange(next_, buffer_.data());
  write_all(descriptor_, std::string_view(next_, end - next_), name_);
}

void TextWriter::write_long(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += kCapacity) {
    const std::string_view piece = text.substr(at, kCapacity);
    advance(std::copy_n(piece.data(), piece.size(), reserve(piece.size())));
  }
}

void TextWriter::print_arguments(fmt::string_view format, fmt::format_args arguments) {
  fmt::memory_buffer text;
  fmt::vformat_to(fmt::appender(text), format, arguments);
  *this << std::string_view(text.data(), text.size());
}

}  // namespace iopro
