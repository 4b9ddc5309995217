// Writes pages as JSON. All of it is ASCII, so that no name in it can act as a terminal's escape
// sequence.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "exporters/format/page.h"

namespace iopro {

// One object, in which each table is an array of objects.
std::string render_json(const Page& page);
// The same, on one line.
std::string render_json_line(const Page& page);
// An array of such objects.
std::string render_json(std::span<const Page> pages);

// The to_text() of arbitrary bytes, as a JSON string with its quotes.
std::string json_string(std::string_view bytes);

}  // namespace iopro
