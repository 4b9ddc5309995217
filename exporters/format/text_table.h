// Columns and paragraphs for a terminal. All text given here must already be safe to show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace iopro {

inline constexpr std::size_t kScreenWidth = 79;

class TextTable {
 public:
  // A `name` is set left, and loses its middle if the table would be wider than the screen.
  enum class Align : std::uint8_t { left, right, name };
  struct Column {
    std::string heading;
    Align align = Align::right;
  };

  explicit TextTable(std::vector<Column> columns);
  // `below` is a line to put under the row, outside the columns.
  void add(std::vector<std::string> cells, std::string below = {});
  // Whole lines. There is no line of headings if all of them are empty.
  std::string render() const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::string> below_;
};

// How many columns of a terminal it takes.
std::size_t columns_of(std::string_view text);
// Two ways to make text fit: without its end, or without its middle.
std::string_view front_of(std::string_view text, std::size_t width);
std::string shorten(const std::string& text, std::size_t width);

// Breaks `text` at spaces into whole lines. Those after the first begin with `indent` spaces.
std::string wrap(std::string_view text, std::size_t indent = 0);

}  // namespace iopro
