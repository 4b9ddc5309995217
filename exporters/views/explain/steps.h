// A timeline: steps that follow one another with no hole, and so add up to the whole.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "exporters/format/page.h"
#include "profiler-core/analysis/call_time.h"

namespace iopro::explanation {

struct Step {
  Nanos start = 0;
  Nanos end = 0;
  std::array<Nanos, kLayers> layers{};
  std::string what;  // ready to show
  RequestId request{};
  CommitId commit{};

  Nanos duration() const { return end - start; }
  // Takes in the time of a later step.
  void absorb(const Step& later);
};

// Keeps the longest steps, and makes one step of each run of others between them.
std::vector<Step> fold(const std::vector<Step>& steps, std::size_t most);

// The verdict is the rest of a sentence that begins with "It".
void write_timeline(Page& page, const std::string& verdict, const std::vector<Step>& steps);

}  // namespace iopro::explanation
