// Which recorder made a log, and what it left out.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "profiler-core/model/kinds.h"

namespace iopro {

struct Coverage {
  // `patch` or `bpf`. Empty for a trace that is not an IOPro log.
  std::string recorder;
  // The layers that the user switched off, indexed by Layer.
  std::bitset<kLayers> layers_off;
  // What the recorder had no hook for on this kernel, in plain phrases such as "XFS's log".
  std::vector<std::string> missing;

  bool lacks(Layer layer) const { return layers_off[static_cast<std::size_t>(layer)]; }
};

}  // namespace iopro
