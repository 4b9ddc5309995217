// All layers as an indented tree. Rows come as they end, and a call's writeback long after the
// call, so they are sorted by call first.
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <limits>
#include <system_error>
#include <tuple>

#include "exporters/format/units.h"
#include "exporters/views/print/columns.h"
#include "exporters/views/print/print.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/io/external_sorter.h"
#include "profiler-core/io/text.h"

namespace iopro::print {
namespace {

// A request, with the bytes of it that one call, or no call, is charged for.
struct Share {
  Request request;
  Charge charge;
  Bytes bytes = 0;
};

// In the order of lines that begin at the same time.
enum class Rank : std::uint8_t { note, call, vfs, fs, cache, wait, block };

// What lines are sorted by.
struct Place {
  CallId call{};
  bool apart = false;  // the line belongs to no call, and is shown after the lines of `call`
  Nanos time = 0;
  Rank rank{};
  std::int64_t id = 0;

  auto operator<=>(const Place&) const = default;
};

struct MarkIndex {
  std::size_t index;
};

// Each kind of row has a sorter of its own, as most are far smaller than the largest. Lines that
// share a place come in the order of `Rows`.
template <typename... Rows>
class SortedLines {
 public:
  template <typename Row>
  void add(const Place& place, const Row& row) {
    std::get<Queue<Row>>(queues_).sorter.add({place, row});
  }

  template <typename Visit>
  void drain(Visit visit) {
    (std::get<Queue<Rows>>(queues_).advance(), ...);
    for (;;) {
      const Place* first = nullptr;
      (std::get<Queue<Rows>>(queues_).propose(first), ...);
      if (first == nullptr) return;
      (std::get<Queue<Rows>>(queues_).take(first, visit) || ...);
    }
  }

 private:
  template <typename Row>
  struct Queue {
    struct Line {
      Place place;
      Row row;
      bool operator<(const Line& other) const { return place < other.place; }
    };

    void advance() { head = sorter.next(); }
    void propose(const Place*& first) const {
      if (head != nullptr && (first == nullptr || head->place < *first)) first = &head->place;
    }
    bool take(const Place* first, auto& visit) {
      if (head == nullptr || first != &head->place) return false;
      visit(head->place, head->row);
      advance();
      return true;
    }

    ExternalSorter<Line> sorter{std::size_t{4} << 20};
    const Line* head = nullptr;
  };

  std::tuple<Queue<Rows>...> queues_;
};

class TreeWriter {
 public:
  TreeWriter(TextWriter& out, const Catalog& catalog, const std::vector<Mark>& marks)
      : out_(out), catalog_(catalog), marks_(marks) {
    out_ << "       SECONDS   DURATION  EVENT\n";
  }

  void write(const Place& place, const auto& row) {
    if (place.call != place_.call || place.apart != place_.apart) open_.clear();
    if (place.call != place_.call && !place.apart && place.rank != Rank::call) {
      write_absent_call(place.call);
    }
    if (place != place_) block_depth_ = 0;
    place_ = place;
    while (!open_.empty() && open_.back() <= place.time) open_.pop_back();
    write_row(row);
    out_ << '\n';
  }

 private:
  void head(Nanos start, Nanos end, std::size_t further = 0) {
    constexpr std::size_t kDeepest = 24;
    constexpr std::size_t kDurationWidth = 11;
    const Nanos time = catalog_.info.since_start(start);
    const std::string duration = end == kNone ? "-" : show_time(end - start);
    const bool under_call = !place_.apart && place_.rank != Rank::call;
    const std::size_t depth = std::min(open_.size() + further + (under_call ? 1 : 0), kDeepest);
    char* to = out_.reserve(2 * (kMostDigits + kDurationWidth + kDeepest));
    to = put_right<9, '0'>(put(put_right<4>(to, time / kSecond), "."), time % kSecond);
    to = std::fill_n(to, kDurationWidth - std::min(duration.size(), kDurationWidth - 1), ' ');
    out_.advance(std::fill_n(put(to, duration), 2 + 2 * depth, ' '));
  }

  // A filter keeps every cause of a request, also those of calls that it leaves out.
  void write_absent_call(CallId call) {
    call_path_ = PathId::none;
    out_.print("{:>14}{:>11}  call {}, outside the filter\n", '-', '-', raw(call));
  }

  // What begins before `end` goes beneath the line just written.
  void open(Nanos end) { open_.push_back(end == kNone ? std::numeric_limits<Nanos>::max() : end); }

  void write_path(PathId path) {
    if (path == PathId::none) return;
    out_ << ' ' << paths_.get(path, [&] { return printable(catalog_.paths[path]); });
  }

  // The call's own file is not named again.
  void write_range(const Target& target, Bytes offset, Bytes size) {
    if (place_.apart || target.path != call_path_) write_path(target.path);
    if (size != kNone) out_ << ' ' << show_size(size);
    if (offset != kNone) out_ << " at " << offset;
  }

  void write_actor(ActorId id) {
    if (!catalog_.is_thread(id)) return;
    out_ << actors_.get(id, [&] {
      const Actor& actor = catalog_.actors[id];
      return fmt::format("  [{} {}]", printable(catalog_.texts[actor.comm]), actor.tid);
    });
  }

  void write_extent(const Extent& extent, std::int32_t error) {
    out_ << ' ' << name(extent.type) << ' ' << devices_.get(extent.device, [&] {
      return printable(catalog_.devices[extent.device].name);
    });
    if (extent.size != 0) out_ << ' ' << show_size(extent.size);
    if (extent.lba != Sector::none) out_ << " at sector " << raw(extent.lba);
    if (error != 0) out_ << " failed: " << std::generic_category().message(error);
  }

  void write_row(const Call& row) {
    head(row.start, row.end);
    out_ << "call " << raw(row.id) << ' ' << catalog_.texts[row.type];
    call_path_ = PathId::none;
    write_range(row.target, row.offset, row.size);
    call_path_ = row.target.path;
    if (row.other_path != PathId::none) out_ << " ->";
    write_path(row.other_path);
    if (row.end != kNone) out_ << " = " << row.result;
    write_actor(row.actor);
  }

  template <typename Operation>
  void write_operation(std::string_view layer, const Operation& row) {
    head(row.start, row.end);
    out_ << layer << ' ' << name(row.type);
    write_range(row.target, row.offset, row.size);
    if (place_.apart) {
      write_actor(row.actor);
    } else {
      open(row.end);
    }
  }

  void write_row(const Op& row) {
    if (place_.rank == Rank::vfs) return write_operation("vfs", row);
    const TextId fs = catalog_.files[row.target.file].fs;
    if (fs == TextId::none) return write_operation("fs", row);
    write_operation(texts_.get(fs, [&] { return printable(catalog_.texts[fs]); }), row);
  }

  void write_row(const CacheOp& row) { write_operation("cache", row); }

  void write_row(const Wait& row) {
    head(row.start, row.end);
    out_ << "wait " << name(row.kind);
    if (row.commit != CommitId::none) out_ << ", commit " << raw(row.commit);
    if (row.request != RequestId::none) out_ << ", request " << raw(row.request);
  }

  void write_row(const Bio& row) {
    head(row.start, row.end);
    block_depth_ = 1;
    out_ << "bio " << raw(row.id);
    write_extent(row.extent, row.error);
    if (row.extent.flags != 0) out_ << " (" << flag_names(row.extent.flags) << ')';
    write_actor(row.submitter);
  }

  void write_row(const Share& row) {
    const Request& request = row.request;
    head(request.start, request.end, block_depth_++);
    out_ << "request " << raw(request.id);
    write_extent(request.extent, request.error);
    if (row.bytes == 0 || !catalog_.info.source.tells_causes) return;
    out_ << ": ";
    if (row.bytes != request.extent.size) out_ << show_size(row.bytes) << " of it, ";
    out_ << name(row.charge.io_class) << " via " << name(row.charge.via);
    write_range(row.charge.target, kNone, kNone);
  }

  void write_row(const Command& row) {
    head(row.start, row.end, block_depth_);
    out_ << name(row.driver) << " command " << raw(row.id) << ", depth " << row.queue_depth;
    if (row.device_start != kNone && row.device_end != kNone) {
      out_ << ", " << show_time(row.device_end - row.device_start) << " in the device";
    }
    if (row.completion != Completion::none) out_ << ", " << name(row.completion);
    if (row.status != 0) out_.print(", status {:#x}", row.status);
  }

  void write_row(const Gap& row) {
    head(row.start, row.end);
    out_ << "gap: " << name(row.reason);
    if (row.lost > 0) out_ << ", " << show_count(row.lost, "event") << " lost";
  }

  void write_row(MarkIndex mark) {
    head(marks_[mark.index].time, kNone);
    out_ << "mark: " << printable(marks_[mark.index].text);
  }

  TextWriter& out_;
  const Catalog& catalog_;
  const std::vector<Mark>& marks_;
  Place place_;
  std::vector<Nanos> open_;  // the ends of the operations around this line
  std::size_t block_depth_ = 0;
  PathId call_path_{};
  TextCache<TextId> texts_;
  TextCache<PathId> paths_;
  TextCache<ActorId> actors_;
  TextCache<DeviceId> devices_;
};

class TreePrinter final : public TransferSink {
 public:
  explicit TreePrinter(TextWriter& out) : TransferSink(OverwrittenWrites::kept), out_(out) {}

  Wants wants() const override { return kWantOps; }

  void call(const Call& row) override {
    last_call_ = std::max(last_call_, row.id);
    lines_.add(place(row.id, 0, Rank::call, 0), row);
  }
  void vfs_op(const Op& row) override { add_operation(Rank::vfs, row); }
  void fs_op(const Op& row) override { add_operation(Rank::fs, row); }
  void cache_op(const CacheOp& row) override { add_operation(Rank::cache, row); }
  void wait(const Wait& row) override {
    lines_.add(place(row.call, row.start, Rank::wait, 0), row);
  }
  void gap(const Gap& row) override { lines_.add(place({}, row.start, Rank::note, 0), row); }
  void mark(const Mark& row) override {
    lines_.add(place({}, row.time, Rank::note, 0), MarkIndex{marks_.size()});
    marks_.push_back(row);
  }

  void bio(const Bio& row) override {
    TransferSink::bio(row);
    if (const auto places = bio_places_.extract(row.id)) {
      for (const Place& where : places.mapped()) lines_.add(where, row);
    }
  }

  void finish(const Summary& /*summary*/) override {
    TreeWriter writer(out_, catalog(), marks_);
    lines_.drain([&](const Place& where, const auto& row) { writer.write(where, row); });
  }

 private:
  void transfer(const Transfer& row) override {
    causes_.assign(row.causes.begin(), row.causes.end());
    if (row.bio == nullptr) return add_request(row.request, row.bios, row.commands);
    const Bio& bio = *row.bio;
    for_each_call([&](std::span<const Cause> causes) {
      lines_.add(place(causes.front().charge.call, bio.start, Rank::block, raw(bio.id)), bio);
    });
  }

  void add_request(const Request& row, std::span<const RequestBio> bios,
                   std::span<const Command> commands) {
    if (causes_.empty()) {
      causes_.emplace_back();
      for (const RequestBio& part : bios) causes_.push_back({.bio = part.bio});
    }
    for_each_call([&](std::span<const Cause> causes) {
      const Place where = place(causes.front().charge.call, row.queued, Rank::block, raw(row.id));
      Share share{row, causes.front().charge};
      for (const Cause& cause : causes) {
        share.bytes += cause.bytes;
        // A flush serves bios that are shown with their own requests.
        if (cause.bio == BioId::none || row.extent.type == IoType::flush) continue;
        auto& places = bio_places_[cause.bio];
        if (places.empty() || places.back() != where) places.push_back(where);
      }
      lines_.add(where, share);
      for (const Command& command : commands) lines_.add(where, command);
    });
  }

  Place place(CallId call, Nanos time, Rank rank, std::int64_t id) const {
    return {call == CallId::none ? last_call_ : call, call == CallId::none, time, rank, id};
  }

  template <typename Operation>
  void add_operation(Rank rank, const Operation& row) {
    lines_.add(place(row.call, row.start, rank, raw(row.id)), row);
  }

  // Visits the current transfer's causes, one call's at a time.
  template <typename Visit>
  void for_each_call(Visit visit) {
    const auto call_of = [](const Cause& cause) { return cause.charge.call; };
    if (causes_.size() > 1) std::ranges::stable_sort(causes_, {}, call_of);
    for (auto first = causes_.begin(); first != causes_.end();) {
      const auto last =
          std::ranges::upper_bound(first, causes_.end(), call_of(*first), {}, call_of);
      visit({first, last});
      first = last;
    }
  }

  TextWriter& out_;
  CallId last_call_{};
  std::vector<Cause> causes_;
  std::vector<Mark> marks_;
  absl::flat_hash_map<BioId, absl::InlinedVector<Place, 1>> bio_places_;
  // A request's bios, the request and its commands share a place.
  SortedLines<Call, Op, CacheOp, Wait, Bio, Share, Command, Gap, MarkIndex> lines_;
};

}  // namespace

std::unique_ptr<Sink> make_tree_printer(TextWriter& out) {
  return std::make_unique<TreePrinter>(out);
}

}  // namespace iopro::print
