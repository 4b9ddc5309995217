// A patched kernel's /sys/kernel/iopro and device files, with errors that say what to do.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"

namespace iopro {

// Another program is making or reading a recording.
struct RecorderInUse : Error {
  using Error::Error;
};

class ControlFiles {
 public:
  static constexpr const char* kLogName = "/dev/iopro";
  static constexpr const char* kLiveLogName = "/dev/iopro-live";

  static bool exist() { return std::filesystem::exists("/sys/kernel/iopro"); }

  // Throws if the kernel lacks the patches. `root` is the folder that holds sys/ and dev/.
  explicit ControlFiles(std::filesystem::path root = "/");
  const std::filesystem::path& root() const { return root_; }

  // These read or write the file of this name in /sys/kernel/iopro. Values have no newline.
  std::string get(std::string_view name) const;
  std::int64_t number(std::string_view name) const;
  void set(std::string_view name, std::string_view value) const;

  // Only one process can have the log open, so this waits a second for another to close it.
  Descriptor open_log() const;
  // Makes this process a watcher.
  Descriptor open_live_log() const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

}  // namespace iopro
