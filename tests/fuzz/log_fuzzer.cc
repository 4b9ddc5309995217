// Any bytes, read as a log (raw, packed or compressed) and linked.
#include "profiler-core/error.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/log/header.h"
#include "profiler-core/sources/log/reader.h"
#include "profiler-core/sources/log/xor_pack.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/support/memory_file.h"

namespace iopro {
namespace {

// XOR packs come only in logs that are too large to fuzz. So the input is also packed as the events
// of one chunk, and unpacked whole and with one byte changed.
void check_xor_pack(std::span<const std::byte> events) {
  static const EventLengths lengths(new_header());
  static XorPacker packer;
  static XorPacker unpacker;
  const std::size_t bytes = sizeof(iopro_chunk) + whole_words(events.size());
  std::vector<std::byte> chunk(bytes);
  std::ranges::copy(bytes_of(iopro_chunk{.bytes = static_cast<__u32>(bytes)}), chunk.begin());
  std::ranges::copy(events, chunk.begin() + sizeof(iopro_chunk));
  const auto packed = packer.pack(chunk, lengths).bytes;
  if (!std::ranges::equal(unpacker.unpack(packed, lengths), chunk)) std::abort();
  std::vector damaged(packed.begin(), packed.end());
  if (!events.empty()) damaged[events.size() * 7 % damaged.size()] = events.back();
  unpacker.unpack(damaged, lengths);
}

}  // namespace
}  // namespace iopro

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace iopro;
  ByteSource source(test::MemoryFile({reinterpret_cast<const char*>(data), size}).open(), "input");
  test::CheckingSink sink;
  check_xor_pack({reinterpret_cast<const std::byte*>(data), size});
  try {
    read_log(source, *make_linker(sink));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
