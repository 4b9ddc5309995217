// The linker takes short cuts for a sink that wants less. They must change nothing that it gets.
#include "tests/support/workload.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

struct FewerRows : Rows {
  Ignores ignored = 0;

  Wants wants() const override { return 0; }
  Ignores ignores() const override { return ignored; }
};

TEST(Ignoring, ChangesNoOtherRow) {
  const auto same_cause = [](const Cause& a, const Cause& b) {
    return a.request == b.request && a.bytes == b.bytes && a.charge == b.charge;
  };
  const auto same_latency = [](const Call& a, const Call& b) {
    const auto parts = [](const Latency& its) {
      return std::tie(its.layers, its.flush, its.others, its.storage);
    };
    return parts(a.latency) == parts(b.latency);
  };
  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    LogBuilder log;
    write_workload({.operations = 300, .seed = seed}, log);
    const MemoryFile file(log.finish());
    Rows all;
    Trace(file.path()).read(all);

    FewerRows without_waits;
    without_waits.ignored = kIgnoreWaits;
    Trace(file.path()).read(without_waits);
    EXPECT_THAT(without_waits.waits, IsEmpty());
    EXPECT_TRUE(std::ranges::equal(without_waits.calls, all.calls, same_latency));
    EXPECT_TRUE(
        std::ranges::equal(without_waits.delays, all.delays, {}, &Delay::time, &Delay::time));

    FewerRows only_causes;
    only_causes.ignored = kIgnoreLatency | kIgnoreCacheOps;
    Trace(file.path()).read(only_causes);
    EXPECT_THAT(only_causes.delays, IsEmpty());
    EXPECT_TRUE(std::ranges::equal(only_causes.causes, all.causes, same_cause));
  }
}

}  // namespace
}  // namespace iopro::test
