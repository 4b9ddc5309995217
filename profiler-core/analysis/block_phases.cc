#include "profiler-core/analysis/block_phases.h"

namespace iopro {

void BlockPhases::bio(const Bio& row) {
  if (row.extent.size == 0) return;
  Disk& disk = disks[row.extent.device];
  ++disk.bios;
  if (row.end != kNone) disk.times[kQ2C].add(row.end - row.start);
}

void BlockPhases::transfer(const Transfer& row) {
  if (row.bio != nullptr) return;
  const Request& request = row.request;
  Disk& disk = disks[request.extent.device];
  const auto add = [&](Step step, Nanos from, Nanos to, std::int64_t times = 1) {
    if (from != kNone && to != kNone) disk.times[step].add(to - from, times);
  };
  if (request.extent.type == IoType::flush) add(kFlush, request.issue, request.end);
  if (request.extent.size == 0) return;
  disk.request_sizes.add(request.extent.size);
  if (row.bios.empty()) return add(kD2C, request.issue, request.end);
  disk.merged_bios += std::ssize(row.bios) - 1;
  if (request.issue != kNone) add(kQ2G, request.queued, request.start);
  add(kG2I, request.start, request.inserted);
  add(kI2D, request.inserted, request.issue);
  // btt counts this once for each bio.
  add(kD2C, request.issue, request.end, std::ssize(row.bios));
}

}  // namespace iopro
