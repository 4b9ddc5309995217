// ext4's metadata blocks, commits and fast commits.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Jbd2 : public Linking {
 protected:
  void change_block(std::uint64_t sector, std::uint32_t transaction, std::uint32_t journalled = 1) {
    log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_BITMAP,
            iopro_change{kDisk, sector, transaction, journalled});
  }
  void call_that_changes(std::uint32_t tid, std::uint64_t sector, std::uint32_t transaction,
                         std::uint32_t journalled = 1) {
    begin_write(tid);
    change_block(sector, transaction, journalled);
    leave(tid);
  }
  void call_that_queues_for_fast_commit(std::uint32_t tid) {
    begin_write(tid);
    log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_FAST_COMMIT, iopro_change{kDisk, 0, 9, 1});
    leave(tid);
  }
  void write_journal(std::uint32_t tid, iopro_detail detail, std::uint32_t transaction,
                     std::uint64_t home = 0) {
    as(tid).add(IOPRO_EV_JOURNAL_PART, detail,
                iopro_journal_part{++last_bio, 4096, {kDisk, transaction}, home});
    transfer(4096);
  }
  void begin_commit(std::uint32_t transaction) {
    begin_work(kCommitter, IOPRO_WORK_COMMIT, {kDisk, transaction});
  }
  void commit(std::uint32_t transaction) {
    begin_commit(transaction);
    write_journal(kCommitter, IOPRO_DETAIL_COMMIT, transaction);
    pop(kCommitter);
  }
  void fsync_by_fast_commit(std::uint32_t tid) {
    begin_fsync(tid);
    begin_work(tid, IOPRO_WORK_FAST_COMMIT, {kDisk, 9});
    write_journal(tid, IOPRO_DETAIL_FAST_COMMIT, 9);
    leave(tid);
  }
  void write_home(std::uint64_t sector) {
    as(kFlusher).add(IOPRO_EV_META_PART, 0, iopro_meta_part{++last_bio, 4096});
    transfer(4096, kReqWrite, sector);
  }
};

TEST_F(Jbd2, ACopyGoesToItsBlocksChangersAndTheCommitBlockToAll) {
  call_that_changes(kAlice, 16, 9);
  call_that_changes(kBob, 24, 9);
  begin_commit(9);
  write_journal(kCommitter, IOPRO_DETAIL_NONE, 9, 24);
  write_journal(kCommitter, IOPRO_DETAIL_COMMIT, 9);
  pop(kCommitter);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{2, "commit", 4096}, Charged{1, "commit", 2048},
                                     Charged{2, "commit", 2048}));
  EXPECT_EQ(name(rows.causes.at(0).charge.detail), "bitmap");
  EXPECT_EQ(rows.commits.at(0).bytes, 8192);
  EXPECT_EQ(rows.summary.stat("metadata_still_dirty"), 2);
}

TEST_F(Jbd2, ABlockInTwoTransactionsHasACopyForEachAndGoesHomeForBoth) {
  call_that_changes(kAlice, 16, 9);
  begin_commit(9);
  call_that_changes(kBob, 16, 10);
  write_journal(kCommitter, IOPRO_DETAIL_NONE, 9, 16);
  pop(kCommitter);
  begin_commit(10);
  write_journal(kCommitter, IOPRO_DETAIL_NONE, 10, 16);
  pop(kCommitter);
  write_home(16);
  link();
  EXPECT_THAT(charges(),
              ElementsAre(Charged{1, "commit", 4096}, Charged{2, "commit", 4096},
                          Charged{1, "checkpoint", 2048}, Charged{2, "checkpoint", 2048}));
  EXPECT_EQ(rows.summary.stat("metadata_still_dirty"), 0);
}

TEST_F(Jbd2, WithoutAJournalABlockThatIsWrittenAgainGoesToItsLastChanger) {
  call_that_changes(kAlice, 16, 0, 0);
  call_that_changes(kBob, 16, 0, 0);
  write_home(16);
  write_home(16);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 2048}, Charged{2, "writeback", 2048},
                                     Charged{2, "writeback", 4096}));
  EXPECT_THAT(rows.commits, IsEmpty());
}

TEST_F(Jbd2, AFreedBlockForgetsItsChangers) {
  call_that_changes(kAlice, 16, 9);
  commit(9);
  log.add(IOPRO_EV_FORGET_BLOCK, 0, iopro_change{kDisk, 16});
  call_that_changes(kBob, 16, 10);
  commit(10);
  write_home(16);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(2, 4096)));
}

TEST_F(Jbd2, ACommitsReasonIsThatOfWhoeverWantedItFirst) {
  const auto want = [&](iopro_op op, std::uint32_t transaction, unsigned overdue) {
    enter(kAlice, SYS_fsync, op, 0, 0);
    log.add(IOPRO_EV_COMMIT_WANTED, overdue, iopro_transaction{kDisk, transaction});
    leave(kAlice);
  };
  commit(1);
  want(IOPRO_OP_WRITE, 2, 1);
  want(IOPRO_OP_FSYNC, 2, 0);
  commit(2);
  want(IOPRO_OP_WRITE, 3, 0);
  commit(3);
  want(IOPRO_OP_FSYNC, 4, 1);
  commit(4);
  link();
  std::vector<std::pair<std::string_view, std::int64_t>> reasons;
  for (const Commit& row : rows.commits) reasons.emplace_back(name(row.reason), raw(row.trigger));
  EXPECT_THAT(reasons,
              ElementsAre(Pair("timer", 0), Pair("timer", 0), Pair("forced", 3), Pair("sync", 4)));
}

TEST_F(Jbd2, ACommitsFlushServesItsWaitersButNotThoseThatItIsInTheWayOf) {
  call_that_changes(kAlice, 16, 9);
  begin_fsync(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_COMMIT, {kDisk, 9});
  begin_write(kBob);
  begin_wait(kBob, IOPRO_WAIT_TRANSACTION, {kDisk, 9});
  begin_commit(9);
  flush();
  pop(kCommitter);
  leave(kAlice);
  leave(kBob);
  link();
  EXPECT_THAT(flush_links(), ElementsAre(Pair(1, "bystander"), Pair(2, "requester")));
  ASSERT_EQ(rows.waits.size(), 2);
  for (const Wait& wait : rows.waits) EXPECT_EQ(wait.commit, rows.commits.at(0).id);
}

TEST_F(Jbd2, TheFlushOfACommitThatNoCallAskedForIsTheKernels) {
  call_that_changes(kAlice, 16, 9);
  begin_commit(9);
  flush();
  pop(kCommitter);
  link();
  EXPECT_THAT(flush_links(), ElementsAre(Pair(0, "requester"), Pair(1, "bystander")));
  EXPECT_EQ(tid_of(rows.causes.at(0).charge.actor), kCommitter);
}

TEST_F(Jbd2, OnlyTheFirstTwoTransactionsCanBeFromBeforeTheRecording) {
  for (const std::uint32_t transaction : {0xffffffffU, 0U, 1U}) commit(transaction);
  link();
  EXPECT_THAT(charges(),
              ElementsAre(Charged{0, "before-recording", 4096},
                          Charged{0, "before-recording", 4096}, Charged{0, "unknown", 4096}));
}

TEST_F(Jbd2, AllocationAndConversionAtWritebackGoToTheWritersOfTheRange) {
  write(kAlice, 0, 4096);
  write(kBob, 4096, 4096);
  begin_work(kFlusher, IOPRO_WORK_ALLOCATE_UNWRITTEN, {7, 4096, 4096});
  change_block(16, 9);
  pop(kFlusher);
  write_back(0, 8192);
  commit(9);
  begin_work(kFlusher, IOPRO_WORK_CONVERT, {7, 4096, 4096});
  change_block(16, 10);
  pop(kFlusher);
  commit(10);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::journal), ElementsAre(Pair(2, 8192)));
}

TEST_F(Jbd2, ACallThatCheckpointsIsChargedTheSuperblockAndTheFlush) {
  begin_write(kAlice);
  begin_work(kAlice, IOPRO_WORK_CHECKPOINT, {kDisk});
  flush();
  write_journal(kAlice, IOPRO_DETAIL_JOURNAL_SUPERBLOCK, 9);
  leave(kAlice);
  link();
  ASSERT_EQ(rows.causes.size(), 2);
  for (const Cause& cause : rows.causes) {
    EXPECT_EQ(cause.charge.call, CallId{1});
    EXPECT_EQ(cause.charge.io_class, IoClass::journal);
    EXPECT_EQ(cause.charge.via, Via::checkpoint);
  }
  EXPECT_THAT(rows.commits, IsEmpty());
}

TEST_F(Jbd2, AFastCommitGoesToTheCallsThatQueuedForIt) {
  call_that_queues_for_fast_commit(kAlice);
  call_that_queues_for_fast_commit(kBob);
  fsync_by_fast_commit(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 2048}, Charged{2, "commit", 2048}));
  ASSERT_EQ(rows.commits.size(), 1);
  EXPECT_EQ(rows.commits[0].reason, CommitReason::fast);
  EXPECT_EQ(rows.commits[0].trigger, CallId{3});
  EXPECT_EQ(rows.commits[0].transaction, 9);
  EXPECT_EQ(rows.commits[0].bytes, 4096);
}

TEST_F(Jbd2, AFullCommitLeavesNothingQueuedSoTheNextFastCommitIsItsCommitters) {
  call_that_queues_for_fast_commit(kBob);
  begin_commit(8);
  pop(kCommitter);
  fsync_by_fast_commit(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{2, "commit", 4096}));
}

TEST_F(Jbd2, AFastCommitThatWritesNothingHasNoRow) {
  begin_fsync(kAlice);
  begin_work(kAlice, IOPRO_WORK_FAST_COMMIT, {kDisk, 9});
  leave(kAlice);
  link();
  EXPECT_THAT(rows.commits, IsEmpty());
}

TEST_F(Jbd2, AFastCommitsFlushServesThoseWhoWaitForIt) {
  call_that_queues_for_fast_commit(kBob);
  begin_fsync(kAlice);
  begin_work(kAlice, IOPRO_WORK_FAST_COMMIT, {kDisk, 9});
  begin_fsync(kBob);
  begin_wait(kBob, IOPRO_WAIT_FAST_COMMIT, {kDisk, 9});
  as(kAlice);
  flush();
  leave(kAlice);
  leave(kBob);
  link();
  EXPECT_THAT(flush_links(),
              ElementsAre(Pair(1, "bystander"), Pair(2, "requester"), Pair(3, "requester")));
}

// Two threads and three files take turns, in a transaction with more calls than are kept.
TEST_F(Jbd2, ThreadsAndFilesThatTakeTurnsShareABlockFairly) {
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

TEST_F(Jbd2, WhoeverCameFirstToABlockGetsNoMoreOfIt) {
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

TEST_F(Jbd2, OnlyABlocksFirstWriteCanBeFromBeforeTheRecording) {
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

TEST_F(Jbd2, AnFsyncWaitsForACommitThatOthersFilled) {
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

}  // namespace
}  // namespace iopro::test
