// The HTML file, and the JSON in it that its script draws. page/data.ts has that JSON's types.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "exporters/format/page.h"

namespace iopro::html {

using Json = nlohmann::json;

// The printable() of arbitrary bytes, with its middle left out if it is very long.
std::string display_text(std::string_view bytes);

// A Page with each value both as a number and as the words that a terminal shows.
Json sheet_of(const Page& page);

struct RunData {
  Json json;
  std::string cells;  // numbers with commas between them, which are too many to go through Json
};

// With two runs, `changes` is the sheet of their diff.
std::string render_document(std::span<const RunData> runs, const Json& changes = {});

}  // namespace iopro::html
