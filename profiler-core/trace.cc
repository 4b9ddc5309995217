#include "profiler-core/trace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler-core/error.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/control/running_file.h"
#include "profiler-core/sources/log/reader.h"
#include "profiler-core/trace_contents.h"

namespace iopro {
namespace {

// Reports progress after each batch, and adds notes to the summary.
class Reporter final : public EventConsumer {
 public:
  Reporter(EventConsumer& next, std::span<const std::string> notes, std::function<void()> report)
      : next_(next), notes_(notes), report_(std::move(report)) {}

  void coverage(const Coverage& coverage) override { next_.coverage(coverage); }
  void begin(const iopro_log_header& header, const Source& source) override {
    next_.begin(header, source);
  }
  void clock(double ns_per_tick) override { next_.clock(ns_per_tick); }
  void events(std::span<const Event> batch) override {
    next_.events(batch);
    report_();
  }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void idle(Nanos time) override { next_.idle(time); }
  void finish(Summary summary) override {
    summary.notes.insert(summary.notes.begin(), notes_.begin(), notes_.end());
    next_.finish(std::move(summary));
  }

 private:
  EventConsumer& next_;
  std::span<const std::string> notes_;
  std::function<void()> report_;
};

// Gives common mistakes a more helpful message than "this is not a recording".
void refuse_known_mistakes(ByteSource& source) {
  constexpr std::string_view kDatabase = "SQLite format 3";
  const std::string_view start = source.peek_text(kDatabase.size());
  if (start.empty() && source.damage().empty()) throw Error("{} is empty", source.name());
  if (start.starts_with(kDatabase)) {
    throw Error("{} is a database; give the recording that it was exported from", source.name());
  }
}

}  // namespace

Trace::Trace(const std::filesystem::path& path, std::span<const std::string> more)
    : name_(path == "-" ? "standard input" : path) {
  if (path != "-") files_ = blktrace::per_cpu_files(path);
  for (const std::string& other : more) {
    const auto its_files = blktrace::per_cpu_files(other);
    if (files_.empty() || its_files.empty()) {
      throw Error("{} names no NAME.blktrace.CPU files, and only those can be read together",
                  files_.empty() ? name_ : other);
    }
    files_.insert(files_.end(), its_files.begin(), its_files.end());
  }
  if (!files_.empty()) {
    ContentFinder finder(name_);
    for (const std::filesystem::path& each : files_) {
      const Descriptor file = open_file(each, O_RDONLY);
      ByteSource source(duplicate(file.get()), each);
      finder.add(source, file.get(), each);
    }
    adopt(finder.finish());
  } else if (path == "-") {
    if (::isatty(STDIN_FILENO) != 0) throw Error("standard input is a terminal, not a trace");
    files_ = {"/dev/stdin"};
    set_input(duplicate(STDIN_FILENO), name_);
  } else {
    files_ = {path};
    OpenedRecording opened = open_up_to_date(path);
    is_under_way_ = opened.is_under_way;
    set_input(std::move(opened.file), path);
  }
}

void Trace::set_input(Descriptor file, std::string name) {
  input_ = {std::move(file), std::move(name)};
  struct stat status {};
  if (::fstat(input_.file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    input_.start = ::lseek(input_.file.get(), 0, SEEK_CUR);
    input_.size = status.st_size - input_.start;
  }
}

void Trace::adopt(TraceContents contents) {
  blktrace_ = std::move(contents.blktrace);
  log_damage_ = std::move(contents.log_damage);
  if (contents.log) set_input(std::move(contents.log), std::move(contents.log_name));
}

void Trace::allow_several_passes() {
  if (blktrace_ || input_.start != kNone) return;
  Descriptor copy = temporary_file();
  copy_rest(input_.file.get(), input_.name, copy.get(), temporary_folder().native());
  ::lseek(copy.get(), 0, SEEK_SET);
  set_input(std::move(copy), input_.name);
}

std::unique_ptr<ByteSource> Trace::rewind() {
  if (input_.start != kNone) {
    ::lseek(input_.file.get(), input_.start, SEEK_SET);
  } else if (was_read_) {
    throw Error("{} is a pipe, and cannot be read again", input_.name);
  }
  was_read_ = true;
  return std::make_unique<ByteSource>(duplicate(input_.file.get()), input_.name,
                                      is_under_way_ ? input_.size : INT64_MAX);
}

// Null for a blktrace recording. A log as it was recorded streams, and all else is unpacked once.
std::unique_ptr<ByteSource> Trace::open_log() {
  if (blktrace_) return nullptr;
  auto source = rewind();
  if (is_log(*source)) return source;
  refuse_known_mistakes(*source);
  ContentFinder finder(name_);
  finder.add(*source, input_.file.get(), "");
  adopt(finder.finish());
  return blktrace_ ? nullptr : rewind();
}

void Trace::read(Sink& sink) {
  if (const auto log = open_log()) {
    read_events(*log, *make_linker(sink));
  } else {
    blktrace_->read(sink, progress_);
  }
}

void Trace::read_events(EventConsumer& consumer) {
  const auto log = open_log();
  if (!log) throw Error("{} is a blktrace recording, not an IOPro log", name_);
  read_events(*log, consumer);
}

void Trace::read_events(ByteSource& log, EventConsumer& consumer) {
  Reporter reporter(consumer, log_damage_, [&] {
    if (progress_) progress_(log.file_bytes_read(), input_.size);
  });
  read_log(log, reporter, is_under_way_ ? LogState::under_way : LogState::finished);
}

}  // namespace iopro
