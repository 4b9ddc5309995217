// Gives each block action the record that blktrace would have written for it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>

#include "profiler-core/model/catalog.h"
#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {

// The BLK_TC_* bits that say what is asked for. `of_request` tells a queue's flush from a bio's.
unsigned categories_of(const Extent& extent, bool of_request);

// Such as "FWS": the categories in the letters of blkparse and iosnoop. Returns their end.
inline constexpr std::size_t kMostLetters = 6;
char* write_letters(char* to, unsigned categories, bool has_data);

class Translator {
 public:
  // Valid until the next call. Its time is the action's.
  const Record& operator()(const BlockAction& action, const Catalog& catalog) {
    return action.record != nullptr ? *action.record : make(action, catalog);
  }

 private:
  const Record& make(const BlockAction& action, const Catalog& catalog);
  template <typename Payload>
  void attach(const Payload& payload);

  Record record_{};
  std::array<char, sizeof(blk_io_trace_remap)> payload_{};
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> sequences_;
};

}  // namespace iopro::blktrace
