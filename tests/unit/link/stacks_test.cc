// Giving calls their stacks, and processes their descriptions.
#include <fmt/core.h>

#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

using namespace std::string_literals;

class Annotated : public Linking {
 protected:
  // Stack 1 is `one`, and stack 2 is `two`.
  Annotated() {
    for (const std::uint32_t id : {1, 2}) {
      log.add(IOPRO_EV_STACK_FRAME, 0, iopro_stack_frame{0, id, 7, 64},
              "/bin/x\0"s + (id == 1 ? "one" : "two") + "\0x.c"s);
      log.add(IOPRO_EV_STACK, 0, iopro_stack{0, id},
              {reinterpret_cast<const char*>(&id), sizeof id});
    }
  }

  void sample(std::uint32_t tid, std::uint32_t stack, std::uint32_t syscall = SYS_pwrite64,
              iopro_sample_moment moment = IOPRO_SAMPLE_SYSCALL) {
    log.after(10).add(IOPRO_EV_STACK_SAMPLE, moment, iopro_stack_sample{tid, stack, syscall});
  }
  void describe(std::uint32_t pid, std::uint64_t started_by, const std::string& title,
                std::uint32_t parent = 0, std::uint64_t parent_started_by = 0,
                std::uint64_t started_after = 0) {
    log.add(IOPRO_EV_PROCESS, 0,
            iopro_process{0, pid, parent, pid, 0, started_after, started_by, parent_started_by},
            "comm\0/bin/x\0"s + title + '\0');
  }
  void start(std::uint32_t pid, std::uint64_t time, std::uint32_t parent = 1) {
    log.add(
        IOPRO_EV_THREAD, 0,
        iopro_thread{
            .tid = pid, .pid = pid, .parent_pid = parent, .process_start_ns = time, .comm = "x"});
  }

  std::vector<std::string> callers() {
    link();
    std::vector<std::string> names;
    for (const Call& call : rows.calls) {
      const auto& frames = rows.catalog.stacks[call.stack].frames;
      names.emplace_back(frames.empty() ? "" : rows.catalog.texts[frames[0].symbol]);
    }
    return names;
  }
  // Those from PID 1000 on, as "PID<PARENT title".
  std::vector<std::string> processes() {
    link();
    std::vector<std::string> lines;
    for (ProcessId id{}; raw(id) < rows.catalog.processes.count();) {
      const Process& process = rows.catalog.processes[next(id)];
      if (process.pid < 1000) continue;
      lines.push_back(fmt::format("{}<{} {}", process.pid, process.parent_pid,
                                  rows.catalog.texts[process.title]));
    }
    return lines;
  }
};

TEST_F(Annotated, CallGetsItsThreadsLastSample) {
  sample(kAlice, 2);  // of a call that is not recorded
  sample(kAlice, 1);
  sample(kBob, 2);
  write(kAlice, 0, 1);
  write(kBob, 0, 1);
  EXPECT_THAT(callers(), ElementsAre("one", "two"));
}

TEST_F(Annotated, SampleIsNeverGivenToAnotherCall) {
  sample(kAlice, 1);
  write(kAlice, 0, 1);
  write(kAlice, 0, 1);
  sample(kAlice, 1, SYS_read);
  write(kAlice, 0, 1);
  sample(kAlice, 1);
  sample(kAlice, 0);
  write(kAlice, 0, 1);
  sample(kAlice, 1);
  log.add(IOPRO_EV_STACK_SAMPLES_LOST, 1, iopro_samples_lost{3});
  write(kAlice, 0, 1);
  EXPECT_THAT(callers(), ElementsAre("one", "", "", "", ""));
  EXPECT_EQ(rows.summary.stat("stack_samples_lost"), 3);
  EXPECT_EQ(rows.catalog.stacks.count(), 1U);
}

TEST_F(Annotated, StacksOutlastAGapAndSamplesDoNot) {
  sample(kAlice, 1);
  log.after(10).end_run(IOPRO_GAP_FULL, 1).after(10).begin_run();
  announce();
  write(kAlice, 0, 1);
  sample(kAlice, 2);
  write(kAlice, 0, 1);
  EXPECT_THAT(callers(), ElementsAre("", "two"));
}

TEST_F(Annotated, AsyncCallsShareTheStackOfTheirSubmission) {
  std::uint32_t id = 0;
  const auto run_async = [&](std::uint64_t age) {
    as(kAlice)
        .add(IOPRO_EV_CALL, 0, iopro_call{age, IOPRO_CALL_IO_URING, 3, ++id})
        .add(IOPRO_EV_LEAVE, 1);
    log.after(10).add(IOPRO_EV_ASYNC_END, 0, iopro_async_end{id, 0});
  };
  log.after(1000);
  sample(kAlice, 1, SYS_io_uring_enter);
  run_async(1);
  run_async(1);
  run_async(500);  // submitted by an earlier call
  sample(kAlice, 2);
  run_async(1);
  EXPECT_THAT(callers(), ElementsAre("one", "one", "", ""));
}

TEST_F(Annotated, FaultTakesNoSystemCallsSample) {
  const auto fault = [&] { as(kAlice).add(IOPRO_EV_CALL, 0, iopro_call{0, IOPRO_CALL_FAULT, -1}); };
  sample(kAlice, 1);
  fault();
  leave(kAlice);
  fault();
  sample(kAlice, 2, 0, IOPRO_SAMPLE_FAULT_END);
  leave(kAlice);
  write(kAlice, 0, 1);
  EXPECT_THAT(callers(), ElementsAre("", "two", "one"));
}

TEST_F(Annotated, ProcessesThatShareAPidKeepTheirOwnTitles) {
  describe(1000, 110, "first");
  start(1000, 100);
  start(1000, 200);
  describe(1000, 210, "second");
  describe(1000, 110, "first, later");
  start(1000, 300);  // its description was lost
  describe(1000, 900, "did no I/O", 0, 0, 800);
  EXPECT_THAT(processes(), ElementsAre("1000<1 first, later", "1000<1 second", "1000<1 "));
}

TEST_F(Annotated, AncestorsAreAddedAndOthersAreNot) {
  describe(1001, 20, "make", 1000, 10);
  describe(1002, 30, "cc", 1001, 20);
  describe(1003, 40, "idle", 1001, 20);
  start(1002, 25);  // an orphan by now
  describe(1000, 10, "sh", 1);
  start(1001, 15, 1000);
  EXPECT_THAT(processes(), ElementsAre("1002<1001 cc", "1001<1000 make", "1000<1 sh"));
}

}  // namespace
}  // namespace iopro::test
