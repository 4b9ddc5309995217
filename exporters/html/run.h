// Gathers all that the page shows of one run, in one pass.
#pragma once

#include <functional>
#include <memory>

#include "exporters/html/document.h"
#include "exporters/output/destination.h"

namespace iopro::html {

// The sink should be handed only the matching shares, as for `report`. It calls `use` at its end.
std::unique_ptr<Sink> make_run_reader(const Origin& origin, std::function<void(RunData)> use);

}  // namespace iopro::html
