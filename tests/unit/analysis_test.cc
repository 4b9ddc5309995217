// The report, explain, diff and the documented queries, on rows whose answers are known.
#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <sstream>

#include "cli/formats/formats.h"
#include "exporters/format/json.h"
#include "exporters/format/text.h"
#include "exporters/format/units.h"
#include "exporters/views/diff/diff.h"
#include "exporters/views/explain/explain.h"
#include "exporters/views/explain/steps.h"
#include "exporters/views/plot/bins.h"
#include "exporters/views/report/report.h"
#include "profiler-core/analysis/histogram.h"
#include "profiler-core/error.h"
#include "profiler-core/filter/filter.h"
#include "tests/support/sample_trace.h"
#include "tests/support/scene.h"
#include "tests/support/shell.h"

namespace iopro::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Page report(const Pass& pass, const std::string& section = "summary", bool filtered = false) {
  return make_report(
      pass, {.section = section, .filtered = filtered, .invocation = {"iopro", "my run.iopro"}});
}

Page explanation_of(const Subjects& subjects) {
  return explain(play_scene, play_scene, {subjects}).at(0);
}

// SQLite parses the JSON, which also shows that it is valid. `rows` has an `x` for each member.
std::string pick(const Page& page, const std::string& array, const std::string& select) {
  const Shell shell;
  shell.write("page.json", render_json(page));
  shell.write("query.sql",
              fmt::format("WITH rows AS (SELECT value AS x FROM "
                          "json_each(CAST(readfile('page.json') AS TEXT), '$.{}')) {};",
                          array, select));
  return shell.run("sqlite3 -bail < query.sql");
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void sample(Sink& sink) { play_sample(sink); }

TEST(Units, TimesAreReadAndShown) {
  EXPECT_EQ(parse_time("1.5s"), 1'500'000'000);
  EXPECT_EQ(parse_time("20ms"), 20'000'000);
  EXPECT_EQ(parse_time("2"), 2'000'000'000);
  EXPECT_EQ(parse_time(show_moment(1'234'567'000)), 1'234'567'000);
  for (const char* bad : {"", "ms", "1,5s", "-1s", "5 parsecs", "nan", "inf", "1e30s"}) {
    EXPECT_THROW(parse_time(bad), Error) << bad;
  }
  EXPECT_EQ(show_time(999'700), "1.00 ms");
  EXPECT_EQ(show_size(36'864), "36.0 KiB");
  EXPECT_EQ(show_count(-1'234'567), "-1,234,567");
  EXPECT_EQ(show_share(9999, 10'000), ">99%");
}

TEST(Histogram, PercentilesAreRealValuesWithinOnePercent) {
  std::mt19937_64 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose
  for (const std::size_t count : {1, 2, 101, 1000, 30'011}) {
    Histogram histogram;
    std::vector<std::int64_t> values(count);
    for (auto& value : values)
      histogram.add(value = static_cast<std::int64_t>(random() >> (20 + random() % 44)));
    std::sort(values.begin(), values.end());
    for (const std::size_t per_10000 : {0, 5000, 9900, 9990, 9999, 10'000}) {
      const std::int64_t truth =
          values[std::max<std::size_t>((count * per_10000 + 9999) / 10'000, 1) - 1];
      const std::int64_t found = histogram.percentile(static_cast<double>(per_10000) / 100);
      EXPECT_TRUE(std::binary_search(values.begin(), values.end(), found));
      EXPECT_GE(found, truth);
      EXPECT_LE(found, truth + truth / 100);
    }
    EXPECT_EQ(histogram.min(), values.front());
    EXPECT_EQ(histogram.max(), values.back());
  }
}

TEST(TextTable, LongNamesLoseTheirMiddleAndNoCharacter) {
  TextTable table({{"file", TextTable::Align::name}, {"size"}});
  std::string path = "/data";
  for (int i = 0; i < 40; ++i) path += "/日本";
  table.add({path + "/end.db", "1 B"});
  const std::string row = lines_of(table.render()).at(1);
  EXPECT_THAT(row, testing::StartsWith("/data/日本"));
  EXPECT_THAT(row, ContainsRegex("\\.\\..*本/end.db +1 B$"));
  const auto wide = std::count(row.begin(), row.end(), '\xe6');  // three bytes, two columns
  EXPECT_LE(row.size() - wide, kScreenWidth);
}

TEST(TextTable, NoNumberIsCutOrLosesItsUnit) {
  for (std::size_t others = 40; others < 70; ++others) {
    TextTable table({{" ", TextTable::Align::left}, {" ", TextTable::Align::name}});
    table.add(
        {std::string(others, '-'), "request 12345: 308 KiB journal write for tar, 96% of 1.25 ms"});
    const std::string row = lines_of(table.render()).at(0);
    for (const auto& [part, whole] : {std::pair("[1-4]\\.\\.|\\.\\.[2-5]+:", "12345"),
                                      {"08|i?B", "308 KiB"},
                                      {"%", "96%"},
                                      {"ms", "1.25 ms"}}) {
      if (!testing::Value(row, ContainsRegex(part))) continue;
      EXPECT_THAT(row, HasSubstr(whole));
    }
  }
}

TEST(Report, ChargesOwnersAndNamesSubmitters) {
  const Page page = report(play_scene);
  EXPECT_EQ(pick(page, "programs",
                 "SELECT x->>'comm', x->>'disk_written_bytes', x->>'main_submitter' FROM rows"),
            "tar|1429504|kworker\ndb|32768|db\next4lazyinit|65536|ext4lazyinit\n");
  EXPECT_EQ(pick(page, "totals",
                 "SELECT x->>'program_bytes', x->>'data_bytes', x->>'journal_bytes', "
                 "x->>'metadata_bytes' FROM rows"),
            "28672|65536|0|0\n1048590|1052672|409600|65536\n");
  EXPECT_THAT(render_text(page), HasSubstr("Complete:"));
  EXPECT_THAT(render_text(page), HasSubstr("1 flush, 1 journal commit"));
  EXPECT_THAT(render_text(page),
              HasSubstr("28.0 KiB read; 64.0 KiB came from the disk; 36.0 KiB of readahead"));
  EXPECT_THAT(render_text(page), HasSubstr("\n  iopro explain 'my run.iopro' --syscall 3\n"));
  EXPECT_LE(lines_of(render_text(page)).size(), 48);
}

TEST(Report, AFilterCountsOnlyTheMatchingShares) {
  const Pass db = [](Sink& sink) {
    read_filtered(play_scene, {.pids = {100}}, sink, Shares::matching);
  };
  const Page page = report(db, "summary", true);
  EXPECT_EQ(pick(page, "programs", "SELECT x->>'comm', x->>'journal_written_bytes' FROM rows"),
            "db|28672\n");
  EXPECT_THAT(render_text(page), HasSubstr("Not counted: 372 KiB"));
}

TEST(Report, SectionsHaveTheKnownAnswers) {
  const Page all = report(play_scene, "all");
  const auto column = [&](const char* array, const char* a, const char* b) {
    return pick(
        all, array,
        fmt::format("SELECT group_concat((x->>'{}') || '=' || (x->>'{}'), ' ') FROM rows", a, b));
  };
  EXPECT_EQ(column("folders", "path", "disk_written_bytes"),
            "/=1462272 /src/lib=1429504 /vault=0 /db=32768\n");
  EXPECT_EQ(column("extensions", "extension", "disk_read_bytes"), ".c=0 .bin=65536\n");
  EXPECT_EQ(column("submitters", "comm", "submitted_bytes"),
            "kworker=1048576 jbd2=409600 db=69632 ext4lazyinit=65536\n");
  EXPECT_EQ(column("commit_reasons", "reason", "bytes"), "sync=409600\n");
  EXPECT_EQ(column("devices", "type", "requests"), "read=1 write=4 flush=1 read=1\n");
  for (const char* histogram : {"latency_histogram", "depth_histogram"}) {
    EXPECT_EQ(
        pick(all, histogram, "SELECT sum(x->>'requests') FROM rows WHERE x->>'device' = 'sda'"),
        "6\n");
  }
  EXPECT_EQ(
      pick(all, "timeline", "SELECT x->>'start_ns', x->>'requests' FROM rows WHERE x->>'requests'"),
      "0|4\n5000000000|1\n6000000000|1\n");
  // Seven blocks of data, and the same two of the journal seven times.
  EXPECT_EQ(pick(report(sample, "devices"), "working_sets", "SELECT x->>'written_bytes' FROM rows"),
            "36864\n");
}

TEST(Report, FindsDuplicateSectors) {
  const Pass pass = [](Sink& sink) {
    Catalog catalog;
    const DeviceId disk = catalog.devices.add({.name = "sda", .leaf = true, .has_requests = true});
    sink.begin(catalog);
    const std::array<std::uint8_t, 16> zeros{0xbf, 0x61, 0x9e, 0xac, 0x0c, 0xdf, 0x3f, 0x68,
                                             0xd4, 0x96, 0xea, 0x93, 0x44, 0x13, 0x7e, 0x8b};
    for (const int lba : {5, 9, 5, 5}) sink.fingerprint({RequestId{1}, disk, Sector{lba}, {1}});
    sink.fingerprint({RequestId{1}, disk, Sector{6}, {2}});
    sink.fingerprint({RequestId{1}, disk, Sector{7}, zeros});
    sink.fingerprint({RequestId{2}, disk, Sector{5}, {1}});
    sink.request({.id = RequestId{2}, .extent = {IoType::read, 0, disk}}, {}, {});
    sink.finish({});
  };
  EXPECT_EQ(pick(report(pass, "duplicates"), "duplicates",
                 "SELECT x->>'direction', x->>'unique_bytes', x->>'repeat_bytes', "
                 "x->>'copy_bytes', x->>'zero_bytes' FROM rows"),
            "read|512|0|0|0\nwritten|1024|1024|512|512\n");
}

TEST(Report, HostileNamesStayTextAndEveryLineFits) {
  for (const ReportSection& section : report_sections()) {
    const Page page = report(sample, std::string(section.name));
    EXPECT_THAT(render_text(page), HasSubstr("Incomplete: 13 events lost"));
    EXPECT_THAT(render_text(page), Not(ContainsRegex("[\t\r]|line\nbreak")));
    for (const std::string& line : lines_of(render_text(page)))
      EXPECT_LE(line.size(), kScreenWidth + 2) << line;
  }
  EXPECT_EQ(pick(report(sample, "files"), "files",
                 "SELECT count(*) FROM rows WHERE x->>'path' = '/mnt/line' || char(10) || 'break'"),
            "1\n");
  EXPECT_THAT([] { report(sample, "filez"); }, ThrowsMessage<Error>(HasSubstr("'filez'")));
}

TEST(Explain, BlamesTheNeighbourWhoFilledTheCommit) {
  const Page page = explanation_of({});
  EXPECT_THAT(render_text(page),
              HasSubstr("waited 94.0 ms for a flush of commit 1, which was 93% filled by tar"));
  EXPECT_EQ(pick(page, "timeline", "SELECT sum(x->>'duration_ns') FROM rows"), "100000000\n");
  EXPECT_EQ(
      pick(page, "bytes", "SELECT x->>'class', x->>'waited_for_bytes', x->>'main_other' FROM rows"),
      "data|4096|\njournal|409600|tar\n");
}

TEST(Explain, ShowsWhatAQuickCallCausedLater) {
  const Page page = explanation_of({.call = CallId{1}});
  EXPECT_EQ(pick(page, "bytes", "SELECT x->>'class', x->>'caused_bytes' FROM rows"),
            "data|1048576\njournal|380928\n");
  EXPECT_THAT(render_text(page), HasSubstr("1.36 MiB came after it had returned"));
}

TEST(Explain, ARequestHasOwnersAndWaiters) {
  const Page page = explanation_of({.request = RequestId{2}});
  EXPECT_EQ(pick(page, "timeline", "SELECT sum(x->>'duration_ns') FROM rows"), "4000000\n");
  EXPECT_EQ(pick(page, "causes", "SELECT x->>'comm', x->>'bytes' FROM rows"),
            "tar|380928\ndb|28672\n");
  EXPECT_EQ(pick(page, "waiters", "SELECT x->>'syscall_id' FROM rows"), "3\n");
  EXPECT_THAT([] { explanation_of({.request = RequestId{70}}); },
              ThrowsMessage<Error>(HasSubstr("request 70")));
  EXPECT_THAT([] { explanation_of({.call = CallId{71}}); },
              ThrowsMessage<Error>(HasSubstr("call 71")));
}

TEST(Explain, AFoldedTimelineKeepsItsLongestStepAndLeavesNoHole) {
  std::vector<explanation::Step> steps;
  Nanos now = 0;
  for (Nanos i = 0; i < 997; ++i) {
    const Nanos start = std::exchange(now, now + (i == 500 ? 9000 : i * 31 % 101 + 1));
    steps.push_back({start, now, {now - start}, std::to_string(i)});
  }
  const auto folded = explanation::fold(steps, 16);
  EXPECT_LE(folded.size(), 17);
  EXPECT_THAT(folded, testing::Contains(testing::Field(&explanation::Step::what, "500")));
  Nanos sum = 0;
  for (const auto& step : folded) {
    EXPECT_EQ(step.start, sum);
    sum += step.layers[0];
  }
  EXPECT_EQ(sum, now);
}

TEST(Diff, SaysWhatChanged) {
  const Pass longer = [](Sink& sink) { play_sample(sink, 21); };
  const Page page = make_diff({"a", sample}, {"b", longer}, 5);
  EXPECT_THAT(render_text(page), HasSubstr("written to disks 3.00x"));
  EXPECT_EQ(pick(page, "totals",
                 "SELECT x->>'a', x->>'b', x->>'change' FROM rows WHERE x->>'name' = 'flushes'"),
            "7|21|14\n");
  EXPECT_THAT(render_text(make_diff({"a", play_scene}, {"b", play_scene}, 5)),
              HasSubstr("within 5%"));
}

// Each `sql` block of the page is followed by a `text` block with its right answer.
// Two disks are each read from front to back. Every request waits 1 s for its 1 ms on the disk.
// A program and the recorder each make one call.
void play_saturated_disks(Sink& sink) {
  Catalog catalog;
  for (const char* name : {"sda", "sdb"}) {
    catalog.devices.add({.name = name, .leaf = true, .has_requests = true});
  }
  sink.begin(catalog);
  for (std::int64_t i = 0; i < 100; ++i) {
    const Extent extent{
        .device = static_cast<DeviceId>(1 + i % 2), .lba = Sector{8 * (i / 2)}, .size = 4096};
    sink.request({RequestId{i + 1}, i, i, kNone, i + 1'000'000'000, i + 1'001'000'000, extent}, {},
                 {});
  }
  for (const bool recorder : {false, true}) {
    const Nanos took = recorder ? 7000 : 300;
    sink.call({.id = CallId{recorder ? 2 : 1},
               .end = took,
               .actor = catalog.actors.add({.recorder = recorder}),
               .latency = {.layers = {took}}});
  }
  sink.finish({.end = 2'000'000'000});
}

TEST(Queries, JudgeEachDiskAloneAndLeaveOutTheRecorder) {
  const Shell shell;
  play_saturated_disks(*choose_format("sqlite", "").make({shell.path("run.db")}));
  EXPECT_EQ(shell.run("sqlite3 run.db 'SELECT sequential FROM io_by_second'"), "98\n");
  EXPECT_EQ(shell.run("sqlite3 run.db 'SELECT total_ns FROM time_by_layer'"), "300\n");
}

TEST(Plot, ShowsTimeInTheQueueAndLeavesOutTheRecorder) {
  std::deque<plot::Samples> traces;
  play_saturated_disks(traces.emplace_back("run", plot::Colouring::type));
  const plot::Bins bins = plot::make_bins(traces, {10, 10});
  const plot::TraceBins& trace = bins.traces.front();
  EXPECT_NEAR(trace.mean_queued_depth[bins.time.count / 2], 100, 0.01);
  EXPECT_EQ(trace.mean_depth[bins.time.count / 2], 0);
  const auto last_cell = [&](double power) {
    return (bins.latency.index(power) + 1) * bins.time.count - 1;
  };
  EXPECT_EQ(trace.heat_from_queueing[last_cell(9.001)], 100);
  EXPECT_EQ(trace.heat_from_issue[last_cell(6)], 100);
  EXPECT_EQ(trace.layers[raw(Layer::syscall)].front(), 300);
}

TEST(Queries, GiveTheAnswersThatTheManualShows) {
  const Shell shell;
  play_scene(*choose_format("sqlite", "").make({shell.path("run.db")}));
  std::ifstream manual(IOPRO_SOURCE_DIR "/docs/queries.md");
  const auto block = [&] {
    std::string text;
    for (std::string line; std::getline(manual, line) && line != "```";) text += line + '\n';
    return text;
  };
  std::vector<int> checked;  // for each question
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with("## ")) checked.push_back(0);
    if (line == "```sql") shell.write("query.sql", block());
    if (line != "```text") continue;
    EXPECT_EQ(shell.run("sqlite3 -bail -header run.db < query.sql"), block())
        << shell.read("query.sql");
    ++checked.back();
  }
  EXPECT_EQ(checked.size(), 12);
  EXPECT_THAT(checked, testing::Each(testing::Gt(0)));
}

}  // namespace
}  // namespace iopro::test
