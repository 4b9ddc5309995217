#include "exporters/db/sqlite/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "exporters/db/sqlite/definitions.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::sqlite {
namespace {

constexpr int kWidestTable = 32;

std::string batch_table_shape() {
  std::string shape = "CREATE TABLE x (c0";
  for (int column = 1; column < kWidestTable; ++column) shape += fmt::format(", c{}", column);
  return shape + ")";
}

// The virtual table `batch` shows the current batch. INSERT .. SELECT from it keeps SQLite's cursor
// at the end of the table, and binds nothing.
struct BatchTable : sqlite3_vtab {
  const Batch* const* current;
};

struct BatchCursor : sqlite3_vtab_cursor {
  const Batch* batch;
  std::size_t index;
  const std::int64_t* row;

  static BatchCursor& of(sqlite3_vtab_cursor* base) { return *static_cast<BatchCursor*>(base); }
  int go_to(std::size_t wanted) {
    index = wanted;
    row = index < batch->size() ? batch->row(index) : nullptr;
    return SQLITE_OK;
  }
};

constexpr sqlite3_module kBatchModule = {
    .xConnect =
        [](sqlite3* connection, void* current, int, const char* const*, sqlite3_vtab** table,
           char**) {
          *table = new BatchTable{{}, static_cast<const Batch* const*>(current)};
          return sqlite3_declare_vtab(connection, batch_table_shape().c_str());
        },
    .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<BatchTable*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
          *cursor = new BatchCursor{{}, *static_cast<BatchTable*>(table)->current};
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &BatchCursor::of(cursor);
          return SQLITE_OK;
        },
    .xFilter = [](sqlite3_vtab_cursor* cursor, int, const char*, int,
                  sqlite3_value**) { return BatchCursor::of(cursor).go_to(0); },
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          return BatchCursor::of(cursor).go_to(BatchCursor::of(cursor).index + 1);
        },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return BatchCursor::of(cursor).row ? 0 : 1; },
    .xColumn =
        [](sqlite3_vtab_cursor* base, sqlite3_context* result, int column) {
          const BatchCursor& cursor = BatchCursor::of(base);
          const std::int64_t cell = cursor.row[column];
          if (cell == sql::kNull) return SQLITE_OK;
          if (cursor.batch->is_text(column)) {
            sqlite3_result_text(result, cursor.batch->text(cell), -1, SQLITE_STATIC);
          } else {
            sqlite3_result_int64(result, cell);
          }
          return SQLITE_OK;
        },
};

}  // namespace

Batch::Batch(const sql::Table& table) : table_(&table) {
  for (const sql::Column& column : table.columns) {
    if (column.text) text_columns_ |= std::uint64_t{1} << columns_.size();
    if (column.stored()) columns_.push_back(&column);
  }
}

void Batch::add(const void* row) {
  if (empty()) cells_.reserve(kFullBytes / sizeof(std::int64_t) + width());
  order_.push_back(cells_.size());
  for (const sql::Column* column : columns_) {
    if (column->number) {
      cells_.push_back(column->number(row));
    } else if (const sql::Text text = column->text(row)) {
      cells_.push_back(std::ssize(texts_));
      texts_.append(to_text(*text)).push_back('\0');
    } else {
      cells_.push_back(sql::kNull);
    }
  }
}

void Batch::add_cells(std::span<const std::int64_t> row) {
  order_.push_back(cells_.size());
  cells_.insert(cells_.end(), row.begin(), row.end());
}

std::string Batch::selected(std::size_t column) const {
  const std::int64_t first = cells_[column];
  bool varies = is_text(static_cast<int>(column));
  for (std::size_t at = column; at < cells_.size() && !varies; at += width())
    varies = cells_[at] != first;
  if (varies) return fmt::format("c{}", column);
  return first == sql::kNull ? "NULL" : std::to_string(first);
}

std::string Batch::statement() const {
  std::vector<std::string> values(width());
  for (std::size_t column = 0; column < width(); ++column) values[column] = selected(column);
  // OR FAIL spares the statement journal: after an error the whole file is thrown away.
  return fmt::format("INSERT OR FAIL INTO {} SELECT {} FROM batch", stored_name(*table_),
                     fmt::join(values, ", "));
}

void Batch::sort() {
  // Rows come by their end but are numbered by their start, and a B-tree is fastest to append to.
  const auto first_cell = [this](std::uint32_t start) { return cells_[start]; };
  if (!std::ranges::is_sorted(order_, {}, first_cell)) {
    std::ranges::stable_sort(order_, {}, first_cell);
  }
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

Database::Database(const std::string& path, std::string name) : name_(std::move(name)) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
  connection_.reset(connection);
  check(result);
  check(sqlite3_create_module(connection, "batch", &kBatchModule, &current_));
}

void Database::check(int result) const {
  if (result == SQLITE_OK) return;
  const int cause = sqlite3_system_errno(connection_.get());
  const bool from_system = cause != 0 && (result == SQLITE_IOERR || result == SQLITE_CANTOPEN);
  throw Error(
      "{}: {}", name_,
      from_system ? std::generic_category().message(cause) : sqlite3_errmsg(connection_.get()));
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

PageNumber Database::root_of(const std::string& name) {
  PageNumber root{};
  const auto take = [](void* to, int /*columns*/, char** values, char** /*names*/) {
    *static_cast<PageNumber*>(to) = static_cast<PageNumber>(std::stoul(values[0]));
    return SQLITE_OK;
  };
  const std::string query =
      fmt::format("SELECT rootpage FROM sqlite_schema WHERE name = '{}'", name);
  check(sqlite3_exec(connection_.get(), query.c_str(), take, &root, nullptr));
  return root;
}

void Database::insert(const Batch& batch) {
  current_ = &batch;
  execute(batch.statement());
}

}  // namespace iopro::sqlite
