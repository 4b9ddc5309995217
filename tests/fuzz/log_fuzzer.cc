// Any bytes, read as a log (raw, packed or compressed) and linked.
#include "profiler-core/error.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/log/reader.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/support/memory_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace iopro;
  ByteSource source(test::MemoryFile({reinterpret_cast<const char*>(data), size}).open(), "input");
  test::CheckingSink sink;
  try {
    read_log(source, *make_linker(sink));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
