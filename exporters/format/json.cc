#include "exporters/format/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "profiler-core/io/text.h"

namespace iopro {
namespace {

using Json = nlohmann::ordered_json;

struct DatumJson {
  Json operator()(std::monostate /*unknown*/) const { return nullptr; }
  Json operator()(bool set) const { return set; }
  Json operator()(std::int64_t number) const { return number; }
  Json operator()(const std::string& bytes) const { return to_text(bytes); }
  Json operator()(Value::Fraction fraction) const { return (*this)(fraction.quotient()); }
  // A whole number is 1, not 1.0.
  Json operator()(double number) const {
    constexpr double kLargestExact = 9e15;
    const bool whole = std::abs(number) < kLargestExact && number == std::trunc(number);
    return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
  }
};

Json json_of(const Value& value) { return std::visit(DatumJson(), value.datum); }

Json json_of(const Page::Table& table) {
  Json rows = Json::array();
  for (const Page::Row& row : table.rows) {
    Json& object = rows.emplace_back(Json::object());
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (!table.columns[i].key.empty()) object[table.columns[i].key] = json_of(row.cells[i]);
    }
  }
  return rows;
}

Json json_of(const Page& page) {
  Json object = Json::object();
  for (const Page::Item& item : page.items()) {
    if (const auto* field = std::get_if<Page::Field>(&item)) {
      object[field->key] = json_of(field->value);
    } else if (const auto* table = std::get_if<Page::Table>(&item); table && !table->key.empty()) {
      object[table->key] = json_of(*table);
    }
  }
  return object;
}

std::string dump(const Json& json) { return json.dump(2, ' ', /*ensure_ascii=*/true); }

}  // namespace

std::string render_json(const Page& page) { return dump(json_of(page)) + '\n'; }

std::string render_json_line(const Page& page) {
  return json_of(page).dump(-1, ' ', /*ensure_ascii=*/true) + '\n';
}

std::string render_json(std::span<const Page> pages) {
  Json array = Json::array();
  for (const Page& page : pages) array.push_back(json_of(page));
  return dump(array) + '\n';
}

std::string json_string(std::string_view bytes) { return dump(to_text(bytes)); }

}  // namespace iopro
