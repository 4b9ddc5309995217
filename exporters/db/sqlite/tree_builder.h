// Builds one of SQLite's B-trees from rows of integers that come in the order of their keys. It
// fills each page once, from the leaves up, which takes a small part of the time of an INSERT.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exporters/db/sqlite/page_file.h"

namespace iopro::sqlite {

// No row has more, so none needs an overflow page.
inline constexpr std::size_t kMostColumns = 32;

class TreeBuilder {
 public:
  // A table WITHOUT ROWID is stored as an index.
  enum class Kind : std::uint8_t { table, index };

  // `root` is the page of an empty table or index.
  TreeBuilder(PageFile& file, PageNumber root, Kind kind) : file_(file), root_(root), kind_(kind) {}

  // A value of sql::kNull is NULL. `rowid` is positive. With `first_is_rowid`, the first column is
  // an INTEGER PRIMARY KEY, which is not stored a second time.
  void add_row(std::int64_t rowid, std::span<const std::int64_t> values, bool first_is_rowid);
  void add_index_entry(std::span<const std::int64_t> values);
  // Until then, SQLite sees an empty tree.
  void finish();

 private:
  using Cell = std::span<const std::uint8_t>;
  // The page that is being filled at one height. Its cells grow from its end towards its start.
  struct Level {
    Page page{};
    std::size_t header_bytes = 0;
    std::size_t cells = 0;
    std::size_t content = kPageBytes;  // where the last cell begins
    std::size_t last_cell_bytes = 0;
  };

  void add_cell(std::size_t height, Cell cell);
  [[gnu::noinline]] void begin_page(std::size_t height);
  const Page& close_page(std::size_t height, PageNumber last_child);

  PageFile& file_;
  PageNumber root_;
  Kind kind_;
  std::vector<std::unique_ptr<Level>> levels_;  // from the leaves up
  std::int64_t last_rowid_ = 0;
};

}  // namespace iopro::sqlite
