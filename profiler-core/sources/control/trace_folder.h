// Where recordings go when they are given no name, and what is there.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "profiler-core/sources/log/writer.h"

namespace iopro {

// $IOPRO_DIR, or else ~/.local/share/iopro of the invoking user.
std::filesystem::path trace_folder();
// The same, created if need be.
std::filesystem::path make_trace_folder();

// Such as "20270102-034107-`label`.iopro", and not in use.
std::filesystem::path new_recording_path(const std::filesystem::path& folder,
                                         std::string_view label);

struct Recording {
  enum class State : std::uint8_t { running, complete, damaged };

  std::filesystem::path path;
  Bytes size = 0;
  std::optional<pid_t> recorder;

  struct Facts {
    State state = State::damaged;
    std::optional<LogTotals> totals;
  };
  // Quick for a complete file. A file with no trailer has to be read to its end.
  Facts inspect() const;
  // If it is running, its process is first asked to finish.
  void remove() const;
};

// Sorted by name, and so by age. Links, folders and other files are not recordings.
std::vector<Recording> find_recordings(const std::filesystem::path& folder,
                                       std::string_view prefix);

}  // namespace iopro
