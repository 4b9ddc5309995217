#include "tests/support/churn.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <random>
#include <set>

namespace iopro::test {
namespace {

constexpr std::uint32_t kDisk = 259U << 20, kBlock = 4096, kMount = 1, kRoot = 1, kSpool = 2;
constexpr std::uint32_t kFlusher = 30, kFirstPid = 1000, kPids = 30000;
constexpr std::uint32_t kFilesPerJob = 10, kJobsPerCommit = 50;
constexpr std::uint64_t kBlockSectors = kBlock / kSectorBytes, kInodesPerBlock = 16;
constexpr std::uint64_t kTableSector = 1 << 20, kDataSector = 1ULL << 32;

class Churn {
 public:
  Churn(std::uint32_t seed, LogBuilder& log) : log_(log), random_(seed) {}

  std::int64_t run(std::uint32_t jobs) {
    log_.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kDisk, kDisk}, "nvme0n1");
    log_.add(IOPRO_EV_NAME, 0, iopro_name{0, kRoot, 0}, "/");
    log_.add(IOPRO_EV_NAME, 0, iopro_name{0, kSpool, kRoot}, "spool");
    log_.add(IOPRO_EV_MOUNT, 0, iopro_mount{kMount, 0, 0, kRoot});
    log_.add(IOPRO_EV_THREAD, IOPRO_THREAD_KERNEL,
             iopro_thread{.tid = kFlusher, .pid = kFlusher, .comm = "kworker/u8:0"});
    for (std::uint32_t job = 1; job <= jobs; ++job) {
      run_job(job);
      if (job % kJobsPerCommit == 0 || job == jobs) settle();
    }
    return written_;
  }

 private:
  void run_job(std::uint32_t job) {
    const std::string name = fmt::format("job{}", job);
    const std::uint32_t pid = kFirstPid + job % kPids;
    iopro_thread thread{pid, pid, 1, pid, 1000, kMount, kRoot, 0, job};
    name.copy(thread.comm, sizeof thread.comm - 1);
    log_.add(IOPRO_EV_THREAD, 0, thread);
    folders_.push_back(++last_id_);
    log_.add(IOPRO_EV_NAME, 0, iopro_name{0, folders_.back(), kSpool}, name);
    for (std::uint32_t file = 0; file < kFilesPerJob; ++file) {
      log_.after(1000).thread(pid);
      make_file(std::to_string(file));
    }
    log_.add(IOPRO_EV_GONE, IOPRO_GONE_THREAD, iopro_id{pid});
  }

  // Its name and its inode have the same ID.
  void make_file(std::string_view name) {
    const std::uint32_t id = files_.emplace_back(++last_id_);
    const std::uint64_t table = kTableSector + id / kInodesPerBlock * kBlockSectors;
    log_.add(IOPRO_EV_NAME, 0, iopro_name{0, id, folders_.back()}, name);
    log_.add(IOPRO_EV_CALL, 0, iopro_call{.type = SYS_openat, .fd = IOPRO_NO_FD});
    log_.add(IOPRO_EV_VFS, IOPRO_OP_CREATE,
             iopro_enter{{kMount, id, 0}, IOPRO_NO_OFFSET, IOPRO_NO_SIZE});
    log_.add(IOPRO_EV_CHANGE, IOPRO_DETAIL_INODE_TABLE, iopro_change{kDisk, table, commit_, 1});
    changed_.insert(table);
    log_.add(IOPRO_EV_INODE, 0, iopro_inode{id, kDisk, id, 0, 1, id, S_IFREG | 0644, 12, "ext4"});
    log_.add(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_CREATED, iopro_subject{kMount, id, id});
    log_.add(IOPRO_EV_RETURN, 0, iopro_result{3});
    for (int write = 0; write < 2; ++write) {
      log_.add(IOPRO_EV_IO_CALL, IOPRO_OP_WRITE,
               iopro_io_call{0, SYS_pwrite64, 3, {kMount, id, id}, 0, kBlock});
      log_.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{id, 0, kBlock});
      log_.add(IOPRO_EV_RETURN, 0, iopro_result{kBlock});
    }
  }

  void write_block(std::uint64_t sector) {
    log_.add(IOPRO_EV_BIO, 0, iopro_bio{last_bio_, kDisk, sector, kBlock, kReqWrite});
    for (const unsigned step :
         {IOPRO_EV_BIO_REQUEST, IOPRO_EV_ISSUE, IOPRO_EV_REQUEST_END, IOPRO_EV_BIO_END}) {
      log_.after(1000).add(step, 0, iopro_id{last_bio_});
    }
  }

  // Ends the files of the jobs so far. Their metadata is written only after that.
  void settle() {
    log_.thread(kFlusher);
    for (const std::uint32_t id : std::exchange(files_, {})) {
      const bool kept = random_() % 4 == 0;
      if (kept) {
        log_.add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                 iopro_file_part{++last_bio_, id, 0, kBlock});
        write_block(kDataSector + id * kBlockSectors);
        ++written_;
      }
      log_.add(IOPRO_EV_GONE, IOPRO_GONE_NAME, iopro_id{id});
      log_.add(IOPRO_EV_GONE, kept ? IOPRO_GONE_INODE : IOPRO_GONE_DELETED_INODE, iopro_id{id});
    }
    for (const std::uint32_t id : std::exchange(folders_, {})) {
      log_.add(IOPRO_EV_GONE, IOPRO_GONE_NAME, iopro_id{id});
    }
    log_.add(IOPRO_EV_WORK, IOPRO_WORK_COMMIT, iopro_range{kDisk, commit_++});
    log_.add(IOPRO_EV_LEAVE, 1);
    for (const std::uint64_t sector : std::exchange(changed_, {})) {
      log_.add(IOPRO_EV_META_PART, IOPRO_DETAIL_INODE_TABLE, iopro_meta_part{++last_bio_, kBlock});
      write_block(sector);
    }
  }

  LogBuilder& log_;
  std::minstd_rand random_;
  std::vector<std::uint32_t> files_, folders_;
  std::set<std::uint64_t> changed_;
  std::uint32_t last_id_ = kSpool;
  std::uint32_t last_bio_ = 0;
  std::uint32_t commit_ = 1;
  std::int64_t written_ = 0;
};

}  // namespace

std::int64_t write_churn(std::uint32_t files, std::uint32_t seed, LogBuilder& log) {
  return Churn(seed, log).run(files / kFilesPerJob);
}

}  // namespace iopro::test
