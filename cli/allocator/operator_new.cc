// mimalloc's own operator new aborts when memory runs out, and never calls the new-handler. These
// throw. Its operator delete fits them.
#include <mimalloc.h>

#include <new>

#include "profiler-core/error.h"

// NOLINTBEGIN(misc-new-delete-overloads,cert-dcl54-cpp)
void* operator new(std::size_t size) { return iopro::allocated(mi_malloc(size)); }
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return iopro::allocated(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}
void* operator new[](std::size_t size, std::align_val_t alignment) {
  return operator new(size, alignment);
}
// NOLINTEND(misc-new-delete-overloads,cert-dcl54-cpp)
