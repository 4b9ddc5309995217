#include "exporters/views/explain/culprits.h"

#include <fmt/core.h>

#include "exporters/format/units.h"
#include "profiler-core/analysis/delay_stats.h"
#include "profiler-core/io/text.h"

namespace iopro::explanation {
namespace {

std::string culprit_name(const Delay& delay, const Catalog& catalog) {
  const Actor& actor = catalog.actors[delay.culprit.actor];
  return owner_name(process_name(catalog.processes[actor.process], actor.program, catalog),
                    actor.pid, delay.culprit.via);
}

// Such as "writeback of /big" or "journal writes for /a".
std::string describe_io(const Delay& delay, const std::string& path) {
  const Charge& charge = delay.culprit;
  const std::string_view verb = delay.type == IoType::read ? "reading" : "writing";
  if (delay.type == IoType::flush) return path.empty() ? "flushing" : "flushing for " + path;
  if (charge.io_class == IoClass::journal || charge.io_class == IoClass::metadata) {
    return fmt::format("{} of {}{}{}", verb, name(charge.io_class), path.empty() ? "" : " for ",
                       path);
  }
  std::string what(moves_bytes(delay.type) ? verb : "I/O");
  if (charge.via == Via::direct) what = "direct " + what;
  if (charge.via == Via::readahead) what = "readahead";
  if (is_write(delay.type) && (charge.via == Via::writeback || charge.via == Via::mmap))
    what = "writeback";
  return path.empty() ? what : fmt::format("{} of {}", what, path);
}

std::string describe_doing(const Delay& delay, const Catalog& catalog) {
  const std::string path = printable(catalog.paths[delay.culprit.target.path]);
  const auto with_path = [&](std::string_view words) {
    return path.empty() ? "" : fmt::format(" {} {}", words, path);
  };
  switch (delay.reason) {
    case DelayReason::commit:
      return fmt::format("whose changes{} filled the journal commit", with_path("to"));
    case DelayReason::lock:
      return fmt::format("which held a lock while it worked{}", with_path("on"));
    case DelayReason::throttle:
      return fmt::format("whose dirty pages{} had writers throttled", with_path("of"));
    default:
      return fmt::format("whose {} was ahead in the disk's queue", describe_io(delay, path));
  }
}

}  // namespace

std::string culprit_verdict(const CallEvidence& call, const Catalog& catalog) {
  const std::vector<Delay> delays = delays_by_culprit(call.delays, catalog);
  // One culprit can be in the way for several reasons. The longest of them is told.
  std::map<std::pair<ProcessId, TextId>, Delay> culprits;
  for (const Delay& delay : delays) {
    if (delay.reason != DelayReason::limit && !is_by_another(delay, catalog)) continue;
    const auto [entry, is_new] =
        culprits.try_emplace({catalog.actors[delay.culprit.actor].process, delay.cgroup}, delay);
    if (!is_new) entry->second.time += delay.time;
  }
  const auto most =
      std::ranges::max_element(culprits, {}, [](const auto& entry) { return entry.second.time; });
  if (most == culprits.end() || 4 * most->second.time < call.row.latency.storage) return "";
  const Delay& delay = most->second;
  const std::string lead = fmt::format("was held up for {} by", show_time(delay.time));
  if (delay.reason == DelayReason::limit) {
    const std::string_view cgroup = catalog.texts[delay.cgroup];
    return fmt::format("{} the I/O limit of {}", lead,
                       cgroup.empty() ? "a cgroup" : "the cgroup " + printable(cgroup));
  }
  return fmt::format("{} {} (pid {}), {}", lead, printable(culprit_name(delay, catalog)),
                     catalog.actors[delay.culprit.actor].pid, describe_doing(delay, catalog));
}

void write_delays(Page& page, const CallEvidence& call, const Catalog& catalog) {
  constexpr std::size_t kMostRows = 6;
  using Align = Page::Align;
  auto& table = page.table("delays", "",
                           {{"comm", "held up by", Align::name},
                            {"pid", "pid"},
                            {"cgroup", ""},
                            {"ns", "for"},
                            {"share", " "},
                            {"reason", "reason", Align::left},
                            {"path", "its file", Align::name}});
  for (const Delay& delay : delays_by_culprit(call.delays, catalog)) {
    if (table.rows.size() == kMostRows) break;
    const Actor& actor = catalog.actors[delay.culprit.actor];
    Value who = Value::name(catalog.texts[actor.program]);
    if (delay.reason == DelayReason::limit) {
      who.words = "cgroup " + printable(catalog.texts[delay.cgroup]);
    } else if (delay.culprit.actor != ActorId::none) {
      who.words = is_by_another(delay, catalog) ? printable(culprit_name(delay, catalog))
                                                : "its own process";
    } else if (delay.reason != DelayReason::worker) {
      who.words = "(unknown)";
    }
    table.add({who, actor.pid == 0 ? Value{} : Value::id(actor.pid),
               Value::name(catalog.texts[delay.cgroup]), Value::time(delay.time),
               Value::share(delay.time, call.row.end - call.row.start),
               Value::name(name(delay.reason)),
               Value::name(catalog.paths[delay.culprit.target.path])});
  }
}

}  // namespace iopro::explanation
