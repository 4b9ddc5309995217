// `iopro top` and `iopro metrics`, on traces. tests/vm/cases/tools/ has them live.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "exporters/format/text_table.h"
#include "exporters/views/metrics/counters.h"
#include "exporters/views/top/listing.h"
#include "exporters/views/top/slowest.h"
#include "profiler-core/analysis/live/groups.h"
#include "profiler-core/analysis/live/tally_meter.h"
#include "profiler-core/filter/live_filter.h"
#include "profiler-core/trace.h"
#include "tests/support/churn.h"
#include "tests/support/memory_file.h"
#include "tests/support/sample_trace.h"
#include "tests/support/scene.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Nanos kSecond = 1'000'000'000;
constexpr Bytes kKiB = 1024;

std::vector<Tally> tallies_of(const Pass& pass, Nanos length, const Filter& filter = {}) {
  std::vector<Tally> tallies;
  RecentRows recent;
  TallyMeter meter({.recent = &recent, .explain = top::explain_slowest});
  InIntervals sink({length}, meter, [&](const Interval& interval, const Catalog&) {
    tallies.push_back(meter.take(interval));
  });
  LiveFilter filtered(filter, sink);
  RecentRowsTap tap(recent, filter.empty() ? static_cast<Sink&>(sink) : filtered);
  pass(tap);
  return tallies;
}

std::vector<std::string> disk_kib(const Tally& tally, Grouping grouping,
                                  const std::optional<GroupName>& within = {}) {
  std::vector<std::string> rows;
  for (const Group& group : groups_of(tally, grouping, within))
    rows.push_back(fmt::format("{} {}", group.name.name, group.figures.usage.disk() / kKiB));
  return rows;
}

TEST(Top, BytesGoToTheirOwnerInTheIntervalInWhichTheDiskMovedThem) {
  const std::vector<Tally> tallies = tallies_of(play_scene, kSecond);
  ASSERT_EQ(tallies.size(), 7);
  EXPECT_THAT(disk_kib(tallies[0], Grouping::program), ElementsAre("db 96", "tar 372"));
  EXPECT_THAT(disk_kib(tallies[1], Grouping::program), ElementsAre());
  EXPECT_THAT(disk_kib(tallies[5], Grouping::program), ElementsAre("tar 1024"));
  EXPECT_THAT(disk_kib(tallies[0], Grouping::cgroup), ElementsAre("/batch/job 372", "/db 96"));
  EXPECT_THAT(disk_kib(tallies[0], Grouping::folder),
              ElementsAre("/ 468", "/db 32", "/src/lib 372", "/vault 64"));
  EXPECT_THAT(disk_kib(tallies[0], Grouping::file, GroupName{Grouping::program, "db"}),
              ElementsAre("/db/log 32", "/vault/cold.bin 64"));
  EXPECT_EQ(groups_of(tallies[0], Grouping::program)[0].figures.flushes, 1);
}

TEST(Top, AFilterKeepsItsOwnSharesAndStillExplainsWithTheOthers) {
  const Tally first = tallies_of(play_scene, kSecond, {.comms = {"db"}})[0];
  EXPECT_THAT(disk_kib(first, Grouping::program), ElementsAre("db 96"));
  const std::string& shown = first.total.slowest->explanation;
  EXPECT_THAT(shown, HasSubstr("Call 3: fsync of /db/log"));
  EXPECT_THAT(shown, HasSubstr("for a flush of commit 1, which was 93% filled by tar"));
}

TEST(Top, StepsCanBeSwitchedOffInMidTraceAndACallIsThenExplainedByItsLayers) {
  struct Switching : RecentRowsTap {
    using RecentRowsTap::RecentRowsTap;
    void idle(Nanos /*time*/) override { follow_steps(false); }
  };
  const auto slowest_after = [](bool watermark) {
    LogBuilder log;
    log.thread(7).add(IOPRO_EV_MARK, 0, iopro_text{}, "start").after(1000);
    if (watermark) log.watermark();
    write_workload({.kind = WorkloadKind::fsyncs, .operations = 3}, log);
    RecentRows recent;
    TallyMeter meter({.recent = &recent, .explain = top::explain_slowest});
    std::string text;
    InIntervals sink({}, meter, [&](const Interval& interval, const Catalog&) {
      text = top::explanation_of(meter.take(interval).total);
    });
    Switching tap(recent, sink);
    Trace(MemoryFile(log.finish()).path()).read(tap);
    return text;
  };
  EXPECT_THAT(slowest_after(false), HasSubstr("\nTotal "));
  EXPECT_THAT(slowest_after(true),
              testing::AllOf(HasSubstr("\ndevice "), HasSubstr("not followed")));
}

// There are enough files for the linker to use their IDs again.
TEST(Top, ShortLivedFilesAndProcessesKeepTheirOwnNames) {
  LogBuilder log;
  write_churn(20'000, 1, log);
  const MemoryFile file(log.finish());
  std::size_t files = 0;
  for (const Tally& tally :
       tallies_of([&](Sink& sink) { Trace(file.path()).read(sink); }, kSecond / 1000)) {
    for (const auto& [use, figures] : tally.files) {
      if (figures.usage.disk() == 0) continue;
      ++files;
      ASSERT_THAT(use.path, HasSubstr("/spool/" + use.by.program + "/"));
    }
  }
  EXPECT_GT(files, 10'000);
}

TEST(Top, NoLineIsWiderThanTheScreenOrHoldsAControlCharacter) {
  const Tally tally = tallies_of([](Sink& sink) { play_sample(sink); }, 100 * kSecond)[0];
  for (std::uint8_t view = 0; view < raw(top::View::delays); ++view) {
    for (const std::size_t width : {40, 80, 200}) {
      const auto lines =
          top::Listing({tally, top::Amounts::in_all, width}, top::View{view}).lines(0, 20);
      EXPECT_GT(lines.size(), 1);
      for (const std::string& line : lines) {
        EXPECT_LE(columns_of(line), width) << line;
        EXPECT_EQ(line.find_first_of("\n\r\t\xe9"), std::string::npos) << line;
      }
    }
  }
}

TEST(Top, FullTablesKeepTheSumsOfProgramsAndFoldersAndTheHeavyFiles) {
  Tally tally;
  const auto add = [&](std::uint32_t pid, const std::string& path, Bytes bytes) {
    const ThreadName thread{"cc", "cc", "/build", pid, pid, 0};
    Figures figures;
    figures.usage.add(IoType::write, IoClass::data, bytes);
    tally.threads.add(thread, figures);
    tally.files.add({thread, path}, figures);
  };
  add(1, "/logs/big", 1000 * kKiB);
  for (std::uint32_t i = 0; i < 12000; ++i) add(i + 2, fmt::format("/out/{}/a.o", i), kKiB);
  EXPECT_LE(tally.threads.size(), 3000);
  EXPECT_LE(tally.files.size(), 7000);
  EXPECT_THAT(disk_kib(tally, Grouping::program), ElementsAre("cc 13000"));
  EXPECT_THAT(disk_kib(tally, Grouping::folder), testing::IsSupersetOf({"/ 13000", "/out 12000"}));
  EXPECT_THAT(disk_kib(tally, Grouping::file), testing::Contains("/logs/big 1000"));
}

TEST(Top, TheTopmostFolderOutlastsTheProgram) {
  FileUse use{{"job7", "job7", "/", 7, 7, 0}, "/spool/job7/a"};
  for (int step = 0; step < 4; ++step) use.coarsen();
  EXPECT_EQ(use.by.program + ' ' + use.path, "(other) /spool/(other)");
}

TEST(Top, EveryNameEndsUpAsOther) {
  for (FileUse use : {FileUse{{"a", "b", "/c", 1, 2, 3}, "/d/e", true}, FileUse{{}, "?/odd"}}) {
    for (int step = 0; step < 10; ++step) use.coarsen();
    EXPECT_EQ(use, (FileUse{{"(other)", "(other)", "(other)", 0, 0, kOtherUser}, "/(other)"}));
  }
}

TEST(Top, BusyTimeIsTheUnionOfTheRequests) {
  std::mt19937 random(7);
  std::vector<bool> was_busy(200'000);
  BusyTime busy;
  Nanos sum = 0;
  for (Nanos end = 500; end < std::ssize(was_busy); end += static_cast<Nanos>(random() % 20)) {
    const Nanos start = end - static_cast<Nanos>(random() % (random() % 100 == 0 ? 500 : 6));
    std::fill(was_busy.begin() + start, was_busy.begin() + end, true);
    sum += busy.add(start, end);
  }
  EXPECT_EQ(sum, std::ranges::count(was_busy, true));
}

TEST(Metrics, HostileNamesAreValidLabels) {
  std::string text;
  metrics::Counters counters([&](std::string latest) { text = std::move(latest); });
  play_sample(counters);
  EXPECT_THAT(text, Not(HasSubstr("plain.db")));
  metrics::Family family("odd_total", "Odd names.", metrics::Family::Kind::count, 100);
  for (const std::string_view name : kSampleNames) family.series({{"program", name}}, 0);
  family.write(text);
  const Shell shell;
  shell.write("text", text);
  shell.run("promtool check metrics <text");
}

TEST(Metrics, SeriesPastTheLimitFoldIntoOtherUntilIdleOnesMakeRoom) {
  constexpr Nanos kLater = 4000 * kSecond;
  metrics::Family family("x_total", "X.", metrics::Family::Kind::count, 3);
  const auto add = [&](std::string_view program, Nanos now) {
    ++family.series({{"way", "in"}, {"program", program, true}}, now).value;
  };
  const auto text = [&] {
    std::string all;
    family.write(all);
    return all.substr(all.find("x_total{"));
  };
  for (const char* program : {"a", "b", "c", "d", "e", "a"}) add(program, 0);
  family.make_room(kSecond);
  EXPECT_EQ(text(), R"(x_total{way="in",program="a"} 2
x_total{way="in",program="b"} 1
x_total{way="in",program="c"} 1
x_total{way="in",program="other"} 2
)");
  add("a", kLater);
  family.make_room(kLater);
  add("f", kLater);
  EXPECT_EQ(text(), R"(x_total{way="in",program="a"} 3
x_total{way="in",program="f"} 1
x_total{way="in",program="other"} 2
)");
}

class LiveCommands : public testing::Test {
 protected:
  LiveCommands() {
    LogBuilder log;
    totals_ = write_workload({.operations = 503}, log);
    shell_.write("run.iopro", log.finish());
  }

  std::string run(const std::string& script) const {
    return shell_.run("PATH=$(dirname '" IOPRO_PROGRAM "'):$PATH\n" + script);
  }
  Bytes written() const {
    return totals_.data_written + totals_.journal_written + totals_.metadata_written;
  }

  Shell shell_;
  WorkloadTotals totals_;
};

TEST_F(LiveCommands, JsonLinesAddUpToTheWorkloadsOwnTotals) {
  EXPECT_EQ(
      run(R"(iopro top run.iopro --json --interval 1ms | jq -rs '[length > 3, (map(.calls) | add),
                   ([.[].programs[].disk_read_bytes] | add), ([.[].programs[].disk_written_bytes] | add),
                   (map(.start_ns + .duration_ns)[:-1] == map(.start_ns)[1:])] | join(" ")')"),
      fmt::format("true {} {} {} true\n", totals_.calls, totals_.read, written()));
}

TEST_F(LiveCommands, OneLongIntervalIsTheReport) {
  run("cp " IOPRO_SOURCE_DIR R"(/examples/sqlite.iopro .
      common='del(.start_ns, .start_realtime_ns, .still_dirty_bytes, .still_dirty_metadata)'
      for section in processes threads files folders cgroups users devices delays; do
        iopro top sqlite.iopro --by $section --batch --json --interval 1h | jq "$common" >top
        iopro report sqlite.iopro $section --json | jq "$common" | diff - top >&2
      done)");
}

TEST_F(LiveCommands, BatchesEndAtTheCountOrWithTheirReader) {
  EXPECT_EQ(run("iopro top run.iopro --interval 1ms --count 3 | grep -c '^iopro top'"), "3\n");
  EXPECT_EQ(run("iopro top run.iopro --interval 1ms --from 2ms --count 1 | grep -o 'at 0.003s'"),
            "at 0.003s\n");
  EXPECT_THAT(run("iopro top " IOPRO_SOURCE_DIR "/tests/data/blktrace/nvme --interval 1h"),
              HasSubstr("the owners are the submitters"));
  EXPECT_THAT(run("! iopro top run.iopro --interval 0 2>&1"), HasSubstr("at least 1ms"));
}

TEST_F(LiveCommands, LossIsCountedAndShown) {
  LogBuilder log;
  log.thread(7).add(IOPRO_EV_MARK, 0, iopro_text{}, "before");
  log.after(kSecond / 2).end_run(IOPRO_GAP_FULL, 1234);
  log.after(kSecond).begin_run().add(IOPRO_EV_MARK, 0, iopro_text{}, "after");
  log.after(kSecond);
  shell_.write("lossy.iopro", log.finish());
  EXPECT_EQ(run("iopro top lossy.iopro | sed -n 's/^iopro top.*  //p'"),
            "LOST 1,234 events\nEVENTS MISSING\n1,234 lost earlier\n");
  EXPECT_EQ(run("iopro top lossy.iopro --json | jq -c '[.events_lost, .complete]'"),
            "[1234,false]\n[0,false]\n[0,true]\n");
  EXPECT_THAT(run("iopro metrics lossy.iopro"), HasSubstr("\niopro_events_lost_total 1234\n"));
}

TEST_F(LiveCommands, MetricsHaveTheWorkloadsOwnTotals) {
  const auto sum = [&](const std::string& pattern) {
    return std::stoll(
        run("iopro metrics run.iopro | awk '/^" + pattern + "/ { sum += $NF } END { print sum }'"));
  };
  EXPECT_EQ(sum("iopro_disk_bytes_total.*\"read\""), totals_.read);
  EXPECT_EQ(sum("iopro_disk_bytes_total.*\"write\",class=\"journal\""), totals_.journal_written);
  EXPECT_EQ(sum("iopro_device_bytes_total.*\"write\""), written());
  EXPECT_EQ(sum("iopro_call_duration_seconds_count"), totals_.calls);
}

TEST_F(LiveCommands, TopInATerminal) { run(IOPRO_SOURCE_DIR "/tests/top-terminal " IOPRO_PROGRAM); }

TEST_F(LiveCommands, TheEndpointAndTheAlertRules) {
  run(IOPRO_SOURCE_DIR "/tests/metrics-server " IOPRO_PROGRAM);
}

}  // namespace
}  // namespace iopro::test
