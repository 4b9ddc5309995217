#include "profiler-core/sources/log/header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>

#include "profiler-core/sources/log/format.h"

namespace iopro {
namespace {

// The patches write no attributes.
constexpr std::string_view kDefaultRecorder = "patch";

// Values are shown to users as they are, so a damaged one must not reach a terminal.
std::string printable_value(absl::string_view value) {
  std::string text(value.substr(0, kMaxAttributeBytes));
  std::ranges::replace_if(
      text, [](unsigned char byte) { return !absl::ascii_isprint(byte); }, '?');
  return text;
}

}  // namespace

void add_missing(Coverage& coverage, std::string_view phrase) {
  std::vector<std::string>& missing = coverage.missing;
  const std::string text = printable_value({phrase.data(), phrase.size()});
  if (missing.size() < kMaxMissing && std::ranges::find(missing, text) == missing.end()) {
    missing.push_back(text);
  }
}

iopro_log_header new_header() {
  iopro_log_header header{
      .magic = IOPRO_LOG_MAGIC, .version = IOPRO_VERSION, .bytes = sizeof(iopro_log_header)};
  for (std::size_t type = 0; type < IOPRO_TYPES; ++type) {
    const EventType& known = kEventTypes[type];
    header.words[type] = known.variable ? IOPRO_VARIABLE : known.bytes / kWordBytes;
  }
  return header;
}

std::vector<std::byte> encode_header(iopro_log_header header, const Coverage& coverage) {
  std::string attributes;
  const auto add = [&](const std::string& key, const std::string& value) {
    attributes += key + '=' + value + '\0';
  };
  if (!coverage.recorder.empty()) add(IOPRO_KEY_RECORDER, coverage.recorder);
  for (const std::string& phrase : coverage.missing) add(IOPRO_KEY_MISSING, phrase);

  header.layers_off |= static_cast<std::uint32_t>(coverage.layers_off.to_ulong());
  header.bytes = static_cast<std::uint32_t>(sizeof header + whole_words(attributes.size()));
  std::vector<std::byte> bytes(header.bytes);
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(std::as_bytes(std::span(attributes)), bytes.data() + sizeof header);
  return bytes;
}

Coverage coverage_of(std::span<const std::byte> header) {
  Coverage coverage{
      .recorder = std::string(kDefaultRecorder),
      .layers_off = load<iopro_log_header>(header.data()).layers_off % (1U << IOPRO_LAYERS)};
  const auto rest = header.subspan(sizeof(iopro_log_header));
  const absl::string_view attributes(reinterpret_cast<const char*>(rest.data()), rest.size());
  for (const absl::string_view attribute : absl::StrSplit(attributes, '\0')) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(attribute, absl::MaxSplits('=', 1));
    const auto& [key, value] = parts;
    if (value.empty()) continue;
    if (key == IOPRO_KEY_RECORDER) coverage.recorder = printable_value(value);
    if (key == IOPRO_KEY_MISSING) add_missing(coverage, {value.data(), value.size()});
  }
  return coverage;
}

void merge(Coverage& total, const Coverage& more) {
  total.layers_off |= more.layers_off;
  for (const std::string& phrase : more.missing) add_missing(total, phrase);
}

}  // namespace iopro
