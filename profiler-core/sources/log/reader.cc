#include "profiler-core/sources/log/reader.h"

#include <algorithm>
#include <optional>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/header.h"
#include "profiler-core/sources/log/merger.h"
#include "profiler-core/sources/log/missing_chunks.h"

namespace iopro {
namespace {

constexpr std::size_t kMaxOpenBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxNotes = 10;
constexpr Nanos kLatestTime = Nanos{1} << 62;

Moment moment_of(const iopro_chunk& chunk) { return {chunk.ticks, static_cast<Nanos>(chunk.ns)}; }

bool same_boot(const iopro_log_header& a, const iopro_log_header& b) {
  return a.cpus == b.cpus && std::ranges::equal(a.words, b.words) &&
         std::ranges::equal(a.host, b.host) && std::ranges::equal(a.kernel, b.kernel);
}

// Follows the runs of a log, and decides which events can be trusted.
class LogReader {
 public:
  LogReader(ByteSource& source, EventPipe& out, LogState state)
      : source_(source),
        out_(out),
        state_(state),
        stream_(source),
        first_header_(stream_.header()),
        coverage_(coverage_of(stream_.bytes())),
        merger_(out, stream_.lengths()),
        last_ticks_(first_header_.cpus) {}

  void read();

 private:
  void take_header();
  void take_damage();
  void take(const Chunk& chunk);
  void begin_log(const iopro_chunk& chunk);
  void begin_run(const iopro_chunk& chunk);
  void end_run(const iopro_chunk& next);
  std::int64_t take_lost(const iopro_chunk& chunk);
  void advance(Moment to);
  void deliver_what_is_certain(Nanos latest);
  void note_missing_chunks(const iopro_chunk& next);
  void end_without_marker(Nanos latest);
  void close_gap(Nanos end);
  void finish();
  void note(std::string text);
  std::string position(Bytes offset) const;
  std::string since_start(Nanos time) const;

  ByteSource& source_;
  EventPipe& out_;
  LogState state_;
  ChunkStream stream_;
  const iopro_log_header first_header_;
  Coverage coverage_;
  Merger merger_;

  bool after_header_ = true;
  std::int64_t switched_off_ = 0;
  bool in_run_ = false;
  std::optional<iopro_chunk> last_;
  std::uint32_t next_sequence_ = 0;
  Nanos ignore_before_ = 0;
  std::vector<std::uint64_t> last_ticks_;  // of each CPU's events in this run
  Bytes intact_until_ = 0;
  bool after_damage_ = false;
  bool was_full_ = false;
  std::int64_t skipped_ = 0;  // of `dropped_`
  std::optional<MissingChunks> missing_;
  std::optional<Gap> gap_;  // its end is not known yet

  std::int64_t recorded_ = 0;
  std::int64_t dropped_ = 0;
  std::int64_t overwritten_ = 0;
  std::int64_t outside_runs_ = 0;
  std::int64_t near_damage_ = 0;
  std::int64_t damaged_places_ = 0;
  std::int64_t damaged_bytes_ = 0;
  std::vector<std::string> notes_;
};

void add_up(std::int64_t& total, std::uint64_t more) {
  total = std::min(total + static_cast<std::int64_t>(more), kLatestTime);
}

void LogReader::read() {
  stream_.skip_event_checks(state_ == LogState::live);
  take_header();
  out_.send([header = first_header_](EventConsumer& to) { to.begin(header, kLogSource); });
  for (;;) {
    switch (stream_.next()) {
      case ChunkStream::Piece::header:
        take_header();
        break;
      case ChunkStream::Piece::chunk:
      case ChunkStream::Piece::cut_chunk:
        take(stream_.chunk());
        break;
      case ChunkStream::Piece::damage:
        take_damage();
        break;
      case ChunkStream::Piece::end:
        finish();
        return;
    }
  }
}

void LogReader::take_header() {
  if (!same_boot(first_header_, stream_.header())) {
    throw Error("{}: the log at byte {} is from another machine or kernel; read each log alone",
                source_.name(), stream_.offset());
  }
  const Coverage more = coverage_of(stream_.bytes());
  if (more.recorder != coverage_.recorder) {
    throw Error("{}: the log at byte {} is from another recorder; read each log alone",
                source_.name(), stream_.offset());
  }
  merge(coverage_, more);
  out_.send([coverage = coverage_](EventConsumer& to) { to.coverage(coverage); });
  after_header_ = true;
  if (!last_) intact_until_ = source_.offset();
}

void LogReader::take_damage() {
  after_damage_ = true;
  damaged_bytes_ += source_.offset() - stream_.offset();
}

void LogReader::take(const Chunk& chunk) {
  const iopro_chunk& header = chunk.header;
  const bool is_end = (header.flags & IOPRO_CHUNK_END) != 0;
  const bool follows = in_run_ && header.sequence == next_sequence_;
  const bool same_run = in_run_ && header.run == last_->run && !is_end;

  // After a reader has died, the kernel gives the next one some chunks again. Skip those.
  if (after_header_ && in_run_ && !is_end && header.sequence < next_sequence_ &&
      header.ns <= last_->ns) {
    return;
  }
  if (!in_run_ || (after_header_ && !follows)) {
    begin_log(header);
  } else if (same_run) {
    if (!follows) note_missing_chunks(header);
    advance(moment_of(header));
  } else {
    // The missing chunks may belong to either run.
    if (!follows) note_missing_chunks(header);
    end_run(header);
    if (follows) missing_.reset();
    begin_run(header);
  }

  if (is_end) {
    switched_off_ += (header.flags & IOPRO_CHUNK_SWITCHED_OFF) != 0 ? 1 : 0;
    in_run_ = false;
    missing_.reset();
  } else if (missing_ && missing_->ended_before(header)) {
    missing_.reset();
  }
  if (in_run_ && !missing_) close_gap(merger_.now().ns);

  after_header_ = after_damage_ = false;
  intact_until_ = source_.offset();
  last_ = header;
  next_sequence_ = header.sequence + (chunk.is_marker() ? 0 : 1);
  if (!chunk.is_marker() && !chunk.has_annotations()) {
    last_ticks_[header.cpu] = chunk.last_ticks;
    recorded_ += chunk.count;
  }
  merger_.add(chunk);
  if (merger_.open_bytes() > kMaxOpenBytes) {
    throw Error("{} is damaged at {}: more than {} MiB of its chunks overlap in time",
                source_.name(), position(stream_.offset()), kMaxOpenBytes >> 20);
  }
  if ((header.flags & IOPRO_CHUNK_WATERMARK) != 0) {
    out_.send([time = merger_.now().ns](EventConsumer& to) { to.idle(time); });
  }
}

// Takes the first chunk of the file, or of a further log that does not continue the one before it.
void LogReader::begin_log(const iopro_chunk& chunk) {
  if (last_ && chunk.ns < last_->ns) {
    throw Error(
        "{}: the log at byte {} is older than the one before it; join logs of one boot, "
        "oldest first",
        source_.name(), stream_.offset());
  }
  const bool was_cut = in_run_;
  if (was_cut) end_without_marker(static_cast<Nanos>(chunk.ns));
  if (last_) {
    const std::int64_t lost = take_lost(chunk);
    if (!gap_) gap_ = Gap{merger_.now().ns, kNone, GapReason::stopped, lost};
  }
  // Events dropped before a ring's oldest chunk count as overwritten, as the ring would have
  // overwritten them anyway.
  if (const std::uint64_t replaced = stream_.header().overwritten; replaced > 0) {
    add_up(overwritten_, replaced);
    if (!last_) add_up(overwritten_, chunk.lost);
  }
  ignore_before_ = static_cast<Nanos>(stream_.header().start_ns);
  begin_run(chunk);
  if (after_damage_ && !was_cut) {
    next_sequence_ = chunk.sequence == 2 ? 1 : chunk.sequence;
    note_missing_chunks(chunk);
  }
}

void LogReader::begin_run(const iopro_chunk& chunk) {
  merger_.restart_at(moment_of(chunk));
  std::ranges::fill(last_ticks_, 0);
  in_run_ = true;
  if (!last_ || last_->ticks_per_second != chunk.ticks_per_second) {
    const double ns_per_tick = 1e9 / static_cast<double>(chunk.ticks_per_second);
    out_.send([ns_per_tick](EventConsumer& to) { to.clock(ns_per_tick); });
  }
  if (missing_ && (!gap_ || gap_->reason != GapReason::damaged)) {
    close_gap(merger_.now().ns);
    gap_ = Gap{merger_.now().ns, kNone, GapReason::damaged};
  }
}

std::int64_t LogReader::take_lost(const iopro_chunk& chunk) {
  const std::uint64_t lost = chunk.lost - std::min(chunk.lost, last_->lost);
  add_up(dropped_, lost);
  return static_cast<std::int64_t>(lost);
}

void LogReader::end_run(const iopro_chunk& next) {
  advance({next.gap_ticks, static_cast<Nanos>(std::min(next.gap_ns, next.ns))});
  (missing_ ? near_damage_ : outside_runs_) += merger_.restart_at(merger_.now());
  const Nanos end = merger_.now().ns;
  close_gap(end);

  const std::int64_t lost = take_lost(next);
  const bool is_stop = next.gap_reason == IOPRO_GAP_NONE || next.gap_reason == IOPRO_GAP_STOPPED ||
                       next.gap_reason == IOPRO_GAP_TRIGGERED;
  GapReason reason = next.gap_reason == IOPRO_GAP_NONE ? GapReason::stopped
                                                       : static_cast<GapReason>(next.gap_reason);
  if (is_stop && lost > 0) reason = GapReason::full;
  was_full_ |= reason == GapReason::full;
  if (reason == GapReason::skipped) add_up(skipped_, lost);
  gap_ = Gap{end, kNone, reason, lost};
  // Where the recording simply stopped, there is a gap only if another log follows.
  if ((next.flags & IOPRO_CHUNK_END) != 0 && (!is_stop || lost > 0)) {
    close_gap(std::max(end, static_cast<Nanos>(next.ns)));
  }
}

void LogReader::advance(Moment to) {
  if (missing_) {
    near_damage_ += merger_.skip_until(to);
    return;
  }
  if (const Moment from = merger_.now(); from.ns < ignore_before_) {
    if (to.ns <= ignore_before_ || to.ticks <= from.ticks) {
      outside_runs_ += merger_.skip_until(to);
      return;
    }
    using Wide = unsigned __int128;
    const Wide ticks = Wide{to.ticks - from.ticks} * static_cast<Wide>(ignore_before_ - from.ns) /
                       static_cast<Wide>(to.ns - from.ns);
    outside_runs_ +=
        merger_.skip_until({from.ticks + static_cast<std::uint64_t>(ticks), ignore_before_});
  }
  merger_.deliver_until(to);
}

// Delivers the events that are older than any missing chunk. A missing chunk began after the last
// known event of its CPU, so that is up to the earliest such event over all CPUs.
void LogReader::deliver_what_is_certain(Nanos latest) {
  const Moment from = merger_.now();
  const std::uint64_t ticks = std::max(std::ranges::min(last_ticks_), from.ticks);
  if (missing_ || !last_) return;
  const double span =
      static_cast<double>(ticks - from.ticks) * 1e9 / static_cast<double>(last_->ticks_per_second);
  const auto room = static_cast<double>(std::max<Nanos>(latest - from.ns, 0));
  advance({ticks, std::min(from.ns + static_cast<Nanos>(std::min(span, room)), latest)});
}

void LogReader::note_missing_chunks(const iopro_chunk& next) {
  deliver_what_is_certain(static_cast<Nanos>(next.ns));
  if (!missing_) {
    missing_.emplace(first_header_.cpus);
    close_gap(merger_.now().ns);
    gap_ = Gap{merger_.now().ns, kNone, GapReason::damaged};
  }
  missing_->add(next_sequence_, next.sequence - next_sequence_);
  ++damaged_places_;
  note(fmt::format("is damaged at {}, {} into the recording; events near that time are left out",
                   position(intact_until_), since_start(merger_.now().ns)));
}

// Ends a log that has no END chunk, as it was cut short.
void LogReader::end_without_marker(Nanos latest) {
  if (in_run_) deliver_what_is_certain(latest);
  near_damage_ += merger_.restart_at(merger_.now());
  missing_.reset();
  in_run_ = false;
  const Nanos time = std::max(merger_.now().ns, static_cast<Nanos>(first_header_.start_ns));
  if (!gap_) gap_ = Gap{time, kNone, GapReason::damaged};
  ++damaged_places_;
  note(fmt::format(
      "is cut short at {}{}; all is kept up to {} into the recording", position(intact_until_),
      source_.damage().empty() ? "" : " (" + source_.damage() + ")", since_start(gap_->start)));
}

void LogReader::close_gap(Nanos end) {
  if (!gap_) return;
  gap_->end = end;
  out_.send([gap = *gap_](EventConsumer& to) { to.gap(gap); });
  if (end != kNone) merger_.skip_until({merger_.now().ticks, end});
  gap_.reset();
}

void LogReader::finish() {
  Nanos end = merger_.now().ns;
  const bool is_under_way = in_run_ && state_ == LogState::under_way;
  if (is_under_way) {
    // The last chunks' events are left for a later look, as other CPUs' events belong among them.
    outside_runs_ += merger_.restart_at(merger_.now());
    close_gap(end);
  } else if (in_run_ || !last_) {
    end_without_marker(kLatestTime);
    end = merger_.now().ns;
    close_gap(kNone);
  } else {
    if (gap_) end = gap_->start;
    if (after_header_ || after_damage_ || !source_.damage().empty()) {
      note(fmt::format("has bytes that cannot be read after its end, at {}",
                       position(intact_until_)));
    }
  }
  if (notes_.size() == kMaxNotes) note(fmt::format("is damaged in {} places", damaged_places_));
  if (was_full_) {
    notes_.push_back(fmt::format(
        "{} events were lost, as the buffer was full; record with a larger one, or fewer layers",
        dropped_ - skipped_));
  }
  if (skipped_ > 0) {
    notes_.push_back(
        fmt::format("{} events were lost, as the kernel skipped BPF programs", skipped_));
  }
  if (merger_.unknown_events() > 0) {
    notes_.push_back(fmt::format("{} events are of kinds that only a newer iopro can read",
                                 merger_.unknown_events()));
  }
  Summary summary{
      .end = std::max(end, static_cast<Nanos>(first_header_.start_ns)),
      .clock = last_ && (last_->flags & IOPRO_CHUNK_NS_CLOCK) == 0 ? "counter" : "monotonic",
      .stats = {{"events_recorded", recorded_},
                {"events_lost", std::min(dropped_, kLatestTime - 1) + overwritten_},
                {"events_overwritten", overwritten_},
                {"events_outside_runs", outside_runs_},
                {"events_near_damage", near_damage_},
                {"events_of_unknown_type", merger_.unknown_events()},
                {"damaged_places", damaged_places_},
                {"damaged_bytes", damaged_bytes_},
                {"switched_off", switched_off_},
                {"layers_off", static_cast<std::int64_t>(coverage_.layers_off.count())}},
      .notes = std::move(notes_)};
  if (is_under_way) summary.stats.push_back({"under_way", 1});
  out_.send([summary = std::move(summary)](EventConsumer& to) { to.finish(summary); });
}

void LogReader::note(std::string text) {
  if (notes_.size() == kMaxNotes) notes_.pop_back();
  notes_.push_back(fmt::format("{} {}", source_.name(), text));
}

std::string LogReader::position(Bytes offset) const {
  return fmt::format("byte {}{}", offset, source_.compressed() ? " of its decompressed form" : "");
}

std::string LogReader::since_start(Nanos time) const {
  const Nanos elapsed = std::max<Nanos>(time - static_cast<Nanos>(first_header_.start_ns), 0);
  return fmt::format("{:.6f} s", static_cast<double>(elapsed) / 1e9);
}

}  // namespace

bool is_log(ByteSource& source) { return source.peek_as<std::uint64_t>() == IOPRO_LOG_MAGIC; }

void read_log(ByteSource& source, EventConsumer& consumer, LogState state) {
  EventPipe::run([&](EventPipe& out) { LogReader(source, out, state).read(); }, consumer);
}

}  // namespace iopro
