// Recording against a mock of the kernel's files, the trace folder, and output files.
#include "profiler-core/sources/control/record.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/sources/control/trace_folder.h"
#include "profiler-core/sources/kernel/patch_recorder.h"
#include "tests/support/events.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

auto says(const char* text) { return ::testing::ThrowsMessage<Error>(HasSubstr(text)); }

struct Observer final : RecordObserver {
  std::vector<std::string> notes;
  RecordResult result;

  void note(const std::string& text) override { notes.push_back(text); }
  void started(const std::filesystem::path& /*path*/) override {}
  void progress(const RecordProgress& /*progress*/) override {}
  void finished(const RecordResult& value) override { result = value; }
};

class Record : public ::testing::Test {
 protected:
  static constexpr const char* kOriginal = "0\nsdb\nblock\nring\n0\n0\n64\n";
  static constexpr const char* kShow =
      "cd sys/kernel/iopro; cat enable devices layers mode fingerprint trigger_us buffer_mb";

  Record() {
    shell.run(R"(mkdir -p dev sys/kernel/iopro sys/class/block/sda; cd sys/kernel/iopro
      for name in enable fingerprint trigger_us buffer_used clear events_recorded events_lost watchers; do
        echo 0 >$name
      done
      echo all >trigger_filter; echo sdb >devices; echo block >layers; echo ring >mode; echo 64 >buffer_mb)");
    LogBuilder log;
    write_workload({.operations = 101}, log);
    raw_log = log.end_run(IOPRO_GAP_FULL, 1013).at(log.header().start_ns + 2500'000'000).finish();
    shell.write("dev/iopro", raw_log);
    ::setenv("IOPRO_DIR", shell.path("folder/deep").c_str(), 1);
    options.output = shell.path("run.iopro");
  }

  void wrap(const std::string& script) {
    options.command = {"sh", "-c", "cd " + shell.path("").native() + "; " + script};
    options.sync = false;
  }
  int run() {
    const auto open = [&] { return std::make_unique<PatchRecorder>(ControlFiles(shell.path(""))); };
    return record(open, options, observer);
  }
  void expect_the_log_in(const std::string& name) const {
    EXPECT_TRUE(Events::of(shell.read(name)).all == Events::of(raw_log).all);
  }
  // A recorder in another process, once it is recording.
  pid_t start_recorder() {
    options.duration = 1min;
    const pid_t child = ::fork();
    if (child == 0) ::_exit(run());
    await("grep -q 1 sys/kernel/iopro/enable");
    return child;
  }
  void await(const std::string& condition) const {
    shell.run("timeout 60 bash -c 'until " + condition + "; do sleep 0.02; done'");
  }
  std::string iopro(const std::string& arguments) const {
    return shell.run(IOPRO_PROGRAM " " + arguments + " 2>&1 || echo status $?");
  }

  Shell shell;
  std::string raw_log;
  RecordOptions options;
  Observer observer;
};

TEST_F(Record, SetsUpTheKernelAndPutsItBack) {
  options.settings = {.devices = {"sda"}, .buffer_mib = 8, .fingerprint = true, .trigger = 5ms};
  wrap(fmt::format("({}) >during; exit 42", kShow));
  EXPECT_EQ(run(), 42);
  EXPECT_EQ(shell.read("during"), "1\nsda\nall\nhold\n1\n5000\n8\n");
  EXPECT_EQ(shell.run(kShow), kOriginal);
  EXPECT_EQ(shell.run("stat -c %a run.iopro"), "600\n");
  EXPECT_EQ(observer.result.totals.lost, 1013);
  expect_the_log_in("run.iopro");
}

TEST_F(Record, HandsTheTriggersFilterToTheKernel) {
  options.settings.trigger = 5ms;
  options.filter = {.pids = {7},
                    .comms = {"postgres", "a*", "a-name-of-twenty-byte"},
                    .uids = {0},
                    .types = {"AIO_f*sync", "read_fault"}};
  wrap("cp sys/kernel/iopro/trigger_filter during");
  run();
  EXPECT_EQ(shell.read("during"),
            "pid 7\nuid 0\ntype 32768-32768\ntype 36866-36867\ncomm postgres\ncomm a*\n"
            "comm a\\*\ncomm a-name-of-twenty-byte\ncomm a-name-of-twent\n");
  EXPECT_EQ(shell.read("sys/kernel/iopro/trigger_filter"), "all\n");
  options.filter.types = {"fsinc"};
  EXPECT_THAT([&] { run(); }, says("no call has that name"));
}

TEST_F(Record, WritesNothingWhileTheBufferHasRoom) {
  wrap("sleep 0.3; stat -c %s run.iopro >size; kill -TERM $$");
  EXPECT_EQ(run(), 128 + SIGTERM);
  EXPECT_EQ(shell.read("size"), "0\n");
}

TEST_F(Record, LetsACommandOutlastTheDuration) {
  options.duration = 10ms;
  wrap("until [ -s run.iopro ]; do sleep 0.02; done; sleep 0.5; exit 3");
  EXPECT_EQ(run(), 3);
  expect_the_log_in("run.iopro");
}

TEST_F(Record, ChangesNothingAfterASlip) {
  shell.write("run.iopro", "older");
  options.command = {"no-such-program"};
  EXPECT_THAT([&] { run(); }, says("command not found"));
  options.command = {};
  options.settings.devices = {"sdz"};
  EXPECT_THAT([&] { run(); }, says("\"sdz\" is not a block device"));
  EXPECT_EQ(shell.run(kShow), kOriginal);
  shell.write("sys/kernel/iopro/enable", "1\n");
  EXPECT_THAT([&] { run(); }, says("recording already"));
  EXPECT_EQ(shell.read("sys/kernel/iopro/enable"), "1\n");
  EXPECT_EQ(shell.run("cat run.iopro; ls -A | grep -c iopro"), "older1\n");
  EXPECT_THAT([&] { ControlFiles(shell.path("dev")); }, says("has no IOPro"));
}

TEST_F(Record, KeepsTheOlderFileUntilThereIsSomethingToSave) {
  shell.write("run.iopro", "older");
  wrap("sleep 0.3; cp run.iopro during");
  EXPECT_EQ(run(), 0);
  EXPECT_EQ(shell.read("during"), "older");
  expect_the_log_in("run.iopro");
}

TEST_F(Record, ReplacesTheOlderFileAfterSigkill) {
  shell.write("run.iopro", "older");
  options.settings.buffer_mib = 8;
  const pid_t recorder = start_recorder();
  ::kill(recorder, SIGKILL);
  ::waitpid(recorder, nullptr, 0);
  await("grep -q 64 sys/kernel/iopro/buffer_mb");
  expect_the_log_in("run.iopro");
  EXPECT_EQ(shell.run("ls -A | grep -c iopro"), "1\n");
}

TEST_F(Record, FailsWhenSomeoneElseSwitchesItOff) {
  wrap("echo 0 >sys/kernel/iopro/enable");
  EXPECT_EQ(run(), 1);
  EXPECT_TRUE(observer.result.switched_off);
  expect_the_log_in("run.iopro");
}

TEST_F(Record, LeavesTheCommandItsPriority) {
  const std::string niceness = shell.run("nice");
  wrap("nice >during");
  run();
  EXPECT_EQ(shell.read("during"), niceness);
  EXPECT_EQ(shell.run("nice"), niceness);
}

TEST_F(Record, SavesALogThatNobodyRead) {
  shell.write("sys/kernel/iopro/buffer_used", "100\n");
  options.duration = 1ms;
  run();
  EXPECT_THAT(observer.notes, ElementsAre(HasSubstr("-unread.iopro")));
  EXPECT_TRUE(shell.run("cat *-unread.iopro") == raw_log);
}

TEST_F(Record, ReportsAFullDisk) {
  options.output = "/dev/full";
  EXPECT_THAT([&] { run(); }, says("No space left on device"));
  EXPECT_EQ(shell.run(kShow), kOriginal);
}

TEST_F(Record, OutlivesSigkill) {
  options.settings.buffer_mib = 8;
  const pid_t recorder = start_recorder();
  ::kill(recorder, SIGKILL);
  ::waitpid(recorder, nullptr, 0);
  await("grep -q 64 sys/kernel/iopro/buffer_mb");
  EXPECT_EQ(shell.run(kShow), kOriginal);
  expect_the_log_in("run.iopro");
}

TEST_F(Record, SaysThatARingCannotBeReadYet) {
  shell.write("run.iopro", raw_log);
  options.settings.ring = true;
  const pid_t recorder = start_recorder();
  EXPECT_THAT(iopro("report run.iopro"), HasSubstr(fmt::format("kill -USR1 {}`", recorder)));
  ::kill(recorder, SIGUSR1);
  ::waitpid(recorder, nullptr, 0);
  EXPECT_THAT(iopro("report run.iopro"), HasSubstr("1,013 events lost"));
}

TEST_F(Record, ListsAndRemovesOnlyItsOwn) {
  EXPECT_THAT(iopro("list"), HasSubstr("no recording in"));
  options.output.clear();
  wrap("true");
  run();
  shell.write("folder/deep/cut.iopro", raw_log.substr(0, raw_log.size() / 2));
  shell.write("folder/deep/raw.iopro", raw_log);
  shell.write("folder/outside.iopro", raw_log);
  shell.run("cd folder/deep; echo text >rubbish.iopro; ln -s ../outside.iopro ref.iopro");
  EXPECT_THAT(iopro("list"), MatchesRegex("In .*/folder/deep:\n"
                                          "NAME +STATE +DURATION +SIZE +LOST\n"
                                          "[0-9]{8}-[0-9]{6}-sh.iopro +complete .* KiB +1,013\n"
                                          "cut.iopro +damaged .* 0\n"
                                          "raw.iopro +complete +2.50 s .* 1,013\n"));
  EXPECT_THAT(iopro("remove --prefix ../outside"), HasSubstr("status 1"));
  EXPECT_THAT(iopro("remove --prefix ''"), HasSubstr("status 1"));
  EXPECT_EQ(iopro("remove --prefix r"), "removed raw.iopro\n");
  EXPECT_EQ(shell.run("cd folder/deep; ls r* ../*.iopro"),
            "../outside.iopro\nref.iopro\nrubbish.iopro\n");
}

TEST_F(Record, RemovesARunningRecordingOnlyByForce) {
  options.output.clear();
  const pid_t recorder = start_recorder();
  EXPECT_THAT(iopro("list --prefix 2"), HasSubstr("running"));
  EXPECT_THAT(iopro("remove --prefix 2"), HasSubstr("--force stops and removes it\nstatus 1"));
  EXPECT_THAT(iopro("remove --prefix 2 --force"), MatchesRegex("removed [^\n]*\n"));
  EXPECT_EQ(shell.run(kShow), kOriginal);
  EXPECT_EQ(shell.run("ls -A folder/deep"), "");
  int status = -1;
  ::waitpid(recorder, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(OutputFile, AppearsWholeOrNotAtAll) {
  const Shell shell;
  shell.write("out", "old");
  OutputFile(shell.path("out")).write("abandoned");
  EXPECT_EXIT(
      {
        const OutputFile interrupted(shell.path("out"));
        std::raise(SIGTERM);
      },
      ::testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(shell.run("ls -A | grep -c iopro || cat out"), "0\nold");

  OutputFile output(shell.path("out"));
  output.write("new");
  output.commit();
  EXPECT_EQ(shell.run("ls -A | grep -c iopro || cat out; stat -c %a out"), "0\nnew600\n");
}

TEST(OutputFile, NeverReplacesAnInput) {
  const Shell shell;
  shell.run("echo log >in; ln in hard; ln -s in soft");
  const std::vector inputs{shell.path("in")};
  for (const char* name : {"in", "hard", "soft", "./in"}) {
    EXPECT_THAT([&] { OutputFile(shell.path(name), inputs); }, says("is the input")) << name;
  }
}

}  // namespace
}  // namespace iopro::test
