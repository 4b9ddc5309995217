// Calls, the threads that work on them, and gaps in the log.
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

using Calls = Linking;

TEST_F(Calls, AWorkerThatResumesAnAsynchronousCallWritesForItsSubmitter) {
  as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = IOPRO_CALL_IO_URING, .async_id = 5});
  pop(kAlice);
  for (const std::uint32_t id : {5, 6}) {
    begin_work(kFlusher, IOPRO_WORK_CALL, {id});
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{7, (id - 5) * 4096, 4096});
    pop(kFlusher);
  }
  log.add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{5, 4096});
  write_back(0, 8192);
  link();
  // The log lacks the start of call 6.
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "writeback", 4096}, Charged{0, "unknown", 4096}));
  EXPECT_EQ(tid_of(rows.causes.at(0).charge.actor), kAlice);
}

TEST_F(Calls, AnAppendHasTheOffsetAtWhichItLanded) {
  begin_write(kAlice);
  log.add(IOPRO_EV_APPEND, 0, iopro_offset{5000});
  leave(kAlice, 4096);
  link();
  EXPECT_EQ(call(1).offset, 5000);
  EXPECT_EQ(rows.vfs_ops.at(0).offset, 5000);
}

TEST_F(Calls, ACopyHasItsDestinationAsItsOtherFile) {
  const iopro_subject copy = add_file(8, "copy");
  enter(kAlice, SYS_copy_file_range, IOPRO_OP_READ, 0, 100);
  pop(kAlice);
  log.add(IOPRO_EV_VFS, IOPRO_OP_WRITE, iopro_enter{copy, 0, 100});
  leave(kAlice, 100);
  link();
  EXPECT_EQ(path(call(1).target.path), "/db/log");
  EXPECT_EQ(path(call(1).other_path), "/db/copy");
  EXPECT_EQ(call(1).bytes_read, 100);
  EXPECT_EQ(call(1).bytes_written, 100);
}

TEST_F(Calls, ExitEndsWhenItsThreadIsGone) {
  begin_call(kAlice, SYS_exit_group);
  step(IOPRO_EV_GONE, kAlice, IOPRO_GONE_THREAD, 700);
  link();
  EXPECT_EQ(call(1).end - call(1).start, 700);
}

TEST_F(Calls, WhatIsInFlightAtAGapHasNoEndAndLaterEventsDoNotFindIt) {
  begin_write(kAlice);
  submit(1, 4096, kReqWrite);
  step(IOPRO_EV_BIO_REQUEST, 1);
  begin_work(kCommitter, IOPRO_WORK_COMMIT, {kDisk, 9});
  log.after(10).end_run(IOPRO_GAP_FULL, 5).after(1000).begin_run();
  announce();
  step(IOPRO_EV_REQUEST_END, 1);
  step(IOPRO_EV_BIO_END, 1);
  link();
  EXPECT_EQ(call(1).end, kNone);
  EXPECT_EQ(rows.commits.at(0).end, kNone);
  for (const char* counter : {"unfinished_calls", "unfinished_bios", "unfinished_requests"})
    EXPECT_EQ(rows.summary.stat(counter), 1) << counter;
  EXPECT_EQ(rows.summary.stat("events_without_start"), 2);
}

TEST_F(Calls, WithTheJournalLayerOffMetadataIsUnknownAndNotOld) {
  log.header().layers_off = 1 << IOPRO_LAYER_JOURNAL;
  as(kFlusher).add(IOPRO_EV_META_PART, IOPRO_DETAIL_BITMAP, iopro_meta_part{++last_bio, 4096});
  transfer(4096);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "unknown", 4096}));
}

TEST_F(Calls, AThreadWithFramesThatTheLogLacksIsNotCharged) {
  as(kAlice).add(IOPRO_EV_SWITCH, 2, iopro_id{kAlice});
  log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{7, 0, 4096});
  write_back(0, 4096);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{0, "unknown", 4096}));
  EXPECT_EQ(rows.summary.stat("unbalanced_frames"), 1);
}

TEST_F(Calls, TheRecordersOwnWritesAreMarked) {
  log.add(IOPRO_EV_THREAD, IOPRO_THREAD_RECORDER,
          iopro_thread{.tid = 300, .pid = 300, .root_mount = 1, .root_name = 1});
  write(300, 0, 4096);
  write_back(0, 4096);
  link();
  EXPECT_THAT(charges(), ElementsAre(Charged{1, "recorder", 4096}));
}

TEST_F(Calls, AFaultIsTheFileOnlyOfACallThatMaps) {
  for (const std::uint32_t type : {SYS_nanosleep, SYS_mlock}) {
    as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{.type = type, .fd = -1});
    log.add(IOPRO_EV_FS, IOPRO_OP_FAULT, iopro_enter{kFile, 0, 4096});
    log.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_MAP);
    leave(kAlice);
  }
  link();
  EXPECT_EQ(rows.calls.at(0).target, Target{});
  EXPECT_EQ(rows.catalog.paths[rows.calls.at(1).target.path], "/db/log");
}

TEST_F(Calls, ValuesFromANewerKernelAreUnknown) {
  enter(kAlice, SYS_pwrite64, IOPRO_OP_WRITE, 0, 4096);
  for (unsigned kind = IOPRO_WAIT_IDLE + 1; kind < 1U << IOPRO_ARG_BITS; ++kind) {
    log.after(10).add(IOPRO_EV_WAIT, kind, iopro_range{});
    log.after(10).add(IOPRO_EV_LEAVE, 1);
  }
  log.add(IOPRO_EV_SUBJECT, 50, iopro_subject{1, 2, 0});
  log.add(IOPRO_EV_ITEM_PART, 0, iopro_item_part{1, 4096, {kDisk, 0, 0, 50}});
  submit(1, 4096, kReqWrite);
  complete(1);
  leave(kAlice);
  link();
  ASSERT_FALSE(rows.waits.empty());
  for (const Wait& wait : rows.waits) EXPECT_EQ(name(wait.kind), "unknown");
  EXPECT_EQ(rows.catalog.paths[rows.calls.at(0).target.path], "/db/log");
  EXPECT_EQ(rows.causes.at(0).charge.via, Via::unknown);
}

TEST_F(Calls, NoLinkCrossesAGap) {
  write(kAlice, 0, 4096);
  log.after(10).end_run(IOPRO_GAP_FULL, 5).after(1000).begin_run();
  announce(IOPRO_INODE_DIRTY, 4096);
  write(kBob, 0, 96);
  write_back(0, 4096);
  link();
  EXPECT_THAT(bytes_by_call(), ElementsAre(Pair(0, 4000), Pair(2, 96)));
  EXPECT_EQ(rows.summary.stat("bytes_unknown"), 4000);
}

TEST_F(Calls, TheCallThatFiredTheTriggerHasOneRow) {
  const iopro_slow_call slow{.call = {10, SYS_pread64, 3}, .storage_ticks = 10, .tid = kAlice};
  write(kBob, 0, 1);
  enter(kAlice, SYS_pread64, IOPRO_OP_READ, 0, 512);
  log.add(IOPRO_EV_SLOW_CALL, 0, slow);
  leave(kAlice, 512);
  log.after(100).add(IOPRO_EV_SLOW_CALL, 1, slow);
  link();
  ASSERT_EQ(rows.calls.size(), 2);
  EXPECT_FALSE(rows.calls[0].fired_trigger);
  EXPECT_TRUE(rows.calls[1].fired_trigger);
  EXPECT_FALSE(rows.calls[1].restated);
}

TEST_F(Calls, ATriggersCallThatBeganBeforeTheLogIsRestated) {
  log.after(1000).add(IOPRO_EV_SLOW_CALL, 1,
                      iopro_slow_call{.call = {900'000, SYS_pread64, -1},
                                      .end_age = 100,
                                      .storage_ticks = 899'000,
                                      .tid = kAlice,
                                      .result = 512,
                                      .op = IOPRO_OP_READ,
                                      .operation = {kFile, 4096, 512},
                                      .wait = IOPRO_WAIT_COMMIT,
                                      .wait_start_age = 800'000,
                                      .wait_end_age = 300});
  link();
  ASSERT_EQ(rows.calls.size(), 1);
  const Call& call = rows.calls[0];
  EXPECT_TRUE(call.fired_trigger && call.restated);
  EXPECT_EQ(call.start, rows.catalog.info.start + 1000 - 900'000);
  EXPECT_EQ(call.end - call.start, 899'900);
  EXPECT_EQ(call.latency.storage, 899'000);
  EXPECT_EQ(call.latency.layers[raw(Layer::journal)], 799'700);
  EXPECT_EQ(rows.catalog.paths[call.target.path], "/db/log");
  EXPECT_EQ(call.bytes_read, 512);
  EXPECT_EQ(rows.waits.at(0).kind, WaitKind::commit);
}

}  // namespace
}  // namespace iopro::test
