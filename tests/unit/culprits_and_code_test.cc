// Delays, stacks, the process tree and marks, in every output that shows them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "cli/formats/formats.h"
#include "exporters/format/json.h"
#include "exporters/format/text.h"
#include "exporters/views/diff/diff.h"
#include "exporters/views/explain/explain.h"
#include "exporters/views/plot/samples.h"
#include "exporters/views/report/report.h"
#include "profiler-core/analysis/stack_stats.h"
#include "profiler-core/error.h"
#include "profiler-core/filter/filter.h"
#include "profiler-core/model/process_tree.h"
#include "tests/support/shell.h"
#include "tests/support/times.h"

namespace iopro::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// make (pid 10) starts sh (11), which starts hog (12). db (20) has nothing to do with them.
//
//   at ms  call  by                  what
//   0      1     hog, in copy_all    writes 1 MiB to MOUNT/big.dat
//   10           mark "load"
//   11     2     db, in log_insert   writes 4 KiB to MOUNT/wal
//   12     3     db's thread 21      syncs it in 100 ms, 90 of them behind hog's writeback
//   200          mark "done"
//   210    4     db                  reads 8 KiB, held back for 40 ms by its cgroup's limit
class Story {
 public:
  explicit Story(std::string mount = "/mnt/a") : mount_(std::move(mount)) {}

  void operator()(Sink& sink) const {
    Catalog catalog;
    catalog.info.start_realtime = 1'800'000'000'000'000'000;
    catalog.devices.add({.name = "sda", .leaf = true, .has_requests = true});
    catalog.mount_points = {catalog.paths.intern(mount_)};
    const auto text = [&](std::string_view bytes) { return catalog.texts.intern(bytes); };
    const auto process = [&](std::string_view comm, std::uint32_t pid, std::uint32_t parent,
                             std::uint32_t uid, std::string_view title = {}) {
      const TextId cgroup = text(uid == 70 ? "/db" : "/build");
      const ProcessId id = catalog.processes.add(
          {pid, parent, pid, uid, text(comm), cgroup, false, text("/bin/x"), text(title)});
      return Actor{id, pid, pid, uid, text(comm), cgroup, false, false, text(comm)};
    };
    const auto file = [&](std::string_view name) {
      const PathId path = catalog.paths.intern(mount_ + std::string(name));
      return Target{catalog.files.add({.device = DeviceId{1}, .path = path}), path};
    };
    const auto stack = [&](std::string_view leaf, std::string_view caller) {
      return catalog.stacks.add({{{text(leaf), {}, 0, text("/lib/libc.so.6"), 0x10},
                                  {text(caller), text("src/a.c"), 42, text("/bin/x"), 0x20},
                                  {{}, {}, 0, text("/bin/x"), 0x30}}});
    };
    const ActorId hog = catalog.actors.add(process("hog", 12, 11, 1000));
    Actor server = process("db", 20, 1, 70, "db: writer");
    const ActorId db = catalog.actors.add(server);
    server.tid = 21;
    server.comm = text("syncer");
    const ActorId syncer = catalog.actors.add(server);
    process("sh", 11, 10, 1000);
    process("make", 10, 1, 1000);
    const Target big = file("/big.dat");
    const Target wal = file("/wal");

    const auto call = [&](std::int64_t id, std::string_view type, ActorId actor, Target target,
                          Nanos from, Nanos to, StackId its_stack) {
      Call row{CallId{id}, from * kMs, to * kMs, text(type), actor, target};
      row.latency.layers[raw(Layer::block)] = row.latency.storage = row.end - row.start;
      row.stack = its_stack;
      sink.phase({row.id, row.start, row.end, Layer::block, true});
      sink.call(row);
    };
    const auto transfer = [&](std::int64_t id, IoType type, Nanos at, Bytes bytes, Charge charge) {
      sink.cause({RequestId{id}, {}, DeviceId{1}, type, bytes, 0, charge});
      sink.request({RequestId{id},
                    at * kMs,
                    at * kMs,
                    kNone,
                    at * kMs,
                    (at + 1) * kMs,
                    {type, 0, DeviceId{1}, Sector{0}, bytes}},
                   {}, {});
    };
    const Charge hogs{CallId{1}, hog, big, {}, IoClass::data, {}, Via::writeback};

    sink.begin(catalog);
    call(1, "write", hog, big, 0, 5, stack("write", "copy;all"));
    sink.mark({10 * kMs, {}, "load"});
    call(2, "write", db, wal, 11, 12, stack("write", "log_insert"));
    transfer(1, IoType::write, 11, 1 << 20, hogs);
    transfer(2, IoType::write, 13, 4096,
             {CallId{2}, db, wal, {}, IoClass::data, {}, Via::writeback});
    sink.delay(
        {CallId{3}, syncer, 90 * kMs, DelayReason::queue, hogs, IoType::write, text("/build")});
    sink.delay({CallId{3}, syncer, 2 * kMs, DelayReason::lock});
    call(3, "fsync", syncer, wal, 12, 112, stack("fsync", "log_flush"));
    sink.mark({200 * kMs, {}, "done"});
    transfer(3, IoType::read, 210, 8192, {CallId{4}, db, wal, {}, IoClass::data, {}, Via::direct});
    sink.delay({CallId{4}, db, 40 * kMs, DelayReason::limit, {}, {}, text("/db")});
    call(4, "pread64", db, wal, 210, 255, StackId::none);
    sink.finish({.end = 300 * kMs});
  }

 private:
  std::string mount_;
};

Page report(const std::string& section, const Filter& filter = {}) {
  return make_report([&](Sink& sink) { read_filtered(Story(), filter, sink, Shares::matching); },
                     {.section = section});
}

// The values of some keys, with | between them and a space between rows.
std::string rows(const Page& page, const char* table, std::initializer_list<const char*> keys) {
  const auto json = nlohmann::json::parse(render_json(page));
  std::string text;
  for (const auto& row : json.at(table)) {
    for (const char* key : keys) {
      if (!text.empty()) text += key == *keys.begin() ? ' ' : '|';
      text += row.at(key).is_string() ? row.at(key).get<std::string>() : row.at(key).dump();
    }
  }
  return text;
}

std::string verdict(std::int64_t call) {
  const Page page = explain(Story(), Story(), {{.call = CallId{call}}}).at(0);
  return nlohmann::json::parse(render_json(page)).at("verdict");
}

TEST(Delays, ExplainLeadsWithTheCulprit) {
  EXPECT_THAT(verdict(3),
              testing::StartsWith("was held up for 90.0 ms by hog (pid 12), whose "
                                  "writeback of /mnt/a/big.dat was ahead in the disk's"));
  EXPECT_THAT(verdict(4), HasSubstr("40.0 ms by the I/O limit of the cgroup /db"));
  EXPECT_THAT(verdict(1), Not(HasSubstr("held up")));
  EXPECT_EQ(rows(explain(Story(), Story(), {}).at(0), "delays", {"comm", "reason", "ns"}),
            "hog|queue|90000000 null|lock|2000000");
}

TEST(Delays, AreReportedByProgramAndCgroup) {
  const Page page = report("delays");
  EXPECT_EQ(
      rows(page, "delays", {"victim", "culprit", "reason", "ns", "path"}),
      "db|hog|queue|90000000|/mnt/a/big.dat db|/db|limit|40000000|null db|null|lock|2000000|null");
  EXPECT_EQ(rows(page, "cgroup_delays", {"victim", "culprit"}), "/db|/build /db|/db /db|null");
  EXPECT_THAT(render_text(report("summary")), HasSubstr("90.0 ms"));
  EXPECT_THAT(render_text(report("summary", {.pids = {12}})), Not(HasSubstr("reason")));
}

TEST(Database, HasDelaysStacksAndTitles) {
  const Shell shell;
  Story()(*choose_format("sqlite", "").make({shell.path("run.db")}));
  const auto sql = [&](const char* query) {
    return shell.run(fmt::format("sqlite3 run.db \"{}\"", query));
  };
  EXPECT_EQ(sql("SELECT * FROM delays"),
            "3|90000000|queue|12|hog|/build|1|/mnt/a/"
            "big.dat\n3|2000000|lock|||||\n4|40000000|limit|||/db||\n");
  EXPECT_EQ(
      sql("SELECT f.* FROM syscalls JOIN stack_frames f USING (stack_id) WHERE id = 3"),
      "3|0|fsync|||/lib/libc.so.6|16\n3|1|log_flush|src/a.c|42|/bin/x|32\n3|2||||/bin/x|48\n");
  EXPECT_EQ(sql("SELECT exe, title, arguments FROM processes WHERE pid = 20"),
            "/bin/x|db: writer|\n");
}

TEST(Stacks, OwnTheBytesThatComeLaterAndEarlier) {
  const Page page = report("stacks");
  EXPECT_EQ(rows(page, "functions_by_bytes", {"symbol", "disk_bytes"}),
            "x+0x30|1052672 write|1052672 copy;all|1048576 log_insert|4096");
  EXPECT_THAT(rows(page, "functions_by_time", {"symbol", "storage_ns"}),
              HasSubstr("log_flush|100000000"));
  EXPECT_THAT(render_json(page), HasSubstr("\"bytes_without_stack\": 8192"));
  const std::string text = render_text(explain(Story(), Story(), {}).at(0));
  EXPECT_THAT(text, testing::ContainsRegex("log_flush +src/a.c:42"));
  EXPECT_THAT(text, HasSubstr("By db: writer (pid 20)"));
}

TEST(Stacks, RankAFunctionByItsDearestLineAndNotItsInlinedLibraryCode) {
  Catalog catalog;
  const auto text = [&](std::string_view bytes) { return catalog.texts.intern(bytes); };
  StackStats stats;
  stats.begin(catalog);
  for (const std::uint32_t line : {7, 9, 8}) {
    const StackId stack = catalog.stacks.add(
        {{{text("operator<<"), text("/usr/include/c++/12/string"), 1, text("/bin/x"), line},
          {text("save"), text("a.cc"), line, text("/bin/x"), line}}});
    stats.call({.id = CallId{line}, .end = 99, .latency = {.storage = line}, .stack = stack});
  }
  const auto ranked = stats.rank_functions(StackMeasure::time, 10);
  ASSERT_EQ(ranked.size(), 1);
  EXPECT_EQ(std::tuple(ranked[0].name, ranked[0].line, ranked[0].cost.time),
            std::tuple("save", 9, 24));
}

TEST(Stacks, OpenInFlameGraphTools) {
  const Shell shell;
  Story()(*choose_format("", "a.folded").make({shell.path("a.folded")}));
  EXPECT_EQ(shell.read("a.folded"),
            "db;(no stack) 8192\ndb;x+0x30;log_insert;write;[write] 4096\n"
            "hog;x+0x30;copy:all;write;[write] 1048576\n");
  EXPECT_THAT(shell.run("perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl a.folded"),
              HasSubstr("<title>all (1,060,864 samples, 100%)"));

  Story()(*choose_format("", "a.pprof")
               .make({.path = shell.path("a.pprof"), .stack_measure = StackMeasure::time}));
  const std::string fields = shell.run("gzip -d <a.pprof | protoc --decode_raw");
  EXPECT_THAT(fields, testing::StartsWith("6: \"\"\n6: \"disk\"\n6: \"bytes\"\n"));
  EXPECT_THAT(fields, HasSubstr("\n14: 3\n"));  // the default is the fourth string, "time"
  EXPECT_THAT(fields, HasSubstr("6: \"src/a.c\""));
}

TEST(Stacks, AreNeededForAFlameGraph) {
  const Shell shell;
  const Catalog catalog;
  auto sink = choose_format("folded", "").make({shell.path("a")});
  sink->begin(catalog);
  EXPECT_THAT([&] { sink->finish({}); }, ThrowsMessage<Error>(HasSubstr("--stacks")));
  sink.reset();
  EXPECT_FALSE(std::filesystem::exists(shell.path("a")));
}

TEST(Processes, AreReportedByTreeThreadAndUser) {
  EXPECT_EQ(rows(report("tree"), "tree", {"comm", "depth", "disk_written_bytes", "own_disk_bytes"}),
            "make|0|1048576|0 sh|1|1048576|0 hog|2|1048576|1048576 db|0|4096|12288");
  EXPECT_EQ(rows(report("threads"), "threads", {"comm", "tid", "program", "calls"}),
            "hog|12|hog|1 db|20|db|2 syncer|21|db|1");
  EXPECT_EQ(rows(report("users"), "users", {"uid", "calls"}), "1000|1 70|3");
  EXPECT_THAT(render_text(report("processes")), testing::ContainsRegex("20 +db: writer +/bin/x"));
}

TEST(ProcessTree, SurvivesReusedPidsAndCircles) {
  Catalog catalog;
  for (const auto& [pid, parent] : {std::pair(5U, 6U), {6, 5}, {7, 5}, {5, 1}, {8, 5}}) {
    catalog.processes.add({.pid = pid, .parent_pid = parent});
  }
  const ProcessTree tree(catalog);
  EXPECT_EQ(tree.top_down().size(), 5);
  EXPECT_EQ(tree.parent(ProcessId{3}), ProcessId{1});
  EXPECT_EQ(tree.parent(ProcessId{5}), ProcessId{4});
  EXPECT_EQ(tree.parent(tree.top_down().front()), ProcessId::none);
}

TEST(Filters, ChooseByUserThreadTreeTypeAndMark) {
  const auto kept = [](const Filter& filter) {
    return rows(report("threads", filter), "threads", {"tid", "calls", "disk_written_bytes"});
  };
  EXPECT_EQ(kept({.uids = {1000}}), "12|1|1048576");
  EXPECT_EQ(kept({.tids = {21}}), "21|1|0");
  EXPECT_EQ(kept({.trees = {10}}), "12|1|1048576");
  EXPECT_EQ(kept({.trees = {1}}), kept({}));
  EXPECT_EQ(kept({.comms = {"db"}, .types = {"wri*", "FSYNC"}}), "20|1|4096 21|1|0");
  EXPECT_EQ(kept({.from_mark = "done"}), "20|1|0");
  EXPECT_EQ(kept({.comms = {"db"}, .from_mark = "load", .to_mark = "done"}), "20|1|4096 21|1|0");
  EXPECT_THAT([&] { kept({.from_mark = "done", .to_mark = "load"}); },
              ThrowsMessage<Error>(HasSubstr("no mark after --from")));
}

TEST(Marks, DivideTheTotals) {
  EXPECT_EQ(rows(report("marks"), "between_marks",
                 {"mark", "duration_ns", "calls", "disk_written_bytes"}),
            "null|10000000|1|0 load|190000000|2|1052672 done|100000000|1|0");
}

TEST(Diff, MatchesFilesUnderAnotherMountPoint) {
  EXPECT_EQ(rows(make_diff({"a", Story("/mnt/a")}, {"b", Story("/data")}, 5), "files", {"name"}),
            "");
}

TEST(Plot, ColoursByFolderAndExtension) {
  const auto labels = [](plot::Colouring colouring) {
    plot::Samples samples("run", colouring);
    Story()(samples);
    std::string text;
    for (const plot::Group& group : samples.groups) text += group.label + ',';
    return text;
  };
  EXPECT_EQ(labels(plot::Colouring::extension), ".dat,no extension,");
  EXPECT_EQ(labels(plot::Colouring::folder), "/mnt/a,/mnt/a,");
}

}  // namespace
}  // namespace iopro::test
