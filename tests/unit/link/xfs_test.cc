// XFS's log and metadata buffers.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Xfs : public Linking {
 protected:
  static constexpr std::uint64_t kLogBuffer = 64;

  void push(std::uint32_t checkpoint) {
    begin_work(kCommitter, IOPRO_WORK_LOG, {kDisk, checkpoint});
    log.add(IOPRO_EV_ITEM, IOPRO_ITEM_FILLED, iopro_item{kDisk, 0, kLogBuffer, 512});
    pop(kCommitter);
  }
  void write_log() { write_item(kFlusher, IOPRO_DETAIL_LOG, kLogBuffer, IOPRO_USE_WRITE_LOG); }
  void committed(std::uint32_t checkpoint) {
    as(kFlusher).add(IOPRO_EV_ITEM, IOPRO_ITEM_COMMITTED, iopro_item{kDisk, 0, 0, checkpoint});
  }
  void begin_force(std::uint32_t tid, std::uint32_t last) {
    begin_fsync(tid);
    begin_wait(tid, IOPRO_WAIT_LOG_FORCE, {kDisk, last, 1});
  }
};

TEST_F(Xfs, ALogForceTriggersTheCommitThatOthersAreChargedFor) {
  call_with_item(kAlice, IOPRO_ITEM_JOINED, 0, 5);
  begin_force(kBob, 5);
  push(5);
  write_log();
  committed(5);
  log.after(490);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 4096}));
  ASSERT_EQ(rows.commits.size(), 1);
  EXPECT_EQ(rows.commits[0].reason, CommitReason::sync);
  EXPECT_EQ(rows.commits[0].trigger, CallId{2});
  EXPECT_EQ(rows.commits[0].transaction, 5);
  EXPECT_EQ(rows.waits.at(0).commit, rows.commits[0].id);
  EXPECT_EQ(rows.waits.at(0).request, rows.requests.at(0).id);
  EXPECT_EQ(time_in(2, Layer::wake), 500);
}

TEST_F(Xfs, AForceCoversEarlierCheckpointsAcrossAWrapButNotLaterOnes) {
  begin_force(kBob, 1);
  for (const std::uint32_t checkpoint : {0xffffffffU, 2U}) {
    push(checkpoint);
    write_log();
    committed(checkpoint);
  }
  leave(kBob);
  link();
  EXPECT_EQ(rows.commits.at(0).reason, CommitReason::sync);
  EXPECT_EQ(rows.commits.at(1).reason, CommitReason::background);
}

TEST_F(Xfs, TheFlushBeforeALogWriteServesAForceThatCameAfterThePush) {
  call_with_item(kAlice, IOPRO_ITEM_JOINED, 0, 5);
  push(5);
  begin_force(kBob, 5);
  as(kFlusher).add(IOPRO_EV_ITEM_PART, IOPRO_DETAIL_LOG,
                   iopro_item_part{1, 4096, {kDisk, 0, kLogBuffer, IOPRO_USE_WRITE_LOG}});
  submit(1, 4096, kReqWrite | kReqPreflush | kReqFua);
  step(IOPRO_EV_BIO_REQUEST, 1);
  run_flush({1});
  run_request(1);
  step(IOPRO_EV_BIO_END, 1);
  committed(5);
  leave(kBob);
  link();
  EXPECT_THAT(flush_links(), ElementsAre(Pair(1, "bystander"), Pair(2, "requester")));
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 4096}));
}

TEST_F(Xfs, ABufferGoesHomeForThoseWhoChangedItSinceItsLastWrite) {
  call_with_item(kAlice, IOPRO_ITEM_CHANGED, 128, 5);
  call_with_item(kBob, IOPRO_ITEM_CHANGED, 128, 6);
  write_item(kFlusher, IOPRO_DETAIL_INODE_TABLE, 128, IOPRO_USE_WRITE_HOME);
  call_with_item(kBob, IOPRO_ITEM_CHANGED, 128, 7);
  write_item(kFlusher, IOPRO_DETAIL_INODE_TABLE, 128, IOPRO_USE_WRITE_HOME);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "checkpoint", 2048}, Charged{2, "checkpoint", 2048},
                                     Charged{3, "checkpoint", 4096}));
}

TEST_F(Xfs, AWorkerFreesAFileForTheCallThatLetGoOfIt) {
  call_with_item(kAlice, IOPRO_ITEM_NOTED, 99);
  begin_work(kFlusher, IOPRO_WORK_ITEM, {kDisk, 99, 0});
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_CHANGED, iopro_item{kDisk, 0, 128, 5});
  pop(kFlusher);
  write_item(kFlusher, IOPRO_DETAIL_INODE_TREE, 128, IOPRO_USE_WRITE_HOME);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "checkpoint", 4096}));
}

TEST_F(Xfs, WhatPassesNoCheckpointGoesToTheCallThatWritesIt) {
  begin_call(kAlice, SYS_umount2);
  write_item(kAlice, IOPRO_DETAIL_GROUP_HEADER, 128, IOPRO_USE_WRITE_UNLOGGED);
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_FILLED, iopro_item{kDisk, 0, kLogBuffer, 8});
  write_log();
  leave(kAlice);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(1, 4096)));
  EXPECT_THAT(bytes_by_call(IoClass::journal), ElementsAre(Pair(1, 4096)));
  EXPECT_THAT(rows.commits, IsEmpty());
}

TEST_F(Xfs, ALogBufferThatWasFilledBeforeTheRecordingHasNoOwner) {
  write_log();
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "before-recording", 4096}));
}

TEST_F(Xfs, OnlyAChangedItemThatIsNotForgottenIsStillDirty) {
  call_with_item(kAlice, IOPRO_ITEM_NOTED, 1);
  call_with_item(kAlice, IOPRO_ITEM_CHANGED, 2, 5);
  call_with_item(kAlice, IOPRO_ITEM_CHANGED, 3, 5);
  call_with_item(kAlice, IOPRO_ITEM_FORGOTTEN, 3);
  link();
  EXPECT_EQ(rows.summary.stat("metadata_still_dirty"), 1);
}

TEST_F(Xfs, AJbd2TransactionOfTheSameNumberOnTheSameDeviceIsAnotherCommit) {
  begin_write(kAlice);
  log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_BITMAP, iopro_change{kDisk, 16, 5, 1});
  leave(kAlice);
  call_with_item(kBob, IOPRO_ITEM_JOINED, 0, 5);
  push(5);
  write_log();
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{2, "commit", 4096}));
}

TEST_F(Xfs, ALogBufferIsSharedByItsCheckpointsInProportion) {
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

}  // namespace
}  // namespace iopro::test
