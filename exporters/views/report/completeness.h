// What a trace lacks, for every output that says whether its totals can be trusted.
#pragma once

#include <string>
#include <vector>

#include "profiler-core/analysis/disk_stats.h"
#include "profiler-core/analysis/ledger.h"

namespace iopro {

// A phrase for each thing. None for a complete trace.
std::vector<std::string> what_is_missing(const Catalog& catalog, const Summary& summary,
                                         const Ledger& ledger, const DiskStats& disks);

// Such as "4.00 KiB (2%)".
std::string portion_of_disk_bytes(Bytes bytes, const Ledger& ledger);

}  // namespace iopro
