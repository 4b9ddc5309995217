// The rules of docs/linking.md, each on a log that is written out by hand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <map>
#include <numeric>
#include <random>

#include "profiler-core/trace.h"
#include "tests/support/log_builder.h"
#include "tests/support/memory_file.h"
#include "tests/support/rows.h"

namespace iopro::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr std::uint32_t kDisk = 259 << 20;
constexpr std::uint32_t kMapper = 254 << 20;
constexpr iopro_subject kFile{1, 3, 7};
constexpr std::uint32_t kAlice = 100, kBob = 200, kFlusher = 30, kCommitter = 31;

class Linking : public testing::Test {
 protected:
  Linking() { announce(); }

  void announce(unsigned inode_flags = 0, std::uint64_t size = 0) {
    log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kDisk, kDisk}, "nvme0n1");
    log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_STACKED, iopro_device{0, kMapper, kMapper}, "dm-0");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 1, 0}, "/");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 2, 1}, "db");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 3, 2}, "log");
    log.add(IOPRO_EV_MOUNT, 0, iopro_mount{1, 0, 0, 1});
    log.add(IOPRO_EV_INODE, inode_flags,
            iopro_inode{7, kDisk, 12, size, 1, 3, 0100644, 12, "ext4"});
    for (const std::uint32_t tid : {kAlice, kBob, kFlusher, kCommitter}) {
      log.add(IOPRO_EV_THREAD, tid < 100 ? IOPRO_THREAD_KERNEL : 0,
              iopro_thread{.tid = tid, .pid = tid, .root_mount = 1, .root_name = 1, .comm = "x"});
    }
  }

  LogBuilder& as(std::uint32_t tid) { return log.after(10).thread(tid); }
  void enter(std::uint32_t tid, int call, iopro_op op, std::uint64_t offset, std::uint32_t size) {
    as(tid).add(IOPRO_EV_IO_CALL, op,
                iopro_io_call{0, static_cast<__u16>(call), 3, kFile, offset, size});
  }
  void leave(std::uint32_t tid, int result = 0) {
    as(tid).add(IOPRO_EV_RETURN, 0, iopro_result{result});
  }
  void write(std::uint32_t tid, std::uint64_t offset, std::uint32_t size) {
    enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, offset, size);
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{7, offset, size});
    leave(tid, static_cast<int>(size));
  }
  void step(unsigned type, std::uint32_t id, unsigned arg = 0, Nanos delay = 10) {
    log.after(delay).add(type, arg, iopro_id{id});
  }
  void submit(std::uint32_t bio, std::uint32_t size, std::uint32_t opf,
              std::uint64_t sector = 800) {
    log.after(10).add(IOPRO_EV_BIO, 0, iopro_bio{bio, kDisk, sector, size, opf});
  }
  void run_request(std::uint32_t id, Nanos device_time = 10) {
    step(IOPRO_EV_ISSUE, id);
    step(IOPRO_EV_SEND, id, IOPRO_DRIVER_NVME);
    step(IOPRO_EV_DONE, id, IOPRO_DONE(IOPRO_DRIVER_NVME, IOPRO_BY_INTERRUPT), device_time);
    step(IOPRO_EV_REQUEST_END, id);
  }
  void complete(std::uint32_t bio, Nanos device_time = 10) {
    step(IOPRO_EV_BIO_REQUEST, bio);
    run_request(bio, device_time);
    step(IOPRO_EV_BIO_END, bio);
  }
  void declare_writeback(std::uint64_t offset, std::uint32_t size) {
    as(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                     iopro_file_part{++last_bio, 7, offset, size});
  }
  void write_back(std::uint64_t offset, std::uint32_t size) {
    declare_writeback(offset, size);
    submit(last_bio, size, kReqWrite);
    complete(last_bio);
  }

  void link() {
    Trace(MemoryFile(log.finish()).path()).read(rows);
    for (const Request& request : rows.requests) {
      Bytes sum = 0;
      for (const Cause& cause : rows.causes) sum += cause.request == request.id ? cause.bytes : 0;
      EXPECT_EQ(sum, request.extent.size);
    }
    for (const Call& call : rows.calls) {
      if (call.end == kNone) continue;
      const auto& layers = call.latency.layers;
      EXPECT_EQ(std::reduce(layers.begin(), layers.end()), call.end - call.start);
    }
  }
  std::map<std::int64_t, Bytes> bytes_by_call(IoClass io_class = IoClass::data) const {
    std::map<std::int64_t, Bytes> sums;
    for (const Cause& cause : rows.causes) {
      if (cause.charge.io_class == io_class) sums[raw(cause.charge.call)] += cause.bytes;
    }
    return sums;
  }

  LogBuilder log;
  Rows rows;
  std::uint32_t last_bio = 0;
};

TEST_F(Linking, TheRestOfABlockIsSharedAmongItsWriters) {
  write(kAlice, 0, 100);
  write(kBob, 100, 996);
  write_back(0, 4096);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(1, 100 + 1500), Pair(2, 996 + 1500)));
  EXPECT_EQ(rows.catalog.paths[rows.causes[0].charge.target.path], "/db/log");
}

TEST_F(Linking, OverwrittenCallsKeepTheirLinksBeyondWhatMemoryHolds) {
  constexpr int kWrites = 270'000;
  for (int i = 0; i < kWrites; ++i) write(kAlice, 0, 4096);
  write_back(0, 4096);
  link();
  const auto sums = bytes_by_call();
  ASSERT_EQ(sums.size(), kWrites);
  EXPECT_EQ(sums.at(1), 0);
  EXPECT_EQ(sums.at(kWrites), 4096);
}

TEST_F(Linking, ALogBufferIsSharedByItsCheckpointsInProportion) {
  const auto checkpoint = [&](std::uint32_t tid, std::uint32_t number, std::uint32_t bytes) {
    enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, 0, 1);
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_JOINED, iopro_item{kDisk, 0, 0, number});
    leave(tid);
    as(kCommitter).add(IOPRO_EV_WORK, IOPRO_WORK_LOG, iopro_range{kDisk, number, 0});
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_FILLED, iopro_item{kDisk, 0, 64, bytes});
    log.add(IOPRO_EV_LEAVE, 1);
  };
  checkpoint(kAlice, 5, 300);
  checkpoint(kBob, 6, 900);
  as(kFlusher).add(IOPRO_EV_ITEM_PART, IOPRO_DETAIL_LOG,
                   iopro_item_part{1, 2048, {kDisk, 0, 64, IOPRO_USE_WRITE_LOG}});
  submit(1, 2048, kReqWrite);
  complete(1);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::journal), ElementsAre(Pair(1, 512), Pair(2, 1536)));
  ASSERT_EQ(rows.commits.size(), 2);
  EXPECT_EQ(rows.commits[1].bytes, 1536);
}

TEST_F(Linking, ALargeCheckpointsBlocksTakeTurnsAmongItsCalls) {
  for (int i = 0; i < 256; ++i) {
    enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 1);
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_JOINED, iopro_item{kDisk});
    leave(kAlice);
  }
  for (std::uint64_t page = 0; page < 4; ++page) {
    as(kCommitter)
        .add(IOPRO_EV_ITEM_PART, IOPRO_DETAIL_NAT,
             iopro_item_part{1, 4096, {kDisk, 0, page, IOPRO_USE_WRITE_SHARED}});
  }
  submit(1, 4 * 4096, kReqWrite);
  complete(1);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::metadata),
              testing::AllOf(testing::SizeIs(256), testing::Each(Pair(testing::_, 64))));
}

// Two threads and three files take turns, in a transaction with more calls than are kept.
TEST_F(Linking, ThreadsAndFilesThatTakeTurnsShareABlockFairly) {
  for (const std::uint32_t inode : {8, 9}) {
    log.add(IOPRO_EV_INODE, 0, iopro_inode{inode, kDisk, inode, 0, 1, 3, 0100644, 12, "ext4"});
  }
  std::uint32_t transaction = 0;
  for (const std::uint32_t calls : {60, 3000, 6000, 60'000}) {
    ++transaction;
    for (std::uint32_t i = 0; i < calls; ++i) {
      const std::uint32_t tid = i % 2 == 0 ? kAlice : kBob;
      as(tid).add(IOPRO_EV_IO_CALL, IOPRO_OP_WRITE,
                  iopro_io_call{0, SYS_write, 3, {1, 3, 7 + i % 3}});
      log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_BITMAP, iopro_change{kDisk, 16, transaction, 1});
      leave(tid);
    }
    as(kCommitter).add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, transaction});
    log.add(IOPRO_EV_JOURNAL_PART, 0,
            iopro_journal_part{++last_bio, 4096, {kDisk, transaction}, 16});
    submit(last_bio, 4096, kReqWrite);
    complete(last_bio);
    log.add(IOPRO_EV_LEAVE, 1);
  }
  link();
  std::map<std::tuple<CommitId, ActorId, FileId>, Bytes> shares;
  for (const Cause& cause : rows.causes) {
    shares[{cause.charge.commit, cause.charge.actor, cause.charge.target.file}] += cause.bytes;
  }
  EXPECT_EQ(shares.size(), 4 * 6);
  for (const auto& [key, bytes] : shares) EXPECT_NEAR(bytes, 4096.0 / 6, 4);
}

TEST_F(Linking, WhoeverCameFirstToABlockGetsNoMoreOfIt) {
  std::uint32_t transaction = 0;
  for (const auto& [tid, calls] : {std::pair(kAlice, 45'000), {kBob, 5000}}) {
    ++transaction;
    for (int i = 0; i < calls; ++i) {
      enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, 0, 1);
      log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_BITMAP, iopro_change{kDisk, 16, transaction, 1});
      leave(tid);
    }
    // The journal's disk is not recorded, so no copy is seen.
    as(kCommitter).add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, transaction});
    log.add(IOPRO_EV_LEAVE, 1);
  }
  as(kFlusher).add(IOPRO_EV_META_PART, IOPRO_DETAIL_BITMAP, iopro_meta_part{1, 4096});
  submit(1, 4096, kReqWrite, 16);
  complete(1);
  link();
  Bytes bobs = 0;
  for (const Cause& cause : rows.causes) {
    if (rows.catalog.actors[cause.charge.actor].pid == kBob) bobs += cause.bytes;
  }
  EXPECT_NEAR(bobs, 409.6, 2);
}

TEST_F(Linking, OnlyABlocksFirstWriteCanBeFromBeforeTheRecording) {
  for (const std::uint32_t bio : {1, 2}) {
    as(kFlusher).add(IOPRO_EV_META_PART, IOPRO_DETAIL_BITMAP, iopro_meta_part{bio, 4096});
    submit(bio, 4096, kReqWrite, 16);
    complete(bio);
  }
  link();
  ASSERT_EQ(rows.causes.size(), 2);
  EXPECT_EQ(rows.causes[0].charge.via, Via::before_recording);
  EXPECT_EQ(rows.causes[1].charge.via, Via::unknown);
}

TEST_F(Linking, AFaultIsTheFileOnlyOfACallThatMaps) {
  for (const std::uint32_t type : {SYS_nanosleep, SYS_mlock}) {
    as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = type, .fd = -1});
    log.add(IOPRO_EV_FS, IOPRO_OP_FAULT, iopro_enter{kFile, 0, 4096});
    log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_MAP);
    leave(kAlice);
  }
  link();
  EXPECT_EQ(rows.calls.at(0).target, Target{});
  EXPECT_EQ(rows.catalog.paths[rows.calls.at(1).target.path], "/db/log");
}

TEST_F(Linking, ValuesFromANewerKernelAreUnknown) {
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 4096);
  for (unsigned kind = IOPRO_WAIT_IDLE + 1; kind < 1U << IOPRO_ARG_BITS; ++kind) {
    log.after(10).add(IOPRO_EV_WAIT, kind, iopro_range{});
    log.after(10).add(IOPRO_EV_LEAVE, 1);
  }
  log.add(IOPRO_EV_SUBJECT, 50, iopro_subject{1, 2, 0});
  log.add(IOPRO_EV_ITEM_PART, 0, iopro_item_part{1, 4096, {kDisk, 0, 0, 50}});
  submit(1, 4096, kReqWrite);
  complete(1);
  leave(kAlice);
  link();
  ASSERT_FALSE(rows.waits.empty());
  for (const Wait& wait : rows.waits) EXPECT_EQ(name(wait.kind), "unknown");
  EXPECT_EQ(rows.catalog.paths[rows.calls.at(0).target.path], "/db/log");
  EXPECT_EQ(rows.causes.at(0).charge.via, Via::unknown);
}

TEST_F(Linking, AFileFollowsTheFolderThatIsExchangedAboveIt) {
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 4, 1}, "live");
  for (const std::uint32_t name : {2, 4}) {
    log.add(IOPRO_EV_INODE, 0, iopro_inode{20 + name, kDisk, name, 0, 1, name, 040755, 12, "ext4"});
  }
  write(kAlice, 0, 1);
  for (int times = 0; times < 3; ++times) {
    const std::uint32_t first = times % 2 == 0 ? 22 : 24;
    as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = SYS_renameat2, .fd = -1});
    log.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_FILE, iopro_subject{1, 2, first});
    log.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_EXCHANGED, iopro_subject{1, 4, 46 - first});
    leave(kAlice);
  }
  link();
  EXPECT_EQ(rows.catalog.paths[rows.catalog.files[rows.calls.at(0).target.file].path], "/live/log");
}

TEST_F(Linking, ADaemonServesOnlyWhatItTakesAloneAndAnswersItself) {
  const auto hand = [&](iopro_handoff_step to, std::uint32_t id, std::uint32_t tid) {
    as(tid).add(IOPRO_EV_HANDOFF, to, iopro_handoff{id, tid});
  };
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 1);
  for (const std::uint32_t id : {1, 2, 3}) hand(IOPRO_HANDOFF_SENT, id, kAlice);
  hand(IOPRO_HANDOFF_TAKEN, 1, kBob);
  write(kBob, 0, 1);
  hand(IOPRO_HANDOFF_ANSWERED, 1, kFlusher);
  hand(IOPRO_HANDOFF_TAKEN, 2, kBob);
  write(kBob, 0, 1);
  hand(IOPRO_HANDOFF_TAKEN, 0, kBob);
  hand(IOPRO_HANDOFF_ANSWERED, 2, kBob);
  hand(IOPRO_HANDOFF_TAKEN, 3, kBob);
  write(kBob, 0, 1);
  hand(IOPRO_HANDOFF_ANSWERED, 3, kBob);
  leave(kAlice);
  link();
  ASSERT_EQ(rows.fs_ops.size(), 1);
  EXPECT_EQ(raw(rows.fs_ops[0].call), 4);
}

TEST_F(Linking, ABioThatItsFileSystemDoesNotDeclareIsUnknownEvenInsideACall) {
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 4096);
  submit(1, 4096, kReqWrite);
  complete(1);
  leave(kAlice, 4096);
  link();
  ASSERT_EQ(rows.causes.size(), 1);
  EXPECT_EQ(rows.causes[0].charge.via, Via::unknown);
  EXPECT_EQ(rows.causes[0].charge.call, CallId::none);
}

TEST_F(Linking, EachByteGoesToItsLastWriter) {
  std::minstd_rand random(7);
  constexpr std::uint32_t kSize = 16 * 4096;
  std::vector<std::int64_t> last_writer(kSize);
  std::vector<std::vector<std::int64_t>> expected;
  for (std::int64_t call = 1; call <= 400; ++call) {
    const std::uint32_t offset = random() % kSize;
    const std::uint32_t size = 1 + random() % std::min(9000U, kSize - offset);
    write(call % 2 == 0 ? kAlice : kBob, offset, size);
    std::fill_n(last_writer.begin() + offset, size, call);
    if (call % 20 != 0) continue;
    write_back(0, kSize);
    expected.push_back(std::exchange(last_writer, std::vector<std::int64_t>(kSize)));
  }
  link();
  for (const Cause& cause : rows.causes) {
    const auto& writers = expected.at(raw(cause.request) - 1);
    for (Bytes at = cause.file_offset; at < cause.file_offset + cause.bytes; ++at) {
      if (writers[at] == 0) continue;
      ASSERT_EQ(raw(cause.charge.call), writers[at]) << "at byte " << at;
    }
  }
}

TEST_F(Linking, TruncatedDataIsNeverCharged) {
  write(kAlice, 0, 3 * 4096);
  enter(kBob, SYS_ftruncate, IOPRO_OP_TRUNCATE, 5000, 0);
  log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_OTHER, iopro_range{7, 5000, 8192 - 5000});
  log.add(IOPRO_EV_DROP, 0, iopro_range{7, 5000, IOPRO_NO_SIZE});
  leave(kBob);
  write_back(0, 8192);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(1, 5000), Pair(2, 3192)));
  EXPECT_EQ(rows.summary.stat("bytes_dropped_dirty"), 4096);
  EXPECT_EQ(rows.summary.stat("bytes_still_dirty"), 0);
}

TEST_F(Linking, NoLinkCrossesAGap) {
  write(kAlice, 0, 4096);
  log.after(10).end_run(IOPRO_GAP_FULL, 5).after(1000).begin_run();
  announce(IOPRO_INODE_DIRTY, 4096);
  write(kBob, 0, 96);
  write_back(0, 4096);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(0, 4000), Pair(2, 96)));
  EXPECT_EQ(rows.summary.stat("bytes_unknown"), 4000);
}

TEST_F(Linking, SplitsAndClonesCarryTheirPartOfTheCauses) {
  write(kAlice, 0, 4096);
  write(kBob, 4096, 4096);
  declare_writeback(0, 8192);
  log.add(IOPRO_EV_BIO, 0, iopro_bio{1, kMapper, 64, 8192, kReqWrite});
  log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE, iopro_bio_link{2, 1, 64});
  submit(2, 8192, kReqWrite, 1064);
  log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_SPLIT, iopro_bio_link{3, 2, 4096});
  submit(2, 4096, kReqWrite, 1072);
  complete(3);
  complete(2);
  step(IOPRO_EV_BIO_END, 1);
  link();
  ASSERT_EQ(rows.causes.size(), 2);
  EXPECT_EQ(rows.causes[1].charge.call, CallId{2});
  EXPECT_EQ(rows.causes[1].file_offset, 4096);
  EXPECT_EQ(rows.requests[1].extent.lba, Sector{1072});
  EXPECT_EQ(rows.bios.size(), 3);
  EXPECT_EQ(rows.bio_links.size(), 2);
}

TEST_F(Linking, AnFsyncWaitsForACommitThatOthersFilled) {
  for (const std::uint32_t tid : {kAlice, kBob, kBob, kBob}) {
    enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, 0, 1);
    log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_INODE_TABLE, iopro_change{kDisk, 16, 9, 1});
    leave(tid, 1);
  }
  enter(kAlice, SYS_fsync, IOPRO_OP_FSYNC, 0, 0);
  log.add(IOPRO_EV_COMMIT_WANTED, 0, iopro_transaction{kDisk, 9});
  log.add(IOPRO_EV_WAIT, IOPRO_WAIT_COMMIT, iopro_range{kDisk, 9});
  as(kCommitter).cpu(1).add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, 9});
  log.add(IOPRO_EV_JOURNAL_PART, 0, iopro_journal_part{1, 4096, {kDisk, 9}, 16});
  submit(1, 4096, kReqWrite);
  complete(1, 4000);
  submit(2, 0, kReqWrite | kReqPreflush);
  step(IOPRO_EV_BIO_REQUEST, 2);
  log.add(IOPRO_EV_REQUEST, IOPRO_REQUEST_INTERRUPT, iopro_request{3, kDisk, 0, 0, kReqFlush});
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{3, 2});
  run_request(3, 90'000);
  step(IOPRO_EV_REQUEST_END, 2);
  step(IOPRO_EV_BIO_END, 2);
  as(kCommitter).add(IOPRO_EV_LEAVE, 1);
  log.cpu(0).after(490);
  as(kAlice).add(IOPRO_EV_LEAVE, 1);
  leave(kAlice);
  as(kFlusher).add(IOPRO_EV_META_PART, IOPRO_DETAIL_INODE_TABLE, iopro_meta_part{4, 4096});
  submit(4, 4096, kReqWrite, 16);
  complete(4);
  link();

  EXPECT_THAT(bytes_by_call(IoClass::journal),
              ElementsAre(Pair(1, 1024), Pair(2, 1024), Pair(3, 1024), Pair(4, 1024), Pair(5, 0)));
  EXPECT_EQ(bytes_by_call(IoClass::metadata).at(4), 1024);
  const Latency& fsync = rows.calls.back().latency;
  EXPECT_EQ(fsync.layers[raw(Layer::device)], 94'000);
  EXPECT_EQ(fsync.layers[raw(Layer::wake)], 500);
  EXPECT_NEAR(fsync.flush, 90'000, 100);
  EXPECT_NEAR(fsync.others, 3000, 100);
  ASSERT_EQ(rows.commits.size(), 1);
  EXPECT_EQ(rows.commits[0].trigger, CallId{5});
  ASSERT_EQ(rows.waits.size(), 2);
  EXPECT_EQ(rows.waits[0].end, rows.waits[1].start);
  EXPECT_EQ(rows.waits[1].request, rows.requests[1].id);
  EXPECT_EQ(rows.requests[1].extent.lba, Sector::none);
}

TEST_F(Linking, AReadIsCutIntoMissesReadaheadAndHits) {
  const auto read = [&](std::uint64_t offset, bool cold) {
    enter(kAlice, SYS_pread64, IOPRO_OP_READ, offset, 4096);
    log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_READ);
    if (cold) {
      log.add(IOPRO_EV_CACHE, IOPRO_CACHE_FILL, iopro_enter{kFile, 0, 16384});
      log.add(IOPRO_EV_FILE_PART, IOPRO_PART_READ, iopro_file_part{1, 7, 0, 16384});
      submit(1, 16384, kReqRead | kReqReadahead);
      log.add(IOPRO_EV_LEAVE, 1);
      complete(1);
    }
    log.add(IOPRO_EV_LEAVE_READ, 2, iopro_result{4096});
    leave(kAlice, 4096);
  };
  read(0, true);
  read(4096, false);
  link();
  std::map<CacheType, Bytes> sizes;
  for (const CacheOp& op : rows.cache_ops) sizes[op.type] += op.size;
  EXPECT_THAT(sizes, ElementsAre(Pair(CacheType::hit, 4096), Pair(CacheType::miss, 4096),
                                 Pair(CacheType::readahead, 12288)));
  EXPECT_EQ(rows.cache_ops.back().used, 4096);
  ASSERT_EQ(rows.causes.size(), 2);
  EXPECT_EQ(rows.causes[0].charge.via, Via::read);
  EXPECT_EQ(rows.causes[1].charge.via, Via::readahead);
}

TEST_F(Linking, ACompletionBeforeItsIssueIsCountedAndGivesNoNegativeTime) {
  as(kAlice);
  submit(1, 4096, kReqRead);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_REQUEST_END, 1);
  step(IOPRO_EV_ISSUE, 1);
  link();
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].issue, kNone);
  EXPECT_GT(rows.requests[0].end, rows.requests[0].start);
  EXPECT_EQ(rows.summary.stat("completions_before_issue"), 1);
}

TEST_F(Linking, ALostCompletionIsNotTakenFromALaterRequestOfTheSameSector) {
  as(kAlice);
  submit(1, 4096, kReqRead);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_ISSUE, 1);
  log.after(90'000'000'000);
  submit(2, 4096, kReqRead);
  complete(2);
  link();
  ASSERT_EQ(rows.requests.size(), 2);
  EXPECT_LT(rows.requests[0].end - rows.requests[0].start, 100);
  EXPECT_EQ(rows.requests[1].end, kNone);
  EXPECT_EQ(rows.summary.stat("unfinished_requests"), 1);
}

TEST_F(Linking, BytesThatJoinARequestUnseenCountAsUnknown) {
  write(kAlice, 0, 4096);
  declare_writeback(0, 4096);
  submit(1, 4096, kReqWrite);
  step(IOPRO_EV_BIO_REQUEST, 1);
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_UNSEEN, iopro_pair{1, 8192});
  run_request(1);
  link();
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].extent.size, 4096 + 8192);
  EXPECT_EQ(rows.summary.stat("bytes_unknown"), 8192);
}

TEST_F(Linking, RenamingAFolderChangesThePathsOfLaterCallsOnly) {
  write(kAlice, 0, 1);
  log.after(10).add(IOPRO_EV_NAME, 0, iopro_name{0, 2, 1}, "old");
  write(kAlice, 1, 1);
  link();
  EXPECT_EQ(rows.catalog.paths[rows.calls[0].target.path], "/db/log");
  EXPECT_EQ(rows.catalog.paths[rows.calls[1].target.path], "/old/log");
  EXPECT_EQ(rows.calls[0].target.file, rows.calls[1].target.file);
  EXPECT_EQ(rows.catalog.texts[rows.calls[0].type], "pwrite64");
}

TEST_F(Linking, OnlyTimeInOperationsIsOnStorageAndIdleWaitsAreNot) {
  as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = SYS_openat, .fd = -1});
  log.after(5000).add(IOPRO_EV_VFS, IOPRO_OP_OPEN, iopro_enter{kFile});
  log.after(30).add(IOPRO_EV_WAIT, IOPRO_WAIT_IDLE, iopro_range{});
  log.after(7000).add(IOPRO_EV_LEAVE, 1);
  log.after(4).add(IOPRO_EV_WAIT, IOPRO_WAIT_FROZEN_FS, iopro_range{kDisk});
  log.after(200).add(IOPRO_EV_LEAVE, 2);
  log.after(9000).add(IOPRO_EV_RETURN, 0, iopro_result{3});
  link();
  ASSERT_EQ(rows.calls.size(), 1);
  EXPECT_EQ(rows.calls[0].latency.storage, 30 + 4 + 200);
  EXPECT_EQ(rows.calls[0].latency.layers[raw(Layer::syscall)], 5000 + 7000 + 9000);
}

TEST_F(Linking, OfACopyOnlyTheOperationsInsideAreOnStorage) {
  as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = SYS_sendfile, .fd = 3});
  log.add(IOPRO_EV_VFS, IOPRO_OP_COPY, iopro_enter{kFile});
  log.after(5000).add(IOPRO_EV_VFS, IOPRO_OP_READ, iopro_enter{kFile});
  log.after(70).add(IOPRO_EV_LEAVE, 1);
  log.after(9000).add(IOPRO_EV_RETURN, 0, iopro_result{1});
  link();
  EXPECT_EQ(rows.calls.at(0).latency.storage, 70);
}

TEST_F(Linking, TheCallThatFiredTheTriggerHasOneRow) {
  const iopro_slow_call slow{.call = {10, SYS_pread64, 3}, .storage_ticks = 10, .tid = kAlice};
  write(kBob, 0, 1);
  enter(kAlice, SYS_pread64, IOPRO_OP_READ, 0, 512);
  log.add(IOPRO_EV_SLOW_CALL, 0, slow);
  leave(kAlice, 512);
  log.after(100).add(IOPRO_EV_SLOW_CALL, 1, slow);
  link();
  ASSERT_EQ(rows.calls.size(), 2);
  EXPECT_FALSE(rows.calls[0].fired_trigger);
  EXPECT_TRUE(rows.calls[1].fired_trigger);
  EXPECT_FALSE(rows.calls[1].restated);
}

TEST_F(Linking, ATriggersCallThatBeganBeforeTheLogIsRestated) {
  log.after(1000).add(IOPRO_EV_SLOW_CALL, 1,
                      iopro_slow_call{.call = {900'000, SYS_pread64, -1},
                                      .end_age = 100,
                                      .storage_ticks = 899'000,
                                      .tid = kAlice,
                                      .result = 512,
                                      .op = IOPRO_OP_READ,
                                      .operation = {kFile, 4096, 512},
                                      .wait = IOPRO_WAIT_COMMIT,
                                      .wait_start_age = 800'000,
                                      .wait_end_age = 300});
  link();
  ASSERT_EQ(rows.calls.size(), 1);
  const Call& call = rows.calls[0];
  EXPECT_TRUE(call.fired_trigger && call.restated);
  EXPECT_EQ(call.start, rows.catalog.info.start + 1000 - 900'000);
  EXPECT_EQ(call.end - call.start, 899'900);
  EXPECT_EQ(call.latency.storage, 899'000);
  EXPECT_EQ(call.latency.layers[raw(Layer::journal)], 799'700);
  EXPECT_EQ(rows.catalog.paths[call.target.path], "/db/log");
  EXPECT_EQ(call.bytes_read, 512);
  EXPECT_EQ(rows.waits.at(0).kind, WaitKind::commit);
}

TEST_F(Linking, ARefusedRequestHasNoRow) {
  log.thread(kAlice).add(IOPRO_EV_REQUEST, IOPRO_REQUEST_INTERRUPT,
                         iopro_request{9, kDisk, 8, 4096});
  step(IOPRO_EV_ISSUE, 9);
  step(IOPRO_EV_GONE, 9, IOPRO_GONE_REFUSED_REQUEST);
  write(kAlice, 0, 4096);
  write_back(0, 4096);
  link();
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].queue_depth, 1);
  EXPECT_EQ(rows.summary.stat("unfinished_requests"), 0);
}

TEST_F(Linking, ABioThatFailsOverCountsOnceAndItsPathsStayLeaves) {
  constexpr std::uint32_t kOtherPath = kDisk + 1;
  log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kOtherPath, kOtherPath}, "other");
  log.add(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{kMapper, kDisk});
  log.add(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{kMapper, kOtherPath});
  const auto pass = [&](std::uint32_t device) {
    log.after(10).add(IOPRO_EV_BIO, 0, iopro_bio{1, device, 800, 4096, kReqWrite});
  };
  write(kAlice, 0, 4096);
  declare_writeback(0, 4096);
  pass(kMapper);
  pass(kDisk);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_ISSUE, 1);
  step(IOPRO_EV_GONE, 1, IOPRO_GONE_FAILED_OVER_REQUEST);
  pass(kMapper);
  pass(kOtherPath);
  complete(1);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(1, 4096)));
  ASSERT_EQ(rows.requests.size(), 2);
  EXPECT_EQ(rows.requests[0].error, ENOLINK);
  for (const Request& request : rows.requests) {
    EXPECT_TRUE(rows.catalog.devices[request.extent.device].leaf);
  }
  EXPECT_EQ(rows.bios.size(), 3);
}

TEST_F(Linking, AZoneAppendMovesToWhereItWasPut) {
  constexpr std::uint32_t kZoneAppend = 7;
  as(kAlice);
  submit(1, 4096, kZoneAppend, 65536);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_ISSUE, 1);
  log.add(IOPRO_EV_PLACED, IOPRO_PLACED_REQUEST, iopro_placed{1, 65600});
  step(IOPRO_EV_REQUEST_END, 1);
  log.add(IOPRO_EV_PLACED, IOPRO_PLACED_BIO, iopro_placed{1, 65600});
  step(IOPRO_EV_BIO_END, 1);
  link();
  EXPECT_EQ(rows.requests.at(0).extent.lba, Sector{65600});
  EXPECT_EQ(rows.bios.at(0).extent.lba, Sector{65600});
}

}  // namespace
}  // namespace iopro::test
