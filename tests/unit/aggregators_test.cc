// The rules of profiler-core/analysis/, and that every output follows the same ones.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "cli/formats/formats.h"
#include "profiler-core/analysis/activity.h"
#include "profiler-core/analysis/disk_stats.h"
#include "profiler-core/analysis/seeks.h"
#include "profiler-core/analysis/usage_by_owner.h"
#include "profiler-core/analysis/usage_by_path.h"
#include "profiler-core/analysis/working_set.h"
#include "tests/support/shell.h"

namespace iopro::test {
namespace {

using testing::HasSubstr;

// A disk with requests, a disk without, and the programs tar and db.
class Analysis : public testing::Test {
 protected:
  ActorId add_process(std::string_view name, std::uint32_t pid) {
    const TextId comm = catalog_.texts.intern(name);
    return catalog_.actors.add({.process = catalog_.processes.add({.pid = pid, .comm = comm}),
                                .pid = pid,
                                .tid = pid,
                                .comm = comm,
                                .program = comm});
  }

  Cause share(std::int64_t call, ActorId actor, std::string_view path, Bytes bytes) {
    const PathId name = catalog_.paths.intern(path);
    FileId& file = files_[name];
    if (file == FileId::none) file = catalog_.files.add({.device = sda_, .path = name});
    return {.type = IoType::write,
            .bytes = bytes,
            .charge = {CallId{call}, actor, {file, name}, {}, IoClass::data, {}, Via::writeback}};
  }

  void write(Sink& sink, std::vector<Cause> causes, Sector lba = Sector{0},
             IoType type = IoType::write) {
    Request row{next(last_request_), 10, 10, kNone, 20, 30, {type, 0, sda_, lba, 0}};
    for (Cause& cause : causes) {
      std::tie(cause.request, cause.device, cause.type) = std::tie(row.id, sda_, type);
      row.extent.size += cause.bytes;
      sink.cause(cause);
    }
    sink.request(row, {}, {});
  }

  Catalog catalog_;
  DeviceId sda_ = catalog_.devices.add({.name = "sda", .leaf = true, .has_requests = true});
  DeviceId pmem_ = catalog_.devices.add({.name = "pmem0", .leaf = true});
  ActorId tar_ = add_process("tar", 200);
  ActorId db_ = add_process("db", 100);
  std::map<PathId, FileId> files_;
  RequestId last_request_{};
};

TEST_F(Analysis, EveryOutputNamesTheSameMainOwner) {
  const Shell shell;
  for (const char* name : {"run.db", "run.csv", "run.vcd"}) {
    const auto sink = choose_format("", name).make({shell.path(name)});
    last_request_ = {};
    sink->begin(catalog_);
    // db has the largest single share, but tar has more in all, and most of that in /b.
    write(*sink, {share(1, db_, "/log", 3072), share(2, tar_, "/a", 2048),
                  share(3, tar_, "/b", 1024), share(4, tar_, "/b", 1536)});
    sink->wait({CallId{5}, 10, 30, WaitKind::commit, last_request_});
    sink->call({.id = CallId{5}, .end = 40, .actor = db_});
    sink->finish({.end = 50});
  }
  EXPECT_EQ(shell.run("sqlite3 run.db 'SELECT main_owner FROM call_waits'"), "tar\n");
  EXPECT_THAT(shell.read("run.csv"), HasSubstr(",writeback,2560,4,200,tar,/b,"));
  EXPECT_THAT(shell.read("run.vcd"), HasSubstr(R"(write\040#4,..\0407.50\040KiB\040b\040)"));
}

TEST_F(Analysis, ProcessesOfOneNameOwnTogether) {
  const std::array causes{share(1, db_, "/log", 3), share(2, tar_, "/a", 2),
                          share(3, add_process("tar", 201), "/a", 2)};
  EXPECT_EQ(main_owner(causes, catalog_).charge.actor, tar_);
}

TEST_F(Analysis, NoOwnerIsAnOverwrittenWriteOrABystander) {
  Cause bystander = share(1, db_, "/log", 0);
  bystander.charge.bystander = true;
  const std::array causes{bystander, share(2, tar_, "/a", 0), share(3, tar_, "/a", 512)};
  EXPECT_EQ(main_owner(causes, catalog_).charge.call, CallId{3});
  EXPECT_EQ(main_owner(std::span(causes).first(2), catalog_).charge.call, CallId{2});
  EXPECT_EQ(main_owner(std::span(causes).first(1), catalog_).charge.actor, ActorId::none);
}

TEST_F(Analysis, OverwrittenWritesAreNotHeldInMemory) {
  TransferJoiner joiner(OverwrittenWrites::dropped);
  joiner.begin(catalog_);
  joiner.add(share(1, db_, "/log", 4096));
  for (int call = 2; call < 100; ++call) joiner.add(share(call, db_, "/log", 0));
  std::pair<std::size_t, bool> seen;
  joiner.join(Request(), {}, {}, [&](const Transfer& row) {
    seen = {row.causes.size(), row.has_several_calls};
  });
  EXPECT_EQ(seen, std::pair(std::size_t{1}, true));
}

TEST_F(Analysis, ASplitBioIsOneTransferWithAllItsBytes) {
  Ledger ledger;
  DiskStats disks(1);
  Aggregators both({&ledger, &disks});
  both.begin(catalog_);
  const auto pass = [&](Bio bio, DeviceId disk, Bytes size) {
    bio.extent = {IoType::write, 0, disk, Sector{0}, size};
    if (disk == pmem_) both.cause(share(1, db_, "/log", size - bio.split_off));
    both.bio(bio);
  };
  pass({.end = 5, .is_split = true}, pmem_, 1024);
  pass({.end = 9, .split_off = 1024}, pmem_, 4096);
  pass({.end = 9}, sda_, 512);  // this one will show in a request
  EXPECT_EQ(ledger.total.written.disk(), 4096);
  EXPECT_EQ(ledger.transferred, 4096);
  EXPECT_EQ(disks.requests, 1);
  EXPECT_EQ(disks.entries().at(0).stats->size.sum(), 4096);
}

TEST_F(Analysis, TablesCanBeReadOnTheWayAndReset) {
  Ledger ledger;
  DiskStats disks(3);
  Aggregators both({&ledger, &disks});
  const auto files = [&] {
    ledger.update_paths();
    std::string text;
    for (const PathRow& row : rank_files(ledger, 9)) {
      text += fmt::format("{}={} ", row.name, row.usage.disk());
    }
    return text;
  };
  both.begin(catalog_);
  write(both, {share(1, db_, "/log", 512)});
  EXPECT_EQ(files(), "/log=512 ");
  write(both, {share(2, db_, "/log", 512), share(3, tar_, "/a", 4096)});
  EXPECT_EQ(files(), "/a=4096 /log=1024 ");

  both.reset();
  write(both, {share(4, db_, "/log", 2048)});
  EXPECT_EQ(files(), "/log=2048 ");
  const auto programs = rank_owners(ledger, OwnerKey::program, 9, MereSubmitters::left_out);
  ASSERT_EQ(programs.size(), 1);
  EXPECT_EQ(programs[0].name, "db");
  EXPECT_EQ(disks.requests, 1);
  EXPECT_EQ(disks.slowest.sorted().size(), 1);
}

TEST_F(Analysis, WorkingSetsEqualACountOfDistinctSectors) {
  std::mt19937 random(13);
  for (int round = 0; round < 50; ++round) {
    WorkingSets sets;
    Aggregators sink({&sets});
    sink.begin(catalog_);
    std::array<std::set<std::int64_t>, 3> sectors;  // read, written, either
    for (int io = 0; io < 40; ++io) {
      const std::size_t written = random() % 2;
      const auto lba = static_cast<std::int64_t>(random() % 300);
      const auto length = static_cast<std::int64_t>(1 + random() % 16);
      write(sink, {share(1, db_, "/log", length * kSectorBytes)}, Sector{lba},
            written != 0 ? IoType::write : IoType::read);
      for (std::int64_t sector = lba; sector < lba + length; ++sector) {
        sectors.at(written).insert(sector);
        sectors[2].insert(sector);
      }
    }
    const WorkingSets::Row row = sets.rows().at(0);
    EXPECT_EQ(row.read, std::ssize(sectors[0]) * kSectorBytes);
    EXPECT_EQ(row.written, std::ssize(sectors[1]) * kSectorBytes);
    EXPECT_EQ(row.either, std::ssize(sectors[2]) * kSectorBytes);
  }
}

TEST(WideningBins, KeepEachSumInItsPlace) {
  std::mt19937 random(7);
  WideningBins<std::int64_t> bins;
  std::vector<std::int64_t> positions(20'000);
  for (std::int64_t& position : positions) {
    position = static_cast<std::int64_t>(random() % 5'000'000);
    bins.add(position, 1);
  }
  EXPECT_LE(bins.cells().size(), 4096);
  const auto [start, step, cells] = bins.rows(20);
  std::vector<std::int64_t> expected(10);
  for (const std::int64_t position : positions) ++expected.at(position / 500'000);
  EXPECT_EQ(std::tuple(start, step, cells), std::tuple(0, 500'000, expected));
}

TEST(DiskHead, MeasuresAsBttDoes) {
  DiskHead head;
  const auto move = [&](std::int64_t lba) {
    const DiskHead::Move result = head.move_to(Sector{lba}, 8 * kSectorBytes);
    return std::pair(result.is_seek, static_cast<int>(result.distance));
  };
  EXPECT_EQ(move(100), std::pair(false, 100));
  EXPECT_EQ(move(108), std::pair(false, 0));
  EXPECT_EQ(move(200), std::pair(true, 84));  // forward, from the end
  EXPECT_EQ(move(50), std::pair(true, 150));  // back, from the start
  EXPECT_EQ(move(42), std::pair(true, 0));    // it touches the last one
}

}  // namespace
}  // namespace iopro::test
