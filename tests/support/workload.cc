#include "tests/support/workload.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>

#include "tests/support/script.h"

namespace iopro::test {
namespace {

constexpr std::uint32_t kDisk = 259U << 20;
constexpr std::uint32_t kMount = 1;
constexpr std::uint32_t kRootName = 1;
constexpr std::uint32_t kFilesPerFolder = 1000;
constexpr std::uint32_t kBlock = 4096;
constexpr std::uint64_t kBlockSectors = kBlock / kSectorBytes;
constexpr std::uint64_t kFileBlocks = 1024;
constexpr std::uint64_t kJournalSector = 1 << 16;
constexpr std::uint64_t kJournalBlocks = 1 << 15;
constexpr std::uint64_t kMetadataSector = 1 << 20;
constexpr std::uint64_t kMetadataRegion = 1 << 24;
constexpr std::uint64_t kDataSector = 1 << 28;
constexpr std::uint32_t kFirstTid = 1000;
constexpr std::int64_t kOperationsPerFlush = 256;
constexpr std::uint32_t kCommitsPerCheckpoint = 32;

enum Syscall : std::uint16_t {
  kClose = 3,
  kPread = 17,
  kPwrite = 18,
  kFsync = 74,
  kRename = 82,
  kUnlink = 87,
  kOpenat = 257,
  kFstatat = 262,
};

class Generator {
 public:
  Generator(const Workload& workload, LogBuilder& log)
      : workload_(workload),
        log_(log),
        player_(log, workload.seed, workload.layout_seed),
        random_(workload.seed),
        names_(workload.files),
        folders_(workload.files / kFilesPerFolder + 1),
        next_inode_(workload.files + 1) {}

  WorkloadTotals run();

 private:
  using Block = std::pair<std::uint32_t, std::uint64_t>;  // an inode and an offset

  void announce_machine();
  void announce_thread(std::uint32_t tid, unsigned flags, std::string_view comm);
  std::uint32_t announce_name(std::uint32_t tid, std::uint32_t parent, std::string_view text);
  std::uint32_t folder_of(std::uint32_t tid, std::uint32_t file);
  iopro_subject pick_file(const Script& script);
  std::uint64_t pick_offset() { return random_() % kFileBlocks * kBlock; }

  void operate(Script& script, WorkloadKind kind);
  void direct_read(Script& script);
  void cached_read(Script& script);
  iopro_subject buffered_write(Script& script);
  void begin_fsync(Script& script, iopro_subject file);
  void churn_metadata(Script& script);
  void flush_all();
  void commit();
  void checkpoint();

  void io_call(Script& script, Syscall type, iopro_op op, iopro_subject file, std::uint64_t offset);
  void open_call(Script& script, Syscall type, iopro_op op, iopro_subject file);
  static void close_call(Script& script, int result);
  void change(Script& script, iopro_detail detail, std::uint64_t block);
  std::uint32_t write_block(Script& script, Block block);
  void submit(Script& script, std::uint32_t id, std::uint64_t sector, std::uint32_t size,
              std::uint32_t opf, unsigned flags = 0);
  void issue(Script& script, std::uint32_t id);
  static void complete(Script& script, std::uint32_t id);
  void write_journal(std::uint32_t id, std::uint32_t blocks, std::uint32_t opf);

  const Workload& workload_;
  LogBuilder& log_;
  Player player_;
  std::minstd_rand random_;
  WorkloadTotals totals_;
  std::vector<Script> threads_;
  std::vector<Script*> syncing_;
  Script journal_{200};
  Script flusher_{300};
  std::vector<std::uint32_t> names_;
  std::vector<std::uint32_t> folders_;
  std::uint32_t next_name_ = kRootName;
  std::uint32_t next_inode_;
  std::uint32_t next_id_ = 1;
  std::uint32_t transaction_ = 1;
  std::uint64_t journal_block_ = 0;
  std::set<Block> dirty_;
  std::map<std::uint64_t, iopro_detail> changed_;
  std::map<std::uint64_t, iopro_detail> committed_;
};

std::uint64_t sector_of(std::uint32_t inode, std::uint64_t offset) {
  return kDataSector + inode * kFileBlocks * kBlockSectors + offset / kSectorBytes;
}

iopro_inode inode_of(std::uint32_t id, std::uint32_t name, std::uint64_t size) {
  return {id, kDisk, id + 11ULL, size, 1, name, S_IFREG | 0644, 12, "ext4"};
}

WorkloadTotals Generator::run() {
  announce_machine();
  std::int64_t done = 0;
  std::int64_t flushed = 0;
  const auto more = [&] {
    return workload_.events > 0 ? log_.events() < workload_.events : done < workload_.operations;
  };
  while (more()) {
    for (Script& script : threads_) {
      if (!more()) break;
      const auto any = static_cast<WorkloadKind>(random_() % raw(WorkloadKind::mixed));
      operate(script, workload_.kind == WorkloadKind::mixed ? any : workload_.kind);
      ++done;
    }
    player_.play(threads_);
    if (!syncing_.empty()) commit();
    if (done - flushed >= kOperationsPerFlush || !more()) {
      flushed = done;
      flush_all();
      if (!changed_.empty()) commit();
    }
  }
  checkpoint();
  return totals_;
}

void Generator::announce_machine() {
  const std::uint64_t sectors = sector_of(workload_.files + 1, 0);
  player_.next(0).add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS,
                      iopro_device{.device = kDisk, .disk = kDisk, .sectors = sectors}, "nvme0n1");
  announce_name(0, 0, "/");
  player_.next(0).add(IOPRO_EV_MOUNT, 0, iopro_mount{kMount, 0, 0, kRootName});
  player_.next(0).add(IOPRO_EV_CGROUP, 0, iopro_cgroup{.id = 1}, "/");
  announce_thread(journal_.tid(), IOPRO_THREAD_KERNEL, "jbd2/nvme0n1-8");
  announce_thread(flusher_.tid(), IOPRO_THREAD_KERNEL, "kworker/u8:0");
  for (std::uint32_t index = 0; index < workload_.threads; ++index) {
    threads_.emplace_back(kFirstTid + index);
    announce_thread(kFirstTid + index, 0, fmt::format("worker{}", index));
  }
}

void Generator::announce_thread(std::uint32_t tid, unsigned flags, std::string_view comm) {
  iopro_thread thread{tid, tid, 1, tid, flags == 0 ? 1000U : 0U, kMount, kRootName, 1, tid};
  comm.copy(thread.comm, sizeof thread.comm - 1);
  player_.next(tid).add(IOPRO_EV_THREAD, flags, thread);
}

std::uint32_t Generator::announce_name(std::uint32_t tid, std::uint32_t parent,
                                       std::string_view text) {
  player_.next(tid).add(IOPRO_EV_NAME, 0, iopro_name{.id = next_name_, .parent = parent}, text);
  return next_name_++;
}

std::uint32_t Generator::folder_of(std::uint32_t tid, std::uint32_t file) {
  const std::uint32_t index = file / kFilesPerFolder;
  std::uint32_t& name = folders_[index];
  if (name == 0) name = announce_name(tid, kRootName, fmt::format("folder{}", index));
  return name;
}

// Each thread has files of its own, if their number divides evenly.
iopro_subject Generator::pick_file(const Script& script) {
  const std::uint32_t threads = workload_.threads;
  const auto turn = static_cast<std::uint32_t>(random_() % (workload_.files / threads + 1));
  const std::uint32_t file = (turn * threads + script.tid() - kFirstTid) % workload_.files;
  std::uint32_t& name = names_[file];
  if (name == 0) {
    const std::uint32_t folder = folder_of(script.tid(), file);
    name = announce_name(script.tid(), folder, fmt::format("file{}.dat", file));
    player_.next(script.tid())
        .add(IOPRO_EV_INODE, 0, inode_of(file + 1, name, kFileBlocks * kBlock));
  }
  return {kMount, name, file + 1};
}

void Generator::operate(Script& script, WorkloadKind kind) {
  switch (kind) {
    case WorkloadKind::direct_reads:
      return direct_read(script);
    case WorkloadKind::cached_reads:
      return cached_read(script);
    case WorkloadKind::fsyncs:
      return begin_fsync(script, buffered_write(script));
    case WorkloadKind::writeback:
      buffered_write(script);
      return;
    default:
      return churn_metadata(script);
  }
}

void Generator::io_call(Script& script, Syscall type, iopro_op op, iopro_subject file,
                        std::uint64_t offset) {
  script.add(IOPRO_EV_IO_CALL, op, iopro_io_call{0, type, 3, file, offset, kBlock});
  ++totals_.calls;
}

void Generator::open_call(Script& script, Syscall type, iopro_op op, iopro_subject file) {
  script.add(IOPRO_EV_CALL, 0,
             iopro_call{.type = type, .fd = type == kFsync || type == kClose ? 3 : IOPRO_NO_FD});
  script.add(IOPRO_EV_VFS, op, iopro_enter{file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE});
  script.add(IOPRO_EV_FS_SAME, op);
  ++totals_.calls;
}

void Generator::close_call(Script& script, int result) {
  script.add(IOPRO_EV_LEAVE, 2);
  script.add(IOPRO_EV_RETURN, 0, iopro_result{result});
}

void Generator::change(Script& script, iopro_detail detail, std::uint64_t block) {
  const std::uint64_t sector =
      kMetadataSector + detail * kMetadataRegion + block * kBlockSectors % kMetadataRegion;
  script.add(IOPRO_EV_CHANGE, detail, iopro_change{kDisk, sector, transaction_, 1});
  changed_[sector] = detail;
}

void Generator::submit(Script& script, std::uint32_t id, std::uint64_t sector, std::uint32_t size,
                       std::uint32_t opf, unsigned flags) {
  script.add(IOPRO_EV_BIO, flags, iopro_bio{id, kDisk, sector, size, opf});
  if ((opf & kReqPreflush) == 0) {
    script.add(IOPRO_EV_BIO_REQUEST, IOPRO_REQUEST_PLUGS, iopro_id{id});
    script.add(IOPRO_EV_UNPLUG, 0, iopro_id{1});
  } else {
    const std::uint32_t flush = next_id_++;
    script.add(IOPRO_EV_BIO_REQUEST, 0, iopro_id{id});
    script.add(IOPRO_EV_REQUEST, 0, iopro_request{flush, kDisk, 0, 0, kReqFlush | kReqPreflush});
    script.add(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{flush, id});
    issue(script, flush);
    script.add(IOPRO_EV_DONE, IOPRO_DONE(IOPRO_DRIVER_NVME, IOPRO_BY_INTERRUPT), iopro_id{flush});
    script.add(IOPRO_EV_REQUEST_END, 0, iopro_id{flush});
    ++totals_.flushes;
  }
  issue(script, id);
}

void Generator::issue(Script& script, std::uint32_t id) {
  script.add(IOPRO_EV_ISSUE, 0, iopro_id{id});
  script.add(IOPRO_EV_SEND, IOPRO_DRIVER_NVME, iopro_id{id});
  ++totals_.requests;
}

void Generator::complete(Script& script, std::uint32_t id) {
  script.add(IOPRO_EV_DONE, IOPRO_DONE(IOPRO_DRIVER_NVME, IOPRO_BY_INTERRUPT), iopro_id{id});
  script.add(IOPRO_EV_REQUEST_END, 0, iopro_id{id});
  script.add(IOPRO_EV_BIO_END, 0, iopro_id{id});
}

void Generator::direct_read(Script& script) {
  const iopro_subject file = pick_file(script);
  const std::uint64_t offset = pick_offset();
  const std::uint32_t id = next_id_++;
  io_call(script, kPread, IOPRO_OP_READ, file, offset);
  script.add(IOPRO_EV_FS_SAME, IOPRO_OP_DIRECT_READ);
  submit(script, id, sector_of(file.inode, offset), kBlock, kReqRead, IOPRO_BIO_NEXT_DIRECT);
  script.add(IOPRO_EV_WAIT_DIRECT);
  complete(script, id);
  script.add(IOPRO_EV_LEAVE, 1);
  close_call(script, kBlock);
  totals_.read += kBlock;
}

void Generator::cached_read(Script& script) {
  const iopro_subject file = pick_file(script);
  io_call(script, kPread, IOPRO_OP_READ, file, pick_offset());
  script.add(IOPRO_EV_FS_SAME, IOPRO_OP_READ);
  script.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_READ);
  script.add(IOPRO_EV_LEAVE_READ, 3, iopro_result{kBlock});
  script.add(IOPRO_EV_RETURN, 0, iopro_result{kBlock});
}

iopro_subject Generator::buffered_write(Script& script) {
  const iopro_subject file = pick_file(script);
  const std::uint64_t offset = pick_offset();
  io_call(script, kPwrite, IOPRO_OP_WRITE, file, offset);
  script.add(IOPRO_EV_FS_SAME, IOPRO_OP_WRITE);
  change(script, IOPRO_DETAIL_INODE_TABLE, file.inode / 16);
  script.add(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_WRITE);
  script.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{file.inode, offset, kBlock});
  script.add(IOPRO_EV_LEAVE, 1);
  close_call(script, kBlock);
  dirty_.emplace(file.inode, offset);
  return file;
}

std::uint32_t Generator::write_block(Script& script, Block block) {
  const auto [inode, offset] = block;
  const std::uint32_t id = next_id_++;
  script.add(IOPRO_EV_FS, IOPRO_OP_WRITEPAGES, iopro_enter{{0, 0, inode}, offset, kBlock});
  script.add(IOPRO_EV_WORK, IOPRO_WORK_ALLOCATE, iopro_range{inode, offset, kBlock});
  change(script, IOPRO_DETAIL_BITMAP, inode / 32);
  script.add(IOPRO_EV_LEAVE, 1);
  script.add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK, iopro_file_part{id, inode, offset, kBlock});
  submit(script, id, sector_of(inode, offset), kBlock, kReqWrite | kReqSync);
  script.add(IOPRO_EV_LEAVE, 1);
  totals_.data_written += kBlock;
  return id;
}

void Generator::begin_fsync(Script& script, iopro_subject file) {
  // Where threads share files, the write of another may not have been played yet.
  if (workload_.files % workload_.threads != 0) {
    player_.play(threads_);
  }
  open_call(script, kFsync, IOPRO_OP_FSYNC, file);
  for (auto block = dirty_.lower_bound({file.inode, 0});
       block != dirty_.end() && block->first == file.inode; block = dirty_.erase(block)) {
    const std::uint32_t id = write_block(script, *block);
    script.add(IOPRO_EV_WAIT, IOPRO_WAIT_FOLIO_WRITEBACK,
               iopro_range{file.inode, block->second, kBlock});
    complete(script, id);
    script.add(IOPRO_EV_LEAVE, 1);
  }
  script.add(IOPRO_EV_COMMIT_WANTED, 0, iopro_transaction{kDisk, transaction_});
  script.add(IOPRO_EV_WAIT, IOPRO_WAIT_COMMIT, iopro_range{kDisk, transaction_});
  syncing_.push_back(&script);
}

void Generator::churn_metadata(Script& script) {
  const iopro_subject neighbour = pick_file(script);
  const std::uint32_t folder = folder_of(script.tid(), neighbour.inode - 1);
  const std::uint32_t inode = next_inode_++;
  const std::uint32_t first = announce_name(script.tid(), folder, fmt::format("new{}.tmp", inode));
  const std::uint32_t second = announce_name(script.tid(), folder, fmt::format("new{}.o", inode));

  open_call(script, kFstatat, IOPRO_OP_STAT, neighbour);
  close_call(script, 0);

  open_call(script, kOpenat, IOPRO_OP_CREATE, {kMount, first, 0});
  change(script, IOPRO_DETAIL_INODE_TABLE, neighbour.inode / 16);
  change(script, IOPRO_DETAIL_DIRECTORY, folder);
  script.add(IOPRO_EV_INODE, 0, inode_of(inode, first, 0));
  script.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_CREATED, iopro_subject{kMount, first, inode});
  close_call(script, 3);

  open_call(script, kClose, IOPRO_OP_CLOSE, {kMount, first, inode});
  close_call(script, 0);

  open_call(script, kRename, IOPRO_OP_RENAME, {kMount, first, inode});
  script.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_OTHER, iopro_subject{kMount, second, 0});
  change(script, IOPRO_DETAIL_DIRECTORY, folder);
  close_call(script, 0);

  open_call(script, kUnlink, IOPRO_OP_UNLINK, {kMount, second, inode});
  change(script, IOPRO_DETAIL_DIRECTORY, folder);
  change(script, IOPRO_DETAIL_INODE_TABLE, neighbour.inode / 16);
  close_call(script, 0);
  script.add(IOPRO_EV_GONE, IOPRO_GONE_DELETED_INODE, iopro_id{inode});
  script.add(IOPRO_EV_GONE, IOPRO_GONE_NAME, iopro_id{first});
  script.add(IOPRO_EV_GONE, IOPRO_GONE_NAME, iopro_id{second});
}

void Generator::flush_all() {
  const std::uint32_t first = next_id_;
  for (const Block& block : std::exchange(dirty_, {})) write_block(flusher_, block);
  for (std::uint32_t id = first; id != next_id_; ++id) complete(flusher_, id);
  player_.play(flusher_);
}

void Generator::write_journal(std::uint32_t id, std::uint32_t blocks, std::uint32_t opf) {
  if (journal_block_ + blocks > kJournalBlocks) journal_block_ = 0;
  const std::uint64_t sector = kJournalSector + journal_block_ * kBlockSectors;
  journal_block_ += blocks;
  submit(journal_, id, sector, blocks * kBlock, kReqWrite | kReqSync | kReqMeta | opf);
  journal_.add(IOPRO_EV_WAIT, IOPRO_WAIT_BUFFER, iopro_range{kDisk, sector * kSectorBytes, kBlock});
  complete(journal_, id);
  journal_.add(IOPRO_EV_LEAVE, 1);
  totals_.journal_written += Bytes{blocks} * kBlock;
}

void Generator::commit() {
  const iopro_transaction transaction{kDisk, transaction_++};
  journal_.add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, transaction.transaction});
  std::uint32_t id = next_id_++;
  journal_.add(IOPRO_EV_JOURNAL_PART, IOPRO_DETAIL_DESCRIPTOR,
               iopro_journal_part{id, kBlock, transaction});
  for (const auto& [sector, detail] : changed_) {
    journal_.add(IOPRO_EV_JOURNAL_PART, IOPRO_DETAIL_NONE,
                 iopro_journal_part{id, kBlock, transaction, sector});
    committed_[sector] = detail;
  }
  write_journal(id, static_cast<std::uint32_t>(std::exchange(changed_, {}).size() + 1), 0);
  id = next_id_++;
  journal_.add(IOPRO_EV_JOURNAL_PART, IOPRO_DETAIL_COMMIT,
               iopro_journal_part{id, kBlock, transaction});
  write_journal(id, 1, kReqPreflush | kReqFua);
  journal_.add(IOPRO_EV_LEAVE, 1);
  player_.play(journal_);
  ++totals_.commits;

  for (Script* script : std::exchange(syncing_, {})) {
    script->add(IOPRO_EV_LEAVE, 1);
    close_call(*script, 0);
  }
  player_.play(threads_);
  if (transaction_ % kCommitsPerCheckpoint == 0) checkpoint();
}

void Generator::checkpoint() {
  if (committed_.empty()) return;
  journal_.add(IOPRO_EV_WORK, IOPRO_WORK_CHECKPOINT, iopro_range{kDisk});
  for (const auto& [sector, detail] : std::exchange(committed_, {})) {
    const std::uint32_t id = next_id_++;
    journal_.add(IOPRO_EV_META_PART, detail, iopro_meta_part{id, kBlock});
    submit(journal_, id, sector, kBlock, kReqWrite | kReqMeta);
    complete(journal_, id);
    totals_.metadata_written += kBlock;
  }
  journal_.add(IOPRO_EV_LEAVE, 1);
  player_.play(journal_);
}

}  // namespace

WorkloadTotals write_workload(const Workload& workload, LogBuilder& log) {
  return Generator(workload, log).run();
}

}  // namespace iopro::test
