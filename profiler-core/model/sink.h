// Every output is a Sink: it is handed the rows of one pass over a trace.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/model/catalog.h"
#include "profiler-core/model/ids_in_use.h"
#include "profiler-core/model/rows.h"

namespace iopro {

// Kinds of row that are costly, and so are made only if some sink asks for them. A sink may still
// be handed kinds that it did not ask for.
using Wants = unsigned;
inline constexpr Wants kWantOps = 1;  // vfs_op and fs_op
inline constexpr Wants kWantPhases = 2;
inline constexpr Wants kWantBlockActions = 4;
inline constexpr Wants kWantDirtyLevels = 8;

// What a sink is given unless it says that it has no use for it, which saves the linker work.
using Ignores = unsigned;
inline constexpr Ignores kIgnoreWaits = 1;
inline constexpr Ignores kIgnoreLatency = 2;  // Call::latency, waits, phases, delays and commands
inline constexpr Ignores kIgnoreCacheOps = 4;

struct Stat {
  std::string_view name;  // static
  std::int64_t value = 0;
};

struct Summary {
  Nanos end = 0;
  std::string clock;
  std::vector<Stat> stats;         // events_recorded, events_lost, and each kind of anomaly
  std::vector<std::string> notes;  // for people: where the file is damaged, what it lacks

  std::int64_t stat(std::string_view name) const;  // 0 if there is none
};

// A row is handed over when it is complete, which is mostly at its end. Unfinished ones come at the
// next gap, or at the end of the trace. The same trace gives the same rows and IDs in every pass.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual Wants wants() const { return 0; }
  virtual Ignores ignores() const { return 0; }
  // The catalog lives until finish() returns.
  virtual void begin(const Catalog& /*catalog*/) {}

  // A call comes after its waits, phases and delays. Its causes may come before it or long after.
  virtual void call(const Call& /*row*/) {}
  virtual void vfs_op(const Op& /*row*/) {}
  virtual void fs_op(const Op& /*row*/) {}
  // A readahead comes only when it is known how much of it was used.
  virtual void cache_op(const CacheOp& /*row*/) {}
  virtual void service(const Service& /*row*/) {}
  virtual void wait(const Wait& /*row*/) {}
  virtual void phase(const Phase& /*row*/) {}
  virtual void delay(const Delay& /*row*/) {}
  virtual void commit(const Commit& /*row*/) {}

  virtual void bio(const Bio& /*row*/) {}
  virtual void bio_link(const BioLink& /*row*/) {}
  // All causes of a request come together, just before it (or before their bio, if it has none).
  virtual void cause(const Cause& /*row*/) {}
  virtual void request(const Request& /*row*/, std::span<const RequestBio> /*bios*/,
                       std::span<const Command> /*commands*/) {}
  virtual void fingerprint(const Fingerprint& /*row*/) {}

  // These come in order of time.
  virtual void block_action(const BlockAction& /*row*/) {}
  virtual void dirty_level(Nanos /*time*/, Bytes /*dirty*/) {}
  virtual void mark(const Mark& /*row*/) {}
  virtual void gap(const Gap& /*row*/) {}
  // A live trace has now handed over everything before `time`, so buffered output should be
  // flushed.
  virtual void idle(Nanos /*time*/) {}

  // A sink that runs for long says yes, so that memory follows what is alive. Entries of the
  // catalog then end, and their IDs are used again: ids_in_use.h tells what the other two must do.
  // It is asked once, before begin().
  virtual bool can_forget() const { return false; }
  virtual void keep(IdsInUse& /*ids*/) const {}
  virtual void forget(const IdsInUse& /*ids*/) {}

  virtual void finish(const Summary& /*summary*/) {}
};

// Reads a trace once, and hands the sink its rows.
using Pass = std::function<void(Sink&)>;

// Hands each row to several sinks. A filter derives from it, and overrides what it holds back.
class Tee : public Sink {
 public:
  explicit Tee(std::vector<Sink*> sinks)
      : sinks_(std::move(sinks)), only_(sinks_.size() == 1 ? sinks_.front() : nullptr) {}

  Wants wants() const override;
  void begin(const Catalog& catalog) override { each(&Sink::begin, catalog); }
  void call(const Call& row) override { each(&Sink::call, row); }
  void vfs_op(const Op& row) override { each(&Sink::vfs_op, row); }
  void fs_op(const Op& row) override { each(&Sink::fs_op, row); }
  void cache_op(const CacheOp& row) override { each(&Sink::cache_op, row); }
  void service(const Service& row) override { each(&Sink::service, row); }
  void wait(const Wait& row) override { each(&Sink::wait, row); }
  void phase(const Phase& row) override { each(&Sink::phase, row); }
  void delay(const Delay& row) override { each(&Sink::delay, row); }
  void commit(const Commit& row) override { each(&Sink::commit, row); }
  void bio(const Bio& row) override { each(&Sink::bio, row); }
  void bio_link(const BioLink& row) override { each(&Sink::bio_link, row); }
  void cause(const Cause& row) override { each(&Sink::cause, row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override {
    each(&Sink::request, row, bios, commands);
  }
  void fingerprint(const Fingerprint& row) override { each(&Sink::fingerprint, row); }
  void block_action(const BlockAction& row) override { each(&Sink::block_action, row); }
  void dirty_level(Nanos time, Bytes dirty) override { each(&Sink::dirty_level, time, dirty); }
  void mark(const Mark& row) override { each(&Sink::mark, row); }
  void gap(const Gap& row) override { each(&Sink::gap, row); }
  void idle(Nanos time) override { each(&Sink::idle, time); }
  // Only if all its sinks can.
  bool can_forget() const override;
  void keep(IdsInUse& ids) const override;
  void forget(const IdsInUse& ids) override { each(&Sink::forget, ids); }
  void finish(const Summary& summary) override { each(&Sink::finish, summary); }

 protected:
  // What a Tee that has no use for these rows itself can return from ignores().
  Ignores ignored_by_all() const;

 private:
  template <typename Method, typename... Arguments>
  void each(Method method, const Arguments&... arguments) {
    if (only_ != nullptr) return (only_->*method)(arguments...);
    for (Sink* sink : sinks_) (sink->*method)(arguments...);
  }

  std::vector<Sink*> sinks_;
  Sink* only_;  // most have one sink, and pass a row on with a mere jump
};

}  // namespace iopro
