// Which of blktrace's records make one request, above all where some are missing.
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "tests/support/blktrace_records.h"
#include "tests/support/shell.h"
#include "tests/support/times.h"

namespace iopro::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

constexpr std::uint32_t kIssue = BLK_TA_ISSUE | kOfRequest;

// From issue to completion, of each request on this sector.
std::vector<Nanos> latencies_at(const Rows& rows, std::int64_t sector) {
  std::vector<Nanos> found;
  for (const Request& row : rows.requests) {
    if (raw(row.extent.lba) != sector) continue;
    found.push_back(row.issue == kNone || row.end == kNone ? kNone : row.end - row.issue);
  }
  return found;
}

TEST(BlktracePairing, ALostCompletionDoesNotTakeALaterOne) {
  Records records;
  records.start(kWrite, 8, 4096).now += 90 * kSecond;
  records.start(kWrite, 8, 4096).end(kWrite, 8, 4096).start(kWrite, 8, 4096).end(kWrite, 8, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  ASSERT_EQ(rows.requests.size(), 3);
  EXPECT_EQ(rows.requests[0].end, kNone);
  EXPECT_EQ(rows.requests[1].end - rows.requests[1].issue, 10);
  EXPECT_EQ(rows.requests[2].end - rows.requests[2].issue, 10);
  EXPECT_EQ(rows.summary.stat("unfinished_requests"), 1);
}

TEST(BlktracePairing, RequeuesPartialCompletionsAndErrors) {
  Records records;
  records.start(kRead, 0, 8192).add(BLK_TA_REQUEUE | kOfRequest | kRead, 0, 8192);
  records.add(BLK_TA_ISSUE | kOfRequest | kRead, 0, 8192).end(kRead, 0, 4096);
  records.add(BLK_TA_REQUEUE | kOfRequest | kRead, 8, 4096)
      .add(BLK_TA_ISSUE | kOfRequest | kRead, 8, 4096);
  records.error = static_cast<std::uint16_t>(-ENOSPC);
  Rows rows;
  read_into(rows, records.end(kRead, 8, 4096).bytes);
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].extent.lba, Sector{0});
  EXPECT_EQ(rows.requests[0].extent.size, 8192);
  EXPECT_EQ(rows.requests[0].end, records.now);
  EXPECT_EQ(rows.requests[0].error, ENOSPC);
}

// A scheduler that merges at random, on so few sectors that many are in flight twice.
TEST(BlktracePairing, RequestsHaveTheExtentsAndTimesOfTheirRecords) {
  using Span = std::pair<std::uint64_t, std::uint32_t>;
  using Life = std::tuple<Nanos, Nanos, std::int64_t, Bytes>;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Records records;
    std::vector<Span> pending;
    std::deque<std::pair<Span, Nanos>> issued;
    std::vector<Life> expected;
    for (int step = 0; step < 600 || !pending.empty() || !issued.empty(); ++step) {
      const auto choice = random() % 4;
      if (choice < 2 && step < 600) {
        const std::uint64_t sector = random() % 12 * 8;
        records.add(BLK_TA_QUEUE | kWrite, sector, 4096);
        const auto host = std::ranges::find_if(pending, [&](const Span& span) {
          return span.first == sector + 8 || span.first + span.second / 512 == sector;
        });
        if (host == pending.end()) {
          records.add(BLK_TA_GETRQ | kWrite, sector, 4096);
          pending.emplace_back(sector, 4096);
        } else {
          records.add((host->first > sector ? BLK_TA_FRONTMERGE : BLK_TA_BACKMERGE) | kWrite,
                      sector, 4096);
          *host = {std::min(host->first, sector), host->second + 4096};
        }
      } else if (choice == 2 && !pending.empty()) {
        std::swap(pending[random() % pending.size()], pending.back());
        records.add(BLK_TA_ISSUE | kOfRequest | kWrite, pending.back().first,
                    pending.back().second);
        issued.emplace_back(pending.back(), records.now);
        pending.pop_back();
      } else if (choice == 3 && !issued.empty()) {
        const auto [span, time] = issued.front();
        issued.pop_front();
        records.end(kWrite, span.first, span.second);
        expected.emplace_back(time, records.now, span.first, span.second);
      }
    }
    Rows rows;
    read_into(rows, records.bytes);
    std::vector<Life> found;
    for (const Request& row : rows.requests)
      found.emplace_back(row.issue, row.end, raw(row.extent.lba), row.extent.size);
    std::ranges::sort(found);
    ASSERT_EQ(found, expected) << "seed " << seed;
  }
}

TEST(BlktracePairing, ShowsWhatItCanAndSaysWhatIsMissing) {
  Rows queued;
  read_into(queued, Records().add(BLK_TA_QUEUE | kWrite, 8, 4096).bytes);
  ASSERT_EQ(queued.causes.size(), 1);
  EXPECT_EQ(queued.causes[0].bytes, 4096);
  EXPECT_THAT(queued.summary.notes, Contains(HasSubstr("no completion (C) events")));

  Rows completed;
  read_into(completed, Records().end(kRead, 8, 4096).bytes);
  ASSERT_EQ(completed.requests.size(), 1);
  EXPECT_EQ(completed.requests[0].issue, kNone);
  EXPECT_EQ(completed.requests[0].submitter, ActorId::none);
  EXPECT_THAT(completed.summary.notes, Contains(HasSubstr("no queue (Q) events")));

  Rows cut;
  read_into(cut, Records().start(kRead, 8, 4096).end(kRead, 8, 4096).bytes.substr(0, 170));
  EXPECT_EQ(cut.block_actions.size(), 3);
  EXPECT_THAT(cut.summary.notes, Contains(HasSubstr("cut short at byte 144")));
}

TEST(BlktracePairing, AStallShowsAndDoesNotExcuseLaterLosses) {
  Records records;
  records.usual_reads(40).start(kRead, 0, 4096).wait(30 * kSecond).end(kRead, 0, 4096);
  for (const Nanos pause : {20 * kSecond, kMs, Nanos{50}}) {
    records.start(kRead, 8, 4096).wait(pause).start(kRead, 8, 4096).end(kRead, 8, 4096);
  }
  Rows rows;
  read_into(rows, records.usual_reads(5).bytes);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(30 * kSecond + 10));
  EXPECT_THAT(latencies_at(rows, 8), ElementsAre(kNone, 10, kNone, 10, kNone, 10));
  EXPECT_THAT(rows.requests, Each(Field(&Request::queue_depth, 1)));
}

TEST(BlktracePairing, AStallShowsWhileItsSectorsAreUsedAgainAndOthersAreLost) {
  Records records;
  records.usual_reads(40).start(kRead, 0, 4096).wait(kSecond).usual_reads(1).lose(9).usual_reads(1);
  records.wait(kSecond).start(kRead, 0, 4096).end(kRead, 0, 4096).wait(kSecond).end(kRead, 0, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(testing::Gt(3 * kSecond), 10));
}

TEST(BlktracePairing, ALostEndAndALostStartAreNotOneLongRequest) {
  Records records;
  records.usual_reads(40).start(kRead, 0, 4096).lose(1).usual_reads(5).wait(98 * kSecond);
  records.usual_reads(5).lose(3).end(kRead, 0, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(kNone));
  EXPECT_EQ(rows.summary.stat("blktrace_doubtful_latencies"), 1);
}

TEST(BlktracePairing, ATwinThatIsNeverIssuedTakesTheCompletion) {
  for (const bool issued_later : {false, true}) {
    Records records;
    records.usual_reads(40).start(kRead, 0, 4096).wait(kSecond);
    records.add(BLK_TA_QUEUE | kRead, 0, 4096)
        .add(BLK_TA_GETRQ | kRead, 0, 4096)
        .end(kRead, 0, 4096);
    if (issued_later) records.add(kIssue | kRead, 0, 4096).end(kRead, 0, 4096);
    Rows rows;
    read_into(rows, records.bytes);
    EXPECT_THAT(latencies_at(rows, 0),
                ElementsAre(issued_later ? kSecond + 30 : kNone, issued_later ? 10 : kNone));
  }
}

TEST(BlktracePairing, AMissingFileMayHideAnEndAndAStart) {
  Records records;
  records.usual_reads(40).start(kRead, 0, 4096).usual_reads(5).end(kRead, 64, 4096);
  const Shell shell;
  shell.write("sda.blktrace.1", records.wait(98 * kSecond).end(kRead, 0, 4096).bytes);
  Rows rows;
  Trace(shell.path("sda")).read(rows);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(kNone));
}

TEST(BlktracePairing, RequestsInFlightAtTheEndCountInTheDepth) {
  Records records;
  records.start(kRead, 0, 4096)
      .usual_reads(40)
      .start(kRead, 8, 4096)
      .wait(kSecond)
      .start(kRead, 16, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  EXPECT_EQ(rows.requests.at(40).queue_depth, 1);
  EXPECT_EQ(rows.requests.back().queue_depth, 2);
}

TEST(BlktracePairing, ASecondIssueIsARequeueUnlessBothCompleteOrOneWasLost) {
  Records records;
  const auto issue = [&](std::uint64_t sector) -> Records& {
    return records.add(kIssue | kWrite, sector, 4096);
  };
  for (const std::uint64_t sector : {0, 0, 0}) issue(sector);
  records.end(kWrite, 0, 4096);
  for (const std::uint64_t sector : {8, 8}) issue(sector);
  records.end(kWrite, 8, 4096).end(kWrite, 8, 4096);
  issue(16).lose(1);
  issue(16).end(kWrite, 16, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(10));
  EXPECT_THAT(latencies_at(rows, 8), ElementsAre(20, 20));
  EXPECT_THAT(latencies_at(rows, 16), ElementsAre(kNone, 10));
  EXPECT_EQ(rows.requests[0].queue_depth, 1);
  EXPECT_EQ(rows.summary.stat("blktrace_reissued"), 2);
}

TEST(BlktracePairing, ALostIssueMakesNoSecondRequest) {
  Records records;
  records.usual_reads(40).add(BLK_TA_QUEUE | kRead, 0, 4096).add(BLK_TA_GETRQ | kRead, 0, 4096);
  Rows rows;
  read_into(rows, records.lose(2).wait(100'000).end(kRead, 0, 4096).bytes);
  EXPECT_THAT(latencies_at(rows, 0), ElementsAre(kNone));
  EXPECT_EQ(rows.requests.back().end, records.now);
}

// One request at a time on few sectors, of which any record may be lost.
TEST(BlktracePairing, RandomLossesMakeUpNoLatencyRequestOrDepth) {
  constexpr std::size_t kRequests = 2000;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Records records;
    records.usual_reads(20);
    unsigned still_lost = 0;
    for (std::size_t request = 0; request < kRequests; ++request) {
      const std::uint64_t sector = random() % 6 * 8;
      for (const std::uint32_t action : std::initializer_list<std::uint32_t>{
               BLK_TA_QUEUE, BLK_TA_GETRQ, kIssue, BLK_TA_COMPLETE | kOfRequest}) {
        if (random() % 40 == 0) still_lost = 1 + random() % (seed % 2 == 0 ? 2 : 12);
        if (still_lost > 0) {
          --still_lost;
          records.lose(1).wait(10);
        } else {
          records.add(action | kWrite, sector, 4096);
        }
        if (action == kIssue) records.wait(100'000 - 10);
      }
      records.wait(5 * kMs);
    }
    Rows rows;
    read_into(rows, records.usual_reads(20).bytes);
    EXPECT_LE(rows.requests.size(), kRequests + 40) << seed;
    std::size_t timed = 0;
    for (const Request& row : rows.requests) {
      ASSERT_LE(row.queue_depth, 1) << seed;
      if (row.end == kNone) continue;
      ASSERT_LT(row.end - row.queued, 101'000) << seed << " at " << row.end;
      timed += row.issue == kNone ? 0 : 1;
    }
    EXPECT_GT(timed, kRequests * 3 / 4) << seed;
  }
}

TEST(BlktracePairing, ASplitBioEndsWithTheLastOfItsCompletions) {
  // md completes every part, in any order, and device mapper only the last one.
  for (const auto& parts : std::vector<std::vector<int>>{{0, 1, 2}, {2, 0, 1}, {1, 2, 0}, {2}}) {
    Records records;
    for (int round = 0; round < 2; ++round) {
      records.add(BLK_TA_QUEUE | kWrite, 0, 3 * 4096);
      for (const int part : parts)
        records.add(BLK_TA_COMPLETE | kWrite, std::uint64_t{8} * part, 4096);
    }
    Rows rows;
    read_into(rows, records.bytes);
    ASSERT_EQ(rows.bios.size(), 2);
    for (const Bio& bio : rows.bios) EXPECT_EQ(bio.end - bio.start, 10 * parts.size());
  }
}

TEST(BlktracePairing, ABioWithoutBothRecordsHasNoLatency) {
  Records records;
  records.add(BLK_TA_COMPLETE | kWrite, 64, 4096).add(BLK_TA_QUEUE | kWrite, 0, 4096);
  records.add(BLK_TA_QUEUE | kWrite, 0, 4096).add(BLK_TA_COMPLETE | kWrite, 0, 4096);
  Rows rows;
  read_into(rows, records.bytes);
  std::ranges::sort(rows.bios, {}, &Bio::id);
  EXPECT_THAT(rows.bios, ElementsAre(Field(&Bio::end, kNone), Field(&Bio::end, kNone),
                                     Field(&Bio::end, records.now)));
}

}  // namespace
}  // namespace iopro::test
