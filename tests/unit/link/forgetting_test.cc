// What a long session forgets. Besides these tests, Linking::link() checks that every other test's
// log gives the same rows with forgetting as without.
#include <fmt/core.h>

#include "profiler-core/analysis/ledger.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/log/annotations.h"
#include "tests/support/churn.h"
#include "tests/support/workload.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

// Checks each cause of write_churn() against its path, and notes how large the catalog gets.
struct ChurnChecker : Sink {
  const Catalog* catalog = nullptr;
  std::int64_t data_causes = 0;
  std::int64_t wrong = 0;
  std::size_t entries = 0;

  bool can_forget() const override { return true; }
  void begin(const Catalog& its) override { catalog = &its; }
  void cause(const Cause& row) override {
    const std::string folder =
        fmt::format("/spool/{}/", catalog->texts[catalog->actors[row.charge.actor].comm]);
    wrong += catalog->paths[row.charge.target.path].starts_with(folder) ? 0 : 1;
    data_causes += row.charge.io_class == IoClass::data && row.bytes > 0 ? 1 : 0;
  }
  void finish(const Summary& /*summary*/) override {
    entries = catalog->actors.count() + catalog->processes.count() + catalog->files.count() +
              catalog->paths.count() + catalog->texts.count();
  }
};

std::int64_t read_churn(std::uint32_t files, Sink& sink) {
  LogBuilder log;
  const std::int64_t written = write_churn(files, 1, log);
  Trace(MemoryFile(log.finish()).path()).read(sink);
  return written;
}

TEST(Forgetting, TheCatalogStopsGrowingAndEveryOwnerIsRight) {
  ChurnChecker checker;
  const std::int64_t written = read_churn(60'000, checker);
  EXPECT_EQ(checker.data_causes, written);
  EXPECT_EQ(checker.wrong, 0);
  // Without sweeps there would be 138,000.
  EXPECT_LT(checker.entries, 40'000U);
}

struct AtFinish : Aggregator {
  std::function<void()> check;

  bool can_forget() const override { return true; }
  void finish(const Summary& /*summary*/) override { check(); }
  void clear() override {}
};

TEST(Forgetting, ALedgerKeepsTheNamesOfItsSums) {
  Ledger ledger;
  std::set<std::string> paths, names;
  AtFinish reader;
  reader.check = [&] {
    for (const PathUsage& file : ledger.paths) paths.emplace(ledger.catalog().paths[file.path]);
    for (const Owner& owner : ledger.owners) names.insert(owner.name(ledger.catalog()));
  };
  Aggregators sink({&ledger, &reader});
  ASSERT_TRUE(sink.can_forget());
  read_churn(20'000, sink);
  EXPECT_EQ(paths.size(), 20'000U);
  EXPECT_EQ(names.size(), 2'000U + 1) << "the jobs and the flusher";
}

TEST(Forgetting, AReportOnAWholeTraceForgetsNothing) {
  Ledger ledger;
  EXPECT_FALSE(Aggregators({&ledger}, [](const Catalog&, const Summary&) {}).can_forget());
}

TEST(Forgetting, OneSinkThatCannotForgetKeepsEverything) {
  ChurnChecker checker;
  Sink other;
  Tee both({&checker, &other});
  read_churn(20'000, both);
  EXPECT_GT(checker.entries, 46'000U);
}

TEST(Forgetting, AnEndedIdGoesToTheNextEntry) {
  Catalog catalog;
  const PathId gone = catalog.paths.intern("/gone");
  const PathId kept = catalog.paths.intern("/kept");
  const FileId file = catalog.files.add({.path = kept});
  IdsInUse ids(catalog);
  ids.keep(file);
  ids.sweep(catalog);
  EXPECT_EQ(catalog.paths[gone], "");
  EXPECT_EQ(catalog.paths.intern("/kept"), kept);
  EXPECT_EQ(catalog.paths.intern("/new"), gone);
  EXPECT_EQ(catalog.paths[catalog.paths.intern("/gone")], "/gone");
  EXPECT_EQ(catalog.paths.count(), 3U);
}

TEST(Forgetting, RandomWorkGivesTheSameRows) {
  for (std::uint32_t seed = 1; seed <= 12; ++seed) {
    LogBuilder log;
    write_workload({.operations = 40, .files = 8, .seed = seed, .layout_seed = seed}, log);
    const MemoryFile file(log.finish());
    EXPECT_THAT(changed_by_forgetting(file.path(), seed % 3), IsEmpty()) << "seed " << seed;
  }
}

// Sweeps after every batch, of which there is one up to each watermark.
struct Survivors : Sink {
  const Catalog* catalog = nullptr;
  std::set<std::string> texts;
  std::vector<std::string> programs;
  std::vector<CallId> overwritten;

  bool can_forget() const override { return true; }
  void begin(const Catalog& its) override { catalog = &its; }
  void call(const Call& row) override {
    programs.emplace_back(catalog->texts[catalog->actors[row.actor].program]);
  }
  void cause(const Cause& row) override {
    if (row.bytes == 0) overwritten.push_back(row.charge.call);
  }
  void finish(const Summary& /*summary*/) override {
    for (TextId id{}; raw(id) < catalog->texts.count();) texts.emplace(catalog->texts[next(id)]);
  }
  void read(LogBuilder& log) {
    Trace(MemoryFile(log.finish()).path())
        .read_events(*make_linker(*this, {Sweeps::after_every_batch}));
  }
};

using Sweeping = Linking;

TEST_F(Sweeping, KeepsTheLatestOverwrittenWriteOfEachThread) {
  for (const std::uint32_t tid : {kAlice, kAlice, kBob, kAlice, kBob, kBob}) write(tid, 0, 4096);
  log.after(10).watermark();
  write_back(0, 4096);
  Survivors sink;
  sink.read(log);
  EXPECT_THAT(sink.overwritten, ElementsAre(CallId{5}, CallId{4}));
}

TEST_F(Sweeping, KeepsAProgramWhoseThreadIsYetToBeAnnounced) {
  iopro_thread thread{.tid = 301, .pid = 300, .comm = "program"};
  log.add(IOPRO_EV_THREAD, IOPRO_THREAD_PROGRAM, thread);
  log.after(10).watermark().after(10);
  log.add(IOPRO_EV_THREAD, 0, iopro_thread{.tid = 301, .pid = 300, .comm = "worker"});
  write(301, 0, 4096);
  Survivors sink;
  sink.read(log);
  EXPECT_THAT(sink.programs, ElementsAre("program"));
}

TEST_F(Sweeping, KeepsTheAncestorsOfLiveProcessesAndTheLatestOthers) {
  const auto describe = [&](std::uint32_t pid, std::uint32_t parent, const std::string& name) {
    log.add(IOPRO_EV_PROCESS, 0,
            iopro_process{.pid = pid,
                          .parent_pid = parent,
                          .started_by_ns = 5,
                          .parent_started_by_ns = parent == 0 ? 0U : 5U},
            name);
  };
  describe(50, 0, "parent");
  describe(kAlice, 50, "alice");
  for (std::uint32_t pid = 1000; pid < 21'000; ++pid) describe(pid, 50, std::to_string(pid));
  Survivors sink;
  sink.read(log);
  EXPECT_TRUE(sink.texts.contains("parent"));
  EXPECT_TRUE(sink.texts.contains("20999"));
  EXPECT_FALSE(sink.texts.contains("1000"));
}

}  // namespace
}  // namespace iopro::test
