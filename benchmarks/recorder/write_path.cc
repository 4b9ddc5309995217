// The kernel's own write path, compiled for this machine, beside a bare read of the counter.
// A thread stands for a CPU. User space cannot turn interrupts off, so that is left out.

#include <benchmark/benchmark.h>
#include <linux/iopro.h>
#include <sys/cdefs.h>

#include <atomic>
#include <cstdint>
#include <vector>

#ifdef __x86_64__
#include <x86intrin.h>
#endif

namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

inline u64 iopro_ticks() {
#ifdef __x86_64__
  return __rdtsc();
#else
  u64 ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#endif
}

u64 iopro_slow_begin();
u64 iopro_slow_begin_thread() { return iopro_slow_begin(); }

// What writer.h asks of whoever includes it.
// NOLINTBEGIN(cppcoreguidelines-macro-usage,bugprone-macro-parentheses,readability-identifier-naming)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define IOPRO_DECLARE_CURSOR thread_local struct iopro_cursor cursor
#define iopro_cpu_read(field) (cursor.field)
#define iopro_cpu_write(field, value) (cursor.field = (value))
#define iopro_cpu_add(field, n) (cursor.field += (n))
// NOLINTEND(cppcoreguidelines-macro-usage,bugprone-macro-parentheses,readability-identifier-naming)
#include <iopro/writer.h>

constexpr size_t kChunkWords = (16 << 10) / sizeof(u32);
// Larger than any cache, as the real buffer is.
constexpr size_t kChunks = 16384;
constexpr u32 kThread = 1;

struct SharedBuffer {
  std::vector<u32> words = std::vector<u32>(kChunks * kChunkWords);
  std::atomic<size_t> claimed = 0;
};

SharedBuffer& shared_buffer() {
  static SharedBuffer buffer;
  return buffer;
}

[[gnu::noinline]] u64 iopro_slow_begin() {
  SharedBuffer& buffer = shared_buffer();
  u32* chunk = &buffer.words[buffer.claimed++ % kChunks * kChunkWords];
  cursor.next = chunk + sizeof(iopro_chunk) / sizeof(u32);
  cursor.limit = chunk + kChunkWords - IOPRO_RESERVATION_BYTES / sizeof(u32);
  cursor.ticks = iopro_ticks();
  cursor.thread = kThread;
  return 0;
}

// Not inlined, as each is a call of its own in the kernel.
[[gnu::noinline]] void write_short_event(u32 id) {
  iopro_writer writer{};
  iopro_reserve(&writer);
  iopro_put(&writer, ISSUE, 0)->id = id;
  iopro_publish(&writer);
}

[[gnu::noinline]] void write_long_event(u32 id) {
  iopro_writer writer{};
  iopro_reserve_for_thread(&writer, kThread);
  *iopro_put(&writer, BIO, 0) = {.id = id, .device = id, .sector = id, .size = id, .opf = id};
  iopro_publish(&writer);
}

void counter_read(benchmark::State& state) {
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(iopro_ticks());
}

// One event in four is long, which gives the bytes per event of a direct read.
void event(benchmark::State& state) {
  iopro_slow_begin();
  u32 id = 0;
  while (state.KeepRunningBatch(4)) {
    write_long_event(++id);
    write_short_event(id);
    write_short_event(id);
    write_short_event(id);
  }
}

// NOLINTBEGIN: the library's registration macros
BENCHMARK(counter_read)->Threads(1)->Threads(2);
BENCHMARK(event)->Threads(1)->Threads(2);
// NOLINTEND

}  // namespace
