// Btrfs's tree blocks, transactions, log, compression, mirrors, upkeep and subvolumes.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

constexpr std::uint32_t kPool = 34;
constexpr std::uint32_t kRunning = 9;  // the transaction
constexpr std::uint64_t kLeaf = 1 << 20, kOtherLeaf = 2 << 20;

class Btrfs : public Linking {
 protected:
  Btrfs() {
    log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_STACKED | IOPRO_DEVICE_POOL,
            iopro_device{0, kPool, kPool}, "btrfs-nvme0n1");
    log.add(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{kPool, kDisk});
  }

  void touch(std::uint32_t tid, std::uint64_t block,
             iopro_item_action action = IOPRO_ITEM_TREE_CHANGED) {
    as(tid).add(IOPRO_EV_ITEM, action, iopro_item{kPool, 0, block, kRunning});
  }
  void call_that_changes(std::uint32_t tid, std::uint64_t block,
                         iopro_item_action action = IOPRO_ITEM_TREE_CHANGED) {
    begin_write(tid);
    touch(tid, block, action);
    leave(tid);
  }
  void begin_commit(std::uint32_t tid) {
    begin_work(tid, IOPRO_WORK_TREE_COMMIT, {kPool, kRunning});
  }
  void declare_block(std::uint32_t tid, iopro_detail detail, std::uint64_t block,
                     iopro_item_use use = IOPRO_USE_WRITE_TREE) {
    as(tid).add(IOPRO_EV_ITEM_PART, detail,
                iopro_item_part{++last_bio, 4096, {kPool, 0, block, use}});
  }
  void write_block(std::uint32_t tid, std::uint64_t block,
                   iopro_detail detail = IOPRO_DETAIL_SUBVOLUME_TREE) {
    declare_block(tid, detail, block);
    transfer(4096);
  }
  void write_superblock(std::uint32_t tid) {
    declare_block(tid, IOPRO_DETAIL_SUPERBLOCK, 0, IOPRO_USE_WRITE_SUPERBLOCK);
    transfer(4096);
  }
  void finish_extent(std::uint32_t size) {
    begin_work(kFlusher, IOPRO_WORK_CONVERT, {7, 0, size});
    touch(kFlusher, kLeaf);
    pop(kFlusher);
  }
};

TEST_F(Btrfs, ABlockGoesToItsChangersAndTheRestOfACommitToItsMembers) {
  call_that_changes(kAlice, kLeaf);
  call_that_changes(kBob, kOtherLeaf);
  begin_fsync(kBob);
  begin_commit(kBob);
  touch(kBob, kLeaf);
  touch(kBob, 3 << 20);
  write_block(kBob, kLeaf);
  write_block(kBob, 3 << 20, IOPRO_DETAIL_EXTENT_TREE);
  flush();
  write_superblock(kBob);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 4096}, Charged{1, "commit", 2048},
                                     Charged{2, "commit", 2048}, Charged{1, "commit", 2048},
                                     Charged{2, "commit", 2048}));
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(1, 8192), Pair(2, 4096)));
  EXPECT_THAT(flush_links(),
              ElementsAre(Pair(1, "bystander"), Pair(2, "bystander"), Pair(3, "requester")));
  ASSERT_EQ(rows.commits.size(), 1);
  EXPECT_EQ(rows.commits[0].transaction, kRunning);
  EXPECT_EQ(rows.commits[0].bytes, 3 * 4096);
  EXPECT_EQ(rows.commits[0].reason, CommitReason::sync);
  EXPECT_EQ(rows.commits[0].trigger, CallId{3});
}

TEST_F(Btrfs, WhatAKernelThreadChangesGoesToTheMembersAlsoOutsideACommit) {
  call_that_changes(kAlice, kLeaf);
  touch(kFlusher, kOtherLeaf);
  write_block(kFlusher, kOtherLeaf);
  write_block(kFlusher, 3 << 20);
  link();
  EXPECT_THAT(charges(),
              ElementsAre(Charged{1, "writeback", 4096}, Charged{0, "before-recording", 4096}));
}

TEST_F(Btrfs, ADelayedInodeTakesItsChangerIntoTheBlock) {
  constexpr std::uint64_t kInode = IOPRO_ITEM_DELAYED(5, 257);
  call_that_changes(kAlice, kInode, IOPRO_ITEM_CHANGED);
  call_that_changes(kBob, kOtherLeaf);
  begin_commit(kCommitter);
  begin_work(kCommitter, IOPRO_WORK_ITEM, {kPool, kInode});
  touch(kCommitter, kLeaf);
  pop(kCommitter);
  write_block(kCommitter, kLeaf);
  pop(kCommitter);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 4096}));
}

TEST_F(Btrfs, ABlockThatIsBegunAnewHasNoneOfItsOldOwners) {
  call_that_changes(kAlice, kLeaf);
  call_that_changes(kAlice, kOtherLeaf);
  touch(kFlusher, kLeaf, IOPRO_ITEM_TREE_CLEARED);
  touch(kFlusher, kOtherLeaf, IOPRO_ITEM_TREE_CLEARED);
  call_that_changes(kBob, kLeaf);
  write_block(kFlusher, kLeaf);
  write_block(kFlusher, kOtherLeaf);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{3, "writeback", 4096}, Charged{2, "writeback", 4096}));
}

TEST_F(Btrfs, ASyncOfTheLogGoesToTheFsyncsThatItIsFor) {
  call_that_changes(kAlice, kOtherLeaf);
  begin_fsync(kAlice);
  touch(kAlice, kLeaf, IOPRO_ITEM_LOG_CHANGED);
  begin_work(kAlice, IOPRO_WORK_LOG_SYNC, {kPool});
  begin_wait(kAlice, IOPRO_WAIT_LOG_FORCE, {kPool});
  begin_fsync(kBob);
  begin_work(kBob, IOPRO_WORK_LOG_SYNC, {kPool});
  write_block(kBob, kLeaf, IOPRO_DETAIL_LOG_TREE);
  flush();
  write_superblock(kBob);
  leave(kBob);
  leave(kAlice);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::journal), ElementsAre(Pair(2, 4096), Pair(3, 0)));
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(2, 2048), Pair(3, 2048)));
  EXPECT_THAT(flush_links(), ElementsAre(Pair(2, "requester"), Pair(3, "requester")));
  EXPECT_THAT(rows.commits, IsEmpty());
  EXPECT_EQ(time_in(2, Layer::device), 30);
}

TEST_F(Btrfs, ALogBlockOfAnEarlierTransactionHasNoShareInASync) {
  begin_fsync(kAlice);
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_LOG_CHANGED, iopro_item{kPool, 0, kLeaf, kRunning - 1});
  write_block(kAlice, kLeaf, IOPRO_DETAIL_LOG_TREE);
  leave(kAlice);
  begin_fsync(kBob);
  touch(kBob, kOtherLeaf, IOPRO_ITEM_LOG_CHANGED);
  begin_work(kBob, IOPRO_WORK_LOG_SYNC, {kPool});
  write_block(kBob, kOtherLeaf, IOPRO_DETAIL_LOG_TREE);
  write_superblock(kBob);
  leave(kBob);
  link();
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(2, 4096)));
}

TEST_F(Btrfs, TheCommitterAndThoseWhoWaitForItAreTiedToTheCommit) {
  call_that_changes(kAlice, kLeaf);
  begin_write(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_TRANSACTION, {kPool, kRunning});
  begin_fsync(kBob);
  begin_commit(kBob);
  declare_block(kBob, IOPRO_DETAIL_SUBVOLUME_TREE, kLeaf);
  submit(last_bio, 4096, kReqWrite);
  begin_wait(kBob, IOPRO_WAIT_BUFFER, {kPool, 0, IOPRO_NO_SIZE});
  complete(last_bio, 5000);
  leave(kBob);
  leave(kAlice);
  link();
  std::map<std::int64_t, std::string_view> waits;
  for (const Wait& wait : rows.waits) {
    if (wait.commit == rows.commits.at(0).id) waits[raw(wait.call)] = name(wait.kind);
  }
  EXPECT_THAT(waits, ElementsAre(Pair(2, "transaction"), Pair(3, "commit")));
  EXPECT_EQ(time_in(2, Layer::device), 5000);
  EXPECT_EQ(time_in(3, Layer::device), 5000);
}

TEST_F(Btrfs, AWaitForATreeBlockFindsItsReadByTheLogicalAddress) {
  begin_write(kAlice);
  declare_block(kAlice, IOPRO_DETAIL_CHECKSUM_TREE, kLeaf, IOPRO_USE_READ);
  submit(last_bio, 4096, 0);
  begin_wait(kAlice, IOPRO_WAIT_BUFFER, {kPool, kLeaf, 4096});
  complete(last_bio, 5000);
  leave(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "read", 4096}));
  EXPECT_EQ(time_in(1, Layer::device), 5000);
}

TEST_F(Btrfs, CompressedBytesAreSharedAsTheWrittenOnesWere) {
  write(kAlice, 0, 3 << 15);
  write(kBob, 3 << 15, 1 << 15);
  as(kFlusher).add(IOPRO_EV_PACKED_PART, IOPRO_PART_WRITEBACK,
                   iopro_packed_part{{++last_bio, 7, 0, 1 << 17}, 8192});
  step(IOPRO_EV_CONVERTING, last_bio);
  transfer(8192);
  finish_extent(1 << 17);
  write_block(kFlusher, kLeaf);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(1, 6144), Pair(2, 2048)));
  EXPECT_THAT(bytes_by_call(IoClass::metadata), ElementsAre(Pair(1, 2048), Pair(2, 2048)));
  EXPECT_EQ(name(rows.causes.at(0).charge.detail), "compressed");
  EXPECT_EQ(rows.causes.at(0).file_offset, kNone);
}

TEST_F(Btrfs, AWorkerEntersADirectWriteInTheTreeForItsCall) {
  begin_write(kAlice);
  log.add(IOPRO_EV_FILE_PART, IOPRO_PART_DIRECT, iopro_file_part{++last_bio, 7, 0, 4096});
  step(IOPRO_EV_CONVERTING, last_bio);
  transfer(4096);
  leave(kAlice);
  finish_extent(4096);
  write_block(kFlusher, kLeaf);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "direct", 4096}, Charged{1, "writeback", 4096}));
}

TEST_F(Btrfs, EachMirrorsCopyCountsAndBelongsToTheCommit) {
  call_that_changes(kAlice, kLeaf);
  begin_commit(kCommitter);
  declare_block(kCommitter, IOPRO_DETAIL_SUBVOLUME_TREE, kLeaf);
  const std::uint32_t original = last_bio;
  log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE, iopro_bio_link{++last_bio, original});
  transfer(4096);
  submit(original, 4096, kReqWrite, 1600);
  complete(original);
  pop(kCommitter);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "commit", 4096}, Charged{1, "commit", 4096}));
  EXPECT_THAT(rows.causes, testing::Each(testing::Field(
                               &Cause::charge, testing::Field(&Charge::commit, CommitId{1}))));
}

TEST_F(Btrfs, UpkeepIsNamedInAllThatItCauses) {
  begin_call(kAlice, SYS_ioctl);
  begin_work(kAlice, IOPRO_WORK_UPKEEP, {kPool, IOPRO_UPKEEP_BALANCE});
  begin_work(kAlice, IOPRO_WORK_UPKEEP, {kPool, IOPRO_UPKEEP_SNAPSHOT_CLEANING});
  log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_OTHER, iopro_range{7, 0, 4096});
  touch(kAlice, kLeaf);
  leave(kAlice);
  write_back(0, 4096);
  write_block(kFlusher, kLeaf);
  begin_call(kBob, SYS_ioctl);
  begin_work(kBob, IOPRO_WORK_UPKEEP, {kPool, IOPRO_UPKEEP_SCRUB});
  ++last_bio;
  transfer(8192, 0);
  leave(kBob);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "balance", 4096}, Charged{1, "balance", 4096},
                                     Charged{2, "scrub", 8192}));
}

TEST_F(Btrfs, AFileAndItsSnapshotAreTwoFiles) {
  for (const std::uint32_t id : {20, 21}) {
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, id, kFolderName}, id == 20 ? "file" : "snapshot");
    log.add(IOPRO_EV_INODE, 0, iopro_inode{id, kPool, 257, 0, 1, id, 0100644, 12, "btrfs"});
    log.add(IOPRO_EV_SUBVOLUME, 0, iopro_subvolume{id, 236 + id});
    as(kAlice).add(IOPRO_EV_IO_CALL, IOPRO_OP_READ, iopro_io_call{0, SYS_read, 3, {1, id, id}});
    leave(kAlice);
  }
  link();
  EXPECT_EQ(rows.catalog.files[call(1).target.file].subvolume, 256);
  EXPECT_EQ(rows.catalog.files[call(2).target.file].subvolume, 257);
  EXPECT_EQ(final_path(call(1).target.file), "/db/file");
}

}  // namespace
}  // namespace iopro::test
