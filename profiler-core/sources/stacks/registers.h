// What unwinding must know of the processor. Registers are numbered as in DWARF.
#pragma once

#include <array>
#include <cstdint>

namespace iopro {

#ifdef __aarch64__

inline constexpr unsigned kFramePointer = 29, kStackPointer = 31, kProgramCounter = 32;
// The registers that a sample holds, as bits of asm/perf_regs.h, and their numbers in that order.
inline constexpr std::uint64_t kSampledRegisterBits = (std::uint64_t{1} << 33) - 1;
inline constexpr std::array<std::uint8_t, 33> kSampledRegisters = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
// Above these bits, a saved return address may have a signature.
inline constexpr std::uint64_t kAddressBits = (std::uint64_t{1} << 48) - 1;

// The counter that the patched kernel's ticks come from.
inline std::uint64_t read_cpu_counter() {
  std::uint64_t count = 0;
  asm volatile("isb; mrs %0, cntvct_el0" : "=r"(count)::"memory");
  return count;
}

#else

inline constexpr unsigned kFramePointer = 6, kStackPointer = 7, kProgramCounter = 16;
inline constexpr std::uint64_t kSampledRegisterBits = 0xff01ff;
inline constexpr std::array<std::uint8_t, 17> kSampledRegisters = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                                   8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr std::uint64_t kAddressBits = ~std::uint64_t{0};

inline std::uint64_t read_cpu_counter() {
  __builtin_ia32_lfence();
  return __builtin_ia32_rdtsc();
}

#endif

using Registers = std::array<std::uint64_t, kSampledRegisters.size()>;

}  // namespace iopro
