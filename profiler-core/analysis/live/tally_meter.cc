#include "profiler-core/analysis/live/tally_meter.h"

#include <sys/stat.h>

#include <limits>

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/call_time.h"
#include "profiler-core/analysis/owners.h"

namespace iopro {

void TallyMeter::begin(const Catalog& catalog) {
  joiner_.begin(catalog);
  delays_.begin(catalog);
}

[[gnu::always_inline]] inline TallyMeter::Sum& TallyMeter::sum_for(ActorId actor, Target target,
                                                                   Via via) {
  const Key key{actor, options_.by_file ? target.path : PathId::none,
                joiner_.catalog().is_thread(actor) ? Via::unknown : via};
  return last_sum_.get(key, [&]() -> Sum& { return look_up(key, target.file); });
}

TallyMeter::Sum& TallyMeter::look_up(Key key, FileId file) {
  constexpr std::size_t kMostSums = 7000;
  if (sums_.size() == kMostSums) name_sums();
  Sum& sum = sums_[key];
  if (file != FileId::none) sum.file = file;
  return sum;
}

void TallyMeter::call(const Call& row) {
  Sum& sum = sum_for(row.actor, row.target);
  Figures& figures = sum.figures;
  figures.usage.add(row);
  if (counts_in_latency(row, joiner_.catalog())) {
    const Nanos time = row.latency.storage;
    ++figures.timed_calls;
    figures.time += time;
    tally_.call_times.add(time);
    if (time > figures.longest) note_slowest(sum, row);
  }
  move_copied_bytes(row, figures.usage, [&](Target other) -> Usage& {
    return sum_for(row.actor, other).figures.usage;
  });
}

// Evidence is costly where thousands of files are touched, so then only each thread's slowest call
// has it.
void TallyMeter::note_slowest(Sum& sum, const Call& row) {
  constexpr std::size_t kEvidenceForAll = 512;
  sum.figures.longest = row.latency.storage;
  if (options_.recent == nullptr) return;
  sum.slowest_type = row.type;
  sum.slowest_layer = main_layer(row.latency.layers);
  sum.evidence.reset();
  Nanos& longest = longest_by_actor_[row.actor];
  if (evidence_taken_++ < kEvidenceForAll || row.latency.storage > longest)
    sum.evidence = std::make_unique<Evidence>(options_.recent->evidence_about(row));
  longest = std::max(longest, row.latency.storage);
}

void TallyMeter::add_fault(const CacheOp& row) {
  CacheUsage cache;
  cache.add(row);
  if (cache.mapped_written > 0)
    sum_for(row.actor, row.target).figures.mapped_written += cache.mapped_written;
}

void TallyMeter::service(const Service& row) { tally_.total.usage.count_once(row); }

[[gnu::always_inline]] inline void TallyMeter::add_load(const Request& request,
                                                        const Extent& extent) {
  if (raw(extent.device) >= disks_.size()) [[unlikely]] {
    disks_.resize(raw(extent.device) + 1);
  }
  auto& [load, busy] = disks_[raw(extent.device)];
  if (extent.type == IoType::read) {
    ++load.reads;
    load.read += extent.size;
  } else if (is_write(extent.type)) {
    ++load.writes;
    load.written += extent.size;
  } else if (extent.type == IoType::flush) {
    ++load.flushes;
  }
  load.failed += request.error != 0 ? 1 : 0;
  const Nanos latency = latency_of(request);
  if (latency == kNone) return;
  ++load.timed;
  load.time += latency;
  load.longest = std::max(load.longest, latency);
  load.busy += busy.add(request.issue == kNone ? request.end : request.issue, request.end);
}

void TallyMeter::add_flush(const Transfer& row) {
  const Charge owner = row.owner().charge;
  ++sum_for(owner.actor, owner.target, owner.via).figures.flushes;
}

[[gnu::always_inline]] inline void TallyMeter::add_shares(const Transfer& row) {
  if (!row.on_leaf_disk()) return;
  const IoType type = row.request.extent.type;
  if (type == IoType::flush) return add_flush(row);
  row.for_each_share([&](Bytes bytes, const Charge& charge) {
    sum_for(charge.actor, charge.target, charge.via)
        .figures.usage.add(type, charge.io_class, bytes);
  });
}

[[gnu::flatten]] void TallyMeter::request(const Request& row, std::span<const RequestBio> bios,
                                          std::span<const Command> commands) {
  add_load(row, row.extent);
  joiner_.join(row, bios, commands, [this](const Transfer& joined) { add_shares(joined); });
}

void TallyMeter::bio(const Bio& row) {
  joiner_.join(row, [this](const Transfer& joined) {
    if (const std::optional<Extent> extent = joined.as_submitted())
      add_load(joined.request, *extent);
    add_shares(joined);
  });
}

// Keeps each program's slowest call, then each program's second slowest, and so on.
void TallyMeter::drop_all_but_slowest_evidence() {
  constexpr std::size_t kMostExplained = 64;
  struct Candidate {
    Sum* sum = nullptr;
    TextId program{};
    std::size_t rank = 0;
  };
  std::vector<Candidate> candidates;
  for (auto& [key, sum] : sums_) {
    if (sum.evidence) candidates.push_back({&sum, joiner_.catalog().actors[key.actor].program});
  }
  if (candidates.size() <= kMostExplained) return;
  std::ranges::sort(candidates, std::ranges::greater{},
                    [](const Candidate& each) { return each.sum->figures.longest; });
  absl::flat_hash_map<TextId, std::size_t> counts;
  for (Candidate& each : candidates) each.rank = counts[each.program]++;
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  for (const Candidate& each : std::span(candidates).subspan(kMostExplained))
    each.sum->evidence.reset();
}

void TallyMeter::name_sums() {
  const Catalog& catalog = joiner_.catalog();
  drop_all_but_slowest_evidence();
  for (auto& [key, sum] : sums_) {
    const Actor& actor = catalog.actors[key.actor];
    const FileUse use{{owner_name(catalog.texts[actor.program], actor.pid, key.via),
                       owner_name(catalog.texts[actor.comm], actor.pid, key.via),
                       std::string(catalog.texts[actor.cgroup]), actor.pid, actor.tid, actor.uid},
                      std::string(catalog.paths[key.path]),
                      S_ISDIR(catalog.files[sum.file].mode)};
    if (sum.slowest_type != TextId::none) {
      sum.figures.slowest = std::make_shared<SlowCall>(SlowCall{
          std::string(catalog.texts[sum.slowest_type]), use.by.program, use.path, sum.slowest_layer,
          sum.evidence ? options_.explain(*sum.evidence, catalog) : ""});
    }
    tally_.total += sum.figures;
    tally_.threads.add(use.by, sum.figures);
    if (options_.by_file && catalog.info.source.tells_causes) tally_.files.add(use, sum.figures);
  }
  sums_.clear();
  last_sum_.clear();
  longest_by_actor_.clear();
  evidence_taken_ = 0;

  for (DelayStats::Row& row :
       delays_.rank(DelayStats::Key::program, std::numeric_limits<std::size_t>::max())) {
    tally_.delays.add({std::move(row.victim), std::move(row.culprit), row.by_itself, row.reason},
                      {row.time, std::string(catalog.paths[row.main_path]), row.time});
  }
  delays_.reset();
}

Tally TallyMeter::take(const Interval& interval) {
  // A disk stays listed through a pause, so that the lines of a screen do not jump.
  constexpr Nanos kListedFor = 60'000'000'000;
  name_sums();
  const Catalog& catalog = joiner_.catalog();
  for (std::uint32_t id = 0; id < disks_.size(); ++id) {
    auto& [load, busy] = disks_[id];
    const bool is_recent =
        busy.last_end() != kNone && interval.start - busy.last_end() < kListedFor;
    if (is_recent || load.reads + load.writes + load.flushes > 0)
      tally_.disks.add({catalog.devices[DeviceId{id}].name}, load);
    if (!is_recent) busy = {};
    load = {};
  }
  tally_.interval = interval;
  tally_.trace = catalog.info;
  return std::exchange(tally_, {});
}

}  // namespace iopro
