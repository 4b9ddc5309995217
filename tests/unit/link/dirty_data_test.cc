// Who is charged for buffered and mapped file data.
#include <random>

#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

using DirtyData = Linking;

TEST_F(DirtyData, MappedDataGoesToTheFaultThatMadeItWritable) {
  begin_call(kAlice, IOPRO_CALL_FAULT + 1);
  log.add(IOPRO_EV_FS, IOPRO_OP_MKWRITE, iopro_enter{kFile, 0, 4096});
  log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_FAULT, iopro_range{7, 0, 4096});
  leave(kAlice);
  write_back(0, 4096);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "mmap", 4096}));
}

TEST_F(DirtyData, ARewriteTakesOnlyPagesThatHaveNoWriter) {
  write(kAlice, 0, 4096);
  begin_write(kBob);
  for (const std::uint64_t offset : {0, 4096})
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_REWRITE, iopro_range{7, offset, 4096});
  leave(kBob);
  write_back(0, 8192);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{2, "writeback", 4096}));
}

TEST_F(DirtyData, WhatWasDirtyBeforeTheStartKeepsItsFileButHasNoCall) {
  log.add(IOPRO_EV_INODE, IOPRO_INODE_DIRTY,
          iopro_inode{8, kDisk, 13, 4096, 1, 3, 0100644, 12, "ext4"});
  as(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                   iopro_file_part{++last_bio, 8, 0, 4096});
  transfer(4096);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "before-recording", 4096}));
  EXPECT_EQ(rows.catalog.files[rows.causes.at(0).charge.target.file].inode, 13);
  EXPECT_EQ(rows.summary.stat("bytes_before_recording"), 4096);
}

TEST_F(DirtyData, EvictingAnUnusedInodeAfterItsNameMakesNoFile) {
  step(IOPRO_EV_GONE, 3, IOPRO_GONE_NAME);
  as(kAlice).add(IOPRO_EV_DROP, 0, iopro_range{7, 0, ~std::uint64_t{0}});
  step(IOPRO_EV_GONE, 7, IOPRO_GONE_INODE);
  link();
  EXPECT_EQ(rows.summary.stat("unresolved_paths"), 0);
}

TEST_F(DirtyData, ADeletedFilesDataIsDropped) {
  write(kAlice, 0, 5000);
  step(IOPRO_EV_GONE, 7, IOPRO_GONE_DELETED_INODE);
  link();
  EXPECT_EQ(rows.summary.stat("bytes_dropped_dirty"), 5000);
  EXPECT_EQ(rows.summary.stat("bytes_still_dirty"), 0);
  EXPECT_TRUE(rows.catalog.files[call(1).target.file].deleted);
}

TEST_F(DirtyData, BytesThatAreWrittenTwiceAreDirtyOnce) {
  write(kAlice, 0, 3000);
  write(kBob, 2000, 3000);
  link();
  EXPECT_EQ(rows.summary.stat("bytes_still_dirty"), 5000);
}

TEST_F(DirtyData, TheRestOfABlockIsSharedAmongItsWriters) {
  write(kAlice, 0, 100);
  write(kBob, 100, 996);
  write_back(0, 4096);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(1, 100 + 1500), Pair(2, 996 + 1500)));
  EXPECT_EQ(rows.catalog.paths[rows.causes[0].charge.target.path], "/db/log");
}

TEST_F(DirtyData, OverwrittenCallsKeepTheirLinksBeyondWhatMemoryHolds) {
  constexpr int kWrites = 270'000;
  for (int i = 0; i < kWrites; ++i) write(kAlice, 0, 4096);
  write_back(0, 4096);
  link();
  const auto sums = bytes_by_call();
  ASSERT_EQ(sums.size(), kWrites);
  EXPECT_EQ(sums.at(1), 0);
  EXPECT_EQ(sums.at(kWrites), 4096);
}

TEST_F(DirtyData, EachByteGoesToItsLastWriter) {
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

TEST_F(DirtyData, TruncatedDataIsNeverCharged) {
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

}  // namespace
}  // namespace iopro::test
