// What `diff` keeps of one run. Names stand in for IDs, which mean nothing in another trace.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profiler-core/analysis/histogram.h"
#include "profiler-core/model/sink.h"

namespace iopro {

struct Profile {
  struct Figure {
    std::string key;
    std::string label;
    enum class Unit : std::uint8_t { count, bytes, time } unit;
    std::int64_t value;  // kNone if this kind of trace cannot tell
  };

  std::vector<Figure> totals;  // the same ones in every profile
  std::vector<Figure> layers;
  std::map<std::string, Histogram> latencies;  // by type of call or request
  std::map<std::string, Bytes> programs;       // disk bytes caused
  std::map<std::string, Bytes> files;
  std::set<std::string, std::less<>> mount_points;
  bool has_causes = false;
  bool lossy = false;
  std::vector<std::string> missing;
};

Profile profile_of(const Pass& pass);

// Returns the files of `a`, under the names that `b` has for them. A file that `b` lacks by its own
// name is taken for the one with the same path beneath another mount point, if there is just one.
std::map<std::string, Bytes> files_as_named_in(const Profile& a, const Profile& b);

}  // namespace iopro
