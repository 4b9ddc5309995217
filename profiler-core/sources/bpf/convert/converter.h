// Turns the raw records of the BPF programs into the chunks of an ordinary log.
#pragma once

#include "profiler-core/sources/bpf/convert/btrfs.h"
#include "profiler-core/sources/bpf/convert/calls.h"
#include "profiler-core/sources/bpf/convert/lost_exits.h"
#include "profiler-core/sources/bpf/convert/requests.h"
#include "profiler-core/sources/bpf/convert/stacked.h"

namespace iopro::bpf {

class Converter {
 public:
  Converter(ChunkSink& sink, std::uint32_t cpus, Nanos start, ConverterOptions options)
      : options_(std::move(options)), log_(sink, cpus, start) {}

  // Takes the records in order of time. `record` is followed by the rest of its structure.
  void take(std::uint32_t cpu, const raw_head& record);
  // All records before `time` have been taken.
  void watermark(Nanos time);
  // `lost` records are missing between these times. Call it before taking any that is later than
  // `from`. Those up to `to` are dropped too, and nothing is linked across them.
  void lose(Nanos from, Nanos to, std::int64_t lost, iopro_gap_reason reason);
  // Only ends of bios or requests are missing, all before `time`. That leaves a gap of no length,
  // which cuts off what is in flight, and across which dirty data keeps its owners.
  void lose_ends(Nanos time, std::int64_t lost) { lose(time, time, lost, IOPRO_GAP_SKIPPED); }
  void note_missing(const std::string& phrase) { log_.note_missing(phrase); }
  void announce_again() { log_.begin_epoch(); }
  void finish(Nanos time);

  // After this, further records are ignored.
  bool has_triggered() const { return trigger_.has_fired(); }
  std::int64_t events_lost() const { return events_lost_; }
  Objects& objects() { return objects_; }

 private:
  struct Loss {
    Nanos from = 0;
    Nanos to = 0;
    std::int64_t lost = 0;
    iopro_gap_reason reason{};

    bool is_of_ends() const { return from == to; }
  };

  bool take_description(const raw_head& record);
  void take_range(Thread& thread, const raw_range& record);
  void take_pair(const raw_pair& record);
  void wait(Thread& thread, const raw_range& record);
  void mark(Thread& thread, const raw_mark& record);
  void end_loss_before(Nanos time);

  ConverterOptions options_;
  Encoder log_;
  Objects objects_{log_, options_};
  Threads threads_{log_, objects_, options_};
  Trigger trigger_{log_, objects_, threads_, options_};
  PageCache cache_{log_, objects_, threads_, options_};
  Journals journals_{log_, objects_, threads_, cache_, options_};
  LoopRequests loop_;
  Bios bios_{log_, objects_, threads_, cache_, journals_, loop_};
  StackedDevices stacked_{log_, objects_, threads_, bios_};
  Requests requests_{log_, objects_, threads_, bios_, loop_, options_};
  BtrfsBios btrfs_{log_, objects_, threads_, cache_, bios_, options_};
  Calls calls_{log_, objects_, threads_, cache_, journals_, loop_, trigger_, options_};
  LostExits lost_exits_{log_, cache_};
  std::optional<Loss> loss_;
  std::int64_t events_lost_ = 0;
};

}  // namespace iopro::bpf
