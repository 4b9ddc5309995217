// Moves records from the programs' buffer through the converter, round after round, and makes sure
// that the log shows whatever was lost.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "profiler-core/sources/bpf/convert/converter.h"
#include "profiler-core/sources/bpf/programs.h"
#include "profiler-core/sources/bpf/raw_buffer.h"

namespace iopro::bpf {

Nanos monotonic_time();

class Pump {
 public:
  // Switches the programs on. `start` is the time in the log's header.
  Pump(const Programs& programs, ChunkSink& sink, Nanos start, ConverterOptions options);
  Pump(const Pump&) = delete;
  Pump& operator=(const Pump&) = delete;
  ~Pump() { stop(); }

  // Switches them off. The rest of the log is written in the background.
  void stop();
  // The log announces each object again before any use from now on.
  void announce_again();
  // Drops what has been idle since announce_again(), except for these inodes.
  void forget_idle(std::vector<std::uint32_t> kept_inodes);
  bool is_running() const { return stop_time_ == 0; }
  std::int64_t events_lost() const { return events_lost_; }
  bool saw_skips() const { return saw_skips_; }

 private:
  // What the log's reader has asked for since the last round.
  struct Renewal {
    bool must_announce = false;
    Nanos start = 0;
    Nanos idle_since = 0;  // 0 if nothing is to be forgotten
    std::vector<std::uint32_t> kept_inodes;
  };

  void run();
  void wait_for_round() const;
  void round(Nanos until);
  void renew();
  void check_modules(Nanos now);
  // Returns the skips if they are all of the class RAW_HOOK_END, which need no records dropped.
  std::int64_t account_for_skips();
  void account_for_overflow();
  void bound_names(Nanos now);
  // Has the programs describe every object again. Returns the time from which they do.
  Nanos begin_epoch();

  const Programs& programs_;
  raw_state& state_;
  RawBuffer buffer_;
  Converter converter_;
  Nanos last_round_;
  std::array<std::int64_t, RAW_HOOK_CLASSES> unhandled_;
  std::uint64_t dropped_ = 0;
  std::size_t most_names_;
  Nanos names_renewed_ = 0;
  Nanos next_module_check_ = 0;
  std::atomic<Nanos> stop_time_ = 0;
  std::atomic<std::int64_t> events_lost_ = 0;
  std::atomic<bool> saw_skips_ = false;
  std::mutex renewal_mutex_;
  Renewal renewal_;
  std::jthread thread_;
};

}  // namespace iopro::bpf
