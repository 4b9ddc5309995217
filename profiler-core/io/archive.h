// The files inside a tar or zip archive, or inside a file of gzip, xz, bzip2 or lz4.
#pragma once

#include <functional>
#include <string>

#include "profiler-core/io/byte_source.h"

namespace iopro {

struct ArchiveMember {
  std::string path;  // empty for the content of a compressed file, which has no name of its own
  Descriptor file;   // a temporary copy, which stands at its start
};

// Shows `visit` each file in `source`, of which there are none if it is not packed. Returns why it
// could not be read to its end, or nothing.
std::string unpack(ByteSource& source, const std::function<void(ArchiveMember)>& visit);

}  // namespace iopro
