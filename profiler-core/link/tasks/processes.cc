#include "profiler-core/link/tasks/processes.h"

#include "profiler-core/sources/log/annotations.h"

namespace iopro::link {

ProcessId Processes::announce(const iopro_thread& thread, const Actor& actor, bool names_program) {
  const Key key{actor.pid, std::uint64_t{thread.process_start_ns}};
  Announced& announced = announced_[key];
  announced.awaited_threads = std::max(announced.awaited_threads + (names_program ? 1 : -1), 0);
  const bool first = announced.id == ProcessId::none;
  if (first) {
    const auto next = descriptions_.lower_bound(key);
    if (next != descriptions_.end()) pair_up(key, next->first);
    if (announced.id == ProcessId::none) announced.id = catalog_.processes.add({});
    if (announced.description) descriptions_[*announced.description].id = announced.id;
  }
  if (first || thread.tid == thread.pid) {
    catalog_.processes[announced.id] = {thread.pid,  thread.parent_pid, thread.namespace_pid,
                                        thread.uid,  actor.comm,        actor.cgroup,
                                        actor.kernel};
    if (announced.description) apply(*announced.description);
  }
  return announced.id;
}

void Processes::describe(const Event& event) {
  const auto described = event.as<iopro_process>();
  const auto [comm, exe, title, arguments] = event.texts<iopro_process, 4>();
  const Key key{std::uint32_t{described.pid}, std::uint64_t{described.started_by_ns}};
  Strings<TextId>& texts = catalog_.texts;
  Description& description = descriptions_[key];
  description.process = {.pid = described.pid,
                         .parent_pid = described.parent_pid,
                         .namespace_pid = described.namespace_pid,
                         .uid = described.uid,
                         .comm = texts.intern(comm),
                         .kernel = event.arg != 0,
                         .exe = texts.intern(exe),
                         .title = texts.intern(title),
                         .arguments = texts.intern(arguments)};
  description.last_use = ++uses_;
  description.started_after = described.started_after_ns;
  if (described.parent_started_by_ns != 0) {
    description.parent = {std::uint32_t{described.parent_pid},
                          std::uint64_t{described.parent_started_by_ns}};
  }

  if (const auto after = announced_.upper_bound(key); after != announced_.begin()) {
    pair_up(std::prev(after)->first, key);
  }
  for (const ProcessId child : std::exchange(description.waiting_children, {})) {
    catalog_.processes[child].parent_pid = described.pid;
    if (description.id == ProcessId::none) description.id = catalog_.processes.add({});
  }
  if (description.id != ProcessId::none) apply(key);
}

// Takes the two for one process, if their PIDs and start times agree and neither has a partner.
void Processes::pair_up(Key announced_key, Key described_key) {
  Announced& announced = announced_[announced_key];
  Description& description = descriptions_[described_key];
  if (announced_key.first != described_key.first || !description.process ||
      announced_key.second < description.started_after || announced.description ||
      description.announced) {
    return;
  }
  announced.description = described_key;
  description.announced = true;
  if (announced.id == ProcessId::none) announced.id = description.id;
  description.id = announced.id;
}

// Copies a description to the catalog, and then those of the ancestors that are not there yet.
void Processes::apply(Key key) {
  for (;;) {
    const Description& description = descriptions_[key];
    const ProcessId id = description.id;
    Process& process = catalog_.processes[id];
    if (description.announced) {
      process.exe = description.process->exe;
      process.title = description.process->title;
      process.arguments = description.process->arguments;
    } else {
      process = *description.process;
    }
    if (!description.parent) return;

    // The recorder gives the parent of the moment, which for an orphan is not the one that started
    // it.
    key = *description.parent;
    Description& parent = descriptions_[key];
    if (!parent.process) {
      if (parent.waiting_children.empty() || parent.waiting_children.back() != id) {
        parent.waiting_children.push_back(id);
      }
      return;
    }
    process.parent_pid = key.first;
    if (parent.id != ProcessId::none) return;
    parent.id = catalog_.processes.add({});
  }
}

void Processes::keep(IdsInUse& ids) {
  constexpr std::uint64_t kLatest = 16384;
  for (const auto& [key, announced] : announced_) {
    if (announced.awaited_threads > 0) ids.keep(announced.id);
  }
  std::vector<Key> needed;
  for (const auto& [key, description] : descriptions_) {
    const bool in_use = description.id != ProcessId::none && ids.has(description.id);
    if (in_use || uses_ - description.last_use < kLatest) needed.push_back(key);
  }
  absl::btree_map<Key, Description> kept;
  for (std::optional<Key> key : needed) {
    for (auto at = descriptions_.find(*key); at != descriptions_.end();) {
      const Description& description = kept.insert(descriptions_.extract(at)).position->second;
      ids.keep(description.id, description.process.value_or(Process{}));
      key = description.parent;
      at = key ? descriptions_.find(*key) : descriptions_.end();
    }
  }
  descriptions_ = std::move(kept);
}

void Processes::forget_unused(const IdsInUse& ids) {
  absl::erase_if(announced_, [&](const auto& entry) { return !ids.has(entry.second.id); });
  for (auto& [key, description] : descriptions_) {
    std::erase_if(description.waiting_children, [&](ProcessId child) { return !ids.has(child); });
  }
}

}  // namespace iopro::link
