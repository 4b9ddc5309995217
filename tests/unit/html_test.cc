// The HTML page in a real browser, against what `report`, `explain` and `diff` say.
#include <gmock/gmock.h>

#include "exporters/format/text.h"
#include "exporters/format/units.h"
#include "exporters/html/exporter.h"
#include "exporters/views/explain/explain.h"
#include "profiler-core/analysis/slow_excerpt.h"
#include "profiler-core/trace.h"
#include "tests/support/browser.h"
#include "tests/support/memory_file.h"
#include "tests/support/scene.h"
#include "tests/support/times.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using Json = nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view kHostile = "</script><img src=x onerror=alert(1)><!--\xff\n";
constexpr std::string_view kHostileShown = "</script><img src=x onerror=alert(1)><!--\\xff\\n";
const std::string kExample = IOPRO_SOURCE_DIR "/examples/sqlite.iopro";
const std::string kBlktrace = IOPRO_SOURCE_DIR "/tests/data/blktrace/stacked";

// In the first 100 ms, db writes 4 KiB to /db/wal each millisecond, from log_flush. After a mark, a
// program with a hostile name writes 16 KiB to each of `files` files, within 100 ms. A gap follows.
void play_neighbours(Sink& sink, int files) {
  Catalog catalog;
  const DeviceId disk = catalog.devices.add({.name = "sda", .leaf = true, .has_requests = true});
  const auto actor = [&](std::string_view name, std::uint32_t pid) {
    const TextId text = catalog.texts.intern(name);
    const ProcessId process = catalog.processes.add({pid, 1, pid, 0, text, text});
    return catalog.actors.add({process, pid, pid, 0, text, text, false, false, text});
  };
  const auto stack = [&](std::string_view function) {
    return catalog.stacks.add({{{catalog.texts.intern(function)}, {catalog.texts.intern("main")}}});
  };
  std::int64_t id = 0;
  const auto write = [&](ActorId by, StackId from, const std::string& name, Nanos at, Bytes size) {
    const PathId path = catalog.paths.intern(name);
    const Target target{catalog.files.add({.device = disk, .path = path}), path};
    Call call{CallId{++id}, at, at + size, catalog.texts.intern("write"), by, target};
    call.bytes_written = call.latency.layers[raw(Layer::device)] = call.latency.storage = size;
    call.stack = from;
    const RequestId request{id};
    const Extent extent{IoType::write, 0, disk, Sector{0}, size};
    sink.cause({request, {}, disk, extent.type, size, 0, {call.id, by, target, {}, IoClass::data}});
    sink.request({request, at, at, kNone, at, call.end, extent, 0, 1, by}, {}, {});
    sink.phase({call.id, at, call.end, Layer::device, true, false, 0, request});
    sink.call(call);
  };
  const ActorId db = actor("db", 20);
  const ActorId hog = actor(kHostile, 30);
  const StackId flush = stack("log_flush");
  const StackId copy = stack(kHostile);
  sink.begin(catalog);
  for (int each = 0; each < 100; ++each) write(db, flush, "/db/wal", each * kMs, 4096);
  sink.mark({150 * kMs, {}, std::string(kHostile)});
  for (int each = 0; each < files; ++each) {
    write(hog, copy, fmt::format("/tmp/{}/{}{}", each % 7, each, files < 100 ? kHostile : ""),
          200 * kMs + each * (100 * kMs / files), 16384);
  }
  sink.gap({250 * kMs, 260 * kMs, GapReason::full, 5});
  sink.finish({.end = 300 * kMs, .stats = {{"events_lost", 5}}});
}

class Html : public testing::Test {
 protected:
  static void SetUpTestSuite() { browser = std::make_unique<Browser>(); }
  static void TearDownTestSuite() { browser.reset(); }
  void TearDown() override { EXPECT_THAT(browser->take_complaints(), IsEmpty()); }

  std::string iopro(const std::string& arguments) const {
    return shell.run(fmt::format("{} {}", IOPRO_PROGRAM, arguments));
  }
  void open(const std::string& view = "", int width = 1280) const {
    browser->open("file://" + shell.path("run.html").native() + view, width);
  }
  void show(const std::string& trace) const {
    iopro(fmt::format("export {} -o run.html", trace));
    open();
  }
  void show_neighbours(int files = 10) const {
    play_neighbours(*make_html_exporter({.path = shell.path("run.html"), .origin = {"made up"}}),
                    files);
    open();
  }

  static std::vector<std::string> names() { return browser->all(".sums tbody th"); }
  static std::vector<std::string> sections() { return browser->all("section:not([hidden])", "id"); }
  static std::vector<std::string> tracks() { return browser->all("[data-track]", "dataset.track"); }
  static std::int64_t sum(const std::string& rows, const std::string& column = "disk_bytes") {
    std::int64_t total = 0;
    for (const std::string& value :
         browser->all(fmt::format("{} [data-column={}]", rows, column), "dataset.value")) {
      total += std::stoll(value);
    }
    return total;
  }

  // Each of the report's rows has a row on the page, with the same numbers in the same words.
  static void expect_rows(const Json& rows, const char* name_key) {
    const std::vector<std::string> shown = names();
    const auto columns = browser->all(".sums tbody td", "dataset.column");
    const auto values = browser->all(".sums tbody td", "dataset.value");
    const auto words = browser->all(".sums tbody td");
    ASSERT_FALSE(rows.empty() || shown.empty());
    const std::size_t width = columns.size() / shown.size();
    for (const Json& row : rows) {
      std::string name = row[name_key].is_null() ? "(no file)" : row[name_key];
      if (row.contains("depth")) name += fmt::format(" ({})", row["pid"].dump());
      if (row["calls"] == 0 && row["disk_read_bytes"] == 0 && row["disk_written_bytes"] == 0)
        continue;
      const auto index = std::ranges::find(shown, name) - shown.begin();
      ASSERT_LT(index, std::ssize(shown)) << name;
      int compared = 0;
      for (std::size_t i = index * width; i < (index + 1) * width; ++i) {
        if (!row.contains(columns[i])) continue;
        ++compared;
        const std::int64_t value = row[columns[i]];
        EXPECT_EQ(values[i], std::to_string(value)) << name << " " << columns[i];
        const Value typed = columns[i] == "calls"     ? Value::count(value)
                            : columns[i] == "call_ns" ? Value::time(value)
                                                      : Value::size(value);
        EXPECT_EQ(words[i], typed.text());
      }
      EXPECT_GT(compared, 0);
    }
  }

  static inline std::unique_ptr<Browser> browser;
  Shell shell;
};

TEST_F(Html, EveryTableHasTheNumbersOfTheReport) {
  for (const std::string filter : {"", " --type fdatasync,pwrite64 --from 100ms"}) {
    show(kExample + filter);
    const Json report = Json::parse(iopro("report --json --top 100 " + kExample + " all" + filter));
    for (const auto& [table, key, name] : {std::tuple("program", "programs", "comm"),
                                           {"process", "tree", "comm"},
                                           {"folder", "folders", "path"},
                                           {"file", "files", "path"}}) {
      browser->click(fmt::format("#table-{}", table));
      expect_rows(report[key], name);
    }
    browser->click("#table-disk");
    EXPECT_EQ(sum("#row-total", "requests"), report["requests"]);
    EXPECT_EQ(sum("#row-total", "flushes"), report["flushes"]);
    EXPECT_EQ(sum("#row-total", "disk_written_bytes"), report["totals"][1]["disk_bytes"]);
    EXPECT_EQ(browser->text("#flow-class-journal tspan"),
              show_size(report["totals"][1]["journal_bytes"]));
    EXPECT_THAT(browser->all(".card strong"),
                Contains(show_number(report["totals"][1]["amplification"]) + "x"));
  }
}

// Here the page adds up its cells, where for the whole run it takes each row's own sums.
TEST_F(Html, PickingAProgramGivesWhatTheFilterGives) {
  show(kExample);
  ASSERT_EQ(browser->text("#legend-0"), "sqlite3");
  browser->click("#legend-0");
  browser->click("#table-file");
  expect_rows(Json::parse(iopro("report --json " + kExample + " files --comm sqlite3"))["files"],
              "path");
}

TEST_F(Html, TheSlowestCallOpensItsWaterfall) {
  show(kExample);
  EXPECT_THAT(browser->text("#health"), HasSubstr("Complete"));
  const Json calls = Json::parse(iopro("explain --json --slowest 3 " + kExample));
  for (const Json& call : {calls[2], calls[0]}) {
    browser->click(fmt::format("#call-{}", call["syscall_id"].dump()));
    EXPECT_EQ(browser->text(".open .lead"), "It " + call["verdict"].get<std::string>() + ".");
    std::vector<std::string> durations;
    for (const Json& step : call["timeline"]) durations.push_back(step["duration_ns"].dump());
    EXPECT_EQ(browser->all(".waterfall li", "dataset.duration"), durations);
  }
}

TEST_F(Html, DraggingNarrowsTheTablesAndItsLinkReopensTheView) {
  show_neighbours();
  EXPECT_THAT(names(), ElementsAre("db", kHostileShown));
  browser->drag(".brush .overlay", 0.5, 1);
  browser->click("#table-cgroup");
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(names(), ElementsAre(kHostileShown));
    EXPECT_EQ(sum("#row-total"), 10 * 16384);
    EXPECT_EQ(browser->text("#table-cgroup", "ariaPressed"), "true");
    open(browser->evaluate("location.hash"));
  }
  browser->click("#chip-span");
  EXPECT_EQ(sum("#row-total"), 100 * 4096 + 10 * 16384);
}

TEST_F(Html, ClickingAFileNarrowsTheGraphs) {
  show_neighbours();
  EXPECT_EQ(browser->all("[data-track=written] .area").size(), 2);
  browser->click("#table-file");
  browser->click("#pick-0");
  EXPECT_EQ(browser->text("#chip-file"), "file /db/wal");
  EXPECT_EQ(browser->all("[data-track=written] .area").size(), 1);
  EXPECT_EQ(browser->text("#flow-disk-0 tspan"), "400 KiB");
  EXPECT_THAT(browser->all(".call .subject"), testing::Each("write /db/wal by db"));
}

TEST_F(Html, TablesSortAndSearchAndStillAddUp) {
  show_neighbours();
  browser->click("#sort-disk_bytes");
  EXPECT_THAT(names(), ElementsAre(kHostileShown, "db"));
  browser->click("#search");
  browser->type("DB");
  EXPECT_THAT(names(), ElementsAre("db"));
  EXPECT_EQ(sum("#row-other"), 10 * 16384);
}

TEST_F(Html, WorksByKeyboard) {
  show_neighbours();
  browser->focus("#chart");
  browser->press("Home");
  EXPECT_THAT(browser->text(".readings"), HasSubstr("db3.91 MiB/s"));
  for (int step = 0; step < 4; ++step) browser->press("ArrowRight", /*with_shift=*/true);
  EXPECT_EQ(browser->text("#chip-span"), "0.000 s to 0.010 s");
  EXPECT_EQ(sum("#row-total"), 10 * 4096);
  browser->press("Escape");
  browser->focus("#flow-program-1");
  browser->press("Enter");
  EXPECT_THAT(browser->all(".chip", "id"), ElementsAre("chip-program"));
  EXPECT_EQ(browser->evaluate("document.activeElement.id"), "flow-program-1");
}

TEST_F(Html, FlameGraphsShowBytesAndTime) {
  show_neighbours();
  EXPECT_THAT(browser->all(".flame button"), Contains("log_flush400 KiB"));
  browser->click("#measure-time");
  EXPECT_THAT(browser->all(".flame button"), Contains("log_flush410 us"));
  browser->click(fmt::format(".flame [data-value='{}']", 10 * 16384));
  EXPECT_THAT(browser->all(".flame button"), Not(Contains(HasSubstr("log_flush"))));
}

TEST_F(Html, NamesStayTextAndThePolicyForbidsRequests) {
  show_neighbours();
  EXPECT_THAT(browser->all("img"), IsEmpty());
  EXPECT_THAT(browser->all(".mark-text"), ElementsAre(HasSubstr("</script><img"), "gap: full"));
  EXPECT_THAT(browser->text("#health"), HasSubstr("Incomplete: 5 events lost"));
  EXPECT_THAT(browser->take_complaints(), IsEmpty());
  EXPECT_EQ(browser->evaluate("new Promise(done => {"
                              "  onsecuritypolicyviolation = e => done(e.effectiveDirective);"
                              "  fetch('data:,').catch(() => {}) })"),
            "connect-src");
  // Leaving the page first lets all of the browser's complaints about that arrive.
  browser->open("about:blank");
  browser->take_complaints();
}

TEST_F(Html, ManyFilesAreFoldedAndSumsHold) {
  constexpr int kFiles = 40'000;
  show_neighbours(kFiles);
  EXPECT_LT(file_size(shell.path("run.html")), 3 << 20);
  for (const std::string view : {"#table=file", "#table=folder", "#table=file&from=0.15&to=1"}) {
    open(view);
    const Bytes expected = Bytes{kFiles} * 16384 + (view.ends_with("to=1") ? 0 : 100 * 4096);
    EXPECT_EQ(sum("#row-total"), expected);
    if (view != "#table=folder") {
      EXPECT_EQ(sum("tbody") + sum("#row-other"), expected);
    }
  }
  open("#table=folder&from=0.15&to=1");
  EXPECT_EQ(names().at(1), "/tmp");
  EXPECT_EQ(sum("tbody tr:nth-child(2)"), Bytes{kFiles} * 16384);
}

TEST_F(Html, BlktraceGetsOnlyThePartsThatItCanFill) {
  show(kBlktrace);
  EXPECT_THAT(sections(), ElementsAre("findings", "flow", "when", "tables", "slow"));
  EXPECT_THAT(tracks(), Not(Contains(testing::AnyOf("dirty", "callTimes"))));
  EXPECT_THAT(browser->all("#tables .choice button"), ElementsAre("Programs", "Devices"));
  expect_rows(Json::parse(iopro("report --json " + kBlktrace + " processes"))["programs"], "comm");
  const Json request = Json::parse(iopro("explain --json " + kBlktrace))[0];
  EXPECT_EQ(browser->text(".open .lead"), "It " + request["verdict"].get<std::string>() + ".");
}

TEST_F(Html, AnEmptyTraceSaysSo) {
  shell.write("empty.iopro", LogBuilder().finish());
  show("- < empty.iopro");
  EXPECT_THAT(sections(), ElementsAre("findings"));
  EXPECT_THAT(browser->text(".nothing"), HasSubstr("no I/O"));
  iopro("diff empty.iopro " + kExample + " -o run.html");
  open();
  EXPECT_THAT(browser->all(".card strong"), Contains("new"));
}

TEST_F(Html, FitsAPhoneInBothThemes) {
  show(kExample);
  EXPECT_LT(file_size(shell.path("run.html")), 1 << 20);
  open("#program=99&from=x&table=none&frame=-1", 360);
  EXPECT_EQ(browser->evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
  const Json light = browser->evaluate("getComputedStyle(document.body).backgroundColor");
  browser->click("#theme");
  EXPECT_NE(browser->evaluate("getComputedStyle(document.body).backgroundColor"), light);
}

TEST_F(Html, ADiffShowsTheChangesAndBothRuns) {
  const std::string both = fmt::format("diff {} {}", kExample, kBlktrace);
  iopro(both + " -o run.html");
  open();
  const Json totals = Json::parse(iopro(both + " --json"))["totals"];
  const Json written =
      *std::ranges::find(totals, "disk_written_bytes", [](const Json& row) { return row["name"]; });
  EXPECT_EQ(
      browser->text(".card .detail"),
      fmt::format("From {} in A to {} in B.", show_size(written["a"]), show_size(written["b"])));
  for (const char* run : {"a", "b"}) {
    browser->click(fmt::format("#run-{}", run));
    EXPECT_EQ(sum("#row-total", "disk_written_bytes"), written[run]);
  }
  EXPECT_THAT([&] { iopro(both + " -o run.db"); },
              testing::ThrowsMessage<std::exception>(HasSubstr("writes a web page")));
}

// Explains the slowest calls from an excerpt, and checks that against two whole passes. Returns
// whether the excerpt says that it is whole; if not, nothing is checked.
bool expect_same_explanations(const Pass& pass, std::size_t recent_rows) {
  const ExplainOptions options{.subjects = {.slowest = 3}};
  SlowExcerpt excerpt({.overall = 3, .programs = 0, .recent_rows = recent_rows});
  std::string from_excerpt;
  Aggregators aggregators({&excerpt}, [&](const Catalog& /*catalog*/, const Summary& /*summary*/) {
    const Pass replay = [&](Sink& sink) { excerpt.replay(sink); };
    from_excerpt = render_text(explain(replay, replay, options));
  });
  pass(aggregators);
  if (excerpt.is_whole()) {
    EXPECT_EQ(from_excerpt, render_text(explain(pass, pass, options)));
  }
  return excerpt.is_whole();
}

TEST(SlowExcerpt, ExplainsAsTheWholeTraceDoesOrSaysThatItCannot) {
  EXPECT_TRUE(expect_same_explanations(play_scene, 1000));
  const Pass example = [](Sink& sink) { Trace(kExample).read(sink); };
  EXPECT_TRUE(expect_same_explanations(example, 100));
  expect_same_explanations(example, 0);
  for (const WorkloadKind kind : {WorkloadKind::fsyncs, WorkloadKind::mixed}) {
    LogBuilder log;
    write_workload({.kind = kind, .operations = 2000}, log);
    const MemoryFile file(log.finish());
    EXPECT_TRUE(expect_same_explanations([&](Sink& sink) { Trace(file.path()).read(sink); }, 200));
  }
}

TEST_F(Html, ACallThatOutlastsTheExcerptIsExplainedByASecondPass) {
  const Pass pass = [](Sink& sink) {
    Catalog catalog;
    const DeviceId disk = catalog.devices.add({.name = "sda", .leaf = true, .has_requests = true});
    sink.begin(catalog);
    for (std::int64_t id = 1; id < 50'000; ++id) {
      sink.request({RequestId{id}, id, id, kNone, id, id + 1, {IoType::flush, 0, disk}}, {}, {});
    }
    sink.phase({CallId{1}, 0, kMs, Layer::device, true, true, 0, RequestId{1}});
    sink.call({CallId{1}, 0, kMs, catalog.texts.intern("fsync")});
    sink.finish({.end = kMs});
  };
  pass(*make_html_exporter({.path = shell.path("run.html"), .origin = {"long", false, pass}}));
  open();
  EXPECT_EQ(browser->text(".waterfall .what"), "request 1: flush of sda");
}

}  // namespace
}  // namespace iopro::test
