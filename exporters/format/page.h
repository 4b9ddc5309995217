// What `report`, `explain` and `diff` have to say. It is built once, and shown as text for a
// terminal or as one JSON object.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/common/text_table.h"
#include "exporters/format/value.h"

namespace iopro {

class Page {
 public:
  using Align = TextTable::Align;

  // With no key it is only for people; with no heading, only for scripts. " " is a blank heading.
  struct Column {
    std::string key;
    std::string heading;
    Align align = Align::right;
  };

  class Grid {
   public:
    void add(std::vector<Value> cells);
    // Puts a line of text under the last row, as it is.
    void add_line(std::string line) { lines_.back() = std::move(line); }
    void hide() { hidden_ = true; }  // from people

   private:
    friend Page;
    std::string text() const;
    std::string json() const;

    std::string title_;
    std::vector<Column> columns_;
    std::vector<std::vector<Value>> rows_;
    std::vector<std::string> lines_;
    bool hidden_ = false;
  };

  // A table after a blank line; an array of objects in JSON. People are not shown an empty one.
  Grid& grid(std::string key, std::string title, std::vector<Column> columns);
  // For people: a sentence to wrap, a line to leave whole, and a blank line.
  void say(std::string_view sentence);
  void line(std::string_view text);
  void space();
  // For scripts.
  void fact(std::string key, Value value);

  std::string text() const;
  std::string json() const;

 private:
  struct Item {
    std::string key;
    Value value{"", ""};
    bool spaced = false;
    Grid grid;
  };
  std::deque<Item> items_;
};

}  // namespace iopro
