#include "profiler-core/analysis/live/recent_rows.h"

namespace iopro {

void RecentRows::switch_to(CallId id) {
  if (current_call_ != CallId::none) {
    set_aside_[current_call_] = std::move(current_);
    if (spare_.empty()) spare_.push_back(std::make_unique<Steps>());
    current_ = std::move(spare_.back());
    spare_.pop_back();
  }
  current_call_ = id;
  if (set_aside_.empty()) return;
  if (auto earlier = set_aside_.extract(id))
    spare_.push_back(std::exchange(current_, std::move(earlier.mapped())));
}

void RecentRows::end_call() {
  constexpr std::size_t kUsualSteps = 64;
  current_call_ = CallId::none;
  if (current_->phases.size() > kUsualSteps) *current_ = {};
  current_->phases.clear();
  current_->waits.clear();
  current_->delays.clear();
}

void RecentRows::add_to_commit(const Cause& row) {
  if (!catalog_->devices[row.device].leaf || !moves_bytes(row.type)) return;
  commits_[row.charge.commit].filled_by.add(row, *catalog_);
  if (commits_.size() > kCommits) commits_.erase(commits_.begin());
}

const RecentRows::RecentRequest* RecentRows::find(RequestId id) const {
  const RecentRequest& request = requests_[static_cast<std::size_t>(raw(id)) % kRequests];
  const bool is_whole = request.row.id == id && causes_seen_ - request.first_cause <= kCauses;
  return id != RequestId::none && is_whole ? &request : nullptr;
}

Evidence RecentRows::evidence_about(const Call& call) const {
  Evidence evidence;
  CallEvidence& subject = evidence.calls.emplace_back(
      CallEvidence{call, current_->phases, current_->waits, current_->delays});
  subject.knows_all_caused = false;
  Nanos covered = 0;
  for (const Phase& phase : subject.phases) covered += phase.end - phase.start;
  if (covered < call.end - call.start) {
    subject.phases.clear();
    subject.waits.clear();
  }
  // A step does not name a request that has been forgotten.
  const auto take_request = [&](RequestId& id) {
    const RecentRequest* recent = find(id);
    if (recent == nullptr) {
      id = RequestId::none;
      return;
    }
    const auto [entry, is_new] = evidence.requests.try_emplace(id, RequestEvidence{recent->row});
    for (std::uint64_t at = recent->first_cause; is_new && at < recent->end_cause; ++at)
      entry->second.causes.push_back(causes_[at % kCauses]);
  };
  for (Phase& phase : subject.phases) take_request(phase.request);
  for (Wait& wait : subject.waits) {
    take_request(wait.request);
    if (wait.commit == CommitId::none) continue;
    const auto known = commits_.find(wait.commit);
    evidence.commits.try_emplace(wait.commit,
                                 known == commits_.end() ? CommitEvidence() : known->second);
  }
  return evidence;
}

void RecentRowsTap::begin(const Catalog& catalog) {
  recent_ = {};
  recent_.catalog_ = &catalog;
  next_.begin(catalog);
}

// The rest of a very long call becomes one step.
void RecentRowsTap::phase(const Phase& row) {
  std::vector<Phase>& phases = recent_.steps_of(row.call).phases;
  if (phases.size() < RecentRows::kMostSteps) return phases.push_back(row);
  Phase& rest = phases.back();
  if (row.end - row.start > (rest.end - rest.start) / 2) rest.layer = row.layer;
  rest = {row.call, rest.start, row.end, rest.layer, rest.waiting || row.waiting};
}

void RecentRowsTap::wait(const Wait& row) {
  if (!follows_steps_) return;
  std::vector<Wait>& waits = recent_.steps_of(row.call).waits;
  if (waits.size() < RecentRows::kMostSteps) waits.push_back(row);
}

void RecentRowsTap::delay(const Delay& row) {
  recent_.steps_of(row.call).delays.push_back(row);
  next_.delay(row);
}

void RecentRowsTap::call(const Call& row) {
  if (recent_.current_call_ == CallId::none && recent_.set_aside_.empty()) return next_.call(row);
  recent_.steps_of(row.id);
  next_.call(row);
  recent_.end_call();
}

void RecentRowsTap::cause(const Cause& row) {
  if (row.bytes > 0) {
    if (follows_steps_) recent_.causes_[recent_.causes_seen_++ % RecentRows::kCauses] = row;
    if (row.charge.io_class == IoClass::journal && row.charge.commit != CommitId::none)
      recent_.add_to_commit(row);
  }
  next_.cause(row);
}

void RecentRowsTap::bio(const Bio& row) {
  recent_.causes_assigned_ = recent_.causes_seen_;
  next_.bio(row);
}

void RecentRowsTap::request(const Request& row, std::span<const RequestBio> bios,
                            std::span<const Command> commands) {
  if (!follows_steps_) return next_.request(row, bios, commands);
  RecentRows::RecentRequest& slot =
      recent_.requests_[static_cast<std::size_t>(raw(row.id)) % RecentRows::kRequests];
  slot.row = row;
  slot.first_cause = std::exchange(recent_.causes_assigned_, recent_.causes_seen_);
  slot.end_cause = recent_.causes_seen_;
  next_.request(row, bios, commands);
}

void RecentRowsTap::keep(IdsInUse& ids) const {
  for (const RecentRows::RecentRequest& request : recent_.requests_) ids.keep(request.row);
  for (const Cause& cause : recent_.causes_) ids.keep(cause.charge);
  for (const auto& [id, commit] : recent_.commits_) commit.filled_by.keep(ids);
  next_.keep(ids);
}

}  // namespace iopro
