// A saved recording, whatever made it and however it is stored: the start of every pass.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "profiler-core/io/byte_source.h"
#include "profiler-core/model/sink.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

namespace blktrace {
class Recording;
}
struct TraceContents;

class Trace {
 public:
  // `total` is kNone for a pipe.
  using Progress = std::function<void(Bytes done, Bytes total)>;

  // "-" is standard input. A folder, NAME or any NAME.blktrace.CPU stands for all those files.
  // `more` are the blktrace recordings of other devices, to be read as one with the first.
  explicit Trace(const std::filesystem::path& path, std::span<const std::string> more = {});

  // For messages.
  const std::string& name() const { return name_; }
  // What it reads, and so what no output may replace.
  const std::vector<std::filesystem::path>& files() const { return files_; }

  // Before the first pass. A pipe is then copied to a temporary file.
  void allow_several_passes();
  // Called often, on the thread that reads.
  void on_progress(Progress progress) { progress_ = std::move(progress); }

  // One pass, from Sink::begin() to Sink::finish(), all on this thread.
  void read(Sink& sink);
  // The same, before linking. For IOPro logs only.
  void read_events(EventConsumer& consumer);

 private:
  // The file or pipe that was named, and later the log that was unpacked from it.
  struct Input {
    Descriptor file;
    std::string name;
    Bytes start = kNone;  // none for a pipe, as is the size
    Bytes size = kNone;
  };

  void set_input(Descriptor file, std::string name);
  std::unique_ptr<ByteSource> rewind();
  std::unique_ptr<ByteSource> open_log();
  void adopt(TraceContents contents);
  void read_events(ByteSource& log, EventConsumer& consumer);

  std::string name_;
  std::vector<std::filesystem::path> files_;
  Input input_;
  std::vector<std::string> log_damage_;
  std::shared_ptr<blktrace::Recording> blktrace_;
  Progress progress_;
  bool is_under_way_ = false;
  bool was_read_ = false;
};

}  // namespace iopro
