// Bios and requests: merges, splits, clones, flushes and stacked devices.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Block : public Linking {
 protected:
  // One call writes page `page` of the file, and the flusher submits it as a bio.
  void submit_page(std::uint32_t tid, std::uint64_t page, std::uint32_t device = kDisk) {
    write(tid, page * 4096, 4096);
    declare_writeback(page * 4096, 4096);
    log.after(10).add(IOPRO_EV_BIO, 0,
                      iopro_bio{last_bio, device, 800 + page * 8, 4096, kReqWrite});
  }
};

TEST_F(Block, TheBiosOfADirectWriteTakeItsBytesInOrder) {
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 65536, 12288);
  for (const std::uint32_t size : {4096, 8192}) {
    log.add(IOPRO_EV_BIO, IOPRO_BIO_NEXT_DIRECT,
            iopro_bio{++last_bio, kDisk, size, size, kReqWrite});
    complete(last_bio);
  }
  leave(kAlice, 12288);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "direct", 4096}, Charged{1, "direct", 8192}));
  EXPECT_EQ(rows.causes.at(1).file_offset, 65536 + 4096);
}

TEST_F(Block, MergesKeepTheOrderOfTheSectors) {
  for (const std::uint64_t page : {1, 2, 0, 3}) submit_page(kAlice, page);
  step(IOPRO_EV_BIO_REQUEST, 1);
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_BACK, iopro_pair{1, 2});
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_FRONT, iopro_pair{1, 3});
  step(IOPRO_EV_BIO_REQUEST, 4);
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_REQUEST, iopro_pair{1, 4});
  run_request(1);
  link();
  ASSERT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.requests[0].extent.lba, Sector{800});
  EXPECT_THAT(charges(), ElementsAre(Charged{3, "writeback", 4096}, Charged{1, "writeback", 4096},
                                     Charged{2, "writeback", 4096}, Charged{4, "writeback", 4096}));
}

TEST_F(Block, OneFlushServesAllEmptyFlushesThatWaitAndOnlyItHasARow) {
  for (const std::uint32_t tid : {kAlice, kBob}) {
    begin_fsync(tid);
    submit(tid, 0, kReqWrite | kReqPreflush);
    step(IOPRO_EV_BIO_REQUEST, tid);
  }
  run_flush({kAlice, kBob});
  for (const std::uint32_t tid : {kAlice, kBob}) {
    step(IOPRO_EV_REQUEST_END, tid);
    step(IOPRO_EV_BIO_END, tid);
    leave(tid);
  }
  link();
  EXPECT_EQ(rows.requests.size(), 1);
  EXPECT_EQ(rows.request_bios.size(), 2);
  EXPECT_THAT(flush_links(), ElementsAre(Pair(1, "requester"), Pair(2, "requester")));
}

TEST_F(Block, ASplitCutsThroughAWritersBytes) {
  write(kAlice, 0, 6144);
  write(kBob, 6144, 2048);
  declare_writeback(0, 8192);
  submit(1, 8192, kReqWrite);
  log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_SPLIT, iopro_bio_link{2, 1, 4096});
  submit(1, 4096, kReqWrite, 808);
  complete(2);
  complete(1);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{1, "writeback", 2048},
                                     Charged{2, "writeback", 2048}));
  EXPECT_EQ(rows.causes.at(1).file_offset, 4096);
}

TEST_F(Block, EachMirrorsCloneIsChargedInFull) {
  submit_page(kAlice, 0, kMapper);
  for (const std::uint32_t clone : {2, 3}) {
    log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE, iopro_bio_link{clone, 1, 800});
    submit(clone, 4096, kReqWrite, 5000 * clone);
    complete(clone);
  }
  step(IOPRO_EV_BIO_END, 1);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{1, "writeback", 4096}));
}

TEST_F(Block, ACloneOfARequestKeepsItsCauses) {
  submit_page(kAlice, 0, kMapper);
  step(IOPRO_EV_BIO_REQUEST, 1);
  log.add(IOPRO_EV_REQUEST, 0, iopro_request{2, kDisk, 800, 4096, kReqWrite, 1});
  run_request(2);
  step(IOPRO_EV_REQUEST_END, 1);
  link();
  ASSERT_EQ(rows.causes.size(), 2);
  EXPECT_EQ(rows.catalog.devices[rows.causes[0].device].name, "nvme0n1");
  EXPECT_EQ(rows.causes[0].charge, rows.causes[1].charge);
}

TEST_F(Block, BeneathALoopDeviceBytesKeepTheInnerWriterFileAndOffset) {
  constexpr std::uint32_t kLoop = 7 << 20;
  log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS | IOPRO_DEVICE_STACKED,
          iopro_device{0, kLoop, kLoop}, "loop0");
  add_file(8, "image");
  submit_page(kAlice, 3, kLoop);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_ISSUE, 1);
  begin_work(kCommitter, IOPRO_WORK_REQUEST, {1, 409'600, 4096});
  log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{8, 409'600, 4096});
  pop(kCommitter);
  step(IOPRO_EV_REQUEST_END, 1);
  step(IOPRO_EV_BIO_END, 1);
  as(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                   iopro_file_part{++last_bio, 8, 409'600, 4096});
  transfer(4096);
  link();
  ASSERT_EQ(rows.causes.size(), 2);
  const Cause& beneath = rows.causes[1];
  EXPECT_TRUE(rows.catalog.devices[beneath.device].leaf);
  EXPECT_EQ(beneath.charge.call, CallId{1});
  EXPECT_EQ(path(beneath.charge.target.path), "/db/log");
  EXPECT_EQ(beneath.file_offset, 3 * 4096);
}

TEST_F(Block, APartitionsSectorsCountFromItsDisksStart) {
  log.add(IOPRO_EV_DEVICE, 0, iopro_device{0, kDisk + 1, kDisk, 2048}, "nvme0n1p1");
  submit_page(kAlice, 0, kDisk + 1);
  complete(1);
  link();
  EXPECT_EQ(rows.bios.at(0).volume_lba, Sector{800});
  EXPECT_EQ(rows.requests.at(0).extent.lba, Sector{2848});
  EXPECT_EQ(rows.catalog.devices[rows.requests.at(0).extent.device].name, "nvme0n1");
}

TEST_F(Block, OnADiskWithoutRequestsTheBioHasTheCauses) {
  constexpr std::uint32_t kRam = 1 << 20;
  log.add(IOPRO_EV_DEVICE, 0, iopro_device{0, kRam, kRam}, "ram0");
  submit_page(kAlice, 0, kRam);
  step(IOPRO_EV_BIO_END, 1);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}));
  EXPECT_THAT(rows.requests, IsEmpty());
}

TEST_F(Block, TheUndeclaredFrontOfABioIsUnknownAndCounted) {
  write(kAlice, 4096, 4096);
  declare_writeback(4096, 4096);
  transfer(8192);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "unknown", 4096}, Charged{1, "writeback", 4096}));
  EXPECT_EQ(rows.summary.stat("misdeclared_bios"), 1);
}

TEST_F(Block, ADiscardAndAPassthroughCommandGoToTheirCall) {
  constexpr std::uint32_t kDriverIn = 34;
  begin_call(kAlice, SYS_ioctl);
  submit(1, 65536, kReqDiscard);
  complete(1);
  log.add(IOPRO_EV_REQUEST, 0, iopro_request{2, kDisk, 0, 512, kDriverIn});
  run_request(2);
  leave(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "direct", 65536}, Charged{1, "direct", 512}));
}

TEST_F(Block, LazyInitAndSwapAreTheKernels) {
  constexpr std::uint32_t kWriteZeroes = 9;
  begin_work(kFlusher, IOPRO_WORK_KERNEL, {IOPRO_DETAIL_INODE_TABLE});
  submit(++last_bio, 8192, kWriteZeroes);
  complete(last_bio);
  pop(kFlusher);
  begin_write(kAlice);
  log.add(IOPRO_EV_FILE_PART, IOPRO_PART_SWAP, iopro_file_part{++last_bio, 0, 0, 4096});
  transfer(4096);
  leave(kAlice);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "kernel", 8192}, Charged{0, "kernel", 4096}));
  EXPECT_EQ(name(rows.causes.at(0).charge.detail), "inode table");
  EXPECT_EQ(name(rows.causes.at(1).charge.detail), "swap");
}

TEST_F(Block, ABioThatItsFileSystemDoesNotDeclareIsUnknownEvenInsideACall) {
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 4096);
  submit(1, 4096, kReqWrite);
  complete(1);
  leave(kAlice, 4096);
  link();
  ASSERT_EQ(rows.causes.size(), 1);
  EXPECT_EQ(rows.causes[0].charge.via, Via::unknown);
  EXPECT_EQ(rows.causes[0].charge.call, CallId::none);
}

TEST_F(Block, SplitsAndClonesCarryTheirPartOfTheCauses) {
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

TEST_F(Block, ACompletionBeforeItsIssueIsCountedAndGivesNoNegativeTime) {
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

TEST_F(Block, ALostCompletionIsNotTakenFromALaterRequestOfTheSameSector) {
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

TEST_F(Block, BytesThatJoinARequestUnseenCountAsUnknown) {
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

TEST_F(Block, ARefusedRequestHasNoRow) {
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

TEST_F(Block, ABioThatFailsOverCountsOnceAndItsPathsStayLeaves) {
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

TEST_F(Block, AZoneAppendMovesToWhereItWasPut) {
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
