// What `report`, `explain` and `diff` have to say: typed tables and fields, with sentences between
// them. A page is built once, and a renderer then writes it as text or as JSON.
#pragma once

#include <deque>
#include <string>
#include <variant>
#include <vector>

#include "exporters/format/text_table.h"
#include "exporters/format/value.h"

namespace iopro {

class Page {
 public:
  using Align = TextTable::Align;

  // Scripts get the columns that have a key, and people those that have a heading. " " is a blank
  // heading.
  struct Column {
    std::string key;
    std::string heading;
    Align align = Align::right;
  };

  struct Row {
    std::vector<Value> cells;
    std::string line_below;  // for people, outside the columns and never wrapped
  };

  // Scripts get a table only if it has a key, and people only if it has rows.
  struct Table {
    std::string key;
    std::string title;
    std::vector<Column> columns;
    std::vector<Row> rows;
    bool for_people = true;

    // Cells that are missing at the end are not known.
    void add(std::vector<Value> cells, std::string line_below = {}) {
      cells.resize(columns.size());
      rows.push_back({std::move(cells), std::move(line_below)});
    }
  };

  // A single value, for scripts.
  struct Field {
    std::string key;
    Value value;
  };

  // For people. It must be safe for a terminal.
  struct Paragraph {
    std::string text;
    bool wraps = true;
  };
  struct BlankLine {};

  using Item = std::variant<Table, Field, Paragraph, BlankLine>;

  // The reference stays valid while more is added.
  Table& table(std::string key, std::string title, std::vector<Column> columns) {
    return std::get<Table>(
        items_.emplace_back(Table{std::move(key), std::move(title), std::move(columns)}));
  }
  void field(std::string key, Value value) {
    items_.emplace_back(Field{std::move(key), std::move(value)});
  }
  void say(std::string sentence) { items_.emplace_back(Paragraph{std::move(sentence)}); }
  // A line to leave whole, such as a command.
  void line(std::string text) { items_.emplace_back(Paragraph{std::move(text), false}); }
  void space() { items_.emplace_back(BlankLine{}); }

  const std::deque<Item>& items() const { return items_; }

 private:
  std::deque<Item> items_;
};

}  // namespace iopro
