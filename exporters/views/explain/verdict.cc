#include "exporters/views/explain/verdict.h"

#include <fmt/format.h>

#include <set>

#include "exporters/format/units.h"
#include "exporters/views/explain/culprits.h"
#include "profiler-core/io/text.h"

namespace iopro::explanation {
namespace {

std::string_view describe(WaitKind kind) {
  switch (kind) {
    case WaitKind::folio_lock:
      return "a locked page";
    case WaitKind::folio_writeback:
      return "a page under writeback";
    case WaitKind::buffer:
      return "a metadata buffer";
    case WaitKind::commit:
      return "a journal commit";
    case WaitKind::fast_commit:
      return "a fast commit";
    case WaitKind::transaction:
      return "a new journal transaction";
    case WaitKind::journal_space:
      return "room in the journal";
    case WaitKind::inode_lock:
      return "the inode's lock";
    case WaitKind::direct_drain:
      return "the file's direct I/O to drain";
    case WaitKind::throttle:
      return "dirty throttling to let it go on";
    case WaitKind::flusher:
      return "the writeback thread";
    case WaitKind::tag:
      return "a free tag in the disk's queue";
    case WaitKind::qos:
      return "the block layer's throttle";
    case WaitKind::frozen_queue:
      return "a frozen queue";
    case WaitKind::log_force:
      return "a log force";
    case WaitKind::checkpoint:
      return "a checkpoint";
    case WaitKind::gc:
      return "garbage collection";
    case WaitKind::flush:
      return "a merged flush";
    case WaitKind::daemon:
      return "the FUSE daemon";
    case WaitKind::frozen_fs:
      return "a frozen file system";
    case WaitKind::idle:
      return "something other than storage, such as a pipe";
    case WaitKind::bio:
    case WaitKind::request:
    case WaitKind::direct:
    case WaitKind::async:
    case WaitKind::submitted:
      return "its I/O";
    case WaitKind::unknown:
      break;
  }
  return "something unknown";
}

std::string_view describe(Layer layer) {
  switch (layer) {
    case Layer::syscall:
      return "the system call's own code";
    case Layer::vfs:
      return "the VFS";
    case Layer::fs:
      return "the file system";
    case Layer::cache:
      return "the page cache";
    case Layer::journal:
      return "the journal";
    case Layer::block:
      return "the block layer";
    case Layer::driver:
      return "the driver";
    case Layer::device:
      return "the device";
    case Layer::wake:
      return "waking up";
  }
  return "an unknown layer";
}

// "commit 3", or with the file system's own word for it, "a checkpoint (commit 3)".
std::string describe_commit(const Wait& wait) {
  if (wait.kind == WaitKind::log_force || wait.kind == WaitKind::checkpoint) {
    return fmt::format("{} (commit {})", describe(wait.kind), raw(wait.commit));
  }
  return fmt::format("commit {}", raw(wait.commit));
}

// "36.0 KiB journal write", with its owner if that is mostly another process.
std::string describe(const RequestEvidence& request, const Call& call, const Catalog& catalog) {
  const Extent& extent = request.row.extent;
  if (extent.size == 0)
    return fmt::format("{} of {}", name(extent.type),
                       printable(catalog.devices[extent.device].name));
  std::map<std::string_view, Bytes> contents;
  ProgramShares others;
  for (const Cause& cause : request.causes) {
    const Charge& charge = cause.charge;
    const bool detailed =
        (charge.io_class == IoClass::metadata || charge.io_class == IoClass::other) &&
        charge.detail != Detail::none;
    contents[detailed ? name(charge.detail) : name(charge.io_class)] += cause.bytes;
    if (!same_process(cause, call, catalog)) others.add(cause, catalog);
  }
  const auto main =
      std::ranges::max_element(contents, {}, [](const auto& entry) { return entry.second; });
  std::string text = fmt::format("{} {} {}", show_size(extent.size),
                                 main == contents.end() ? "disk" : main->first, name(extent.type));
  if (2 * request.garbage_collected() > extent.size) return text + " for garbage collection";
  if (2 * others.total() > extent.size) text += " for " + printable(others.largest().name(catalog));
  return text;
}

std::string commit_verdict(const TimeSpent& spent, const CommitEvidence& commit, bool names_filler,
                           const Catalog& catalog) {
  const std::string what = describe_commit(*spent.wait);
  std::string text = 2 * spent.flush > spent.time
                         ? fmt::format("waited {} for a flush of {}", show_time(spent.flush), what)
                         : fmt::format("waited {} for {}", show_time(spent.time), what);
  if (!names_filler || commit.filled_by.total() == 0) return text;
  const ProgramShares::Share largest = commit.filled_by.largest();
  return fmt::format("{}, which was {} filled by {}", text,
                     show_share(largest.bytes, commit.filled_by.total()),
                     printable(largest.name(catalog)));
}

// "3 writes of 1.00 MiB, 80% caused by dd"
std::string requests_verdict(const TimeSpent& spent, const Call& call, const Evidence& evidence,
                             const Catalog& catalog) {
  std::set<IoType> types;
  Bytes size = 0;
  Bytes garbage = 0;
  ProgramShares others;
  for (const RequestId id : spent.requests) {
    const RequestEvidence& request = evidence.requests.at(id);
    types.insert(request.row.extent.type);
    size += request.row.extent.size;
    garbage += request.garbage_collected();
    for (const Cause& cause : request.causes) {
      if (!same_process(cause, call, catalog)) others.add(cause, catalog);
    }
  }
  const auto count = std::ssize(spent.requests);
  if (count == 1)
    return "one " + describe(evidence.requests.at(*spent.requests.begin()), call, catalog);
  if (size == 0) return show_count(count, "flush", "flushes");
  std::string text = fmt::format(
      "{} ({})", show_count(count, types.size() == 1 ? name(*types.begin()) : "request"),
      show_size(size));
  if (4 * garbage > size) {
    return fmt::format("{}, {} for garbage collection", text, show_share(garbage, size));
  }
  if (4 * others.total() <= size) return text;
  const ProgramShares::Share largest = others.largest();
  return fmt::format("{}, {} caused by {}", text, show_share(largest.bytes, size),
                     printable(largest.name(catalog)));
}

Nanos time_before_workers(const CallEvidence& call) {
  Nanos time = 0;
  for (const Delay& delay : call.delays)
    time += delay.reason == DelayReason::worker ? delay.time : 0;
  return time;
}

// An io_uring operation's time in a worker's queue is in the layer `wake`, but is no part of a
// wait.
bool is_queued_for_worker(const CallEvidence& call, const Phase& phase) {
  if (!call.row.asynchronous || phase.layer != Layer::wake) return false;
  const Wait* wait = wait_around(call, phase);
  return wait == nullptr || (wait->end != kNone && wait->end <= phase.start);
}

// Once a culprit has been named, it would mislead to also name who filled a commit: they may have
// cost the call nothing.
std::string wait_verdict(const CallEvidence& call, const Evidence& evidence, bool has_culprit,
                         const Catalog& catalog) {
  const TimeSpent spent = most_time_spent(call);
  const Layer layer = main_layer(spent.layers);
  const std::string time = show_time(spent.time);
  if (!spent.waiting && call.row.restated) {
    return fmt::format("spent {} on storage, in steps that the trace does not hold",
                       show_time(call.row.latency.storage));
  }
  if (!spent.waiting) {
    return fmt::format("spent {} in {}, not waiting for any I/O or known lock",
                       show_time(spent.layers[raw(layer)]), describe(layer));
  }
  if (const Nanos queued = time_before_workers(call); 2 * queued > call.row.end - call.row.start) {
    return fmt::format(
        "waited {} for {}", show_time(queued),
        layer == Layer::wake ? "an io_uring worker" : "the thread of a stacked device");
  }
  if (layer == Layer::wake && 2 * spent.layers[raw(layer)] > spent.time) {
    return fmt::format("waited {} for a CPU, after what it was waiting for had finished",
                       show_time(spent.layers[raw(layer)]));
  }
  if (is_for_commit(spent.wait))
    return commit_verdict(spent, evidence.commits.at(spent.wait->commit), !has_culprit, catalog);
  const std::string_view kind = spent.wait == nullptr ? "its I/O" : describe(spent.wait->kind);
  if (spent.requests.empty()) return fmt::format("waited {} for {}", time, kind);
  const std::string requests = requests_verdict(spent, call.row, evidence, catalog);
  if (!is_plain_io(spent.wait))
    return fmt::format("waited {} for {}, behind {}", time, kind, requests);
  return fmt::format("waited {} for {}, {} in {}", time, requests,
                     show_share(spent.layers[raw(layer)], spent.time), describe(layer));
}

}  // namespace

std::string verdict(const CallEvidence& call, const Evidence& evidence, const Catalog& catalog) {
  const std::string culprit = culprit_verdict(call, catalog);
  const std::string wait = wait_verdict(call, evidence, !culprit.empty(), catalog);
  return culprit.empty() ? wait : fmt::format("{}. In all, it {}", culprit, wait);
}

std::vector<Step> steps_of(const CallEvidence& call, const Evidence& evidence,
                           const Catalog& catalog, StepDetail detail) {
  const Nanos negligible = detail == StepDetail::phase ? 0 : (call.row.end - call.row.start) / 20;
  std::vector<Step> steps;
  for (const Phase& phase : call.phases) {
    const Wait* wait = wait_around(call, phase);
    Step step{phase.start,
              phase.end,
              {},
              call.row.restated ? "not in the trace" : "running",
              detail == StepDetail::wait ? RequestId::none : phase.request,
              is_for_commit(wait) ? wait->commit : CommitId::none};
    step.layers[raw(phase.layer)] = step.duration();
    if (is_queued_for_worker(call, phase)) {
      step.what = "waiting for an io_uring worker";
    } else if (phase.layer == Layer::wake && detail != StepDetail::wait) {
      step.what = "getting a CPU again";
    } else if (step.request != RequestId::none) {
      step.what = fmt::format("request {}: {}", raw(step.request),
                              describe(evidence.requests.at(step.request), call.row, catalog));
    } else if (is_for_commit(wait)) {
      step.what = "waiting for " + describe_commit(*wait);
    } else if (phase.waiting) {
      step.what = fmt::format("waiting for {}", wait == nullptr ? "its I/O" : describe(wait->kind));
    }
    if (!steps.empty() && steps.back().what == step.what &&
        (detail == StepDetail::wait || main_layer(steps.back().layers) == phase.layer ||
         std::min(steps.back().duration(), step.duration()) < negligible)) {
      steps.back().absorb(step);
    } else {
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

}  // namespace iopro::explanation
