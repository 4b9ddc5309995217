// A line for each request, as CSV or as JSON. One list of fields serves both.
#include <utility>

#include "exporters/format/json.h"
#include "exporters/views/print/columns.h"
#include "exporters/views/print/print.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/io/text.h"

namespace iopro::print {
namespace {

// These two write straight into the output's buffer, as a JSON library would first build a document
// for every line. Each is told a field's name and value. kNone and empty text are fields that do
// not apply.
class CsvSyntax {
 public:
  static constexpr bool kNests = false;
  static std::string quote(std::string_view bytes) { return csv_field(bytes); }

  explicit CsvSyntax(TextWriter& out) : out_(out) {}
  void open() { first_ = true; }
  void close() {}
  void number(std::string_view name, std::int64_t value) {
    if (start(name) && value != kNone) out_ << value;
  }
  void word(std::string_view name, std::string_view value) { quoted(name, value); }
  void quoted(std::string_view name, std::string_view value) {
    if (start(name)) out_ << value;
  }

  bool heading = false;

 private:
  bool start(std::string_view name) {
    if (!std::exchange(first_, false)) out_ << ',';
    if (heading) out_ << name;
    return !heading;
  }

  TextWriter& out_;
  bool first_ = true;
};

class JsonSyntax {
 public:
  static constexpr bool kNests = true;
  static std::string quote(std::string_view bytes) { return json_string(bytes); }

  explicit JsonSyntax(TextWriter& out) : out_(out) {}
  void open() { before_ = '{'; }
  void close() {
    out_ << '}';
    before_ = ',';
  }
  void number(std::string_view name, std::int64_t value) {
    if (start(name, value != kNone)) out_ << value;
  }
  void word(std::string_view name, std::string_view value) {
    if (start(name, !value.empty())) out_ << '"' << value << '"';
  }
  void quoted(std::string_view name, std::string_view value) {
    if (start(name, !value.empty())) out_ << value;
  }

 private:
  bool start(std::string_view name, bool applies) {
    out_ << std::exchange(before_, ',') << '"' << name << "\":";
    if (!applies) out_ << "null";
    return applies;
  }

  TextWriter& out_;
  char before_ = '{';
};

template <typename Id>
std::int64_t or_none(Id id) {
  return id == Id::none ? kNone : static_cast<std::int64_t>(raw(id));
}

template <typename Syntax>
class RequestPrinter final : public TransferSink {
 public:
  explicit RequestPrinter(TextWriter& out)
      : TransferSink(Syntax::kNests ? OverwrittenWrites::kept : OverwrittenWrites::dropped),
        out_(out),
        syntax_(out) {}

  void finish(const Summary& /*summary*/) override { write_heading_once(); }

 private:
  void transfer(const Transfer& item) override {
    if (!item.has_own_line()) return;
    write_heading_once();
    write_line(item);
  }

  void write_heading_once() {
    if constexpr (!Syntax::kNests) {
      if (std::exchange(heading_written_, true)) return;
      syntax_.heading = true;
      write_line({catalog(), Request()});
      syntax_.heading = false;
    }
  }

  void write_line(const Transfer& item) {
    const Request& request = item.request;
    const Extent& extent = request.extent;
    syntax_.open();
    syntax_.number("id", or_none(request.id));
    syntax_.number("start_ns", request.start);
    syntax_.number("issue_ns", request.issue);
    syntax_.number("end_ns", request.end);
    syntax_.word("type", name(extent.type));
    syntax_.quoted(
        "flags", flags_.get(Flags{extent.flags}, [&] { return quote(flag_names(extent.flags)); }));
    syntax_.quoted("device", devices_.get(extent.device, [&] {
      return quote_device(catalog().devices[extent.device]);
    }));
    syntax_.number("lba", raw(extent.lba));
    syntax_.number("size", extent.size);
    syntax_.number("error", request.error);
    syntax_.number("queue_depth", request.queue_depth == 0 ? kNone : request.queue_depth);
    write_cause(item.owner(), "owner_bytes");
    if constexpr (Syntax::kNests) {
      out_ << ",\"causes\":[";
      for (const Cause& cause : item.causes) {
        if (&cause != item.causes.data()) out_ << ',';
        syntax_.open();
        write_cause(cause, "bytes");
        syntax_.close();
      }
      out_ << ']';
    }
    syntax_.close();
    out_ << '\n';
  }

  void write_cause(const Cause& cause, std::string_view bytes_name) {
    const Charge& charge = cause.charge;
    const Actor& actor = catalog().actors[charge.actor];
    const Target& target = charge.target;
    const File& file = catalog().files[target.file];
    syntax_.word("class", name(charge.io_class));
    syntax_.word("detail", name(charge.detail));
    syntax_.word("via", name(charge.via));
    syntax_.number(bytes_name, cause.bytes);
    syntax_.number("syscall_id", or_none(charge.call));
    syntax_.number("pid", catalog().is_thread(charge.actor) ? actor.pid : kNone);
    syntax_.quoted("comm",
                   comms_.get(actor.comm, [&] { return quote(catalog().texts[actor.comm]); }));
    syntax_.quoted("path",
                   paths_.get(target.path, [&] { return quote(catalog().paths[target.path]); }));
    syntax_.number("file_offset", cause.file_offset);
    syntax_.number("file_size", target.file == FileId::none ? kNone : file.size);
  }

  static std::string quote(std::string_view bytes) {
    return bytes.empty() ? "" : Syntax::quote(bytes);
  }

  // MAJOR:MINOR is IOPro's own text, which CSV would otherwise escape for reading as a number.
  static std::string quote_device(const Device& device) {
    const bool numbered = device.name == fmt::format("{}:{}", device.major, device.minor);
    return numbered && !Syntax::kNests ? device.name : quote(device.name);
  }

  enum class Flags : IoFlags {};

  TextWriter& out_;
  Syntax syntax_;
  bool heading_written_ = false;
  TextCache<Flags> flags_;
  TextCache<DeviceId> devices_;
  TextCache<TextId> comms_;
  TextCache<PathId> paths_;
};

}  // namespace

std::unique_ptr<Sink> make_csv_printer(TextWriter& out) {
  return std::make_unique<RequestPrinter<CsvSyntax>>(out);
}

std::unique_ptr<Sink> make_json_printer(TextWriter& out) {
  return std::make_unique<RequestPrinter<JsonSyntax>>(out);
}

}  // namespace iopro::print
