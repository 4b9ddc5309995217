// What each of several threads is about to do, played into a log with their events interleaved.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <string_view>
#include <vector>

#include "tests/support/log_builder.h"

namespace iopro::test {

class Script {
 public:
  explicit Script(std::uint32_t tid) : tid_(tid) {}

  std::uint32_t tid() const { return tid_; }

  void add(std::uint8_t type, unsigned arg = 0) {
    steps_.push_back({type, static_cast<std::uint8_t>(arg)});
  }
  template <typename Payload>
  void add(std::uint8_t type, unsigned arg, const Payload& payload) {
    add(type, arg);
    steps_.back().bytes = sizeof payload;
    std::memcpy(steps_.back().payload.data(), &payload, sizeof payload);
  }

 private:
  friend class Player;
  struct Step {
    std::uint8_t type = 0;
    std::uint8_t arg = 0;
    std::uint8_t bytes = 0;
    std::array<std::byte, sizeof(iopro_inode)> payload;
  };

  std::uint32_t tid_;
  std::vector<Step> steps_;
  std::size_t played_ = 0;
};

class Player {
 public:
  Player(LogBuilder& log, std::uint32_t seed, std::uint32_t layout_seed)
      : log_(log), order_(seed), layout_(layout_seed), scatter_(layout_seed != 0) {}

  // The log, set for the next event of `tid`. No two events share a time.
  LogBuilder& next(std::uint32_t tid, Nanos longest_pause = 400) {
    const std::uint32_t cpus = log_.header().cpus;
    log_.after(1 + static_cast<Nanos>(order_()) % longest_pause).thread(tid);
    log_.cpu((scatter_ ? layout_() : tid) % cpus);
    if (scatter_ && layout_() % 64 == 0) log_.seal();
    if (scatter_ && layout_() % 1024 == 0) log_.watermark();
    return log_;
  }

  // Plays the scripts to their ends, and empties them.
  void play(std::span<Script> scripts) {
    for (Script& script : scripts) {
      if (!script.steps_.empty()) running_.push_back(&script);
    }
    while (!running_.empty()) {
      Script*& script = running_[order_() % running_.size()];
      const Script::Step& step = script->steps_[script->played_++];
      const Nanos pause = step.type == IOPRO_EV_DONE ? 100'000 : 2'000;
      next(script->tid_, 1 + pause / static_cast<Nanos>(running_.size()))
          .add_bytes(step.type, step.arg, std::span(step.payload).first(step.bytes));
      if (script->played_ < script->steps_.size()) continue;
      script->steps_.clear();
      script->played_ = 0;
      script = running_.back();
      running_.pop_back();
    }
  }
  void play(Script& script) { play({&script, 1}); }

 private:
  LogBuilder& log_;
  std::minstd_rand order_;
  std::minstd_rand layout_;
  bool scatter_;
  std::vector<Script*> running_;
};

}  // namespace iopro::test
