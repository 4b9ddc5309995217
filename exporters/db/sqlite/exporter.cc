#include "exporters/db/sqlite/exporter.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "exporters/db/schema/table_sink.h"
#include "exporters/db/sqlite/database.h"
#include "exporters/db/sqlite/definitions.h"
#include "exporters/db/sqlite/table_loader.h"
#include "profiler-core/io/batch_worker.h"
#include "profiler-core/io/output_file.h"

namespace iopro::sqlite {
namespace {

constexpr int kApplicationId = 0x494f5072;  // "IOPr"

// Nearly all rows are in such tables, which a TableLoader fills. SQLite inserts the others' rows.
bool has_only_integers(const sql::Table& table) {
  return std::ranges::none_of(table.columns, &sql::Column::text);
}

class Exporter final : public sql::TableSink {
 public:
  explicit Exporter(const Destination& destination)
      : inputs_(destination.inputs), file_(destination.path, inputs_) {
    // The file gets its name only when it is whole, so it needs no journal.
    database_.execute(fmt::format(
        "PRAGMA page_size = {}; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
        "PRAGMA synchronous = OFF; PRAGMA cache_size = -4096; PRAGMA secure_delete = OFF;"
        "BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
        kPageBytes, kApplicationId, sql::kVersion, create_tables()));
    for (const sql::Table& table : sql::tables()) {
      batches_.emplace_back(table);
      std::unique_ptr<TableLoader>& loader = loaders_.emplace_back();
      if (!has_only_integers(table)) continue;
      database_.execute(create_indexes(table));
      loader = std::make_unique<TableLoader>(table, database_, pages_);
    }
    database_.execute("COMMIT");
  }

  void cause(const Cause& row) override {
    constexpr std::size_t kMostTotals = 50'000;
    TableSink::cause(row);
    const Charge& charge = row.charge;
    totals_[{charge.actor, charge.target, row.device, row.type, charge.io_class, charge.via}] +=
        row.bytes;
    if (totals_.size() == kMostTotals) add_totals();
  }

  void finish(const Summary& summary) override {
    add_totals();
    TableSink::finish(summary);
    for (Batch& batch : batches_) hand_over(batch);
    writer_.drain();
    for (const auto& loader : loaders_) {
      if (loader) loader->finish();
    }
    pages_.hand_back();
    database_.execute("BEGIN");
    for (const sql::Table& table : sql::tables()) {
      if (const auto& loader = loaders_[raw(table.id)]) {
        loader->insert_late_rows(database_);
      } else {
        database_.execute(create_indexes(table));
      }
    }
    database_.execute(create_views() + "\nCOMMIT");
    file_.commit();
    remove_old_journals();
  }

 private:
  void add(sql::TableId table, const void* row) override {
    Batch& batch = batches_[raw(table)];
    batch.add(row);
    if (batch.full()) hand_over(batch);
  }

  void add_totals() {
    for (const auto& [key, bytes] : std::exchange(totals_, {})) {
      Cause row{.bytes = bytes};
      Charge& charge = row.charge;
      std::tie(charge.actor, charge.target, row.device, row.type, charge.io_class, charge.via) =
          key;
      add(sql::TableId::cause_totals, &row);
    }
  }

  void hand_over(Batch& batch) {
    if (batch.empty()) return;
    writer_.add(std::exchange(batch, Batch(batch.table())));
  }

  // Runs on the writer's thread.
  void insert(Batch& batch) {
    batch.sort();
    if (const auto& loader = loaders_[raw(batch.table().id)]) return loader->add(batch);
    pages_.hand_back();
    database_.insert(batch);
  }

  // A database that this one replaces may have left a journal, which SQLite would apply to the new
  // one.
  void remove_old_journals() const {
    for (const char* ending : {"-journal", "-wal"}) {
      const std::filesystem::path journal = file_.path().native() + ending;
      std::error_code absent;
      const auto is_it = [&](const auto& input) { return equivalent(input, journal, absent); };
      if (std::ranges::none_of(inputs_, is_it)) remove(journal, absent);
    }
  }

  std::vector<std::filesystem::path> inputs_;
  OutputFile file_;
  Database database_{file_.temporary_path(), std::string(file_.name())};
  PageFile pages_{file_.temporary_path(), std::string(file_.name())};
  std::vector<std::unique_ptr<TableLoader>> loaders_;  // by table; null for one with text
  BatchWorker<Batch> writer_{[this](Batch& batch) { insert(batch); }};
  std::vector<Batch> batches_;
  absl::flat_hash_map<std::tuple<ActorId, Target, DeviceId, IoType, IoClass, Via>, Bytes> totals_;
};

}  // namespace
}  // namespace iopro::sqlite

namespace iopro {

std::unique_ptr<Sink> make_sqlite_exporter(const Destination& destination) {
  return std::make_unique<sqlite::Exporter>(destination);
}

}  // namespace iopro
