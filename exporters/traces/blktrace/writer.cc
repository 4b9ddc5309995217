#include "exporters/traces/blktrace/writer.h"

#include <absl/container/flat_hash_set.h>

#include "exporters/traces/blktrace/translator.h"

namespace iopro::blktrace {
namespace {

// Times count from the start, as btt and iowatcher expect. From exactly 0, blkparse would begin
// its clock again in mid-file.
constexpr Nanos kFirstTime = 1;

class Writer final : public Sink {
 public:
  explicit Writer(TextWriter& out) : out_(out) {}

  Wants wants() const override { return kWantBlockActions; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void block_action(const BlockAction& row) override {
    Record record = translate_(row, *catalog_);
    record.time = catalog_->info.since_start(row.time) + kFirstTime;
    if (!std::exchange(clock_written_, true)) write_clock(record);
    if (row.actor != last_actor_ && named_.insert(row.actor).second) write_name(record, row.actor);
    last_actor_ = row.actor;
    std::uint32_t& added = added_[{record.device, record.cpu}];
    // Other tools know neither cgroup IDs nor the actions that came with zoned disks.
    if (record.letter() == 0 && record.code() != __BLK_TA_DRV_DATA) {
      --added;
      return;
    }
    record.payload = record.body();
    record.action &= ~__BLK_TA_CGROUP;
    if (row.action == 'Q' && record.has(BLK_TC_FLUSH) && record.bytes != 0) {
      Record flush = record;
      flush.sequence += added++;
      flush.bytes = 0;
      flush.action = BLK_TA_QUEUE | category(BLK_TC_WRITE | BLK_TC_FLUSH | BLK_TC_SYNC);
      write(flush, kPreflushPayload);
      record.action &= ~category(BLK_TC_FLUSH);
    }
    record.sequence += added;
    write(record, record.payload);
  }

 private:
  void write(const blk_io_trace& record, std::string_view payload) {
    bytes_.clear();
    append_record(bytes_, record, payload);
    out_ << bytes_;
  }

  void write_note(const Record& next, std::uint32_t action, std::string_view payload) {
    write({.time = next.time,
           .action = action,
           .pid = next.pid,
           .device = next.device,
           .cpu = next.cpu},
          payload);
  }

  void write_clock(const Record& first) {
    if (catalog_->info.start_realtime == kNone) return;
    constexpr Nanos kSecond = 1'000'000'000;
    const Nanos now = catalog_->info.start_realtime + static_cast<Nanos>(first.time) - kFirstTime;
    const std::array words{static_cast<std::uint32_t>(now / kSecond),
                           static_cast<std::uint32_t>(now % kSecond)};
    write_note(first, BLK_TN_TIMESTAMP,
               {reinterpret_cast<const char*>(words.data()), sizeof words});
  }

  void write_name(const Record& next, ActorId actor) {
    const std::string_view comm = catalog_->texts[catalog_->actors[actor].comm];
    if (comm.empty()) return;
    std::array<char, 16> padded{};
    comm.copy(padded.data(), padded.size() - 1);
    write_note(next, BLK_TN_PROCESS, {padded.data(), padded.size()});
  }

  TextWriter& out_;
  std::string bytes_;
  const Catalog* catalog_ = nullptr;
  Translator translate_;
  bool clock_written_ = false;
  ActorId last_actor_{};
  absl::flat_hash_set<ActorId> named_;
  // For each device and CPU, how many records were put in, less those left out.
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> added_;
};

}  // namespace

std::unique_ptr<Sink> make_writer(TextWriter& out) { return std::make_unique<Writer>(out); }

}  // namespace iopro::blktrace
