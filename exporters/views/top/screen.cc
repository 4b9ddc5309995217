// `top` on a terminal. This thread reads and adds up, and a second one draws and takes keys.
#include <exception>
#include <thread>

#include "exporters/views/top/browser.h"
#include "exporters/views/top/slowest.h"
#include "profiler-core/analysis/live/tally_meter.h"

namespace iopro::top {
namespace {

void browse(const Terminal& terminal, const TopOptions& options, Playback& playback,
            const std::stop_token& token) {
  constexpr std::chrono::milliseconds kTick{50};
  terminal.adopt();
  Browser browser(options, playback);
  for (bool changed = true; !token.stop_requested();) {
    if (browser.refresh() || changed) Terminal::draw(browser.lines(Terminal::size()));
    const std::optional<int> key = Terminal::next_key(kTick);
    if (key && !browser.press(*key)) return;
    changed = key.has_value();
  }
}

// It sees every pass, so it is also where the screen starts, and where quitting takes effect.
class ScreenTap final : public RecentRowsTap {
 public:
  ScreenTap(RecentRows& recent, Sink& next, const Playback& playback, std::function<void()> start)
      : RecentRowsTap(recent, next), playback_(playback), start_(std::move(start)) {}

  // A live recorder forks and blocks signals before this, and no thread may start earlier.
  void begin(const Catalog& catalog) override {
    start_();
    RecentRowsTap::begin(catalog);
  }
  void call(const Call& row) override {
    constexpr std::int64_t kCallsForEachLook = 1024;
    if (++calls_ % kCallsForEachLook == 0) playback_.end_if_stopped();
    RecentRowsTap::call(row);
  }
  void idle(Nanos time) override {
    // At 10,000 calls a second, steps are left out until the user goes looking for them.
    constexpr Nanos kTimeForEachCall = 100'000;
    playback_.end_if_stopped();
    if (time > last_idle_) {
      const Nanos passed = time - std::exchange(last_idle_, time);
      follow_steps(std::exchange(calls_, 0) <= passed / kTimeForEachCall + 1 ||
                   playback_.are_steps_wanted());
    }
    RecentRowsTap::idle(time);
  }

 private:
  const Playback& playback_;
  std::function<void()> start_;
  std::int64_t calls_ = 0;  // since the last idle()
  Nanos last_idle_ = 0;
};

}  // namespace

void show_screen(const Reader& read, const TopOptions& options) {
  const Terminal terminal;
  Playback playback(options.is_live);
  RecentRows recent;
  TallyMeter meter({.recent = &recent, .explain = explain_slowest});
  InIntervals sink(options.intervals, meter, [&](const Interval& interval, const Catalog&) {
    // The last interval stays on the screen until another would replace it.
    const bool is_past_count = options.count > 0 && playback.number() == options.count;
    playback.publish(meter.take(interval));
    if (is_past_count) throw SeenEnough();
  });

  std::exception_ptr failure;
  std::jthread screen;
  const auto start_screen = [&] {
    if (screen.joinable()) return;
    screen = std::jthread([&](const std::stop_token& token) {
      try {
        browse(terminal, options, playback, token);
      } catch (...) {
        failure = std::current_exception();
      }
      playback.stop();
    });
  };
  try {
    read(sink, [&](const Pass& pass, Sink& next) {
      ScreenTap tap(recent, next, playback, start_screen);
      pass(tap);
    });
    playback.note_end();
    if (!options.is_live && screen.joinable()) playback.wait_for_stop();
  } catch (const SeenEnough&) {
  }
  screen = {};
  if (failure) std::rethrow_exception(failure);
}

}  // namespace iopro::top
