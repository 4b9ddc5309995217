#include "exporters/db/sqlite/table_loader.h"

#include "exporters/db/sqlite/definitions.h"

namespace iopro::sqlite {
namespace {

// Past this many rows, those that are missing before them are not waited for.
constexpr std::size_t kMostHeld = 16384;
constexpr std::size_t kLateRowsAtOnce = 4096;
constexpr std::size_t kSorterBytes = std::size_t{1} << 20;

}  // namespace

TableLoader::TableLoader(const sql::Table& table, Database& database, PageFile& file)
    : table_(table),
      tree_(file, database.root_of(stored_name(table)),
            table.key_columns > 1 ? TreeBuilder::Kind::index : TreeBuilder::Kind::table) {
  for (const sql::Column& column : table.columns) {
    if (!column.stored()) continue;
    if (column.index != sql::Index::none) {
      const PageNumber root = database.root_of(index_name(table, column));
      indexes_.push_back({width_, TreeBuilder(file, root, TreeBuilder::Kind::index),
                          ExternalSorter<IndexEntry>(kSorterBytes)});
    }
    ++width_;
  }
}

void TableLoader::store(const std::int64_t* row) {
  const int key_columns = table_.key_columns;
  const Key key{key_columns == 0 ? last_key_[0] + 1 : row[0], key_columns > 1 ? row[1] : 0};
  if (key[0] < last_key_[0] || (key[0] == last_key_[0] && key[1] <= last_key_[1])) {
    if (late_.size() == kLateRowsAtOnce * width_) spill_late_rows();
    late_.insert(late_.end(), row, row + width_);
    return;
  }
  last_key_ = key;
  if (key_columns > 1) {
    tree_.add_index_entry({row, width_});
  } else {
    tree_.add_row(key[0], {row, width_}, key_columns == 1);
  }
  for (Index& index : indexes_) {
    if (row[index.column] != sql::kNull) index.entries.add({row[index.column], key});
  }
}

void TableLoader::spill_late_rows() {
  late_file_.append(std::as_bytes(std::span(late_)));
  late_.clear();
  ++late_spills_;
}

void TableLoader::add(const Batch& batch) {
  const std::int64_t* held = held_.data();
  const std::int64_t* const held_end = held + held_.size();
  std::size_t next = 0;
  for (std::size_t left = held_.size() / width_ + batch.size(); left > 0; --left) {
    const bool takes_held = held != held_end && (next == batch.size() || *held <= *batch.row(next));
    const std::int64_t* row = takes_held ? std::exchange(held, held + width_) : batch.row(next++);
    if (table_.key_columns == 0 || row[0] <= last_key_[0] + 1 || left > kMostHeld) {
      store(row);
    } else {
      still_held_.insert(still_held_.end(), row, row + width_);
    }
  }
  held_.clear();
  std::swap(held_, still_held_);
}

void TableLoader::finish() {
  for (std::size_t at = 0; at < held_.size(); at += width_) store(&held_[at]);
  tree_.finish();
  const std::size_t columns = table_.key_columns > 1 ? 3 : 2;
  for (Index& index : indexes_) {
    index.entries.drain([&](const IndexEntry& entry) {
      const std::array values{entry.value, entry.row[0], entry.row[1]};
      index.tree.add_index_entry(std::span(values).first(columns));
    });
    index.tree.finish();
  }
  indexes_.clear();
}

void TableLoader::insert_late_rows(Database& database) {
  while (!late_.empty()) {
    Batch batch(table_);
    for (std::size_t at = 0; at < late_.size(); at += width_) batch.add_cells({&late_[at], width_});
    batch.sort();
    database.insert(batch);
    if (late_spills_ == 0) return;
    late_.resize(kLateRowsAtOnce * width_);
    const auto bytes = std::as_writable_bytes(std::span(late_));
    late_file_.read(--late_spills_ * bytes.size(), bytes);
  }
}

}  // namespace iopro::sqlite
