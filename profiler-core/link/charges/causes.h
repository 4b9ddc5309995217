// Turns the pieces of a finished request or bio into Cause rows.
#pragma once

#include "profiler-core/link/charges/overwrites.h"

namespace iopro::link {

class Causes {
 public:
  Causes(Context& context, Overwrites& overwrites) : context_(context), overwrites_(overwrites) {}

  // `row` says which request, bio and device they are.
  void write(Cause row, std::span<const Piece> pieces);

 private:
  Context& context_;
  Overwrites& overwrites_;
};

// Appends one piece of 0 bytes for each call among `from`: what a flush carries.
void append_served(Pieces& to, std::span<const Piece> from);

}  // namespace iopro::link
