#include "vcd/labels.h"

#include "exporters/format/units.h"
#include "profiler-core/io/text.h"

namespace iopro::vcd {
namespace {

using timeline::Span;
using timeline::Track;

constexpr std::string_view kSpace = "\\040";

// GTKWave takes a leading "?name?" for a colour. These are dark enough for its white text. As every
// label starts with one, a file named "?red?" cannot choose its own.
std::string_view colour(const Span& span) {
  if (span.failed) return "?red3?";
  switch (span.track) {
    case Track::syscall:
    case Track::async:
      return "?blue3?";
    case Track::vfs:
      return "?SteelBlue4?";
    case Track::fs:
      return "?cyan4?";
    case Track::cache:
      return "?green4?";
    case Track::commit:
      return "?gold4?";
    case Track::block:
      return "?sienna?";
    case Track::driver:
      return "?maroon4?";
    case Track::device:
      return "?purple3?";
    case Track::flush:
      return "?magenta4?";
    case Track::loss:
      return "?red3?";
    default:
      return "?gray30?";
  }
}

// A value is one token of the file.
std::string escape(std::string_view bytes) {
  std::string token;
  for (const unsigned char c : printable(bytes)) {
    if (c <= ' ' || c > '~' || c == '\\' || c == '$') {
      token += fmt::format("\\{:03o}", c);
    } else {
      token += static_cast<char>(c);
    }
  }
  return token;
}

template <typename Key, typename Make>
std::string_view remembered(absl::flat_hash_map<Key, std::string>& memory, Key key, Make make) {
  constexpr std::size_t kMost = 4096;
  if (memory.size() == kMost) memory.clear();
  const auto [entry, is_new] = memory.try_emplace(key);
  if (is_new) entry->second = escape(make());
  return entry->second;
}

std::string_view last_component(std::string_view path) {
  return path.size() > 1 ? path.substr(path.rfind('/') + 1) : path;
}

}  // namespace

void Labels::write(const Span& span, TextWriter& out) {
  const std::string_view operation = timeline_.operation(span);
  out << colour(span) << remembered(operations_, operation.data(), [&] { return operation; });
  if (span.track == Track::loss) {
    if (span.size > 0) out << escape(": " + show_count(span.size, "event") + " lost");
    return;
  }
  const bool on_disk = span.track >= Track::block;
  if (span.track == Track::commit) out << kSpace << span.id;
  // Early, because a narrow span shows only its first letters.
  if (span.call != CallId::none) {
    out << kSpace << '#' << raw(span.call) << (span.shared ? ",.." : "");
  }
  if (span.size != kNone) {
    out << kSpace << remembered(sizes_, span.size, [&] { return show_size(span.size); });
  }
  if (span.io_class == IoClass::journal || span.io_class == IoClass::metadata) {
    out << kSpace << name(span.io_class);
    if (span.path != PathId::none) out << kSpace << "for";
  }
  if (span.path != PathId::none) {
    out << kSpace << remembered(files_, span.path, [&] {
      return last_component(timeline_.catalog().paths[span.path]);
    });
  }
  if (on_disk && span.place != kNone) out << kSpace << '@' << span.place;
  if (span.failed) out << kSpace << "failed";
  if (span.unfinished) out << kSpace << "unfinished";
}

}  // namespace iopro::vcd
