// What holds for the log reader and the linker together, over seeded random logs.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "profiler-core/trace.h"
#include "tests/support/events.h"
#include "tests/support/rows.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

void link(const std::string& log, Rows& rows) { Trace(MemoryFile(log).path()).read(rows); }

std::string owner(const Rows& rows, ActorId actor, Target target) {
  return fmt::format("{} {} {}", rows.catalog.actors[actor].tid, rows.catalog.paths[target.path],
                     rows.catalog.files[target.file].inode);
}

std::vector<std::string> describe(const Rows& rows) {
  std::vector<std::string> lines;
  const auto add = [&](const auto&... fields) {
    lines.push_back((fmt::format("{} ", fields) + ...));
  };
  for (Call row : rows.calls) {
    // The CPU of a request's events is what tells whether a running call is in these layers.
    auto& layers = row.latency.layers;
    for (const Layer layer : {Layer::block, Layer::driver}) {
      layers[raw(Layer::fs)] += std::exchange(layers[raw(layer)], 0);
    }
    add("call", raw(row.id), row.start, row.end, owner(rows, row.actor, row.target), row.offset,
        fmt::to_string(fmt::join(layers, " ")), row.latency.flush, row.latency.others);
  }
  for (const auto* table : {&rows.vfs_ops, &rows.fs_ops}) {
    for (const Op& row : *table) add("op", raw(row.call), raw(row.vfs), row.start, row.end);
  }
  for (const CacheOp& row : rows.cache_ops) add(name(row.type), raw(row.call), row.start, row.size);
  for (const Wait& row : rows.waits) {
    add("wait", raw(row.call), row.start, row.end, raw(row.request), raw(row.commit));
  }
  for (const Commit& row : rows.commits) add("commit", row.start, row.end, raw(row.trigger));
  for (const Bio& row : rows.bios) add("bio", raw(row.id), row.start, row.end, raw(row.extent.lba));
  for (const Request& row : rows.requests) add("request", raw(row.id), row.issue, row.end);
  for (const auto& [request, row] : rows.commands) add("command", raw(request), row.device_end);
  for (const Cause& row : rows.causes) {
    add("cause", raw(row.request), row.bytes, raw(row.charge.call), name(row.charge.via),
        owner(rows, row.charge.actor, row.charge.target));
  }
  return lines;
}

TEST(Property, AnySplitIntoChunksAndCpusLinksTheSame) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    Workload workload{.operations = 150, .files = 3 * seed, .seed = seed};
    LogBuilder plain({.cpus = 1, .chunk_bytes = IOPRO_MAX_CHUNK});
    const WorkloadTotals totals = write_workload(workload, plain);
    Rows expected;
    link(plain.finish(), expected);
    ASSERT_EQ(expected.calls.size(), totals.calls);
    ASSERT_EQ(expected.requests.size(), totals.requests);
    ASSERT_EQ(expected.summary.stat("bytes_unknown"), 0);
    const auto expected_lines = describe(expected);

    for (const LogShape shape :
         {LogShape{.cpus = 1, .chunk_bytes = 128},
          LogShape{.cpus = 2, .chunk_bytes = 400, .ticks_per_ns = 3},
          LogShape{.cpus = 7, .chunk_bytes = 2000, .ticks_per_ns = 50}, LogShape{.cpus = 256}}) {
      workload.layout_seed = seed * 1000 + shape.cpus;
      LogBuilder split(shape);
      write_workload(workload, split);
      Rows rows;
      link(split.finish(), rows);
      SCOPED_TRACE(fmt::format("seed {}, {} CPUs", seed, shape.cpus));
      const auto lines = describe(rows);
      ASSERT_EQ(lines.size(), expected_lines.size());
      for (std::size_t line = 0; line < lines.size(); ++line)
        ASSERT_EQ(lines[line], expected_lines[line]);
    }
  }
}

TEST(Property, AnyTypesWrappedInExtendedEventsLinkTheSame) {
  const auto lines = [](std::uint32_t seed, std::uint64_t extended_types) {
    LogBuilder log({.chunk_bytes = 600, .extended_types = extended_types});
    write_workload({.operations = 80, .seed = seed}, log);
    Rows rows;
    link(log.finish(), rows);
    EXPECT_EQ(rows.summary.stat("events_of_unknown_type"), 0);
    return describe(rows);
  };
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    const auto expected = lines(seed, 0);
    ASSERT_GT(expected.size(), 100);
    EXPECT_EQ(lines(seed, std::mt19937_64(seed)()), expected) << seed;
  }
}

// Rows are known by their start here, as a loss changes IDs and no two events share a time.
struct Links {
  std::map<std::string, Bytes> causes;
  std::set<std::string> others;
  Bytes unknown = 0;

  explicit Links(const std::string& log) {
    Rows rows;
    link(log, rows);
    std::map<CallId, Nanos> calls;
    std::map<RequestId, Nanos> requests;
    for (const Call& row : rows.calls) {
      calls[row.id] = row.start;
      if (row.end != kNone) others.insert(fmt::format("call {} ends {}", row.start, row.end));
    }
    for (const Request& row : rows.requests) {
      requests[row.id] = row.start;
      if (row.end != kNone) others.insert(fmt::format("request {} ends {}", row.start, row.end));
    }
    for (const Wait& row : rows.waits) {
      if (row.request == RequestId::none) continue;
      others.insert(fmt::format("call {} waits for {}", calls[row.call], requests[row.request]));
    }
    for (const Cause& row : rows.causes) {
      if (row.charge.via == Via::unknown) {
        unknown += row.bytes;
      } else if (row.bytes > 0) {
        causes[fmt::format("request {} is {} by call {} via {}", requests[row.request],
                           name(row.charge.io_class), calls[row.charge.call],
                           name(row.charge.via))] += row.bytes;
      }
    }
  }
};

TEST(Property, AnyLostChunkYieldsUnknownAndNeverAWrongLink) {
  Bytes unknown = 0;
  std::size_t kept = 0;
  std::size_t possible = 0;
  for (std::uint32_t seed = 1; seed <= 4; ++seed) {
    LogBuilder builder({.cpus = seed, .chunk_bytes = 700});
    write_workload({.operations = 60, .files = 2 + seed, .seed = seed, .layout_seed = seed},
                   builder);
    const std::string whole = builder.finish();
    const Links truth(whole);

    for (const ChunkPlace& chunk : chunks_of(whole)) {
      SCOPED_TRACE(fmt::format("seed {}, chunk {}", seed, chunk.header.sequence));
      std::string log = whole;
      log.replace(chunk.offset, chunk.header.bytes, chunk.header.bytes, '\0');
      const Links links(log);
      for (const auto& [cause, bytes] : links.causes) {
        ASSERT_TRUE(truth.causes.contains(cause)) << cause;
        ASSERT_LE(bytes, truth.causes.at(cause)) << cause;
      }
      for (const std::string& other : links.others)
        ASSERT_TRUE(truth.others.contains(other)) << other;
      unknown += links.unknown;
      kept += links.others.size();
      possible += truth.others.size();
    }
  }
  EXPECT_GT(unknown, 0);
  EXPECT_GT(kept, possible / 2) << "the rest of the log is still read";
}

}  // namespace
}  // namespace iopro::test
