// Writes 4,099 bytes to standard output through the 32-bit system call entry.
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "tests/vm/workloads/checked.h"

#ifdef __x86_64__

int main() {
  constexpr int kCompatWrite = 4;  // in the 64-bit table, 4 is stat
  constexpr int kSize = 4099;
  const char* buffer = workload::map(kSize, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT);
  int result = kCompatWrite;
  asm volatile("int $0x80" : "+a"(result) : "b"(1), "c"(buffer), "d"(kSize) : "memory");
  return result == kSize ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

namespace {

// On arm64 only a 32-bit program can make the call, so this is the whole file of one.
struct ArmProgram {
  Elf32_Ehdr header;
  Elf32_Phdr segment;
  std::array<std::uint32_t, 8> code;
};

constexpr Elf32_Addr kBase = 0x10000;
constexpr ArmProgram kProgram = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_machine = EM_ARM,
               .e_version = EV_CURRENT,
               .e_entry = kBase + offsetof(ArmProgram, code),
               .e_phoff = offsetof(ArmProgram, segment),
               .e_flags = EF_ARM_EABI_VER5,
               .e_ehsize = sizeof(Elf32_Ehdr),
               .e_phentsize = sizeof(Elf32_Phdr),
               .e_phnum = 1},
    .segment = {.p_type = PT_LOAD,
                .p_vaddr = kBase,
                .p_filesz = sizeof(ArmProgram),
                .p_memsz = 2 * workload::kPage,
                .p_flags = PF_R | PF_W | PF_X},
    .code = {
        0xe3a00001,  // mov r0, #1
        0xe1a0100f,  // mov r1, pc
        0xe3012003,  // movw r2, #4099
        0xe3a07004,  // mov r7, #4: write; in the 64-bit table, 4 is io_getevents
        0xef000000,  // svc #0
        0xe0400002,  // sub r0, r0, r2
        0xe3a07001,  // mov r7, #1: exit
        0xef000000,  // svc #0
    }};

}  // namespace

int main() {
  const char* path = "/tmp/compat-write";
  const int fd = workload::checked(creat(path, 0700), "creat");
  workload::checked(write(fd, &kProgram, sizeof kProgram), "write");
  workload::checked(close(fd), "close");
  workload::checked(execl(path, path, nullptr), "exec");
}

#endif
