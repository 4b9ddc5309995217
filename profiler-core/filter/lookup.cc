#include "profiler-core/filter/lookup.h"

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/model/process_tree.h"

namespace iopro {
namespace {

class Lookup final : public Sink {
 public:
  explicit Lookup(Filter& filter) : filter_(filter) {}

  void begin(const Catalog& catalog) override {
    catalog_ = &catalog;
    if (catalog.info.source.tells_causes) return;
    if (filter_.around != CallId::none) {
      throw Error("no call {}: blktrace records no calls", raw(filter_.around));
    }
    if (!filter_.trees.empty())
      throw Error("--tree needs an IOPro log: blktrace records no parents");
  }

  // The span gets a margin, so that the call can be seen in its surroundings.
  void call(const Call& row) override {
    last_call_ = std::max(last_call_, row.id);
    if (row.id != filter_.around) return;
    constexpr Nanos kLeastMargin = 10'000;
    const Nanos margin = std::max(kLeastMargin, (row.end - row.start) / 4);
    filter_.from = catalog_->info.since_start(row.start - margin);
    filter_.to = row.end == kNone ? kNone : catalog_->info.since_start(row.end + margin);
    found_call_ = true;
  }

  // `from` is the first mark with its text, and `to` the first with its text after that.
  void mark(const Mark& row) override {
    const Nanos time = catalog_->info.since_start(row.time);
    if (awaits_from()) {
      if (row.text == filter_.from_mark) filter_.from = time;
    } else if (awaits_to() && row.text == filter_.to_mark && time >= filter_.from) {
      filter_.to = time;
    }
  }

  void finish(const Summary& /*summary*/) override {
    if (filter_.around != CallId::none && !found_call_) {
      throw Error("no call {} in this trace; it has {}", raw(filter_.around), raw(last_call_));
    }
    if (awaits_from() || awaits_to()) {
      throw Error("'{}' is not a time such as 1.5s, 20ms or 300us, and no mark {} has that text",
                  awaits_from() ? filter_.from_mark : filter_.to_mark,
                  awaits_from() || filter_.from == kNone ? "in this trace" : "after --from");
    }
    if (!filter_.trees.empty()) find_tree_members();
  }

 private:
  bool awaits_from() const { return !filter_.from_mark.empty() && filter_.from == kNone; }
  bool awaits_to() const { return !filter_.to_mark.empty() && filter_.to == kNone; }

  void find_tree_members() {
    const auto is_root = [&](std::uint32_t pid) {
      return std::ranges::count(filter_.trees, pid) > 0;
    };
    const ProcessTree tree(*catalog_);
    for (const ProcessId id : tree.top_down()) {
      const Process& process = catalog_->processes[id];
      // A root that did no I/O may be known only by its children.
      if (is_root(process.pid) || is_root(process.parent_pid) ||
          filter_.tree_members.contains(tree.parent(id))) {
        filter_.tree_members.insert(id);
      }
    }
  }

  Filter& filter_;
  const Catalog* catalog_ = nullptr;
  CallId last_call_{};
  bool found_call_ = false;
};

}  // namespace

Filter look_up(const Pass& pass, Filter filter) {
  Lookup lookup(filter);
  pass(lookup);
  return filter;
}

}  // namespace iopro
