// The page about one request.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/explain/steps.h"
#include "exporters/views/explain/subjects.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/io/text.h"

namespace iopro::explanation {
namespace {

using Align = Page::Align;
constexpr std::size_t kMostRows = 10;

std::vector<Step> steps_of(const RequestEvidence& request) {
  const Request& row = request.row;
  std::vector<Step> steps;
  Nanos now = row.queued;
  const auto until = [&](Nanos time, Layer layer, const char* what) {
    if (time <= now || time > row.end) return;
    steps.push_back({now, time, {}, what});
    steps.back().layers[raw(layer)] = time - now;
    now = time;
  };
  until(row.start, Layer::block, "getting a request");
  until(row.inserted, Layer::block, "held for merging");
  until(row.issue, Layer::block,
        row.inserted == kNone ? "held for merging or on its way to the driver"
                              : "in the scheduler's queue");
  // Of stacked drivers the lowest is nearest the device, and it starts last.
  const auto last = std::ranges::max_element(request.commands, {}, &Command::device_start);
  if (last == request.commands.end() || last->device_end == kNone) {
    until(row.end, row.issue == kNone ? Layer::block : Layer::device,
          row.issue == kNone ? "with no issue recorded" : "in the driver and the device");
    return steps;
  }
  until(last->device_start, Layer::driver,
        last->attempt > 1 ? "in the driver, with earlier attempts" : "in the driver");
  until(last->device_end, Layer::device, "in the device");
  until(last->end, Layer::driver, "being completed by the driver");
  until(row.end, Layer::block,
        (row.extent.flags & kFua) != 0 ? "being completed, with any flush for FUA"
                                       : "being completed");
  return steps;
}

void write_heading(Page& page, const Request& row, const Catalog& catalog) {
  const Extent& extent = row.extent;
  const Actor& submitter = catalog.actors[row.submitter];
  const Nanos latency = latency_of(row);
  page.field("request_id", Value::id(raw(row.id)));
  page.field("type", Value::name(name(extent.type)));
  page.field("device", Value::name(catalog.devices[extent.device].name));
  page.field("lba", Value::id(raw(extent.lba)));
  page.field("size", Value::size(extent.size));
  page.field("submitter", Value::name(catalog.texts[submitter.comm]));
  page.field("start_ns", Value::moment(row.queued - catalog.info.start));
  page.field("duration_ns", Value::time(latency));
  page.field("queue_depth", Value::count(row.queue_depth));
  page.field("error", Value::count(row.error));

  std::string what(name(extent.type));
  if (extent.size > 0) what += " of " + show_size(extent.size);
  if (extent.lba != Sector::none) what += fmt::format(" at LBA {}", raw(extent.lba));
  what += " on " + printable(catalog.devices[extent.device].name);
  if (extent.flags != 0) what += fmt::format(" ({})", flag_names(extent.flags));
  page.say(fmt::format("Request {}: {}", raw(row.id), what));
  std::string outcome =
      latency == kNone ? "its start or end was not recorded" : "took " + show_time(latency);
  if (row.error != 0) outcome += " and failed: " + std::generic_category().message(row.error);
  const std::string by =
      submitter.pid == 0
          ? ""
          : fmt::format(" by {} (pid {})", Value::name(catalog.texts[submitter.comm]).text(),
                        submitter.pid);
  page.say(fmt::format("Submitted{} at {}; {}.", by, show_moment(row.queued - catalog.info.start),
                       outcome));
}

void write_causes(Page& page, const RequestEvidence& request, const Catalog& catalog) {
  struct Share {
    Charge charge;
    Bytes bytes = 0;
    bool one_call = true;
  };
  std::map<std::tuple<ActorId, PathId, IoClass, Via>, Share> groups;
  for (const Cause& cause : request.causes) {
    const Charge& charge = cause.charge;
    Share& share = groups
                       .try_emplace({charge.actor, charge.target.path, charge.io_class, charge.via},
                                    Share{charge})
                       .first->second;
    share.bytes += cause.bytes;
    share.one_call = share.one_call && share.charge.call == charge.call;
  }
  std::vector<Share> shares;
  shares.reserve(groups.size());
  for (const auto& [key, share] : groups) shares.push_back(share);
  keep_largest(shares, kMostRows, [](const Share& share) { return share.bytes; });

  auto& table = page.table("causes", "",
                           {{"comm", "caused by", Align::name},
                            {"pid", "pid"},
                            {"syscall_id", "call"},
                            {"bytes", "size"},
                            {"class", "class", Align::left},
                            {"via", "via", Align::left},
                            {"path", "file", Align::name}});
  for (const auto& [charge, bytes, one_call] : shares) {
    const Actor& actor = catalog.actors[charge.actor];
    table.add({Value::name(owner_name(catalog.texts[actor.comm], actor.pid, charge.via)),
               actor.pid == 0 ? Value{} : Value::id(actor.pid),
               one_call && charge.call != CallId::none ? Value::id(raw(charge.call))
                                                       : Value::label(one_call ? "-" : "many"),
               Value::size(bytes), Value::name(name(charge.io_class)),
               Value::name(name(charge.via)), Value::name(catalog.paths[charge.target.path])});
  }
  page.field("causes_left_out", Value::count(std::ssize(groups) - std::ssize(shares)));
  if (groups.size() > shares.size())
    page.say(fmt::format("And {} more.", show_count(std::ssize(groups) - std::ssize(shares))));
}

void write_waiters(Page& page, std::vector<Call> waiters, const Catalog& catalog) {
  const auto duration = [](const Call& call) {
    return call.end == kNone ? kNone : call.end - call.start;
  };
  keep_largest(waiters, kMostRows, duration);
  auto& table = page.table("waiters", "",
                           {{"comm", "waited for by", Align::name},
                            {"syscall_id", "call"},
                            {"type", " ", Align::left},
                            {"duration_ns", "took"},
                            {"path", "file", Align::name}});
  for (const Call& call : waiters) {
    table.add({Value::name(catalog.texts[catalog.actors[call.actor].comm]), Value::id(raw(call.id)),
               Value::name(catalog.texts[call.type]), Value::time(duration(call)),
               Value::name(catalog.paths[call.target.path])});
  }
}

}  // namespace

Page explain_request(const RequestEvidence& request, const Context& context) {
  const Request& row = request.row;
  const Catalog& catalog = context.catalog;
  Page page;
  write_heading(page, row, catalog);
  write_time_of_day(page, row.queued, catalog);
  if (const std::vector<Step> steps = steps_of(request); !steps.empty()) {
    const Step& longest = *std::ranges::max_element(steps, {}, &Step::duration);
    std::string words = fmt::format("spent {} {}", show_time(longest.duration()), longest.what);
    if (row.queue_depth > 0) words += fmt::format(", at queue depth {}", row.queue_depth);
    write_timeline(page, words, steps);
  }
  if (catalog.info.source.tells_causes) {
    write_causes(page, request, catalog);
    write_waiters(page, request.waiters, catalog);
  }
  const Nanos start = row.queued - catalog.info.start;
  const Nanos end = std::max(row.queued, row.end) - catalog.info.start;
  const Nanos margin = std::max<Nanos>((end - start) / 4, 10'000);
  write_waveform_command(
      page, context,
      fmt::format("--from {} --to {}", show_moment(std::max<Nanos>(0, start - margin)),
                  show_moment(end + margin)),
      "request");
  return page;
}

}  // namespace iopro::explanation
