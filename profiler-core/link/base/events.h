// The log's events in typed form. The log packs many meanings into a few structures: the fields of
// an iopro_range may be bytes, an inode, a transaction or a flag. This file alone knows which, and
// the rest of the linker reads named fields. Announcements, whose structures have named fields
// already, are read by the classes that keep them.
//
// A value from a newer kernel may lie outside any of the enums here, so every switch has a default.
#pragma once

#include <array>
#include <variant>

#include "profiler-core/link/base/keys.h"
#include "profiler-core/link/base/range.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

// The key of an event whose payload is nothing else.
template <typename Key>
Key key_of(const Event& event) {
  return Key{event.as<iopro_id>().id};
}

inline FileKey file_key(const iopro_subject& subject) {
  return {MountKey{subject.mount}, NameKey{subject.name}, InodeKey{subject.inode}};
}

// ---- Calls and operations ----

struct CallEvent {
  std::uint64_t age_ticks = 0;  // how long before the event the call began
  std::uint32_t type = 0;
  std::int32_t fd = -1;
  AsyncKey async{};

  static CallEvent decode(const iopro_call& call) {
    return {call.age, call.type, call.fd, AsyncKey{call.async_id}};
  }
};

// The start of a VFS, file system or page cache operation.
struct OperationEvent {
  FileKey file;
  Bytes offset = kNone;
  Bytes size = kNone;

  static OperationEvent decode(const iopro_enter& enter) {
    return {file_key(enter.subject), or_none(enter.offset), or_none(enter.size)};
  }
};

enum class SubjectRole : std::uint8_t {
  file = IOPRO_SUBJECT_FILE,
  other = IOPRO_SUBJECT_OTHER,
  created = IOPRO_SUBJECT_CREATED,
  operation = IOPRO_SUBJECT_OPERATION,
  exchanged = IOPRO_SUBJECT_EXCHANGED,
};

// ---- The page cache ----

enum class DirtyReason : std::uint8_t {
  copy = IOPRO_DIRTY_COPY,
  fault = IOPRO_DIRTY_FAULT,
  other = IOPRO_DIRTY_OTHER,
  rewrite = IOPRO_DIRTY_REWRITE,
};

struct DirtyEvent {
  DirtyReason reason{};
  InodeKey inode{};
  Range range;

  static DirtyEvent decode(const Event& event) {
    constexpr std::uint64_t kMaxSize = 1ULL << 32;
    const auto raw = event.as<iopro_range>();
    return {DirtyReason{event.arg}, InodeKey{raw.object},
            Range::of(raw.offset, std::min<std::uint64_t>(raw.size, kMaxSize))};
  }
};

// A truncation or a hole removes these pages from the cache.
struct DropEvent {
  InodeKey inode{};
  Range range;

  static DropEvent decode(const Event& event) {
    const auto raw = event.as<iopro_range>();
    return {InodeKey{raw.object}, Range::of(raw.offset, raw.size)};
  }
};

// ---- Metadata and journals. A journal is named by its file system's device. ----

struct TransactionKey {
  DeviceKey journal{};
  Sequence number{};

  static TransactionKey decode(const iopro_transaction& raw) {
    return {DeviceKey{raw.journal}, Sequence{raw.transaction}};
  }
};

// A metadata block was changed, or freed.
struct BlockChangeEvent {
  TransactionKey transaction;  // its `journal` is also the block's device
  Sector sector{};
  Detail detail{};
  bool journalled = false;

  static BlockChangeEvent decode(const Event& event) {
    const auto raw = event.as<iopro_change>();
    return {{DeviceKey{raw.device}, Sequence{raw.transaction}},
            bounded_sector(raw.sector),
            Detail{event.arg},
            raw.journalled != 0};
  }
};

struct CommitWantedEvent {
  TransactionKey transaction;
  bool overdue = false;  // it is so old that the timer would have committed it anyway

  static CommitWantedEvent decode(const Event& event) {
    return {TransactionKey::decode(event.as<iopro_transaction>()), event.arg != 0};
  }
};

enum class ItemAction : std::uint8_t {
  changed = IOPRO_ITEM_CHANGED,
  noted = IOPRO_ITEM_NOTED,
  forgotten = IOPRO_ITEM_FORGOTTEN,
  joined = IOPRO_ITEM_JOINED,
  filled = IOPRO_ITEM_FILLED,
  committed = IOPRO_ITEM_COMMITTED,
  flushing = IOPRO_ITEM_FLUSHING,
  tree_changed = IOPRO_ITEM_TREE_CHANGED,
  log_changed = IOPRO_ITEM_LOG_CHANGED,
  tree_cleared = IOPRO_ITEM_TREE_CLEARED,
};

inline ItemKey item_key(const iopro_item& item) {
  return {DeviceKey{item.device}, InodeKey{item.inode}, item.number};
}

struct ItemEvent {
  ItemAction action{};
  ItemKey item;
  Sequence checkpoint{};  // of a change, and of `joined` and `committed`
  Bytes bytes = 0;        // of `filled`

  static ItemEvent decode(const Event& event) {
    const auto raw = event.as<iopro_item>();
    ItemEvent decoded{ItemAction{event.arg}, item_key(raw)};
    if (decoded.action == ItemAction::filled) {
      decoded.bytes = raw.value;
    } else {
      decoded.checkpoint = Sequence{raw.value};
    }
    return decoded;
  }
};

// ---- Work that a thread does on behalf of others ----

namespace work {

// A kind that only a newer kernel knows.
struct Unknown {};
// The thread takes up an asynchronous call again.
struct ResumeCall {
  AsyncKey call;
};
// Writeback gives blocks to dirty data. If they are `unwritten`, a Convert follows the write.
struct Allocate {
  InodeKey inode;
  Range range;
  bool unwritten;
};
// Unwritten extents are marked as written.
struct Convert {
  InodeKey inode;
  Range range;
};
// Dirty data leaves the cache in another form: inline in its inode, compressed, or to FUSE.
struct Repack {
  InodeKey inode;
  Range range;
};
// A loop device carries out a request, at `range` of its backing file.
struct LoopRequest {
  RequestKey request;
  Range range;
};
// The kernel's own work: reclaim, a RAID resync, or the lazy initialisation of `detail`.
struct Kernel {
  Detail detail;
};
// Work for those who changed an item. With `keeps_owners`, the item is still to be written.
struct Item {
  ItemKey item;
  bool keeps_owners;
};
struct Jbd2Commit {
  TransactionKey transaction;
};
struct Jbd2FastCommit {
  TransactionKey transaction;
};
struct Jbd2Checkpoint {
  DeviceKey journal;
};
struct XfsLogPush {
  TransactionKey checkpoint;
};
struct F2fsCheckpoint {
  DeviceKey device;
  Sequence version;
};
struct F2fsGc {
  DeviceKey device;
};
struct F2fsMergedFlush {
  DeviceKey device;
};
struct BtrfsCommit {
  TransactionKey transaction;
};
struct BtrfsLogSync {
  DeviceKey device;
};
// A balance, a scrub, defragmentation or the cleaning of a deleted snapshot.
struct BtrfsUpkeep {
  Via via;
};
// A thin pool or a snapshot finds a place for these bytes of a bio.
struct MapBio {
  BioKey bio;
  Sector sector;
  Bytes size;
};
// dm-kcopyd reads or writes `device`.
struct Copy {
  CopyKey copy;
  DeviceKey device;
};
struct CommitMappings {
  DeviceKey device;
};
struct MapperMetadata {
  DeviceKey device;
  Detail detail;
};

}  // namespace work

using WorkEvent =
    std::variant<work::Unknown, work::ResumeCall, work::Allocate, work::Convert, work::Repack,
                 work::LoopRequest, work::Kernel, work::Item, work::Jbd2Commit,
                 work::Jbd2FastCommit, work::Jbd2Checkpoint, work::XfsLogPush, work::F2fsCheckpoint,
                 work::F2fsGc, work::F2fsMergedFlush, work::BtrfsCommit, work::BtrfsLogSync,
                 work::BtrfsUpkeep, work::MapBio, work::Copy, work::CommitMappings,
                 work::MapperMetadata>;

inline WorkEvent decode_work(const Event& event) {
  const auto raw = event.as<iopro_range>();
  const InodeKey inode{raw.object};
  const DeviceKey device{raw.object};
  const Range range = Range::of(raw.offset, raw.size);
  const TransactionKey transaction{device, static_cast<Sequence>(raw.offset)};
  switch (event.arg) {
    case IOPRO_WORK_CALL:
      return work::ResumeCall{AsyncKey{raw.object}};
    case IOPRO_WORK_ALLOCATE:
    case IOPRO_WORK_ALLOCATE_UNWRITTEN:
      return work::Allocate{inode, range, event.arg == IOPRO_WORK_ALLOCATE_UNWRITTEN};
    case IOPRO_WORK_CONVERT:
      return work::Convert{inode, range};
    case IOPRO_WORK_REPACK:
      return work::Repack{inode, range};
    case IOPRO_WORK_REQUEST:
      return work::LoopRequest{RequestKey{raw.object}, range};
    case IOPRO_WORK_KERNEL:
      return work::Kernel{static_cast<Detail>(raw.object)};
    case IOPRO_WORK_ITEM:
    case IOPRO_WORK_ITEM_AHEAD:
      return work::Item{{device, static_cast<InodeKey>(raw.size), raw.offset},
                        event.arg == IOPRO_WORK_ITEM_AHEAD};
    case IOPRO_WORK_COMMIT:
      return work::Jbd2Commit{transaction};
    case IOPRO_WORK_FAST_COMMIT:
      return work::Jbd2FastCommit{transaction};
    case IOPRO_WORK_CHECKPOINT:
      return work::Jbd2Checkpoint{device};
    case IOPRO_WORK_LOG:
      return work::XfsLogPush{transaction};
    case IOPRO_WORK_WHOLE_CHECKPOINT:
      return work::F2fsCheckpoint{device, transaction.number};
    case IOPRO_WORK_COLLECT:
      return work::F2fsGc{device};
    case IOPRO_WORK_FLUSH:
      return work::F2fsMergedFlush{device};
    case IOPRO_WORK_TREE_COMMIT:
      return work::BtrfsCommit{transaction};
    case IOPRO_WORK_LOG_SYNC:
      return work::BtrfsLogSync{device};
    case IOPRO_WORK_UPKEEP: {
      constexpr std::array kVias{Via::balance, Via::scrub, Via::defrag, Via::snapshot_cleaning};
      return work::BtrfsUpkeep{raw.offset < kVias.size() ? kVias.at(raw.offset) : Via::unknown};
    }
    case IOPRO_WORK_MAP_BIO:
      return work::MapBio{BioKey{raw.object}, bounded_sector(raw.offset),
                          static_cast<std::uint32_t>(raw.size)};
    case IOPRO_WORK_COPY:
      return work::Copy{CopyKey{raw.object}, static_cast<DeviceKey>(raw.offset)};
    case IOPRO_WORK_COMMIT_MAPPINGS:
      return work::CommitMappings{device};
    case IOPRO_WORK_DM_METADATA:
      return work::MapperMetadata{device, static_cast<Detail>(raw.offset)};
    default:
      return work::Unknown{};
  }
}

// ---- Waits ----

// A thread blocks. Each kind fills in only the fields that name what it waits for.
struct WaitEvent {
  WaitKind kind{};
  InodeKey inode{};
  DeviceKey device{};            // a volume, a disk or a journal
  Range range;                   // of the inode or the volume
  Sequence commit{};             // for a wait on checkpoints, the last one that it covers
  bool requests_commit = false;  // false if the commit is merely in the thread's way
  BioKey bio{};
  RequestKey request{};
  FuseKey fuse_request{};

  static WaitEvent decode(const Event& event) {
    const auto raw = event.as<iopro_range>();
    WaitEvent wait{wait_kind(event.arg)};
    switch (wait.kind) {
      case WaitKind::folio_lock:
      case WaitKind::folio_writeback:
        wait.range = Range::of(raw.offset, raw.size);
        [[fallthrough]];
      case WaitKind::inode_lock:
      case WaitKind::direct_drain:
        wait.inode = InodeKey{raw.object};
        break;
      case WaitKind::buffer:
        wait.device = DeviceKey{raw.object};
        wait.range = Range::of(raw.offset, raw.size);
        break;
      case WaitKind::commit:
      case WaitKind::fast_commit:
      case WaitKind::transaction:
        wait.device = DeviceKey{raw.object};
        wait.commit = static_cast<Sequence>(raw.offset);
        wait.requests_commit = wait.kind != WaitKind::transaction;
        break;
      case WaitKind::log_force:
      case WaitKind::checkpoint:
        wait.device = DeviceKey{raw.object};
        wait.commit = static_cast<Sequence>(raw.offset);
        wait.requests_commit = raw.size != 0;
        break;
      case WaitKind::journal_space:
      case WaitKind::gc:
      case WaitKind::flush:
      case WaitKind::flusher:
      case WaitKind::tag:
      case WaitKind::frozen_queue:
      case WaitKind::frozen_fs:
        wait.device = DeviceKey{raw.object};
        break;
      case WaitKind::bio:
        wait.bio = BioKey{raw.object};
        break;
      case WaitKind::request:
        wait.request = RequestKey{raw.object};
        break;
      case WaitKind::daemon:
        wait.fuse_request = FuseKey{raw.object};
        break;
      default:
        break;
    }
    return wait;
  }
};

// ---- The parts of a bio, which whoever fills it declares in order before submitting it ----

enum class FilePartKind : std::uint8_t {
  direct = IOPRO_PART_DIRECT,
  read = IOPRO_PART_READ,
  writeback = IOPRO_PART_WRITEBACK,
  zeros = IOPRO_PART_ZEROS,
  swap = IOPRO_PART_SWAP,
  moved = IOPRO_PART_MOVED,
};

struct FilePart {
  BioKey bio{};
  FilePartKind kind{};
  InodeKey inode{};
  Range range;

  static FilePart decode(const Event& event) {
    const auto raw = event.as<iopro_file_part>();
    return {BioKey{raw.bio}, FilePartKind{event.arg}, InodeKey{raw.inode},
            Range::of(raw.offset, raw.size)};
  }
};

// File data that takes up only `packed` bytes of the bio, as it is compressed.
struct PackedPart {
  FilePart data;
  Bytes packed = 0;

  static PackedPart decode(const Event& event) {
    return {FilePart::decode(event), event.as<iopro_packed_part>().packed};
  }
};

// A metadata block in its own place on the disk, which is wherever the bio goes.
struct MetadataPart {
  BioKey bio{};
  Detail detail{};
  Bytes size = 0;

  static MetadataPart decode(const Event& event) {
    const auto raw = event.as<iopro_meta_part>();
    return {BioKey{raw.bio}, Detail{event.arg}, raw.size};
  }
};

// A block of jbd2's journal. With no `detail`, it is the copy of the metadata block at `home`.
struct JournalPart {
  BioKey bio{};
  Detail detail{};
  Bytes size = 0;
  TransactionKey transaction;
  Sector home{};

  static JournalPart decode(const Event& event) {
    const auto raw = event.as<iopro_journal_part>();
    return {BioKey{raw.bio}, Detail{event.arg}, raw.size, TransactionKey::decode(raw.of),
            bounded_sector(raw.home_sector)};
  }
};

enum class ItemUse : std::uint32_t {
  read = IOPRO_USE_READ,
  readahead = IOPRO_USE_READAHEAD,
  write = IOPRO_USE_WRITE,
  write_home = IOPRO_USE_WRITE_HOME,
  write_shared = IOPRO_USE_WRITE_SHARED,
  write_log = IOPRO_USE_WRITE_LOG,
  write_unlogged = IOPRO_USE_WRITE_UNLOGGED,
  write_tree = IOPRO_USE_WRITE_TREE,
  write_superblock = IOPRO_USE_WRITE_SUPERBLOCK,
};

struct ItemPart {
  BioKey bio{};
  Detail detail{};
  Bytes size = 0;
  ItemKey item;
  ItemUse use{};

  static ItemPart decode(const Event& event) {
    const auto raw = event.as<iopro_item_part>();
    return {BioKey{raw.bio}, Detail{event.arg}, raw.size, item_key(raw.item),
            ItemUse{raw.item.value}};
  }
};

// ---- Bios and requests ----

// One pass of a bio through submit_bio_noacct().
struct BioEvent {
  BioKey bio{};
  DeviceKey device{};
  Sector sector{};
  Bytes size = 0;
  std::uint32_t opf = 0;
  bool continues_direct_io = false;  // it holds the next bytes of the thread's operation
  bool remapped = false;             // `sector` counts from the disk's start, not the partition's

  static BioEvent decode(const Event& event) {
    const auto raw = event.as<iopro_bio>();
    return {BioKey{raw.id},
            DeviceKey{raw.device},
            bounded_sector(raw.sector),
            raw.size,
            raw.opf,
            (event.arg & IOPRO_BIO_NEXT_DIRECT) != 0,
            (event.arg & IOPRO_BIO_REMAPPED) != 0};
  }
};

// A cgroup's limit holds the bio back.
struct LimitedEvent {
  BioKey bio{};
  std::uint64_t cgroup = 0;

  static LimitedEvent decode(const Event& event) {
    const auto raw = event.as<iopro_limited>();
    return {BioKey{raw.bio}, raw.cgroup};
  }
};

struct BioLinkEvent {
  enum class Kind : std::uint8_t {
    split = IOPRO_LINK_SPLIT,
    clone = IOPRO_LINK_CLONE,
    stripe = IOPRO_LINK_STRIPE,
    stripe_missing = IOPRO_LINK_STRIPE_MISSING,
  };

  Kind kind{};
  BioKey child{};
  BioKey parent{};
  Bytes split_bytes = 0;  // taken from the parent's front
  Sector clone_sector{};  // where on the parent's disk the clone's bytes, or the block, begin

  static BioLinkEvent decode(const Event& event) {
    const auto raw = event.as<iopro_bio_link>();
    return {Kind{event.arg}, BioKey{raw.child}, BioKey{raw.parent}, bounded(raw.at),
            bounded_sector(raw.at)};
  }
};

// A bio that is about to be submitted is a block of a RAID 4, 5 or 6 stripe.
struct StripeEvent {
  BioKey bio{};
  bool is_parity = false;
  Sector sector{};  // of a data block, in the array
  Detail sync{};

  static StripeEvent decode(const Event& event) {
    const auto raw = event.as<iopro_stripe>();
    return {BioKey{raw.bio}, event.arg == IOPRO_STRIPE_PARITY, bounded_sector(raw.sector),
            static_cast<Detail>(raw.sync)};
  }
};

struct CopyEvent {
  enum class Step : std::uint8_t {
    begun = IOPRO_COPY_BEGUN,
    zeroing_begun = IOPRO_COPY_ZEROING_BEGUN,
    ended = IOPRO_COPY_ENDED,
  };

  Step step{};
  CopyKey copy{};

  static CopyEvent decode(const Event& event) { return {Step{event.arg}, key_of<CopyKey>(event)}; }
};

struct MappingEvent {
  enum class Step : std::uint8_t {
    begun = IOPRO_MAPPING_BEGUN,
    added = IOPRO_MAPPING_ADDED,
    awaited = IOPRO_MAPPING_AWAITED,
    flush = IOPRO_MAPPING_FLUSH,
  };

  Step step{};
  DeviceKey device{};  // which holds the mappings
  std::uint64_t block = 0;

  static MappingEvent decode(const Event& event) {
    const auto raw = event.as<iopro_mapping>();
    return {Step{event.arg}, DeviceKey{raw.device}, raw.block};
  }
};

// A request that is not made from a recorded bio: a queue's flush, a passthrough command, a clone.
struct RequestEvent {
  RequestKey request{};
  DeviceKey disk{};
  Sector sector{};
  Bytes size = 0;
  std::uint32_t opf = 0;
  RequestKey cloned_from{};

  static RequestEvent decode(const Event& event) {
    const auto raw = event.as<iopro_request>();
    return {
        RequestKey{raw.id},    DeviceKey{raw.disk}, bounded_sector(raw.sector), raw.size, raw.opf,
        RequestKey{raw.origin}};
  }
};

// Something is merged into a request.
struct MergeEvent {
  enum class Kind : std::uint8_t {
    back = IOPRO_JOIN_BACK,
    front = IOPRO_JOIN_FRONT,
    request = IOPRO_JOIN_REQUEST,
    flush = IOPRO_JOIN_FLUSH,
    unseen = IOPRO_JOIN_UNSEEN,
  };

  Kind kind{};
  RequestKey into{};
  BioKey bio{};          // of `back` and `front`
  RequestKey request{};  // of `request` and `flush`
  Bytes bytes = 0;       // of `unseen`

  static MergeEvent decode(const Event& event) {
    const auto [into, merged] = event.as<iopro_pair>();
    return {Kind{event.arg}, RequestKey{into}, BioKey{merged}, RequestKey{merged}, merged};
  }
};

// A driver has seen a request's command finish.
struct DoneEvent {
  RequestKey request{};
  Driver driver{};
  Completion completion{};  // `none` leaves it to the driver beneath

  static DoneEvent decode(const Event& event) {
    static_assert(raw(Completion::none) == IOPRO_BY_LOWER_DRIVER);
    return {key_of<RequestKey>(event), static_cast<Driver>(event.arg >> 2),
            static_cast<Completion>(event.arg & 3U)};
  }
};

}  // namespace iopro::link
