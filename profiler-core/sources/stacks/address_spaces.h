// Knows which object lies where in each process, and so can turn a copy of a stack into its frames.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <vector>

#include "profiler-core/sources/processes/task_changes.h"
#include "profiler-core/sources/stacks/elf_object.h"
#include "profiler-core/sources/stacks/jit_code.h"

namespace iopro {

// A stack is cut after this many frames, not counting inlined ones.
inline constexpr std::size_t kDeepestUserStack = 512;

class AddressSpaces {
 public:
  // Takes a process's mappings from /proc, in place of what was known.
  void read(std::uint32_t pid);
  // `is_wanted` says whether the process is likely to need its stacks unwound.
  void apply(const TaskChange& change, bool is_wanted);
  // Call it about once a second.
  void forget_ended();

  // Appends the frames, the innermost first. They live as long as this object.
  void unwind(std::uint32_t pid, Registers registers, const StackMemory& stack, bool is_after_call,
              std::vector<const CodePlace*>& frames);

 private:
  struct File {
    explicit File(const std::string& path) : object(path) {}
    ElfObject object;
    bool was_opened = false;
  };
  struct Area {
    std::uint64_t end = 0;
    std::uint64_t file_offset = 0;
    std::uint64_t inode = 0;
    File* file = nullptr;  // null for a JIT compiler's code
  };
  struct Space {
    std::uint32_t pid = 0;
    std::uint32_t parent_pid = 0;
    absl::btree_map<std::uint64_t, Area> areas;  // by start
    JitCode* jit = nullptr;
    // By an address, doubled, plus 1 if it is after a call.
    absl::flat_hash_map<std::uint64_t, const CodePlace*> places;
    enum class Life : std::uint8_t { running, ending, ended } life{};
  };

  void map(Space& space, const CodeMapping& mapping, bool is_new, bool is_wanted);
  const CodePlace* find_place(Space& space, std::uint64_t address, bool is_after_call);
  void open(const Space& space, std::uint64_t start, const Area& area, Bytes debug_room);

  absl::flat_hash_map<std::uint32_t, Space> spaces_;
  // By device, inode and path.
  absl::flat_hash_map<std::tuple<std::uint64_t, std::uint64_t, std::string>, File*> current_files_;
  std::deque<File> files_;
  std::deque<JitCode> jit_code_;
  Bytes bytes_read_ = 0;
};

}  // namespace iopro
