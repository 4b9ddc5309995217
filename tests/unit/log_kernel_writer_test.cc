// The kernel's code for writing events, compiled in user space and checked by the log's reader.
#include <gtest/gtest.h>
#include <sys/cdefs.h>

#include <array>
#include <cstdint>

#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/header.h"

namespace {

// What writer.h needs from the file that includes it. These tests reserve nothing.
using u32 = std::uint32_t;
using u64 = std::uint64_t;
#define unlikely(condition) (condition)
#define IOPRO_DECLARE_CURSOR iopro_cursor cursor
#define iopro_cpu_read(field) (cursor.field)
#define iopro_cpu_write(field, value) (cursor.field = (value))
#define iopro_cpu_add(field, n) (cursor.field += (n))
#define iopro_ticks() 0
#define iopro_slow_begin() 0
#define iopro_slow_begin_thread() 0

#include "kernel-patches/src/kernel/iopro/writer.h"

using namespace iopro;

TEST(KernelWriter, WrapsOnlyTheTypesThatDoNotFitInAHead) {
  std::array<u32, 16> words{};
  iopro_writer writer{.next = words.data(), .delta = 9};
  *static_cast<u32*>(iopro_append_any(&writer, 300, 5, sizeof(u32))) = 77;
  iopro_put(&writer, ISSUE, 0)->id = 78;
  EXPECT_EQ(writer.events, 2);
  const std::array<u32, 16> expected{IOPRO_HEAD(IOPRO_EV_EXTENDED, 5, 9), 12, 300, 77,
                                     IOPRO_HEAD(IOPRO_EV_ISSUE, 0, 0),    78};
  EXPECT_EQ(words, expected);
}

TEST(KernelWriter, WritesExtendedEventsThatTheReaderUnwraps) {
  std::array<u32, 16> words{};
  iopro_writer writer{.next = words.data()};
  *static_cast<iopro_pair*>(
      iopro_append_extended(&writer, IOPRO_EV_JOIN, 0, sizeof(iopro_pair))) = {3, 4};
  const auto event = std::as_bytes(std::span(words.data(), writer.next));
  ASSERT_EQ(EventLengths(new_header()).checked(event), event.size());
  const WrappedEvent wrapped = unwrap(event.subspan(kWordBytes)).value();
  EXPECT_EQ(wrapped.type, IOPRO_EV_JOIN);
  EXPECT_EQ(load<iopro_pair>(wrapped.payload.data()).second, 4);
}

}  // namespace
