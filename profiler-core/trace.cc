#include "profiler-core/trace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "profiler-core/blktrace/recording.h"
#include "profiler-core/error.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/log/reader.h"

namespace iopro {
namespace {

class ProgressReporter final : public EventConsumer {
 public:
  ProgressReporter(EventConsumer& next, std::function<void()> report)
      : next_(next), report_(std::move(report)) {}

  void begin(const iopro_log_header& header, TraceSource source) override {
    next_.begin(header, source);
  }
  void clock(double ns_per_tick) override { next_.clock(ns_per_tick); }
  void events(std::span<const Event> batch) override {
    next_.events(batch);
    report_();
  }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void idle(Nanos time) override { next_.idle(time); }
  void finish(Summary summary) override { next_.finish(std::move(summary)); }

 private:
  EventConsumer& next_;
  std::function<void()> report_;
};

Error not_a_trace(ByteSource& source) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kMistakes{{
      {"\x1f\x8b", "is compressed with gzip; pipe it through zcat, and name the trace -"},
      {"\xfd\x37zXZ", "is compressed with xz; pipe it through xzcat, and name the trace -"},
      {"SQLite format 3", "is a database; give the recording that it was exported from"},
  }};
  const auto start = source.peek(16);
  if (!source.damage().empty()) return Error("{} is damaged ({})", source.name(), source.damage());
  if (start.empty()) return Error("{} is empty", source.name());
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  for (const auto& [magic, message] : kMistakes) {
    if (text.starts_with(magic)) return Error("{} {}", source.name(), message);
  }
  return Error("{} is neither an IOPro log nor a blktrace recording", source.name());
}

}  // namespace

Trace::Trace(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path) {
  if (path == "-") {
    if (::isatty(STDIN_FILENO) != 0) throw Error("standard input is a terminal, not a trace");
    files_ = {"/dev/stdin"};
    add_input(duplicate(STDIN_FILENO), name_);
    return;
  }
  files_ = blktrace::per_cpu_files(path);
  if (!files_.empty()) {
    blktrace_ = std::make_shared<blktrace::Recording>(name_, files_);
    return;
  }
  files_ = {path};
  add_input(open_file(path, O_RDONLY), path);
}

void Trace::add_input(Descriptor file, std::string name) {
  Input& input = inputs_.emplace_back(Input{std::move(file), std::move(name)});
  struct stat status {};
  if (::fstat(input.file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    input.start = ::lseek(input.file.get(), 0, SEEK_CUR);
    input.size = status.st_size - input.start;
  }
}

void Trace::allow_several_passes() {
  for (Input& input : inputs_) {
    if (input.start != kNone) continue;
    Descriptor copy = temporary_file();
    copy_rest(input.file.get(), input.name, copy.get(), temporary_folder().native());
    input.size = ::lseek(copy.get(), 0, SEEK_CUR);
    input.start = 0;
    input.file = std::move(copy);
  }
}

std::deque<ByteSource> Trace::rewind() {
  std::deque<ByteSource> sources;
  for (const Input& input : inputs_) {
    if (input.start != kNone) {
      ::lseek(input.file.get(), input.start, SEEK_SET);
    } else if (was_read_) {
      throw Error("{} is a pipe, and cannot be read again", input.name);
    }
    sources.emplace_back(duplicate(input.file.get()), input.name);
  }
  was_read_ = true;
  return sources;
}

void Trace::read(Sink& sink) {
  if (!blktrace_) {
    std::deque<ByteSource> sources = rewind();
    if (!blktrace::is_recording(sources.front())) {
      read_events(sources, *make_linker(sink));
      return;
    }
    blktrace_ = std::make_shared<blktrace::Recording>(sources.front(), inputs_.front().file.get());
  }
  blktrace_->read(sink, progress_);
}

void Trace::read_events(EventConsumer& consumer) {
  std::deque<ByteSource> sources = rewind();
  if (blktrace_ || blktrace::is_recording(sources.front())) {
    throw Error("{} is a blktrace recording, not an IOPro log", name_);
  }
  read_events(sources, consumer);
}

void Trace::read_events(std::deque<ByteSource>& sources, EventConsumer& consumer) {
  ProgressReporter reporter(consumer, [&] {
    if (!progress_) return;
    Bytes done = 0;
    Bytes total = 0;
    for (const ByteSource& source : sources) done += source.file_bytes_read();
    for (const Input& input : inputs_) total += input.size;
    progress_(done, total < 0 ? kNone : total);
  });
  if (is_log(sources.front())) {
    read_log(sources.front(), reporter);
  } else {
    throw not_a_trace(sources.front());
  }
}

}  // namespace iopro
