#include "exporters/views/report/completeness.h"

#include <fmt/format.h>

#include "exporters/format/units.h"

namespace iopro {

std::string portion_of_disk_bytes(Bytes bytes, const Ledger& ledger) {
  return fmt::format("{} ({})", show_size(bytes), show_share(bytes, ledger.total.disk()));
}

std::vector<std::string> what_is_missing(const Catalog& catalog, const Summary& summary,
                                         const Ledger& ledger, const DiskStats& disks) {
  const bool blktrace = !catalog.info.source.tells_causes;
  std::vector<std::string> missing;
  const auto count = [&](std::int64_t number, std::string_view noun, std::string_view state) {
    if (number > 0) missing.push_back(fmt::format("{} {}", show_count(number, noun), state));
  };
  if (summary.stat("under_way") > 0) missing.emplace_back("the recording is still under way");
  count(summary.stat("events_lost"), "event", "lost");
  if (summary.stat("inside_gap") > 0) missing.emplace_back("a gap in the recording");
  count(summary.stat("events_of_unknown_type"), "event", "that only a newer iopro can read");
  if (ledger.damaged || summary.stat("damaged_places") > 0) {
    missing.emplace_back("the file is damaged or cut short");
  }
  if (summary.stat("switched_off") > 0)
    missing.emplace_back("another program stopped the recording");
  count(ledger.pauses, "pause", "in the recording");
  const Coverage& coverage = catalog.info.coverage;
  if (coverage.layers_off.any()) {
    std::vector<std::string_view> names;
    for (std::uint8_t layer = 0; layer < kLayers; ++layer) {
      if (coverage.lacks(Layer{layer})) names.push_back(name(Layer{layer}));
    }
    missing.push_back(fmt::format("layers were off ({})", fmt::join(names, ", ")));
  }
  if (!coverage.missing.empty()) {
    missing.push_back(
        fmt::format("not recorded on this kernel ({})", fmt::join(coverage.missing, ", ")));
  }
  if (const Bytes unknown = ledger.bytes_via(Via::unknown); unknown > 0 && !blktrace) {
    missing.push_back(portion_of_disk_bytes(unknown, ledger) + " of unknown cause");
  }
  if (const Bytes dirty = summary.stat("bytes_still_dirty"); dirty > 0) {
    missing.push_back(show_size(dirty) + " still dirty at the end");
  }
  count(summary.stat("metadata_still_dirty"), "metadata item",
        "changed but not yet written in place");
  if (blktrace) count(disks.untimed, "request", "with no start or no end");
  return missing;
}

}  // namespace iopro
