#include "profiler-core/model/kinds.h"

#include <linux/iopro.h>

#include <initializer_list>

#include "profiler-core/model/units.h"

namespace iopro {
namespace {

template <typename Enum>
std::string_view pick(Enum value, std::initializer_list<std::string_view> words) {
  return raw(value) < words.size() ? std::data(words)[raw(value)] : "unknown";
}

}  // namespace

std::string_view name(Layer value) {
  return pick(value,
              {"syscall", "vfs", "fs", "cache", "journal", "block", "driver", "device", "wake"});
}

std::string_view name(OpType value) {
#define IOPRO_OP_WORD(constant, word) #word,
  return pick(value, {IOPRO_OPS(IOPRO_OP_WORD)});
}

std::string_view name(Detail value) {
#define IOPRO_DETAIL_WORD(constant, word) word,
  return pick(value, {IOPRO_DETAILS(IOPRO_DETAIL_WORD)});
}

std::string_view name(Driver value) {
  return pick(value, {"nvme", "scsi", "ufs", "mmc", "virtio", "null"});
}

std::string_view name(GapReason value) {
  return pick(value, {"damaged", "stopped", "full", "clock", "triggered", "renumbered", "skipped"});
}

std::string_view name(CacheType value) {
  return pick(value, {"hit", "miss", "readahead", "pending", "dirty", "writeback", "refault"});
}

std::string_view name(IoType value) {
  return pick(value, {"read", "write", "flush", "discard", "write-zeroes", "passthrough", "other"});
}

std::string_view name(DelayReason value) {
  return pick(value, {"queue", "commit", "lock", "throttle", "limit", "worker"});
}

std::string_view name(LinkKind value) {
  return pick(value, {"split", "clone", "remap", "loop", "extra"});
}

std::string_view name(Completion value) {
  return pick(value, {"interrupt", "polling", "inline", ""});
}

std::string_view name(CommitReason value) {
  return pick(value, {"sync", "forced", "timer", "fast", "background", "unknown"});
}

std::string_view name(IoClass value) {
  return pick(value, {"data", "metadata", "journal", "other"});
}

std::string_view name(Via value) {
  return pick(value, {"direct", "read", "readahead", "writeback", "mmap", "commit", "checkpoint",
                      "kernel", "gc", "balance", "scrub", "defrag", "snapshot-cleaning", "recorder",
                      "before-recording", "unknown"});
}

std::string_view name(WaitKind value) {
  return pick(value, {"folio-lock",
                      "folio-writeback",
                      "buffer",
                      "commit",
                      "fast-commit",
                      "transaction",
                      "journal-space",
                      "inode-lock",
                      "direct-drain",
                      "throttle",
                      "flusher",
                      "tag",
                      "qos",
                      "frozen-queue",
                      "bio",
                      "request",
                      "log-force",
                      "checkpoint",
                      "gc",
                      "flush",
                      "daemon",
                      "frozen-fs",
                      "idle",
                      "direct",
                      "async",
                      "submitted"});
}

std::string flag_names(IoFlags flags) {
  std::string text;
  unsigned bit = 1;
  for (const char* word :
       {"sync", "meta", "fua", "preflush", "readahead", "polled", "priority", "swap"}) {
    if ((flags & bit) != 0) {
      text += text.empty() ? "" : ",";
      text += word;
    }
    bit <<= 1;
  }
  return text;
}

}  // namespace iopro
