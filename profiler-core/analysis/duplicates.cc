#include "profiler-core/analysis/duplicates.h"

#include <bit>

namespace iopro {
namespace {

// Counts the sightings of one direction, which come sorted by content and then by place.
struct Tallier {
  Duplicates::Tally tally;
  Duplicates::Sighting last{};

  void add(const Duplicates::Sighting& sector) {
    if (sector.is_zeros()) {
      tally.zeros += kSectorBytes;
    } else if (tally.first == 0 || sector.md5_words != last.md5_words) {
      tally.first += kSectorBytes;
    } else if (sector.device == last.device && sector.lba == last.lba) {
      tally.same_place += kSectorBytes;
    } else {
      tally.other_place += kSectorBytes;
    }
    last = sector;
  }
};

}  // namespace

Duplicates::Md5 Duplicates::Sighting::md5() const { return std::bit_cast<Md5>(md5_words); }

bool Duplicates::Sighting::is_zeros() const {
  constexpr Md5 kZeroSector{0xbf, 0x61, 0x9e, 0xac, 0x0c, 0xdf, 0x3f, 0x68,
                            0xd4, 0x96, 0xea, 0x93, 0x44, 0x13, 0x7e, 0x8b};
  return md5() == kZeroSector;
}

void Duplicates::fingerprint(const Fingerprint& row) {
  if (!catalog().devices[row.device].leaf) return;
  sightings_.add(
      {std::bit_cast<decltype(Sighting::md5_words)>(row.md5), row.device, row.lba, row.request});
}

void Duplicates::transfer(const Transfer& row) {
  if (row.request.extent.type == IoType::read) reads_.insert(row.request.id);
}

Duplicates::Result Duplicates::take_result(std::size_t top) {
  Tallier read;
  Tallier written;
  Largest<Sighting> commonest(top);
  Sighting example{};
  std::int64_t times = 0;
  const auto rank_example = [&] {
    if (times > 1) commonest.offer(times, example);
  };
  sightings_.drain([&](const Sighting& sector) {
    (reads_.contains(sector.request) ? read : written).add(sector);
    if (times == 0 || sector.md5_words != example.md5_words) {
      rank_example();
      example = sector;
      times = 0;
    }
    ++times;
  });
  rank_example();
  reset();
  return {read.tally, written.tally, commonest.sorted()};
}

}  // namespace iopro
