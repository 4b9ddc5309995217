#include "exporters/db/bulk/exporter.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "exporters/db/bulk/dialects.h"
#include "exporters/db/bulk/table_file.h"
#include "exporters/db/schema/table_sink.h"
#include "profiler-core/error.h"
#include "profiler-core/io/invoking_user.h"

namespace iopro::bulk {
namespace {

namespace fs = std::filesystem;

// A private folder, which goes away again if it is new and nothing was put in it.
class Folder {
 public:
  explicit Folder(fs::path path) : path_(std::move(path)) {
    if (path_ == "-") throw Error("this format is a folder, and cannot go to standard output");
    is_new_ = mkdir(path_.c_str(), 0700) == 0;
    if (!is_new_ && errno != EEXIST) throw system_error(path_.native());
    const Descriptor opened = open_file(path_, O_RDONLY | O_DIRECTORY);
    if (is_new_) give_to_invoking_user(opened.get());
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    if (is_new_) rmdir(path_.c_str());
  }

  fs::path operator/(std::string_view name) const { return path_ / name; }

 private:
  fs::path path_;
  bool is_new_ = false;
};

// Few enough digits to survive a spreadsheet, and enough that a fleet has no two alike.
std::int64_t random_trace_id() {
  std::random_device source;
  return std::uniform_int_distribution<std::int64_t>(1, 999'999'999'999'999)(source);
}

class Exporter final : public sql::TableSink {
 public:
  Exporter(Server server, const Destination& destination)
      : server_(server),
        trace_id_(destination.trace_id == kNone ? random_trace_id() : destination.trace_id),
        folder_(destination.path),
        schema_(folder_ / "schema.sql", destination.inputs),
        script_(folder_ / "load.sh", destination.inputs) {
    for (const sql::Table& table : sql::tables()) {
      if (table.hidden) continue;
      files_[raw(table.id)] = std::make_unique<TableFile>(
          table, trace_id_, folder_ / fmt::format("{}.tsv", table.name), destination.inputs);
    }
  }

  void finish(const Summary& summary) override {
    TableSink::finish(summary);
    std::vector<sql::TableId> filled;
    for (const sql::Table& table : sql::tables()) {
      if (table.hidden) continue;
      files_[raw(table.id)]->finish(catalog());
      if (!files_[raw(table.id)]->empty()) filled.push_back(table.id);
    }
    schema_.write(schema(server_));
    script_.write(load_script(server_, trace_id_, filled));
    // An older export's script goes first and the new one comes last, so that a mix of the two
    // exports' files can never be loaded.
    fs::remove(script_.path());
    for (const auto& file : files_) {
      if (file) file->commit();
    }
    schema_.commit();
    script_.commit();
  }

 private:
  void add(sql::TableId table, const void* row) override {
    if (const auto& file = files_[raw(table)]) file->add(catalog(), row);
  }

  Server server_;
  std::int64_t trace_id_;
  Folder folder_;
  OutputFile schema_;
  OutputFile script_;
  std::vector<std::unique_ptr<TableFile>> files_{sql::tables().size()};
};

}  // namespace
}  // namespace iopro::bulk

namespace iopro {

std::unique_ptr<Sink> make_mysql_exporter(const Destination& destination) {
  return std::make_unique<bulk::Exporter>(bulk::Server::mysql, destination);
}

std::unique_ptr<Sink> make_postgresql_exporter(const Destination& destination) {
  return std::make_unique<bulk::Exporter>(bulk::Server::postgresql, destination);
}

std::unique_ptr<Sink> make_clickhouse_exporter(const Destination& destination) {
  return std::make_unique<bulk::Exporter>(bulk::Server::clickhouse, destination);
}

}  // namespace iopro
