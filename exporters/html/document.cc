#include "exporters/html/document.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "profiler-core/io/text.h"

namespace iopro::html {
namespace {

// Takes valid UTF-8, and cuts it between characters.
std::string shortened(std::string text, std::size_t longest) {
  if (text.size() <= longest) return text;
  const auto character_at = [&](std::size_t index) {
    while ((text[index] & 0xc0) == 0x80) --index;
    return index;
  };
  const std::size_t head = character_at(longest / 2);
  return text.replace(head, character_at(text.size() - longest / 2) - head, "…");
}

constexpr std::size_t kLongestName = 300;

// [words] or [words, number].
Json cell_of(const Value& value) {
  Json cell = Json::array_t();
  cell.get_ref<Json::array_t&>().reserve(2);
  cell.push_back(shortened(value.text(), 2 * kLongestName));
  if (const auto* whole = std::get_if<std::int64_t>(&value.datum)) cell.push_back(*whole);
  if (const auto* real = std::get_if<double>(&value.datum)) cell.push_back(*real);
  if (const auto* fraction = std::get_if<Value::Fraction>(&value.datum)) {
    cell.push_back(fraction->quotient());
  }
  return cell;
}

Json table_of(const Page::Table& table) {
  Json columns = Json::array();
  Json rows(table.rows.size(), Json::array());
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const auto& [key, heading, align] = table.columns[index];
    // A left-aligned column with neither a key nor a heading is a bar made of characters.
    const bool is_bar = key.empty() && heading == " " && index > 0 && align == Page::Align::left;
    if (heading.empty() || is_bar) continue;
    columns.push_back(
        {{"key", key}, {"heading", heading}, {"numeric", align == Page::Align::right}});
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      rows[row].push_back(cell_of(table.rows[row].cells[index]));
    }
  }
  Json result{{"key", table.key}, {"title", table.title}};
  result["columns"] = std::move(columns);
  result["rows"] = std::move(rows);
  return result;
}

}  // namespace

std::string display_text(std::string_view bytes) {
  return shortened(printable(bytes), kLongestName);
}

Json sheet_of(const Page& page) {
  Json sheet = Json::array();
  for (const Page::Item& item : page.items()) {
    if (const auto* paragraph = std::get_if<Page::Paragraph>(&item)) {
      sheet.push_back(paragraph->text);
    } else if (const auto* table = std::get_if<Page::Table>(&item)) {
      if (table->for_people && !table->rows.empty()) sheet.push_back(table_of(*table));
    }
  }
  return sheet;
}

std::string render_document(std::span<const RunData> runs, const Json& changes) {
  static constexpr char kPage[] =  // NOLINT(modernize-avoid-c-arrays)
#include "html_page.inc"
      ;
  constexpr std::string_view kSlot = "@DATA@";
  const std::string_view page(kPage, sizeof kPage - 1);
  const std::size_t slot = page.find(kSlot);
  // With no '<' in it, no name can end the element that holds the JSON.
  const auto dump = [](const Json& json) {
    return absl::StrReplaceAll(json.dump(), {{"<", "\\u003c"}});
  };
  std::string text(page.substr(0, slot));
  absl::StrAppend(&text, R"({"changes":)", dump(changes), R"(,"runs":[)");
  for (const RunData& run : runs) {
    absl::StrAppend(&text, &run == runs.data() ? "[" : ",[", dump(run.json), ",[", run.cells, "]]");
  }
  return std::move((text += "]}") += page.substr(slot + kSlot.size()));
}

}  // namespace iopro::html
