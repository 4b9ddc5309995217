#include <zlib.h>

#include <map>
#include <protozero/pbf_writer.hpp>

#include "exporters/traces/stacks/exporters.h"
#include "exporters/traces/stacks/profile.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

using Message = protozero::pbf_writer;

// Field numbers of pprof's profile.proto, by message.
namespace profile {
constexpr int kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4, kFunction = 5,
              kStringTable = 6, kTimeNanos = 9, kDefaultSampleType = 14;
}
namespace value_type {
constexpr int kType = 1, kUnit = 2;
}
namespace sample {
constexpr int kLocationId = 1, kValue = 2;
}
namespace mapping {
constexpr int kId = 1, kFilename = 5, kHasFunctions = 7;
}
namespace location {
constexpr int kId = 1, kMappingId = 2, kAddress = 3, kLine = 4;
}
namespace line {
constexpr int kFunctionId = 1, kLine = 2;
}
namespace function {
constexpr int kId = 1, kName = 2, kFilename = 4;
}

// Writes each string, mapping, function and location when it is first used. Protobuf allows the
// entries of repeated fields to be mixed.
class ProfileWriter {
 public:
  ProfileWriter(const Catalog& catalog, StackMeasure measure) : catalog_(catalog) {
    string("");
    add_sample_type("disk", "bytes");
    add_sample_type("time", "nanoseconds");
    add_sample_type("calls", "count");
    const std::int64_t chosen = string(measure == StackMeasure::bytes ? "disk" : "time");
    out_.add_int64(profile::kDefaultSampleType, chosen);
    if (catalog.info.start_realtime != kNone)
      out_.add_int64(profile::kTimeNanos, catalog.info.start_realtime);
  }

  void add(const StackStats::Row& row) {
    std::vector<std::uint64_t> locations{location_of(innermost_frame(row, catalog_), {})};
    for (const StackFrame& frame : catalog_.stacks[row.stack].frames) {
      locations.push_back(
          by_frame_.get(frame, [&] { return location_of(function_name(frame, catalog_), frame); }));
    }
    locations.push_back(location_of(outermost_frame(row, catalog_), {}));
    const std::array values{row.cost.bytes, row.cost.time, row.cost.calls};
    Message message(out_, profile::kSample);
    message.add_packed_uint64(sample::kLocationId, locations.begin(), locations.end());
    message.add_packed_int64(sample::kValue, values.begin(), values.end());
  }

  const std::string& bytes() const { return bytes_; }

 private:
  // IDs count from 1. `write` is called only for a new key.
  template <typename Key, typename Write>
  static std::uint64_t id_of(std::map<Key, std::uint64_t>& ids, const Key& key, Write write) {
    const auto [entry, is_new] = ids.try_emplace(key, ids.size() + 1);
    if (is_new) write(entry->second);
    return entry->second;
  }

  std::int64_t string(std::string_view bytes) {
    const std::string text = printable(bytes);
    const auto write = [&](std::uint64_t) { out_.add_string(profile::kStringTable, text); };
    return static_cast<std::int64_t>(id_of(strings_, text, write)) - 1;
  }

  void add_sample_type(std::string_view type, std::string_view unit) {
    const std::array indexes{string(type), string(unit)};
    Message message(out_, profile::kSampleType);
    message.add_int64(value_type::kType, indexes[0]);
    message.add_int64(value_type::kUnit, indexes[1]);
  }

  std::uint64_t mapping_of(TextId object) {
    if (object == TextId::none) return 0;
    const std::int64_t name = string(catalog_.texts[object]);
    return id_of(mappings_, object, [&](std::uint64_t id) {
      Message message(out_, profile::kMapping);
      message.add_uint64(mapping::kId, id);
      message.add_int64(mapping::kFilename, name);
      // Or pprof would look for the object on the reader's machine.
      message.add_bool(mapping::kHasFunctions, true);
    });
  }

  std::uint64_t function_of(std::string_view name, TextId source_file) {
    const std::array indexes{string(name), string(catalog_.texts[source_file])};
    return id_of(functions_, indexes, [&](std::uint64_t id) {
      Message message(out_, profile::kFunction);
      message.add_uint64(function::kId, id);
      message.add_int64(function::kName, indexes[0]);
      message.add_int64(function::kFilename, indexes[1]);
    });
  }

  std::uint64_t location_of(std::string_view name, const StackFrame& frame) {
    const std::uint64_t its_function = function_of(name, frame.source_file);
    const std::uint64_t its_mapping = mapping_of(frame.object);
    return id_of(locations_, {its_function, its_mapping, frame.address, frame.line},
                 [&](std::uint64_t id) {
                   Message message(out_, profile::kLocation);
                   message.add_uint64(location::kId, id);
                   message.add_uint64(location::kMappingId, its_mapping);
                   message.add_uint64(location::kAddress, frame.address);
                   Message source(message, location::kLine);
                   source.add_uint64(line::kFunctionId, its_function);
                   source.add_int64(line::kLine, frame.line);
                 });
  }

  const Catalog& catalog_;
  std::string bytes_;
  Message out_{bytes_};
  std::map<std::string, std::uint64_t> strings_;
  std::map<TextId, std::uint64_t> mappings_;
  std::map<std::array<std::int64_t, 2>, std::uint64_t> functions_;
  std::map<std::array<std::uint64_t, 4>, std::uint64_t> locations_;
  ByFrame<std::uint64_t> by_frame_;  // leads to the same
};

std::string gzip(std::string_view bytes) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw OutOfMemory();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ender(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END || stream.total_in != bytes.size()) {
    throw Error("the profile is too large to compress");
  }
  packed.resize(stream.total_out);
  return packed;
}

std::string encode_pprof(const StackStats& stats, StackMeasure measure) {
  ProfileWriter writer(stats.catalog(), measure);
  for (const StackStats::Row& row : stats.rows()) writer.add(row);
  return gzip(writer.bytes());
}

}  // namespace

std::unique_ptr<Sink> make_pprof_exporter(const Destination& destination) {
  return make_profile_exporter(destination, encode_pprof);
}

}  // namespace iopro
