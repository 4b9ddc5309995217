// Gives a sink that writes to a TextWriter a file of its own, which appears when the sink finishes.
#pragma once

#include <functional>
#include <memory>

#include "exporters/output/destination.h"
#include "exporters/output/text_writer.h"

namespace iopro {

using MakeWriter = std::function<std::unique_ptr<Sink>(TextWriter&)>;

std::unique_ptr<Sink> write_to_file(const Destination& destination, const MakeWriter& make);

// The same as a Format's factory.
template <std::unique_ptr<Sink> (*Make)(TextWriter&)>
std::unique_ptr<Sink> to_file(const Destination& destination) {
  return write_to_file(destination, Make);
}

}  // namespace iopro
