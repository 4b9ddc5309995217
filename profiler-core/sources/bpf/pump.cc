#include "profiler-core/sources/bpf/pump.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "profiler-core/sources/control/guardian.h"

namespace iopro::bpf {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostNames = std::size_t{1} << 19;

}  // namespace

Nanos monotonic_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Pump::Pump(const Programs& programs, ChunkSink& sink, Nanos start, ConverterOptions options)
    : programs_(programs),
      state_(programs.state()),
      buffer_(state_, programs.cpus(), programs.chunks()),
      converter_(sink, programs.cpus().size(), start, std::move(options)),
      last_round_(start),
      unhandled_(programs.unhandled()),
      most_names_(kMostNames) {
  converter_.watermark(start);
  std::atomic_ref(state_.enabled).store(1);
  thread_ = std::jthread([this] {
    attempt([this] { run(); });
    stop();
    attempt([this] { converter_.finish(last_round_); });
    events_lost_ = converter_.events_lost();
  });
}

void Pump::stop() {
  Nanos running = 0;
  stop_time_.compare_exchange_strong(running, monotonic_time());
  std::atomic_ref(state_.enabled).store(0);
}

void Pump::announce_again() {
  const std::scoped_lock lock(renewal_mutex_);
  renewal_.must_announce = true;
  renewal_.start = monotonic_time();
  begin_epoch();
}

void Pump::forget_idle(std::vector<std::uint32_t> kept_inodes) {
  const std::scoped_lock lock(renewal_mutex_);
  renewal_.idle_since = renewal_.start;
  renewal_.kept_inodes = std::move(kept_inodes);
}

// The end of one renewal comes before the start of the next.
void Pump::renew() {
  const std::scoped_lock lock(renewal_mutex_);
  if (const Nanos since = std::exchange(renewal_.idle_since, 0)) {
    converter_.objects().forget_inodes_idle_since(since, std::exchange(renewal_.kept_inodes, {}));
    converter_.objects().forget_names_described_before(since);
  }
  if (std::exchange(renewal_.must_announce, false)) converter_.announce_again();
}

void Pump::run() {
  for (bool last = false; !last && !converter_.has_triggered();) {
    wait_for_round();
    const Nanos now = monotonic_time();
    last = !is_running();
    if (last || now >= next_module_check_) check_modules(now);
    round(last ? stop_time_.load() : now);
  }
}

void Pump::check_modules(Nanos now) {
  next_module_check_ = now + std::chrono::nanoseconds(1s).count();
  for (const std::string& phrase : programs_.missed_modules()) converter_.note_missing(phrase);
}

// A round asks the kernel about every program, so rounds are few unless the buffer fills.
void Pump::wait_for_round() const {
  constexpr Nanos kLongestPause = std::chrono::nanoseconds(100ms).count();
  const std::size_t chunks = programs_.chunks().size();
  const auto nap = std::clamp<std::chrono::microseconds>(chunks * 5us, 1ms, 10ms);
  while (is_running() && monotonic_time() - last_round_ < kLongestPause &&
         buffer_.chunks_in_use() < chunks / 8 + std::min(programs_.cpus().size(), chunks / 4)) {
    std::this_thread::sleep_for(nap);
  }
}

void Pump::round(Nanos until) {
  renew();
  buffer_.collect();
  account_for_overflow();
  const std::int64_t lost_ends = account_for_skips();
  buffer_.deliver_until(
      until, [this](std::uint32_t cpu, const raw_head& record) { converter_.take(cpu, record); });
  bound_names(until);
  converter_.watermark(until);
  if (lost_ends > 0) converter_.lose_ends(monotonic_time(), lost_ends);
  last_round_ = std::max(last_round_, until);
  events_lost_ = converter_.events_lost();
}

Nanos Pump::begin_epoch() {
  std::atomic_ref(state_.epoch).fetch_add(1);
  return monotonic_time();
}

// There is room again, since collect() has just run.
void Pump::account_for_overflow() {
  const auto since = static_cast<Nanos>(std::atomic_ref(state_.full_since).exchange(0));
  if (since == 0) return;
  const std::uint64_t before = std::exchange(dropped_, std::atomic_ref(state_.dropped).load());
  converter_.lose(since, begin_epoch(), static_cast<std::int64_t>(dropped_ - before),
                  IOPRO_GAP_FULL);
}

// The kernel counts the runs that it skips, but does not say when. So the whole round is a gap.
std::int64_t Pump::account_for_skips() {
  constexpr int kMostLooks = 100;
  auto least = programs_.unhandled();
  const auto has_risen = [&] { return !std::ranges::equal(least, unhandled_, std::less_equal()); };
  // A task may be preempted between the copy that was skipped and the one that stands in.
  for (int look = 0; look < kMostLooks && has_risen(); ++look) {
    std::this_thread::sleep_for(1ms);
    buffer_.collect();
    const auto now = programs_.unhandled();
    std::ranges::transform(least, now, least.begin(), std::ranges::min);
  }
  account_for_overflow();
  std::array<std::int64_t, RAW_HOOK_CLASSES> skipped{};
  for (std::size_t each = 0; each < skipped.size(); ++each) {
    skipped.at(each) = std::max<std::int64_t>(least.at(each) - unhandled_.at(each), 0);
    unhandled_.at(each) += skipped.at(each);
  }
  const std::int64_t all = std::reduce(skipped.begin(), skipped.end());
  if (all > 0) saw_skips_ = true;
  if (all == skipped[RAW_HOOK_END]) return all;
  converter_.lose(last_round_, begin_epoch(), all, IOPRO_GAP_SKIPPED);
  return 0;
}

void Pump::bound_names(Nanos now) {
  // Time for a program that began before the epoch to finish.
  constexpr Nanos kGrace = std::chrono::nanoseconds(10s).count();
  Objects& objects = converter_.objects();
  if (names_renewed_ == 0 && objects.name_count() > most_names_) {
    names_renewed_ = monotonic_time();
    begin_epoch();
  } else if (names_renewed_ != 0 && now > names_renewed_ + kGrace) {
    objects.forget_names_described_before(std::exchange(names_renewed_, 0));
    most_names_ = objects.name_count() + kMostNames;
  }
}

}  // namespace iopro::bpf
