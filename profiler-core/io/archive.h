// The files inside a tar or zip archive, or inside a file of gzip, xz, bzip2 or lz4.
#pragma once

#include <functional>
#include <string>

#include "profiler-core/io/byte_source.h"

namespace iopro {

struct ArchiveMember {
  std::string path;  // empty for the content of a compressed file, which has no name of its own
  Descriptor file;   // a temporary copy, positioned at its start
};

// Calls `visit` for each file in `source`; not at all, if that is no archive or compressed file.
// Returns why it could not be read to its end, or an empty string if it could.
std::string unpack(ByteSource& source, const std::function<void(ArchiveMember)>& visit);

}  // namespace iopro
