// The closed lists of the model, and the word that users see for each entry.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace iopro {

// From the top of the stack down. `wake` is the time from the end of a wait's cause until the
// thread runs again.
enum class Layer : std::uint8_t { syscall, vfs, fs, cache, journal, block, driver, device, wake };
inline constexpr int kLayers = 9;

// These four hold the log format's iopro_op, iopro_detail, iopro_driver and iopro_gap_reason.
enum class OpType : std::uint8_t {};
enum class Detail : std::uint8_t { none };
enum class Driver : std::uint8_t {};
enum class GapReason : std::uint8_t {
  damaged,
  stopped,
  full,
  clock,
  triggered,
  renumbered,
  skipped
};

// `pending` is a read of pages that an earlier call had already asked the disk for.
enum class CacheType : std::uint8_t { hit, miss, readahead, pending, dirty, writeback, refault };
enum class IoType : std::uint8_t { read, write, flush, discard, write_zeroes, passthrough, other };

// As a disk's own counters have it, zeroing is writing.
constexpr bool is_write(IoType type) {
  return type == IoType::write || type == IoType::write_zeroes;
}
constexpr bool moves_bytes(IoType type) { return type == IoType::read || is_write(type); }

enum class LinkKind : std::uint8_t { split, clone, remap, loop, extra };
enum class Completion : std::uint8_t { interrupt, polling, in_line, none };
enum class CommitReason : std::uint8_t { sync, forced, timer, fast, background, unknown };
enum class IoClass : std::uint8_t { data, metadata, journal, other };

enum class Via : std::uint8_t {
  direct,
  read,
  readahead,
  writeback,
  mmap,
  commit,
  checkpoint,
  kernel,
  gc,
  balance,
  scrub,
  defrag,
  snapshot_cleaning,
  recorder,
  before_recording,
  unknown,
};

// Up to `idle`, in the order of the log format's iopro_wait.
enum class WaitKind : std::uint8_t {
  folio_lock,
  folio_writeback,
  buffer,
  commit,
  fast_commit,
  transaction,
  journal_space,
  inode_lock,
  direct_drain,
  throttle,
  flusher,
  tag,
  qos,
  frozen_queue,
  bio,
  request,
  log_force,
  checkpoint,
  gc,
  flush,
  daemon,
  frozen_fs,
  idle,
  direct,
  async,
  submitted,
  unknown,
};

// The kinds after `idle` have no number in the log, where theirs belong to a newer kernel.
constexpr WaitKind wait_kind(std::uint32_t logged) {
  return logged <= static_cast<std::uint32_t>(WaitKind::idle) ? static_cast<WaitKind>(logged)
                                                              : WaitKind::unknown;
}

// What a call was held up by. docs/database.md says who the culprit is for each.
enum class DelayReason : std::uint8_t { queue, commit, lock, throttle, limit, worker };

// What user stacks can be weighed by: disk bytes, or time on storage.
enum class StackMeasure : std::uint8_t { bytes, time };

// Bit N is the log format's iopro_op_flag N.
using IoFlags = std::uint8_t;
inline constexpr IoFlags kSync = 1;
inline constexpr IoFlags kMeta = 2;
inline constexpr IoFlags kFua = 4;
inline constexpr IoFlags kPreflush = 8;
inline constexpr IoFlags kReadahead = 16;
inline constexpr IoFlags kPolled = 32;
inline constexpr IoFlags kPriority = 64;
inline constexpr IoFlags kSwap = 128;

// The text is static. It is empty for `none`, and "unknown" for a value from a newer kernel.
std::string_view name(Layer value);
std::string_view name(OpType value);
std::string_view name(Detail value);
std::string_view name(Driver value);
std::string_view name(GapReason value);
std::string_view name(CacheType value);
std::string_view name(IoType value);
std::string_view name(LinkKind value);
std::string_view name(Completion value);
std::string_view name(CommitReason value);
std::string_view name(IoClass value);
std::string_view name(Via value);
std::string_view name(WaitKind value);
std::string_view name(DelayReason value);

// Such as "sync,fua".
std::string flag_names(IoFlags flags);

}  // namespace iopro
