// Times, sizes and counts as people write and read them, the same in every locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profiler-core/model/units.h"

namespace iopro {

// "1.5s", "20ms", "7us", "300ns", "2m", "1h"; a bare number is seconds. Throws Error.
Nanos parse_time(std::string_view text);
bool is_time(std::string_view text);

// Three significant digits: "94.1 ms", "36.0 KiB", "14 B". Negative values keep their sign.
std::string show_time(Nanos time);
std::string show_size(Bytes size);
// Two digits and no space: "94ms", "1.5us".
std::string show_short_time(Nanos time);
// At most four characters: "812", "1.5K", "45M". A size goes by 1,024, and a count by 1,000.
std::string show_short_size(double size);
std::string show_short_count(double count);
// "1,048,576"
std::string show_count(std::int64_t count);
// "1 flush", "2 flushes". The plural is the singular and an "s" unless it is given.
std::string show_count(std::int64_t count, std::string_view singular, std::string_view plural = {});
// "93%". Only none is "0%" and only all is "100%"; a share of nothing is "-".
std::string show_share(std::int64_t part, std::int64_t whole);
// Three significant digits, or all those before the point.
std::string show_number(double value);
// In the local time zone: "2027-01-02 18:41:46.123456 CET".
std::string show_time_of_day(Nanos since_1970);
// A moment since the start of the trace, in a form that parse_time reads: "1.250000s".
std::string show_moment(Nanos time);

}  // namespace iopro
