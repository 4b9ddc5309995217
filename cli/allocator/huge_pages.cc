// mimalloc's own option for this is not used, as it first takes the huge pages that the machine has
// set aside, which are meant for a database.
#include "cli/allocator/huge_pages.h"

#include <mimalloc.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace iopro {
namespace {

// mimalloc gives each thread its memory in aligned segments of this size.
constexpr std::size_t kSegmentBytes = std::size_t{32} << 20;

void advise_own_segment() {
  const auto sample = std::make_unique<std::byte>();
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(sample.get()) % kSegmentBytes;
  ::madvise(sample.get() - offset, kSegmentBytes, MADV_HUGEPAGE);
}

// mimalloc takes further segments from here for as long as there are any.
void add_arena() {
  constexpr std::size_t kArenaBytes = 8 * kSegmentBytes;
  std::size_t mapped = kArenaBytes + kSegmentBytes;
  void* arena = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (arena == MAP_FAILED) return;
  std::align(kSegmentBytes, kArenaBytes, arena, mapped);
  ::madvise(arena, kArenaBytes, MADV_HUGEPAGE);
  mi_manage_os_memory(arena, kArenaBytes, /*is_committed=*/true, /*is_large=*/false,
                      /*is_zero=*/true, /*numa_node=*/-1);
}

}  // namespace

void prefer_huge_pages() {
  static std::once_flag once;
  std::call_once(once, [] {
    advise_own_segment();
    add_arena();
  });
}

}  // namespace iopro
