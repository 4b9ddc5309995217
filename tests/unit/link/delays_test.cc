// Who is blamed for a call's delays.
#include <cmath>

#include "tests/support/times.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

constexpr std::uint32_t kCarol = 300, kLimited = 400, kWorker = 101;
constexpr std::uint64_t kLimitedCgroup = 5, kParentCgroup = 6;
constexpr std::uint32_t kPage = 4096;

// The reason, the culprit's thread (0 for none) and the time.
using Blamed = std::tuple<std::string_view, std::uint32_t, Nanos>;

// Unlike the fixture's helpers, these let no time pass, so that each test sets every time itself.
class Delays : public Linking {
 protected:
  Delays() {
    log.add(IOPRO_EV_CGROUP, 0, iopro_cgroup{0, kLimitedCgroup}, "/slice/limited");
    log.add(IOPRO_EV_CGROUP, 0, iopro_cgroup{0, kParentCgroup}, "/slice");
    add_thread({.tid = kCarol, .pid = kCarol});
    add_thread({.tid = kLimited, .pid = kLimited, .cgroup = kLimitedCgroup});
    add_thread({.tid = kWorker, .pid = kAlice, .comm = "iou-wrk-100"});
    origin_ = log.now();
  }

  void add_thread(iopro_thread thread) {
    thread.root_mount = thread.root_name = 1;
    log.add(IOPRO_EV_THREAD, 0, thread);
  }
  void at(double ms) { log.after(origin_ + std::llround(ms * kMs) - log.now()); }
  void event(unsigned type, std::uint32_t id, unsigned arg = 0) { step(type, id, arg, 0); }

  void start(std::uint32_t tid, iopro_op op, std::uint32_t size = kPage,
             iopro_subject file = kFile) {
    log.thread(tid).add(IOPRO_EV_IO_CALL, op, iopro_io_call{0, SYS_pwrite64, 3, file, 0, size});
  }
  void finish(std::uint32_t tid) { log.thread(tid).add(IOPRO_EV_RETURN, 0, iopro_result{}); }
  void block(std::uint32_t tid, iopro_wait kind, iopro_range what = {}) {
    log.thread(tid).add(IOPRO_EV_WAIT, kind, what);
  }
  void go_on(std::uint32_t tid) { log.thread(tid).add(IOPRO_EV_LEAVE, 1); }
  void dirty(std::uint32_t tid, std::uint64_t offset, std::uint32_t size) {
    start(tid, IOPRO_OP_WRITE, size);
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{7, offset, size});
    finish(tid);
  }
  std::uint32_t add_bio(std::uint32_t size, std::uint32_t opf, unsigned flags = 0,
                        std::uint32_t disk = kDisk) {
    log.add(IOPRO_EV_BIO, flags, iopro_bio{++last_bio, disk, 800, size, opf});
    return last_bio;
  }
  // A direct read, as far as its bio.
  std::uint32_t offer(std::uint32_t tid, std::uint32_t size = kPage, std::uint32_t disk = kDisk) {
    start(tid, IOPRO_OP_READ, size);
    return add_bio(size, kReqRead, IOPRO_BIO_NEXT_DIRECT, disk);
  }
  // A direct read, as far as the wait for its request.
  std::uint32_t enqueue(std::uint32_t tid, std::uint32_t size = kPage) {
    event(IOPRO_EV_BIO_REQUEST, offer(tid, size));
    log.add(IOPRO_EV_WAIT_DIRECT);
    return last_bio;
  }
  std::uint32_t enqueue_writeback(std::uint64_t offset, std::uint32_t size) {
    log.thread(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                             iopro_file_part{last_bio + 1, 7, offset, size});
    event(IOPRO_EV_BIO_REQUEST, add_bio(size, kReqWrite));
    return last_bio;
  }
  void issue(std::uint32_t id) { event(IOPRO_EV_ISSUE, id); }
  void end(std::uint32_t id) {
    event(IOPRO_EV_REQUEST_END, id);
    event(IOPRO_EV_BIO_END, id);
  }
  // The disk works on the request from now until then.
  void serve(std::uint32_t id, double until_ms) {
    issue(id);
    at(until_ms);
    end(id);
  }
  // In call 1, a read takes 10 ms on the idle disk. Then the clock starts again.
  void read_alone() {
    at(20);
    serve(enqueue(kAlice), 30);
    finish(kAlice);
    origin_ = log.now();
  }
  // Bob changes three blocks and Alice one, and she waits for their commit in call 5. Returns the
  // bio that holds all four.
  std::uint32_t start_commit() {
    for (const std::uint32_t block : {0, 1, 2, 3}) {
      const std::uint32_t tid = block < 3 ? kBob : kAlice;
      start(tid, IOPRO_OP_WRITE);
      log.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_BITMAP, iopro_change{kDisk, block * 8ULL, 9, 1});
      finish(tid);
    }
    start(kAlice, IOPRO_OP_FSYNC);
    block(kAlice, IOPRO_WAIT_COMMIT, {kDisk, 9});
    log.thread(kCommitter).add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, 9});
    for (const std::uint32_t block : {0, 1, 2, 3}) {
      log.add(IOPRO_EV_JOURNAL_PART, IOPRO_DETAIL_NONE,
              iopro_journal_part{last_bio + 1, kPage, {kDisk, 9}, block * 8ULL});
    }
    return add_bio(4 * kPage, kReqWrite);
  }

  std::vector<Blamed> blamed(std::int64_t id) const {
    std::vector<Blamed> all;
    for (const Delay& delay : rows.delays) {
      if (delay.call == CallId{id})
        all.emplace_back(name(delay.reason), tid_of(delay.culprit.actor), delay.time);
    }
    return all;
  }
  std::string_view only_cgroup() const {
    EXPECT_EQ(rows.delays.size(), 1);
    return rows.catalog.texts[rows.delays.at(0).cgroup];
  }

 private:
  Nanos origin_ = 0;
};

TEST_F(Delays, ACallThatWaitsOnlyForItsOwnIoHasNone) {
  const auto first = offer(kAlice, 2 * kPage),
             second = add_bio(kPage, kReqRead, IOPRO_BIO_NEXT_DIRECT);
  for (const auto bio : {first, second}) event(IOPRO_EV_BIO_REQUEST, bio);
  log.add(IOPRO_EV_WAIT_DIRECT);
  serve(first, 100);
  at(150);
  serve(second, 200);
  finish(kAlice);
  link();
  EXPECT_THAT(rows.delays, IsEmpty());
}

TEST_F(Delays, TimeInTheSchedulerIsSharedByTheBytesThatTheDiskServedMeanwhile) {
  const auto large = enqueue(kBob, 3 * kPage), small = enqueue(kCarol), own = enqueue(kAlice);
  serve(large, 1);
  serve(small, 8);
  serve(own, 9);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), UnorderedElementsAre(Blamed{"queue", kBob, 6 * kMs},
                                              Blamed{"queue", kCarol, 2 * kMs}));
  EXPECT_EQ(call(3).latency.others, 8 * kMs);
  EXPECT_EQ(path(rows.delays.at(0).culprit.target.path), "/db/log");
  EXPECT_EQ(rows.delays.at(0).type, IoType::read);
}

TEST_F(Delays, AProcessInItsOwnWayIsNotAmongTheOthers) {
  const auto first = enqueue(kWorker), second = enqueue(kAlice);
  serve(first, 5);
  serve(second, 6);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(2), ElementsAre(Blamed{"queue", kWorker, 5 * kMs}));
  EXPECT_EQ(call(2).latency.others, 0);
}

TEST_F(Delays, AQueueThatServedNobodyHasNoCulprit) {
  const auto own = enqueue(kAlice);
  at(8);
  serve(own, 9);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"queue", 0, 8 * kMs}));
}

TEST_F(Delays, TimeInAPlugIsNotTimeInTheQueue) {
  const auto other = enqueue(kBob);
  log.thread(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = IOPRO_CALL_AIO, .async_id = 5});
  log.add(IOPRO_EV_FS, IOPRO_OP_DIRECT_READ, iopro_enter{kFile, 0, kPage});
  const auto own = add_bio(kPage, kReqRead, IOPRO_BIO_NEXT_DIRECT);
  event(IOPRO_EV_BIO_REQUEST, own, IOPRO_REQUEST_PLUGS);
  log.add(IOPRO_EV_LEAVE, 2);
  serve(other, 5);
  event(IOPRO_EV_UNPLUG, 1);
  serve(own, 6);
  log.add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{5, kPage});
  link();
  EXPECT_THAT(blamed(2), IsEmpty());
}

TEST_F(Delays, InTheDeviceARequestStandsBehindThoseThatWereIssuedEarlier) {
  read_alone();
  const auto earlier = enqueue(kBob), own = enqueue(kAlice);
  issue(earlier);
  at(1);
  issue(own);
  at(10);
  end(earlier);
  at(20);
  end(own);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), ElementsAre(Blamed{"queue", kBob, 10 * kMs}));
}

TEST_F(Delays, NobodyIsInTheWayInADeviceThatWorksOnBothAtOnce) {
  read_alone();
  const auto earlier = enqueue(kBob);
  issue(earlier);
  at(1);
  const auto own = enqueue(kAlice);
  issue(own);
  at(10);
  end(earlier);
  at(11);
  end(own);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), IsEmpty());
}

TEST_F(Delays, ARequestThatOvertakesInTheDeviceIsNotBlamed) {
  read_alone();
  const auto own = enqueue(kAlice);
  issue(own);
  at(1);
  serve(enqueue(kBob), 90);
  at(100);
  end(own);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(2), IsEmpty());
}

TEST_F(Delays, AWaitForATagOrUnderWritebackThrottlingGoesToThoseServedMeanwhile) {
  dirty(kBob, 0, kPage);
  const auto writeback = enqueue_writeback(0, kPage), read = enqueue(kCarol);
  start(kAlice, IOPRO_OP_FSYNC);
  add_bio(kPage, kReqWrite);
  block(kAlice, IOPRO_WAIT_QOS);
  serve(writeback, 3);
  go_on(kAlice);
  block(kAlice, IOPRO_WAIT_TAG, {kDisk});
  serve(read, 7);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3),
              ElementsAre(Blamed{"queue", kBob, 3 * kMs}, Blamed{"queue", kCarol, 4 * kMs}));
  EXPECT_EQ(rows.delays.at(0).culprit.via, Via::writeback);
}

TEST_F(Delays, ADeepQueueIsSampledFairly) {
  constexpr int kRequests = 1000;
  dirty(kBob, 0, kRequests * kPage);
  for (int page = 0; page < kRequests; page += 4) dirty(kCarol, page * kPage, kPage);
  const auto own = enqueue(kAlice);
  for (int page = 0; page < kRequests; ++page)
    serve(enqueue_writeback(page * kPage, kPage), page + 1);
  serve(own, kRequests + 1);
  finish(kAlice);
  link();
  ASSERT_EQ(rows.delays.size(), 2);
  EXPECT_EQ(rows.delays[0].time + rows.delays[1].time, kRequests * kMs);
  // The standard error of 64 samples is 54 ms.
  for (const Delay& delay : rows.delays)
    EXPECT_NEAR(delay.time, (tid_of(delay.culprit.actor) == kBob ? 750 : 250) * kMs, 160 * kMs);
}

TEST_F(Delays, ACommitGoesToThoseWhoFilledItLessTheThreadsOwnPart) {
  const auto journal = start_commit();
  event(IOPRO_EV_BIO_REQUEST, journal);
  serve(journal, 8);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(5), ElementsAre(Blamed{"commit", kBob, 6 * kMs}));
  EXPECT_EQ(rows.delays.at(0).culprit.io_class, IoClass::journal);
}

TEST_F(Delays, ACommitThatStandsInAQueueGoesToThoseAheadOfIt) {
  const auto journal = start_commit();
  block(kCommitter, IOPRO_WAIT_TAG, {kDisk});
  serve(enqueue(kCarol), 100);
  go_on(kCommitter);
  event(IOPRO_EV_BIO_REQUEST, journal);
  serve(enqueue(kLimited), 300);
  serve(journal, 308);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(5),
              ElementsAre(Blamed{"queue", kCarol, 100 * kMs}, Blamed{"queue", kLimited, 200 * kMs},
                          Blamed{"commit", kBob, 6 * kMs}));
}

TEST_F(Delays, ACommitThatWaitsForWritebackToLeaveItGoesToThoseAheadOfThat) {
  log.thread(kFlusher).add(IOPRO_EV_FS, IOPRO_OP_WRITEPAGES, iopro_enter{kFile});
  add_bio(kPage, kReqWrite);
  block(kFlusher, IOPRO_WAIT_QOS);
  start(kAlice, IOPRO_OP_FSYNC);
  block(kAlice, IOPRO_WAIT_COMMIT, {kDisk, 9});
  at(10);
  log.thread(kCommitter).add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, 9});
  serve(enqueue(kCarol), 100);
  go_on(kFlusher);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"queue", kCarol, 90 * kMs}));
}

TEST_F(Delays, AWriteKeepsItsDelayWhenAFlushFollowsIt) {
  constexpr std::uint32_t kFlush = 9000;
  const auto other = enqueue(kBob), own = enqueue(kAlice);
  serve(other, 50);
  issue(own);
  at(51);
  log.add(IOPRO_EV_REQUEST, IOPRO_REQUEST_INTERRUPT, iopro_request{kFlush, kDisk, 0, 0, kReqFlush});
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{kFlush, own});
  issue(kFlush);
  at(54);
  event(IOPRO_EV_REQUEST_END, kFlush);
  end(own);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(2), ElementsAre(Blamed{"queue", kBob, 50 * kMs}));
  EXPECT_EQ(call(2).latency.flush, 3 * kMs);
}

TEST_F(Delays, APageUnderIoIsHeldByTheOwnerOfThatIo) {
  dirty(kBob, 0, kPage);
  const auto writeback = enqueue_writeback(0, kPage);
  start(kAlice, IOPRO_OP_WRITE);
  block(kAlice, IOPRO_WAIT_FOLIO_WRITEBACK, {7, 0, kPage});
  serve(writeback, 4);
  go_on(kAlice);
  block(kAlice, IOPRO_WAIT_FOLIO_LOCK, {7, 0, kPage});
  at(6);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(2), ElementsAre(Blamed{"lock", kBob, 4 * kMs}, Blamed{"lock", 0, 2 * kMs}));
}

TEST_F(Delays, AnInodeLockGoesToEachHolderInTurn) {
  start(kBob, IOPRO_OP_WRITE);
  start(kLimited, IOPRO_OP_READ);
  for (const std::uint32_t tid : {kCarol, kAlice}) {
    start(tid, IOPRO_OP_WRITE);
    block(tid, IOPRO_WAIT_INODE_LOCK, {7});
    at(2);
  }
  at(5);
  finish(kBob);
  go_on(kCarol);
  at(12);
  // She gets the lock before its holder has returned.
  go_on(kAlice);
  at(13);
  finish(kCarol);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), ElementsAre(Blamed{"lock", kBob, 5 * kMs}));
  EXPECT_THAT(blamed(4),
              UnorderedElementsAre(Blamed{"lock", kBob, 3 * kMs}, Blamed{"lock", kCarol, 7 * kMs}));
}

TEST_F(Delays, AnInodeLockThatEitherOfTwoMayHoldHasNoCulprit) {
  for (const std::uint32_t tid : {kBob, kCarol, kAlice}) start(tid, IOPRO_OP_WRITE);
  block(kAlice, IOPRO_WAIT_INODE_LOCK, {7});
  at(5);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), ElementsAre(Blamed{"lock", 0, 5 * kMs}));
}

TEST_F(Delays, AWriteThatIsSyncingNoLongerHoldsTheLock) {
  start(kCarol, IOPRO_OP_WRITE);
  log.add(IOPRO_EV_VFS_SAME, IOPRO_OP_FDATASYNC);
  start(kBob, IOPRO_OP_WRITE);
  start(kAlice, IOPRO_OP_WRITE);
  block(kAlice, IOPRO_WAIT_INODE_LOCK, {7});
  at(4);
  finish(kCarol);
  at(5);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), ElementsAre(Blamed{"lock", kBob, 5 * kMs}));
}

TEST_F(Delays, AFoldersLockIsHeldByThoseWhoChangeTheNamesInIt) {
  log.add(IOPRO_EV_INODE, 0, iopro_inode{8, kDisk, 8, 0, 1, kFolderName, 040755, 12, "ext4"});
  start(kBob, IOPRO_OP_UNLINK);
  start(kAlice, IOPRO_OP_READDIR, 0, {1, kFolderName, 8});
  block(kAlice, IOPRO_WAIT_INODE_LOCK, {8});
  at(5);
  finish(kBob);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(2), ElementsAre(Blamed{"lock", kBob, 5 * kMs}));
}

TEST_F(Delays, AHolderThatWaitsPassesTheBlameOn) {
  const auto ahead = enqueue(kCarol);
  start(kBob, IOPRO_OP_WRITE);
  const auto holders = add_bio(kPage, kReqWrite, IOPRO_BIO_NEXT_DIRECT);
  event(IOPRO_EV_BIO_REQUEST, holders);
  log.add(IOPRO_EV_WAIT_DIRECT);
  start(kAlice, IOPRO_OP_WRITE);
  block(kAlice, IOPRO_WAIT_INODE_LOCK, {7});
  serve(ahead, 90);
  serve(holders, 100);
  finish(kBob);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(3), UnorderedElementsAre(Blamed{"queue", kCarol, 90 * kMs},
                                              Blamed{"lock", kBob, 10 * kMs}));
}

TEST_F(Delays, DirtyThrottlingGoesByTheBytesThatAreDirtyOrBeingWritten) {
  dirty(kLimited, 64 * kPage, 8 * kPage);
  serve(enqueue_writeback(64 * kPage, 8 * kPage), 0);
  dirty(kBob, 0, 3 * kPage);
  dirty(kCarol, 3 * kPage, kPage);
  enqueue_writeback(0, 2 * kPage);
  start(kAlice, IOPRO_OP_WRITE);
  block(kAlice, IOPRO_WAIT_THROTTLE);
  at(200);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(4), ElementsAre(Blamed{"throttle", kBob, 150 * kMs},
                                     Blamed{"throttle", kCarol, 50 * kMs}));
}

TEST_F(Delays, TheKernelNamesTheCgroupWhoseLimitHoldsABio) {
  const auto own = offer(kLimited);
  log.add(IOPRO_EV_LIMITED, 0, iopro_limited{own, kParentCgroup});
  block(kLimited, IOPRO_WAIT_QOS);
  serve(enqueue(kBob), 300);
  go_on(kLimited);
  finish(kLimited);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"limit", 0, 300 * kMs}));
  EXPECT_EQ(only_cgroup(), "/slice");
  EXPECT_EQ(call(1).latency.others, 0);
}

TEST_F(Delays, AReadThatWaitsInRqQosIsUnderItsCgroupsLimit) {
  offer(kLimited);
  block(kLimited, IOPRO_WAIT_QOS);
  at(300);
  finish(kLimited);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"limit", 0, 300 * kMs}));
  EXPECT_EQ(only_cgroup(), "/slice/limited");
}

TEST_F(Delays, AFlushThatItsThreadLeftBehindIsUnderIoMaxAndIsNotYetFlushing) {
  constexpr std::uint32_t kFlush = 9000;
  start(kLimited, IOPRO_OP_FSYNC);
  const auto own = add_bio(0, kReqWrite | kReqPreflush);
  at(1);
  block(kLimited, IOPRO_WAIT_BIO, {own});
  at(501);
  event(IOPRO_EV_BIO_REQUEST, own);
  log.add(IOPRO_EV_REQUEST, IOPRO_REQUEST_INTERRUPT, iopro_request{kFlush, kDisk, 0, 0, kReqFlush});
  log.add(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{kFlush, own});
  issue(kFlush);
  at(504);
  event(IOPRO_EV_REQUEST_END, kFlush);
  end(own);
  finish(kLimited);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"limit", 0, 500 * kMs}));
  EXPECT_EQ(only_cgroup(), "/slice/limited");
  EXPECT_EQ(call(1).latency.flush, 3 * kMs);
}

TEST_F(Delays, AStackedDevicesThreadIsAWorkerOnTheWayDownAndUp) {
  const auto upper = offer(kAlice, kPage, kMapper);
  log.add(IOPRO_EV_WAIT_DIRECT);
  at(7);
  log.thread(kFlusher).add(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE,
                           iopro_bio_link{upper + 1, upper, 800});
  const auto lower = add_bio(kPage, kReqRead);
  event(IOPRO_EV_BIO_REQUEST, lower);
  serve(lower, 8);
  at(10);
  event(IOPRO_EV_BIO_END, upper);
  finish(kAlice);
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"worker", 0, 9 * kMs}));
  EXPECT_EQ(time_in(1, Layer::block), 9 * kMs);
}

TEST_F(Delays, AnIoUringOperationWaitsForItsWorker) {
  log.thread(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = IOPRO_CALL_IO_URING, .async_id = 5});
  go_on(kAlice);
  at(3);
  log.thread(kWorker).add(IOPRO_EV_WORK, IOPRO_WORK_CALL, iopro_range{5});
  at(10);
  log.add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{5});
  go_on(kWorker);
  // These were first issued by the worker. The second left it idle for too long to have been ready.
  for (const auto& [now, age] : {std::pair(12, 6), {3000, 2000}}) {
    at(now);
    log.add(IOPRO_EV_CALL, 0,
            iopro_call{
                .age = static_cast<__u64>(age * kMs), .type = IOPRO_CALL_IO_URING, .async_id = 6});
    log.add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{6});
    go_on(kWorker);
  }
  link();
  EXPECT_THAT(blamed(1), ElementsAre(Blamed{"worker", 0, 3 * kMs}));
  EXPECT_EQ(time_in(1, Layer::wake), 3 * kMs);
  EXPECT_THAT(blamed(2), ElementsAre(Blamed{"worker", 0, 6 * kMs}));
  EXPECT_EQ(time_in(2, Layer::syscall), 0);
  EXPECT_THAT(blamed(3), IsEmpty());
}

}  // namespace
}  // namespace iopro::test
