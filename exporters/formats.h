// The formats of `iopro export`.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

struct Destination {
  std::filesystem::path path;
  std::vector<std::filesystem::path> inputs;  // for OutputFile
  // What a viewer should show first: a call, or else a time since the start of the trace.
  CallId focus{};
  Nanos from = kNone;
  Nanos to = kNone;
  std::int64_t trace_id = kNone;  // in a database of many traces
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> endings;
  // The sink opens its output at once, so that a fault shows early, and commits it in finish().
  std::unique_ptr<Sink> (*make)(const Destination&);
};

std::span<const Format> formats();

// By `name`, or by the output's ending if that is empty. Throws Error.
const Format& choose_format(std::string_view name, const std::filesystem::path& output);

}  // namespace iopro
