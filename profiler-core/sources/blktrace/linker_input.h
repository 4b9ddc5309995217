// Hands the linker events of the log format in batches, and the sink a BlockAction for each record.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <array>
#include <memory>
#include <vector>

#include "profiler-core/sources/blktrace/record.h"
#include "profiler-core/sources/blktrace/survey.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::blktrace {

// The `opf` of the log format's bios and requests, by the masks that LinkerInput tells the linker.
std::uint32_t operation_of(const Record& record);

class LinkerInput {
 public:
  // Begins the trace, and announces its devices.
  LinkerInput(const Survey& survey, Sink& sink);

  // Events from here on happen at the record's time.
  void set_time(const Record& record) { now_ = static_cast<Nanos>(record.time); }
  // Events from here on belong to this thread.
  void switch_to(std::uint32_t tid);

  template <typename Payload>
  void event(iopro_event_type type, const Payload& payload, unsigned argument = 0) {
    static_assert(sizeof payload <= sizeof(Slot));
    if (count_ == kBatch) flush();
    std::memcpy(slots_[count_].data(), &payload, sizeof payload);
    events_[count_] = {now_, slots_[count_].data(), 0, static_cast<std::uint8_t>(type),
                       static_cast<std::uint8_t>(argument)};
    ++count_;
  }
  void action(const Record& record, BioId bio, RequestId request);
  // For a bio that has only a completion. With an end, its row would have a latency of 0.
  void leave_untimed(BioId bio) { corrector_.untimed.insert(bio); }
  void finish(Summary summary);

 private:
  static constexpr std::size_t kBatch = 512;
  using Slot = std::array<std::byte, sizeof(iopro_thread)>;

  // Sits between the linker and the sink. It takes out ends that blktrace did not record, and is
  // the only way to get at the linker's catalog.
  struct RowCorrector : Tee {
    using Tee::Tee;
    void begin(const Catalog& shown) override;
    void bio(const Bio& row) override;
    void request(const Request& row, std::span<const RequestBio> bios,
                 std::span<const Command> commands) override;
    template <typename Row>
    Row as_traced(Row row) const;

    const Catalog* catalog = nullptr;
    // Disks whose completions were not traced. The linker is given made-up ends for their I/O, so
    // that it frees its memory.
    absl::flat_hash_set<DeviceId> without_completions;
    absl::flat_hash_set<BioId> untimed;
  };

  void flush();
  void announce_devices();
  void announce_device(const iopro_device& device, std::string_view name, unsigned flags);
  ActorId announce_thread(std::uint32_t tid, std::string_view comm);
  ActorId actor_of(std::uint32_t tid);

  const Survey& survey_;
  Sink& sink_;
  bool wants_actions_;
  RowCorrector corrector_;
  std::unique_ptr<EventConsumer> linker_;
  Nanos now_;
  std::size_t count_ = 0;
  std::vector<Event> events_ = std::vector<Event>(kBatch);
  std::vector<Slot> slots_ = std::vector<Slot>(kBatch);
  std::int64_t running_ = kNone;
  std::size_t names_used_ = 0;
  absl::flat_hash_map<std::uint32_t, ActorId> actors_;
  absl::flat_hash_map<std::uint32_t, DeviceId> devices_;
};

}  // namespace iopro::blktrace
