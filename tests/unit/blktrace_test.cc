// blktrace in and out, with blkparse, btt, iowatcher and fio as witnesses.
#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <sstream>

#include "profiler-core/blktrace/record.h"
#include "profiler-core/error.h"
#include "profiler-core/trace.h"
#include "tests/support/memory_file.h"
#include "tests/support/rows.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using blktrace::category;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::uint32_t kRead = category(BLK_TC_READ);
constexpr std::uint32_t kWrite = category(BLK_TC_WRITE);
constexpr std::uint32_t kOfRequest = category(BLK_TC_FS);
constexpr Nanos kSecond = 1'000'000'000;

// Writes records of one CPU and one disk.
struct Records {
  Records& add(std::uint32_t action, std::uint64_t sector, std::uint32_t size,
               std::string_view payload = {}) {
    const blk_io_trace record{blktrace::kMagic,
                              ++sequence,
                              static_cast<std::uint64_t>(now += 10),
                              sector,
                              size,
                              action,
                              pid,
                              8U << 20,
                              0,
                              std::exchange(error, 0),
                              static_cast<std::uint16_t>(payload.size())};
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record).append(payload);
    return *this;
  }
  Records& start(std::uint32_t kind, std::uint64_t sector, std::uint32_t size) {
    add(BLK_TA_QUEUE | kind, sector, size).add(BLK_TA_GETRQ | kind, sector, size);
    return add(BLK_TA_ISSUE | kOfRequest | kind, sector, size);
  }
  Records& end(std::uint32_t kind, std::uint64_t sector, std::uint32_t size) {
    return add(BLK_TA_COMPLETE | kOfRequest | kind, sector, size);
  }

  std::string bytes;
  Nanos now = kSecond;
  std::uint32_t sequence = 0;
  std::uint32_t pid = 7;
  std::uint16_t error = 0;
};

void read_into(Rows& rows, std::string_view bytes) {
  const MemoryFile file(bytes);
  Trace(file.path()).read(rows);
  std::ranges::sort(rows.requests, {}, &Request::id);
}

class Blktrace : public testing::Test {
 protected:
  Blktrace() { shell.run("cp -r '" IOPRO_SOURCE_DIR "'/tests/data/blktrace/* ."); }

  std::string run(const std::string& script) const {
    return shell.run("iopro() { '" IOPRO_PROGRAM
                     "' \"$@\"; }\n"
                     "parse() { blkparse -q \"$@\" | sed '/^Input file/d'; }\n" +
                     script);
  }

  Shell shell;
};

TEST_F(Blktrace, PrintsWhatBlkparsePrints) {
  EXPECT_EQ(run("iopro print nvme"), run("parse nvme/nvme0n1"));
  EXPECT_EQ(run("iopro print stacked"), run("parse stacked/dm-0 stacked/sda"));
  for (const std::string options :
       {R"(-f '%a|%c|%-12C|%5d|%D|%e|%M|%m|%n|%9N|%p|%P|%s|%S|%T.%t|%12t|%%\t\n')",
        R"(-F 'D,%S\n' -F 'U,%U\n')", "-a issue -a complete"}) {
    EXPECT_EQ(run("iopro print stacked/sda " + options), run("parse stacked/sda " + options))
        << options;
  }
}

TEST_F(Blktrace, PrintsMessagesAndPassthroughCommands) {
  Records records;
  records.add(BLK_TN_PROCESS, 0, 0, std::string_view("smartctl\0\0\0\0\0\0\0\0", 16));
  records.sequence = 0;
  records.add(BLK_TA_ISSUE | category(BLK_TC_PC) | kRead, 0, 36,
              std::string_view("\x12\0\0\x24\0\0", 6));
  records.error = static_cast<std::uint16_t>(-EIO);
  records.add(BLK_TA_COMPLETE | category(BLK_TC_PC) | kRead, 0, 36);
  records.add(BLK_TA_SLEEPRQ | kWrite, 8, 4096)
      .add(BLK_TA_BOUNCE | kWrite | category(BLK_TC_QUEUE), 8, 4096);
  shell.write("odd.blktrace.0", records.bytes);
  EXPECT_EQ(run("iopro print odd"), run("parse odd"));
  shell.write("said", records.add(BLK_TN_MESSAGE, 0, 0, "bfq \x1b[2J").bytes);
  EXPECT_THAT(run("iopro print said"), HasSubstr("  m   N bfq \\x1b[2J\n"));
}

TEST_F(Blktrace, EveryFormGivesTheSameResult) {
  const std::string expected = run("iopro print stacked/sda");
  run("mkdir one packed; cp stacked/sda.* one; zstd -q one/* --output-dir-flat packed;"
      "blkparse -O -d merged stacked/sda");
  std::string swapped;
  const std::string merged = shell.read("merged");
  for (std::string_view rest = merged; !rest.empty();) {
    const auto reversed = blktrace::Record::parse(rest, true);
    const auto record = blktrace::Record::parse(rest, false);
    swapped.append(reinterpret_cast<const char*>(&reversed), sizeof(blk_io_trace))
        .append(record.payload);
    rest.remove_prefix(record.length());
  }
  shell.write("swapped", swapped);
  for (const char* command :
       {"iopro print stacked/sda.blktrace.1", "iopro print stacked/sda.blktrace.",
        "iopro print one", "iopro print packed", "iopro print merged", "iopro print swapped",
        "iopro print - <merged", "zstd <merged | iopro print -",
        "cat one/*.1 one/*.0 | iopro print -", "cd one; iopro print sda"}) {
    EXPECT_EQ(run(command), expected) << command;
  }
}

TEST_F(Blktrace, TotalsEqualTheDisksCountersAndTimesEqualBtts) {
  Rows rows;
  Trace(shell.path("nvme")).read(rows);
  std::map<IoType, Bytes> bytes;
  int flushes = 0;
  for (const Request& request : rows.requests) {
    ASSERT_NE(request.end, kNone);
    bytes[request.extent.type] += request.extent.size;
    flushes += request.extent.type == IoType::flush ? 1 : 0;
  }
  EXPECT_EQ(bytes[IoType::read], 10336 * 512);
  EXPECT_EQ(bytes[IoType::write], 10440 * 512);
  EXPECT_EQ(flushes, 4);
  EXPECT_EQ(rows.summary.stat("blktrace_unpaired"), 0);
  EXPECT_THAT(rows.summary.notes, testing::IsEmpty());
  for (const Bio& bio : rows.bios) EXPECT_NE(bio.end, kNone);

  // btt has a line for each bio, in seconds to six places.
  std::istringstream by_btt(
      run("blkparse -O -d merged nvme/nvme0n1 >/dev/null; btt -i merged -l d2c >/dev/null; cut -d "
          "' ' -f 2 d2c*"));
  int lines = 0;
  for (double seconds = 0; by_btt >> seconds; ++lines) {
    const auto agrees = [&](const Request& row) {
      return std::abs(row.end - row.issue - std::llround(seconds * kSecond)) <= 500;
    };
    EXPECT_TRUE(std::ranges::any_of(rows.requests, agrees)) << seconds;
  }
  EXPECT_GT(lines, 30);
}

TEST_F(Blktrace, ActionsNameTheirOwnRows) {
  Rows rows;
  Trace(shell.path("stacked")).read(rows);
  std::ranges::sort(rows.requests, {}, &Request::id);
  std::ranges::sort(rows.bios, {}, &Bio::id);
  for (const BlockAction& action : rows.block_actions) {
    if (action.action == 'Q') {
      EXPECT_EQ(rows.bios.at(raw(action.bio) - 1).start, action.time);
    } else if (action.action == 'D') {
      const auto request = std::ranges::find(rows.requests, action.request, &Request::id);
      ASSERT_NE(request, rows.requests.end());
      EXPECT_EQ(request->issue, action.time);
    }
  }
}

TEST_F(Blktrace, LinksAStackedDeviceThroughAPartition) {
  Rows rows;
  Trace(shell.path("stacked")).read(rows);
  std::ranges::sort(rows.bios, {}, &Bio::id);
  const Bio& upper = rows.bios.at(0);
  const Bio& lower = rows.bios.at(1);
  EXPECT_EQ(rows.catalog.devices[upper.extent.device].name, "dm-0");
  EXPECT_FALSE(rows.catalog.devices[upper.extent.device].leaf);
  EXPECT_EQ(rows.catalog.devices[lower.volume].name, "8:2");
  EXPECT_EQ(raw(lower.volume_lba), raw(upper.extent.lba) + 2048);
  EXPECT_EQ(raw(lower.extent.lba), 413816);
  EXPECT_EQ(rows.bio_links.at(0).parent, upper.id);
  EXPECT_EQ(rows.bio_links.at(0).child, lower.id);
  for (const Bio& bio : rows.bios) EXPECT_NE(bio.end, kNone) << raw(bio.id);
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

TEST_F(Blktrace, RefusesWhatItCannotRead) {
  std::string newer = Records().end(kRead, 8, 4096).bytes;
  newer[0] = 8;
  shell.write("newer", newer);
  run("touch empty.blktrace.0; mkdir bare twice; cp nvme/*.0 twice/a.blktrace.0; cp nvme/*.0 "
      "twice/b.blktrace.0");
  for (const auto& [name, message] :
       std::map<std::string, std::string>{{"newer", "version 8"},
                                          {"empty", "is empty"},
                                          {"bare", "no blktrace files"},
                                          {"twice", "two recordings of one device"},
                                          {"absent", "No such file"}}) {
    const auto read = [&, path = shell.path(name)] {
      Rows rows;
      Trace(path).read(rows);
    };
    EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr(message)));
  }
  EXPECT_THAT(run("! iopro print nvme -o nvme/nvme0n1.blktrace.0 2>&1"), HasSubstr("input"));
}

TEST_F(Blktrace, AnExportReadsBackTheSame) {
  run("iopro export stacked -o out.dump");
  EXPECT_EQ(run("parse - <out.dump"), run("iopro print out.dump"));
  const std::string columns = " --csv | cut -d , -f 1,5,6,8-";
  EXPECT_EQ(run("iopro print out.dump" + columns + " | sed 's/8:0/sda/'"),
            run("iopro print stacked" + columns));
  const std::string all_but_flushes =
      R"( -f '%D %c %T.%t %p %a %S %n %C\n' | grep -v ' Q [0-9]* 0 ')";
  EXPECT_EQ(run("parse - <out.dump" + all_but_flushes),
            run("parse stacked/dm-0 stacked/sda" + all_but_flushes));
}

TEST_F(Blktrace, PeersReadAndReplayTheExportOfALog) {
  LogBuilder log;
  const WorkloadTotals totals = write_workload({.operations = 300}, log);
  shell.write("run.iopro", log.finish());
  run("iopro export run.iopro --format blktrace -o out.dump");
  const Bytes written = totals.data_written + totals.journal_written + totals.metadata_written;
  EXPECT_EQ(
      run(R"(parse -a issue -f '%d %N\n' - <out.dump | awk '/W/ { w += $2 } /R/ { r += $2 } END { print r, w }')"),
      fmt::format("{} {}\n", totals.read, written));
  const std::string plain = R"( | awk '$6 != "Q" { $3 = $4 = ""; print }')";
  EXPECT_EQ(run("parse - <out.dump" + plain), run("iopro print run.iopro" + plain));
  EXPECT_THAT(run("btt -i out.dump"), testing::ContainsRegex("\nD2C +0\\.[0-9]+"));
  EXPECT_THAT(run("iowatcher -t out.dump -o out.svg; cat out.svg"), HasSubstr("<rect x="));
  // The commit blocks carry the flush flag, and still have to be written.
  EXPECT_EQ(
      run("truncate -s 1T disk; fio --name=replay --read_iolog=out.dump --replay_redirect=disk "
          "--replay_no_stall=1 --ioengine=psync --minimal | tail -1 | cut -d ';' -f 6,47"),
      fmt::format("{};{}\n", totals.read / 1024, written / 1024));
}

}  // namespace
}  // namespace iopro::test
