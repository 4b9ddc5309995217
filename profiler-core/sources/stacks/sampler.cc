#include "profiler-core/sources/stacks/sampler.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "profiler-core/error.h"
#include "profiler-core/sources/processes/proc_files.h"

namespace iopro {
namespace {

constexpr std::size_t kMaxSamples = std::size_t{4} << 20;
constexpr std::size_t kMaxStackBytesKept = std::size_t{256} << 20;
// What a sample holds besides the stack, and a notice of loss that may come before it.
constexpr Bytes kSampleOverhead = 512;

// The data of the tracepoint raw_syscalls:sys_enter.
struct SyscallEntry {
  std::uint64_t common_fields;
  std::uint64_t number;
  std::array<std::uint64_t, 6> arguments;
};

std::uint64_t syscall_tracepoint() {
  for (const std::string tracefs : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    if (std::uint64_t id = 0; std::ifstream(tracefs + "/events/raw_syscalls/sys_enter/id") >> id)
      return id;
  }
  throw Error(
      "there is no /sys/kernel/tracing/events/raw_syscalls. Mount tracefs there, on a kernel "
      "with CONFIG_FTRACE_SYSCALLS");
}

// All rings together take at most 512 MiB, or a sixteenth of memory.
Bytes ring_bytes() {
  const Bytes memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  const Bytes share = std::min(memory / 16, Bytes{512} << 20) / ::sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<Bytes>(std::bit_floor(
      static_cast<std::uint64_t>(std::clamp(share, Bytes{1} << 20, Bytes{64} << 20))));
}

PerfRings open_samples(const CallChoice& choice, Bytes stack_bytes) {
  constexpr Bytes kSamplesPerWakeup = 32;
  perf_event_attr attr{};
  attr.sample_period = 1;
  attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = kSampledRegisterBits;
  attr.sample_stack_user = static_cast<std::uint32_t>(stack_bytes);
  attr.type = PERF_TYPE_TRACEPOINT;
  attr.config = syscall_tracepoint();
  std::vector<PerfRings::Event> events{{attr, choice.tracepoint_filter()}};
  if (choice.faults() != CallChoice::Faults::none) {
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = choice.faults() == CallChoice::Faults::all ? PERF_COUNT_SW_PAGE_FAULTS
                                                             : PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    events.push_back({attr});
  }
  return {events, ring_bytes(), std::min(ring_bytes() / 8, kSamplesPerWakeup * stack_bytes)};
}

template <typename Value>
Value take_field(std::span<const std::byte>& rest) {
  const auto value = load<Value>(rest.data());
  rest = rest.subspan(sizeof value);
  return value;
}

}  // namespace

Sampler::Sampler(CallChoice choice, Bytes stack_bytes, bool for_ring)
    : choice_(std::move(choice)),
      stack_bytes_(stack_bytes),
      own_pid_(static_cast<std::uint32_t>(::getpid())),
      task_changes_(watch_task_changes()),
      history_(kMaxSamples, for_ring) {}

void Sampler::run(const WatcherThread::Sleep& sleep, std::promise<void>& ready) {
  constexpr Nanos kLongestSleep = 20'000'000;
  try {
    read_address_spaces();
    samples_ = open_samples(choice_, stack_bytes_);
    ready.set_value();
  } catch (const std::exception&) {
    return ready.set_exception(std::current_exception());
  }

  std::vector<pollfd> descriptors = samples_->descriptors();
  std::ranges::copy(task_changes_.descriptors(), std::back_inserter(descriptors));
  for (Nanos tidied = monotonic_now(); sleep(descriptors, kLongestSleep);) {
    take_records();
    if (monotonic_now() - tidied > std::nano::den) {
      spaces_.forget_ended();
      tidied = monotonic_now();
    }
  }
  const std::int64_t happened = samples_->stop();
  take_records();
  batch_.clear();
  add_loss(clock_.read(), happened - accounted_);
  history_.add(batch_, INT64_MAX);
  samples_.reset();
}

void Sampler::read_address_spaces() {
  for (const std::uint32_t pid : list_processes()) spaces_.read(pid);
}

void Sampler::take_records() {
  // If one thread's record is from before this time, its earlier ones are in the rings by now.
  const Nanos until = clock_.read();
  records_.clear();
  batch_.clear();
  task_changes_.collect(until, records_);
  std::erase_if(records_,
                [](const PerfRecord& record) { return record.header.type == PERF_RECORD_LOST; });
  samples_->collect(until, records_);
  sort_by_time(records_);
  for (const PerfRecord& record : records_) {
    if (record.header.type == PERF_RECORD_SAMPLE) {
      take_sample(record);
    } else if (record.header.type == PERF_RECORD_LOST) {
      const auto count = load<std::int64_t>(&record.body[sizeof(std::uint64_t)]);
      accounted_ += count;
      add_loss(record.time, count);
    } else if (const auto change = decode_task_change(record)) {
      choice_.apply(*change);
      spaces_.apply(*change, change->kind == TaskChange::Kind::map &&
                                 choice_.wants_thread(change->pid, change->tid));
      if (change->kind == TaskChange::Kind::exit) sampled_threads_.erase(change->tid);
    }
  }
  release_rings(until);
  history_.add(batch_, until);
}

void Sampler::take_sample(const PerfRecord& record) {
  using Kind = StackSample::Kind;
  ++accounted_;
  auto rest = record.body;
  const auto pid = take_field<std::uint32_t>(rest);
  const auto tid = take_field<std::uint32_t>(rest);
  if (pid == own_pid_) return;
  StackSample sample{.time = clock_.at(take_field<Nanos>(rest)), .tid_or_count = tid};

  // A fault has no data of its own.
  const auto data_bytes = take_field<std::uint32_t>(rest);
  const bool is_syscall = data_bytes >= sizeof(SyscallEntry);
  const bool is_wanted = choice_.wants_thread(pid, tid);
  if (is_syscall) {
    const auto entry = load<SyscallEntry>(rest.data());
    sample.syscall = static_cast<std::uint16_t>(entry.number);
    choice_.syscall_begins(tid, sample.syscall, entry.arguments[0]);
    if (!choice_.wants_syscall(sample.syscall)) return;
  } else {
    sample.kind = choice_.faults() == CallChoice::Faults::all ? Kind::fault : Kind::fault_end;
  }
  rest = rest.subspan(data_bytes);

  if (!is_wanted) {
    // The thread has changed its name or user. Its last samples must not go to its later calls.
    if (sampled_threads_.erase(tid) == 0) return;
    for (const Kind kind : {Kind::syscall, Kind::fault})
      batch_.push_back({sample.time, nullptr, tid, 0, kind});
    return;
  }
  sampled_threads_.insert(tid);
  if (take_field<std::uint64_t>(rest) == PERF_SAMPLE_REGS_ABI_64) {
    Registers registers;
    for (const std::uint8_t number : kSampledRegisters)
      registers[number] = take_field<std::uint64_t>(rest);
    const auto room = take_field<std::uint64_t>(rest);
    const std::uint64_t copied = room == 0 ? 0 : load<std::uint64_t>(&rest[room]);
    frames_.clear();
    spaces_.unwind(pid, registers, {registers[kStackPointer], rest.first(copied)}, is_syscall,
                   frames_);
    if (!frames_.empty()) sample.stack = intern(frames_);
    // A fault inside exec() has the registers of a program that is no longer there.
    if (sample.stack == nullptr && (is_syscall || !frames_.empty())) add_loss(record.time, 1);
  }
  batch_.push_back(sample);
}

// Returns null if there is no more room for stacks.
const UnwoundStack* Sampler::intern(const UnwoundStack& stack) {
  if (const auto known = stacks_.find(stack); known != stacks_.end()) return &*known;
  if (stack_bytes_kept_ > kMaxStackBytesKept) return nullptr;
  stack_bytes_kept_ += sizeof stack + stack.size() * sizeof(void*);
  return &*stacks_.insert(stack).first;
}

void Sampler::release_rings(Nanos taken_until) {
  using Kind = StackSample::Kind;
  if (const auto from = samples_->release(stack_bytes_ + kSampleOverhead)) {
    overflows_.push_back({*from, monotonic_now()});
  }
  if (const auto from = task_changes_.release(kLargestTaskChange)) {
    // Older notices would undo what /proc says.
    std::vector<PerfRecord> outdated;
    task_changes_.collect(monotonic_now(), outdated);
    task_changes_.release(kLargestTaskChange);
    read_address_spaces();
    overflows_.push_back({std::min(*from, taken_until), monotonic_now()});
  }

  for (Overflow& overflow : overflows_) {
    if (overflow.from > taken_until) continue;
    const auto is_in_it = [&](const StackSample& sample) {
      return sample.kind < Kind::lost && sample.time.ns >= overflow.from &&
             sample.time.ns <= overflow.until;
    };
    add_loss(taken_until, static_cast<std::int64_t>(std::erase_if(batch_, is_in_it)));
    if (std::exchange(overflow.is_marked, true)) continue;
    const auto after = std::ranges::find_if(
        batch_, [&](const StackSample& sample) { return sample.time.ns >= overflow.from; });
    batch_.insert(after, {.time = clock_.at(overflow.from), .kind = Kind::missing_from_here});
  }
  std::erase_if(overflows_, [&](const Overflow& overflow) { return overflow.until < taken_until; });
}

void Sampler::add_loss(Nanos time, std::int64_t count) {
  if (count <= 0) return;
  batch_.push_back({.time = clock_.at(time),
                    .tid_or_count = static_cast<std::uint32_t>(count),
                    .kind = StackSample::Kind::lost});
}

}  // namespace iopro
