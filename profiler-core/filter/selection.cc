#include "profiler-core/filter/selection.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "profiler-core/error.h"

namespace iopro {
namespace {

class Selector : public Sink {
 public:
  Selector(const Filter& filter, absl::flat_hash_set<Target> renamed)
      : filter_(filter), kept_{.renamed = std::move(renamed)} {}
  Selection take() { return std::move(kept_); }

  void begin(const Catalog& catalog) override {
    catalog_ = &catalog;
    matcher_.emplace(filter_, catalog);
    has_causes_ = catalog.info.source.tells_causes;
    if (!has_causes_ && !(filter_.paths.empty() && filter_.cgroups.empty())) {
      throw Error("--path and --cgroup need an IOPro log: blktrace records no files or cgroups");
    }
    if (!has_causes_ && !(filter_.uids.empty() && filter_.types.empty())) {
      throw Error("--uid and --type need an IOPro log: blktrace records no users or calls");
    }
  }

  void call(const Call& row) override {
    seen_.insert(row.id);
    const auto links = undecided_.extract(row.id);
    // sync(2) has no file, and so no volume.
    const bool on_device = matcher_->volume(catalog_->files[row.target.file].device) ||
                           (row.target.file == FileId::none && links);
    if (!on_device || !matcher_->time(row.start, row.end) || !kept_.matches(*matcher_, row)) {
      return;
    }
    kept_.calls.insert(row.id);
    if (!links) return;
    for (const Link& link : links.mapped()) keep_link(link);
  }

  void wait(const Wait& row) override { keep_with_call(row.call, {row.request, {}, row.commit}); }
  void cause(const Cause& row) override { causes_.push_back(row); }

  void commit(const Commit& row) override {
    const Nanos start = row.start == kNone ? row.end : row.start;
    if (!filter_.names_owner() && matcher_->time(start, row.end) && matcher_->volume(row.device)) {
      kept_.commits.insert(row.id);
    }
    keep_with_call(row.trigger, {{}, {}, row.id});
  }

  void bio(const Bio& row) override {
    if (matcher_->device(row.volume) || matcher_->device(row.extent.device)) {
      bios_on_device_.insert(row.id);
    }
    const Nanos end = std::max(row.start, row.end);
    if (matches_without_causes(row.submitter, row.start, end)) kept_.bios.insert(row.id);
    if (!causes_.empty() && causes_.back().request == RequestId::none)
      select_by_causes(row.start, end);
  }

  void bio_link(const BioLink& row) override { bio_links_.push_back(row); }

  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> /*commands*/) override {
    if (matcher_->device(row.extent.device)) requests_on_device_.insert(row.id);
    const Nanos end = std::max({row.start, row.issue, row.end});
    if (matches_without_causes(row.submitter, row.queued, end)) kept_.requests.insert(row.id);
    select_by_causes(row.queued, end);
    for (const RequestBio& part : bios) members_.emplace_back(row.id, part.bio);
  }

  void finish(const Summary& /*summary*/) override {
    matcher_->check_devices();
    for (const auto& [target, final_path] : catalog_->final_paths) {
      if (!matcher_->path(target.path) && matcher_->path(final_path)) kept_.renamed.insert(target);
    }
    if (!has_causes_) add_requests_of(kept_.bios, kept_.requests);
    if (!filter_.devices.empty()) {
      add_linked_bios(bios_on_device_, &BioLink::parent, &BioLink::child);
      add_requests_of(bios_on_device_, requests_on_device_);
      kept_.requests.intersect(requests_on_device_);
      kept_.bios.intersect(bios_on_device_);
    }
    for (const auto& [request, bio] : members_) {
      if (kept_.requests.contains(request)) kept_.bios.insert(bio);
    }
    add_linked_bios(kept_.bios, &BioLink::child, &BioLink::parent);
  }

 private:
  // Rows that a call caused or waited for. They are kept if the call is.
  struct Link {
    RequestId request{};
    BioId bio{};
    CommitId commit{};
    FileId written_back{};
    Selection::Span span;
  };

  // Whether a bio or request matches by its time alone. The submitter is taken for its owner only
  // where the source tells no causes.
  bool matches_without_causes(ActorId submitter, Nanos start, Nanos end) {
    return matcher_->time(start, end) &&
           (has_causes_ ? !filter_.names_owner() : matcher_->actor(submitter));
  }

  void select_by_causes(Nanos start, Nanos end) {
    for (const Cause& row : causes_) {
      const Charge& charge = row.charge;
      const bool cached = charge.via == Via::writeback || charge.via == Via::mmap;
      const Link link{row.request,
                      row.request == RequestId::none ? row.bio : BioId::none,
                      charge.commit,
                      cached ? charge.target.file : FileId::none,
                      {start, end}};
      if (matcher_->time(start, end) && kept_.matches(*matcher_, charge.actor, charge.target)) {
        keep_link(link);
      } else {
        keep_with_call(charge.call, link);
      }
    }
    causes_.clear();
  }

  void keep_with_call(CallId call, const Link& link) {
    if (kept_.calls.contains(call)) {
      keep_link(link);
    } else if (call != CallId::none && !seen_.contains(call)) {
      undecided_[call].push_back(link);
    }
  }

  void keep_link(const Link& link) {
    kept_.requests.insert(link.request);
    kept_.bios.insert(link.bio);
    if (filter_.devices.empty() || filter_.names_owner() || link.request == RequestId::none ||
        requests_on_device_.contains(link.request)) {
      kept_.commits.insert(link.commit);
    }
    if (link.written_back == FileId::none) return;
    Selection::Span& span =
        kept_.writebacks.try_emplace(link.written_back, link.span).first->second;
    span = {std::min(span.start, link.span.start), std::max(span.end, link.span.end)};
  }

  void add_requests_of(const IdSet<BioId>& bios, IdSet<RequestId>& requests) const {
    for (const auto& [request, bio] : members_) {
      if (bios.contains(bio)) requests.insert(request);
    }
  }

  void add_linked_bios(IdSet<BioId>& bios, BioId BioLink::*from, BioId BioLink::*to) {
    std::ranges::sort(bio_links_, {}, from);
    std::vector<BioId> reached;
    for (const BioLink& link : bio_links_) {
      if (bios.contains(link.*from) && bios.insert(link.*to)) reached.push_back(link.*to);
    }
    while (!reached.empty()) {
      const auto onward = std::ranges::equal_range(bio_links_, reached.back(), {}, from);
      reached.pop_back();
      for (const BioLink& link : onward) {
        if (bios.insert(link.*to)) reached.push_back(link.*to);
      }
    }
  }

  const Filter& filter_;
  const Catalog* catalog_ = nullptr;
  std::optional<Matcher> matcher_;
  bool has_causes_ = false;
  Selection kept_;

  IdSet<CallId> seen_;
  absl::flat_hash_map<CallId, absl::InlinedVector<Link, 1>>
      undecided_;              // of calls that have not ended
  std::vector<Cause> causes_;  // of the next request
  IdSet<BioId> bios_on_device_;
  IdSet<RequestId> requests_on_device_;
  std::deque<std::pair<RequestId, BioId>> members_;
  std::deque<BioLink> bio_links_;
};

}  // namespace

Selection select(const Pass& pass, const Filter& filter) {
  const auto run = [&](absl::flat_hash_set<Target> renamed) {
    Selector selector(filter, std::move(renamed));
    pass(selector);
    return selector.take();
  };
  Selection kept = run({});
  // A file's last name is known only at the end.
  if (!kept.renamed.empty()) kept = run(std::exchange(kept, {}).renamed);
  return kept;
}

}  // namespace iopro
