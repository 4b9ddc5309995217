#include "profiler-core/sources/control/record.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <thread>

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/sources/control/command.h"
#include "profiler-core/sources/control/running_file.h"
#include "profiler-core/sources/control/shared_memory.h"
#include "profiler-core/sources/control/trace_folder.h"

namespace iopro {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How far the saving has come. The guardian reads this if the recording process is killed.
struct SaveState {
  std::atomic<bool> log_unsaved = false;  // the recorder holds events that the file lacks
  std::atomic<bool> file_named = false;   // the file has its final name
  std::atomic<Bytes> written = 0;
  std::atomic<Nanos> written_until = 0;
  std::atomic<std::uint32_t> added_chunks = 0;
};

// Runs a function on another thread, and wakes Signals::wait() when it is done.
template <typename Result>
class Job {
 public:
  template <typename Work>
  void start(Work work) {
    std::packaged_task<Result()> task(std::move(work));
    result_ = task.get_future();
    thread_ = std::jthread([task = std::move(task)]() mutable {
      task();
      Signals::wake();
    });
  }
  bool started() const { return result_.valid(); }
  bool done() const { return started() && result_.wait_for(0s) == std::future_status::ready; }
  Result get() { return result_.get(); }

 private:
  std::future<Result> result_;
  std::jthread thread_;
};

bool is_regular(int file) {
  struct stat status {};
  return ::fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

fs::path output_path(const RecordOptions& options) {
  if (options.output == "-" && ::isatty(STDOUT_FILENO) != 0) {
    throw Error("standard output is a terminal: name a file with -o");
  }
  if (!options.output.empty()) return options.output;
  const fs::path program = options.command.empty() ? "" : options.command.front();
  return new_recording_path(make_trace_folder(), program.filename().native());
}

// A ring is trimmed to a size limit an eighth at a time, so one eighth must fit in the limit even
// if it does not compress.
Settings settings_for(const RecordOptions& options) {
  constexpr int kBufferPerLimit = 6;
  Settings settings = options.settings;
  if (settings.trigger.count() > 0) settings.trigger_filter = options.filter;
  if (settings.ring && options.size_limit) {
    settings.enough_buffer_mib = kBufferPerLimit * std::max<Bytes>(*options.size_limit >> 20, 1);
  }
  return settings;
}

// One run of `iopro record`: starts the recorder, watches for the end, and saves the log.
class RecordSession {
 public:
  RecordSession(const OpenRecorder& open_recorder, const RecordOptions& options,
                RecordObserver& observer, const Signals& signals, WrappedCommand* command)
      : options_(options),
        observer_(observer),
        signals_(signals),
        command_(command),
        recorder_(open_recorder()),
        output_(output_path(options)),
        to_file_(is_regular(output_.descriptor())) {}
  RecordSession(const RecordSession&) = delete;
  RecordSession& operator=(const RecordSession&) = delete;
  ~RecordSession() {
    // The thread that saves the log ends only at the stop.
    if (saving_.started()) recorder_->stop();
  }

  RecordResult run();

 private:
  void start();
  void watch();
  void answer_readers();
  bool is_over();
  bool stop_was_meant(bool by_trigger) const;
  void give_final_name(OutputFile& output);
  void trim_ring_to_limit();
  LogWriter::Destination destination(int file, std::string_view name,
                                     std::atomic<Bytes>& written) const;
  RecordResult save(OutputFile& output);
  RecordResult finish_saving();
  void rescue();

  const RecordOptions& options_;
  RecordObserver& observer_;
  const Signals& signals_;
  WrappedCommand* command_;
  RaisedPriority priority_;
  std::unique_ptr<Recorder> recorder_;
  OutputFile output_;
  Descriptor older_file_;  // readers find that one, until output_ has replaced it
  bool to_file_;
  std::shared_ptr<SaveState> state_ = make_in_shared_memory<SaveState>();
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> has_stopped_ = false;
  std::optional<Nanos> reader_waits_since_;
  Annotators annotators_;
  Job<void> syncing_;
  Job<RecordResult> saving_;
};

void RecordSession::start() {
  const auto beside_output = [&] {
    return to_file_ && output_.path() != "-" ? output_.path().parent_path() : make_trace_folder();
  };
  if (const auto note = recorder_->save_unread_log(beside_output)) observer_.note(*note);
  recorder_->configure(settings_for(options_), [&] { rescue(); });
  // A new file is created now, so that its creation does not show up in the recording. An existing
  // file is only replaced once there is a log to save.
  const bool is_new = to_file_ && output_.path() != "-" && !output_.replaces_a_file();
  if (output_.replaces_a_file()) {
    older_file_ = Descriptor(::open(output_.path().c_str(), O_WRONLY | O_CLOEXEC));
    mark_as_running(older_file_.get(), options_.settings.ring);
  } else {
    give_final_name(output_);
  }
  ::fsync(output_.descriptor());
  const std::int64_t wanted_mib = recorder_->buffer_mib();
  state_->log_unsaved = true;
  try {
    annotators_ = options_.start_annotators();
    recorder_->start();
  } catch (const Error&) {
    if (is_new) ::unlink(output_.path().c_str());
    throw;
  }
  if (const std::int64_t mib = recorder_->buffer_mib(); mib < wanted_mib) {
    observer_.note(fmt::format("memory is short, so the buffer has {} MiB", mib));
  }
}

void RecordSession::give_final_name(OutputFile& output) {
  output.commit();
  mark_as_running(output.descriptor(), options_.settings.ring);
  state_->file_named = true;
}

RecordResult RecordSession::run() {
  start();
  observer_.started(output_.path());
  if (command_ != nullptr) command_->start(signals_, priority_, output_.path() == "-");
  watch();
  stopping_ = !saving_.done() && recorder_->is_recording();
  recorder_->stop();
  has_stopped_ = true;
  // After the stop no event can be lost, so there is no need to run ahead of other programs.
  priority_.give_up();
  for (const auto& annotator : annotators_) annotator->stop();
  RecordResult result = finish_saving();
  for (const auto& annotator : annotators_) {
    if (const auto note = annotator->note()) observer_.note(*note);
  }
  result.hooks_were_skipped = recorder_->hooks_were_skipped();
  for (const std::string& note : recorder_->notes()) observer_.note(note);
  using Ending = LogWriter::Ending;
  if (result.ending == Ending::stopped || result.ending == Ending::triggered) {
    result.switched_off |= !stop_was_meant(result.ending == Ending::triggered);
  }
  state_->log_unsaved = false;
  recorder_->discard_log();
  // Release the recorder before the file is closed: `iopro remove` waits for that, and its caller
  // may start a new recording at once.
  recorder_.reset();
  return result;
}

RecordResult RecordSession::finish_saving() {
  const bool streamed = saving_.started();
  try {
    return streamed ? saving_.get() : save(output_);
  } catch (const std::exception& error) {
    if (!to_file_) {
      recorder_->discard_log();
      throw;
    }
    const std::string message =
        fmt::format("{}. The file is sound up to byte {}", error.what(), state_->written.load());
    const auto command = recorder_->command_to_save_log();
    if (!command) throw Error("{}", message);
    throw Error("{}, and `{}` saves {}", message, *command,
                streamed ? "the end of the log" : "the whole log");
  }
}

void RecordSession::watch() {
  const Clock::time_point begun = Clock::now();
  const auto deadline = options_.duration ? begun + *options_.duration : Clock::time_point::max();
  const Bytes buffer_mib = recorder_->buffer_mib();
  // Half of the buffer lasts this long at 250 MB of events a second.
  const Clock::duration interval = std::clamp<Clock::duration>(2ms * buffer_mib, 2ms, 100ms);
  RecordProgress progress{.buffer_size = buffer_mib << 20};
  // Nothing is written until the buffer holds this much, so a short recording adds no I/O.
  const Bytes hold =
      to_file_ ? std::min(progress.buffer_size / 2, options_.size_limit.value_or(INT64_MAX)) : 0;

  for (Clock::time_point shown = begun; Clock::now() < deadline && !is_over();) {
    answer_readers();
    if (!saving_.started() && !options_.settings.ring &&
        (recorder_->buffer_used() >= hold || reader_waits_since_ ||
         std::ranges::any_of(annotators_, &Annotator::is_filling_up))) {
      saving_.start([this] { return save(output_); });
    }
    if (Clock::now() - shown >= 500ms) {
      shown = Clock::now();
      progress.totals = {std::chrono::nanoseconds(shown - begun).count(),
                         recorder_->events_recorded(),
                         options_.settings.ring ? 0 : recorder_->events_lost()};
      progress.buffer_used = recorder_->buffer_used();
      progress.written = state_->written;
      progress.syncing = syncing_.started();
      observer_.progress(progress);
    }
    const Clock::duration pause = saving_.started() || options_.settings.ring ? 100ms : interval;
    if (const auto signal = signals_.wait(std::min(pause, deadline - Clock::now()))) {
      if (command_ != nullptr) command_->pass_on(*signal);
      return;
    }
  }
}

// A command that reads the file in mid-recording waits until it has all that there is so far.
void RecordSession::answer_readers() {
  if (state_->file_named) older_file_ = {};
  const int file = older_file_ ? older_file_.get() : output_.descriptor();
  if (!to_file_ || !reader_is_waiting(file)) {
    if (std::exchange(reader_waits_since_, std::nullopt)) mark_as_up_to_date(file, false);
  } else if (!reader_waits_since_) {
    reader_waits_since_ = std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
  } else if (!older_file_ && state_->written_until >= *reader_waits_since_) {
    mark_as_up_to_date(file, true);
  }
}

bool RecordSession::is_over() {
  if (saving_.done() || syncing_.done() || !recorder_->is_recording()) return true;
  if (command_ == nullptr || syncing_.started() || !command_->status()) return false;
  if (!options_.sync) return true;
  syncing_.start([this] {
    priority_.give_up();
    ::sync();
  });
  return false;
}

// Drops the oldest events until the rest, compressed to /dev/null as a trial, fits in the limit.
void RecordSession::trim_ring_to_limit() {
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  const auto fits = [&] {
    std::atomic<Bytes> written = 0;
    ByteSource source(recorder_->log(), recorder_->log_name());
    return LogWriter(destination(nowhere.get(), "/dev/null", written)).copy(source) !=
           LogWriter::Ending::size_limit;
  };
  for (;;) {
    const bool done = fits();
    recorder_->rewind_log();
    if (done) return;
    recorder_->trim_log();
  }
}

LogWriter::Destination RecordSession::destination(int file, std::string_view name,
                                                  std::atomic<Bytes>& written) const {
  return {.file = file,
          .name = std::string(name),
          .written = &written,
          .limit = options_.size_limit.value_or(INT64_MAX),
          .patience = to_file_ ? std::nano::den : 0,
          .stop_was_meant =
              [this](int reason) { return stop_was_meant(reason == IOPRO_GAP_TRIGGERED); },
          .is_recording = [this] { return !has_stopped_; },
          .annotators = annotators_,
          .added_chunks = &state_->added_chunks,
          .written_until = &state_->written_until};
}

bool RecordSession::stop_was_meant(bool by_trigger) const {
  return by_trigger ? options_.settings.trigger.count() > 0 : stopping_.load();
}

RecordResult RecordSession::save(OutputFile& output) {
  if (options_.settings.ring && options_.size_limit) trim_ring_to_limit();
  if (!state_->file_named) give_final_name(output);
  ByteSource source(recorder_->log(), recorder_->log_name());
  LogWriter writer(destination(output.descriptor(), output.name(), state_->written));
  const LogWriter::Ending ending = writer.copy(source);
  if (to_file_ && ::fsync(output.descriptor()) != 0 && errno != EINVAL) {
    throw system_error(output.name());
  }
  return {output.path(), writer.totals(), state_->written, ending, writer.saw_restart()};
}

// Runs in the guardian after this process was killed, and saves what the recorder still holds.
void RecordSession::rescue() {
  stopping_ = true;
  has_stopped_ = true;
  const bool to_named_file = to_file_ && output_.path() != "-";
  if (to_named_file && !state_->file_named) ::unlink(output_.temporary_path().c_str());
  if (!state_->log_unsaved) return;
  if (to_named_file && !state_->file_named) {
    OutputFile anew(output_.path());
    save(anew);
  } else if (to_named_file) {
    // A ring is read only after the stop, so the recorder still has all of it.
    if (options_.settings.ring) state_->written = 0;
    const Bytes whole = state_->written;
    if (::ftruncate(output_.descriptor(), whole) != 0) throw system_error(output_.name());
    ::lseek(output_.descriptor(), whole, SEEK_SET);
    mark_as_running(output_.descriptor(), options_.settings.ring);
    save(output_);
  }
  recorder_->discard_log();
}

int wait_for(WrappedCommand& command, const Signals& signals) {
  for (;;) {
    if (const auto status = command.status()) return *status;
    if (const auto signal = signals.wait(1h)) command.pass_on(*signal);
  }
}

}  // namespace

int record(const OpenRecorder& open_recorder, const RecordOptions& options,
           RecordObserver& observer) {
  std::optional<WrappedCommand> command;
  if (!options.command.empty()) command.emplace(options.command);
  const Signals signals;
  RecordResult result;
  try {
    result = RecordSession(open_recorder, options, observer, signals, command ? &*command : nullptr)
                 .run();
  } catch (const std::exception& error) {
    if (!command || !command->running()) throw;
    // The recording has failed, but the command is left to finish.
    observer.note(error.what());
    return std::max(wait_for(*command, signals), 1);
  }
  observer.finished(result);
  const int failed = result.switched_off || result.ending == LogWriter::Ending::cut ? 1 : 0;
  if (!command) return failed;
  if (command->running()) observer.note("waiting for " + options.command.front() + " to end");
  return std::max(wait_for(*command, signals), failed);
}

}  // namespace iopro
