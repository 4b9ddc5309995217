// Files, their paths, and the names that they have at the end.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Names : public Linking {
 protected:
  Names() { log.add(IOPRO_EV_NAME, 0, iopro_name{0, kNewName, kFolderName}, "new"); }

  void operate(iopro_op op, iopro_subject file, std::uint32_t other_name = 0, int result = 0) {
    begin_call(kAlice, SYS_renameat2);
    log.add(IOPRO_EV_VFS, op, iopro_enter{file});
    if (other_name != 0)
      log.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_OTHER, iopro_subject{1, other_name, 0});
    leave(kAlice, result);
  }

  static constexpr std::uint32_t kNewName = 20;
};

TEST_F(Names, ARenameChangesTheFinalPathButNotThatOfEarlierCalls) {
  write(kAlice, 0, 1);
  operate(IOPRO_OP_RENAME, kFile, kNewName);
  link();
  EXPECT_EQ(path(call(1).target.path), "/db/log");
  EXPECT_EQ(final_path(call(1).target.file), "/db/new");
}

TEST_F(Names, ANameThatMovesGivesNewPathsToItselfAndToAllBeneathIt) {
  operate(IOPRO_OP_STAT, kFile);
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, kFile.name, kFolderName}, "moved");
  operate(IOPRO_OP_STAT, kFile);
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, kFolderName, 1}, "folder");
  operate(IOPRO_OP_STAT, add_file(8, "sibling"));
  operate(IOPRO_OP_STAT, kFile);
  link();
  EXPECT_EQ(path(call(2).target.path), "/db/moved");
  EXPECT_EQ(path(call(3).target.path), "/folder/sibling");
  EXPECT_EQ(path(call(4).target.path), "/folder/moved");
}

TEST_F(Names, AFailedRenameChangesNothing) {
  operate(IOPRO_OP_RENAME, kFile, kNewName, -EACCES);
  link();
  EXPECT_EQ(final_path(call(1).target.file), "/db/log");
}

TEST_F(Names, ALinkAloneLeavesTheOlderName) {
  operate(IOPRO_OP_LINK, kFile, kNewName);
  link();
  EXPECT_EQ(final_path(call(1).target.file), "/db/log");
}

TEST_F(Names, ALinkTakesOverWhenTheOlderNameIsRemoved) {
  operate(IOPRO_OP_LINK, kFile, kNewName);
  operate(IOPRO_OP_UNLINK, kFile);
  link();
  EXPECT_EQ(final_path(call(1).target.file), "/db/new");
}

TEST_F(Names, ALinkNamesATemporaryFile) {
  operate(IOPRO_OP_LINK, add_file(8, "#8"), kNewName);
  link();
  EXPECT_EQ(final_path(call(1).target.file), "/db/new");
}

TEST_F(Names, AFolderRenameMovesOnlyTheFilesThatWereInItThen) {
  log.add(IOPRO_EV_INODE, 0, iopro_inode{22, kDisk, 2, 0, 1, kFolderName, 040755, 12, "ext4"});
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 21, 1}, "old");
  write(kAlice, 0, 1);
  operate(IOPRO_OP_RENAME, {1, kFolderName, 22}, 21);
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 23, 1}, "db");
  operate(IOPRO_OP_STAT, add_file(8, "later", 23));
  link();
  EXPECT_EQ(final_path(call(1).target.file), "/old/log");
  EXPECT_EQ(final_path(call(3).target.file), "/db/later");
}

TEST_F(Names, TheLowerFileFollowsTheRenameOfTheOverlaysFile) {
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 21, 1}, "upper");
  const iopro_subject lower = add_file(8, "log", 21);
  begin_write(kAlice);
  log.add(IOPRO_EV_VFS, IOPRO_OP_WRITE, iopro_enter{lower, 0, 4096});
  leave(kAlice);
  operate(IOPRO_OP_RENAME, kFile, kNewName);
  link();
  EXPECT_EQ(path(call(1).other_path), "/upper/log");
  EXPECT_EQ(final_path(rows.catalog.files[call(1).target.file].lower), "/upper/new");
}

TEST_F(Names, AFileOutlivesItsInodeButNotItsGeneration) {
  std::uint32_t id = 50;
  for (const std::uint32_t generation : {1, 1, 2}) {
    log.add(IOPRO_EV_INODE, 0, iopro_inode{++id, kDisk, 99, 0, generation, 3, 0100644, 12, "ext4"});
    operate(IOPRO_OP_STAT, {1, 3, id});
    step(IOPRO_EV_GONE, id, IOPRO_GONE_INODE);
  }
  link();
  EXPECT_EQ(call(1).target.file, call(2).target.file);
  EXPECT_NE(call(2).target.file, call(3).target.file);
}

TEST_F(Names, APathGoesThroughTheMountThatTheCallUsed) {
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 21, 1}, "mnt");
  log.add(IOPRO_EV_MOUNT, 0, iopro_mount{2, 1, 21, kFolderName});
  operate(IOPRO_OP_STAT, {2, 3, 7});
  operate(IOPRO_OP_STAT, kFile);
  link();
  EXPECT_EQ(path(call(1).target.path), "/mnt/log");
  EXPECT_EQ(path(call(2).target.path), "/db/log");
}

TEST_F(Names, MetadataThatIsChangedBeforeThereIsAnInodeGoesToTheNewFile) {
  begin_call(kAlice, SYS_openat);
  log.add(IOPRO_EV_VFS, IOPRO_OP_CREATE, iopro_enter{{1, kNewName, 0}});
  log.add(IOPRO_EV_ITEM, IOPRO_ITEM_CHANGED, iopro_item{kDisk, 0, 4});
  log.add(IOPRO_EV_INODE, 0, iopro_inode{8, kDisk, 555, 0, 1, kNewName, 0100644, 12, "f2fs"});
  log.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_CREATED, iopro_subject{1, kNewName, 8});
  leave(kAlice, 3);
  write_item(kFlusher, IOPRO_DETAIL_NODE, 4, IOPRO_USE_WRITE);
  link();
  EXPECT_EQ(rows.catalog.files[rows.causes.at(0).charge.target.file].inode, 555);
  EXPECT_EQ(rows.causes.at(0).charge.target, call(1).target);
}

TEST_F(Names, AFileFollowsTheFolderThatIsExchangedAboveIt) {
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

TEST_F(Names, RenamingAFolderChangesThePathsOfLaterCallsOnly) {
  write(kAlice, 0, 1);
  log.after(10).add(IOPRO_EV_NAME, 0, iopro_name{0, 2, 1}, "old");
  write(kAlice, 1, 1);
  link();
  EXPECT_EQ(rows.catalog.paths[rows.calls[0].target.path], "/db/log");
  EXPECT_EQ(rows.catalog.paths[rows.calls[1].target.path], "/old/log");
  EXPECT_EQ(rows.calls[0].target.file, rows.calls[1].target.file);
  EXPECT_EQ(rows.catalog.texts[rows.calls[0].type], "pwrite64");
}

}  // namespace
}  // namespace iopro::test
