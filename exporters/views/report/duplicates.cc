// Sectors with the same content, found by their fingerprints.
#include <fmt/format.h>

#include "exporters/views/report/parts.h"

namespace iopro::report {

void write_duplicates(Page& page, const Findings& found, Duplicates& duplicates) {
  const auto [read, written, commonest] = duplicates.take_result(found.top);
  auto& totals =
      page.table("duplicates",
                 "Content, by sector. A repeat was seen before at the same LBA, a copy at another",
                 {{"direction", " ", Align::left},
                  {"bytes", "all"},
                  {"unique_bytes", "= unique"},
                  {"repeat_bytes", "+ repeats"},
                  {"copy_bytes", "+ copies"},
                  {"zero_bytes", "+ zeros"},
                  {"duplicate_share", "not unique"}});
  for (const auto& [direction, tally] : {std::pair("read", read), {"written", written}}) {
    if (tally.all() == 0) continue;
    totals.add({Value::name(direction), Value::size(tally.all()), Value::size(tally.first),
                Value::size(tally.same_place), Value::size(tally.other_place),
                Value::size(tally.zeros), Value::share(tally.all() - tally.first, tally.all())});
  }
  auto& common = page.table("commonest_sectors", "",
                            {{"md5", "commonest content (MD5)", Align::left},
                             {"times", "times"},
                             {"device", "such as on", Align::name},
                             {"lba", "LBA"},
                             {"request_id", "request"}});
  for (const auto& [count, sector] : commonest) {
    Value content = Value::name(fmt::format("{:02x}", fmt::join(sector.md5(), "")));
    if (sector.is_zeros()) content.words = "(all zeros)";
    common.add({content, Value::count(count), found.device(sector.device),
                Value::id(raw(sector.lba)), Value::id(raw(sector.request))});
  }
  page.space();
  if (read.all() + written.all() == 0 && found.has_causes()) {
    page.say("No fingerprints to find duplicates by: record with --fingerprint.");
  }
}

}  // namespace iopro::report
