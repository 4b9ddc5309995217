// One table as tab-separated text, in the form that MySQL, PostgreSQL and ClickHouse all load.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporters/db/schema/schema.h"
#include "exporters/output/text_writer.h"
#include "profiler-core/io/output_file.h"

namespace iopro::bulk {

class TableFile {
 public:
  TableFile(const sql::Table& table, std::int64_t trace_id, const std::filesystem::path& path,
            std::span<const std::filesystem::path> inputs);

  void add(const Catalog& catalog, const void* row);
  bool empty() const { return empty_; }
  void finish(const Catalog& catalog);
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

  // A file that is being created gets its inode after its first rows. Those are held back until
  // the end, each as the file's ID and its line, with a NUL where the inode goes.
  struct HeldRows {
    explicit HeldRows(Descriptor temporary)
        : file(std::move(temporary)), out(file.get(), temporary_folder()) {}
    Descriptor file;
    TextWriter out;
  };

  static void write_looked_up(TextWriter& out, Field& field, const sql::Entry& entry);
  bool lacks_inode(const Catalog& catalog, const void* row) const;

  std::string trace_id_;
  std::vector<Field> fields_;
  const Field* inode_ = nullptr;
  std::optional<HeldRows> held_;
  OutputFile file_;
  TextWriter out_{file_.descriptor(), std::string(file_.name())};
  bool empty_ = true;
};

}  // namespace iopro::bulk
