// Makes a recording: the log stays in memory while there is room, and then streams to a file.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/filter/filter.h"
#include "profiler-core/sources/control/recorder.h"
#include "profiler-core/sources/log/writer.h"

namespace iopro {

struct RecordOptions {
  std::filesystem::path output;  // empty for a new file in the trace folder
  Settings settings;
  std::optional<Bytes> size_limit;
  std::optional<std::chrono::nanoseconds> duration;
  std::vector<std::string> command;
  bool sync = true;
  Filter filter;  // which calls get a stack, and may fire the trigger
  // Called just before the recorder starts.
  std::function<Annotators()> start_annotators = [] { return Annotators(); };
};

struct RecordProgress {
  LogTotals totals;
  Bytes buffer_used = 0;
  Bytes buffer_size = 0;
  Bytes written = 0;
  bool syncing = false;
};

struct RecordResult {
  std::filesystem::path path;
  LogTotals totals;
  Bytes size = 0;
  LogWriter::Ending ending{};
  bool switched_off = false;  // by another program
  bool hooks_were_skipped = false;
};

class RecordObserver {
 public:
  virtual ~RecordObserver() = default;

  virtual void note(const std::string& text) = 0;
  virtual void started(const std::filesystem::path& path) = 0;
  virtual void progress(const RecordProgress& progress) = 0;
  virtual void finished(const RecordResult& result) = 0;
};

// Returns the command's exit status, or else 1 for a recording that failed, or 0. A command that
// outlasts the recording is waited for.
int record(const OpenRecorder& open_recorder, const RecordOptions& options,
           RecordObserver& observer);

}  // namespace iopro
