// The recorder's control files, with errors that say what to do.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"

namespace iopro {

// The kernel has no memory for the buffer.
struct NoRoomForBuffer : Error {
  using Error::Error;
};

class Kernel {
 public:
  // Throws if the kernel lacks IOPro. `root` is where /sys and /dev are.
  explicit Kernel(std::filesystem::path root = "/");

  // A file of /sys/kernel/iopro, without its newline.
  std::string get(std::string_view name) const;
  std::int64_t number(std::string_view name) const;
  void set(std::string_view name, std::string_view value) const;

  bool recording() const { return number("enable") != 0; }
  bool holds_unread_log() const { return number("buffer_used") != 0; }

  // Only one process can have the log open. One that has just ended is given a moment to let go.
  Descriptor open_log() const;
  static constexpr const char* kLogName = "/dev/iopro";

  // The kernel's name for a device given by name, by any path to it, or by a folder on it.
  std::string device_name(const std::string& given) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

}  // namespace iopro
