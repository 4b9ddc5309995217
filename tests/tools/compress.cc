// iopro-compress: stores a raw log as `iopro record` would.
#include <unistd.h>

#include <cstdio>
#include <ratio>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/writer.h"

int main(int argc, char** /*argv*/) {
  try {
    if (argc != 1 || ::isatty(STDOUT_FILENO) != 0) {
      throw iopro::Error("Usage: iopro-compress < RAW_LOG > LOG");
    }
    std::atomic<iopro::Bytes> written = 0;
    iopro::ByteSource source(iopro::duplicate(STDIN_FILENO), "standard input");
    iopro::LogWriter writer({.file = STDOUT_FILENO,
                             .name = "standard output",
                             .written = &written,
                             .patience = std::nano::den});
    if (writer.copy(source) == iopro::LogWriter::Ending::cut)
      throw iopro::Error("the log is not whole");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
