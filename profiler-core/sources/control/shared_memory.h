// Memory that stays shared with the processes that are forked after it is made.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "profiler-core/error.h"

namespace iopro {

// Makes an `Object` that is followed by `extra_bytes` of zeros. Its destructor is never run.
template <typename Object>
std::shared_ptr<Object> make_in_shared_memory(std::size_t extra_bytes = 0) {
  const std::size_t size = sizeof(Object) + extra_bytes;
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw system_error("mmap");
  return {new (memory) Object, [size](Object* object) { ::munmap(object, size); }};
}

}  // namespace iopro
