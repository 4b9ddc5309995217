// The links from a FUSE daemon's calls to the requests that they serve.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Fuse : public Linking {
 protected:
  // Alice writes to the file, and waits while Bob, the daemon, does `serve`.
  void request(const std::function<void()>& serve) {
    begin_write(kAlice);
    log.add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_SENT, iopro_handoff{1, kAlice});
    begin_wait(kAlice, IOPRO_WAIT_DAEMON, {1});
    as(kBob).add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_TAKEN, iopro_handoff{1, kBob});
    serve();
    as(kBob).add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_ANSWERED, iopro_handoff{1, kBob});
    leave(kAlice, 4096);
  }
  void write_directly(iopro_subject file) {
    as(kBob).add(IOPRO_EV_IO_CALL, IOPRO_OP_WRITE,
                 iopro_io_call{0, SYS_pwrite64, 4, file, 0, 4096});
    log.add(IOPRO_EV_BIO, IOPRO_BIO_NEXT_DIRECT,
            iopro_bio{++last_bio, kDisk, 800, 4096, kReqWrite});
    log.add(IOPRO_EV_WAIT_DIRECT);
    complete(last_bio, 7000);
    leave(kBob, 4096);
  }
};

TEST_F(Fuse, TheDaemonIsChargedAndItsClientWaitsForItsIo) {
  request([&] { write_directly(add_file(8, "lower")); });
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{2, "direct", 4096}));
  EXPECT_EQ(time_in(1, Layer::device), 7000);
  EXPECT_EQ(path(call(1).other_path), "/db/lower");
  ASSERT_EQ(rows.fs_ops.size(), 1);
  EXPECT_EQ(name(rows.fs_ops[0].type), "serve");
  EXPECT_EQ(rows.fs_ops[0].call, CallId{2});
  EXPECT_EQ(rows.fs_ops[0].target, call(1).target);
}

TEST_F(Fuse, ARequestThatIsSpreadOverTwoFilesHasNoLowerFile) {
  request([&] {
    write_directly(add_file(8, "one"));
    write_directly(add_file(9, "two"));
  });
  link();
  EXPECT_EQ(rows.fs_ops.size(), 2);
  EXPECT_EQ(call(1).other_path, PathId::none);
  EXPECT_EQ(rows.catalog.files[call(1).target.file].lower, FileId::none);
}

TEST_F(Fuse, WritebackIsServedForItsPagesAndNotForTheOperationAroundIt) {
  write(kAlice, 8192, 4096);
  begin_fsync(kAlice);
  begin_work(kAlice, IOPRO_WORK_REPACK, {7, 8192, 4096});
  log.add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_SENT, iopro_handoff{1, kAlice});
  leave(kAlice);
  as(kBob).add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_TAKEN, iopro_handoff{1, kBob});
  write_directly(add_file(8, "lower"));
  as(kBob).add(IOPRO_EV_HANDOFF, IOPRO_HANDOFF_ANSWERED, iopro_handoff{1, kBob});
  link();
  EXPECT_EQ(rows.fs_ops.at(0).offset, 8192);
  EXPECT_EQ(rows.fs_ops.at(0).size, 4096);
  EXPECT_EQ(rows.summary.stat("bytes_still_dirty"), 0);
}

TEST_F(Fuse, ADaemonServesOnlyWhatItTakesAloneAndAnswersItself) {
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

}  // namespace
}  // namespace iopro::test
