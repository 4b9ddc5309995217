// Aborts on a row that would trip up an exporter: one that names what the catalog lacks, or whose
// time runs backwards.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "profiler-core/model/sink.h"

namespace iopro::test {

class CheckingSink final : public Sink {
 public:
  Wants wants() const override { return ~0U; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }
  void call(const Call& row) override {
    check_work(row);
    known(row.type, catalog_->texts);
    known(row.other_path, catalog_->paths);
    const auto& layers = row.latency.layers;
    require(row.end == kNone ||
                std::accumulate(layers.begin(), layers.end(), Nanos{0}) == row.end - row.start,
            "a call's latency adds up");
    require(delayed_ == 0 || (row.id == delayed_call_ && row.end != kNone),
            "delays come just before their call, which has ended");
    require(delayed_ == 0 || delayed_ <= row.end - row.start,
            "a call's delays add up to no more than its duration");
    require(row.latency.others >= delayed_by_others_ && row.latency.others <= delayed_,
            "a call's time for others is that of its delays by them");
    delayed_ = delayed_by_others_ = 0;
  }
  void delay(const Delay& row) override {
    require(row.time > 0, "a delay has a length");
    require(delayed_ == 0 || row.call == delayed_call_, "a call's delays come together");
    check_owner(row.culprit);
    known(row.victim, catalog_->actors);
    known(row.cgroup, catalog_->texts);
    delayed_call_ = row.call;
    delayed_ += row.time;
    const auto& actors = catalog_->actors;
    if (row.culprit.actor != ActorId::none &&
        actors[row.culprit.actor].process != actors[row.victim].process) {
      delayed_by_others_ += row.time;
    }
  }
  void vfs_op(const Op& row) override { check_work(row); }
  void fs_op(const Op& row) override { check_work(row); }
  void cache_op(const CacheOp& row) override { check_work(row); }
  void wait(const Wait& row) override { check_span(row); }
  void phase(const Phase& row) override { check_span(row); }
  void commit(const Commit& row) override {
    check_span(row);
    known(row.device, catalog_->devices);
  }
  void bio(const Bio& row) override {
    check_io(row);
    known(row.volume, catalog_->devices);
  }
  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> commands) override {
    check_io(row);
    for (const Command& command : commands) check_span(command);
  }
  void cause(const Cause& row) override {
    require(row.bytes >= 0, "a cause's bytes are not negative");
    known(row.device, catalog_->devices);
    check_owner(row.charge);
  }
  void gap(const Gap& row) override { check_span(row); }

 private:
  static void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "broken rule: %s\n", what);
    std::abort();
  }
  static void known(auto id, const auto& table) {
    require(raw(id) <= table.count(), "the catalog has every ID");
  }
  static void check_span(const auto& row) {
    require(row.end == kNone || row.end >= row.start, "a row ends after it starts");
  }
  void check_owner(const auto& row) const {
    known(row.actor, catalog_->actors);
    known(row.target.file, catalog_->files);
    known(row.target.path, catalog_->paths);
  }
  void check_work(const auto& row) const {
    check_span(row);
    check_owner(row);
  }
  void check_io(const auto& row) const {
    check_span(row);
    known(row.extent.device, catalog_->devices);
    known(row.submitter, catalog_->actors);
  }

  const Catalog* catalog_ = nullptr;
  CallId delayed_call_{};
  Nanos delayed_ = 0;
  Nanos delayed_by_others_ = 0;
};

}  // namespace iopro::test
