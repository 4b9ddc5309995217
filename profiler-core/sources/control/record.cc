#include "profiler-core/sources/control/record.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <thread>

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/sources/control/command.h"
#include "profiler-core/sources/control/trace_folder.h"

namespace iopro {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// What the session's guardian needs to know when this process is gone.
struct Legacy {
  std::atomic<bool> unsaved = false;   // the kernel's log is ours, and not all in the file
  std::atomic<bool> in_place = false;  // the file has its name
  std::atomic<Bytes> written = 0;
};

std::shared_ptr<Legacy> make_shared_legacy() {
  void* memory =
      ::mmap(nullptr, sizeof(Legacy), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw system_error("mmap");
  return {new (memory) Legacy, [](Legacy* legacy) { ::munmap(legacy, sizeof *legacy); }};
}

// Work on another thread, which ends Signals::wait() when it is done.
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

// A ring is cut down to a size limit by its epochs, which are eighths. One of them must fit even if
// it does not compress.
Settings settings_for(const RecordOptions& options) {
  constexpr int kBufferPerLimit = 6;
  Settings settings = options.settings;
  if (settings.ring && options.size_limit) {
    settings.enough_buffer_mib = kBufferPerLimit * std::max<Bytes>(*options.size_limit >> 20, 1);
  }
  return settings;
}

class Recorder {
 public:
  Recorder(const Kernel& kernel, const RecordOptions& options, RecordObserver& observer,
           const Signals& signals, WrappedCommand* command)
      : options_(options),
        observer_(observer),
        signals_(signals),
        command_(command),
        session_(std::in_place, kernel),
        output_(output_path(options)),
        to_file_(is_regular(output_.descriptor())) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() {
    // The thread that saves the log ends only at the stop.
    if (saving_.started()) session_->stop();
  }

  RecordResult run();

 private:
  const Kernel& kernel() const { return session_->kernel(); }
  void start();
  void watch();
  bool is_over();
  bool stop_was_meant(bool by_trigger) const;
  void put_in_place(OutputFile& output);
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
  std::optional<Session> session_;
  OutputFile output_;
  bool to_file_;
  std::shared_ptr<Legacy> legacy_ = make_shared_legacy();
  std::atomic<bool> stopping_ = false;
  Job<void> syncing_;
  Job<RecordResult> saving_;
};

void Recorder::start() {
  const auto beside_output = [&] {
    return to_file_ && output_.path() != "-" ? output_.path().parent_path() : make_trace_folder();
  };
  if (const auto note = session_->save_unread_log(beside_output)) observer_.note(*note);
  session_->apply(settings_for(options_), [&] { rescue(); });
  // A new file is there from the start, so that its creation does not show up in the recording.
  // An older one stays until there is something to put in its place.
  const bool is_new = to_file_ && output_.path() != "-" && !output_.replaces_a_file();
  if (!output_.replaces_a_file()) put_in_place(output_);
  ::fsync(output_.descriptor());
  const std::int64_t wanted_mib = kernel().number("buffer_mb");
  legacy_->unsaved = true;
  try {
    session_->start();
  } catch (const Error&) {
    if (is_new) ::unlink(output_.path().c_str());
    throw;
  }
  if (const std::int64_t mib = kernel().number("buffer_mb"); mib < wanted_mib) {
    observer_.note(fmt::format("memory is short, so the buffer has {} MiB", mib));
  }
}

void Recorder::put_in_place(OutputFile& output) {
  output.commit();
  mark_as_running(output.descriptor());
  legacy_->in_place = true;
}

RecordResult Recorder::run() {
  start();
  observer_.started(output_.path());
  if (command_ != nullptr) command_->start(signals_, priority_, output_.path() == "-");
  watch();
  stopping_ = !saving_.done() && session_->is_recording();
  session_->stop();
  // No event can be lost any more.
  priority_.give_up();
  RecordResult result = finish_saving();
  using Ending = LogWriter::Ending;
  if (result.ending == Ending::stopped || result.ending == Ending::triggered) {
    result.switched_off |= !stop_was_meant(result.ending == Ending::triggered);
  }
  legacy_->unsaved = false;
  session_->discard_log();
  // Whoever waits for the file to be closed may then start anew.
  session_.reset();
  return result;
}

RecordResult Recorder::finish_saving() {
  const bool streamed = saving_.started();
  try {
    return streamed ? saving_.get() : save(output_);
  } catch (const std::exception& error) {
    if (!to_file_) {
      session_->discard_log();
      throw;
    }
    throw Error("{}. The file is sound up to byte {}, and `cat /dev/iopro > FILE` saves {}",
                error.what(), legacy_->written.load(),
                streamed ? "the end of the log" : "the whole log");
  }
}

void Recorder::watch() {
  const Clock::time_point begun = Clock::now();
  const auto deadline = options_.duration ? begun + *options_.duration : Clock::time_point::max();
  const Bytes buffer_mib = kernel().number("buffer_mb");
  // Half of the buffer lasts this long at 250 MB of events a second.
  const Clock::duration interval = std::clamp<Clock::duration>(2ms * buffer_mib, 2ms, 100ms);
  RecordProgress progress{.buffer_size = buffer_mib << 20};
  const Bytes hold =
      to_file_ ? std::min(progress.buffer_size / 2, options_.size_limit.value_or(INT64_MAX)) : 0;

  for (Clock::time_point shown = begun; Clock::now() < deadline && !is_over();) {
    if (!saving_.started() && !options_.settings.ring && kernel().number("buffer_used") >= hold) {
      saving_.start([this] { return save(output_); });
    }
    if (Clock::now() - shown >= 500ms) {
      shown = Clock::now();
      progress.totals = {std::chrono::nanoseconds(shown - begun).count(),
                         kernel().number("events_recorded"),
                         options_.settings.ring ? 0 : kernel().number("events_lost")};
      progress.buffer_used = kernel().number("buffer_used");
      progress.written = legacy_->written;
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

bool Recorder::is_over() {
  if (saving_.done() || syncing_.done() || !kernel().recording()) return true;
  if (command_ == nullptr || syncing_.started() || !command_->status()) return false;
  if (!options_.sync) return true;
  syncing_.start([this] {
    priority_.give_up();
    ::sync();
  });
  return false;
}

// Has the kernel drop the oldest events, until a trial shows that the rest will fit.
void Recorder::trim_ring_to_limit() {
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  const auto fits = [&] {
    std::atomic<Bytes> written = 0;
    ByteSource source(session_->log(), Kernel::kLogName);
    return LogWriter(destination(nowhere.get(), "/dev/null", written)).copy(source) !=
           LogWriter::Ending::size_limit;
  };
  for (;;) {
    const bool done = fits();
    session_->reopen_log();
    if (done) return;
    kernel().set("trim", "1");
  }
}

LogWriter::Destination Recorder::destination(int file, std::string_view name,
                                             std::atomic<Bytes>& written) const {
  return {.file = file,
          .name = std::string(name),
          .written = &written,
          .limit = options_.size_limit.value_or(INT64_MAX),
          .patience = to_file_ ? std::nano::den : 0,
          .stop_was_meant = [this](int reason) {
            return stop_was_meant(reason == IOPRO_GAP_TRIGGERED);
          }};
}

bool Recorder::stop_was_meant(bool by_trigger) const {
  return by_trigger ? options_.settings.trigger.count() > 0 : stopping_.load();
}

RecordResult Recorder::save(OutputFile& output) {
  if (options_.settings.ring && options_.size_limit) trim_ring_to_limit();
  if (!legacy_->in_place) put_in_place(output);
  ByteSource source(session_->log(), Kernel::kLogName);
  LogWriter writer(destination(output.descriptor(), output.name(), legacy_->written));
  const LogWriter::Ending ending = writer.copy(source);
  if (to_file_ && ::fsync(output.descriptor()) != 0 && errno != EINVAL) {
    throw system_error(output.name());
  }
  return {output.path(), writer.totals(), legacy_->written, ending, writer.saw_restart()};
}

// In the guardian, after this process was killed: adds what the kernel still holds to the file.
void Recorder::rescue() {
  stopping_ = true;
  const bool to_named_file = to_file_ && output_.path() != "-";
  if (to_named_file && !legacy_->in_place) ::unlink(output_.temporary_path().c_str());
  if (!legacy_->unsaved) return;
  if (to_named_file && !legacy_->in_place) {
    OutputFile anew(output_.path());
    save(anew);
  } else if (to_named_file) {
    // A ring is read only after the stop, so the kernel still has all of it.
    if (options_.settings.ring) legacy_->written = 0;
    const Bytes whole = legacy_->written;
    if (::ftruncate(output_.descriptor(), whole) != 0) throw system_error(output_.name());
    ::lseek(output_.descriptor(), whole, SEEK_SET);
    mark_as_running(output_.descriptor());
    save(output_);
  }
  session_->discard_log();
}

int wait_for(WrappedCommand& command, const Signals& signals) {
  for (;;) {
    if (const auto status = command.status()) return *status;
    if (const auto signal = signals.wait(1h)) command.pass_on(*signal);
  }
}

}  // namespace

int record(const Kernel& kernel, const RecordOptions& options, RecordObserver& observer) {
  std::optional<WrappedCommand> command;
  if (!options.command.empty()) command.emplace(options.command);
  const Signals signals;
  RecordResult result;
  try {
    result = Recorder(kernel, options, observer, signals, command ? &*command : nullptr).run();
  } catch (const std::exception& error) {
    if (!command || !command->running()) throw;
    // The command is not to suffer for it.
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
