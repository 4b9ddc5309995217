#include "exporters/db/bulk/table_file.h"

#include <fstream>

#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::bulk {
namespace {

constexpr std::string_view kNullField = "\\N";

void write_number(TextWriter& out, std::int64_t number) {
  number == sql::kNull ? out << kNullField : out << number;
}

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
  for (const Field& field : fields_) {
    if (field.source != nullptr && field.source->name == "inode") inode_ = &field;
  }
}

void TableFile::write_looked_up(TextWriter& out, Field& field, const sql::Entry& entry) {
  if (entry.id == sql::kNull) {
    out << kNullField;
  } else if (field.source == nullptr) {
    const auto& words = field.column->words;
    const std::string_view word = words[std::min<std::size_t>(entry.id, words.size() - 1)];
    out << (word.empty() ? kNullField : word);
  } else if (field.source->number) {
    write_number(out, field.source->number(&entry));
  } else {
    if (std::exchange(field.last_key, entry.id) != entry.id) {
      field.last_text = text_field(field.source->text(&entry));
    }
    out << field.last_text;
  }
}

bool TableFile::lacks_inode(const Catalog& catalog, const void* row) const {
  if (inode_ == nullptr) return false;
  const sql::Entry entry{catalog, inode_->key->number(row)};
  return entry.id != sql::kNull && inode_->source->number(&entry) == sql::kNull;
}

void TableFile::add(const Catalog& catalog, const void* row) {
  empty_ = false;
  const bool held = lacks_inode(catalog, row);
  if (held && !held_) held_.emplace(temporary_file());
  TextWriter& out = held ? held_->out << inode_->key->number(row) << ' ' : out_;
  out << trace_id_;
  for (Field& field : fields_) {
    out << '\t';
    if (field.column->number) {
      write_number(out, field.column->number(row));
    } else if (field.column->text) {
      out << text_field(field.column->text(row));
    } else if (held && &field == inode_) {
      out << '\0';
    } else {
      write_looked_up(out, field, {catalog, field.key->number(row)});
    }
  }
  out << '\n';
}

void TableFile::finish(const Catalog& catalog) {
  if (held_) {
    held_->out.flush();
    std::ifstream lines(fmt::format("/proc/self/fd/{}", held_->file.get()));
    sql::Entry entry{catalog, 0};
    for (std::string before, after;
         std::getline(lines >> entry.id >> std::ws, before, '\0') && std::getline(lines, after);) {
      write_number(out_ << before, inode_->source->number(&entry));
      out_ << after << '\n';
    }
    if (!lines.eof()) throw system_error(temporary_folder().native());
  }
  out_.flush();
}

}  // namespace iopro::bulk
