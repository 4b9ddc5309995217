// Sectors with the same content, found by their fingerprints.
#include <fmt/format.h>

#include <bit>

#include "exporters/common/external_sorter.h"
#include "exporters/common/units.h"
#include "exporters/views/report/parts.h"
#include "profiler-core/filter/selection.h"

namespace iopro::report {
namespace {

using Md5 = std::array<std::uint8_t, 16>;
using Md5Words = std::array<std::uint64_t, 2>;  // quicker to compare

constexpr Md5 kZeroSector{0xbf, 0x61, 0x9e, 0xac, 0x0c, 0xdf, 0x3f, 0x68,
                          0xd4, 0x96, 0xea, 0x93, 0x44, 0x13, 0x7e, 0x8b};

struct Sighting {
  Md5Words md5;
  DeviceId device;
  Sector lba;
  RequestId request;

  auto operator<=>(const Sighting&) const = default;
};

// Each sector moved in one direction is counted in exactly one of these.
struct Tally {
  Bytes first = 0;
  Bytes same_place = 0;
  Bytes other_place = 0;
  Bytes zeros = 0;
  Sighting last{};

  void add(const Sighting& sector) {
    if (std::bit_cast<Md5>(sector.md5) == kZeroSector) {
      zeros += kSectorBytes;
    } else if (first == 0 || sector.md5 != last.md5) {
      first += kSectorBytes;
    } else {
      (sector.device == last.device && sector.lba == last.lba ? same_place : other_place) +=
          kSectorBytes;
    }
    last = sector;
  }
  Bytes all() const { return first + same_place + other_place + zeros; }
};

class Duplicates : public GatheringPart<> {
 public:
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void fingerprint(const Fingerprint& row) override {
    if (!catalog_->devices[row.device].leaf) return;
    sightings_.add({std::bit_cast<Md5Words>(row.md5), row.device, row.lba, row.request});
  }

  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> /*commands*/) override {
    if (row.extent.type == IoType::read) reads_.insert(row.id);
  }

  void write(Page& page, const Findings& found) override {
    Tally read;
    Tally written;
    Largest<Sighting> commonest(found.top);
    Sighting example{};
    std::int64_t times = 0;
    const auto rank = [&] {
      if (times > 1) commonest.offer(times, example);
    };
    sightings_.drain([&](const Sighting& sector) {
      (reads_.contains(sector.request) ? read : written).add(sector);
      if (times == 0 || sector.md5 != example.md5) {
        rank();
        example = sector;
        times = 0;
      }
      ++times;
    });
    rank();

    auto& totals =
        page.grid("duplicates",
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
    auto& common = page.grid("commonest_sectors", "",
                             {{"md5", "commonest content (MD5)", Align::left},
                              {"times", "times"},
                              {"device", "such as on", Align::name},
                              {"lba", "LBA"},
                              {"request_id", "request"}});
    for (const auto& [count, sector] : commonest.sorted()) {
      const auto md5 = std::bit_cast<Md5>(sector.md5);
      Value content = Value::name(fmt::format("{:02x}", fmt::join(md5, "")));
      if (md5 == kZeroSector) content.text = "(all zeros)";
      common.add({content, Value::count(count), found.device(sector.device),
                  Value::id(raw(sector.lba)), Value::id(raw(sector.request))});
    }
    page.space();
    if (read.all() + written.all() == 0 && found.has_causes()) {
      page.say("No fingerprints to find duplicates by: record with --fingerprint.");
    }
  }

 private:
  const Catalog* catalog_ = nullptr;
  ExternalSorter<Sighting> sightings_;
  IdSet<RequestId> reads_;
};

}  // namespace

std::unique_ptr<Part> make_duplicates() { return std::make_unique<Duplicates>(); }

}  // namespace iopro::report
