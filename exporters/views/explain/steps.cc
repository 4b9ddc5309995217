#include "exporters/views/explain/steps.h"

#include <fmt/format.h>

#include <numeric>

#include "exporters/format/units.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro::explanation {

void Step::absorb(const Step& later) {
  end = later.end;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) layers[layer] += later.layers[layer];
}

std::vector<Step> fold(const std::vector<Step>& steps, std::size_t most) {
  if (steps.size() <= most) return steps;
  std::vector<std::size_t> longest(steps.size());
  std::iota(longest.begin(), longest.end(), 0);
  keep_largest(longest, most / 2, [&](std::size_t i) { return steps[i].duration(); });
  std::ranges::sort(longest);

  std::vector<Step> folded;
  std::int64_t run = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    run = std::ranges::binary_search(longest, i) ? 0 : run + 1;
    if (run <= 1) {
      folded.push_back(steps[i]);
      continue;
    }
    Step& rest = folded.back();
    rest.absorb(steps[i]);
    rest = {rest.start, rest.end, rest.layers, show_count(run, "shorter step")};
  }
  return folded;
}

void write_timeline(Page& page, const std::string& verdict, const std::vector<Step>& steps) {
  page.field("verdict", Value::name(verdict));
  page.space();
  page.say(fmt::format("It {}.", verdict));

  const Nanos origin = steps.empty() ? 0 : steps.front().start;
  const Nanos total = steps.empty() ? 0 : steps.back().end - origin;
  // One unit for all, and lengths taken between rounded times, so that the column adds up.
  const Nanos grain = total >= 1'000'000 ? 1000 : 1;
  const std::string unit = grain == 1 ? "us" : "ms";
  const auto grains = [&](Nanos time) { return (time - origin + grain / 2) / grain; };
  const auto shown = [](Nanos count) {
    return fmt::format("{}.{:03}", count / 1000, count % 1000);
  };
  const auto id = [](auto number) { return raw(number) == 0 ? Value{} : Value::id(raw(number)); };

  auto& table = page.table("timeline", "",
                           {{"offset_ns", "at " + unit},
                            {"duration_ns", "took"},
                            {"", " "},
                            {"layer", "layer", Page::Align::left},
                            {"what", " ", Page::Align::name},
                            {"request_id", ""},
                            {"commit_id", ""}});
  Step whole;
  for (const Step& step : steps) {
    whole.absorb(step);
    table.add({Value::time(step.start - origin).shown_as(shown(grains(step.start))),
               Value::time(step.duration()).shown_as(shown(grains(step.end) - grains(step.start))),
               Value::share(step.duration(), total), Value::name(name(main_layer(step.layers))),
               Value::name(step.what).shown_as(step.what), id(step.request), id(step.commit)});
  }

  auto& layers = page.table("layers", "", {{"layer", ""}, {"total_ns", ""}});
  layers.for_people = false;
  std::vector<std::pair<Nanos, Layer>> parts;
  for (std::uint8_t layer = 0; layer < kLayers; ++layer) {
    layers.add({Value::name(name(Layer{layer})), Value::time(whole.layers[layer])});
    if (200 * whole.layers[layer] > total) parts.emplace_back(whole.layers[layer], Layer{layer});
  }
  std::ranges::sort(parts, std::greater{});
  std::vector<std::string> words;
  words.reserve(parts.size());
  for (const auto& [time, layer] : parts)
    words.push_back(fmt::format("{} {}", name(layer), show_share(time, total)));
  if (!words.empty())
    page.say(fmt::format("Total {} {}: {}.", shown(grains(origin + total)), unit,
                         fmt::join(words, ", ")));
}

}  // namespace iopro::explanation
