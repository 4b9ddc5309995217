#include "profiler-core/sources/stacks/address_spaces.h"

#include <fmt/core.h>

#include <csignal>

#include "profiler-core/sources/processes/proc_files.h"

namespace iopro {
namespace {

// Of the tables of all programs and libraries.
constexpr Bytes kMaxTableBytes = Bytes{1} << 30;
// Reading debug information holds up the unwinding, so it is left for later unless it is small, or
// is in a container, which may be gone by then.
constexpr Bytes kSmallDebugInfo = Bytes{4} << 20;
constexpr Bytes kDebugInfoInContainer = Bytes{64} << 20;

bool is_jit_code(const CodeMapping& mapping) {
  return (mapping.inode == 0 && mapping.path != "[vdso]") ||
         mapping.path.starts_with("/dev/zero") || mapping.path.starts_with("/anon_hugepage");
}

// Devices are not compared: on Btrfs and overlayfs, stat() gives another than the mapping has.
std::optional<struct stat> status_if_inode(const std::string& path, std::uint64_t inode) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || status.st_ino != inode) return std::nullopt;
  return status;
}

std::string root_of(std::uint32_t pid) { return fmt::format("/proc/{}/root", pid); }

}  // namespace

void AddressSpaces::read(std::uint32_t pid) {
  const std::vector<CodeMapping> mappings = read_code_mappings(pid);
  if (mappings.empty()) {
    spaces_.erase(pid);
    return;
  }
  Space& space = spaces_[pid] = {.pid = pid};
  for (const CodeMapping& mapping : mappings) map(space, mapping, false, false);
}

void AddressSpaces::apply(const TaskChange& change, bool is_wanted) {
  using Kind = TaskChange::Kind;
  if (change.kind != Kind::map && !change.is_of_main_thread()) return;
  if (change.kind == Kind::fork) {
    Space child{.pid = change.pid, .parent_pid = change.parent_pid};
    if (const auto parent = spaces_.find(change.parent_pid); parent != spaces_.end()) {
      child.areas = parent->second.areas;
    }
    spaces_[change.pid] = std::move(child);
    return;
  }
  Space& space = spaces_[change.pid];
  space.pid = change.pid;
  if (change.kind == Kind::exec) space = {.pid = space.pid, .parent_pid = space.parent_pid};
  if (change.kind == Kind::map) map(space, change.mapping, true, is_wanted);
  if (change.kind == Kind::exit) space.life = Space::Life::ending;
}

// Other threads may outlive the main one, and samples may be waiting from just before the end.
void AddressSpaces::forget_ended() {
  absl::erase_if(spaces_,
                 [](const auto& entry) { return entry.second.life == Space::Life::ended; });
  for (auto& [pid, space] : spaces_) {
    if (space.life == Space::Life::ending && ::kill(static_cast<pid_t>(pid), 0) != 0 &&
        errno == ESRCH) {
      space.life = Space::Life::ended;
    }
  }
}

void AddressSpaces::map(Space& space, const CodeMapping& mapping, bool is_new, bool is_wanted) {
  // No notice tells of an munmap(), so the new area cuts out whatever was there.
  auto& areas = space.areas;
  for (const std::uint64_t edge : {mapping.end, mapping.start}) {
    auto before = areas.lower_bound(edge);
    if (before == areas.begin() || (--before)->second.end <= edge) continue;
    Area rest = before->second;
    rest.file_offset += edge - before->first;
    before->second.end = edge;
    areas[edge] = rest;
  }
  areas.erase(areas.lower_bound(mapping.start), areas.lower_bound(mapping.end));
  space.places.clear();
  Area& area = areas[mapping.start] = {mapping.end, mapping.file_offset, mapping.inode};
  if (is_jit_code(mapping)) return;

  File*& file = current_files_[std::tuple(mapping.device, mapping.inode, mapping.path)];
  if (is_new && file != nullptr && file->was_opened && mapping.inode != 0) {
    // A program that has been rebuilt may have the old one's inode number.
    auto status = status_if_inode(root_of(space.pid) + mapping.path, mapping.inode);
    if (!status) status = status_if_inode(mapping.path, mapping.inode);
    const auto& version = file->object.version();
    if (status && (!version || !is_same_version(*status, *version))) file = nullptr;
  }
  if (file == nullptr) file = &files_.emplace_back(mapping.path);
  area.file = file;
  // Only the process itself leads to this file, and it may end at any moment.
  if (is_wanted && !file->was_opened && mapping.inode != 0 &&
      !status_if_inode(mapping.path, mapping.inode)) {
    open(space, mapping.start, area, kDebugInfoInContainer);
  }
}

void AddressSpaces::open(const Space& space, std::uint64_t start, const Area& area,
                         Bytes debug_room) {
  constexpr int kAncestorsTried = 4;
  area.file->was_opened = true;
  if (area.inode == 0) return;
  ElfObject& object = area.file->object;
  // The first works for a file that was deleted. The ancestors of a process that has ended may
  // still be in its container.
  std::vector<std::string> paths{
      fmt::format("/proc/{}/map_files/{:x}-{:x}", space.pid, start, area.end)};
  auto ancestor = spaces_.find(space.pid);
  for (int tried = 0; tried <= kAncestorsTried && ancestor != spaces_.end(); ++tried) {
    paths.push_back(root_of(ancestor->first) + object.name());
    ancestor = spaces_.find(ancestor->second.parent_pid);
  }
  paths.push_back(object.name());
  for (const std::string& path : paths) {
    const Descriptor file = open_regular_file(path);
    if (struct stat status{};
        file && ::fstat(file.get(), &status) == 0 && status.st_ino == area.inode) {
      bytes_read_ +=
          object.read(file, root_of(space.pid), kMaxTableBytes - bytes_read_, debug_room);
      return;
    }
  }
}

const CodePlace* AddressSpaces::find_place(Space& space, std::uint64_t address,
                                           bool is_after_call) {
  const std::uint64_t instruction = address - (is_after_call ? 1 : 0);
  auto entry = space.areas.upper_bound(instruction);
  if (entry == space.areas.begin() || (--entry)->second.end <= instruction) return nullptr;
  const auto& [start, area] = *entry;
  if (area.file == nullptr) {
    if (space.jit == nullptr) space.jit = &jit_code_.emplace_back(space.pid);
    return &space.jit->place(address, is_after_call);
  }
  if (!area.file->was_opened) open(space, start, area, kSmallDebugInfo);
  return &area.file->object.place(address - start + area.file_offset, is_after_call);
}

void AddressSpaces::unwind(std::uint32_t pid, Registers registers, const StackMemory& stack,
                           bool is_after_call, std::vector<const CodePlace*>& frames) {
  const auto found = spaces_.find(pid);
  if (found == spaces_.end()) return;
  Space& space = found->second;
  for (std::size_t depth = 0; depth < kDeepestUserStack; ++depth) {
    const std::uint64_t address = registers[kProgramCounter];
    const std::uint64_t key = 2 * address + (is_after_call ? 1 : 0);
    const auto known = space.places.find(key);
    const CodePlace* place =
        known != space.places.end() ? known->second : find_place(space, address, is_after_call);
    if (place == nullptr) return;
    if (known == space.places.end()) space.places[key] = place;
    frames.push_back(place);
    if (!place->rule.step(registers, stack)) return;
    is_after_call = !place->rule.is_of_signal();
  }
}

}  // namespace iopro
