// How to get from a function's registers to its caller's, at one address. libdw finds that in
// .eh_frame, which is slow. The rule is kept, and applying it takes a few dozen instructions.
#pragma once

#include <elfutils/libdw.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "profiler-core/sources/stacks/registers.h"

namespace iopro {

// A copy of the innermost part of a thread's stack.
struct StackMemory {
  std::uint64_t address = 0;
  std::span<const std::byte> bytes;

  std::optional<std::uint64_t> word_at(std::uint64_t at) const;
};

class UnwindRule {
 public:
  // Gives nothing if the table does not cover the address.
  static std::optional<UnwindRule> find(Dwarf_CFI* table, std::uint64_t address);
  // For code with no table, such as a JIT compiler's.
  static UnwindRule by_frame_pointer();

  // Returns false at the outermost frame, and where the copy of the stack ends.
  bool step(Registers& registers, const StackMemory& stack) const;
  // The "caller" was then interrupted by a signal, and did not make a call.
  bool is_of_signal() const { return is_of_signal_; }

 private:
  // The canonical frame address, which is the caller's stack pointer, as one more register.
  static constexpr std::uint8_t kFrameAddress = std::tuple_size_v<Registers>;

  // A register plus an offset, or the word at that address.
  struct Value {
    std::uint64_t offset = 0;
    std::uint8_t base = kFrameAddress;
    bool is_in_memory = false;
  };
  struct Restore {
    std::uint8_t target = 0;
    Value value;
  };

  static std::optional<Value> translate(std::span<const Dwarf_Op> expression, bool is_location);

  Value frame_address_;
  std::optional<Value> return_address_;  // none in the outermost frame
  std::vector<Restore> restores_;
  bool is_of_signal_ = false;
};

}  // namespace iopro
