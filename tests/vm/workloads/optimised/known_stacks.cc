// Usage: known-stacks FILE kinds|turns|crowd COUNT
//
// Writes to FILE from known places in the code. The size of a write gives its place away.
//   kinds  one call from each kind of place; COUNT is the depth of the recursion
//   turns  two functions take COUNT turns, and a third writes to /dev/null between them
//   crowd  the same, in each of three threads, which are named one, two and three
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "tests/vm/workloads/ring.h"

using workload::checked;

#define OWN_FRAME [[gnu::noinline]]

namespace {

int file;
const char kBytes[16] = {};
// A store after a call keeps the compiler from turning that call into a jump.
volatile int returned;

[[gnu::always_inline]] inline void put(int to, std::size_t size) {
  checked(pwrite(to, kBytes, size, 0), "pwrite");  // the inlined line
}

}  // namespace

namespace store {

struct Log {
  OWN_FRAME static void append() {
    put(file, 1);  // the calling line
  }
  OWN_FRAME static void rotate() { put(file, 2); }
  OWN_FRAME static void discard(int nowhere) { put(nowhere, 3); }
  OWN_FRAME static void commit() { checked(fdatasync(file), "fdatasync"); }
};

}  // namespace store

OWN_FRAME void take_turns(int count) {
  const int nowhere = checked(open("/dev/null", O_WRONLY), "/dev/null");
  for (int turn = 0; turn < count; ++turn) {
    store::Log::append();
    store::Log::discard(nowhere);
    store::Log::rotate();
  }
  returned = 1;
}

OWN_FRAME void in_thread() { put(file, 4); }
OWN_FRAME void in_handler(int /*signal*/) { put(file, 5); }
OWN_FRAME void interrupted() { checked(raise(SIGUSR1), "raise"); }

OWN_FRAME void recurse(int depth) {
  depth > 1 ? recurse(depth - 1) : put(file, 6);
  returned = 1;
}

OWN_FRAME void through_plugin() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  void* plugin = dlopen((folder / "libstacks-plugin.so").c_str(), RTLD_NOW);
  if (plugin == nullptr) errx(EXIT_FAILURE, "%s", dlerror());
  reinterpret_cast<bool (*)(int, long)>(dlsym(plugin, "plugin_write"))(file, 7);
  dlclose(plugin);
}

OWN_FRAME void under_jit() { put(file, 8); }

OWN_FRAME void through_jit() {
  // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
  constexpr unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  char* code = workload::map(workload::kPage, MAP_PRIVATE | MAP_ANONYMOUS);
  std::memcpy(code, kCode, sizeof kCode);
  checked(mprotect(code, workload::kPage, PROT_READ | PROT_EXEC), "mprotect");
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  dprintf(checked(creat(path.c_str(), 0600), "perf map"), "%p 8 compiled script.js:3\n",
          static_cast<void*>(code));
  reinterpret_cast<void (*)(void (*)())>(code)(under_jit);
  returned = 1;
}

OWN_FRAME void in_rust() asm("_RNvNtCs1234_7storage3wal6append");
OWN_FRAME void in_rust() { put(file, 9); }

OWN_FRAME void submit_aio() {
  aio_context_t context = 0;
  checked(syscall(SYS_io_setup, 1, &context), "io_setup");
  iocb request{};
  request.aio_lio_opcode = IOCB_CMD_PWRITE;
  request.aio_fildes = file;
  request.aio_buf = reinterpret_cast<std::uintptr_t>(kBytes);
  request.aio_nbytes = 10;
  iocb* requests[] = {&request};
  checked(syscall(SYS_io_submit, context, 1, requests), "io_submit");
}

OWN_FRAME void submit_io_uring() {
  static char into[11];
  workload::Ring ring;
  io_uring_sqe entry{};
  entry.opcode = IORING_OP_READ;
  entry.fd = file;
  entry.addr = reinterpret_cast<std::uintptr_t>(into);
  entry.len = sizeof into;
  ring.add(entry);
  ring.submit_and_wait();
}

OWN_FRAME void load_page(const volatile char* page) { returned = *page; }
OWN_FRAME void dirty_page(volatile char* page) { *page = 1; }

OWN_FRAME void each_kind(int depth) {
  take_turns(1);
  std::thread(in_thread).join();
  std::signal(SIGUSR1, in_handler);
  interrupted();
  recurse(depth);
  through_plugin();
  through_jit();
  in_rust();
  submit_aio();
  submit_io_uring();
  store::Log::commit();
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  char* page = workload::map(workload::kPage, MAP_SHARED, file);
  load_page(page);
  dirty_page(page);
  returned = 1;
}

int main(int argc, char** argv) {
  workload::need_arguments(argc, 3, "FILE kinds|turns|crowd COUNT");
  file = checked(open(argv[1], O_RDWR | O_CREAT, 0666), argv[1]);
  const std::string mode = argv[2];
  const int count = std::atoi(argv[3]);
  if (mode == "kinds") each_kind(count);
  if (mode == "turns") take_turns(count);
  if (mode != "crowd") return 0;
  std::vector<std::jthread> threads;
  for (const char* name : {"one", "two", "three"}) {
    threads.emplace_back([name, count] {
      pthread_setname_np(pthread_self(), name);
      take_turns(count);
    });
  }
}
