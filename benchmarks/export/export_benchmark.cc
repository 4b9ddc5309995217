// Usage: export-benchmark [TRACE..]
//
// The whole SQLite export, from reading the trace to the last index, beside a bare loop that
// inserts the same rows from memory. Without a trace, it makes up one of each kind.
#include <benchmark/benchmark.h>
#include <sqlite3.h>

#include <chrono>
#include <ctime>

#include "exporters/db/schema/table_sink.h"
#include "exporters/db/sqlite/database.h"
#include "exporters/db/sqlite/definitions.h"
#include "exporters/db/sqlite/exporter.h"
#include "profiler-core/error.h"
#include "profiler-core/trace.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

namespace fs = std::filesystem;

struct RowsInMemory : sql::TableSink {
  std::vector<sqlite::Batch> tables{sql::tables().begin(), sql::tables().end()};
  std::int64_t count = 0;

  void add(sql::TableId table, const void* row) override {
    tables[raw(table)].add(row);
    ++count;
  }
};

// One transaction with no journal, and one prepared statement for each table.
void bare_loop(const RowsInMemory& rows, const fs::path& path, bool with_indexes) {
  sqlite3* database = nullptr;
  sqlite3_open_v2(path.c_str(), &database,
                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  const auto expect = [&](int result, int wanted) {
    if (result != wanted) throw Error("the bare loop: {}", sqlite3_errmsg(database));
  };
  const auto execute = [&](const std::string& text) {
    expect(sqlite3_exec(database, text.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  };
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;" + sqlite::create_tables());
  for (const sqlite::Batch& table : rows.tables) {
    const int width = static_cast<int>(table.width());
    std::string text = "INSERT INTO " + sqlite::stored_name(table.table()) + " VALUES (?";
    for (int column = 1; column < width; ++column) text += ", ?";
    sqlite3_stmt* insert = nullptr;
    expect(sqlite3_prepare_v2(database, (text + ")").c_str(), -1, &insert, nullptr), SQLITE_OK);
    for (std::size_t index = 0; index < table.size(); ++index) {
      for (int column = 0; column < width; ++column) {
        const std::int64_t cell = table.row(index)[column];
        if (cell == sql::kNull) {
          sqlite3_bind_null(insert, column + 1);
        } else if (table.is_text(column)) {
          sqlite3_bind_text(insert, column + 1, table.text(cell), -1, SQLITE_STATIC);
        } else {
          sqlite3_bind_int64(insert, column + 1, cell);
        }
      }
      expect(sqlite3_step(insert), SQLITE_DONE);
      sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
  }
  if (with_indexes) {
    for (const sql::Table& table : sql::tables()) execute(sqlite::create_indexes(table));
  }
  execute("COMMIT");
  sqlite3_close(database);
}

struct Seconds {
  double wall = 0;
  double cpu = 0;

  template <typename Work>
  void add(Work work) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t start_cpu = std::clock();
    work();
    wall += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    cpu += static_cast<double>(std::clock() - start_cpu) / CLOCKS_PER_SEC;
  }
};

// The time column is the export's. The percentages are its rate against the loop's.
void compare(benchmark::State& state, const fs::path& trace) {
  const Shell scratch;
  RowsInMemory rows;
  Trace(trace).read(rows);
  Seconds ours;
  Seconds bare;
  Seconds indexed;
  while (state.KeepRunning()) {
    ours.add([&] { Trace(trace).read(*make_sqlite_exporter({scratch.path("ours.db")})); });
    state.PauseTiming();
    bare.add([&] { bare_loop(rows, scratch.path("bare.db"), false); });
    indexed.add([&] { bare_loop(rows, scratch.path("indexed.db"), true); });
    scratch.run("rm ./*.db");
    state.ResumeTiming();
  }
  state.counters["rows/s"] = static_cast<double>(rows.count * state.iterations()) / ours.wall;
  state.counters["%bare"] = 100 * bare.wall / ours.wall;
  state.counters["%bare_by_cpu"] = 100 * bare.cpu / ours.cpu;
  state.counters["%bare+indexes"] = 100 * indexed.wall / ours.wall;
}

template <typename Body>
void add(const char* name, Body body) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
  benchmark::RegisterBenchmark(name, body)
      ->UseRealTime()
      ->MeasureProcessCPUTime()
      ->Unit(benchmark::kMillisecond);
}

void add_made_up(const char* name, WorkloadKind kind) {
  add(name, [kind](benchmark::State& state) {
    const Shell scratch;
    LogBuilder log;
    write_workload({.kind = kind, .events = 4'000'000, .files = 10'240}, log);
    scratch.write("run.iopro", log.finish());
    compare(state, scratch.path("run.iopro"));
  });
}

}  // namespace
}  // namespace iopro::test

int main(int argc, char** argv) {
  using namespace iopro::test;
  benchmark::Initialize(&argc, argv);
  for (const char* trace : std::span(argv + 1, argv + argc)) {
    add(trace, [trace](benchmark::State& state) { compare(state, trace); });
  }
  if (argc == 1) {
    add_made_up("direct", WorkloadKind::direct_reads);
    add_made_up("cached", WorkloadKind::cached_reads);
    add_made_up("fsync", WorkloadKind::fsyncs);
    add_made_up("writeback", WorkloadKind::writeback);
    add_made_up("metadata", WorkloadKind::metadata);
  }
  benchmark::RunSpecifiedBenchmarks();
}
