#include "exporters/views/metrics/family.h"

#include <absl/strings/str_replace.h>
#include <fmt/compile.h>

#include "profiler-core/io/text.h"

namespace iopro::metrics {
namespace {

static_assert(kLayers <= Series().parts.size());

enum class OpenLabels : std::uint8_t { kept, other };

std::string label_text(std::initializer_list<Label> labels, OpenLabels open) {
  constexpr std::size_t kLongestValue = 256;
  std::string text;
  for (const Label& label : labels) {
    const std::string value = label.is_open && open == OpenLabels::other
                                  ? "other"
                                  : to_text(label.value.substr(0, kLongestValue));
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}{}=\"{}\""), text.empty() ? "" : ",",
                   label.name,
                   absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
  }
  return text;
}

std::string in_seconds(Nanos time) {
  constexpr Nanos kSecond = 1'000'000'000;
  std::string text = fmt::format(FMT_COMPILE("{}.{:09}"), time / kSecond, time % kSecond);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

Series& Family::series(std::initializer_list<Label> labels, Nanos now) {
  std::string text = label_text(labels, OpenLabels::kept);
  const bool has_room = series_.size() < limit_ || series_.contains(text);
  Series& found = series_[has_room ? std::move(text) : label_text(labels, OpenLabels::other)];
  found.is_other |= !has_room;
  found.last_used = now;
  return found;
}

void Family::make_room(Nanos now) {
  constexpr Nanos kHour = 3'600'000'000'000;
  if (series_.size() < limit_) return;
  std::erase_if(series_, [&](const auto& entry) {
    return !entry.second.is_other && now - entry.second.last_used > kHour;
  });
}

void Family::write(std::string& text) const {
  const auto to = std::back_inserter(text);
  fmt::format_to(to, "# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help_,
                 kind_ == Kind::histogram ? "histogram" : "counter");
  const auto line = [&](std::string_view ending, std::string_view labels, std::string_view more,
                        const auto& value) {
    fmt::format_to(to, FMT_COMPILE("{}{}{}{}{}{} {}\n"), name_, ending, labels.empty() ? "" : "{",
                   labels, more, labels.empty() ? "" : "}", value);
  };
  for (const auto& [labels, series] : series_) {
    if (kind_ == Kind::count) line("", labels, "", series.value);
    if (kind_ == Kind::seconds) line("", labels, "", in_seconds(series.value));
    for (std::uint8_t layer = 0; kind_ == Kind::layers && layer < kLayers; ++layer) {
      line("", labels, fmt::format(FMT_COMPILE(",layer=\"{}\""), name(Layer{layer})),
           in_seconds(series.parts[layer]));
    }
    if (kind_ != Kind::histogram) continue;
    std::int64_t count = 0;
    for (std::size_t bucket = 0; bucket < series.parts.size(); ++bucket) {
      count += series.parts[bucket];
      const bool is_last = bucket == kBucketBounds.size();
      line("_bucket", labels,
           ",le=\"" + (is_last ? "+Inf" : in_seconds(kBucketBounds[bucket])) + '"', count);
    }
    line("_sum", labels, "", in_seconds(series.value));
    line("_count", labels, "", count);
  }
}

}  // namespace iopro::metrics
