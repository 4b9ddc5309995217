// What linking yields: plain values that refer to each other, and to the Catalog, by ID.
// An unfinished row has `end` == kNone.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "profiler-core/model/kinds.h"
#include "profiler-core/model/units.h"

namespace iopro {

// Where a call's time went. The layers add up to its duration, and the other three overlap them.
struct Latency {
  std::array<Nanos, kLayers> layers{};
  Nanos flush = 0;    // waiting for cache flushes
  Nanos others = 0;   // waiting for other processes' I/O
  Nanos storage = 0;  // on recorded storage, which is what makes a call slow
};

// A system call, a page fault, or one AIO or io_uring operation.
struct Call {
  CallId id{};
  Nanos start = 0;
  Nanos end = kNone;
  TextId type{};
  ActorId actor{};
  Target target;
  PathId other_path{};
  FileId other_file{};  // where a copy went, or what had the new name of a rename
  std::int32_t fd = -1;
  Bytes offset = kNone;
  Bytes size = kNone;
  std::int64_t result = 0;  // only with an end
  bool asynchronous = false;
  bool fired_trigger = false;
  // It fired the trigger, but the ring has overwritten its start. The row then comes from the
  // summary that the kernel wrote at the call's end, and has no operations.
  bool restated = false;
  Bytes bytes_read = 0;  // what the program really got or gave, whatever the call's type
  Bytes bytes_written = 0;
  Latency latency;  // only with an end
  StackId stack{};  // of the user code that made it, if stacks were recorded
};

// An operation of the VFS or of a file system.
struct Op {
  OpId id{};
  CallId call{};
  OpId vfs{};  // of a file system's operation: the VFS operation around it
  Nanos start = 0;
  Nanos end = kNone;
  OpType type{};
  ActorId actor{};
  Target target;
  Bytes offset = kNone;
  Bytes size = kNone;
  Bytes address = kNone;  // of a DAX operation: in physical memory
};

struct CacheOp {
  OpId id{};
  CallId call{};  // of a writeback: the call that submitted it, if any
  Nanos start = 0;
  Nanos end = kNone;
  CacheType type{};
  ActorId actor{};
  Target target;
  Bytes offset = 0;
  Bytes size = 0;
  Bytes used = kNone;  // of a readahead: how much was read later
  bool by_fault = false;
};

// Bytes that a FUSE daemon's call moved on behalf of a client. The client's own call has them too.
struct Service {
  CallId call{};
  ActorId daemon{};
  CallId client_call{};
  ActorId client{};
  Bytes bytes_read = 0;
  Bytes bytes_written = 0;
};

// What a bio, request or command asks of a disk.
struct Extent {
  IoType type{};
  IoFlags flags = 0;
  DeviceId device{};  // the whole disk
  Sector lba = Sector::none;
  Bytes size = 0;
};

struct Bio {
  BioId id{};
  Nanos start = 0;
  Nanos end = kNone;
  Extent extent;
  DeviceId volume{};
  DeviceId sender{};  // the stacked device that sent it down, if any
  Sector volume_lba = Sector::none;
  std::int32_t error = 0;  // a positive errno
  ActorId submitter{};
  bool is_split = false;  // it was split off another bio on the same disk
  Bytes split_off = 0;    // how much was split off its own front

  // The part that was not split off.
  Extent rest() const {
    return {extent.type, extent.flags, extent.device, extent.lba + split_off,
            extent.size - split_off};
  }
};

struct BioLink {
  BioId parent{};
  BioId child{};
  LinkKind kind{};
};

struct Request {
  RequestId id{};
  Nanos queued = 0;  // the start of its earliest bio, or else `start`
  Nanos start = 0;
  Nanos inserted = kNone;
  Nanos issue = kNone;
  Nanos end = kNone;
  Extent extent;
  std::int32_t error = 0;
  std::int32_t queue_depth = 0;  // of the disk at the issue, with this one
  ActorId submitter{};           // of its first bio
};

struct RequestBio {
  BioId bio{};
  Bytes bytes = 0;
};

// One driver's handling of a request, whose extent it shares.
struct Command {
  CommandId id{};
  Nanos start = 0;
  Nanos device_start = kNone;
  Nanos device_end = kNone;
  Nanos end = kNone;
  Driver driver{};
  Completion completion = Completion::none;
  std::int32_t attempt = 1;
  std::int32_t queue_depth = 0;
  std::uint32_t status = 0;  // the driver's own code
};

// Who is charged for some bytes, what kind they are, and how they came about.
struct Charge {
  CallId call{};
  ActorId actor{};
  Target target;
  CommitId commit{};  // of the bytes that a commit writes
  IoClass io_class = IoClass::other;
  Detail detail{};
  Via via = Via::unknown;
  bool bystander = false;  // a flush served the call, which did not ask for it
  bool operator==(const Charge&) const = default;
};

// Some of the bytes of a request, or of a bio on a disk without requests, with their Charge.
struct Cause {
  RequestId request{};  // none on a leaf disk that has no requests
  BioId bio{};
  DeviceId device{};
  IoType type{};
  Bytes bytes = 0;
  Bytes file_offset = kNone;
  Charge charge;
};

// A call's waits never overlap. One that covered several requests is cut at each one's end.
struct Wait {
  CallId call{};
  Nanos start = 0;
  Nanos end = kNone;
  WaitKind kind{};
  RequestId request{};
  CommitId commit{};
};

// A stretch of a call's time that went to one layer. A call's phases come in order, and together
// cover the whole call.
struct Phase {
  CallId call{};
  Nanos start = 0;
  Nanos end = 0;
  Layer layer{};
  bool waiting = false;
  bool flush = false;
  Nanos others = 0;  // the part of it that was other processes' I/O
  RequestId request{};
};

// Time for which a call was held up, and who was in its way. A call has one row for each reason,
// culprit and file, and they add up to no more than its duration.
struct Delay {
  CallId call{};
  ActorId victim{};  // the call's thread
  Nanos time = 0;
  DelayReason reason{};
  // The culprit, which may be the call's own process. It has no actor where none is known. For the
  // reasons `queue` and `commit`, the class and `via` say what the culprit's bytes were.
  Charge culprit;
  IoType type = IoType::other;  // of those bytes
  TextId cgroup{};              // the culprit's, or the one whose limit held the call back
  // From the call's own row, which comes after its delays, so that nobody need hold them back.
  Nanos call_end = kNone;
  Target call_target;
  PathId call_other_path{};
};

struct Commit {
  CommitId id{};
  DeviceId device{};  // the file system's volume
  std::uint32_t transaction = 0;
  Nanos start = kNone;  // none if it was under way before, or never began
  Nanos end = kNone;
  CommitReason reason = CommitReason::unknown;
  CallId trigger{};
  Bytes bytes = 0;

  // A transaction that was still being filled at the end of the trace has not.
  bool has_begun() const { return start != kNone || end != kNone; }
};

namespace blktrace {
struct Record;
}

// One step of the block layer, as blktrace would report it.
struct BlockAction {
  Nanos time = 0;
  std::uint32_t cpu = 0;
  ActorId actor{};
  char action = 0;  // blkparse's letter
  Extent extent;
  std::int32_t error = 0;
  BioId bio{};
  RequestId request{};
  DeviceId from_device{};  // of a remap
  std::int64_t value = 0;  // a remap's old sector, a split's second sector, an unplug's count
  const blktrace::Record* record = nullptr;  // if it was read from one; lasts only for the call
};

struct Fingerprint {
  RequestId request{};
  DeviceId device{};
  Sector lba{};
  std::array<std::uint8_t, 16> md5{};
};

struct Mark {
  Nanos time = 0;
  ActorId actor{};
  std::string text;
};

// A span in which events are missing. No link crosses it, unless it lacks only ends.
struct Gap {
  Nanos start = 0;
  Nanos end = kNone;
  GapReason reason{};
  std::int64_t lost = kNone;

  // Of bios or requests, so dirty data keeps its owners.
  bool lacks_only_ends() const { return reason == GapReason::skipped && end == start; }
};

}  // namespace iopro
