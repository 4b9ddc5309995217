// Where a call's time goes.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class CallTime : public Linking {
 protected:
  void submit_direct(std::uint32_t bio) {
    log.add(IOPRO_EV_BIO, IOPRO_BIO_NEXT_DIRECT, iopro_bio{bio, kDisk, 800, 4096, kReqRead});
  }
};

TEST_F(CallTime, EachMomentOfADirectReadGoesToTheDeepestLayerAtWork) {
  enter(kAlice, SYS_pread64, IOPRO_OP_READ, 0, 4096);
  log.after(1).add(IOPRO_EV_FS_SAME, IOPRO_OP_DIRECT_READ);
  log.after(20);
  submit_direct(1);
  step(IOPRO_EV_BIO_REQUEST, 1, 0, 100);
  step(IOPRO_EV_ISSUE, 1, 0, 200);
  step(IOPRO_EV_SEND, 1, IOPRO_DRIVER_NVME, 1000);
  log.add(IOPRO_EV_WAIT_DIRECT);
  step(IOPRO_EV_DONE, 1, IOPRO_DONE(IOPRO_DRIVER_NVME, IOPRO_BY_INTERRUPT), 50'000);
  step(IOPRO_EV_REQUEST_END, 1, 0, 3000);
  step(IOPRO_EV_BIO_END, 1, 0, 0);
  log.after(600'000).add(IOPRO_EV_RETURN, 0, iopro_result{4096});
  link();
  EXPECT_EQ(time_in(1, Layer::vfs), 1);
  EXPECT_EQ(time_in(1, Layer::fs), 20);
  EXPECT_EQ(time_in(1, Layer::block), 100 + 200);
  EXPECT_EQ(time_in(1, Layer::driver), 1000 + 3000);
  EXPECT_EQ(time_in(1, Layer::device), 50'000);
  EXPECT_EQ(time_in(1, Layer::wake), 600'000);
}

TEST_F(CallTime, BehindADriverWithoutHooksTheDevicesTimeIsTheDrivers) {
  enter(kAlice, SYS_pread64, IOPRO_OP_READ, 0, 4096);
  submit_direct(1);
  log.add(IOPRO_EV_WAIT_DIRECT);
  step(IOPRO_EV_BIO_REQUEST, 1);
  step(IOPRO_EV_ISSUE, 1);
  step(IOPRO_EV_REQUEST_END, 1, 0, 5000);
  leave(kAlice);
  link();
  EXPECT_EQ(time_in(1, Layer::driver), 5000);
  EXPECT_EQ(time_in(1, Layer::device), 0);
}

TEST_F(CallTime, AWaitWithNoIoGoesToItsOwnLayer) {
  begin_write(kAlice);
  for (const auto& [kind, time] : {std::pair(IOPRO_WAIT_INODE_LOCK, 100),
                                   {IOPRO_WAIT_THROTTLE, 2000},
                                   {IOPRO_WAIT_JOURNAL_SPACE, 30'000},
                                   {IOPRO_WAIT_TAG, 400'000}}) {
    log.add(IOPRO_EV_WAIT, kind, iopro_range{});
    log.after(time).add(IOPRO_EV_LEAVE, 1);
  }
  log.add(IOPRO_EV_RETURN, 0, iopro_result{});
  link();
  EXPECT_EQ(time_in(1, Layer::vfs), 100);
  EXPECT_EQ(time_in(1, Layer::cache), 2000);
  EXPECT_EQ(time_in(1, Layer::journal), 30'000);
  EXPECT_EQ(time_in(1, Layer::block), 400'000);
}

TEST_F(CallTime, AWaitForPagesCoversOnlyTheRequestsThatHoldThem) {
  write(kBob, 0, 8192);
  begin_fsync(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_FOLIO_WRITEBACK, {7, 4096, 4096});
  for (const std::uint64_t offset : {0, 4096}) {
    declare_writeback(offset, 4096);
    submit(last_bio, 4096, kReqWrite);
    complete(last_bio, offset == 0 ? 900 : 7000);
  }
  leave(kAlice);
  link();
  EXPECT_EQ(time_in(2, Layer::device), 7000);
  // The I/O takes 40 ns outside the device, and all its bytes are another process's.
  EXPECT_EQ(call(2).latency.others, 7000 + 40);
  ASSERT_EQ(rows.waits.size(), 1);
  EXPECT_EQ(rows.waits[0].request, rows.requests.at(1).id);
}

TEST_F(CallTime, ACommitPassesOnTheOrderedDataThatItWaitsFor) {
  write(kBob, 0, 4096);
  begin_fsync(kAlice);
  begin_wait(kAlice, IOPRO_WAIT_COMMIT, {kDisk, 9});
  begin_work(kCommitter, IOPRO_WORK_COMMIT, {kDisk, 9});
  begin_wait(kCommitter, IOPRO_WAIT_FOLIO_WRITEBACK, {7, 0, 4096});
  declare_writeback(0, 4096);
  submit(1, 4096, kReqWrite);
  complete(1, 7000);
  as(kCommitter).add(IOPRO_EV_LEAVE, 2);
  leave(kAlice);
  link();
  EXPECT_EQ(time_in(2, Layer::device), 7000);
}

TEST_F(CallTime, ASyncIsLinkedToARequestThatEndedBeforeItHadToWait) {
  begin_fsync(kAlice);
  flush();
  leave(kAlice);
  link();
  ASSERT_EQ(rows.waits.size(), 1);
  EXPECT_EQ(rows.waits[0].kind, WaitKind::submitted);
  EXPECT_EQ(rows.waits[0].request, rows.requests.at(0).id);
  EXPECT_EQ(rows.waits[0].start, rows.waits[0].end);
}

TEST_F(CallTime, AnAsynchronousCallIsOnStorageUntilItsIoEndsAndNotUntilItIsCollected) {
  as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = IOPRO_CALL_AIO, .fd = 3, .async_id = 5});
  const Nanos start = log.now();
  log.add(IOPRO_EV_FS, IOPRO_OP_DIRECT_READ, iopro_enter{kFile, 0, 4096});
  submit_direct(1);
  log.add(IOPRO_EV_LEAVE, 2);
  complete(1, 7000);
  const Nanos io_end = log.now();
  log.after(90'000).add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{5, 4096});
  link();
  EXPECT_EQ(time_in(1, Layer::device), 7000);
  EXPECT_EQ(call(1).latency.storage, io_end - start);
  EXPECT_EQ(call(1).end, io_end + 90'000);
  EXPECT_EQ(call(1).bytes_read, 4096);
}

TEST_F(CallTime, OnlyTimeInOperationsIsOnStorageAndIdleWaitsAreNot) {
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

TEST_F(CallTime, OfACopyOnlyTheOperationsInsideAreOnStorage) {
  as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = SYS_sendfile, .fd = 3});
  log.add(IOPRO_EV_VFS, IOPRO_OP_COPY, iopro_enter{kFile});
  log.after(5000).add(IOPRO_EV_VFS, IOPRO_OP_READ, iopro_enter{kFile});
  log.after(70).add(IOPRO_EV_LEAVE, 1);
  log.after(9000).add(IOPRO_EV_RETURN, 0, iopro_result{1});
  link();
  EXPECT_EQ(rows.calls.at(0).latency.storage, 70);
}

}  // namespace
}  // namespace iopro::test
