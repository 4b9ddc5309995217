// A short trace made of rows with known values, for testing exporters apart from the linker.
//
// Process 4242 writes 4 KiB to each of kSampleNames and syncs it, a round every millisecond from
// 1 s on. Round R (from 0) is calls 2R+1 and 2R+2, commit R+1, and requests 3R+1 (data, at LBA 8R),
// 3R+2 (journal) and 3R+3 (flush). Last come a call that fails with -1, a mark, a call that never
// ends, and a gap.
#pragma once

#include <array>
#include <string_view>

#include "profiler-core/model/sink.h"

namespace iopro::test {

inline constexpr std::array<std::string_view, 7> kSampleNames = {"plain.db",
                                                                 "two words",
                                                                 "$end",
                                                                 "?red?alarm",
                                                                 "line\nbreak",
                                                                 "'q\"\\N\ttab,\r\\040",
                                                                 "caf\xe9 \xf0\x9f\x92\xbe"};
inline constexpr std::string_view kSampleComm = "?blue?my $end";
inline constexpr Nanos kSampleStart = 1'000'000'000;

void play_sample(Sink& sink, int rounds = kSampleNames.size());

}  // namespace iopro::test
