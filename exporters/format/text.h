// Writes pages for a terminal.
#pragma once

#include <span>
#include <string>

#include "exporters/format/page.h"

namespace iopro {

std::string render_text(const Page& page);
// With a rule between each two.
std::string render_text(std::span<const Page> pages);

}  // namespace iopro
