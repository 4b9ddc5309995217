// Something that holds code: a program, a library, or what a JIT compiler has made.
#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "profiler-core/sources/stacks/debug_info.h"
#include "profiler-core/sources/stacks/unwind_rule.h"

namespace iopro {

class CodeObject;

// A place in an object at which some stack has a frame.
struct CodePlace {
  CodeObject* object = nullptr;
  std::uint64_t address = 0;
  // A return address lies after the call, and may belong to the next line or function.
  bool is_after_call = false;
  UnwindRule rule;

  std::uint64_t instruction() const { return address - (is_after_call ? 1 : 0); }
};

// Unwinding happens at once, on one thread. Names are looked up later, on another.
class CodeObject {
 public:
  explicit CodeObject(std::string name) : name_(std::move(name)) {}
  CodeObject(const CodeObject&) = delete;
  CodeObject& operator=(const CodeObject&) = delete;
  virtual ~CodeObject() = default;

  const std::string& name() const { return name_; }

  // For the unwinding thread. The result lives as long as the object.
  const CodePlace& place(std::uint64_t offset, bool is_after_call) {
    const auto [entry, is_new] = places_.try_emplace(std::pair(offset, is_after_call));
    if (is_new) {
      entry->second = {this, address_of(offset), is_after_call};
      entry->second.rule = rule_at(entry->second.instruction());
    }
    return entry->second;
  }

  // For the other thread. There is always a frame, though it may have no name.
  virtual std::vector<SourceFrame> frames_at(std::uint64_t address) = 0;

 private:
  virtual std::uint64_t address_of(std::uint64_t offset) const { return offset; }
  virtual UnwindRule rule_at(std::uint64_t address) = 0;

  std::string name_;
  absl::node_hash_map<std::pair<std::uint64_t, bool>, CodePlace> places_;
};

}  // namespace iopro
