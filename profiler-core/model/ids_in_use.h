// Lets a long session forget the threads, files and names that are no longer needed.
//
// A sink asks for this with Sink::can_forget(). Whenever the catalog has grown enough, the linker
// then stops between two events, where no row is half handed over, and makes a *sweep*:
//
//   1. It marks the IDs that it still needs itself in an IdsInUse.
//   2. Sink::keep() marks those that the sink still needs, such as in sums that it has yet to show.
//   3. Sink::forget() drops whatever else the sink remembers by ID, such as cached text.
//   4. Every entry that was not marked ends, and its ID goes to a later entry.
//
// So an ID that a sink holds must be either marked in step 2 or dropped in step 3. The same goes
// for a view of a path or a text. A file or thread that comes back after its end gets a new ID, so
// sums that outlive a sweep without marking are best kept by name. Devices, stacks and the types
// of calls never end.
#pragma once

#include "profiler-core/model/catalog.h"
#include "profiler-core/model/id_set.h"
#include "profiler-core/model/rows.h"

namespace iopro {

class IdsInUse {
 public:
  explicit IdsInUse(const Catalog& catalog) : catalog_(catalog) {}

  // Each of these also marks what the entry refers to: an actor's process and names, a file's path.
  void keep(ActorId id);
  void keep(ProcessId id);
  void keep(FileId id);
  void keep(PathId id);
  void keep(TextId id);
  // For copies of entries, and for rows.
  void keep(const Actor& actor);
  void keep(const Process& process);
  void keep(const StackFrame& frame);
  void keep(Target target);
  void keep(const Charge& charge);
  void keep(const Call& row);
  void keep(const Request& row) { keep(row.submitter); }
  void keep(const Delay& row);
  template <typename First, typename Second, typename... More>
  void keep(const First& first, const Second& second, const More&... more) {
    keep(first);
    keep(second, more...);
  }

  // `none` is always in use.
  bool has(ActorId id) const { return id == ActorId::none || actors_.contains(id); }
  bool has(ProcessId id) const { return id == ProcessId::none || processes_.contains(id); }
  bool has(FileId id) const { return id == FileId::none || files_.contains(id); }
  bool has(PathId id) const { return id == PathId::none || paths_.contains(id); }
  bool has(TextId id) const { return id == TextId::none || texts_.contains(id); }
  bool has(Target target) const { return has(target.file) && has(target.path); }

  // The rest is for the linker.
  // Marks what the catalog's own side tables need. It comes after all other marking.
  void complete();
  // Ends the entries that are not marked.
  void sweep(Catalog& catalog) const;
  // How often keep() was called, which is a measure of what a sweep costs.
  std::size_t visits() const { return visits_; }

 private:
  template <typename Id>
  bool is_new(IdSet<Id>& set, Id id) {
    ++visits_;
    return set.insert(id);
  }

  const Catalog& catalog_;
  IdSet<ActorId> actors_;
  IdSet<ProcessId> processes_;
  IdSet<FileId> files_;
  IdSet<PathId> paths_;
  IdSet<TextId> texts_;
  std::size_t visits_ = 0;
};

}  // namespace iopro
