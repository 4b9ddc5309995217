#include "profiler-core/link/tasks/call_names.h"

#include <fmt/core.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <linux/iopro.h>
#include <seccomp.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

namespace iopro::link {
namespace {

using Names = std::map<std::uint32_t, std::string_view>;

std::string prefixed(std::string_view prefix, const Names& names, std::uint32_t number) {
  const auto found = names.find(number);
  return found != names.end() ? fmt::format("{}_{}", prefix, found->second)
                              : fmt::format("{}_{}", prefix, number);
}

std::string aio_name(std::uint32_t number) {
  return prefixed("aio",
                  {{IOCB_CMD_PREAD, "read"},
                   {IOCB_CMD_PWRITE, "write"},
                   {IOCB_CMD_FSYNC, "fsync"},
                   {IOCB_CMD_FDSYNC, "fdatasync"},
                   {IOCB_CMD_PREADV, "readv"},
                   {IOCB_CMD_PWRITEV, "writev"}},
                  number);
}

std::string io_uring_name(std::uint32_t number) {
  // Debian 12's headers lack these.
  constexpr std::uint32_t kFtruncate = 55;
  constexpr std::uint32_t kReadvFixed = 60;
  constexpr std::uint32_t kWritevFixed = 61;
  return prefixed("io_uring",
                  {{IORING_OP_READV, "readv"},
                   {IORING_OP_WRITEV, "writev"},
                   {IORING_OP_FSYNC, "fsync"},
                   {IORING_OP_READ_FIXED, "read_fixed"},
                   {IORING_OP_WRITE_FIXED, "write_fixed"},
                   {IORING_OP_SYNC_FILE_RANGE, "sync_file_range"},
                   {IORING_OP_FALLOCATE, "fallocate"},
                   {IORING_OP_OPENAT, "openat"},
                   {IORING_OP_CLOSE, "close"},
                   {IORING_OP_STATX, "statx"},
                   {IORING_OP_READ, "read"},
                   {IORING_OP_WRITE, "write"},
                   {IORING_OP_FADVISE, "fadvise"},
                   {IORING_OP_MADVISE, "madvise"},
                   {IORING_OP_OPENAT2, "openat2"},
                   {IORING_OP_SPLICE, "splice"},
                   {IORING_OP_RENAMEAT, "renameat"},
                   {IORING_OP_UNLINKAT, "unlinkat"},
                   {IORING_OP_MKDIRAT, "mkdirat"},
                   {IORING_OP_SYMLINKAT, "symlinkat"},
                   {IORING_OP_LINKAT, "linkat"},
                   {IORING_OP_FSETXATTR, "fsetxattr"},
                   {IORING_OP_FGETXATTR, "fgetxattr"},
                   {IORING_OP_SETXATTR, "setxattr"},
                   {IORING_OP_GETXATTR, "getxattr"},
                   {IORING_OP_URING_CMD, "cmd"},
                   {kFtruncate, "ftruncate"},
                   {kReadvFixed, "readv_fixed"},
                   {kWritevFixed, "writev_fixed"}},
                  number);
}

std::string syscall_name(std::uint32_t architecture, std::uint32_t number) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      seccomp_syscall_resolve_num_arch(architecture, static_cast<int>(number)), &std::free);
  return name ? name.get() : fmt::format("syscall_{}", number);
}

}  // namespace

std::string call_name(std::uint32_t type, std::span<const std::uint32_t, 2> architectures) {
  if (type >= IOPRO_CALL_IO_URING) return io_uring_name(type - IOPRO_CALL_IO_URING);
  if (type >= IOPRO_CALL_AIO) return aio_name(type - IOPRO_CALL_AIO);
  if (type >= IOPRO_CALL_FAULT) return type == IOPRO_CALL_FAULT ? "read_fault" : "write_fault";
  if (type >= IOPRO_CALL_COMPAT) return syscall_name(architectures[1], type - IOPRO_CALL_COMPAT);
  return syscall_name(architectures[0], type);
}

CallTraits traits_of(std::string_view name) {
  for (const std::string_view prefix : {"aio_", "io_uring_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  const bool faults = among({"read_fault", "write_fault"});
  return {.transfers =
              among({"read", "pread64", "readv", "preadv", "preadv2", "read_fixed", "readv_fixed",
                     "write", "pwrite64", "writev", "pwritev", "pwritev2", "write_fixed",
                     "writev_fixed", "sendfile", "sendfile64", "splice", "copy_file_range"}),
          .faults = faults,
          .maps = faults || among({"mmap", "mmap2", "mremap", "mprotect", "mlock", "mlock2",
                                   "mlockall", "madvise", "process_madvise", "remap_file_pages"})};
}

}  // namespace iopro::link
