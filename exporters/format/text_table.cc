#include "exporters/format/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <regex>

namespace iopro {
namespace {

constexpr std::size_t kGutter = 2;
constexpr std::size_t kShortestName = 10;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Whether a cut before `text[at]` would split a number, or part it from its unit.
bool splits_number(const std::string& text, std::size_t at) {
  static const std::regex number(R"(\d([\d.,]{0,18}\d)?( ?([KMGTP]iB|B|[mun]?s)\b|%|x\b)?)");
  constexpr std::size_t kLongest = 24;
  const auto from = text.begin() + static_cast<std::ptrdiff_t>(at - std::min(at, kLongest));
  const auto to = text.begin() + static_cast<std::ptrdiff_t>(std::min(at + kLongest, text.size()));
  const auto cut = text.begin() + static_cast<std::ptrdiff_t>(at);
  return std::any_of(std::sregex_iterator(from, to, number), {}, [&](const std::smatch& match) {
    return match[0].first < cut && cut < match[0].second;
  });
}

}  // namespace

// fmt knows which characters are wide, and tells by how much it pads.
std::size_t columns_of(std::string_view text) {
  const std::size_t room = 2 * text.size();
  return room + text.size() - fmt::formatted_size("{:{}}", text, room);
}

std::string_view front_of(std::string_view text, std::size_t width) {
  constexpr std::size_t kLongestCharacter = 4;
  if (columns_of(text) <= width) return text;
  std::size_t end = std::min(text.size() - 1, kLongestCharacter * width);
  while (end > 0 && (continues_character(text[end]) || columns_of(text.substr(0, end)) > width))
    --end;
  return text.substr(0, end);
}

// The end of a path says more than its start, so it gets two thirds of the room.
std::string shorten(const std::string& text, std::size_t width) {
  if (columns_of(text) <= width) return text;
  std::size_t head = (width - 2) / 3;
  while (head > 0 && (continues_character(text[head]) || splits_number(text, head))) --head;
  const std::size_t room = width - 2 - columns_of(text.substr(0, head));
  std::size_t tail = std::max(head, text.size() - std::min(text.size(), 4 * room));
  while (tail < text.size() &&
         (continues_character(text[tail]) || columns_of(text.substr(tail)) > room ||
          splits_number(text, tail))) {
    ++tail;
  }
  return fmt::format("{}..{}", text.substr(0, head), text.substr(tail));
}

TextTable::TextTable(std::vector<Column> columns) : rows_(1), below_(1) {
  for (Column& column : columns) {
    aligns_.push_back(column.align);
    rows_[0].push_back(std::move(column.heading));
  }
}

void TextTable::add(std::vector<std::string> cells, std::string below) {
  below_.push_back(std::move(below));
  cells.resize(aligns_.size());
  rows_.push_back(std::move(cells));
}

std::string TextTable::render() const {
  std::vector<std::size_t> widths(aligns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], columns_of(row[i]));
  }
  const auto spare = [&](std::size_t i) {
    return aligns_[i] == Align::name ? widths[i] - std::min(widths[i], kShortestName) : 0;
  };
  std::size_t total = std::reduce(widths.begin(), widths.end()) + kGutter * widths.size();
  for (; total > kScreenWidth + kGutter; --total) {
    std::size_t widest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) widest = spare(i) > spare(widest) ? i : widest;
    if (spare(widest) == 0) break;
    --widths[widest];
  }

  std::string text;
  auto below = below_.begin();
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += aligns_[i] == Align::right
                  ? fmt::format("{:>{}}", row[i], widths[i])
                  : fmt::format("{:{}}", shorten(row[i], widths[i]), widths[i]);
      line.append(kGutter, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + '\n';
    if (!below->empty()) text += *below + '\n';
    ++below;
  }
  return text;
}

std::string wrap(std::string_view text, std::size_t indent) {
  std::string lines;
  std::size_t room = kScreenWidth;
  while (columns_of(text) > room) {
    std::size_t cut = text.rfind(' ', room);
    if (cut == std::string_view::npos) cut = text.find(' ');
    if (cut == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, cut), "", indent);
    text.remove_prefix(cut + 1);
    room = kScreenWidth - indent;
  }
  return fmt::format("{}{}\n", lines, text);
}

}  // namespace iopro
