#include "exporters/views/print/snoop.h"

#include <fnmatch.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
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

// A few columns that are copied with one move of fixed length.
class Columns {
 public:
  void fill(auto write) { size_ = write(text_.data()) - text_.data(); }
  char* put(char* to) const {
    std::memcpy(to, text_.data(), text_.size());
    return to + size_;
  }

 private:
  std::array<char, 32> text_{};
  std::size_t size_ = 0;
};

// What a line takes from its request's type, disk and size, which the next one often shares.
struct KindOfRequest {
  Extent extent{.size = kNone};
  bool wanted = false;
  Columns type_and_device;
  Columns size;

  bool is_of(const Extent& other) const {
    return other.size == extent.size && other.type == extent.type && other.flags == extent.flags &&
           other.device == extent.device;
  }
};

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
    line_ends_.forget(ids);
  }

  void finish(const Summary& /*summary*/) override { flush(); }

 private:
  void flush() {
    unless_reader_left([&] { out_.flush(); });
  }

  // The owner if the filter wants it, and else any other cause that it wants.
  std::optional<Charge> wanted_charge(const Transfer& item) {
    const bool is_simple = item.causes.size() == 1 && !item.causes.front().charge.bystander;
    if (is_simple && !names_owner_ && catalog().info.source.tells_causes) {
      return item.causes.front().charge;
    }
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

  [[gnu::flatten]] void transfer(const Transfer& item) override {
    if (!item.has_own_line()) return;
    const Request& request = item.request;
    const Extent& extent = request.extent;
    if (request.end == kNone || (limits_time_ && !matcher_->time(request.queued, request.end)))
      return;
    if (!kind_.is_of(extent)) describe_kind(extent);
    if (!kind_.wanted) return;
    if (const std::optional<Charge> charge = wanted_charge(item)) {
      unless_reader_left([&] { write_line(request, *charge); });
    }
  }

  [[gnu::noinline]] void describe_kind(const Extent& extent) {
    std::array<char, blktrace::kMostLetters + 1> type{};
    char* type_end = blktrace::write_letters(type.data(), blktrace::categories_of(extent, true),
                                             extent.size != 0);
    *type_end = '\0';
    const std::string& device = devices_.get(extent.device, [&] {
      const Device& entry = catalog().devices[extent.device];
      return fmt::format("{:<8} ", fmt::format("{},{}", entry.major, entry.minor));
    });
    kind_.extent = extent;
    kind_.wanted = options_.types.empty() || ::fnmatch(options_.types.c_str(), type.data(), 0) == 0;
    kind_.type_and_device.fill([&](char* to) {
      return put(put_left<4>(to, std::string_view(type.data(), type_end)), device);
    });
    kind_.size.fill([&](char* to) { return put_left<7>(to, extent.size); });
  }

  [[gnu::noinline]] void write_moment(Nanos time) {
    out_.print("{:<12.6f} ", static_cast<double>(time - catalog().info.start) / kSecond);
  }

  void write_line(const Request& request, const Charge& charge) {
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
                         catalog().is_thread(charge.actor) ? std::to_string(actor.pid) : "?");
    });
    constexpr std::size_t kLongest = 160;
    constexpr Nanos kMicrosecond = 1000;
    const Nanos micros = (request.end - start + kMicrosecond / 2) / kMicrosecond;
    char* to = kind_.type_and_device.put(out_.reserve(kLongest));
    to = extent.lba == Sector::none ? put_left<12>(to, "-") : put_left<12>(to, raw(extent.lba));
    to = kind_.size.put(to);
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
    out_ << line_ends_.get(path, [&] {
      return path == PathId::none ? "\n" : fmt::format(" {}\n", printable(catalog().paths[path]));
    });
  }

  SnoopOptions options_;
  bool limits_time_ = options_.filter.from != kNone || options_.filter.to != kNone;
  bool names_owner_ = options_.filter.names_owner();
  std::optional<Matcher> matcher_;
  TextWriter out_{STDOUT_FILENO, "standard output"};
  KindOfRequest kind_;
  TextCache<ActorId> owners_;
  TextCache<DeviceId> devices_;
  TextCache<PathId> line_ends_;
};

}  // namespace

std::unique_ptr<Sink> make_snoop(const SnoopOptions& options) {
  return std::make_unique<Snoop>(options);
}

}  // namespace iopro::print
