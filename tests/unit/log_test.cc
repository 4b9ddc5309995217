// Reading and storing logs.
#include <gmock/gmock.h>

#include <map>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/writer.h"
#include "profiler-core/trace.h"
#include "tests/support/events.h"
#include "tests/support/rows.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

constexpr Nanos kStart = LogShape().start;

// An event that shows its own time, counted from the start.
void stamp(LogBuilder& log, std::uint32_t cpu, std::uint32_t time) {
  log.cpu(cpu).at(kStart + time).add(IOPRO_EV_ISSUE, 0, iopro_id{time});
}

std::vector<Nanos> stamps(const Events& events) {
  std::vector<Nanos> times;
  for (const Events::Kept& event : events.all) {
    if (event.type != IOPRO_EV_ISSUE) continue;
    times.push_back(event.time - kStart);
    EXPECT_EQ(load<std::uint32_t>(std::as_bytes(std::span(event.payload)).data()), times.back());
  }
  return times;
}

MATCHER_P4(IsGap, start, end, reason, lost, "") {
  *result_listener << arg.start - kStart << " to " << arg.end - kStart << ", " << name(arg.reason)
                   << ", " << arg.lost;
  return arg.start == kStart + start && arg.end == (end == kNone ? kNone : kStart + end) &&
         arg.reason == reason && arg.lost == lost;
}

std::string workload_log(std::int64_t operations, LogShape shape = {}) {
  LogBuilder log(shape);
  write_workload({.operations = operations}, log);
  return log.finish();
}

template <typename Value>
void overwrite(std::string& log, std::size_t offset, Value value) {
  std::memcpy(&log[offset], &value, sizeof value);
}

TEST(Reader, MergesCpusInOrderOfTime) {
  LogBuilder log({.ticks_per_ns = 3});
  stamp(log, 0, 10);
  stamp(log, 1, 20);
  stamp(log, 0, 30);
  stamp(log, 2, 40);
  stamp(log, 1, 4'000'000'000);
  const Events events = Events::of(log.finish());
  EXPECT_THAT(stamps(events), ElementsAre(10, 20, 30, 40, 4'000'000'000));
  EXPECT_THAT(events.gaps, IsEmpty());
  EXPECT_THAT(events.summary.notes, IsEmpty());
  EXPECT_DOUBLE_EQ(events.ns_per_tick, 1.0 / 3);
  EXPECT_EQ(events.summary.end, kStart + 4'000'000'000);
  EXPECT_EQ(events.summary.stat("events_recorded"), log.events());
}

TEST(Reader, FollowsTheClockAndNotTheNominalRate) {
  LogBuilder log;
  stamp(log, 0, 0);
  stamp(log, 0, 500);
  stamp(log, 1, 1000);
  std::string bytes = log.at(kStart + 2000).finish();
  overwrite(bytes, chunks_of(bytes)[1].offset + offsetof(iopro_chunk, ns), kStart + 1100);
  const Events events = Events::of(bytes);
  EXPECT_EQ(events.all[1].time, kStart + 550);
  EXPECT_EQ(events.all[2].time, kStart + 1100);
}

TEST(Reader, TimeNeverGoesBack) {
  LogBuilder log;
  stamp(log, 0, 100);
  stamp(log, 0, 300);
  stamp(log, 0, 200);
  stamp(log, 1, 50);
  const Events events = Events::of(log.at(kStart + 400).finish());
  EXPECT_EQ(events.all.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(events.all, {}, &Events::Kept::time));
}

TEST(Reader, StepsOverTypesAndFieldsThatItDoesNotKnow) {
  LogBuilder log;
  log.header().words[61] = 2;
  log.header().words[62] = IOPRO_VARIABLE;
  log.header().words[IOPRO_EV_ISSUE] = 2;
  log.after(5).add(61, 0, iopro_pair{1, 2}).after(5).add(62, 0, iopro_text{}, "new");
  log.after(5).add(IOPRO_EV_ISSUE, 0, iopro_pair{15, 99});
  const Events events = Events::of(log.finish());
  EXPECT_THAT(stamps(events), ElementsAre(15));
  EXPECT_EQ(events.summary.stat("events_of_unknown_type"), 2);
  EXPECT_THAT(events.summary.notes, ElementsAre(HasSubstr("newer iopro")));
}

TEST(Reader, SkipsAndCountsExtendedTypesThatItDoesNotKnow) {
  LogBuilder log({.extended_types = 1ULL << IOPRO_EV_TIME});
  log.add(kHighestType + 1).add(0xffff, 5, iopro_text{}, "new");
  // TIME may not be wrapped, and so has no effect.
  log.add(IOPRO_EV_TIME, 0, iopro_offset{0});
  stamp(log, 0, 15);
  const Events events = Events::of(log.finish());
  EXPECT_THAT(stamps(events), ElementsAre(15));
  EXPECT_EQ(events.all.size(), 1);
  EXPECT_EQ(events.summary.stat("events_of_unknown_type"), 3);
}

TEST(Reader, TakesAWrappedEventThatIsTooShortForDamage) {
  for (const unsigned type : {IOPRO_EV_BIO, IOPRO_EV_MARK}) {
    LogBuilder log({.extended_types = 1ULL << type});
    log.add(type, 0, iopro_id{400});
    const Events events = Events::of(log.finish());
    EXPECT_THAT(events.all, IsEmpty());
    EXPECT_GT(events.summary.stat("damaged_bytes"), 0);
  }
}

std::string log_with(Coverage coverage, Nanos start = kStart) {
  LogBuilder log({.start = start});
  log.coverage() = std::move(coverage);
  stamp(log, 0, start - kStart + 10);
  return log.finish();
}

TEST(Coverage, IsThatOfThePatchesUnlessTheHeaderSays) {
  const Coverage coverage = Events::of(log_with({})).covered;
  EXPECT_EQ(coverage.recorder, "patch");
  EXPECT_TRUE(coverage.layers_off.none());
  EXPECT_THAT(coverage.missing, IsEmpty());
}

TEST(Coverage, AddsUpOverTheLogsOfAFile) {
  const std::string first = log_with({"bpf", 1 << IOPRO_LAYER_VFS, {"XFS's log", "a=b"}});
  const std::string second =
      log_with({"bpf", 1 << IOPRO_LAYER_DRIVER, {"MMC commands", "XFS's log"}}, kStart + 100);
  Rows rows;
  Trace(MemoryFile(first + second).path()).read(rows);
  const Coverage& coverage = rows.catalog.info.coverage;
  EXPECT_EQ(coverage.recorder, "bpf");
  EXPECT_THAT(coverage.missing, ElementsAre("XFS's log", "a=b", "MMC commands"));
  EXPECT_TRUE(coverage.lacks(Layer::vfs) && coverage.lacks(Layer::driver));
  EXPECT_EQ(rows.summary.stat("layers_off"), 2);

  EXPECT_THAT([&] { Events::of(first + log_with({}, kStart + 100)); },
              ThrowsMessage<Error>(HasSubstr("another recorder")));
}

TEST(Coverage, IsShortAndPrintableWhateverTheHeaderHolds) {
  Coverage written{.recorder = "b\x1b\xff"};
  for (int count = 0; count < 100; ++count)
    written.missing.push_back(fmt::format("{:<300}", count));
  // A key of a later release.
  written.missing.front() = std::string("x\0later=1", 9);
  const Coverage read = Events::of(log_with(written)).covered;
  EXPECT_EQ(read.recorder, "b??");
  ASSERT_EQ(read.missing.size(), kMaxMissing);
  EXPECT_EQ(read.missing.front(), "x");
  EXPECT_EQ(read.missing.back().size(), kMaxAttributeBytes);
}

TEST(Coverage, ShowsInTheReportAndTheDatabase) {
  Shell shell;
  shell.write("bpf.iopro", log_with({"bpf", 0, {"XFS's log", "MMC commands"}}));
  EXPECT_THAT(shell.run(IOPRO_PROGRAM " report bpf.iopro | tr -s '\\n ' ' '"),
              HasSubstr("not recorded on this kernel (XFS's log, MMC commands)"));
  EXPECT_EQ(shell.run(IOPRO_PROGRAM " export bpf.iopro -o bpf.db && sqlite3 bpf.db "
                                    "\"SELECT value FROM trace_info WHERE name = 'recorder'\""),
            "bpf\n");
}

TEST(Reader, MakesAGapOfEachNewRun) {
  LogBuilder log;
  stamp(log, 0, 10);
  log.at(kStart + 20).end_run(IOPRO_GAP_FULL, 7);
  stamp(log, 0, 30);
  log.begin_run();
  stamp(log, 1, 40);
  log.at(kStart + 50).end_run(IOPRO_GAP_STOPPED).begin_run();
  stamp(log, 1, 60);
  log.at(kStart + 70).end_run(IOPRO_GAP_FULL, 4);
  const Events events = Events::of(log.at(kStart + 80).finish());
  EXPECT_THAT(stamps(events), ElementsAre(10, 40, 60));
  EXPECT_THAT(events.gaps,
              ElementsAre(IsGap(20, 40, GapReason::full, 7), IsGap(50, 60, GapReason::stopped, 0),
                          IsGap(70, 80, GapReason::full, 4)));
  EXPECT_EQ(events.summary.stat("events_recorded"), 4);
  EXPECT_EQ(events.summary.stat("events_lost"), 11);
  EXPECT_EQ(events.summary.stat("events_outside_runs"), 1);
}

TEST(Reader, StartsAWrappedRingInTheMiddleOfAChunk) {
  LogBuilder log;
  log.header().start_ns = kStart + 15;
  log.header().overwritten = 1000;
  log.thread(7).after(10).add(IOPRO_EV_CALL, 0, iopro_call{});
  log.after(10).add(IOPRO_EV_RETURN, 0, iopro_result{}).end_run(IOPRO_GAP_TRIGGERED);
  const Events events = Events::of(log.finish());
  const std::string tid("\7\0\0\0", 4);
  ASSERT_EQ(events.all.size(), 2);
  EXPECT_EQ(events.all[0], (Events::Kept{kStart + 20, IOPRO_EV_SWITCH, kUnknownDepth, tid}));
  EXPECT_THAT(events.gaps, IsEmpty());
  EXPECT_EQ(events.summary.stat("events_lost"), 1000);
}

TEST(Reader, IdlesAtEachWatermark) {
  LogBuilder log;
  stamp(log, 0, 10);
  log.after(10).watermark().after(10).watermark();
  stamp(log, 0, 40);
  const Events events = Events::of(log.finish());
  EXPECT_THAT(events.idles, ElementsAre(kStart + 20, kStart + 30));
  EXPECT_THAT(stamps(events), ElementsAre(10, 40));
  EXPECT_THAT(events.gaps, IsEmpty());
}

// Chunks: CPU 0 from 10 to 70, CPU 1 from 20 to 40, CPU 2 at 30, CPU 1 from 60.
std::string overlapping_chunks() {
  LogBuilder log;
  stamp(log, 0, 10);
  stamp(log, 1, 20);
  stamp(log, 2, 30);
  stamp(log, 1, 40);
  log.seal();
  stamp(log, 0, 50);
  stamp(log, 1, 60);
  stamp(log, 0, 70);
  return log.finish();
}

TEST(Reader, TrustsNothingWhileALostChunkMayBeOpen) {
  const std::string whole = overlapping_chunks();
  const ChunkPlace second = chunks_of(whole)[1];
  std::string removed = whole;
  removed.erase(second.offset, second.header.bytes);
  std::string zeroed = whole;
  overwrite(zeroed, second.offset + sizeof(iopro_chunk), 0U);
  std::string too_long = whole;
  overwrite(too_long, second.offset + offsetof(iopro_chunk, bytes), ~0U);
  for (const std::string& log : {removed, zeroed, too_long}) {
    const Events events = Events::of(log);
    EXPECT_THAT(stamps(events), ElementsAre(10, 60, 70));
    EXPECT_THAT(events.gaps, ElementsAre(IsGap(10, 60, GapReason::damaged, kNone)));
    EXPECT_THAT(events.summary.notes,
                ElementsAre(HasSubstr(fmt::format("damaged at byte {},", second.offset))));
  }
}

TEST(Reader, SaysWhenItsFirstChunkIsDamaged) {
  std::string log = overlapping_chunks();
  overwrite(log, chunks_of(log)[0].offset, 0U);
  const Events events = Events::of(log);
  EXPECT_THAT(stamps(events), IsEmpty());
  EXPECT_THAT(events.summary.notes, ElementsAre(HasSubstr("is damaged at byte")));
}

TEST(Reader, KeepsWhatComesBeforeACutAtAnyByte) {
  const std::string whole = workload_log(12, {.cpus = 2, .chunk_bytes = 256});
  const Events expected = Events::of(whole);
  std::size_t kept = 0;
  for (std::size_t size = sizeof(iopro_log_header); size < whole.size(); size += 7) {
    const Events events = Events::of(whole.substr(0, size));
    ASSERT_GE(events.all.size(), kept) << size;
    kept = events.all.size();
    ASSERT_TRUE(std::equal(events.all.begin(), events.all.end(), expected.all.begin())) << size;
    ASSERT_THAT(events.summary.notes, ElementsAre(HasSubstr("cut short at byte"))) << size;
    ASSERT_EQ(events.gaps.size(), 1);
  }
  EXPECT_GT(kept, expected.all.size() * 9 / 10);
}

TEST(Reader, JoinsLogsOfOneBoot) {
  LogBuilder first;
  stamp(first, 0, 10);
  stamp(first, 1, 20);
  LogBuilder second({.start = kStart + 100});
  stamp(second, 0, 110);
  const std::string early = first.finish();
  const std::string late = second.finish();

  Events events = Events::of(early + late);
  EXPECT_THAT(stamps(events), ElementsAre(10, 20, 110));
  EXPECT_THAT(events.gaps, ElementsAre(IsGap(20, 110, GapReason::stopped, 0)));

  events = Events::of(early.substr(0, chunks_of(early)[2].offset - 2) + late);
  EXPECT_THAT(stamps(events), ElementsAre(10, 110));
  EXPECT_THAT(events.gaps, ElementsAre(IsGap(10, 110, GapReason::damaged, kNone)));

  EXPECT_THAT([&] { Events::of(late + early); }, ThrowsMessage<Error>(HasSubstr("oldest first")));
}

TEST(Reader, GoesOnWhereAnEarlierReaderLeftOff) {
  const std::string whole = overlapping_chunks();
  const std::vector<ChunkPlace> chunks = chunks_of(whole);
  for (const std::size_t again_from : {0, 1, 2}) {
    const Events events =
        Events::of(whole.substr(0, chunks[2].offset) + whole.substr(0, chunks[0].offset) +
                   whole.substr(chunks[again_from].offset));
    EXPECT_THAT(stamps(events), ElementsAre(10, 20, 30, 40, 50, 60, 70));
    EXPECT_THAT(events.gaps, IsEmpty());
  }
}

TEST(Reader, SaysWhatIsWrongWithAHeader) {
  const auto changed = [](std::size_t offset, auto value) {
    std::string log = overlapping_chunks();
    overwrite(log, offset, value);
    return [log] { Events::of(log); };
  };
  const auto says = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT(changed(offsetof(iopro_log_header, version), 3U), says("use a newer iopro"));
  EXPECT_THAT(changed(offsetof(iopro_log_header, cpus), 9000U), says("the limit is 8192"));
  EXPECT_THAT(changed(offsetof(iopro_log_header, words) + IOPRO_EV_BIO, '\1'), says("damaged"));
  EXPECT_THAT([] { Events::of(overlapping_chunks().substr(0, 50)); }, says("cut short"));
}

TEST(Reader, StopsWhenTheConsumerThrows) {
  struct Refuser final : PassiveConsumer {
    void events(std::span<const Event> /*batch*/) override { throw Error("enough"); }
  } refuser;
  ByteSource source(MemoryFile(workload_log(20'000)).open(), "log");
  EXPECT_THAT([&] { read_log(source, refuser); }, ThrowsMessage<Error>("enough"));
}

TEST(Reader, ReadsTheLogOfEachReleasedVersion) {
  for (int version = 1; version <= int{kXorPackVersion}; ++version) {
    Rows rows;
    Trace(fmt::format(IOPRO_SOURCE_DIR "/tests/data/log/version-{}.iopro", version)).read(rows);
    std::map<IoType, Bytes> moved;
    for (const Cause& cause : rows.causes) {
      const Charge& charge = cause.charge;
      if (charge.io_class == IoClass::data &&
          rows.catalog.paths[charge.target.path] == "/mnt/disk/data" &&
          rows.catalog.texts[rows.catalog.actors[charge.actor].comm] == "dd") {
        moved[cause.type] += cause.bytes;
      }
    }
    EXPECT_EQ(moved[IoType::write], 11 * 4096);
    EXPECT_EQ(moved[IoType::read], 11 * 4096);
    ASSERT_EQ(rows.marks.size(), 1);
    EXPECT_EQ(rows.marks[0].text, "halfway");
    EXPECT_THAT(rows.summary.notes, IsEmpty());
  }
}

class Stored : public ::testing::Test {
 protected:
  LogWriter::Ending store(const std::string& log, Bytes limit = INT64_MAX) {
    std::atomic<Bytes> written = 0;
    const Descriptor file = open_file(shell.path("stored"), O_WRONLY | O_CREAT | O_TRUNC);
    ByteSource source(MemoryFile(log).open(), "log");
    return LogWriter({file.get(), "stored", &written, limit}).copy(source);
  }
  std::optional<LogTotals> trailer() const {
    return read_trailer(open_file(shell.path("stored"), O_RDONLY).get());
  }
  void expect_a_start_of_the_log(const Events& events, std::size_t least_percent) const {
    EXPECT_GT(events.all.size(), expected.all.size() * least_percent / 100);
    ASSERT_LT(events.all.size(), expected.all.size());
    EXPECT_TRUE(std::equal(events.all.begin(), events.all.end(), expected.all.begin()));
  }

  Shell shell;
  const std::string raw_log = workload_log(10'000, {.cpus = 1, .ticks_per_ns = 3});
  const Events expected = Events::of(raw_log);
};

TEST_F(Stored, ReadsTheSameInEveryForm) {
  EXPECT_EQ(store(raw_log), LogWriter::Ending::stopped);
  shell.write("raw", raw_log);
  for (const char* form : {"cat stored", "zstd -dc stored", "zstd -c raw", "pzstd -c raw"}) {
    const Events events = Events::of(shell.run(form));
    EXPECT_TRUE(events.all == expected.all) << form;
    EXPECT_THAT(events.summary.notes, IsEmpty()) << form;
  }
  EXPECT_LT(shell.read("stored").size(), raw_log.size() / 2);
  const LogTotals totals = trailer().value();
  EXPECT_EQ(totals.events, expected.summary.stat("events_recorded"));
  EXPECT_EQ(totals.duration, expected.summary.end - kStart);
}

TEST_F(Stored, KeepsExtendedEventsAndTheHeadersAttributes) {
  LogBuilder log({.cpus = 1, .ticks_per_ns = 3, .extended_types = ~std::uint64_t{0}});
  log.coverage() = {"bpf", 0, {"XFS's log"}};
  write_workload({.operations = 10'000}, log);
  const std::string wrapped = log.finish();
  store(wrapped);
  EXPECT_TRUE(Events::of(shell.read("stored")).all == Events::of(wrapped).all);

  const auto half = static_cast<Bytes>(shell.read("stored").size() / 2);
  EXPECT_EQ(store(wrapped, half), LogWriter::Ending::size_limit);
  const Coverage coverage = Events::of(shell.read("stored")).covered;
  EXPECT_EQ(coverage.recorder, "bpf");
  EXPECT_THAT(coverage.missing, ElementsAre("XFS's log"));
}

TEST_F(Stored, IsNotWholeWhenOnlyItsLastFrameIsCut) {
  store(raw_log);
  const std::string whole = shell.read("stored");
  const Events events = Events::of(whole.substr(0, whole.size() - 100));
  expect_a_start_of_the_log(events, 70);
  EXPECT_THAT(events.summary.notes, ElementsAre(HasSubstr("cut short at byte")));
}

TEST_F(Stored, IsWholeAtItsSizeLimit) {
  store(raw_log);
  const auto limit = static_cast<Bytes>(shell.read("stored").size() / 2);
  EXPECT_EQ(store(raw_log, limit), LogWriter::Ending::size_limit);
  EXPECT_LE(shell.read("stored").size(), limit);
  const Events events = Events::of(shell.read("stored"));
  expect_a_start_of_the_log(events, 30);
  EXPECT_THAT(events.gaps, IsEmpty());
  EXPECT_EQ(trailer().value().duration, events.summary.end - kStart);
}

TEST_F(Stored, KeepsWhatComesBeforeACutOrAFlippedBit) {
  store(raw_log);
  std::string flipped = shell.read("stored");
  const std::string cut = flipped.substr(0, flipped.size() / 2);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& log : {cut, flipped}) {
    const Events events = Events::of(log);
    expect_a_start_of_the_log(events, 30);
    EXPECT_THAT(events.summary.notes, ElementsAre(HasSubstr("zstd")));
    shell.write("stored", cut);
    EXPECT_FALSE(trailer());
  }
}

}  // namespace
}  // namespace iopro::test
