// Fills a table of integers and its indexes with TreeBuilders. Those need their keys in order, but
// rows are numbered by their start and come by their end. So it holds some rows back, and leaves
// the few that come later still for SQLite to insert.
#pragma once

#include <vector>

#include "exporters/db/sqlite/database.h"
#include "exporters/db/sqlite/tree_builder.h"
#include "profiler-core/io/external_sorter.h"

namespace iopro::sqlite {

class TableLoader {
 public:
  // The table and its indexes must exist, and be empty.
  TableLoader(const sql::Table& table, Database& database, PageFile& file);

  // The batch must be sorted.
  void add(const Batch& batch);
  void finish();
  // After finish(), when it is SQLite's turn.
  void insert_late_rows(Database& database);

 private:
  // A rowid and 0, or the two columns of a key.
  using Key = std::array<std::int64_t, 2>;
  struct IndexEntry {
    std::int64_t value;
    Key row;
    // Rows come in the order of their keys, and the sorter keeps that among equal values.
    bool operator<(const IndexEntry& other) const { return value < other.value; }
  };
  struct Index {
    std::size_t column;
    TreeBuilder tree;
    ExternalSorter<IndexEntry> entries;
  };

  void store(const std::int64_t* row);
  void spill_late_rows();

  const sql::Table& table_;
  std::size_t width_ = 0;
  TreeBuilder tree_;
  std::vector<Index> indexes_;
  Key last_key_{};
  // Each of these has whole rows, one after another.
  std::vector<std::int64_t> held_;
  std::vector<std::int64_t> still_held_;
  std::vector<std::int64_t> late_;
  SpillFile late_file_;
  std::size_t late_spills_ = 0;
};

}  // namespace iopro::sqlite
