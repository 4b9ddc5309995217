#include "profiler-core/sources/blktrace/survey.h"

#include <byteswap.h>

#include <algorithm>
#include <array>
#include <limits>

#include "profiler-core/error.h"
#include "profiler-core/sources/blktrace/lookahead.h"
#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {
namespace {

constexpr std::size_t kMostDisks = 4096;
constexpr std::uint64_t kLatestTime = std::uint64_t{1} << 62;
constexpr Nanos kSecond = 1'000'000'000;

class Surveyor {
 public:
  explicit Surveyor(const OnProgress& on_progress) : on_progress_(on_progress) {
    result_.start = std::numeric_limits<Nanos>::max();
  }

  // The recording may lack any event after `time`.
  void note_damage(std::string note, Nanos time) {
    result_.notes.push_back(std::move(note));
    result_.partial_from =
        result_.damaged_places++ == 0 ? time : std::min(result_.partial_from, time);
  }

  void scan(const Input& input) {
    if (input.bytes.empty()) return;
    if (!has_magic(input.bytes)) throw Error("{}: not a blktrace recording", input.name);
    const bool swapped = byte_order_differs(input);
    disk_ = nullptr;
    std::string_view rest = input.bytes;
    std::string_view run = rest;
    std::uint64_t last_time = 0;
    bool damaged = false;
    while (rest.size() >= sizeof(blk_io_trace)) {
      const Record record = Record::parse(rest, swapped);
      damaged =
          !is_known_version(record.magic) || record.cpu >= kMostCpus || record.time > kLatestTime;
      if (damaged || record.length() > rest.size()) break;
      if (record.is_preamble()) {
        note_preamble(record, swapped);
      } else {
        if (record.time < last_time) {
          result_.runs.push_back({run.substr(0, run.size() - rest.size()), swapped});
          run = rest;
        }
        last_time = record.time;
        note_event(record, input);
      }
      rest.remove_prefix(record.length());
      unreported_ += record.length();
      if (unreported_ >= kProgressBytes) on_progress_(std::exchange(unreported_, 0));
    }
    result_.runs.push_back({run.substr(0, run.size() - rest.size()), swapped});
    if (!rest.empty()) {
      note_damage(fmt::format("{} is {} at byte {}; what comes before was read", input.name,
                              damaged ? "damaged" : "cut short", input.bytes.size() - rest.size()),
                  static_cast<Nanos>(last_time));
    }
  }

  Survey finish(std::string_view name) {
    if (result_.events == 0) {
      if (!result_.notes.empty()) throw Error("no events: {}", result_.notes.front());
      throw Error("{}: the blktrace recording is empty: it holds no events", name);
    }
    find_stacking();
    apply_preambles();
    find_outcomes(result_, on_progress_);
    note_what_is_missing();
    return std::move(result_);
  }

 private:
  static bool is_known_version(std::uint32_t magic) { return magic == kMagic || magic == kMagic2; }

  static bool byte_order_differs(const Input& input) {
    std::uint32_t magic = 0;
    std::memcpy(&magic, input.bytes.data(), sizeof magic);
    const bool swapped = magic >> 8 != kMagic >> 8;
    if (swapped) magic = bswap_32(magic);
    if (!is_known_version(magic)) {
      throw Error("{}: version {} of blktrace's format is not supported, only {} and {}",
                  input.name, magic - BLK_IO_TRACE_MAGIC, BLK_IO_TRACE_VERSION,
                  kMagic2 - BLK_IO_TRACE_MAGIC);
    }
    return swapped;
  }

  void note_preamble(const Record& record, bool swapped) {
    const std::string_view body = record.body();
    const auto time = static_cast<Nanos>(record.time);
    std::array<std::uint32_t, 2> clock{};
    if (record.code() == __BLK_TN_PROCESS) {
      thread_names_.push_back({time, record.pid, body.substr(0, body.find('\0'))});
    } else if (record.code() == __BLK_TN_TIMESTAMP && body.size() == sizeof clock) {
      std::memcpy(clock.data(), body.data(), sizeof clock);
      if (swapped) clock = {bswap_32(clock[0]), bswap_32(clock[1])};
      clock_time_ = time;
      clock_realtime_ = clock[0] * kSecond + clock[1];
    }
  }

  void select_disk(std::uint32_t device, const Input& input) {
    const auto [entry, added] = result_.disks.try_emplace(device, TracedDisk{.base = input.base});
    if (result_.disks.size() > kMostDisks) {
      throw Error("{}: more than {} devices", input.name, kMostDisks);
    }
    if (entry->second.base != input.base) {
      throw Error("{} and {} are two recordings of one device; name the one to read",
                  entry->second.base, input.base);
    }
    device_ = device;
    disk_ = &entry->second;
  }

  void note_sequence(const Record& record) {
    if (record.cpu >= disk_->last_events.size()) disk_->last_events.resize(record.cpu + 1);
    const auto time = static_cast<Nanos>(record.time);
    const LastEvent last = std::exchange(disk_->last_events[record.cpu], {record.sequence, time});
    if (last.sequence == 0 || record.sequence <= std::uint64_t{last.sequence} + 1) return;
    const std::int64_t skipped = record.sequence - last.sequence - 1;
    result_.skipped += skipped;
    disk_->lost.push_back({last.time, time, skipped});
  }

  void note_event(const Record& record, const Input& input) {
    if (disk_ == nullptr || record.device != device_) select_disk(record.device, input);
    ++result_.events;
    result_.start = std::min(result_.start, static_cast<Nanos>(record.time));
    result_.end = std::max(result_.end, static_cast<Nanos>(record.time));
    result_.cpus = std::max(result_.cpus, record.cpu + 1);
    // A message's sequence number is whatever the kernel's buffer held.
    if (record.has(BLK_TC_NOTIFY)) return;

    note_sequence(record);

    const char letter = record.letter();
    disk_->queues |= letter == 'Q';
    disk_->issues |= letter == 'D';
    if (letter == 'C') {
      disk_->completes = true;
      disk_->completes_requests |= record.has(BLK_TC_FS | BLK_TC_PC);
      disk_->completes_flush_sequences |= record.bytes == 0 && record.sector != 0;
    } else if (letter == 'A') {
      const Remap remap = record.remap();
      remap_origins_.try_emplace({device_, remap.from_device},
                                 RemapOrigin{record.sector - remap.from_sector, remap.to_device});
    }
  }

  // A remap comes from a partition or from a stacked device, and does not say which.
  void find_stacking() {
    for (const auto& [devices, source] : remap_origins_) {
      const auto [device, from] = devices;
      if (from == device) continue;
      TracedDisk& disk = result_.disks.at(device);
      // Since Linux 5.12 a partition maps to itself. Before, only its major number tells.
      const bool partition = source.to == from || (major_of(from) == major_of(device) &&
                                                   disk.has_requests() && source.offset != 0);
      if (const auto upper = result_.disks.find(from); upper != result_.disks.end()) {
        upper->second.stacked = true;
        disk.uppers.insert(from);
      } else if (partition && source.offset < kLatestTime) {
        disk.partitions.emplace(from, source.offset);
      }
    }
  }

  void apply_preambles() {
    std::ranges::stable_sort(thread_names_, {}, &ThreadName::time);
    // `blkparse -d` makes the times of events count from 0, and leaves those of the rest alone.
    const Nanos shift =
        result_.start == 0 && !thread_names_.empty() ? thread_names_.front().time : 0;
    for (ThreadName entry : thread_names_) {
      entry.time -= shift;
      // Every CPU's idle thread has the ID 0.
      if (!result_.first_names.try_emplace(entry.tid, entry.comm).second && entry.tid != 0) {
        result_.later_names.push_back(entry);
      }
    }
    if (clock_time_ != kNone) {
      result_.start_realtime =
          clock_realtime_ + std::max<Nanos>(result_.start + shift - clock_time_, 0);
    }
  }

  void note_what_is_missing() {
    const auto any = [&](bool TracedDisk::*kind) {
      return std::ranges::any_of(result_.disks,
                                 [&](const auto& entry) { return entry.second.*kind; });
    };
    auto& notes = result_.notes;
    if (!any(&TracedDisk::queues)) {
      notes.emplace_back("the recording has no queue (Q) events, so submitters are missing");
    }
    if (!any(&TracedDisk::issues) &&
        (any(&TracedDisk::completes_requests) || !any(&TracedDisk::completes))) {
      notes.emplace_back(
          "the recording has no issue (D) events, so device times and queue depths are missing");
    }
    if (!any(&TracedDisk::completes)) {
      notes.emplace_back("the recording has no completion (C) events, so latencies are missing");
    }
    if (result_.skipped != 0) {
      notes.push_back(fmt::format("{} events are missing from the recording's sequence numbers",
                                  result_.skipped));
    }
    if (result_.doubtful != 0) {
      notes.push_back(
          fmt::format("{} long latencies are left out, as missing events could have made them up; "
                      "any of them may be a true stall",
                      result_.doubtful));
    }
  }

  struct RemapOrigin {
    std::uint64_t offset;
    std::uint32_t to;
  };

  const OnProgress& on_progress_;
  Survey result_;
  std::size_t unreported_ = 0;
  std::uint32_t device_ = 0;
  TracedDisk* disk_ = nullptr;
  std::map<std::pair<std::uint32_t, std::uint32_t>, RemapOrigin> remap_origins_;
  std::vector<ThreadName> thread_names_;
  Nanos clock_time_ = kNone;
  Nanos clock_realtime_ = 0;
};

}  // namespace

Survey survey(std::span<const Input> inputs, std::string_view name, const OnProgress& on_progress,
              std::span<const std::string> damage) {
  Surveyor surveyor(on_progress);
  for (const std::string& note : damage) surveyor.note_damage(note, 0);
  for (const Input& input : inputs) surveyor.scan(input);
  return surveyor.finish(name);
}

}  // namespace iopro::blktrace
