// The formats of `iopro export`.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "exporters/output/destination.h"
#include "profiler-core/filter/filter.h"

namespace iopro {

struct Format {
  std::string_view name;
  std::vector<std::string_view> endings;
  // The sink opens its output at once, so that a fault shows early, and commits it in finish().
  std::unique_ptr<Sink> (*make)(const Destination&);
  // Formats that add bytes up count only what a filter matches, as `report` does.
  Shares shares = Shares::all;
  bool may_read_again = false;  // through Origin::whole
};

std::span<const Format> formats();

// By `name`, or by the output's ending if that is empty. Throws Error.
const Format& choose_format(std::string_view name, const std::filesystem::path& output);

}  // namespace iopro
