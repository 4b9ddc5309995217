// How a recorder and the readers of its file talk to each other: by locks on the file's first
// bytes. Unlike signals, those work between users, and they end with their process.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "profiler-core/io/descriptor.h"

namespace iopro {

// ---- For the recorder. `file` is open for writing, and closing it undoes these. ----

// A ring is written only at the stop, so it never answers a reader.
void mark_as_running(int file, bool is_ring);
bool reader_is_waiting(int file);
// Whether the file holds all that happened before the reader began to wait.
void mark_as_up_to_date(int file, bool up_to_date);

// ---- For other programs ----

// A recorder in another PID namespace shows as 0.
std::optional<pid_t> recorder_of(int file);

struct OpenedRecording {
  Descriptor file;
  bool is_under_way = false;  // then the file goes on growing
};

// Opens any file for reading. If a recorder is running for it, waits until that has written all
// that it has so far.
OpenedRecording open_up_to_date(const std::filesystem::path& path);

}  // namespace iopro
