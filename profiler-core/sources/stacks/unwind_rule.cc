#include "profiler-core/sources/stacks/unwind_rule.h"

#include <dwarf.h>

#include <cstdlib>
#include <memory>

#include "profiler-core/sources/log/format.h"

namespace iopro {

std::optional<std::uint64_t> StackMemory::word_at(std::uint64_t at) const {
  const std::uint64_t offset = at - address;
  if (offset >= bytes.size() || bytes.size() - offset < sizeof at) return std::nullopt;
  return load<std::uint64_t>(&bytes[offset]);
}

// Takes the forms that compilers and libc use. Others, as in a PLT, give nothing.
std::optional<UnwindRule::Value> UnwindRule::translate(std::span<const Dwarf_Op> expression,
                                                       bool is_location) {
  std::uint64_t base = kFrameAddress;
  std::uint64_t offset = 0;
  int loads = is_location ? 1 : 0;
  bool loaded = false;
  for (const Dwarf_Op& op : expression) {
    if (op.atom == DW_OP_stack_value) {
      --loads;
    } else if (loaded) {
      return std::nullopt;
    } else if (op.atom == DW_OP_deref) {
      loaded = true;
      ++loads;
    } else if (op.atom == DW_OP_plus_uconst) {
      offset += op.number;
    } else if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
      base = op.atom - DW_OP_breg0;
      offset = op.number;
    } else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx) {
      base = op.number;
      offset = op.atom == DW_OP_bregx ? op.number2 : 0;
      if (op.atom == DW_OP_regx) --loads;
    } else if (op.atom != DW_OP_call_frame_cfa) {
      return std::nullopt;
    }
  }
  if (base > kFrameAddress || loads < 0 || loads > 1) return std::nullopt;
  return Value{offset, static_cast<std::uint8_t>(base), loads == 1};
}

std::optional<UnwindRule> UnwindRule::find(Dwarf_CFI* table, std::uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, &std::free);

  UnwindRule rule;
  const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &rule.is_of_signal_);
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return rule;
  const auto frame_address = translate({ops, count}, false);
  if (!frame_address) return rule;
  rule.frame_address_ = *frame_address;

  for (std::uint8_t number = 0; number < kFrameAddress; ++number) {
    Dwarf_Op room[3];
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0) continue;
    // With no operations, the register is unchanged if `ops` is null, and otherwise is lost.
    const auto value = count > 0 ? translate({ops, count}, true) : std::nullopt;
    if (number == return_register) {
      rule.return_address_ = count == 0 && ops == nullptr ? Value{.base = number} : value;
    } else if (value) {
      rule.restores_.push_back({number, *value});
    }
  }
  return rule;
}

UnwindRule UnwindRule::by_frame_pointer() {
  UnwindRule rule;
  rule.frame_address_ = {16, kFramePointer};
  rule.return_address_ = {8, kFramePointer, true};
  rule.restores_ = {{kFramePointer, {0, kFramePointer, true}}};
  return rule;
}

bool UnwindRule::step(Registers& registers, const StackMemory& stack) const {
  std::uint64_t frame_address = 0;
  const auto evaluate = [&](const Value& value) -> std::optional<std::uint64_t> {
    const std::uint64_t sum =
        (value.base == kFrameAddress ? frame_address : registers[value.base]) + value.offset;
    return value.is_in_memory ? stack.word_at(sum) : sum;
  };
  if (!return_address_) return false;
  frame_address = evaluate(frame_address_).value_or(0);
  const std::uint64_t caller = evaluate(*return_address_).value_or(0) & kAddressBits;
  // A stack grows downwards, so anything else is a fault in the table or a loop.
  if (caller == 0 || frame_address < registers[kStackPointer] ||
      (frame_address == registers[kStackPointer] && caller == registers[kProgramCounter])) {
    return false;
  }

  Registers restored;
  for (const auto& [target, value] : restores_) {
    // An epilogue may have popped it already.
    restored[target] = evaluate(value).value_or(registers[target]);
  }
  registers[kStackPointer] = frame_address;
  for (const Restore& restore : restores_) registers[restore.target] = restored[restore.target];
  registers[kProgramCounter] = caller;
  return true;
}

}  // namespace iopro
