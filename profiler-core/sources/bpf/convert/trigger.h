// Fires for the first call that spends longer on storage than --trigger allows.
#pragma once

#include "profiler-core/sources/bpf/convert/threads.h"

namespace iopro::bpf {

class Trigger {
 public:
  Trigger(Encoder& log, Objects& objects, Threads& threads, const ConverterOptions& options)
      : log_(log), objects_(objects), threads_(threads), options_(options) {}

  // Call it just before the call's end is written.
  void check(const Call& call, std::int64_t result);
  bool is_set() const { return options_.trigger > 0; }
  bool has_fired() const { return fired_; }

 private:
  bool passes_filter(const Call& call, const Thread& thread) const;

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  const ConverterOptions& options_;
  bool fired_ = false;
};

}  // namespace iopro::bpf
