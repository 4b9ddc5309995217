#include "profiler-core/analysis/background.h"

#include <algorithm>

#include "profiler-core/io/batch_worker.h"

namespace iopro {
namespace {

// The catalog grows on the linker's thread, so until finish() the aggregators see a copy of a small
// part of it. Aggregator::can_run_in_background() says what they must make do with.
class InBackground final : public Sink {
 public:
  explicit InBackground(Aggregators& inner) : inner_(inner) {}

  Ignores ignores() const override { return inner_.ignores(); }
  void begin(const Catalog& catalog) override;
  void call(const Call& row) override { add(Kind::call, filling_.calls, row); }
  void cache_op(const CacheOp& row) override { add(Kind::cache_op, filling_.cache_ops, row); }
  void service(const Service& row) override { add(Kind::service, filling_.services, row); }
  void delay(const Delay& row) override { add(Kind::delay, filling_.delays, row); }
  void commit(const Commit& row) override { add(Kind::commit, filling_.commits, row); }
  void gap(const Gap& row) override { add(Kind::gap, filling_.gaps, row); }
  void cause(const Cause& row) override { add(Kind::cause, filling_.causes, row); }
  void bio(const Bio& row) override;
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void finish(const Summary& summary) override;

 private:
  static constexpr std::size_t kBatchRows = 2048;
  static constexpr std::size_t kCacheLine = 64;

  enum class Kind : std::uint8_t {
    call,
    cache_op,
    service,
    delay,
    commit,
    gap,
    cause,
    bio,
    request,
    disk
  };
  // What a transfer needs to know of its disk. It can change in mid-trace, so it goes in order with
  // the rows.
  struct Disk {
    DeviceId id{};
    bool leaf = false;
    bool has_requests = false;
    bool operator==(const Disk&) const = default;
  };
  struct Batch {
    std::vector<Actor> new_actors;
    std::vector<Kind> order;
    std::vector<Call> calls;
    std::vector<CacheOp> cache_ops;
    std::vector<Service> services;
    std::vector<Delay> delays;
    std::vector<Commit> commits;
    std::vector<Gap> gaps;
    std::vector<Cause> causes;
    std::vector<Bio> bios;
    std::vector<Request> requests;
    std::vector<Disk> disks;
  };

  template <typename Row>
  void add(Kind kind, std::vector<Row>& rows, const Row& row) {
    // The other core last read these cache lines, so ask for them early.
    constexpr std::size_t kBytesAhead = 1024;
    const auto end = reinterpret_cast<std::uintptr_t>(rows.data() + rows.size());
    for (std::size_t at = 0; at < sizeof row; at += kCacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the vector
      __builtin_prefetch(reinterpret_cast<const void*>(end + kBytesAhead + at), 1);
    }
    rows.push_back(row);
    filling_.order.push_back(kind);
    if (filling_.order.size() == kBatchRows) hand_over();
  }
  const Disk& update_disk(DeviceId id);
  [[gnu::noinline]] void hand_over();
  // These two run on the other thread.
  void replay(Batch& batch);
  void replay(const Disk& disk);

  Aggregators& inner_;
  const Catalog* catalog_ = nullptr;
  Batch filling_;
  ActorId last_sent_actor_{};
  std::vector<Disk> sent_disks_;  // by ID

  // Apart from the above, so that the two threads do not write to one cache line.
  alignas(kCacheLine) Catalog copy_;
  BatchWorker<Batch> worker_{[this](Batch& batch) { replay(batch); }};
};

void InBackground::begin(const Catalog& catalog) {
  catalog_ = &catalog;
  copy_.info = catalog.info;
  inner_.begin(copy_);
}

const InBackground::Disk& InBackground::update_disk(DeviceId id) {
  if (raw(id) >= sent_disks_.size()) sent_disks_.resize(raw(id) + 1);
  const Disk now{id, catalog_->devices[id].leaf, catalog_->devices[id].has_requests};
  Disk& sent = sent_disks_[raw(id)];
  if (sent != now) add(Kind::disk, filling_.disks, sent = now);
  return sent;
}

void InBackground::bio(const Bio& row) {
  if (!update_disk(row.extent.device).has_requests || row.sender != DeviceId::none) {
    add(Kind::bio, filling_.bios, row);
  }
}

void InBackground::request(const Request& row, std::span<const RequestBio> /*bios*/,
                           std::span<const Command> /*commands*/) {
  update_disk(row.extent.device);
  add(Kind::request, filling_.requests, row);
}

void InBackground::hand_over() {
  while (raw(last_sent_actor_) < catalog_->actors.count()) {
    filling_.new_actors.push_back(catalog_->actors[next(last_sent_actor_)]);
  }
  filling_ = worker_.add(std::move(filling_)).value_or(Batch{});
}

void InBackground::finish(const Summary& summary) {
  hand_over();
  worker_.drain();
  inner_.begin(*catalog_);
  inner_.finish(summary);
}

void InBackground::replay(const Disk& disk) {
  while (copy_.devices.count() < raw(disk.id)) copy_.devices.add({});
  copy_.devices[disk.id].leaf = disk.leaf;
  copy_.devices[disk.id].has_requests = disk.has_requests;
}

void InBackground::replay(Batch& batch) {
  for (const Actor& actor : batch.new_actors) copy_.actors.add(actor);
  Aggregators& inner = inner_;
  std::array<std::size_t, raw(Kind::disk) + 1> taken{};
  for (const Kind kind : batch.order) {
    const std::size_t at = taken[raw(kind)]++;
    switch (kind) {
      case Kind::call:
        inner.call(batch.calls[at]);
        break;
      case Kind::cache_op:
        inner.cache_op(batch.cache_ops[at]);
        break;
      case Kind::service:
        inner.service(batch.services[at]);
        break;
      case Kind::delay:
        inner.delay(batch.delays[at]);
        break;
      case Kind::commit:
        inner.commit(batch.commits[at]);
        break;
      case Kind::gap:
        inner.gap(batch.gaps[at]);
        break;
      case Kind::cause:
        inner.cause(batch.causes[at]);
        break;
      case Kind::bio:
        inner.bio(batch.bios[at]);
        break;
      case Kind::request:
        inner.request(batch.requests[at], {}, {});
        break;
      case Kind::disk:
        replay(batch.disks[at]);
        break;
    }
  }
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(batch.new_actors, batch.order, batch.calls, batch.cache_ops, batch.services, batch.delays,
        batch.commits, batch.gaps, batch.causes, batch.bios, batch.requests, batch.disks);
}

}  // namespace

void aggregate(const Pass& pass, const std::vector<Aggregator*>& members,
               Aggregators::OnFinish on_finish) {
  Aggregators aggregators(members, std::move(on_finish));
  if (!std::ranges::all_of(members, &Aggregator::can_run_in_background)) return pass(aggregators);
  InBackground background(aggregators);
  pass(background);
}

}  // namespace iopro
