#include "profiler-core/analysis/slow_excerpt.h"

#include "profiler-core/analysis/call_stats.h"

namespace iopro {

void SlowExcerpt::Transfers::add(const Request& row, std::span<const Cause> its_causes) {
  entries.push_back({row, its_causes.size()});
  causes.insert(causes.end(), its_causes.begin(), its_causes.end());
}

Largest<Call>& SlowExcerpt::slowest_of_program(ActorId actor) {
  if (raw(actor) >= by_actor_.size()) by_actor_.resize(catalog().actors.count() + 1);
  Largest<Call>*& known = by_actor_[raw(actor)];
  if (known == nullptr) {
    const TextId program = catalog().actors[actor].program;
    known = &slowest_by_program_.try_emplace(program, limits_.for_each_program).first->second;
  }
  return *known;
}

void SlowExcerpt::call(const Call& row) {
  ended_.insert(row.id);
  bool is_candidate = false;
  if (counts_in_latency(row, catalog())) {
    const Nanos time = row.latency.storage;
    Largest<Call>& of_program = slowest_of_program(row.actor);
    is_candidate = slowest_.would_keep(time) || (time > 0 && of_program.would_keep(time));
    if (is_candidate) {
      slowest_.offer(time, row);
      if (time > 0) of_program.offer(time, row);
    }
  }
  if (!is_candidate) {
    // A call's steps mostly come just before it. Pruning finds the others.
    const auto drop_last = [&](auto& rows) {
      while (!rows.empty() && rows.back().call == row.id) rows.pop_back();
    };
    drop_last(waits_);
    drop_last(phases_);
    drop_last(delays_);
  }
  if (waits_.size() + phases_.size() + delays_.size() >
      limits_.recent_rows + 2 * steps_after_pruning_) {
    prune_steps(candidates(slowest_by_program_.size()));
  }
}

void SlowExcerpt::transfer(const Transfer& row) {
  if (slowest_by_program_.empty() && row.bio == nullptr && row.latency() != kNone &&
      slowest_requests_.would_keep(row.latency())) {
    slowest_requests_.offer(row.latency(), {row.request,
                                            {row.commands.begin(), row.commands.end()},
                                            {row.causes.begin(), row.causes.end()}});
  }
  if (!catalog().info.source.tells_causes) return;
  recent_.add(row.request, row.causes);
  if (recent_.rows() > limits_.recent_rows + steps_after_pruning_) prune();
}

// The slowest of all, and those of the `programs` programs with the slowest calls.
std::vector<Call> SlowExcerpt::candidates(std::size_t programs) const {
  std::vector<std::vector<Largest<Call>::Entry>> lists;
  for (const auto& [program, calls] : slowest_by_program_) {
    if (auto list = calls.sorted(); !list.empty()) lists.push_back(std::move(list));
  }
  keep_largest(lists, programs, [](const auto& list) {
    return std::pair(list.front().weight, list.front().row.id);
  });
  lists.push_back(slowest_.sorted());
  std::vector<Call> calls;
  for (const auto& list : lists) {
    for (const auto& entry : list) calls.push_back(entry.row);
  }
  std::ranges::sort(calls, {}, &Call::id);
  calls.erase(std::ranges::unique(calls, {}, &Call::id).begin(), calls.end());
  return calls;
}

// Keeps the steps of `calls` and of those under way, and returns what these steps refer to.
SlowExcerpt::Needed SlowExcerpt::prune_steps(std::span<const Call> calls) {
  Needed needed;
  for (const Call& call : calls) needed.calls.insert(call.id);
  const auto is_done_with = [&](const auto& row) {
    return ended_.contains(row.call) && !needed.calls.contains(row.call);
  };
  std::erase_if(waits_, is_done_with);
  std::erase_if(phases_, is_done_with);
  std::erase_if(delays_, is_done_with);
  steps_after_pruning_ = waits_.size() + phases_.size() + delays_.size();
  for (const Phase& phase : phases_) needed.requests.insert(phase.request);
  for (const Wait& wait : waits_) {
    needed.requests.insert(wait.request);
    needed.commits.insert(wait.commit);
  }
  needed.requests.erase(RequestId::none);
  needed.commits.erase(CommitId::none);
  return needed;
}

// Empties `from`.
void SlowExcerpt::keep_needed(Transfers& from, const Needed& needed) {
  const auto is_needed = [&](const Cause& cause) {
    const Charge& charge = cause.charge;
    return (charge.call != CallId::none &&
            (!ended_.contains(charge.call) || needed.calls.contains(charge.call))) ||
           (charge.commit != CommitId::none && needed.commits.contains(charge.commit));
  };
  std::span<const Cause> rest = from.causes;
  for (const auto& [row, count] : from.entries) {
    const std::span<const Cause> causes = rest.first(count);
    rest = rest.subspan(count);
    if (needed.requests.contains(row.id) || std::ranges::any_of(causes, is_needed)) {
      kept_.add(row, causes);
      continue;
    }
    for (const Cause& cause : causes) commits_let_go_.insert(cause.charge.commit);
  }
  for (const Commit& commit : from.commits) {
    if (needed.commits.contains(commit.id)) {
      kept_.commits.push_back(commit);
    } else {
      commits_let_go_.insert(commit.id);
    }
  }
  from.entries.clear();
  from.causes.clear();
  from.commits.clear();
}

void SlowExcerpt::prune() {
  const Needed needed = prune_steps(candidates(slowest_by_program_.size()));
  if (kept_.rows() > limits_.recent_rows + 2 * kept_after_pruning_) {
    Transfers all = std::exchange(kept_, {});
    keep_needed(all, needed);
    kept_after_pruning_ = kept_.rows();
  }
  keep_needed(older_, needed);
  std::swap(older_, recent_);
}

void SlowExcerpt::finish(const Summary& /*summary*/) {
  chosen_ = candidates(limits_.programs);
  Needed needed = prune_steps(chosen_);
  keep_needed(older_, needed);
  keep_needed(recent_, needed);
  for (const Transfers::Entry& entry : kept_.entries) needed.requests.erase(entry.row.id);
  is_whole_ = needed.requests.empty() && std::ranges::none_of(needed.commits, [&](CommitId id) {
                return commits_let_go_.contains(id);
              });
}

std::size_t SlowExcerpt::subjects() const {
  return chosen_.empty() ? slowest_requests_.sorted().size() : chosen_.size();
}

void SlowExcerpt::replay(Sink& sink) const {
  sink.begin(catalog());
  if (chosen_.empty()) {
    for (const auto& [latency, request] : slowest_requests_.sorted()) {
      for (const Cause& cause : request.causes) sink.cause(cause);
      sink.request(request.row, {}, request.commands);
    }
    return sink.finish({});
  }
  for (const Wait& row : waits_) sink.wait(row);
  for (const Phase& row : phases_) sink.phase(row);
  for (const Delay& row : delays_) sink.delay(row);
  for (const Call& row : chosen_) sink.call(row);
  for (const Commit& row : kept_.commits) sink.commit(row);
  auto cause = kept_.causes.begin();
  for (const auto& [row, count] : kept_.entries) {
    for (std::size_t done = 0; done < count; ++done) sink.cause(*cause++);
    if (row.id != RequestId::none) sink.request(row, {}, {});
  }
  sink.finish({});
}

}  // namespace iopro
