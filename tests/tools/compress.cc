// iopro-compress: stores a raw log as `iopro record` would after the stop, or with --streaming,
// before it.
#include <unistd.h>

#include <cstdio>
#include <ratio>

#include "profiler-core/error.h"
#include "profiler-core/sources/log/writer.h"

int main(int argc, char** argv) {
  try {
    const bool streaming = argc == 2 && std::string_view(argv[1]) == "--streaming";
    if ((argc != 1 && !streaming) || ::isatty(STDOUT_FILENO) != 0) {
      throw iopro::Error("Usage: iopro-compress [--streaming] < RAW_LOG > LOG");
    }
    std::atomic<iopro::Bytes> written = 0;
    iopro::ByteSource source(iopro::duplicate(STDIN_FILENO), "standard input");
    iopro::LogWriter writer({.file = STDOUT_FILENO,
                             .name = "standard output",
                             .written = &written,
                             .patience = std::nano::den,
                             .is_recording = [=] { return streaming; }});
    if (writer.copy(source) == iopro::LogWriter::Ending::cut)
      throw iopro::Error("the log is not whole");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
