// Events a second through the log's reader, the linker and the recorder's writer. Give it logs to
// measure; with none, it makes up some of each kind.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <memory>

#include "profiler-core/sources/log/reader.h"
#include "profiler-core/sources/log/writer.h"
#include "profiler-core/trace.h"
#include "tests/support/memory_file.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

namespace fs = std::filesystem;

struct Counter final : PassiveConsumer {
  std::int64_t recorded = 0;

  void finish(Summary summary) override { recorded = summary.stat("events_recorded"); }
};

void store(const fs::path& log, const fs::path& to) {
  std::atomic<Bytes> written = 0;
  const Descriptor file = open_file(to, O_WRONLY | O_TRUNC);
  ByteSource source(open_file(log, O_RDONLY), log);
  LogWriter({.file = file.get(), .name = to, .written = &written, .patience = std::nano::den})
      .copy(source);
}

void add(const std::string& name, const fs::path& log, std::shared_ptr<MemoryFile> owner = {}) {
  Counter counter;
  Trace(log).read_events(counter);
  const auto stored = std::make_shared<MemoryFile>("");
  store(log, stored->path());
  const auto measure = [&](const char* what, auto work) {
    const auto body = [work, owner, events = counter.recorded](benchmark::State& state) {
      while (state.KeepRunning()) work();
      state.SetItemsProcessed(state.iterations() * events);
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
    benchmark::RegisterBenchmark(fmt::format("{}/{}", what, name).c_str(), body)
        ->UseRealTime()
        ->MeasureProcessCPUTime()
        ->Unit(benchmark::kMillisecond);
  };
  measure("store", [log] { store(log, "/dev/null"); });
  measure("decode", [stored] {
    Counter ignored;
    Trace(stored->path()).read_events(ignored);
  });
  measure("decode+link", [stored] {
    Sink ignored;
    Trace(stored->path()).read(ignored);
  });
}

void add_made_up(const char* name, WorkloadKind kind, std::uint32_t cpus) {
  LogBuilder log({.cpus = cpus, .ticks_per_ns = 3});
  write_workload({.kind = kind, .events = 4'000'000, .files = 10'240, .threads = cpus}, log);
  const auto file = std::make_shared<MemoryFile>(log.finish());
  add(fmt::format("{}/{} CPUs", name, cpus), file->path(), file);
}

}  // namespace
}  // namespace iopro::test

int main(int argc, char** argv) {
  using namespace iopro::test;
  benchmark::Initialize(&argc, argv);
  for (const char* log : std::span(argv + 1, argv + argc)) add(log, log);
  if (argc == 1) {
    add_made_up("direct", WorkloadKind::direct_reads, 4);
    add_made_up("cached", WorkloadKind::cached_reads, 4);
    add_made_up("fsync", WorkloadKind::fsyncs, 4);
    add_made_up("writeback", WorkloadKind::writeback, 4);
    add_made_up("metadata", WorkloadKind::metadata, 4);
    add_made_up("mixed", WorkloadKind::mixed, 256);
  }
  benchmark::RunSpecifiedBenchmarks();
}
