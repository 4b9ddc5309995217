// Writes a few files at random, in every way that there is, with one new process for each step.
// Each sector is a line of CSV that names its writer, file and offset, and is also printed, so what
// reaches the disk tells who caused it.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>

#include "tests/vm/workloads/ring.h"

namespace workload {
namespace {

constexpr std::size_t kSector = 512;
constexpr std::size_t kFiles = 4;
constexpr std::size_t kMostPages = 64;
constexpr std::size_t kMostStepPages = 4;

struct Step {
  std::string path;
  int fd = -1;
  off_t offset = 0;
  std::size_t size = 0;
  char* data = nullptr;
};

void write_plainly(const Step& step) {
  checked(pwrite(step.fd, step.data, step.size, step.offset), "pwrite");
}

void write_vector(const Step& step) {
  const std::array<iovec, 2> parts{{{step.data, 100}, {step.data + 100, step.size - 100}}};
  checked(pwritev(step.fd, parts.data(), parts.size(), step.offset), "pwritev");
}

// A fault owns its whole folio, so no other writer's bytes may share that.
void store(const Step& step) {
  checked(posix_fallocate(step.fd, step.offset, static_cast<off_t>(step.size)) == 0 ? 0 : -1,
          "fallocate");
  checked(fsync(step.fd), "fsync");
  char* memory = map(step.size, MAP_SHARED, step.fd, step.offset);
  std::memcpy(memory, step.data, step.size);
  checked(msync(memory, step.size, MS_SYNC), "msync");
}

void write_with_aio(const Step& step) {
  aio_context_t context = 0;
  iocb request{.aio_lio_opcode = IOCB_CMD_PWRITE,
               .aio_fildes = static_cast<__u32>(step.fd),
               .aio_buf = reinterpret_cast<std::uintptr_t>(step.data),
               .aio_nbytes = step.size,
               .aio_offset = step.offset};
  iocb* requests = &request;
  io_event done{};
  checked(syscall(SYS_io_setup, 1, &context), "io_setup");
  checked(syscall(SYS_io_submit, context, 1, &requests), "io_submit");
  checked(syscall(SYS_io_getevents, context, 1, 1, &done, nullptr), "io_getevents");
  checked(done.res, "the write");
}

void write_with_ring(const Step& step) {
  Ring ring;
  io_uring_sqe entry{.opcode = IORING_OP_WRITE, .fd = step.fd};
  entry.off = step.offset;
  entry.addr = reinterpret_cast<std::uintptr_t>(step.data);
  entry.len = step.size;
  ring.add(entry);
  ring.submit_and_wait();
}

void splice_in(const Step& step) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  checked(write(ends[1], step.data, step.size), "write");
  off_t offset = step.offset;
  checked(splice(ends[0], nullptr, step.fd, &offset, step.size, 0), "splice");
}

void send_file(const Step& step) {
  const int source = checked(memfd_create("source", 0), "memfd_create");
  checked(pwrite(source, step.data, step.size, 0), "pwrite");
  checked(lseek(step.fd, step.offset, SEEK_SET), "lseek");
  checked(sendfile(step.fd, source, nullptr, step.size), "sendfile");
}

void cut(const Step& step) { checked(ftruncate(step.fd, step.offset), "ftruncate"); }

void punch(const Step& step) {
  checked(fallocate(step.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, step.offset,
                    static_cast<off_t>(step.size)),
          "fallocate");
}

void sync_file(const Step& step) { checked(fsync(step.fd), "fsync"); }

void sync_range(const Step& step) {
  checked(sync_file_range(step.fd, step.offset, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT),
          "sync_file_range");
}

void remove_file(const Step& step) { checked(unlink(step.path.c_str()), "unlink"); }

// Some file systems write a file back at its rename, and nothing may change it meanwhile.
void replace_first_file(const Step& step) {
  checked(rename(step.path.c_str(), "file-0"), "rename");
  sync_file(step);
}

enum class Unit : std::uint8_t { no_data, sectors, pages };
struct Kind {
  const char* name;
  void (*act)(const Step&);
  Unit unit = Unit::no_data;
  int open_flags = 0;
};

constexpr auto kKinds = std::to_array<Kind>({
    {"buffered", write_plainly, Unit::sectors},
    {"buffered", write_plainly, Unit::sectors},
    {"vector", write_vector, Unit::sectors},
    {"append", write_plainly, Unit::sectors, O_APPEND},
    {"synchronous", write_plainly, Unit::sectors, O_DSYNC},
    {"direct", write_plainly, Unit::pages, O_DIRECT},
    {"mapped", store, Unit::pages},
    {"aio", write_with_aio, Unit::pages, O_DIRECT},
    {"ring", write_with_ring, Unit::sectors},
    {"direct-ring", write_with_ring, Unit::pages, O_DIRECT},
    {"splice", splice_in, Unit::sectors},
    {"sendfile", send_file, Unit::sectors},
    {"truncate", cut},
    {"punch", punch},
    {"fsync", sync_file},
    {"sync-range", sync_range},
    {"unlink", remove_file},
    {"rename", replace_first_file},
});

void carry_out(const Kind& kind, Step step) {
  step.fd = checked(open(step.path.c_str(), O_RDWR | O_CREAT | kind.open_flags, 0600), "open");
  struct stat status {};
  checked(fstat(step.fd, &status), "fstat");
  if (kind.open_flags == O_APPEND) step.offset = status.st_size;
  if (kind.unit != Unit::no_data) {
    step.data = map(step.size, MAP_PRIVATE | MAP_ANONYMOUS);
    for (std::size_t at = 0; at < step.size; at += kSector) {
      std::string line = std::to_string(getpid()) + ',' + std::to_string(status.st_ino) + ',' +
                         std::to_string(step.offset + at) + ',' + kind.name + ',';
      line.resize(kSector - 1, '.');
      (line + '\n').copy(step.data + at, kSector);
    }
    checked(write(STDOUT_FILENO, step.data, step.size), "write");
  }
  kind.act(step);
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  using namespace workload;
  need_arguments(argc, 3, "FOLDER SEED STEPS");
  checked(chdir(argv[1]), argv[1]);
  std::mt19937 random(std::stoul(argv[2]));
  dprintf(STDOUT_FILENO, "pid,inode,file_offset,kind,padding\n");
  for (int steps = std::stoi(argv[3]); steps > 0; --steps) {
    const Kind& kind = kKinds.at(random() % kKinds.size());
    const std::size_t unit = kind.unit == Unit::pages ? kPage : kSector;
    const Step step{.path = "file-" + std::to_string(random() % kFiles),
                    .offset = static_cast<off_t>(random() % (kMostPages * kPage / unit) * unit),
                    .size = (1 + random() % (kMostStepPages * kPage / unit)) * unit};
    if (checked(fork(), "fork") == 0) {
      carry_out(kind, step);
      _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) errx(EXIT_FAILURE, "%s failed", kind.name);
  }
}
