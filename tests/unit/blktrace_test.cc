// blktrace in and out, with blkparse, btt, iowatcher and fio as witnesses.
#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "profiler-core/error.h"
#include "tests/support/blktrace_records.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using blktrace::category;
using testing::HasSubstr;
using testing::ThrowsMessage;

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

TEST_F(Blktrace, EveryPackingGivesTheSameResult) {
  const std::string expected = run("iopro print stacked --csv");
  run(R"(cp -r stacked mixed; cd mixed
         gzip -k sda.blktrace.0; xz sda.blktrace.1; bzip2 dm-0.blktrace.0
         zstd -q --long=31 <dm-0.blktrace.1 >dm-0.BLKTRACE.1.ZST; rm dm-0.blktrace.1
         echo attributes >._sda.blktrace.0; blkparse -i ../stacked/sda >sda.txt; cd ..
         tar cf plain.tar stacked; tar czf ALL.TGZ -C stacked .; tar cJf mixed.tar.xz mixed
         tar cf - mixed | zstd -q --long=31 >long; zip -qr all.zip stacked; lz4 -q plain.tar all.lz4)");
  for (const char* trace : {"mixed", "plain.tar", "ALL.TGZ", "mixed.tar.xz", "long", "all.zip",
                            "all.lz4", "- <ALL.TGZ", "<(bzip2 <plain.tar)", "stacked/*.blktrace.*",
                            "-i stacked/dm-0 -i 'mixed/sda.blktrace.*'"}) {
    EXPECT_EQ(run(fmt::format("iopro print --csv {} 2>&1", trace)), expected) << trace;
  }
  run("cp -r nvme zipped; gzip zipped/*");  // one of them is empty
  EXPECT_EQ(run("iopro print zipped 2>&1"), run("iopro print nvme"));
}

TEST_F(Blktrace, EveryCommandTakesAGlob) {
  for (const std::string command :
       {"report @ phases", "explain @", "snoop @", "diff @ nvme", "export @ --format csv -o -",
        "plot @ -o out.svg; cat out.svg"}) {
    const auto with = [&](const char* trace) {
      return run("iopro " + std::string(command).replace(command.find('@'), 1, trace));
    };
    EXPECT_EQ(with("stacked/sda.blktrace.*"), with("stacked/sda.blktrace.0")) << command;
  }
}

TEST_F(Blktrace, ALogMayBePackedToo) {
  run("cp '" IOPRO_SOURCE_DIR "/examples/sqlite.iopro' log; echo notes >README");
  const std::string expected = run("iopro print log --tree --comm sqlite3");
  for (const char* pack : {"gzip <log", "xz <log", "bzip2 <log", "zstd -dc <log | zstd --long=31",
                           "tar cz README log", "gzip -k log; tar c log.gz"}) {
    EXPECT_EQ(run(fmt::format("{} | iopro print - --tree --comm sqlite3 2>&1", pack)), expected)
        << pack;
  }
  EXPECT_THAT(run("tar cf all log; head -c 30000 all | iopro print - 2>&1 >/dev/null"),
              HasSubstr("is damaged"));
}

TEST_F(Blktrace, ReadsBlkparsesText) {
  for (const std::string inputs : {"nvme/nvme0n1", "stacked/dm-0 stacked/sda"}) {
    run("blkparse -d merged -o text " + inputs + " >listing");
    const std::string rows = run("iopro print merged --json");
    EXPECT_EQ(run("iopro print text 2>&1"), run("iopro print merged"));
    for (const std::string& text :
         {std::string("cat listing text"), std::string("gzip <text"),
          std::string(R"(printf '\xef\xbb\xbf'; sed 's/$/\r/' text)"), "blkparse -t " + inputs}) {
      EXPECT_EQ(run("(" + text + ") | iopro print - --json"), rows) << text;
    }
    run("rm text");
  }
}

TEST_F(Blktrace, ReadsOddLinesOfText) {
  const std::string text = R"(  8,2    0        1     0.000000000   100  A   W 64 + 8 <- (253,0) 0
  8,0    0        2     0.000000300   100  A   W 2112 + 8 <- (8,2) 64
  8,0    0        3     0.000000500   100  Q   W 2112 + 8 [a [b] c]
  8,0    0        0     0.000000600     0  m   N bfq 1 [2]
  8,0    0        4     0.000002500   100  D   W 2112 + 8 [a [b] c]
  8,0    0        5     0.000100500     0  C   W 2112 + 8 [65531]
  8,0    0        6     0.000200000   101  D   R 36 (12 00 00 24 00 ..) [smartctl]
  8,0    0        7     0.000300000     0  C   R [0]
)";
  shell.write("text", text);
  run("iopro export text -o out.bin");
  EXPECT_EQ(run("iopro print text"), text);
  EXPECT_EQ(run("parse - <out.bin | grep ' A ' | cut -c -5"), "  8,2\n  8,0\n");
  EXPECT_EQ(run("iopro print text --csv | cut -d , -f 5,7-10"),
            "type,device,lba,size,error\nwrite,8:0,2112,4096,5\npassthrough,8:0,,36,0\n");
}

TEST_F(Blktrace, CountsEachFileThatIsCutOrMissing) {
  run(R"(mkdir gap first last packed; cp stacked/sda.*0 gap; cp stacked/sda.*1 gap/sda.blktrace.2
         cp stacked/sda.*1 first; cp stacked/sda.* stacked/dm-0.*0 last
         cp stacked/sda.*0 packed; gzip <stacked/sda.blktrace.1 | head -c 900 >packed/sda.blktrace.1.gz
         head -c 1001 stacked/sda.blktrace.0 >cut; parse stacked/sda >text; head -c 1000 text >cut.txt
         sed '7s/ + / ? /' text >odd.txt; tar cf cut.tar stacked/sda.*; truncate -s 5000 cut.tar)");
  for (const auto& [name, note] :
       std::map<std::string, std::string>{{"gap", "gap/sda has no readable file for CPU 1,"},
                                          {"first", "file for CPU 0,"},
                                          {"last", "last/dm-0 has no readable file for CPU 1,"},
                                          {"packed", "sda.blktrace.1.gz is damaged"},
                                          {"cut", "cut short at byte"},
                                          {"cut.tar", "cut.tar is damaged"},
                                          {"cut.txt", "cut short at line"},
                                          {"odd.txt", "at line 7;"}}) {
    Rows rows;
    Trace(shell.path(name)).read(rows);
    EXPECT_GT(rows.summary.stat("damaged_places"), 0) << name;
    EXPECT_THAT(rows.summary.notes, testing::Contains(HasSubstr(note)));
  }
}

// The records of the second version, for the same events. `high` is added to each one's action.
std::string as_version_2(std::string_view records, std::uint64_t high = 0) {
  std::string longer;
  while (!records.empty()) {
    const auto old = blktrace::Record::parse(records, false);
    const blktrace::StoredRecord2 record{
        blktrace::kMagic2, old.sequence, old.time, old.sector, old.bytes,  old.pid,
        old.action | high, old.device,   old.cpu,  old.error,  old.pdu_len};
    longer.append(reinterpret_cast<const char*>(&record), sizeof record).append(old.payload);
    records.remove_prefix(old.length());
  }
  return longer;
}

TEST_F(Blktrace, ReadsTheSecondVersionOfTheRecord) {
  run("blkparse -O -d merged stacked/dm-0 stacked/sda");
  shell.write("longer", as_version_2(shell.read("merged")));
  EXPECT_EQ(run("iopro print longer"), run("iopro print merged"));
  EXPECT_EQ(run("iopro export longer --format blktrace -o - | cksum"),
            run("iopro export merged --format blktrace -o - | cksum"));
  EXPECT_THAT(run("head -c -9 longer | iopro print - 2>&1"), HasSubstr("cut short"));

  const auto high = [](unsigned bits) { return std::uint64_t{bits} << BLK_TC_SHIFT; };
  Rows zeroes;
  read_into(zeroes, as_version_2(Records().start(kWrite, 8, 4096).end(kWrite, 8, 4096).bytes,
                                 high(blktrace::kWriteZeroes)));
  ASSERT_EQ(zeroes.requests.size(), 1);
  EXPECT_EQ(zeroes.requests[0].extent.type, IoType::write_zeroes);

  // An append is issued to the start of its zone, and completes where it was put.
  Records append;
  append.start(kWrite, 0, 4096)
      .add(__BLK_TA_COMPLETE | kOfRequest | kWrite, 64, 4096)
      .end(kWrite, 64, 4096);
  Rows appended;
  read_into(appended, as_version_2(append.bytes, high(blktrace::kZoneAppend)));
  ASSERT_EQ(appended.requests.size(), 1);
  EXPECT_EQ(appended.requests[0].end, append.now);
}

TEST_F(Blktrace, PeersReadTheExportOfRecordsWithCgroups) {
  const std::string cgroup("M\0\0\0\0\0\0\0", 8);
  Records records;
  records.add(BLK_TN_MESSAGE | __BLK_TA_CGROUP, 0, 0, cgroup + "hello");
  for (const std::uint32_t action : {BLK_TA_QUEUE, BLK_TA_GETRQ, BLK_TA_ISSUE, BLK_TA_COMPLETE}) {
    records.add(action | kWrite | __BLK_TA_CGROUP, 8, 4096, cgroup);
  }
  shell.write("cgroups", records.bytes);
  run("iopro export cgroups -o out.bin");
  EXPECT_EQ(run("parse - <out.bin 2>&1"), run("iopro print cgroups"));
  EXPECT_THAT(run("btt -i out.bin"), testing::ContainsRegex("\nD2C +0\\.0+10 "));
}

TEST_F(Blktrace, TakesOptionsAsPeopleTypeThem) {
  for (const auto& [typed, meant] : std::map<std::string, std::string>{
           {"print -i stacked/sda -a ISSUE,Complete", "print stacked/sda -a issue -a complete"},
           {"print stacked -d 8,0", "print stacked -d sda"},
           {"print stacked -d 8,0,251,0", "print stacked -d sda,dm-0"},
           {"print stacked --pid 0190,0183", "print stacked --pid 190,183"},
           {"report stacked --top 010", "report stacked --top 10"},
           {"export stacked --format CSV -o -", "print stacked --csv"},
           {"export stacked -o A.JsonL; cat A.JsonL", "print stacked --json"},
           {"plot nvme -g IOPS -o A.SVG; cat A.SVG", "plot nvme -g iops -o a.svg; cat a.svg"}}) {
    EXPECT_EQ(run("iopro " + typed), run("iopro " + meant)) << typed;
  }
  // These are refused before anything is recorded. As octal, the first would be in range.
  EXPECT_THAT(run("! iopro record -b 02000000000 --mode none 2>&1"),
              HasSubstr("Value 2000000000 not in range"));
  EXPECT_THAT(run("! iopro print nvme --pid 0x10 2>&1"), HasSubstr("not a whole number"));
  EXPECT_THAT(run("! iopro print 2>&1"), HasSubstr("TRACE is required"));
}

TEST_F(Blktrace, NamesStayText) {
  Records records;
  records.add(BLK_TN_PROCESS, 0, 0, "=1\x1b[m\xc2\x9b\xef\xbf\xbe");
  shell.write("odd", records.usual_reads(2).bytes);
  EXPECT_THAT(run("iopro print odd --csv"), HasSubstr(R"(,\x3d1\x1b[m\xc2\x9b\xef\xbf\xbe,)"));
  EXPECT_THAT(run("iopro print odd --json"), HasSubstr(R"("=1\u001b[m\u009b\ufffe")"));
  EXPECT_THAT(
      run("iopro plot odd --color process -o out.svg; cat out.svg"),
      testing::AllOf(HasSubstr(R"(\xef\xbf\xbe)"), testing::Not(HasSubstr("\xef\xbf\xbe"))));
  for (const char* arguments : {"$odd", "odd $odd", "odd -d $odd", "odd --from $odd",
                                "odd --pid $odd", "odd -a $odd", "odd -o $odd/out"}) {
    EXPECT_THAT(run(fmt::format(R"(odd=$'\e(B\xff'; ! iopro print {} 2>&1)", arguments)),
                HasSubstr(R"(\x1b(B\xff)"))
        << arguments;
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

TEST_F(Blktrace, RefusesWhatItCannotRead) {
  std::string newer = Records().end(kRead, 8, 4096).bytes;
  newer[0] = 9;
  shell.write("newer", newer);
  run("touch empty.blktrace.0; mkdir bare twice; cp nvme/*.0 twice/a.blktrace.0; cp nvme/*.0 "
      "twice/b.blktrace.0; tar cf twice.tar twice; seq 9999 >numbers; gzip -k numbers;"
      "tar cf numbers.tar numbers; cp nvme/*.0 a; cp a b; tar cf two.tar a b; xz <a | head -c 40 "
      ">stub;"
      "cp a deep;"
      "for _ in 1 2 3 4 5; do tar cf packed deep; mv packed deep; done");
  for (const auto& [name, message] :
       std::map<std::string, std::string>{{"newer", "version 9"},
                                          {"empty", "is empty"},
                                          {"bare", "no blktrace files"},
                                          {"twice", "two recordings of one device"},
                                          {"twice.tar", "two recordings of one device"},
                                          {"numbers", "is neither"},
                                          {"numbers.gz", "is neither"},
                                          {"numbers.tar", "holds neither"},
                                          {"two.tar", "several recordings"},
                                          {"stub", "is damaged"},
                                          {"deep", "more than 4 times"},
                                          {"absent", "No such file"}}) {
    const auto read = [&, path = shell.path(name)] {
      Rows rows;
      Trace(path).read(rows);
    };
    EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr(message))) << name;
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
