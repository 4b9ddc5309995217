// An aggregator adds rows up into a table of plain numbers, and knows nothing of how that is shown.
// Its table can be read at any time, so a live view reads it and resets it once in each interval.
// One that can_forget() keeps the IDs of all rows since its last reset, and holds no others.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "profiler-core/analysis/transfers.h"

namespace iopro {

class Aggregator : public Sink {
 public:
  void begin(const Catalog& catalog) final { catalog_ = &catalog; }
  // Comes in place of cause() and request(), and also for each bio that stands in for a request.
  virtual void transfer(const Transfer& /*row*/) {}
  // Yes if it needs no more than calls, cache operations, services, delays, commits, gaps, the bios
  // that stacked devices send, and transfers without their bios and commands, and if until finish()
  // it looks up nothing in the catalog but actors.
  virtual bool can_run_in_background() const { return false; }

  // Forgets all rows so far.
  void reset() {
    const Catalog* const catalog = catalog_;
    clear();
    catalog_ = catalog;
  }

  // Valid until the pass ends.
  const Catalog& catalog() const { return *catalog_; }

 private:
  virtual void clear() = 0;

  const Catalog* catalog_ = nullptr;
};

// The sink that feeds some aggregators in one pass.
class Aggregators final : public Tee {
 public:
  // Called at the end of the trace, after the aggregators and while the catalog still lives.
  using OnFinish = std::function<void(const Catalog&, const Summary&)>;

  explicit Aggregators(std::vector<Aggregator*> members, OnFinish on_finish = {})
      : Tee({members.begin(), members.end()}),
        members_(std::move(members)),
        on_finish_(std::move(on_finish)) {}

  Ignores ignores() const override { return ignored_by_all(); }
  // Sums that are read at the end of the trace need the files' last names, and so everything.
  bool can_forget() const override { return !on_finish_ && Tee::can_forget(); }
  void begin(const Catalog& catalog) override;
  void cause(const Cause& row) override { joiner_.add(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void bio(const Bio& row) override;
  void finish(const Summary& summary) override;

  void reset();

 private:
  void hand_out(const Transfer& row);

  std::vector<Aggregator*> members_;
  OnFinish on_finish_;
  TransferJoiner joiner_{OverwrittenWrites::dropped};
};

}  // namespace iopro
