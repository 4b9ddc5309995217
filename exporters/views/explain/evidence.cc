#include "exporters/views/explain/evidence.h"

#include <absl/container/flat_hash_set.h>

#include "exporters/views/report/disk_stats.h"
#include "exporters/views/report/ledger.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::explanation {
namespace {

class Chooser : public Sink {
 public:
  Chooser(const ExplainOptions& options, Evidence& evidence)
      : options_(options),
        evidence_(evidence),
        calls_(std::max<std::size_t>(options.slowest, 1)),
        requests_(std::max<std::size_t>(options.slowest, 1)) {}

  Wants wants() const override { return options_.request == RequestId::none ? kWantPhases : 0; }

  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void phase(const Phase& row) override {
    if (CallEvidence* call = under_way(row.call)) call->phases.push_back(row);
  }
  void wait(const Wait& row) override {
    if (CallEvidence* call = under_way(row.call)) call->waits.push_back(row);
  }

  void call(const Call& row) override {
    CallEvidence* call = under_way(row.id);
    if (call == nullptr) return;
    call->row = row;
    if (row.id == options_.call || (row.end != kNone && !catalog_->actors[row.actor].recorder)) {
      const bool first = row.fired_trigger && options_.slowest == 0;
      calls_.offer(first ? std::numeric_limits<Nanos>::max() : row.latency.storage, *call);
    }
    call->phases.clear();
    call->waits.clear();
    current_ = CallId::none;
  }

  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> /*commands*/) override {
    const Nanos latency = transfer_of(row).latency;
    if (options_.request == RequestId::none ? latency != kNone : row.id == options_.request) {
      requests_.offer(latency, row.id);
    }
  }

  void finish(const Summary& /*summary*/) override {
    for (auto& entry : calls_.sorted()) evidence_.calls.push_back(std::move(entry.row));
    if (!evidence_.calls.empty()) return;
    if (options_.call != CallId::none) {
      throw Error(
          "no call {} {}", raw(options_.call),
          !catalog_->info.source.tells_causes ? "in a blktrace recording: try --request" : scope());
    }
    for (const auto& entry : requests_.sorted()) evidence_.chosen_requests.push_back(entry.row);
    if (!evidence_.chosen_requests.empty()) return;
    if (options_.request != RequestId::none)
      throw Error("no request {} {}", raw(options_.request), scope());
    throw Error("nothing to explain: no call or request {} has both a start and an end", scope());
  }

 private:
  const char* scope() const {
    return options_.filtered ? "that matches the filters" : "in this trace";
  }

  // A call's rows mostly come together, so the latest call stays out of the map.
  CallEvidence* under_way(CallId id) {
    if (options_.request != RequestId::none ||
        (options_.call != CallId::none && id != options_.call)) {
      return nullptr;
    }
    if (id == current_) return &latest_;
    if (current_ != CallId::none) set_aside_[current_] = std::exchange(latest_, {});
    if (auto earlier = set_aside_.extract(id)) latest_ = std::move(earlier.mapped());
    current_ = id;
    return &latest_;
  }

  const ExplainOptions& options_;
  Evidence& evidence_;
  const Catalog* catalog_ = nullptr;
  Largest<CallEvidence> calls_;
  Largest<RequestId> requests_;
  CallId current_{};
  CallEvidence latest_;
  absl::flat_hash_map<CallId, CallEvidence> set_aside_;
};

class Collector : public Sink {
 public:
  using Use = std::function<void(const Evidence&, const Catalog&)>;

  Collector(Evidence& evidence, const Use& use) : evidence_(evidence), use_(use) {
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
      if (row.charge.io_class == IoClass::journal) commit->makeup.add(row, *catalog_);
    }
    if (CallEvidence** call = find(calls_, row.charge.call)) {
      (*call)->caused[row.charge.io_class] += row.bytes;
      if (row.request != RequestId::none) unplaced_.emplace_back(*call, row.bytes);
    }
  }

  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> commands) override {
    for (const auto& [call, bytes] : unplaced_) {
      if (call->row.end != kNone && row.end > call->row.end) call->caused_later += bytes;
    }
    unplaced_.clear();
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
  std::vector<std::pair<CallEvidence*, Bytes>> unplaced_;  // causes of the next request
};

}  // namespace

void Makeup::add(const Cause& cause, const Catalog& catalog) {
  if (cause.bytes == 0) return;
  const Actor& actor = catalog.actors[cause.charge.actor];
  programs[owner_name(catalog.texts[actor.program], actor.pid, cause.charge.via)] += cause.bytes;
  bytes += cause.bytes;
}

std::pair<std::string, Bytes> Makeup::largest() const {
  const auto most =
      std::ranges::max_element(programs, {}, [](const auto& entry) { return entry.second; });
  return {printable(most->first), most->second};
}

void gather(const Pass& filtered, const Pass& whole, const ExplainOptions& options,
            const std::function<void(const Evidence&, const Catalog&)>& use) {
  Evidence evidence;
  Chooser chooser(options, evidence);
  filtered(chooser);
  Collector collector(evidence, use);
  whole(collector);
}

}  // namespace iopro::explanation
