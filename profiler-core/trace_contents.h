// Finds the recording in what the user named, which may be plain, compressed or an archive.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "profiler-core/sources/blktrace/recording.h"

namespace iopro {

// It has either a log or a blktrace recording.
struct TraceContents {
  Descriptor log;  // a temporary file, positioned at its start
  std::string log_name;
  std::vector<std::string> log_damage;  // notes on the packing around it
  std::shared_ptr<blktrace::Recording> blktrace;
};

class ContentFinder {
 public:
  // `name` is what messages call the whole.
  explicit ContentFinder(std::string name);

  // Looks through all that `source` reads from `file`. `path` tells whether it is one CPU's file.
  void add(ByteSource& source, int file, const std::filesystem::path& path, int depth = 0);

  // Throws Error unless there was exactly one recording.
  TraceContents finish();

 private:
  void add_whole(ByteSource& source, int file);
  void add_packed(ByteSource& source, const std::filesystem::path& path, int depth);

  std::string name_;
  // If an archive has blktrace's per-CPU files, its other files are taken to be derived from those,
  // and are ignored.
  std::shared_ptr<blktrace::Recording> per_cpu_;
  TraceContents first_whole_;
  std::vector<std::string> whole_names_;  // of each log, merged file and text
  std::vector<std::string> damage_;
  bool saw_archive_ = false;
};

}  // namespace iopro
