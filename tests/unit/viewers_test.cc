// Waveforms as real GTKWave reads them, and Perfetto traces as protoc does.
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <sstream>

#include "cli/formats/formats.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "tests/support/sample_trace.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

void write_sample(const Shell& shell, const std::string& name, CallId focus = {}) {
  play_sample(*choose_format("", name).make({.path = shell.path(name), .focus = focus}));
}

class Waveform : public testing::TestWithParam<std::string> {};

TEST_P(Waveform, GtkwaveReadsKnownValuesBack) {
  Shell shell;
  write_sample(shell, "run." + GetParam(), CallId{4});
  shell.run("mkdir moved && mv run.* moved");
  const std::string seen =
      shell.run(shell_word(IOPRO_SOURCE_DIR "/tests/support/read-waveform") + " moved/run.gtkw");

  const std::string thread = "iopro._blue_my__end_4243.";
  for (std::size_t round = 0; round < kSampleNames.size(); ++round) {
    EXPECT_THAT(seen, HasSubstr(fmt::format("{}syscall {} ?blue3?write #{} 4.00 KiB {}\n", thread,
                                            round * 1'000'000 + 10'000, 2 * round + 1,
                                            printable(kSampleNames[round]))));
  }
  for (const std::string& line : std::initializer_list<std::string>{
           thread + "vfs 101000 ?SteelBlue4?fsync #2 plain.db",
           thread + "fs 102000 ?cyan4?fsync #2 plain.db",
           thread + "cache 105000 ?green4?writeback #2 4.00 KiB plain.db",
           thread + "syscall 7020000 ?blue3?sync #16 unfinished",
           "journal_nvme0n1.commit 250000 ?gold4?commit 14 #2 8.00 KiB",
           "nvme0n1.block 1110000 ?sienna?write #3 4.00 KiB two words @8",
           "nvme0n1.driver 320000 ?maroon4?write #1 8.00 KiB journal for plain.db @100000",
           "nvme0n1.device 140000 ?purple3?write #1 4.00 KiB plain.db @0",
           "nvme0n1.flush 520000 ?magenta4?flush #2 plain.db", "nvme0n1.queue_depth 130000 1",
           "nvme0n1.queue_depth 210000 0", "overall.dirty 30000 4096",
           "overall.write_rate 0 12288000", "overall.mark 7010000 ?gray30??red?all done",
           "overall.loss 7050000 ?red3?full: 13 events lost"}) {
    EXPECT_THAT(seen, HasSubstr(line + "\n"));
  }
  // Call 4 begins at 1,100 us.
  Nanos from = 0;
  std::istringstream(seen.substr(seen.find(' '))) >> from;
  EXPECT_THAT(from, testing::AllOf(testing::Gt(1'000'000), testing::Le(1'100'000)));
}

INSTANTIATE_TEST_SUITE_P(Each, Waveform, testing::Values("vcd", "fst"));

TEST(Fst, OneThatIsCutShortIsRefused) {
  Shell shell;
  LogBuilder log;
  write_workload({}, log);
  shell.write("run.iopro", log.finish());
  shell.write("vcd2fst", "#!/bin/sh\n/usr/bin/vcd2fst \"$@\" && truncate -s -1 \"${2#*=}\"\n");
  EXPECT_THAT(shell.run("chmod +x vcd2fst; ! PATH=$PWD:$PATH " + shell_word(IOPRO_PROGRAM) +
                        " export run.iopro -o run.fst 2>&1"),
              HasSubstr("cut short"));
  EXPECT_EQ(shell.run("ls"), "run.iopro\nvcd2fst\n");
}

struct DumpShape {
  std::size_t signals = 0;
  std::size_t times = 0;
  bool time_rises = true;
};

DumpShape shape_of(const std::string& dump) {
  DumpShape shape;
  Nanos last = -1;
  std::istringstream stream(dump);
  for (std::string line; std::getline(stream, line);) {
    shape.signals += line.starts_with("$var");
    if (!line.starts_with('#')) continue;
    const Nanos time = std::stoll(line.substr(1));
    shape.time_rises &= time > std::exchange(last, time);
    ++shape.times;
  }
  return shape;
}

TEST(LargeWaveform, TimeRisesAndSignalsStayBounded) {
  Shell shell;
  LogBuilder log({.cpus = 256});
  write_workload({.operations = 20'000, .files = 10'000, .threads = 1000, .layout_seed = 1}, log);
  shell.write("run.iopro", log.finish());
  const std::string dump =
      shell.run(shell_word(IOPRO_PROGRAM) + " export run.iopro --format vcd -o -");
  const DumpShape shape = shape_of(dump);
  EXPECT_TRUE(shape.time_rises);
  EXPECT_GT(shape.times, 40'000);
  EXPECT_LT(shape.signals, 300);
  EXPECT_THAT(dump.substr(0, 20'000), HasSubstr("other_threads"));
}

TEST(LargeWaveform, RequestsPastTheLastLaneAreCounted) {
  Shell shell;
  Catalog catalog;
  const DeviceId disk = catalog.devices.add({.name = "sda", .leaf = true, .has_requests = true});
  const auto sink = choose_format("vcd", "").make({shell.path("run.vcd")});
  sink->begin(catalog);
  for (std::int64_t id = 101; id > 0; --id) {
    sink->request({RequestId{id}, id, id, kNone, id, 1000 - id, {IoType::read, 0, disk}}, {}, {});
  }
  sink->finish({});
  EXPECT_TRUE(shape_of(shell.read("run.vcd")).time_rises);
  EXPECT_THAT(shell.read("run.gtkw"), HasSubstr("queue_depth (max 101)"));
  EXPECT_THAT(shell.read("run.gtkw"), HasSubstr("block_more (max 93)"));
}

// The fields of each packet by their numbers' path, such as "11.23" for a track event's name.
using Packet = std::multimap<std::string, std::string>;

std::vector<Packet> decode(const Shell& shell, const std::string& file) {
  std::vector<Packet> packets;
  std::vector<std::string> path;
  std::istringstream stream(shell.run("protoc --decode_raw <" + file));
  for (std::string field, value; stream >> field && std::getline(stream, value);) {
    if (value == " {") {
      if (path.empty()) packets.emplace_back();
      path.push_back(path.empty() ? "" : path.back() + field + ".");
    } else if (field == "}") {
      path.pop_back();
    } else {
      packets.back().emplace(path.back() + field.substr(0, field.size() - 1), value.substr(1));
    }
  }
  return packets;
}

TEST(Perfetto, SlicesPairUpAndArrowsJoinCallsToTheirRequests) {
  Shell shell;
  write_sample(shell, "run.pftrace");
  std::set<std::string> tracks;
  std::map<std::string, int> open;
  std::map<std::string, std::string> arrows;
  for (const Packet& packet : decode(shell, "run.pftrace")) {
    const auto field = [&](const char* path) {
      return packet.contains(path) ? packet.find(path)->second : "";
    };
    if (packet.contains("60.1")) tracks.insert(field("60.1"));
    if (!packet.contains("11.9")) continue;
    EXPECT_THAT(tracks, Contains(field("11.11")));
    open[field("11.11")] += (field("11.9") == "1") - (field("11.9") == "2");
    for (auto [flow, last] = packet.equal_range("11.47"); flow != last; ++flow) {
      arrows[flow->second] +=
          fmt::format("{}@{} ", field("11.23"), std::stoll(field("8")) - kSampleStart);
    }
  }
  EXPECT_THAT(open, testing::Each(testing::Pair(testing::_, 0)));
  EXPECT_EQ(arrows.size(), 4 * kSampleNames.size());
  for (const char* arrow :
       {R"("write"@10000 "write data"@110000 )", R"("write"@10000 "write journal"@300000 )",
        R"("fsync"@100000 "write data"@110000 )", R"("fsync"@100000 "flush"@500000 )"}) {
    EXPECT_THAT(arrows, Contains(testing::Pair(testing::_, arrow)));
  }
}

}  // namespace
}  // namespace iopro::test
