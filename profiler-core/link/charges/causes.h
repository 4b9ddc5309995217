// Writes the slices of a finished request or bio as Cause rows, and counts the unexplained bytes.
#pragma once

#include "profiler-core/link/charges/overwrites.h"

namespace iopro::link {

class CauseWriter {
 public:
  CauseWriter(Context& context, Overwrites& overwrites)
      : context_(context), overwrites_(overwrites) {}

  // `of` gives the request, bio, device and type that all the rows share.
  void write(const Cause& of, std::span<const Slice> slices);

 private:
  void emit(Cause& row, const Slice& slice);
  [[gnu::noinline]] void write_overwritten(Cause& row, OverwriteList list);
  [[gnu::noinline]] void count_unexplained(const Cause& row);

  Context& context_;
  Overwrites& overwrites_;
};

}  // namespace iopro::link
