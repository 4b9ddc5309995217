// Each thread's stack of frames, as the raw records open and close them and as the log has them.
#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <vector>

#include "profiler-core/sources/bpf/convert/objects.h"

namespace iopro::bpf {

enum class FrameKind : std::uint8_t {
  call,
  operation,  // in the VFS
  step,       // the same, but with no record of its end
  fault,
  cache_write,
  cache_fill,
  fs_operation,
  work,
  wait,
  zeroing,
  replay,
  compressed_read,
  mirror,  // the thread of an md mirror is at work. Its offset is the array
};

// What one raw record opened. In the log that is several frames, or none if their layers are off.
struct Frame {
  FrameKind kind = FrameKind::call;
  std::uint8_t arg = 0;
  std::uint8_t logged = 0;    // how many frames of the log it stands for
  bool is_call = false;       // the call beneath it ends with it
  bool reads_cache = false;   // its innermost frame in the log is a cache read
  bool asynchronous = false;  // of a call
  bool direct = false;
  bool on_storage = false;
  std::uint32_t place = 0;  // that of the RAW_LEAVE which ends it, or 0
  Nanos start = 0;
  raw_subject subject{};
  std::uint32_t object = 0;  // the ID of its inode. Of work, the journal or the request
  std::uint64_t offset = IOPRO_NO_OFFSET;
  std::uint64_t size = IOPRO_NO_SIZE;
  std::uint64_t done = 0;  // bytes that are in bios, or that the log has as dirty

  bool is_operation() const { return kind == FrameKind::operation || kind == FrameKind::step; }
  bool is(FrameKind its_kind, int its_arg) const { return kind == its_kind && arg == its_arg; }
};

struct Call {
  std::uint32_t type = 0;
  std::int32_t fd = IOPRO_NO_FD;
  std::uint32_t tid = 0;
  Nanos start = 0;
  Address key = 0;             // of an asynchronous call
  std::uint32_t async_id = 0;  // 0 until it is written
  std::uint32_t worker = 0;    // the thread that last went on with it
  bool written = false;        // a call is written only when it does something that is recorded
  bool has_file = false;
  bool walks_path = false;  // a RAW_PATH_CALL_END ends it

  // For the trigger.
  Nanos storage_time = 0;
  std::optional<Frame> operation;
  std::optional<Frame> longest_wait;
  Nanos longest_wait_end = 0;
  // When the latest direct bio of an asynchronous call ended, or 0. Its bios share this.
  std::shared_ptr<Nanos> io_end;
};

// Names a bio in a way that a later one at the same address does not answer to.
struct BioRef {
  Address address = 0;
  std::uint32_t id = 0;
};

struct Thread {
  std::uint32_t tid = 0;
  std::optional<raw_thread> facts;
  std::uint32_t announced = 0;  // the epoch
  bool in_log = false;
  std::vector<Frame> frames;
  std::size_t depth = 0;     // in the log
  std::optional<Call> call;  // if there is one, it is the first of `frames`

  // Records that say something of a later one.
  std::vector<raw_range> parts;         // of its next bio
  std::vector<Address> members;         // of its next request
  std::vector<raw_range> logged_items;  // of the XFS transaction that it is committing
  std::vector<raw_range> labels;
  BioRef last_bio;
  BioRef awaited_bio;
  Address loop_file = 0;  // the inode of its last direct I/O for a loop device

  bool is_kernel() const { return facts && (facts->head.arg & IOPRO_THREAD_KERNEL) != 0; }
  Frame* top() { return frames.empty() ? nullptr : &frames.back(); }

  template <typename Wanted>
  Frame* innermost(Wanted wanted) {
    for (auto at = frames.rbegin(); at != frames.rend(); ++at) {
      if (wanted(*at)) return &*at;
    }
    return nullptr;
  }
  Frame* innermost(FrameKind kind, int arg) {
    return innermost([&](const Frame& frame) { return frame.is(kind, arg); });
  }
  Frame* operation() {
    return innermost([](const Frame& frame) { return frame.is_operation(); });
  }
};

class Threads {
 public:
  Threads(Encoder& log, Objects& objects, const ConverterOptions& options)
      : log_(log), objects_(objects), options_(options) {}

  Thread& get(std::uint32_t tid) {
    Thread* thread = find(tid);
    return thread != nullptr ? *thread : add(tid);
  }
  Thread* find(std::uint32_t tid) {
    return last_found_ != nullptr && last_found_->tid == tid ? last_found_ : look_up(tid);
  }
  void describe(const raw_thread& record);
  void gone(std::uint32_t tid, std::uint64_t start_ns);
  bool is_recorder(const Thread& thread) const {
    return thread.facts && thread.facts->pid == options_.recorder_pid;
  }

  // Makes the events that follow the thread's own.
  void switch_to(Thread& thread);
  // The same, and writes its call if that has not been done.
  void act(Thread& thread);

  // Begins a call, and with it the thread's frames.
  void begin_call(Thread& thread, const Call& call, std::uint32_t place);
  Frame& push(Thread& thread, Frame frame);
  // Opens a frame in the log, as part of the thread's top frame, if `layer` is on.
  template <typename... Payload>
  bool open(Thread& thread, iopro_layer layer, iopro_event_type type, unsigned arg,
            const Payload&... payload) {
    if (!options_.logs(layer)) return false;
    act(thread);
    log_.put(type, arg, payload...);
    ++thread.frames.back().logged;
    ++thread.depth;
    return true;
  }
  // These push a frame and open it.
  void begin_work(Thread& thread, iopro_layer layer, iopro_work work, std::uint32_t place,
                  const iopro_range& range);
  void begin_wait(Thread& thread, iopro_wait wait, std::uint32_t place, const iopro_range& range);
  // Closes the top frame. `result` is what a read has copied.
  void pop(Thread& thread, std::int64_t result = 0);
  // Closes all frames, and the call with this result. With none, the call stays unfinished.
  void end_call(Thread& thread, std::optional<std::int64_t> result);

  // After a gap, nothing is known to be under way. If `keeps_owners`, no record was dropped, and
  // each frame that is cut off is passed to `cut_off` afterwards.
  void forget_frames(bool keeps_owners, absl::FunctionRef<void(Thread&, const Frame&)> cut_off);

 private:
  Thread* look_up(std::uint32_t tid);
  Thread& add(std::uint32_t tid);
  void announce(Thread& thread);
  void forget(Thread& thread);
  void time_frame(Thread& thread, const Frame& frame);

  Encoder& log_;
  Objects& objects_;
  const ConverterOptions& options_;
  absl::node_hash_map<std::uint32_t, Thread> threads_;
  Thread* last_found_ = nullptr;
};

}  // namespace iopro::bpf
