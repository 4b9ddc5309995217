// Any sequence of well-formed events, straight into the linker. Mutations work on whole events, so
// they reach states that a log's framing keeps from log_fuzzer.
#include <algorithm>
#include <random>
#include <vector>

#include "profiler-core/error.h"
#include "profiler-core/link/linker.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/support/log_builder.h"

namespace iopro::test {
namespace {

using Record = std::vector<std::byte>;

const iopro_log_header& header() {
  static const iopro_log_header made = LogBuilder().header();
  return made;
}

// Steps over headers and rubbish, so that a raw log is a good seed.
std::vector<Record> split(const std::uint8_t* data, std::size_t size) {
  static const EventLengths lengths(header());
  std::vector<Record> records;
  for (auto rest = std::as_bytes(std::span(data, size)); rest.size() >= kWordBytes;) {
    const auto word = load<std::uint32_t>(rest.data());
    std::size_t length = lengths.checked(rest);
    if (word == static_cast<std::uint32_t>(IOPRO_LOG_MAGIC)) {
      length = sizeof(iopro_log_header);
    } else if (word == IOPRO_CHUNK_MAGIC) {
      length = sizeof(iopro_chunk);
    } else if (length > 0) {
      records.emplace_back(rest.data(), rest.data() + length);
    }
    rest = rest.subspan(std::clamp(length, kWordBytes, rest.size()));
  }
  return records;
}

// A type that does not exist stands for a gap.
void link(const std::vector<Record>& records) {
  CheckingSink sink;
  const auto linker = make_linker(sink);
  linker->begin(header(), kLogSource);
  linker->clock(1);
  auto time = static_cast<Nanos>(header().start_ns);
  std::uint16_t cpu = 0;
  for (const Record& record : records) {
    const auto head = load<EventHead>(record.data());
    const Nanos before = std::exchange(time, time + head.delta());
    const auto payload = std::span(record).subspan(kWordBytes);
    if (kEventTypes[head.type()].name.empty()) {
      linker->gap({before, time, static_cast<GapReason>(head.arg() % 4)});
    } else if (head.type() == IOPRO_EV_EXTENDED) {
      if (const auto wrapped = unwrap(payload)) {
        const Event event{time, wrapped->payload.data(), cpu, wrapped->type, head.arg()};
        linker->events({&event, 1});
      }
    } else if (head.type() == IOPRO_EV_TIME) {
      cpu = head.arg() % header().cpus;
    } else {
      const bool unknown_depth = head.type() == IOPRO_EV_SWITCH && head.arg() == 63;
      const Event event{time, payload.data(), cpu, head.type(),
                        unknown_depth ? kUnknownDepth : head.arg()};
      linker->events({&event, 1});
    }
  }
  linker->finish({.end = time});
}

class Mutator {
 public:
  Mutator(std::vector<Record>& records, unsigned seed) : records_(records), random_(seed) {}

  void mutate() {
    if (records_.empty()) return insert_new();
    switch (below(7)) {
      case 0:
        records_.erase(any());
        return;
      case 1:
        return insert(*any());
      case 2:
        return std::iter_swap(any(), any());
      case 3:
        return insert_new();
      case 4:
        return change_argument(*any());
      default:
        return fill_word(*any(), below(16));
    }
  }

 private:
  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  std::vector<Record>::iterator any() { return records_.begin() + below(records_.size()); }
  void insert(Record record) {
    records_.insert(records_.begin() + below(records_.size() + 1), std::move(record));
  }
  static void store(Record& record, std::size_t word, std::uint32_t value) {
    std::memcpy(&record[word * kWordBytes], &value, sizeof value);
  }

  // Mostly a value that is in use, as IDs must match to lead anywhere.
  std::uint32_t likely_word() {
    constexpr std::array<std::uint32_t, 8> kEdges{0, 0, 1, 512, 4096, 1U << 31, ~0U, ~0U >> 1};
    if (records_.empty() || below(3) == 0) return kEdges[below(kEdges.size())];
    const Record& other = *any();
    const std::size_t words = other.size() / kWordBytes;
    const std::size_t word = below(2) == 0 ? std::min<std::size_t>(1, words - 1) : below(words);
    return load<std::uint32_t>(&other[word * kWordBytes]);
  }
  // Past the head, and past the words that give the event's length and type.
  static std::size_t first_free_word(std::uint8_t type) {
    if (type == IOPRO_EV_EXTENDED) return 1 + sizeof(iopro_extended) / kWordBytes;
    return kEventTypes[type].variable ? 2 : 1;
  }
  void fill_word(Record& record, std::size_t choice) {
    const std::size_t first = first_free_word(load<EventHead>(record.data()).type());
    const std::size_t words = record.size() / kWordBytes;
    if (words > first) store(record, first + choice % (words - first), likely_word());
  }
  void change_argument(Record& record) {
    const auto head = load<EventHead>(record.data());
    store(record, 0, IOPRO_HEAD(head.type(), below(below(4) == 0 ? 64 : 16), head.delta()));
  }
  void insert_new() {
    std::uint32_t type = 0;
    do {
      type = 1 + below(kHighestType);
    } while (type >= IOPRO_TYPES && kEventTypes[type].name.empty());
    if (type == IOPRO_EV_EXTENDED) return;
    const EventType& known = kEventTypes[type];
    Record record(kWordBytes + known.bytes + (known.variable ? 16 : 0));
    store(record, 0, IOPRO_HEAD(type % IOPRO_TYPES, below(8), below(1000)));
    if (known.variable) store(record, 1, static_cast<std::uint32_t>(record.size() - kWordBytes));
    for (std::size_t word = 0; word < record.size() / kWordBytes; ++word) {
      if (word == 0 || below(2) == 0) fill_word(record, word);
    }
    if (type >= IOPRO_TYPES || below(8) == 0) record = wrap(std::move(record), type);
    insert(std::move(record));
  }
  static Record wrap(Record record, std::uint32_t type) {
    const auto head = load<EventHead>(record.data());
    record.insert(record.begin() + kWordBytes, sizeof(iopro_extended), std::byte{});
    store(record, 0, IOPRO_HEAD(IOPRO_EV_EXTENDED, head.arg(), head.delta()));
    store(record, 1, static_cast<std::uint32_t>(record.size() - kWordBytes));
    store(record, 2, type);
    return record;
  }

  std::vector<Record>& records_;
  std::mt19937 random_;
};

}  // namespace
}  // namespace iopro::test

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  auto records = iopro::test::split(data, size);
  iopro::test::Mutator mutator(records, seed);
  for (unsigned count = 0; count <= seed % 4; ++count) mutator.mutate();
  std::size_t written = 0;
  for (const auto& record : records) {
    if (written + record.size() > room) break;
    std::memcpy(data + written, record.data(), record.size());
    written += record.size();
  }
  return written;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    iopro::test::link(iopro::test::split(data, size));
  } catch (const iopro::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
