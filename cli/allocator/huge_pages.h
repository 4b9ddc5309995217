// Transparent huge pages for the heap. Linking a large trace takes a tenth less time with them, as
// it has far fewer page faults and TLB misses.
#pragma once

namespace iopro {

// Not for a process that records, as the kernel may compact memory to serve a fault.
#ifdef IOPRO_MIMALLOC
void prefer_huge_pages();
#else
inline void prefer_huge_pages() {}
#endif

}  // namespace iopro
