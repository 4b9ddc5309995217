#include "profiler-core/sources/control/call_filter.h"

#include <fnmatch.h>
#include <linux/iopro.h>

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/filter/matcher.h"
#include "profiler-core/link/tasks/call_names.h"

namespace iopro {

// The filters mean what they mean for a trace, so ask the same code about a trace of one thread.
bool caller_matches(const Filter& filter, const Caller& caller) {
  Catalog catalog;
  const TextId program = catalog.texts.intern(caller.program);
  const ActorId actor =
      catalog.actors.add({.process = catalog.processes.add({.pid = caller.pid, .comm = program}),
                          .pid = caller.pid,
                          .tid = caller.tid,
                          .uid = caller.uid,
                          .comm = catalog.texts.intern(caller.comm),
                          .program = program});
  return Matcher(filter, catalog).actor(actor);
}

std::vector<std::uint32_t> call_types_named(const std::vector<std::string>& patterns) {
  // The first type of each kind, and how many numbers the kind may use.
  constexpr std::pair<std::uint32_t, std::uint32_t> kKinds[] = {{0, 512},
                                                                {IOPRO_CALL_COMPAT, 512},
                                                                {IOPRO_CALL_FAULT, 2},
                                                                {IOPRO_CALL_AIO, 64},
                                                                {IOPRO_CALL_IO_URING, 64}};
  std::vector<std::uint32_t> types;
  for (const std::string& pattern : patterns) {
    const std::size_t before = types.size();
    for (const auto& [first, count] : kKinds) {
      for (std::uint32_t type = first; type < first + count; ++type) {
        const std::string name = link::call_name(type, kArchitectures);
        if (::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0) types.push_back(type);
      }
    }
    if (types.size() == before) throw Error("--type {}: no call has that name", pattern);
  }
  std::ranges::sort(types);
  types.erase(std::unique(types.begin(), types.end()), types.end());
  return types;
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> as_ranges(
    std::span<const std::uint32_t> ascending) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
  for (const std::uint32_t number : ascending) {
    if (ranges.empty() || ranges.back().second + 1 != number) ranges.emplace_back(number, number);
    ranges.back().second = number;
  }
  return ranges;
}

}  // namespace iopro
