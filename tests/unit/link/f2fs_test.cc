// f2fs's nodes, checkpoints, garbage collection and merged flushes.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class F2fs : public Linking {
 protected:
  void begin_checkpoint(std::uint32_t tid, std::uint32_t version) {
    begin_work(tid, IOPRO_WORK_WHOLE_CHECKPOINT, {kDisk, version});
  }
  void write_pack(std::uint32_t tid) {
    write_item(tid, IOPRO_DETAIL_PACK, 0, IOPRO_USE_WRITE_SHARED);
  }
  void write_node(std::uint32_t tid, std::uint64_t node) {
    write_item(tid, IOPRO_DETAIL_NODE, node, IOPRO_USE_WRITE);
  }
};

TEST_F(F2fs, ANodeThatAnFsyncWritesGoesToItsChangersAndIsInNoCommit) {
  call_with_item(kAlice, IOPRO_ITEM_CHANGED, 4);
  begin_fsync(kBob);
  write_node(kBob, 4);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}));
  EXPECT_THAT(rows.commits, IsEmpty());
}

TEST_F(F2fs, ACheckpointCountsItsNodesAndSharesItsPack) {
  call_with_item(kAlice, IOPRO_ITEM_CHANGED, 4);
  call_with_item(kBob, IOPRO_ITEM_JOINED, 0);
  begin_fsync(kBob);
  begin_checkpoint(kBob, 77);
  const Nanos start = log.now();
  write_node(kBob, 4);
  write_pack(kBob);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "checkpoint", 4096}, Charged{1, "checkpoint", 2048},
                                     Charged{2, "checkpoint", 2048}));
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(1, 4096)));
  ASSERT_EQ(rows.commits.size(), 1);
  EXPECT_EQ(rows.commits[0].start, start);
  EXPECT_EQ(rows.commits[0].transaction, 77);
  EXPECT_EQ(rows.commits[0].bytes, 8192);
  EXPECT_EQ(rows.commits[0].reason, CommitReason::sync);
  EXPECT_EQ(rows.commits[0].trigger, CallId{3});
}

TEST_F(F2fs, ACheckpointThatWritesNothingHasNoRowAndLeavesItsMembersForTheNext) {
  call_with_item(kAlice, IOPRO_ITEM_JOINED, 0);
  begin_checkpoint(kCommitter, 77);
  pop(kCommitter);
  for (const std::uint32_t version : {77, 78}) {
    begin_checkpoint(kCommitter, version);
    write_pack(kCommitter);
    pop(kCommitter);
  }
  link();
  EXPECT_EQ(rows.commits.size(), 2);
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "checkpoint", 4096}, Charged{0, "kernel", 4096}));
}

TEST_F(F2fs, TheCheckpointThreadWorksForTheCallsThatAskedAndNotForThoseItHoldsUp) {
  begin_write(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_CHECKPOINT, {kDisk, 0, 0});
  begin_fsync(kBob);
  begin_wait(kBob, IOPRO_WAIT_CHECKPOINT, {kDisk, 0, 1});
  begin_checkpoint(kCommitter, 77);
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_CHANGED, iopro_item{kDisk, 0, 4});
  write_node(kCommitter, 4);
  pop(kCommitter);
  leave(kAlice);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{2, "checkpoint", 4096}));
  EXPECT_EQ(rows.commits.at(0).trigger, CallId{2});
  EXPECT_EQ(rows.waits.at(0).call, CallId{1});
  EXPECT_EQ(rows.waits.at(0).commit, rows.commits.at(0).id);
}

TEST_F(F2fs, CollectedDataGoesToTheCollectorAndKeepsItsFileAndOffset) {
  add_file(8, "old");
  begin_write(kAlice);
  begin_work(kAlice, IOPRO_WORK_COLLECT, {kDisk});
  log.add(IOPRO_EV_FILE_PART, IOPRO_PART_MOVED, iopro_file_part{++last_bio, 8, 8192, 4096});
  transfer(4096);
  leave(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "gc", 4096}));
  EXPECT_EQ(final_path(rows.causes.at(0).charge.target.file), "/db/old");
  EXPECT_EQ(rows.causes.at(0).file_offset, 8192);
}

TEST_F(F2fs, CollectionLeavesAPageThatWasDirtyAlreadyWithItsWriter) {
  write(kAlice, 0, 4096);
  begin_work(kCommitter, IOPRO_WORK_COLLECT, {kDisk});
  for (const std::uint64_t offset : {0, 4096})
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_REWRITE, iopro_range{7, offset, 4096});
  pop(kCommitter);
  write_back(0, 8192);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{0, "gc", 4096}));
  EXPECT_EQ(tid_of(rows.causes.at(1).charge.actor), kCommitter);
}

TEST_F(F2fs, AWaitForCollectionCoversTheCollectorsIo) {
  begin_write(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_COLLECTION, {kDisk});
  begin_work(kCommitter, IOPRO_WORK_COLLECT, {kDisk});
  log.add(IOPRO_EV_FILE_PART, IOPRO_PART_MOVED, iopro_file_part{1, 7, 0, 4096});
  submit(1, 4096, kReqWrite);
  complete(1, 7000);
  pop(kCommitter);
  leave(kAlice);
  link();
  EXPECT_EQ(time_in(1, Layer::device), 7000);
}

TEST_F(F2fs, AMergedFlushServesEachCallThatQueuedForIt) {
  for (const std::uint32_t tid : {kAlice, kBob}) {
    begin_fsync(tid);
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_NOTED, iopro_item{kDisk, 0, tid});
    begin_wait(tid, IOPRO_WAIT_FLUSH, {kDisk});
    as(kFlusher).add(IOPRO_EV_ITEM, IOPRO_ITEM_FLUSHING, iopro_item{kDisk, 0, tid});
  }
  begin_work(kFlusher, IOPRO_WORK_FLUSH, {kDisk});
  flush();
  pop(kFlusher);
  leave(kAlice);
  leave(kBob);
  link();
  EXPECT_THAT(flush_links(), ElementsAre(Pair(1, "requester"), Pair(2, "requester")));
  ASSERT_EQ(rows.waits.size(), 2);
  for (const Wait& wait : rows.waits) EXPECT_EQ(wait.request, rows.requests.at(0).id);
}

TEST_F(F2fs, TheWritersOfInlineDataAreChargedForTheInode) {
  write(kAlice, 0, 100);
  begin_work(kFlusher, IOPRO_WORK_REPACK, {7, 0, 4096});
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_CHANGED, iopro_item{kDisk, 0, 4});
  pop(kFlusher);
  write_node(kFlusher, 4);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(1, 4096)));
  EXPECT_EQ(rows.summary.stat("bytes_still_dirty"), 0);
}

TEST_F(F2fs, ALazyTimestampIsItsSettersUnlessTheInodeWasWrittenSince) {
  call_with_item(kAlice, IOPRO_ITEM_NOTED, 4);
  for (int times = 0; times < 2; ++times) {
    begin_work(kFlusher, IOPRO_WORK_KERNEL, {});
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_CHANGED, iopro_item{kDisk, 0, 4});
    pop(kFlusher);
    write_node(kFlusher, 4);
  }
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{0, "kernel", 4096}));
}

TEST_F(F2fs, ALargeCheckpointsBlocksTakeTurnsAmongItsCalls) {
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

}  // namespace
}  // namespace iopro::test
