#include "exporters/views/explain/verdict.h"

#include <fmt/format.h>

#include <set>

#include "exporters/common/units.h"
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

// The wait that a phase is part of. Both are in order of time.
const Wait* wait_around(const CallEvidence& call, const Phase& phase) {
  if (!phase.waiting) return nullptr;
  auto after = std::ranges::upper_bound(call.waits, phase.start, {}, &Wait::start);
  // A wait of no length only ties the call to a request that was already done.
  while (after != call.waits.begin() && std::prev(after)->end == std::prev(after)->start) --after;
  return after == call.waits.begin() ? nullptr : &*std::prev(after);
}

bool on_commit(const Wait* wait) { return wait != nullptr && wait->commit != CommitId::none; }

bool is_plain_io(const Wait* wait) {
  if (wait == nullptr) return true;
  if (wait->kind == WaitKind::gc ||
      (wait->kind >= WaitKind::daemon && wait->kind <= WaitKind::idle)) {
    return false;
  }
  return wait->kind >= WaitKind::bio || wait->kind <= WaitKind::fast_commit;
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
  Makeup others;
  for (const Cause& cause : request.causes) {
    const Charge& charge = cause.charge;
    const bool detailed = charge.io_class == IoClass::metadata && charge.detail != Detail::none;
    contents[detailed ? name(charge.detail) : name(charge.io_class)] += cause.bytes;
    if (!same_process(cause, call, catalog)) others.add(cause, catalog);
  }
  const auto main =
      std::ranges::max_element(contents, {}, [](const auto& entry) { return entry.second; });
  std::string text = fmt::format("{} {} {}", show_size(extent.size),
                                 main == contents.end() ? "disk" : main->first, name(extent.type));
  if (2 * collected(request) > extent.size) return text + " for garbage collection";
  if (2 * others.bytes > extent.size) text += " for " + others.largest().first;
  return text;
}

// All the time that a call spent on one thing: running, one commit, or one kind of wait.
struct Topic {
  const Wait* wait = nullptr;
  bool waiting = false;
  Nanos time = 0;
  Nanos flush = 0;
  Nanos others = 0;
  std::array<Nanos, kLayers> layers{};
  std::set<RequestId> requests;
};

Topic main_topic(const CallEvidence& call) {
  std::map<std::tuple<bool, CommitId, WaitKind, bool>, Topic> topics;
  for (const Phase& phase : call.phases) {
    const Wait* wait = wait_around(call, phase);
    const CommitId commit = on_commit(wait) ? wait->commit : CommitId::none;
    const bool plain = on_commit(wait) ||
                       (is_plain_io(wait) && (wait == nullptr || wait->request != RequestId::none));
    Topic& topic = topics[{phase.waiting, commit, plain ? WaitKind::bio : wait->kind,
                           !on_commit(wait) && plain && phase.flush}];
    const Nanos time = phase.end - phase.start;
    topic.wait = wait;
    topic.waiting = phase.waiting;
    topic.time += time;
    topic.flush += phase.flush ? time : 0;
    topic.others += phase.others;
    topic.layers[raw(phase.layer)] += time;
    if (phase.request != RequestId::none) topic.requests.insert(phase.request);
  }
  const auto main =
      std::ranges::max_element(topics, {}, [](const auto& entry) { return entry.second.time; });
  return main == topics.end() ? Topic{} : main->second;
}

std::string commit_verdict(const Topic& topic, const CommitEvidence& commit) {
  const std::string what = describe_commit(*topic.wait);
  std::string text = 2 * topic.flush > topic.time
                         ? fmt::format("waited {} for a flush of {}", show_time(topic.flush), what)
                         : fmt::format("waited {} for {}", show_time(topic.time), what);
  if (commit.makeup.bytes == 0) return text;
  const auto [program, bytes] = commit.makeup.largest();
  return fmt::format("{}, which was {} filled by {}", text, show_share(bytes, commit.makeup.bytes),
                     program);
}

// "3 writes of 1.00 MiB, 80% caused by dd"
std::string requests_verdict(const Topic& topic, const Call& call, const Evidence& evidence,
                             const Catalog& catalog) {
  std::set<IoType> types;
  Bytes size = 0;
  Bytes garbage = 0;
  Makeup others;
  for (const RequestId id : topic.requests) {
    const RequestEvidence& request = evidence.requests.at(id);
    types.insert(request.row.extent.type);
    size += request.row.extent.size;
    garbage += collected(request);
    for (const Cause& cause : request.causes) {
      if (!same_process(cause, call, catalog)) others.add(cause, catalog);
    }
  }
  const auto count = std::ssize(topic.requests);
  if (count == 1)
    return "one " + describe(evidence.requests.at(*topic.requests.begin()), call, catalog);
  if (size == 0) return show_count(count, "flush", "flushes");
  std::string text = fmt::format(
      "{} ({})", show_count(count, types.size() == 1 ? name(*types.begin()) : "request"),
      show_size(size));
  if (4 * garbage > size) {
    return fmt::format("{}, {} for garbage collection", text, show_share(garbage, size));
  }
  if (4 * others.bytes <= size) return text;
  const auto [program, bytes] = others.largest();
  return fmt::format("{}, {} caused by {}", text, show_share(bytes, size), program);
}

}  // namespace

Bytes collected(const RequestEvidence& request) {
  Bytes sum = 0;
  for (const Cause& cause : request.causes) sum += cause.charge.via == Via::gc ? cause.bytes : 0;
  return sum;
}

std::string verdict(const CallEvidence& call, const Evidence& evidence, const Catalog& catalog) {
  const Topic topic = main_topic(call);
  const Layer layer = main_layer(topic.layers);
  const std::string time = show_time(topic.time);
  if (!topic.waiting && call.row.restated) {
    return fmt::format("spent {} on storage, in steps that the trace does not hold",
                       show_time(call.row.latency.storage));
  }
  if (!topic.waiting) {
    return fmt::format("spent {} in {}, not waiting for any I/O or known lock",
                       show_time(topic.layers[raw(layer)]), describe(layer));
  }
  if (layer == Layer::wake && 2 * topic.layers[raw(layer)] > topic.time) {
    return fmt::format("waited {} for a CPU, after what it was waiting for had finished",
                       show_time(topic.layers[raw(layer)]));
  }
  if (on_commit(topic.wait)) return commit_verdict(topic, evidence.commits.at(topic.wait->commit));
  const std::string_view kind = topic.wait == nullptr ? "its I/O" : describe(topic.wait->kind);
  if (topic.requests.empty()) return fmt::format("waited {} for {}", time, kind);
  const std::string requests = requests_verdict(topic, call.row, evidence, catalog);
  if (!is_plain_io(topic.wait))
    return fmt::format("waited {} for {}, behind {}", time, kind, requests);
  return fmt::format("waited {} for {}, {} in {}", time, requests,
                     show_share(topic.layers[raw(layer)], topic.time), describe(layer));
}

std::vector<Step> steps_of(const CallEvidence& call, const Evidence& evidence,
                           const Catalog& catalog, Grain grain) {
  const Nanos sliver = grain == Grain::phase ? 0 : (call.row.end - call.row.start) / 20;
  std::vector<Step> steps;
  for (const Phase& phase : call.phases) {
    const Wait* wait = wait_around(call, phase);
    Step step{phase.start,
              phase.end,
              {},
              call.row.restated ? "not in the trace" : "running",
              grain == Grain::wait ? RequestId::none : phase.request,
              on_commit(wait) ? wait->commit : CommitId::none};
    step.layers[raw(phase.layer)] = step.duration();
    if (phase.layer == Layer::wake && grain != Grain::wait) {
      step.what = "getting a CPU again";
    } else if (step.request != RequestId::none) {
      step.what = fmt::format("request {}: {}", raw(step.request),
                              describe(evidence.requests.at(step.request), call.row, catalog));
    } else if (on_commit(wait)) {
      step.what = "waiting for " + describe_commit(*wait);
    } else if (phase.waiting) {
      step.what = fmt::format("waiting for {}", wait == nullptr ? "its I/O" : describe(wait->kind));
    }
    if (!steps.empty() && steps.back().what == step.what &&
        (grain == Grain::wait || main_layer(steps.back().layers) == phase.layer ||
         std::min(steps.back().duration(), step.duration()) < sliver)) {
      steps.back().absorb(step);
    } else {
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

}  // namespace iopro::explanation
