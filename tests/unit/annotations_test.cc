// What `iopro record` adds to a log: stacks and descriptions of processes. No test here opens a
// perf event. They look at this program and its children, through /proc.
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/writer.h"
#include "profiler-core/sources/processes/process_history.h"
#include "profiler-core/sources/processes/title.h"
#include "profiler-core/sources/processes/watcher_thread.h"
#include "profiler-core/sources/stacks/address_spaces.h"
#include "profiler-core/sources/stacks/call_choice.h"
#include "profiler-core/sources/stacks/sample_history.h"
#include "profiler-core/trace.h"
#include "tests/support/events.h"
#include "tests/support/log_builder.h"
#include "tests/support/rows.h"
#include "tests/support/shell.h"

namespace iopro::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = TaskChange::Kind;

TEST(Title, KeepsWhatAProcessDoesAndNoArgument) {
  const auto title = [](const std::string& bytes, const char* exe = "/bin/x",
                        std::vector<std::string> seen = {}) {
    return title_without_arguments(split_command_line(bytes).first, exe, seen);
  };
  EXPECT_EQ(title("mysql\0-psecret\0"s), "mysql");
  EXPECT_EQ(title("postgres: checkpointer   \0\0\0"s), "postgres: checkpointer");
  EXPECT_EQ(title("postgres: 15/main: al shop [local] COMMIT", "/usr/bin/postgres"),
            "postgres: 15/main: al shop [local] COMMIT");
  EXPECT_EQ(title("/opt/My App/x\0secret\0"s, "/opt/My App/x"), "/opt/My App/x");
  EXPECT_EQ(title("chrome secret --type=gpu"), "chrome");
  EXPECT_EQ(title("chrome\tsecret"), "chrome");
  EXPECT_EQ(title("nginx: master process /usr/sbin/nginx -g secret"), "nginx: master process");
  EXPECT_EQ(title("app: worker --password secret"), "app: worker");
  EXPECT_EQ(title("app: hunter2"), "app:");
  EXPECT_EQ(title("app: worker open sesame", "/bin/x", {"open sesame"}), "app: worker");
  EXPECT_EQ(title(""), "");
}

TEST(ProcessTable, ReadsALiveProcess) {
  std::array<const char*, 3> words{"sleep", "987654", nullptr};
  pid_t child = 0;
  ASSERT_EQ(
      ::posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words.data()), environ),
      0);
  const auto describe = [&](bool with_arguments) {
    // The child has no command line until its exec() is done.
    for (int tries = 0; tries < 6000; ++tries, ::usleep(10'000)) {
      ProcessTable table(with_arguments);
      table.scan();
      for (const auto& [process, ended] : table.take_updates()) {
        if (process.pid == static_cast<std::uint32_t>(child) && process.title == "sleep")
          return process;
      }
    }
    return ProcessDescription();
  };
  const ProcessDescription plain = describe(false), whole = describe(true);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  EXPECT_THAT(plain.exe, testing::EndsWith("/sleep"));
  EXPECT_EQ(plain.parent_pid, static_cast<std::uint32_t>(::getpid()));
  EXPECT_GT(plain.parent_started_by, 0);
  EXPECT_EQ(plain.arguments, "");
  EXPECT_EQ(whole.arguments, "987654");
}

TEST(ProcessTable, KnowsAShortLivedProcessFromNoticesAlone) {
  constexpr std::uint32_t kParent = 5'000'000, kChild = 5'000'001;
  ProcessTable table(false);
  table.apply({Kind::fork, 10, kParent, kParent, 1, 1});
  table.apply({Kind::fork, 20, kChild, kChild, kParent, kParent});
  table.apply({.kind = Kind::exec, .time = 30, .pid = kChild, .tid = kChild, .comm = "cc"});
  for (const char* path : {"/usr/bin/cc", "/lib/ld.so"}) {
    table.apply({.kind = Kind::map,
                 .time = 40,
                 .pid = kChild,
                 .tid = kChild,
                 .mapping = {.inode = 1, .path = path}});
  }
  table.apply({Kind::exit, 50, kChild, kChild});
  const ProcessDescription child = table.take_updates().front().process;
  EXPECT_EQ(std::tie(child.comm, child.exe, child.parent_pid, child.parent_started_by),
            std::tuple("cc", "/usr/bin/cc", kParent, 10));
}

TEST(CallChoice, TellsTheKernelWhichCallsToSample) {
  const CallChoice syncs({.tids = {7}, .types = {"f*sync"}});
  EXPECT_EQ(syncs.tracepoint_filter(),
            fmt::format("((id>={}&&id<={}))&&comm!=\"iopro-watcher\"&&(common_pid==7)", SYS_fsync,
                        SYS_fdatasync));
  EXPECT_EQ(syncs.faults(), CallChoice::Faults::none);
  EXPECT_TRUE(CallChoice({.types = {"aio_read"}}).wants_syscall(SYS_io_submit));
  EXPECT_THAT([] { CallChoice({.types = {"fsnyc"}}); },
              testing::ThrowsMessage<Error>(HasSubstr("fsnyc")));

  const CallChoice all({});
  EXPECT_TRUE(all.wants_syscall(SYS_sendfile));
  EXPECT_FALSE(all.wants_syscall(SYS_futex));
  EXPECT_LT(all.tracepoint_filter().size(), 2048U);
}

TEST(Symbols, DemanglesCppAndRust) {
  EXPECT_EQ(demangle("_ZN7rocksdb6DBImpl5WriteEPKci"), "rocksdb::DBImpl::Write");
  EXPECT_EQ(demangle("_ZN3std2fs4File8sync_all17h0123456789abcdefE"), "std::fs::File::sync_all");
  EXPECT_EQ(demangle("_RNvNtCs1234_7storage3wal6append"), "storage::wal::append");
  EXPECT_EQ(demangle("f"), "f");
}

#ifdef __x86_64__
// Unwinds this thread's own stack, of which it is given so many bytes.
[[gnu::noinline, gnu::no_sanitize_address]] std::vector<std::string> own_stack(std::size_t bytes) {
  ucontext_t context;
  ::getcontext(&context);
  const auto& saved = context.uc_mcontext.gregs;
  Registers registers{};
  registers[3] = saved[REG_RBX];
  registers[kFramePointer] = saved[REG_RBP];
  registers[kStackPointer] = saved[REG_RSP];
  registers[kProgramCounter] = saved[REG_RIP];
  // The kernel copies it, as a sanitiser would object.
  std::vector<std::byte> copy(bytes);
  const Descriptor memory = open_file("/proc/self/mem", O_RDONLY);
  copy.resize(std::max<ssize_t>(::pread(memory.get(), copy.data(), bytes, saved[REG_RSP]), 0));

  AddressSpaces spaces;
  const auto pid = static_cast<std::uint32_t>(::getpid());
  spaces.read(pid);
  UnwoundStack stack;
  spaces.unwind(pid, registers, {registers[kStackPointer], copy}, true, stack);
  std::vector<std::string> names;
  for (const CodePlace* place : stack)
    names.push_back(place->object->frames_at(place->instruction()).back().symbol);
  return names;
}

TEST(Unwinding, GoesAsFarAsTheCopyOfTheStack) {
  const std::vector<std::string> whole = own_stack(1 << 16);
  EXPECT_THAT(whole.front(), HasSubstr("::own_stack"));
  EXPECT_THAT(whole, testing::Contains("testing::Test::Run"));
  EXPECT_EQ(whole.back(), "_start");
  EXPECT_THAT(own_stack(8), ElementsAre(HasSubstr("::own_stack")));
}
#endif

TEST(Unwinding, FrameInAFileThatIsCutShortOrGoneIsItsObjectAndOffset) {
  constexpr std::uint32_t kPid = 5'000'000;
  const Shell shell;
  for (const int bytes : {0, 40, 64, 1000, 20000, -1}) {
    const std::string path = shell.path("program");
    shell.run(fmt::format("head -c {} /bin/sh >program", std::max(bytes, 0)));
    struct stat status {};
    ::stat(path.c_str(), &status);
    if (bytes < 0) shell.run("rm program");
    AddressSpaces spaces;
    spaces.apply({.kind = Kind::map,
                  .pid = kPid,
                  .mapping = {0x10000, 0x20000, 0x4000, 0, status.st_ino, path}},
                 true);
    Registers registers{};
    registers[kProgramCounter] = 0x10123;
    UnwoundStack stack;
    spaces.unwind(kPid, registers, {}, false, stack);
    ASSERT_EQ(stack.size(), 1U) << bytes;
    EXPECT_EQ(stack[0]->object->name(), path);
    EXPECT_EQ(stack[0]->address, 0x4123U);
    EXPECT_EQ(stack[0]->object->frames_at(0x4123).front().symbol, "");
  }
}

// Adds what a test has put in its two histories.
struct Prepared final : Annotator {
  explicit Prepared(std::size_t capacity = 1 << 20) : samples(capacity, true) {}

  void stop() override {}
  bool is_filling_up() const override { return false; }
  void begin_log(Nanos start) override {
    samples.begin_log(start);
    processes.begin_log(start);
  }
  void annotate(AnnotationWriter& out) override {
    samples.write(out, 0);
    processes.write(out, true);
  }

  SampleHistory samples;
  ProcessHistory processes;
};

// Threads write from three places in turn, on any CPU, and the size of a write tells its place.
class Storing : public testing::Test {
 protected:
  static constexpr int kCalls = 6000;

  void make_log(std::uint64_t seed, Nanos complete_until = INT64_MAX,
                std::size_t capacity = 1 << 20) {
    std::mt19937_64 random(seed);
    LogBuilder log({.chunk_bytes = 1024, .ticks_per_ns = 3});
    std::vector<StackSample> samples;
    for (int call = 0; call < kCalls; ++call) {
      const auto tid = static_cast<std::uint32_t>(100 + random() % 3),
                 size = static_cast<std::uint32_t>(random() % 3);
      log.after(random() % 50 == 0 ? 5'000'000 : 100);
      samples.push_back({{log.now(), static_cast<std::uint64_t>(log.now()) * 3},
                         &stacks[size],
                         tid,
                         SYS_pwrite64});
      log.after(5).cpu(random() % 4).thread(tid);
      log.add(IOPRO_EV_IO_CALL, IOPRO_OP_WRITE, iopro_io_call{.type = SYS_pwrite64, .size = size});
      log.after(5).add(IOPRO_EV_RETURN, 0, iopro_result{0});
      if (random() % 500 == 0) log.after(5).watermark();
      if (call == kCalls / 2) log.after(5).end_run(IOPRO_GAP_FULL, 1).after(5).begin_run();
    }
    raw_log = log.after(5).finish();
    auto prepared = std::make_unique<Prepared>(capacity);
    prepared->samples.add(samples, complete_until);
    annotators.clear();
    annotators.push_back(std::move(prepared));
  }

  std::string store(Bytes limit = INT64_MAX) {
    const Descriptor file = open_file(shell.path("log"), O_WRONLY | O_CREAT | O_TRUNC);
    std::atomic<Bytes> written = 0;
    ByteSource source(MemoryFile(raw_log).open(), "log");
    LogWriter({.file = file.get(), .written = &written, .limit = limit, .annotators = annotators})
        .copy(source);
    return shell.read("log");
  }

  // How many calls have a stack. Each must have the right one.
  std::size_t stacks_in(const std::string& log) {
    rows = Rows();
    const MemoryFile file(log);
    Trace(file.path()).read(rows);
    return std::ranges::count_if(rows.calls, [&](const Call& call) {
      if (call.stack == StackId::none) return false;
      EXPECT_EQ(rows.catalog.stacks[call.stack].frames.at(0).address,
                static_cast<std::uint64_t>(call.size));
      return true;
    });
  }

  Shell shell;
  ElfObject object{"/bin/x"};
  std::array<UnwoundStack, 3> stacks{
      {{&object.place(0, false)}, {&object.place(1, false)}, {&object.place(2, false)}}};
  std::string raw_log;
  Annotators annotators;
  Rows rows;
};

TEST_F(Storing, GivesEveryCallItsStackAndLeavesTheRecordersEventsAlone) {
  for (const int seed : {1, 2, 3}) {
    make_log(seed);
    const std::string log = store();
    EXPECT_EQ(stacks_in(log), kCalls);
    Events stored = Events::of(log);
    const Events recorded = Events::of(raw_log);
    std::erase_if(stored.all,
                  [](const Events::Kept& event) { return event.type >= IOPRO_EV_PROCESS; });
    EXPECT_TRUE(stored.all == recorded.all);
    EXPECT_EQ(stored.gaps.size(), 1U);
    EXPECT_EQ(stored.summary.stat("events_recorded"), recorded.summary.stat("events_recorded"));
    EXPECT_EQ(store(), log);
  }
}

TEST_F(Storing, EndsWholeAtTheSizeLimit) {
  make_log(4);
  for (const Bytes limit : {5'000, 20'000, 40'000}) {
    const std::string log = store(limit);
    EXPECT_LE(std::ssize(log), limit);
    const std::size_t with_stack = stacks_in(log);
    EXPECT_GT(with_stack, 0U);
    EXPECT_EQ(with_stack, rows.calls.size());
    EXPECT_EQ(rows.summary.stat("damaged_places"), 0);
  }
}

TEST_F(Storing, GivesNoWrongStackInADamagedLog) {
  make_log(5);
  const std::string log = store();
  for (std::size_t at = log.size() / 8; at < log.size() - 100; at += log.size() / 8) {
    stacks_in(log.substr(0, at));
    EXPECT_GT(rows.summary.stat("damaged_places"), 0);
  }
}

TEST_F(Storing, CountsTheSamplesThatThereWasNoRoomFor) {
  make_log(6, INT64_MAX, 1000);
  const std::size_t with_stack = stacks_in(store());
  EXPECT_GT(with_stack, 900U);
  EXPECT_EQ(with_stack + rows.summary.stat("stack_samples_lost"), kCalls);
}

TEST_F(Storing, GoesOnWhenTheUnwindingHangs) {
  make_log(7, 0);
  stacks_in(store());
  EXPECT_EQ(rows.calls.size(), kCalls);
}

TEST_F(Storing, DescribesOnlyTheProcessesThatLivedInARing) {
  make_log(8);
  ProcessHistory& history = static_cast<Prepared&>(*annotators[0]).processes;
  history.add(1, {{{.pid = 1, .title = "lives on"}}, {{.pid = 2, .title = "ended"}}});
  history.add(2, {{{.pid = 2, .title = "ended"}, true}});
  history.add(INT64_MAX, {{{.pid = 3, .title = "seen at the stop"}}});
  std::vector<std::string> payloads;
  for (const Events::Kept& event : Events::of(store()).all) {
    if (event.type == IOPRO_EV_PROCESS) payloads.push_back(event.payload);
  }
  EXPECT_THAT(payloads, ElementsAre(HasSubstr("lives on"), HasSubstr("seen at the stop")));
}

TEST(WatcherThread, IsLeftBehindIfItHangs) {
  const auto hang = std::make_shared<std::promise<void>>();
  const auto ended = std::make_shared<std::promise<void>>();
  std::future<void> has_ended = ended->get_future();
  WatcherThread(
      [hang, ended](const auto& /*sleep*/) {
        hang->get_future().wait();
        ended->set_value();
      },
      std::chrono::seconds(0))
      .stop();
  EXPECT_EQ(has_ended.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  hang->set_value();
  has_ended.wait();
}

}  // namespace
}  // namespace iopro::test
