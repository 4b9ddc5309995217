#include "exporters/views/print/snoop.h"

#include <fmt/compile.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cstdio>
#include <optional>

#include "exporters/format/units.h"
#include "exporters/output/text_writer.h"
#include "exporters/traces/blktrace/translator.h"
#include "exporters/views/print/columns.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/error.h"
#include "profiler-core/filter/matcher.h"
#include "profiler-core/io/descriptor.h"
#include "profiler-core/io/text.h"

namespace iopro::print {
namespace {

void check_reader() {
  if (reader_has_left(STDOUT_FILENO)) throw ReaderLeft();
}

// A write that fails because the pipe was closed is no error: the user has seen enough.
template <typename Write>
void unless_reader_left(Write write) {
  try {
    write();
  } catch (const Error&) {
    check_reader();
    throw;
  }
}

class Snoop final : public TransferSink {
 public:
  explicit Snoop(SnoopOptions options)
      : TransferSink(OverwrittenWrites::kept), options_(std::move(options)) {}

  void begin(const Catalog& catalog) override {
    TransferSink::begin(catalog);
    matcher_.emplace(options_.filter, catalog);
    if (options_.with_start) out_ << "STARTs       ";
    if (options_.with_end) out_ << "ENDs         ";
    out_ << "COMM             PID     TYPE DEV      BLOCK        BYTES      LATms FILE\n";
  }

  void idle(Nanos /*time*/) override {
    check_reader();
    flush();
  }

  void gap(const Gap& row) override {
    if (row.reason != GapReason::full && row.reason != GapReason::skipped) return;
    flush();
    const std::string lost = row.lost > 0 ? show_count(row.lost, "event") : "events";
    std::fputs(fmt::format("iopro: fell behind at {}, and lost {}\n",
                           show_moment(row.start - catalog().info.start), lost)
                   .c_str(),
               stderr);
  }

  Ignores ignores() const override { return kIgnoreLatency | kIgnoreCacheOps; }
  bool can_forget() const override { return true; }
  void forget(const IdsInUse& ids) override {
    matcher_->forget(ids);
    owners_.forget(ids);
    paths_.forget(ids);
  }

  void finish(const Summary& /*summary*/) override { flush(); }

 private:
  void flush() {
    unless_reader_left([&] { out_.flush(); });
  }

  // The owner if the filter wants it, and else any other cause that it wants.
  std::optional<Charge> wanted_charge(const Transfer& item) {
    const auto wanted = [&](const Cause& cause) {
      return !cause.charge.bystander &&
             matcher_->owner(cause.charge.actor, cause.charge.target.path);
    };
    const auto other = std::ranges::find_if(item.causes, wanted);
    // A request with no causes has only its owner. With some, it needs one that is wanted.
    if (other == item.causes.end() && !item.causes.empty()) return std::nullopt;
    if (const Cause owner = item.owner(); wanted(owner)) return owner.charge;
    return other == item.causes.end() ? std::nullopt : std::optional(other->charge);
  }

  void transfer(const Transfer& item) override {
    if (!item.has_own_line()) return;
    const Request& request = item.request;
    const Extent& extent = request.extent;
    if (request.end == kNone || !matcher_->time(request.queued, request.end)) return;
    std::array<char, blktrace::kMostLetters + 1> type{};
    *blktrace::write_letters(type.data(), blktrace::categories_of(extent, true), extent.size != 0) =
        0;
    if (!options_.types.empty() && ::fnmatch(options_.types.c_str(), type.data(), 0) != 0) return;
    if (const std::optional<Charge> charge = wanted_charge(item)) {
      unless_reader_left([&] { write_line(request, type.data(), *charge); });
    }
  }

  void write_moment(Nanos time) {
    out_.print("{:<12.6f} ", static_cast<double>(time - catalog().info.start) / kSecond);
  }

  void write_line(const Request& request, std::string_view type, const Charge& charge) {
    const Extent& extent = request.extent;
    const bool timed = latency_of(request) != kNone;
    const Nanos start =
        options_.with_queue_time || request.issue == kNone ? request.queued : request.issue;
    if (options_.with_start) write_moment(start);
    if (options_.with_end) write_moment(request.end);
    out_ << owners_.get(charge.actor, [&] {
      const Actor& actor = catalog().actors[charge.actor];
      const std::string_view comm = catalog().texts[actor.comm];
      return fmt::format("{:<16} {:<7} ", comm.empty() ? "?" : printable(comm),
                         charge.actor == ActorId::none ? "?" : std::to_string(actor.pid));
    });
    const std::string& device = devices_.get(extent.device, [&] {
      const Device& entry = catalog().devices[extent.device];
      return fmt::format("{},{}", entry.major, entry.minor);
    });
    const fmt::format_int block(raw(extent.lba));
    constexpr std::size_t kLongest = 160;
    constexpr Nanos kMicrosecond = 1000;
    const Nanos micros = (request.end - start + kMicrosecond / 2) / kMicrosecond;
    char* to =
        fmt::format_to(out_.reserve(kLongest), FMT_COMPILE("{:<4} {:<8} {:<12} {:<7} "), type,
                       device, extent.lba == Sector::none ? "-" : block.c_str(), extent.size);
    out_.advance(timed ? put_right<3, '0'>(put(put_right<4>(to, micros / 1000), "."), micros % 1000)
                       : put(to, "       -"));
    write_file(charge);
  }

  void write_file(const Charge& charge) {
    const PathId path = charge.target.path;
    if (charge.io_class == IoClass::metadata || charge.io_class == IoClass::journal) {
      out_ << " [" << name(charge.io_class) << ']';
    } else if (path == PathId::none) {
      out_ << " -";
    }
    if (path != PathId::none) {
      out_ << ' ' << paths_.get(path, [&] { return printable(catalog().paths[path]); });
    }
    out_ << '\n';
  }

  SnoopOptions options_;
  std::optional<Matcher> matcher_;
  TextWriter out_{STDOUT_FILENO, "standard output"};
  TextCache<ActorId> owners_;
  TextCache<DeviceId> devices_;
  TextCache<PathId> paths_;
};

}  // namespace

std::unique_ptr<Sink> make_snoop(const SnoopOptions& options) {
  return std::make_unique<Snoop>(options);
}

}  // namespace iopro::print
