// One table as tab-separated text, in the form that MySQL, PostgreSQL and ClickHouse all load.
#pragma once

#include <string>
#include <vector>

#include "exporters/common/text_writer.h"
#include "exporters/sql/schema.h"
#include "profiler-core/io/output_file.h"

namespace iopro::bulk {

class TableFile {
 public:
  TableFile(const sql::Table& table, std::int64_t trace_id, const std::filesystem::path& path,
            std::span<const std::filesystem::path> inputs);

  void add(const Catalog& catalog, const void* row);
  bool empty() const { return empty_; }
  void flush() { out_.flush(); }
  void commit() { file_.commit(); }

 private:
  struct Field {
    const sql::Column* column;
    const sql::Column* key = nullptr;
    const sql::Column* source = nullptr;
    // Neighbouring rows mostly look up the same text.
    std::int64_t last_key = sql::kNull;
    std::string last_text;
  };

  void write_number(std::int64_t number);
  void write_looked_up(Field& field, const Catalog& catalog, std::int64_t key);

  std::string trace_id_;
  std::vector<Field> fields_;
  OutputFile file_;
  TextWriter out_{file_.descriptor(), std::string(file_.name())};
  bool empty_ = true;
};

}  // namespace iopro::bulk
