// iopro-dump: a log's events, or its chunks, as text. For those who work on the recorder or linker.
#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>
#include <vector>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/chunk_stream.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

// Each field is a name and a letter: u and q are 32 and 64 bits, h 16, d and l signed, x hex, v a
// device, s the text that ends the payload, t several texts, a an array of words, and _ a word to
// leave out.
std::string_view fields_of(std::string_view payload) {
  constexpr std::pair<std::string_view, std::string_view> kFields[] = {
      {"iopro_id", "id:u"},
      {"iopro_pair", "first:u second:u"},
      {"iopro_result", "result:d"},
      {"iopro_offset", "value:q"},
      {"iopro_text", ":_ text:s"},
      {"iopro_range", "object:u offset:l size:l"},
      {"iopro_call", "age:q type:u fd:d async:u"},
      {"iopro_async_end", "async:u result:d"},
      {"iopro_subject", "mount:u name:u inode:u"},
      {"iopro_enter", "mount:u name:u inode:u offset:l size:l"},
      {"iopro_io_call", "age:u type:h fd:h mount:u name:u inode:u offset:l size:u"},
      {"iopro_change", "device:v sector:q transaction:u journalled:u"},
      {"iopro_transaction", "journal:v transaction:u"},
      {"iopro_file_part", "bio:u inode:u offset:l size:u"},
      {"iopro_meta_part", "bio:u size:u"},
      {"iopro_journal_part", "bio:u size:u journal:v transaction:u home:q"},
      {"iopro_item", "device:v inode:u number:q value:u"},
      {"iopro_item_part", "bio:u size:u device:v inode:u number:q use:u"},
      {"iopro_handoff", "id:u tid:u"},
      {"iopro_slow_call",
       "age:q type:u fd:d async:u end_age:q storage:q tid:u result:d op:u mount:u name:u inode:u "
       "offset:l size:l wait:u wait_start_age:q wait_end_age:q"},
      {"iopro_placed", "id:u sector:q"},
      {"iopro_limited", "bio:u cgroup:q"},
      {"iopro_dirtied_by", "inode:u cgroup:q"},
      {"iopro_subvolume", "inode:u subvolume:q"},
      {"iopro_packed_part", "bio:u inode:u offset:l size:u packed:u"},
      {"iopro_stripe", "bio:u sector:q sync:u"},
      {"iopro_mapping", "device:v block:q"},
      {"iopro_bio", "id:u device:v sector:l size:u opf:x"},
      {"iopro_bio_link", "child:u parent:u at:q"},
      {"iopro_request", "id:u disk:v sector:l size:u opf:x origin:u"},
      {"iopro_fingerprints", "bytes:u request:u sector:q"},
      {"iopro_thread",
       "tid:u pid:u parent:u ns_pid:u uid:u root_mount:u root_name:u cgroup:q start:q comm:s"},
      {"iopro_cgroup", ":_ id:q path:s"},
      {"iopro_name", ":_ id:u parent:u text:s"},
      {"iopro_mount", "id:u parent:u mountpoint:u root:u"},
      {"iopro_inode", "id:u device:v number:q size:q generation:u name:u mode:h bits:h fs:s"},
      {"iopro_device", ":_ device:v disk:v start:q sectors:q name:s"},
      {"iopro_process", ":_ pid:u parent:u ns_pid:u uid:u after:q by:q parent_by:q texts:t"},
      {"iopro_stack_frame", ":_ id:u line:u address:q texts:t"},
      {"iopro_stack", ":_ id:u frames:a"},
      {"iopro_stack_sample", "tid:u stack:u syscall:u"},
      {"iopro_samples_lost", "count:u"},
  };
  for (const auto& [name, fields] : kFields) {
    if (name == payload) return fields;
  }
  return {};
}

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes.substr(0, bytes.find('\0'))) {
    const bool plain = byte >= ' ' && byte < 0x7f && byte != '\\';
    text += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return text;
}

template <typename Value>
Value take(std::string_view& bytes) {
  const auto value = load<Value>(reinterpret_cast<const std::byte*>(bytes.data()));
  bytes.remove_prefix(sizeof value);
  return value;
}

std::string take_field(char letter, std::string_view& bytes) {
  if (letter == 's') return escaped(bytes);
  if (letter == 't') {
    std::string texts(bytes);
    std::ranges::replace(texts, '\0', '|');
    return escaped(texts);
  }
  if (letter == 'a') {
    std::string words;
    while (bytes.size() >= kWordBytes) words += fmt::format("{},", take<std::uint32_t>(bytes));
    return words;
  }
  if (letter == 'h') return fmt::to_string(take<std::uint16_t>(bytes));
  if (letter == 'q') return fmt::to_string(take<std::uint64_t>(bytes));
  if (letter == 'l') return fmt::to_string(take<std::int64_t>(bytes));
  if (letter == 'd') return fmt::to_string(take<std::int32_t>(bytes));
  const auto word = take<std::uint32_t>(bytes);
  if (letter == 'v') return fmt::format("{}:{}", word >> 20, word % (1 << 20));
  return letter == 'x' ? fmt::format("{:#x}", word) : fmt::to_string(word);
}

class Dumper final : public EventConsumer {
 public:
  Dumper() {
#define IOPRO_FIELDS(name, number, payload) fields_[number] = fields_of(#payload);
#define IOPRO_NO_FIELDS(name, number)
    IOPRO_EVENTS(IOPRO_FIELDS, IOPRO_NO_FIELDS, IOPRO_FIELDS)
    IOPRO_ANNOTATIONS(IOPRO_FIELDS, IOPRO_FIELDS)
  }

  void coverage(const Coverage& coverage) override {
    fmt::print("# recorder {}\n", coverage.recorder);
    for (const std::string& phrase : coverage.missing) fmt::print("# missing: {}\n", phrase);
  }
  void begin(const iopro_log_header& header, const Source& /*source*/) override {
    start_ = static_cast<Nanos>(header.start_ns);
    threads_.resize(header.cpus);
    fmt::print("# {} on {}, {} CPUs, start {}\n# ns cpu tid EVENT/arg fields\n",
               escaped({header.kernel, sizeof header.kernel}),
               escaped({header.host, sizeof header.host}), header.cpus, start_);
  }
  void clock(double ns_per_tick) override { fmt::print("# {} ns a tick\n", ns_per_tick); }
  void events(std::span<const Event> batch) override {
    for (const Event& event : batch) print(event);
  }
  void gap(const Gap& gap) override {
    fmt::print("# gap from {} to {}: {}, {} lost\n", gap.start - start_,
               gap.end == kNone ? kNone : gap.end - start_, name(gap.reason), gap.lost);
  }
  void idle(Nanos time) override { fmt::print("# watermark {}\n", time - start_); }
  void finish(Summary summary) override {
    fmt::print("# end {}, clock {}\n", summary.end - start_, summary.clock);
    for (const Stat& stat : summary.stats) fmt::print("# {} {}\n", stat.name, stat.value);
    for (const std::string& note : summary.notes) fmt::print("# {}\n", note);
  }

 private:
  void print(const Event& event) {
    const EventType& type = kEventTypes[event.type];
    if (event.type == IOPRO_EV_SWITCH) threads_[event.cpu] = event.as<iopro_id>().id;
    std::string line =
        fmt::format("{:>11} {:>2} {:>5} {}/{}", event.time - start_, event.cpu,
                    belongs_to_thread(event.type) ? fmt::to_string(threads_[event.cpu]) : "-",
                    type.name, event.arg);
    std::string_view bytes(reinterpret_cast<const char*>(event.payload),
                           type.variable ? event.as<std::uint32_t>() : type.bytes);
    for (std::string_view fields = fields_[event.type]; !fields.empty();) {
      const std::size_t colon = fields.find(':');
      const std::string value = take_field(fields[colon + 1], bytes);
      if (colon > 0) line += fmt::format(" {}={}", fields.substr(0, colon), value);
      fields.remove_prefix(std::min(colon + 3, fields.size()));
    }
    std::puts(line.c_str());
  }

  std::array<std::string_view, kEventTypes.size()> fields_;
  std::vector<std::uint32_t> threads_;
  Nanos start_ = 0;
};

void dump_chunks(ByteSource& source) {
  ChunkStream stream(source);
  for (auto piece = ChunkStream::Piece::header; piece != ChunkStream::Piece::end;
       piece = stream.next()) {
    const iopro_chunk& chunk = stream.chunk().header;
    fmt::print("{:>10} ", stream.offset());
    if (piece == ChunkStream::Piece::header) {
      fmt::print("header start={} overwritten={}\n", stream.header().start_ns,
                 stream.header().overwritten);
    } else if (piece == ChunkStream::Piece::damage) {
      fmt::print("damage\n");
    } else {
      fmt::print(
          "sequence={} previous={} cpu={} flags={} run={} bytes={} events={} ticks={} ns={} "
          "lost={} gap={} gap_ticks={} gap_ns={}\n",
          chunk.sequence, chunk.previous, chunk.cpu, chunk.flags, chunk.run, chunk.bytes,
          stream.chunk().count, chunk.ticks, chunk.ns, chunk.lost, chunk.gap_reason,
          chunk.gap_ticks, chunk.gap_ns);
    }
  }
}

void run(std::span<char*> arguments) {
  const bool chunks = arguments.size() == 3 && arguments[1] == std::string_view("--chunks");
  if (arguments.size() != 2 && !chunks) throw Error("Usage: iopro-dump [--chunks] LOG");
  const std::string path = arguments.back();
  ByteSource source(path == "-" ? duplicate(0) : open_file(path, O_RDONLY), path);
  if (chunks) return dump_chunks(source);
  Dumper dumper;
  read_log(source, dumper);
}

}  // namespace
}  // namespace iopro

int main(int argc, char** argv) {
  try {
    iopro::run({argv, static_cast<std::size_t>(argc)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
