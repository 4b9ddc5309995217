#include "vcd/exporter.h"

#include <unistd.h>

#include "exporters/format/units.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"
#include "vcd/dump.h"
#include "vcd/fst.h"
#include "vcd/save_file.h"

namespace iopro::vcd {
namespace {

namespace fs = std::filesystem;
using timeline::Span;
using timeline::Track;

class Exporter final : public timeline::Timeline {
 public:
  Exporter(const Destination& destination, std::optional<FstConverter> converter)
      : destination_(destination),
        converter_(std::move(converter)),
        file_(destination.path, destination.inputs) {
    const fs::path& path = destination.path;
    if (path == "-" || path == "/dev/stdout" || is_other(status(path))) return;
    const fs::path stem = path.extension() == ".gtkw" ? path : fs::path(path).replace_extension();
    save_file_.emplace(stem.native() + ".gtkw", destination.inputs);
  }

  void finish(const Summary& summary) override {
    Timeline::finish(summary);
    const View view = first_view();
    Signals signals(*this, view);
    if (converter_) {
      const Descriptor dump = temporary_file();
      write_dump(view, signals, dump.get(), temporary_folder().native());
      converter_->convert(dump.get(), file_.temporary_path(), file_.name());
    } else {
      write_dump(view, signals, file_.descriptor(), std::string(file_.name()));
    }
    if (save_file_) {
      save_file_->write(
          save_file(signals, view, absolute(file_.path()), absolute(save_file_->path())));
      save_file_->commit();
    }
    file_.commit();
  }

 private:
  // Whether it was asked for, fired the trigger and is a call; and how slow it was.
  using Interest = std::tuple<bool, bool, bool, Nanos>;

  // The call that was asked for; or else the one that fired the trigger; or else the slowest.
  void call(const Call& row) override {
    next_call_interest_ = {row.id == destination_.focus, row.fired_trigger, true,
                           row.latency.storage};
    Timeline::call(row);
    if (focus_ && focus_->call == row.id && focus_->track != Track::block) {
      focus_duration_ = row.end - row.start;
    }
  }

  // With no calls, it is the slowest request.
  void added(const Span& span) override {
    if (span.track != Track::syscall && span.track != Track::async && span.track != Track::block)
      return;
    const Interest interest = span.track == Track::block
                                  ? Interest{false, false, false, span.end - span.start}
                                  : next_call_interest_;
    if (focus_ && interest <= focus_interest_) return;
    focus_ = span;
    focus_interest_ = interest;
    focus_duration_ = span.end - span.start;
  }

  View first_view() const {
    constexpr Nanos kShortest = 1000;
    if (destination_.from != kNone && destination_.to != kNone) {
      return {destination_.from, destination_.to};
    }
    if (!focus_) return {0, kShortest};
    const Nanos duration = focus_->end - focus_->start;
    const Nanos margin = std::max(duration / 10, kShortest);
    const std::string id =
        focus_->call == CallId::none ? "" : fmt::format(" #{}", raw(focus_->call));
    const bool asked_for = !id.empty() && focus_->call == destination_.focus;
    return {std::max<Nanos>(focus_->start - margin, 0), focus_->end + margin, focus_->group,
            fmt::format("{}{}{}, {}", asked_for ? "" : "slowest: ", printable(operation(*focus_)),
                        id, focus_->unfinished ? "unfinished" : show_time(focus_duration_))};
  }

  // The header lists the signals, which are known only once all spans are drawn.
  void write_dump(const View& view, Signals& signals, int descriptor, const std::string& name) {
    const std::string folder = temporary_folder();
    const Descriptor changes = temporary_file();
    TextWriter body(changes.get(), folder);
    const Nanos first_time = write_changes(*this, view, signals, body);
    body.flush();
    TextWriter header(descriptor, name);
    write_header(signals, first_time, header);
    header.flush();
    lseek(changes.get(), 0, SEEK_SET);
    copy_rest(changes.get(), folder, descriptor, name);
  }

  Destination destination_;
  std::optional<FstConverter> converter_;
  OutputFile file_;
  std::optional<OutputFile> save_file_;
  std::optional<Span> focus_;
  Interest focus_interest_;
  Interest next_call_interest_;
  Nanos focus_duration_ = 0;  // longer than its span, if it began before the trace
};

}  // namespace
}  // namespace iopro::vcd

namespace iopro {

std::unique_ptr<Sink> make_vcd_exporter(const Destination& destination) {
  return std::make_unique<vcd::Exporter>(destination, std::nullopt);
}

std::unique_ptr<Sink> make_fst_exporter(const Destination& destination) {
  return std::make_unique<vcd::Exporter>(destination, vcd::FstConverter());
}

}  // namespace iopro
