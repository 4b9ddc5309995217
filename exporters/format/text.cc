#include "exporters/format/text.h"

#include <fmt/core.h>

#include <utility>

namespace iopro {
namespace {

// A table has a blank line before it. No blank line is doubled, or comes first or last.
class TextRenderer {
 public:
  std::string text;

  void operator()(const Page::Field& /*field*/) {}
  void operator()(Page::BlankLine /*blank*/) { blank_line_owed_ = true; }

  void operator()(const Page::Paragraph& paragraph) {
    append(paragraph.wraps ? wrap(paragraph.text, 2) : paragraph.text + '\n');
  }

  void operator()(const Page::Table& table) {
    if (table.rows.empty() || !table.for_people) return;
    std::vector<TextTable::Column> columns;
    for (const Page::Column& column : table.columns) {
      if (!column.heading.empty()) columns.push_back({column.heading, column.align});
    }
    TextTable shown(std::move(columns));
    for (const Page::Row& row : table.rows) {
      std::vector<std::string> cells;
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (!table.columns[i].heading.empty()) cells.push_back(row.cells[i].text());
      }
      shown.add(std::move(cells), row.line_below);
    }
    blank_line_owed_ = true;
    append((table.title.empty() ? "" : wrap(table.title)) + shown.render());
  }

 private:
  void append(const std::string& lines) {
    if (std::exchange(blank_line_owed_, false) && !text.empty()) text += '\n';
    text += lines;
  }

  bool blank_line_owed_ = false;
};

}  // namespace

std::string render_text(const Page& page) {
  TextRenderer renderer;
  for (const Page::Item& item : page.items()) std::visit(renderer, item);
  return std::move(renderer.text);
}

std::string render_text(std::span<const Page> pages) {
  std::string text;
  for (const Page& page : pages) {
    if (&page != pages.data()) text += fmt::format("\n{:-<{}}\n", "", kScreenWidth);
    text += render_text(page);
  }
  return text;
}

}  // namespace iopro
