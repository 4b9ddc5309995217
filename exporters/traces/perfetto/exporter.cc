#include "exporters/traces/perfetto/exporter.h"

#include <absl/container/flat_hash_set.h>

#include <map>

#include "exporters/traces/perfetto/arrows.h"
#include "exporters/traces/perfetto/packets.h"
#include "exporters/traces/timeline/lanes.h"
#include "exporters/traces/timeline/timeline.h"
#include "profiler-core/io/output_file.h"

namespace iopro::perfetto {
namespace {

using timeline::Group;
using timeline::Span;
using timeline::Track;

// Whether a thread itself is at work on it, so that it belongs on the thread's own stack.
bool is_on_thread(const Span& span) {
  if (span.track == Track::cache) return static_cast<CacheType>(span.what) != CacheType::writeback;
  return span.track <= Track::wait && span.track != Track::async;
}

class Exporter final : public timeline::Timeline {
 public:
  explicit Exporter(const Destination& destination) : file_(destination.path, destination.inputs) {}

  void wait(const Wait& row) override {
    Timeline::wait(row);
    arrows_.link(row.call, row.request);
  }

  void cause(const Cause& row) override {
    Timeline::cause(row);
    arrows_.link(row.charge.call, row.request);
  }

  void finish(const Summary& summary) override {
    Timeline::finish(summary);
    owners_.resize(groups().size());
    while (const std::optional<Span> span = next()) draw(*span);
    for (Owner& owner : owners_) {
      for (auto& [track, row] : owner.rows) count_ends(row, std::numeric_limits<Nanos>::max());
    }
    out_.flush();
    file_.commit();
  }

 private:
  // Perfetto shows sibling tracks of one name as one.
  struct Row {
    timeline::Lanes allocator;
    std::vector<TrackId> lanes;
    timeline::MinHeap<Nanos> counted_ends;
  };
  struct Owner {
    TrackId track{};
    std::vector<Nanos> stack;  // the ends of what is open on a thread
    std::map<Track, Row> rows;
  };

  void added(const Span& span) override { arrows_.add(span); }
  Nanos absolute(Nanos time) const { return catalog().info.start + time; }

  TrackId add_owner(const Group& group) {
    const std::string_view name = group_name(group);
    if (group.kind == Group::Kind::overall) return packets_.add_track({}, "overall", 0);
    if (group.kind == Group::Kind::disk) return packets_.add_track({}, name, 0);
    if (group.kind == Group::Kind::journal)
      return packets_.add_track({}, fmt::format("journal of {}", name), 0);
    const Actor& actor = catalog().actors[group.actor];
    if (processes_.insert(actor.pid).second) {
      packets_.add_process(actor.pid, catalog().texts[catalog().processes[actor.process].comm]);
    }
    return packets_.add_thread(actor.pid, actor.tid, name);
  }

  TrackId lane(Owner& owner, Track track, std::size_t index) {
    std::vector<TrackId>& lanes = owner.rows[track].lanes;
    if (index == lanes.size()) {
      lanes.push_back(packets_.add_track(owner.track, name(track), raw(track),
                                         is_level(track) || track == Track::queue));
    }
    return lanes[index];
  }

  TrackId slice_track(Owner& owner, const Span& span) {
    if (is_on_thread(span)) {
      while (!owner.stack.empty() && owner.stack.back() <= span.start) owner.stack.pop_back();
      if (owner.stack.empty() || span.end <= owner.stack.back()) {
        owner.stack.push_back(span.end);
        return owner.track;
      }
    }
    // A span with no end would hold its lane for ever, so it is drawn as an instant.
    Span held = span;
    if (span.unfinished) held.end = span.start;
    return lane(
        owner, span.track,
        *owner.rows[span.track].allocator.take(held, std::numeric_limits<std::size_t>::max()));
  }

  void count_ends(Row& row, Nanos until) {
    while (!row.counted_ends.empty() && row.counted_ends.top() <= until) {
      const Nanos end = row.counted_ends.top();
      row.counted_ends.pop();
      packets_.count(row.lanes[0], absolute(end), std::ssize(row.counted_ends));
    }
  }

  void draw(const Span& span) {
    Owner& owner = owners_[raw(span.group)];
    if (owner.track == TrackId::none) owner.track = add_owner(groups()[raw(span.group)]);
    if (is_level(span.track)) {
      packets_.count(lane(owner, span.track, 0), absolute(span.start), span.size);
    } else if (span.track == Track::queue) {
      Row& row = owner.rows[span.track];
      count_ends(row, span.start);
      row.counted_ends.push(span.end);
      packets_.count(lane(owner, span.track, 0), absolute(span.start),
                     std::ssize(row.counted_ends));
    } else {
      draw_slice(owner, span);
    }
  }

  void draw_slice(Owner& owner, const Span& span) {
    const bool on_disk = span.track >= Track::block && span.track <= Track::flush;
    const auto known = [](std::int64_t number) { return number == 0 ? kNone : number; };
    const std::array<Argument, 7> arguments = {{
        {"syscall_id", known(raw(span.call))},
        {on_disk ? "request_id" : "commit_id",
         on_disk || span.track == Track::commit ? known(span.id) : kNone},
        {"path", kNone, catalog().paths[span.path]},
        {on_disk                       ? "lba"
         : span.track == Track::commit ? "transaction_id"
                                       : "file_offset",
         span.place},
        {span.track == Track::loss ? "lost" : "size", span.size},
        {"failed", known(span.failed)},
        {"unfinished", known(span.unfinished)},
    }};
    name_.clear();
    if (span.track >= Track::vfs && span.track <= Track::wait)
      name_.append(name(span.track)) += ' ';
    name_ += operation(span);
    if (span.io_class != IoClass::other) (name_ += ' ') += name(span.io_class);
    const TrackId track = slice_track(owner, span);
    const bool instant = span.track == Track::mark || (span.unfinished && track != owner.track);
    packets_.add({track, absolute(span.start), instant ? kNone : absolute(span.end),
                  name(span.track), name_, arguments, arrows_.of(span)});
  }

  OutputFile file_;
  TextWriter out_{file_.descriptor(), std::string(file_.name())};
  Packets packets_{out_};
  Arrows arrows_;
  std::vector<Owner> owners_;  // by GroupId
  absl::flat_hash_set<std::uint32_t> processes_;
  std::string name_;
};

}  // namespace
}  // namespace iopro::perfetto

namespace iopro {

std::unique_ptr<Sink> make_perfetto_exporter(const Destination& destination) {
  return std::make_unique<perfetto::Exporter>(destination);
}

}  // namespace iopro
