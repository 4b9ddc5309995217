#include "profiler-core/sources/processes/perf_rings.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/format.h"

namespace iopro {
namespace {

// Returns no descriptor if the CPU is offline.
Descriptor open_event(const PerfRings::Event& event, int cpu, Bytes wakeup_bytes) {
  perf_event_attr attr = event.attr;
  attr.size = sizeof attr;
  attr.disabled = 1;
  attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.watermark = 1;
  attr.wakeup_watermark = static_cast<std::uint32_t>(wakeup_bytes);
  Descriptor opened(
      static_cast<int>(::syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!opened && errno != ENODEV) throw system_error("perf_event_open");
  if (opened && !event.filter.empty() &&
      ::ioctl(opened.get(), PERF_EVENT_IOC_SET_FILTER, event.filter.c_str()) != 0) {
    throw system_error("the filter of a perf event");
  }
  return opened;
}

}  // namespace

void sort_by_time(std::vector<PerfRecord>& records) {
  if (!std::ranges::is_sorted(records, {}, &PerfRecord::time)) {
    std::ranges::stable_sort(records, {}, &PerfRecord::time);
  }
}

void PerfRings::Unmap::operator()(perf_event_mmap_page* page) const { ::munmap(page, bytes); }

PerfRings::PerfRings(std::span<const Event> events, Bytes ring_bytes, Bytes wakeup_bytes) {
  const auto mapped = static_cast<std::size_t>(ring_bytes + ::sysconf(_SC_PAGESIZE));
  const long cpus = ::sysconf(_SC_NPROCESSORS_CONF);
  for (int cpu = 0; cpu < cpus; ++cpu) {
    Descriptor first = open_event(events.front(), cpu, wakeup_bytes);
    if (!first) continue;
    const int owner = first.get();
    void* const page = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (page == MAP_FAILED) throw system_error("a ring for perf events");
    Ring ring{.page = {static_cast<perf_event_mmap_page*>(page), Unmap{mapped}}};
    ring.events.push_back(std::move(first));
    for (const Event& event : events.subspan(1)) {
      ring.events.push_back(open_event(event, cpu, wakeup_bytes));
      if (::ioctl(ring.events.back().get(), PERF_EVENT_IOC_SET_OUTPUT, owner) != 0) {
        throw system_error("sharing a ring among perf events");
      }
    }
    rings_.push_back(std::move(ring));
  }
  for (const Ring& ring : rings_) {
    for (const Descriptor& event : ring.events) ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
  }
}

std::vector<pollfd> PerfRings::descriptors() const {
  std::vector<pollfd> list;
  for (const Ring& ring : rings_) list.push_back({ring.events.front().get(), POLLIN, 0});
  return list;
}

std::uint64_t PerfRings::Ring::head() const { return std::atomic_ref(page->data_head).load(); }

PerfRecord PerfRings::Ring::record_at(std::uint64_t position) {
  const std::span data(reinterpret_cast<const std::byte*>(page.get()) + page->data_offset,
                       page->data_size);
  auto bytes = data.subspan(position & (data.size() - 1));
  // Records are multiples of 8 bytes long, so the header itself never wraps.
  const auto header = load<perf_event_header>(bytes.data());
  if (header.size > bytes.size()) {
    straightened.assign(bytes.begin(), bytes.end());
    straightened.insert(straightened.end(), data.data(), &data[header.size - bytes.size()]);
    bytes = straightened;
  }
  const auto body = bytes.first(header.size).subspan(sizeof header);
  // The thread and the time begin a sample, and end any other record.
  const auto time = header.type == PERF_RECORD_SAMPLE ? body.subspan(8) : body.last(8);
  return {load<Nanos>(time.data()), header, body};
}

void PerfRings::collect(Nanos until, std::vector<PerfRecord>& records) {
  for (Ring& ring : rings_) {
    for (const std::uint64_t head = ring.head(); ring.collected < head;) {
      const PerfRecord record = ring.record_at(ring.collected);
      if (record.time > until) break;
      records.push_back(record);
      ring.collected += record.header.size;
    }
  }
}

// The kernel tells of lost records only with the next one that it writes, which may be much later.
std::optional<Nanos> PerfRings::release(Bytes largest_record) {
  std::optional<Nanos> missing_from;
  for (Ring& ring : rings_) {
    const std::uint64_t tail = ring.page->data_tail;
    const std::uint64_t full =
        tail + ring.page->data_size - static_cast<std::uint64_t>(largest_record);
    Nanos filled_at = 0;
    std::uint64_t position = tail;
    const auto look_for_filling = [&] {
      for (const std::uint64_t head = ring.head(); head >= full && position < full;) {
        const PerfRecord record = ring.record_at(position);
        filled_at = record.time;
        position += record.header.size;
      }
    };
    // Look before the records can be overwritten, and again in case it filled at the last moment.
    look_for_filling();
    std::atomic_ref(ring.page->data_tail).store(ring.collected);
    position = std::max(position, ring.collected);
    look_for_filling();
    if (position >= full) missing_from = std::min(missing_from.value_or(filled_at), filled_at);
  }
  return missing_from;
}

std::int64_t PerfRings::stop() {
  std::int64_t total = 0;
  for (const Ring& ring : rings_) {
    for (const Descriptor& event : ring.events) {
      ::ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
      if (std::int64_t count = 0; ::read(event.get(), &count, sizeof count) > 0) total += count;
    }
  }
  return total;
}

}  // namespace iopro
