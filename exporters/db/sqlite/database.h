// A new SQLite file that takes rows by the batch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exporters/db/schema/schema.h"
#include "exporters/db/sqlite/page_file.h"

struct sqlite3;

namespace iopro::sqlite {

// Rows of one table's stored columns.
class Batch {
 public:
  explicit Batch(const sql::Table& table);

  void add(const void* row);
  // For a table with no text.
  void add_cells(std::span<const std::int64_t> row);
  bool full() const { return cells_.size() * sizeof(std::int64_t) + texts_.size() >= kFullBytes; }
  bool empty() const { return order_.empty(); }
  // Puts the rows in the order of their first column.
  void sort();
  std::string statement() const;

  const sql::Table& table() const { return *table_; }
  std::size_t width() const { return columns_.size(); }
  std::size_t size() const { return order_.size(); }
  const std::int64_t* row(std::size_t index) const { return &cells_[order_[index]]; }
  bool is_text(int column) const { return ((text_columns_ >> column) & 1) != 0; }
  const char* text(std::int64_t cell) const { return &texts_[cell]; }

 private:
  static constexpr std::size_t kFullBytes = std::size_t{512} << 10;

  // A column that is the same in all rows costs less as a constant.
  std::string selected(std::size_t column) const;

  const sql::Table* table_;
  std::vector<const sql::Column*> columns_;
  std::uint64_t text_columns_ = 0;
  std::vector<std::int64_t> cells_;   // a text's cell is its place in texts_
  std::vector<std::uint32_t> order_;  // where each row starts in cells_
  std::string texts_;                 // each ends with NUL
};

// For one thread at a time.
class Database {
 public:
  // `name` is for errors.
  Database(const std::string& path, std::string name);

  void execute(const std::string& statements);
  void insert(const Batch& batch);
  // The first page of a table or an index.
  PageNumber root_of(const std::string& name);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  void check(int result) const;

  std::string name_;
  const Batch* current_ = nullptr;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace iopro::sqlite
