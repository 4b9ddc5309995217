// Turns the entries into and exits from hooked functions into calls and their operations.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "profiler-core/sources/bpf/convert/bios.h"
#include "profiler-core/sources/bpf/convert/trigger.h"

namespace iopro::bpf {

class Calls {
 public:
  Calls(Encoder& log, Objects& objects, Threads& threads, PageCache& cache, Journals& journals,
        LoopRequests& loop, Trigger& trigger, const ConverterOptions& options)
      : log_(log),
        objects_(objects),
        threads_(threads),
        cache_(cache),
        journals_(journals),
        loop_(loop),
        trigger_(trigger),
        path_calls_(options.path_calls.begin(), options.path_calls.end()) {}

  void enter(Thread& thread, const raw_operation& record);
  void leave(Thread& thread, const raw_leave& record);
  void end_path_call(Thread& thread, std::int64_t result);
  void end_async(const raw_range& record);
  // A worker may finish a direct write as soon as its bio is submitted.
  void expect_direct_work(Thread& thread, const raw_bio& bio);
  void clear() {
    asynchronous_.clear();
    keys_by_kiocb_.clear();
  }

 private:
  // Returns whether it began one, which it does only on a thread that is in nothing else.
  bool begin_call(Thread& thread, const raw_operation& record, std::uint32_t place);
  void end_call(Thread& thread, std::int64_t result);
  Frame& push(Thread& thread, FrameKind kind, unsigned arg, const raw_operation& record);
  void open_operation(Thread& thread, const raw_operation& record);
  void enter_operation(Thread& thread, const raw_operation& record);
  void enter_step(Thread& thread, const raw_operation& record);
  void name_subject(Thread& thread, const raw_operation& record);
  void enter_async(Thread& thread, const raw_operation& record);
  void enter_fault(Thread& thread, const raw_operation& record);
  void open_fault(Thread& thread, unsigned op);
  void leave_fault(Thread& thread, const raw_leave& record);
  void enter_cache(Thread& thread, const raw_operation& record);
  void enter_fs_operation(Thread& thread, const raw_operation& record);
  void close(Thread& thread, const raw_leave& record);
  void suspend_async(Thread& thread);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  PageCache& cache_;
  Journals& journals_;
  LoopRequests& loop_;
  Trigger& trigger_;
  absl::flat_hash_set<std::uint32_t> path_calls_;
  absl::flat_hash_map<Address, Call> asynchronous_;  // those that the log has, until they end
  // An overlay passes a call on to the file beneath with a kiocb of its own.
  absl::flat_hash_map<Address, Address> keys_by_kiocb_;
};

}  // namespace iopro::bpf
