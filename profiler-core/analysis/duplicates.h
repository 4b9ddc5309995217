// Finds sectors with the same content, by their fingerprints.
#pragma once

#include <array>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/io/external_sorter.h"
#include "profiler-core/model/id_set.h"

namespace iopro {

class Duplicates final : public Aggregator {
 public:
  using Md5 = std::array<std::uint8_t, 16>;

  // One sector of one request.
  struct Sighting {
    std::array<std::uint64_t, 2> md5_words;  // quicker to compare than bytes
    DeviceId device;
    Sector lba;
    RequestId request;

    Md5 md5() const;
    bool is_zeros() const;
    auto operator<=>(const Sighting&) const = default;
  };

  // Each sector that was moved in one direction is counted in exactly one of these.
  struct Tally {
    Bytes first = 0;  // of its content
    Bytes same_place = 0;
    Bytes other_place = 0;
    Bytes zeros = 0;

    Bytes all() const { return first + same_place + other_place + zeros; }
  };

  struct Result {
    Tally read;
    Tally written;
    std::vector<Largest<Sighting>::Entry> commonest;  // each with how often it was seen
  };

  void fingerprint(const Fingerprint& row) override;
  void transfer(const Transfer& row) override;
  // Reading the sorted fingerprints uses them up, so this also resets.
  Result take_result(std::size_t top);

 private:
  void clear() override { *this = Duplicates(); }

  ExternalSorter<Sighting> sightings_;
  IdSet<RequestId> reads_;
};

}  // namespace iopro
