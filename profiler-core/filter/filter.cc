#include "profiler-core/filter/filter.h"

#include <algorithm>
#include <optional>

#include "profiler-core/error.h"
#include "profiler-core/filter/lookup.h"
#include "profiler-core/filter/matcher.h"
#include "profiler-core/filter/selection.h"

namespace iopro {
namespace {

// The last pass, which hands on only the rows that were selected.
class SelectedRows : public Tee {
 public:
  SelectedRows(const Filter& filter, Selection kept, Sink& sink, Shares shares)
      : Tee({&sink}), filter_(filter), kept_(std::move(kept)), shares_(shares) {}

  void begin(const Catalog& catalog) override {
    catalog_ = &catalog;
    matcher_.emplace(filter_, catalog);
    Tee::begin(catalog);
  }

  // The selection holds the IDs of an earlier pass.
  bool can_forget() const override { return false; }

  void call(const Call& row) override {
    if (kept_.calls.contains(row.id)) Tee::call(row);
  }
  void vfs_op(const Op& row) override {
    if (keeps(row)) Tee::vfs_op(row);
  }
  void fs_op(const Op& row) override {
    if (keeps(row)) Tee::fs_op(row);
  }
  void cache_op(const CacheOp& row) override {
    if (keeps(row) || (row.type == CacheType::writeback && writes_kept_data(row)))
      Tee::cache_op(row);
  }
  void service(const Service& row) override {
    if (kept_.calls.contains(row.call) && kept_.calls.contains(row.client_call)) Tee::service(row);
  }
  void wait(const Wait& row) override {
    if (kept_.calls.contains(row.call)) Tee::wait(row);
  }
  void phase(const Phase& row) override {
    if (kept_.calls.contains(row.call)) Tee::phase(row);
  }
  void delay(const Delay& row) override {
    if (kept_.calls.contains(row.call)) Tee::delay(row);
  }
  void commit(const Commit& row) override {
    if (kept_.commits.contains(row.id)) Tee::commit(row);
  }

  void bio(const Bio& row) override {
    if (!kept_.bios.contains(row.id)) return;
    if (!causes_.empty() && causes_.back().request == RequestId::none)
      pass_causes(row.start, row.end);
    Tee::bio(row);
  }
  void bio_link(const BioLink& row) override {
    if (kept_.bios.contains(row.parent) && kept_.bios.contains(row.child)) Tee::bio_link(row);
  }
  void cause(const Cause& row) override {
    if (row.request == RequestId::none ? kept_.bios.contains(row.bio)
                                       : kept_.requests.contains(row.request)) {
      causes_.push_back(row);
    }
  }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override {
    if (!kept_.requests.contains(row.id)) return;
    pass_causes(row.queued, row.end);
    Tee::request(row, bios, commands);
  }
  void fingerprint(const Fingerprint& row) override {
    if (kept_.requests.contains(row.request)) Tee::fingerprint(row);
  }

  void block_action(const BlockAction& row) override {
    const bool standalone = row.bio == BioId::none && row.request == RequestId::none;
    if (standalone
            ? matcher_->time(row.time, row.time) && matcher_->owner(row.actor, PathId::none) &&
                  matcher_->device(row.extent.device)
            : kept_.bios.contains(row.bio) || kept_.requests.contains(row.request)) {
      Tee::block_action(row);
    }
  }
  void dirty_level(Nanos time, Bytes dirty) override {
    if (matcher_->time(time, time)) Tee::dirty_level(time, dirty);
  }
  void mark(const Mark& row) override {
    if (matcher_->time(row.time, row.time)) Tee::mark(row);
  }
  void gap(const Gap& row) override {
    if (matcher_->time(row.start, row.end)) Tee::gap(row);
  }

  void finish(const Summary& summary) override {
    Summary noted = summary;
    if (kept_.calls.empty() && kept_.requests.empty() && kept_.bios.empty()) {
      noted.notes.emplace_back("nothing in this trace matches the filters");
    }
    Tee::finish(noted);
  }

 private:
  template <typename Operation>
  bool keeps(const Operation& row) {
    if (row.call != CallId::none) return kept_.calls.contains(row.call);
    return writes_kept_data(row) ||
           (matcher_->time(row.start, row.end) && kept_.matches(*matcher_, row.actor, row.target) &&
            matcher_->volume(catalog_->files[row.target.file].device));
  }

  template <typename Operation>
  bool writes_kept_data(const Operation& row) {
    const auto found = kept_.writebacks.find(row.target.file);
    return found != kept_.writebacks.end() && row.start <= found->second.end &&
           (row.end == kNone || row.end >= found->second.start) &&
           matcher_->volume(catalog_->files[row.target.file].device);
  }

  void pass_causes(Nanos start, Nanos end) {
    const bool in_time = matcher_->time(start, end);
    for (const Cause& row : causes_) {
      if (shares_ == Shares::all || kept_.calls.contains(row.charge.call) ||
          (in_time && kept_.matches(*matcher_, row.charge.actor, row.charge.target))) {
        Tee::cause(row);
      }
    }
    causes_.clear();
  }

  const Filter& filter_;
  Selection kept_;
  Shares shares_;
  const Catalog* catalog_ = nullptr;
  std::optional<Matcher> matcher_;
  std::vector<Cause> causes_;  // of the next request
};

}  // namespace

void read_filtered(const Pass& pass, const Filter& filter, Sink& sink, Shares shares) {
  if (filter.empty()) return pass(sink);
  const Filter resolved = filter.needs_lookup() ? look_up(pass, filter) : filter;
  if (resolved.to != kNone && resolved.from > resolved.to) throw Error("--from is later than --to");
  SelectedRows selected(resolved, select(pass, resolved), sink, shares);
  pass(selected);
}

}  // namespace iopro
