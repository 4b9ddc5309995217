// Units for the times in made-up traces.
#pragma once

#include "profiler-core/model/units.h"

namespace iopro::test {

inline constexpr Nanos kMs = 1'000'000;

}  // namespace iopro::test
