#include "profiler-core/link/tasks/threads.h"

#include <cstring>

namespace iopro::link {

Thread& Threads::find_or_add(Tid tid) {
  std::unique_ptr<Thread>& thread = threads_[tid];
  if (!thread) {
    thread = std::make_unique<Thread>();
    thread->tid = tid;
  }
  return *thread;
}

ActorId Threads::intern(const Actor& actor) {
  ActorId& id = actors_[{actor.process, actor.tid, actor.uid, actor.comm, actor.cgroup,
                         actor.recorder, actor.program}];
  if (id == ActorId::none) id = context_.catalog.actors.add(actor);
  return id;
}

void Threads::announce(const Event& event) {
  const auto announced = event.as<iopro_thread>();
  Catalog& catalog = context_.catalog;
  const bool has_uid = catalog.info.source.tells_credentials;
  Actor actor{.pid = announced.pid,
              .tid = announced.tid,
              .uid = has_uid ? std::int64_t{announced.uid} : kNone,
              .comm = catalog.texts.intern(
                  {announced.comm, strnlen(announced.comm, sizeof announced.comm)}),
              .cgroup = cgroup(announced.cgroup),
              .kernel = (event.arg & IOPRO_THREAD_KERNEL) != 0,
              .recorder = (event.arg & IOPRO_THREAD_RECORDER) != 0};

  const bool names_program = (event.arg & IOPRO_THREAD_PROGRAM) != 0;
  const ProcessId process = processes_.announce(announced, actor, names_program);
  if (names_program) {
    catalog.processes[process].comm = actor.comm;
    return;
  }
  actor.process = process;
  actor.program = catalog.processes[process].comm;

  Thread& thread = find_or_add(Tid{announced.tid});
  thread.actor = intern(actor);
  thread.root = {MountKey{announced.root_mount}, NameKey{announced.root_name}};
  thread.last_paths_version = 0;
}

void Threads::announce_cgroup(const Event& event) {
  cgroups_[std::uint64_t{event.as<iopro_cgroup>().id}] = {
      context_.catalog.texts.intern(event.tail<iopro_cgroup>())};
}

void Threads::mark_cgroups_stale() {
  for (auto& [id, known] : cgroups_) known.is_stale = true;
}

void Threads::forget_stale_cgroups() {
  absl::erase_if(cgroups_, [](const auto& entry) { return entry.second.is_stale; });
}

ActorId Threads::actor_of_cgroup(std::uint64_t id) {
  const TextId path = cgroup(id);
  return path == TextId::none ? ActorId::none : intern({.cgroup = path, .only_cgroup = true});
}

TextId Threads::cgroup(std::uint64_t id) const {
  const auto found = cgroups_.find(id);
  return found == cgroups_.end() ? TextId::none : found->second.path;
}

Thread& Threads::switch_to(std::uint16_t cpu, Tid tid) {
  if (cpu >= running_.size()) running_.resize(cpu + 1);
  Thread& thread = find_or_add(tid);
  running_[cpu] = &thread;
  return thread;
}

Thread* Threads::find(Tid tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : found->second.get();
}

std::vector<Thread*> Threads::all() {
  std::vector<Thread*> list;
  list.reserve(threads_.size());
  for (const auto& [tid, thread] : threads_) list.push_back(thread.get());
  std::ranges::sort(list, {}, &Thread::tid);
  return list;
}

void Threads::forget(Tid tid) {
  std::ranges::replace(running_, find(tid), nullptr);
  threads_.erase(tid);
}

void Threads::clear() {
  running_.clear();
  threads_.clear();
  cgroups_.clear();
}

void Threads::keep(SliceMarker& marker) {
  IdsInUse& ids = marker.ids;
  for (const auto& [id, known] : cgroups_) ids.keep(known.path);
  for (const auto& [tid, thread] : threads_) {
    ids.keep(thread->actor, thread->last_target, thread->limited.value_or(TextId::none));
    if (thread->block_wait) ids.keep(thread->block_wait->limited);
    for (const Frame& frame : thread->frames) ids.keep(frame.target);
    for (Work& work : thread->works) {
      for (const Charge& owner : work.owners) ids.keep(owner);
      marker.keep(work.loop_slices);
    }
  }
}

void Threads::forget_unused(const IdsInUse& ids) {
  absl::erase_if(actors_, [&](const auto& entry) { return !ids.has(entry.second); });
}

}  // namespace iopro::link
