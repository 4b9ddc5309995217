// The events that `iopro record` adds to a recorder's log: what each process is, and the user stack
// of each call. The last two are the BPF recorder's, and tell what it could not see. The kernel
// writes none of them, so they are not in linux/iopro.h.
#pragma once

#include <cstdint>

// In iopro_chunk.flags: the chunk holds only annotations, and belongs to no CPU.
inline constexpr std::uint8_t IOPRO_CHUNK_ANNOTATIONS = 1 << 4;

// As IOPRO_EVENTS. Each is stored inside an EXTENDED event.
#define IOPRO_ANNOTATIONS(FIXED, VARIABLE)           \
  VARIABLE(PROCESS, 128, iopro_process)              \
  VARIABLE(STACK_FRAME, 129, iopro_stack_frame)      \
  VARIABLE(STACK, 130, iopro_stack)                  \
  FIXED(STACK_SAMPLE, 131, iopro_stack_sample)       \
  FIXED(STACK_SAMPLES_LOST, 132, iopro_samples_lost) \
  VARIABLE(MISSING, 133, iopro_text)                 \
  FIXED(EXITS_LOST, 134, iopro_id)

#define IOPRO_ANNOTATION_NUMBER(name, number, payload) IOPRO_EV_##name = (number),
enum iopro_annotation_type { IOPRO_ANNOTATIONS(IOPRO_ANNOTATION_NUMBER, IOPRO_ANNOTATION_NUMBER) };

#pragma pack(push, 4)

// Describes a process, in place of any earlier description of it. The argument is 1 for a kernel
// thread. Four texts follow, with a NUL between each two: comm, exe, title and arguments.
//
// Only the kernel knows exactly when a process started. This is the one with `pid` that started
// after `started_after_ns`, and by `started_by_ns`.
struct iopro_process {
  std::uint32_t bytes;
  std::uint32_t pid;
  std::uint32_t parent_pid;
  std::uint32_t namespace_pid;
  std::uint32_t uid;
  std::uint64_t started_after_ns;
  std::uint64_t started_by_ns;
  std::uint64_t parent_started_by_ns;  // as in the parent's description, or 0 if it has none
};

// Three texts follow, with a NUL between each two: object, symbol and source file.
struct iopro_stack_frame {
  std::uint32_t bytes;
  std::uint32_t id;
  std::uint32_t line;
  std::uint64_t address;
};

// The 32-bit IDs of its frames follow, the innermost first.
struct iopro_stack {
  std::uint32_t bytes;
  std::uint32_t id;
};

// The argument of STACK_SAMPLE: when the stack was taken.
enum iopro_sample_moment : std::uint8_t {
  IOPRO_SAMPLE_SYSCALL,    // just before a system call began
  IOPRO_SAMPLE_FAULT,      // as a page fault began
  IOPRO_SAMPLE_FAULT_END,  // just before a page fault ended
};

// It cancels the thread's last sample of the same moment. With a `stack` of 0, that is all it does.
struct iopro_stack_sample {
  std::uint32_t tid;
  std::uint32_t stack;
  std::uint32_t syscall;
};

// With argument 1, samples may be missing from here on, so it cancels every thread's last one.
struct iopro_samples_lost {
  std::uint32_t count;
};

#pragma pack(pop)

namespace iopro {

// These three hold for the rest of the log, across gaps, and their time means nothing.
constexpr bool is_description(std::uint16_t type) {
  return type == IOPRO_EV_PROCESS || type == IOPRO_EV_STACK_FRAME || type == IOPRO_EV_STACK;
}

}  // namespace iopro
