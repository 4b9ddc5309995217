// Aggregators that are fed on another thread get the same rows as on the linker's.
#include "profiler-core/analysis/background.h"

#include <fmt/core.h>

#include <stdexcept>
#include <thread>

#include "tests/support/workload.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

struct RowLister : Aggregator {
  bool in_background = false;
  std::size_t fails_at = SIZE_MAX;
  std::vector<std::string> lines;
  std::thread::id thread;

  bool can_run_in_background() const override { return in_background; }
  void note(std::string_view kind, std::int64_t number, ActorId actor = {}) {
    if (lines.size() == fails_at) throw std::length_error("full");
    lines.push_back(fmt::format("{} {} {}", kind, number, catalog().actors[actor].tid));
    thread = std::this_thread::get_id();
  }
  void call(const Call& row) override { note("call", row.latency.storage, row.actor); }
  void cache_op(const CacheOp& row) override { note("cache", row.size, row.actor); }
  void delay(const Delay& row) override { note("delay", row.time, row.culprit.actor); }
  void commit(const Commit& row) override { note("commit", row.bytes); }
  void gap(const Gap& row) override { note("gap", row.start); }
  void transfer(const Transfer& row) override {
    note(row.on_leaf_disk() ? "leaf" : "stacked", row.request.end, row.request.submitter);
    for (const Cause& cause : row.causes) note("cause", cause.bytes, cause.charge.actor);
  }
  void finish(const Summary& /*summary*/) override {
    lines.push_back(fmt::format("{} paths", catalog().paths.count()));
  }
  void clear() override {}

  void read(const MemoryFile& file) {
    aggregate([&](Sink& sink) { Trace(file.path()).read(sink); }, {this},
              [](const Catalog&, const Summary&) {});
  }
};

void expect_same_rows_in_background(const MemoryFile& file, std::size_t fewest) {
  RowLister here;
  RowLister there;
  there.in_background = true;
  here.read(file);
  there.read(file);
  EXPECT_EQ(here.thread, std::this_thread::get_id());
  EXPECT_NE(there.thread, std::this_thread::get_id());
  EXPECT_GE(here.lines.size(), fewest);
  EXPECT_TRUE(here.lines == there.lines);
}

using Background = Linking;

TEST_F(Background, RandomWorkGivesTheSameRows) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    LogBuilder random;
    write_workload({.operations = 5000, .files = 8, .seed = seed, .layout_seed = seed}, random);
    expect_same_rows_in_background(MemoryFile(random.finish()), 10'000);
  }
}

TEST_F(Background, ADiskIsALeafUntilOneIsFoundBeneathIt) {
  constexpr std::uint32_t kLower = 8 << 20;
  write_back(0, 4096);
  log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kLower, kLower}, "sda");
  log.add(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{kDisk, kLower});
  write_back(0, 4096);
  expect_same_rows_in_background(MemoryFile(log.finish()), 4);
}

TEST_F(Background, AFailureReachesTheCaller) {
  write(kAlice, 0, 4096);
  RowLister lister;
  lister.in_background = true;
  lister.fails_at = 1;
  EXPECT_THROW(lister.read(MemoryFile(log.finish())), std::length_error);
}

}  // namespace
}  // namespace iopro::test
