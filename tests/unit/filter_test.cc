#include "profiler-core/filter/filter.h"

#include <gmock/gmock.h>

#include <map>

#include "profiler-core/error.h"
#include "tests/support/rows.h"
#include "tests/support/scene.h"

namespace iopro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Rows through(const Filter& filter, Shares shares = Shares::all) {
  Rows rows;
  read_filtered(play_scene, filter, rows, shares);
  return rows;
}

template <typename Row>
std::vector<std::int64_t> ids(const std::vector<Row>& rows) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(rows.size());
  for (const Row& row : rows) numbers.push_back(raw(row.id));
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

TEST(Filter, NoFilterIsOnePass) {
  int passes = 0;
  Rows rows;
  read_filtered(
      [&](Sink& sink) {
        ++passes;
        play_scene(sink);
      },
      {}, rows);
  EXPECT_EQ(passes, 1);
  EXPECT_THAT(ids(rows.requests), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Filter, KeepsWhatAProcessCausedLongAfterItsCall) {
  for (const Filter& filter : {Filter{.pids = {200}},
                               {.comms = {"t?r"}},
                               {.cgroups = {"/batch"}},
                               {.paths = {"*.c"}},
                               {.paths = {"/src/"}},
                               {.paths = {"lib/a.c"}},
                               {.to = 150'000}}) {
    const Rows rows = through(filter);
    EXPECT_THAT(ids(rows.calls), ElementsAre(1));
    EXPECT_THAT(ids(rows.requests), ElementsAre(2, 5));
    EXPECT_THAT(ids(rows.bios), ElementsAre(2, 6));
    EXPECT_THAT(ids(rows.commits), ElementsAre(1));
    EXPECT_THAT(rows.waits, IsEmpty());
    ASSERT_EQ(rows.cache_ops.size(), 1);
    EXPECT_EQ(rows.cache_ops[0].type, CacheType::writeback);
  }
}

TEST(Filter, ASubmitterIsNoOwner) {
  const Rows rows = through({.comms = {"kworker*", "jbd2*"}});
  EXPECT_THAT(rows.requests, IsEmpty());
  EXPECT_THAT(rows.summary.notes, ElementsAre(HasSubstr("nothing")));
  EXPECT_THAT(ids(through({.comms = {"ext4lazyinit"}}).requests), ElementsAre(6));
}

TEST(Filter, ConditionsAllHold) {
  EXPECT_THAT(through({.pids = {200}, .paths = {"/db"}}).calls, IsEmpty());
  EXPECT_THAT(through({.paths = {"/d"}}).calls, IsEmpty());
  EXPECT_THAT(ids(through({.from = 150'000'000, .pids = {100}}).calls), ElementsAre(4, 5));
}

TEST(Filter, SharedRequestsKeepAllTheirCausesUnlessAskedNotTo) {
  const Rows rows = through({.pids = {100}});
  std::map<RequestId, Bytes> sums;
  for (const Cause& cause : rows.causes) sums[cause.request] += cause.bytes;
  EXPECT_THAT(ids(rows.requests), ElementsAre(1, 2, 3, 4));
  for (const Request& request : rows.requests) EXPECT_EQ(sums[request.id], request.extent.size);

  Bytes own = 0;
  for (const Cause& cause : through({.pids = {100}}, Shares::matching).causes) own += cause.bytes;
  EXPECT_EQ(own, (4 + 28 + 64) * 1024);
}

TEST(Filter, KeepsWhatACallWaitedForOutsideTheWindow) {
  const Rows rows = through({.from = 50'000'000, .to = 60'000'000});
  EXPECT_THAT(ids(rows.calls), ElementsAre(3));
  EXPECT_THAT(ids(rows.requests), ElementsAre(1, 2, 3));
}

TEST(Filter, AWindowKeepsItsRequestsWhoeverCausedThem) {
  const Rows rows = through({.from = 4'000'000'000});
  EXPECT_THAT(rows.calls, IsEmpty());
  EXPECT_THAT(ids(rows.requests), ElementsAre(5, 6));
}

TEST(Filter, AroundACall) {
  const Rows rows = through({.around = CallId{4}});
  EXPECT_THAT(ids(rows.calls), ElementsAre(4));
  EXPECT_THAT(ids(rows.requests), ElementsAre(4));
  EXPECT_EQ(rows.bio_links.size(), 1);
}

TEST(Filter, DevicesCoverWhatLiesOnAndUnderThem) {
  for (const char* device : {"dm-0", "/dev/sda2", "253:0"}) {
    const Rows rows = through({.devices = {device}});
    EXPECT_THAT(ids(rows.calls), ElementsAre(4, 5)) << device;
    EXPECT_THAT(ids(rows.requests), ElementsAre(4)) << device;
    EXPECT_THAT(ids(rows.bios), ElementsAre(4, 5)) << device;
    EXPECT_THAT(rows.commits, IsEmpty()) << device;
  }
  EXPECT_THAT(ids(through({.devices = {"sda1"}}).requests), ElementsAre(1, 2, 3, 5, 6));
  EXPECT_THAT(ids(through({.devices = {"sda"}}).calls), ElementsAre(1, 2, 3, 4, 5));
}

TEST(Filter, NamesWhatIsNotInTheTrace) {
  EXPECT_THAT(
      [] {
        through({.devices = {"sda", "sdq"}});
      },
      ThrowsMessage<Error>(HasSubstr("'sdq'")));
  EXPECT_THAT([] { through({.around = CallId{77}}); }, ThrowsMessage<Error>(HasSubstr("call 77")));
  EXPECT_THAT([] { through({.from = 2, .to = 1}); }, ThrowsMessage<Error>(HasSubstr("--from")));
}

}  // namespace
}  // namespace iopro::test
