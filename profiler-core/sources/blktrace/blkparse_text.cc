#include "profiler-core/sources/blktrace/blkparse_text.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <map>
#include <vector>

#include "profiler-core/sources/blktrace/blkparse_line.h"

namespace iopro::blktrace {
namespace {

constexpr std::size_t kLongestLine = 4096;

// Takes the first line off `text`. Windows adds a carriage return, and may add a byte order mark.
std::string_view take_line(std::string_view& text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// Puts back what blkparse leaves out of a line, from the lines around it.
class RecordRestorer {
 public:
  explicit RecordRestorer(int file) : file_(file) {}

  void add(BlkparseLine line) {
    name_thread(line);
    const char letter = line.record.letter();
    if (letter == 'A') {
      add_remap(std::move(line));
      return;
    }
    if (letter == 'Q') finish_remaps(line.record);
    restore_request(line.record);
    write(line.record, line.payload);
  }

  void finish() {
    for (const auto& [tid, remaps] : held_remaps_) {
      for (const BlkparseLine& remap : remaps) write(remap.record, remap.payload);
    }
    flush();
  }

 private:
  struct Device {
    bool has_requests = false;
    std::uint32_t passthrough_bytes = 0;  // of the last command, which its completion leaves out
  };

  void name_thread(const BlkparseLine& line) {
    if (line.comm.empty() || line.comm == "(null)") return;
    const auto [name, first] = names_.try_emplace(line.record.pid);
    if (name->second == line.comm) return;
    name->second = line.comm;
    write({.time = first ? 0 : line.record.time, .action = BLK_TN_PROCESS, .pid = line.record.pid},
          line.comm.substr(0, kLongestLine));
  }

  // A remap's line names its target, which may be a partition. The traced disk is that of the
  // thread's next queueing.
  void add_remap(BlkparseLine line) {
    Record& record = line.record;
    if (record.bytes == 0) empty_bio_sectors_[record.pid] = record.sector;
    if (const auto disk = disks_.find(record.device); disk != disks_.end()) {
      record.device = disk->second;
      write(record, line.payload);
    } else {
      held_remaps_[record.pid].push_back(std::move(line));
    }
  }

  void finish_remaps(Record& queueing) {
    if (const auto sector = empty_bio_sectors_.extract(queueing.pid);
        sector && queueing.bytes == 0) {
      queueing.sector = sector.mapped();
    }
    if (queueing.bytes == 0) last_empty_sectors_[queueing.pid] = queueing.sector;
    disks_[queueing.device] = queueing.device;
    const auto held = held_remaps_.extract(queueing.pid);
    if (!held) return;
    for (BlkparseLine& remap : held.mapped()) {
      Record& record = remap.record;
      record.device = disks_.try_emplace(record.device, queueing.device).first->second;
      write(record, remap.payload);
    }
  }

  // The text does not say whether a completion is of a request or of a bio.
  void restore_request(Record& record) {
    const char letter = record.letter();
    if (letter == 'G' && record.bytes == 0) record.sector = last_empty_sectors_[record.pid];
    Device& device = devices_[record.device];
    const bool of_request = letter == 'I' || letter == 'D' || letter == 'R';
    device.has_requests |= of_request || letter == 'G';
    if (record.has(BLK_TC_PC)) {
      if (letter == 'D') device.passthrough_bytes = record.bytes;
      if (letter == 'C' || letter == 'R') record.bytes = device.passthrough_bytes;
    } else if (of_request || (letter == 'C' && device.has_requests)) {
      record.action |= category(BLK_TC_FS);
    }
  }

  void write(const blk_io_trace& record, std::string_view payload) {
    constexpr std::size_t kBufferBytes = std::size_t{1} << 18;
    append_record(buffer_, record, payload);
    if (buffer_.size() >= kBufferBytes) flush();
  }

  void flush() {
    write_all(file_, buffer_, temporary_folder().native());
    buffer_.clear();
  }

  int file_;
  std::string buffer_;
  absl::flat_hash_map<std::uint32_t, Device> devices_;
  absl::flat_hash_map<std::uint32_t, std::uint32_t> disks_;  // by the targets of remaps
  // The rest are by thread. Only a remap shows the sector of a bio without data.
  absl::flat_hash_map<std::uint32_t, std::string> names_;
  absl::flat_hash_map<std::uint32_t, std::uint64_t> empty_bio_sectors_;
  absl::flat_hash_map<std::uint32_t, std::uint64_t> last_empty_sectors_;
  std::map<std::uint32_t, std::vector<BlkparseLine>> held_remaps_;
};

}  // namespace

bool is_blkparse_text(std::string_view start) {
  // An archive may hold such text, but has NULs in its header.
  start = start.substr(0, start.find('\0'));
  while (!start.empty()) {
    if (BlkparseLine::parse(take_line(start)).kind == BlkparseLine::Kind::event) return true;
  }
  return false;
}

std::string convert_blkparse_text(ByteSource& source, int file) {
  RecordRestorer restorer(file);
  std::int64_t unreadable = 0;
  std::int64_t first_unreadable = 0;
  for (std::int64_t number = 1;; ++number) {
    std::string_view rest = source.peek_text(kLongestLine);
    const std::size_t available = rest.size();
    if (available == 0) break;
    BlkparseLine line = BlkparseLine::parse(take_line(rest));
    source.skip(available - rest.size());
    // A cut may leave too little of the last line to tell that it was an event.
    const bool cut =
        line.kind == BlkparseLine::Kind::other && rest.empty() && rest.data()[-1] != '\n';
    if (line.kind == BlkparseLine::Kind::event) {
      restorer.add(std::move(line));
    } else if ((cut || line.kind == BlkparseLine::Kind::damaged_event) && unreadable++ == 0) {
      first_unreadable = number;
    }
  }
  restorer.finish();
  if (unreadable == 0) return {};
  return fmt::format("{} is damaged or cut short at line {}; lines that cannot be read: {}",
                     source.name(), first_unreadable, unreadable);
}

}  // namespace iopro::blktrace
