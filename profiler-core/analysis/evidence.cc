#include "profiler-core/analysis/evidence.h"

#include <absl/container/flat_hash_set.h>

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/error.h"

namespace iopro {
namespace {

// The first pass.
class SubjectChooser : public Sink {
 public:
  SubjectChooser(const Subjects& subjects, Evidence& evidence)
      : subjects_(subjects),
        evidence_(evidence),
        calls_(std::max<std::size_t>(subjects.slowest, 1)),
        requests_(std::max<std::size_t>(subjects.slowest, 1)) {}

  Wants wants() const override { return subjects_.request == RequestId::none ? kWantPhases : 0; }

  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void phase(const Phase& row) override {
    if (CallEvidence* call = under_way(row.call)) call->phases.push_back(row);
  }
  void wait(const Wait& row) override {
    if (CallEvidence* call = under_way(row.call)) call->waits.push_back(row);
  }
  void delay(const Delay& row) override {
    if (CallEvidence* call = under_way(row.call)) call->delays.push_back(row);
  }

  void call(const Call& row) override {
    CallEvidence* call = under_way(row.id);
    if (call == nullptr) return;
    call->row = row;
    if (row.id == subjects_.call || counts_in_latency(row, *catalog_)) {
      const bool first = row.fired_trigger && subjects_.slowest == 0;
      calls_.offer(first ? std::numeric_limits<Nanos>::max() : row.latency.storage, *call);
    }
    call->phases.clear();
    call->waits.clear();
    call->delays.clear();
    current_ = CallId::none;
  }

  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> /*commands*/) override {
    const Nanos latency = latency_of(row);
    if (subjects_.request == RequestId::none ? latency != kNone : row.id == subjects_.request) {
      requests_.offer(latency, row.id);
    }
  }

  void finish(const Summary& /*summary*/) override {
    for (auto& entry : calls_.sorted()) evidence_.calls.push_back(std::move(entry.row));
    if (!evidence_.calls.empty()) return;
    if (subjects_.call != CallId::none) {
      throw Error(
          "no call {} {}", raw(subjects_.call),
          catalog_->info.source.tells_causes ? scope() : "in a blktrace recording: try --request");
    }
    for (const auto& entry : requests_.sorted()) evidence_.chosen_requests.push_back(entry.row);
    if (!evidence_.chosen_requests.empty()) return;
    if (subjects_.request != RequestId::none)
      throw Error("no request {} {}", raw(subjects_.request), scope());
    throw Error("nothing to explain: no call or request {} has both a start and an end", scope());
  }

 private:
  const char* scope() const {
    return subjects_.filtered ? "that matches the filters" : "in this trace";
  }

  // A call's rows mostly come together, so the latest call stays out of the map.
  CallEvidence* under_way(CallId id) {
    if (subjects_.request != RequestId::none ||
        (subjects_.call != CallId::none && id != subjects_.call)) {
      return nullptr;
    }
    if (id == current_) return &latest_;
    if (current_ != CallId::none) set_aside_[current_] = std::exchange(latest_, {});
    if (auto earlier = set_aside_.extract(id)) latest_ = std::move(earlier.mapped());
    current_ = id;
    return &latest_;
  }

  const Subjects& subjects_;
  Evidence& evidence_;
  const Catalog* catalog_ = nullptr;
  Largest<CallEvidence> calls_;
  Largest<RequestId> requests_;
  CallId current_{};
  CallEvidence latest_;
  absl::flat_hash_map<CallId, CallEvidence> set_aside_;
};

// The second pass.
class EvidenceCollector : public Sink {
 public:
  using Use = std::function<void(const Evidence&, const Catalog&)>;

  EvidenceCollector(Evidence& evidence, const Use& use) : evidence_(evidence), use_(use) {
    for (const RequestId id : evidence.chosen_requests) evidence.requests[id];
    for (CallEvidence& call : evidence.calls) {
      calls_[call.row.id] = &call;
      for (const Phase& phase : call.phases) evidence.requests[phase.request];
      for (const Wait& wait : call.waits) {
        evidence.requests[wait.request];
        evidence.commits[wait.commit];
      }
    }
    evidence.requests.erase(RequestId::none);
    evidence.commits.erase(CommitId::none);
  }

  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void cause(const Cause& row) override {
    if (auto* request = find(evidence_.requests, row.request)) request->causes.push_back(row);
    if (!catalog_->devices[row.device].leaf || !moves_bytes(row.type)) return;
    if (auto* commit = find(evidence_.commits, row.charge.commit)) {
      if (row.charge.io_class == IoClass::journal) commit->filled_by.add(row, *catalog_);
    }
    if (CallEvidence** call = find(calls_, row.charge.call)) {
      (*call)->caused[row.charge.io_class] += row.bytes;
      if (row.request != RequestId::none) next_request_causes_.emplace_back(*call, row.bytes);
    }
  }

  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> commands) override {
    for (const auto& [call, bytes] : next_request_causes_) {
      if (call->row.end != kNone && row.end > call->row.end) call->caused_later += bytes;
    }
    next_request_causes_.clear();
    if (auto* request = find(evidence_.requests, row.id)) {
      request->row = row;
      request->commands.assign(commands.begin(), commands.end());
    }
  }

  void commit(const Commit& row) override {
    if (auto* commit = find(evidence_.commits, row.id)) commit->row = row;
  }

  void wait(const Wait& row) override {
    if (evidence_.calls.empty() && evidence_.requests.contains(row.request))
      waiting_[row.call].insert(row.request);
  }

  void call(const Call& row) override {
    const auto waited = waiting_.extract(row.id);
    if (!waited) return;
    for (const RequestId id : waited.mapped()) evidence_.requests[id].waiters.push_back(row);
  }

  void finish(const Summary& /*summary*/) override { use_(evidence_, *catalog_); }

 private:
  template <typename Id, typename Entry>
  static Entry* find(absl::flat_hash_map<Id, Entry>& map, Id id) {
    const auto found = map.find(id);
    return found == map.end() ? nullptr : &found->second;
  }

  Evidence& evidence_;
  const Use& use_;
  const Catalog* catalog_ = nullptr;
  absl::flat_hash_map<CallId, CallEvidence*> calls_;
  absl::flat_hash_map<CallId, absl::flat_hash_set<RequestId>> waiting_;
  std::vector<std::pair<CallEvidence*, Bytes>> next_request_causes_;
};

}  // namespace

Bytes RequestEvidence::garbage_collected() const {
  Bytes sum = 0;
  for (const Cause& cause : causes) sum += cause.charge.via == Via::gc ? cause.bytes : 0;
  return sum;
}

void gather_evidence(const Pass& filtered, const Pass& whole, const Subjects& subjects,
                     const std::function<void(const Evidence&, const Catalog&)>& use) {
  Evidence evidence;
  SubjectChooser chooser(subjects, evidence);
  filtered(chooser);
  EvidenceCollector collector(evidence, use);
  whole(collector);
}

}  // namespace iopro
