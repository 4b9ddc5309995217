#include "exporters/bulk/table_file.h"

#include "exporters/common/text.h"

namespace iopro::bulk {
namespace {

constexpr std::string_view kNullField = "\\N";

std::string text_field(const sql::Text& bytes) {
  if (!bytes) return std::string(kNullField);
  std::string field = to_text(*bytes);
  constexpr std::string_view kSpecial = "\\\t\n\r";
  for (std::size_t at = 0; (at = field.find_first_of(kSpecial, at)) != field.npos; at += 2) {
    field.replace(at, 1, {'\\', "\\tnr"[kSpecial.find(field[at])]});
  }
  return field;
}

}  // namespace

TableFile::TableFile(const sql::Table& table, std::int64_t trace_id,
                     const std::filesystem::path& path,
                     std::span<const std::filesystem::path> inputs)
    : trace_id_(std::to_string(trace_id)), file_(path, inputs) {
  for (const sql::Column& column : table.columns) {
    if (column.hidden) continue;
    Field& field = fields_.emplace_back(Field{&column});
    if (column.stored()) continue;
    field.key = &table.column(column.key);
    if (column.words.empty()) field.source = &column.source();
  }
}

void TableFile::write_number(std::int64_t number) {
  number == sql::kNull ? out_ << kNullField : out_ << number;
}

void TableFile::write_looked_up(Field& field, const Catalog& catalog, std::int64_t key) {
  const sql::Entry entry{catalog, key};
  if (key == sql::kNull) {
    out_ << kNullField;
  } else if (field.source == nullptr) {
    const auto& words = field.column->words;
    const std::string_view word = words[std::min<std::size_t>(key, words.size() - 1)];
    out_ << (word.empty() ? kNullField : word);
  } else if (field.source->number) {
    write_number(field.source->number(&entry));
  } else {
    if (std::exchange(field.last_key, key) != key)
      field.last_text = text_field(field.source->text(&entry));
    out_ << field.last_text;
  }
}

void TableFile::add(const Catalog& catalog, const void* row) {
  empty_ = false;
  out_ << trace_id_;
  for (Field& field : fields_) {
    out_ << '\t';
    if (field.column->number) {
      write_number(field.column->number(row));
    } else if (field.column->text) {
      out_ << text_field(field.column->text(row));
    } else {
      write_looked_up(field, catalog, field.key->number(row));
    }
  }
  out_ << '\n';
}

}  // namespace iopro::bulk
