// The cheap way of storing a busy log while it is being recorded.
#include "profiler-core/sources/log/xor_pack.h"

#include <gmock/gmock.h>

#include <random>

#include "profiler-core/sources/log/header.h"
#include "profiler-core/sources/log/writer.h"
#include "tests/support/events.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using ::testing::IsEmpty;

// Chunks whose words are mostly repeats and zeros, and often no valid events.
std::vector<std::byte> random_chunks(std::mt19937& random) {
  std::vector<std::byte> chunks;
  for (auto left = random() % 4 + 1; left > 0; --left) {
    std::vector<std::uint32_t> words(random() % 200);
    for (std::uint32_t& word : words) word = random() >> (random() % 32) & -(random() % 2);
    const auto events = std::as_bytes(std::span(words));
    const iopro_chunk header{.bytes = static_cast<__u32>(sizeof header + events.size()),
                             .ticks = random()};
    for (const auto bytes : {bytes_of(header), events}) {
      chunks.insert(chunks.end(), bytes.begin(), bytes.end());
    }
  }
  return chunks;
}

TEST(XorPack, RestoresAnyChunksAndIsTheSameOnEveryCpu) {
  const EventLengths lengths(new_header());
  XorPacker plain(false);
  XorPacker quick;
  for (std::uint32_t seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::byte> chunks = random_chunks(random);
    const auto bytes = plain.pack(chunks, lengths).bytes;
    std::vector pack(bytes.begin(), bytes.end());
    ASSERT_TRUE(std::ranges::equal(quick.pack(chunks, lengths).bytes, pack)) << seed;
    ASSERT_TRUE(std::ranges::equal(plain.unpack(pack, lengths), chunks)) << seed;
    ASSERT_TRUE(std::ranges::equal(quick.unpack(pack, lengths), chunks)) << seed;

    pack[random() % pack.size()] ^= std::byte{1} << random() % 8;
    ASSERT_TRUE(std::ranges::equal(quick.unpack(pack, lengths), plain.unpack(pack, lengths)));
  }
}

class Streamed : public ::testing::Test {
 protected:
  // Returns what zstd makes of the stored log.
  std::string store(const std::string& log, bool recording, Bytes limit = INT64_MAX) {
    std::atomic<Bytes> written = 0;
    const Descriptor file = open_file(shell.path("stored"), O_RDWR | O_CREAT | O_TRUNC);
    ByteSource source(MemoryFile(log).open(), "log");
    LogWriter({.file = file.get(),
               .name = "stored",
               .written = &written,
               .limit = limit,
               .is_recording = [=] { return recording; }})
        .copy(source);
    totals = read_trailer(file.get()).value();
    return shell.run("zstd -dc stored");
  }
  static std::string busy_log() {
    LogBuilder log({.cpus = 3, .ticks_per_ns = 3});
    write_workload({.operations = 6000}, log);
    return log.finish();
  }

  Shell shell;
  LogTotals totals;
};

TEST_F(Streamed, ABusyLogReadsTheSameAndIsCounted) {
  const std::string log = busy_log();
  const Events expected = Events::of(log);
  const std::string packs = store(log, true);
  EXPECT_NE(packs.find("\x89XOR"), std::string::npos);
  EXPECT_EQ(packs[offsetof(iopro_log_header, version)], 2);
  EXPECT_LT(shell.read("stored").size(), log.size() * 2 / 3);
  EXPECT_EQ(totals.events, expected.summary.stat("events_recorded"));
  for (const std::string& form : {shell.read("stored"), packs}) {
    const Events events = Events::of(form);
    EXPECT_TRUE(events.all == expected.all);
    EXPECT_THAT(events.summary.notes, IsEmpty());
  }

  store(log, true, std::ssize(shell.read("stored")) * 3 / 4);
  const Events start = Events::of(shell.read("stored"));
  EXPECT_EQ(totals.events, start.summary.stat("events_recorded"));
  EXPECT_THAT(start.gaps, IsEmpty());
}

TEST_F(Streamed, AStoppedOrQuietLogHasOnlyColumnPacks) {
  const std::string packs = store(busy_log(), false);
  EXPECT_EQ(packs.find("\x89XOR"), std::string::npos);
  EXPECT_EQ(packs[offsetof(iopro_log_header, version)], 1);

  LogBuilder quiet({.cpus = 1});
  for (std::uint32_t id = 0; id < 150'000; ++id) {
    quiet.at(LogShape().start + id * Nanos{100'000}).add(IOPRO_EV_ISSUE, 0, iopro_id{id});
  }
  EXPECT_EQ(store(quiet.finish(), true).find("\x89XOR"), std::string::npos);
}

}  // namespace
}  // namespace iopro::test
