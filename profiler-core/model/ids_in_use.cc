#include "profiler-core/model/ids_in_use.h"

namespace iopro {

void IdsInUse::keep(ActorId id) {
  if (is_new(actors_, id)) keep(catalog_.actors[id]);
}

void IdsInUse::keep(ProcessId id) {
  if (is_new(processes_, id)) keep(catalog_.processes[id]);
}

void IdsInUse::keep(FileId id) {
  for (; is_new(files_, id); id = catalog_.files[id].lower) {
    keep(catalog_.files[id].fs, catalog_.files[id].path, catalog_.files[id].dirtied_by);
  }
}

void IdsInUse::keep(PathId id) { is_new(paths_, id); }
void IdsInUse::keep(TextId id) { is_new(texts_, id); }

void IdsInUse::keep(const Actor& actor) {
  keep(actor.process, actor.comm, actor.cgroup, actor.program);
}

void IdsInUse::keep(const Process& process) {
  keep(process.comm, process.cgroup, process.exe, process.title, process.arguments);
}

void IdsInUse::keep(const StackFrame& frame) {
  keep(frame.symbol, frame.source_file, frame.object);
}

void IdsInUse::keep(Target target) { keep(target.file, target.path); }
void IdsInUse::keep(const Charge& charge) { keep(charge.actor, charge.target); }

void IdsInUse::keep(const Call& row) {
  keep(row.type, row.actor, row.target, row.other_path, row.other_file);
}

void IdsInUse::keep(const Delay& row) {
  keep(row.victim, row.culprit, row.cgroup, row.call_target, row.call_other_path);
}

void IdsInUse::complete() {
  for (const auto& [target, root] : catalog_.mount_roots) {
    if (has(target)) keep(root);
  }
  for (const PathId path : catalog_.mount_points) keep(path);
  for (StackId id{}; raw(id) < catalog_.stacks.count();) {
    for (const StackFrame& frame : catalog_.stacks[next(id)].frames) keep(frame);
  }
}

void IdsInUse::sweep(Catalog& catalog) const {
  const auto in_use = [this](auto id) { return has(id); };
  absl::erase_if(catalog.mount_roots, [&](const auto& entry) { return !has(entry.first); });
  catalog.actors.keep_only(in_use);
  catalog.processes.keep_only(in_use);
  catalog.files.keep_only(in_use);
  catalog.paths.keep_only(in_use);
  catalog.texts.keep_only(in_use);
}

}  // namespace iopro
