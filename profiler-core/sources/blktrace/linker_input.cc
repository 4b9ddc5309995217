#include "profiler-core/sources/blktrace/linker_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "profiler-core/link/linker.h"

namespace iopro::blktrace {
namespace {

constexpr unsigned kOperationBits = 8;

std::string numbered_name(std::uint32_t device) {
  return fmt::format("{}:{}", major_of(device), minor_of(device));
}

std::string name_of(const TracedDisk& disk) { return std::filesystem::path(disk.base).filename(); }

iopro_log_header header_for(const Survey& survey) {
  iopro_log_header header{.version = BLK_IO_TRACE_VERSION,
                          .start_ns = static_cast<std::uint64_t>(survey.start),
                          .start_realtime_ns = static_cast<std::uint64_t>(survey.start_realtime),
                          .cpus = survey.cpus};
  for (unsigned flag = 0; flag < IOPRO_OP_FLAGS; ++flag) {
    header.op_flags[flag] = 1U << (kOperationBits + flag);
  }
  return header;
}

}  // namespace

std::uint32_t operation_of(const Record& record) {
  // The kernel's REQ_OP_* for each IoType. The last is one that the model has no word for.
  constexpr std::array<std::uint32_t, 7> kOperations{0, 1, 2, 3, 9, 34, 0xff};
  const IoType type = record.type();
  // Only the queue's own flush is REQ_OP_FLUSH; an empty write asks for one.
  const bool asks_for_flush = type == IoType::flush && record.letter() == 'Q';
  return kOperations.at(raw(asks_for_flush ? IoType::write : type)) | std::uint32_t{record.flags()}
                                                                          << kOperationBits;
}

void LinkerInput::RowCorrector::begin(const Catalog& shown) {
  catalog = &shown;
  Tee::begin(shown);
}

template <typename Row>
Row LinkerInput::RowCorrector::as_traced(Row row) const {
  if (without_completions.contains(row.extent.device)) row.end = kNone;
  return row;
}

void LinkerInput::RowCorrector::bio(const Bio& row) {
  Bio shown = as_traced(row);
  if (untimed.erase(row.id) != 0) shown.end = kNone;
  Tee::bio(shown);
}

void LinkerInput::RowCorrector::request(const Request& row, std::span<const RequestBio> bios,
                                        std::span<const Command> commands) {
  Tee::request(without_completions.empty() ? row : as_traced(row), bios, commands);
}

LinkerInput::LinkerInput(const Survey& survey, Sink& sink)
    : survey_(survey),
      sink_(sink),
      wants_actions_((sink.wants() & kWantBlockActions) != 0),
      corrector_({&sink}),
      linker_(make_linker(corrector_)),
      now_(survey.start) {
  linker_->begin(header_for(survey), kBlktraceSource);
  announce_devices();
}

void LinkerInput::announce_devices() {
  absl::flat_hash_map<std::string, int> disks_by_base;
  for (const auto& [device, disk] : survey_.disks) ++disks_by_base[name_of(disk)];
  for (const auto& [device, disk] : survey_.disks) {
    const std::string name = name_of(disk);
    const bool named = !name.empty() && disks_by_base[name] == 1;
    announce_device({.device = device, .disk = device}, named ? name : numbered_name(device),
                    (disk.stacked ? IOPRO_DEVICE_STACKED : 0) |
                        (disk.has_requests() ? IOPRO_DEVICE_REQUESTS : 0));
    if (!disk.completes) corrector_.without_completions.insert(devices_[device]);
    for (const auto& [partition, start] : disk.partitions) {
      announce_device({.device = partition, .disk = device, .start_sector = start},
                      numbered_name(partition), 0);
    }
  }
  for (const auto& [device, disk] : survey_.disks) {
    for (const std::uint32_t upper : disk.uppers) {
      event(IOPRO_EV_DEVICE_UNDER, iopro_pair{upper, device});
    }
  }
}

void LinkerInput::announce_device(const iopro_device& device, std::string_view name,
                                  unsigned flags) {
  iopro_device sized = device;
  sized.bytes = sizeof sized + name.size();
  std::vector<std::byte> payload(sized.bytes);
  std::memcpy(payload.data(), &sized, sizeof sized);
  std::memcpy(payload.data() + sizeof sized, name.data(), name.size());
  const Event announcement{now_, payload.data(), 0, IOPRO_EV_DEVICE,
                           static_cast<std::uint8_t>(flags)};
  linker_->events({&announcement, 1});
  devices_[device.device] = static_cast<DeviceId>(corrector_.catalog->devices.count());
}

ActorId LinkerInput::announce_thread(std::uint32_t tid, std::string_view comm) {
  // blktrace knows a thread's ID and name, and neither its process nor its user.
  iopro_thread thread{.tid = tid, .pid = tid};
  comm.copy(thread.comm, sizeof thread.comm);
  const std::size_t known = corrector_.catalog->actors.count();
  event(IOPRO_EV_THREAD, thread);
  flush();
  running_ = kNone;
  ActorId& actor = actors_[tid];
  if (corrector_.catalog->actors.count() != known) actor = static_cast<ActorId>(known + 1);
  return actor;
}

ActorId LinkerInput::actor_of(std::uint32_t tid) {
  const auto& later = survey_.later_names;
  for (; names_used_ < later.size() && later[names_used_].time <= now_; ++names_used_) {
    announce_thread(later[names_used_].tid, later[names_used_].comm);
  }
  if (const auto known = actors_.find(tid); known != actors_.end()) return known->second;
  const auto name = survey_.first_names.find(tid);
  return announce_thread(tid, name == survey_.first_names.end() ? "" : name->second);
}

void LinkerInput::switch_to(std::uint32_t tid) {
  actor_of(tid);
  if (running_ == tid) return;
  running_ = tid;
  event(IOPRO_EV_SWITCH, iopro_id{tid});
}

void LinkerInput::action(const Record& record, BioId bio, RequestId request) {
  if (!wants_actions_) return;
  BlockAction row{.time = now_,
                  .cpu = record.cpu,
                  .actor = actor_of(record.pid),
                  .action = record.letter(),
                  .extent = {record.type(), record.flags(), devices_[record.device],
                             static_cast<Sector>(record.sector), record.bytes},
                  .error = -static_cast<std::int16_t>(record.error),
                  .bio = bio,
                  .request = request,
                  .record = &record};
  if (row.action == 'A') {
    const Remap remap = record.remap();
    const auto from = devices_.find(remap.from_device);
    row.from_device = from == devices_.end() ? DeviceId::none : from->second;
    row.value = static_cast<std::int64_t>(remap.from_sector);
  } else if (row.action == 'X' || row.action == 'U' || row.action == 'T') {
    row.value = static_cast<std::int64_t>(record.number());
  }
  sink_.block_action(row);
}

void LinkerInput::flush() { linker_->events({events_.data(), std::exchange(count_, 0)}); }

void LinkerInput::finish(Summary summary) {
  flush();
  linker_->finish(std::move(summary));
}

}  // namespace iopro::blktrace
