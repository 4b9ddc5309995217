// The linker turns a trace's events into rows, in one pass. docs/linking.md gives its rules, and
// explains its folders and its words.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

// When the catalog is swept, for a sink that can forget. Tests ask for it after every batch of
// events, so that an ID which nobody has marked is sure to end.
enum class Sweeps : std::uint8_t { when_grown, after_every_batch };

struct LinkerOptions {
  Sweeps sweeps = Sweeps::when_grown;
  // Only a running recorder has this. It makes every object due to be announced again before its
  // next use. It returns the time from which that holds, or kNone if it cannot be done now.
  std::function<Nanos()> announce_again;
  // Ends such a renewal. Of the inodes that were not announced again, the linker has dropped all
  // but these, so the recorder may give the others new IDs.
  std::function<void(std::vector<std::uint32_t> kept_inodes)> renewed;
};

std::unique_ptr<EventConsumer> make_linker(Sink& sink, const LinkerOptions& options = {});

}  // namespace iopro
