#include "exporters/format/page.h"

#include <fmt/format.h>

namespace iopro {

void Page::Grid::add(std::vector<Value> cells) {
  cells.resize(columns_.size());
  rows_.push_back(std::move(cells));
  lines_.emplace_back();
}

std::string Page::Grid::text() const {
  if (rows_.empty() || hidden_) return "";
  std::vector<TextTable::Column> shown;
  for (const Column& column : columns_) {
    if (!column.heading.empty()) shown.push_back({column.heading, column.align});
  }
  TextTable table(std::move(shown));
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].heading.empty()) cells.push_back(rows_[row][i].text);
    }
    table.add(std::move(cells), lines_[row]);
  }
  return (title_.empty() ? "" : wrap(title_)) + table.render();
}

std::string Page::Grid::json() const {
  std::vector<std::string> objects;
  for (const auto& row : rows_) {
    std::vector<std::string> members;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& key = columns_[i].key;
      if (!key.empty()) members.push_back(fmt::format("\"{}\": {}", key, row[i].json));
    }
    objects.push_back(fmt::format("\n    {{{}}}", fmt::join(members, ", ")));
  }
  return objects.empty() ? "[]" : fmt::format("[{}\n  ]", fmt::join(objects, ","));
}

Page::Grid& Page::grid(std::string key, std::string title, std::vector<Column> columns) {
  Item& item = items_.emplace_back(Item{.key = std::move(key)});
  item.grid.title_ = std::move(title);
  item.grid.columns_ = std::move(columns);
  return item.grid;
}

void Page::say(std::string_view sentence) { items_.push_back({.value = {wrap(sentence, 2), ""}}); }

void Page::line(std::string_view text) {
  items_.push_back({.value = {fmt::format("{}\n", text), ""}});
}

void Page::space() { items_.push_back({.spaced = true}); }

void Page::fact(std::string key, Value value) {
  items_.push_back({.key = std::move(key), .value = std::move(value).shown_as("")});
}

std::string Page::text() const {
  std::string page;
  bool space_owed = false;
  for (const Item& item : items_) {
    const std::string table = item.grid.text();
    space_owed = space_owed || item.spaced || !table.empty();
    if (table.empty() && item.value.text.empty()) continue;
    if (space_owed && !page.empty()) page += '\n';
    space_owed = false;
    page += table + item.value.text;
  }
  return page;
}

std::string Page::json() const {
  std::vector<std::string> members;
  for (const Item& item : items_) {
    if (item.key.empty()) continue;
    members.push_back(fmt::format("  \"{}\": {}", item.key,
                                  item.grid.columns_.empty() ? item.value.json : item.grid.json()));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(members, ",\n"));
}

}  // namespace iopro
