#include "exporters/db/sqlite/definitions.h"

#include <fmt/format.h>

#include <algorithm>

namespace iopro::sqlite {
namespace {

using sql::Column;
using sql::Table;

constexpr std::string_view kAnalysisViews =
#include "sqlite_views.inc"
    ;

bool needs_view(const Table& table) {
  return std::ranges::any_of(table.columns,
                             [](const Column& each) { return each.hidden || !each.stored(); });
}

std::string create_table(const Table& table) {
  std::vector<std::string> lines;
  std::vector<std::string_view> key;
  for (const Column& column : table.columns) {
    if (!column.stored()) continue;
    lines.push_back(fmt::format("{} {}", column.name, column.text ? "TEXT" : "INTEGER"));
    if (std::ssize(key) < table.key_columns) key.push_back(column.name);
  }
  if (!key.empty()) lines.push_back(fmt::format("PRIMARY KEY ({})", fmt::join(key, ", ")));
  return fmt::format("CREATE TABLE {} (\n  {}\n){};\n", stored_name(table),
                     fmt::join(lines, ",\n  "), key.size() > 1 ? " WITHOUT ROWID" : "");
}

// Subqueries rather than joins: SQLite runs one only if its column is used, and can merge a view of
// one table into any query around it, so that the table's indexes serve.
std::string expression(const Column& column) {
  if (column.stored()) return std::string(column.name);
  if (column.words.empty()) {
    return fmt::format("(SELECT e.{} FROM {} e WHERE e.id = t.{}) AS {}", column.in_column,
                       stored_name(sql::table(column.in_table)), column.key, column.name);
  }
  std::string text = fmt::format("CASE {}", column.key);
  for (std::size_t value = 0; value + 1 < column.words.size(); ++value) {
    const std::string_view word = column.words[value];
    text +=
        fmt::format(" WHEN {} THEN {}", value, word.empty() ? "NULL" : fmt::format("'{}'", word));
  }
  return fmt::format("{} ELSE '{}' END AS {}", text, column.words.back(), column.name);
}

std::string create_view(const Table& table) {
  std::vector<std::string> lines;
  for (const Column& column : table.columns) {
    if (!column.hidden) lines.push_back(expression(column));
  }
  return fmt::format("CREATE VIEW {} AS SELECT\n  {}\nFROM {} t;\n", table.name,
                     fmt::join(lines, ",\n  "), stored_name(table));
}

}  // namespace

std::string stored_name(const Table& table) {
  return fmt::format("{}{}", table.hidden || needs_view(table) ? "_" : "", table.name);
}

std::string create_tables() {
  std::string text;
  for (const Table& table : sql::tables()) text += create_table(table);
  return text;
}

std::string index_name(const Table& table, const Column& column) {
  return fmt::format("{}_by_{}", table.name, column.name);
}

std::string create_indexes(const Table& table) {
  std::string text;
  for (const Column& column : table.columns) {
    if (column.index == sql::Index::none) continue;
    text += fmt::format("CREATE INDEX {0} ON {1} ({2}) WHERE {2} IS NOT NULL;\n",
                        index_name(table, column), stored_name(table), column.name);
  }
  return text;
}

std::string create_views() {
  std::string text;
  for (const Table& table : sql::tables()) {
    if (!table.hidden && needs_view(table)) text += create_view(table);
  }
  return text.append(kAnalysisViews);
}

}  // namespace iopro::sqlite
