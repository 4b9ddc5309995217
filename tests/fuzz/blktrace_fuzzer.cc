// Any bytes, read as a blktrace recording into every output that looks at its records.
#include <fcntl.h>

#include "exporters/traces/blktrace/writer.h"
#include "exporters/views/print/print.h"
#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"
#include "profiler-core/sources/blktrace/blkparse_text.h"
#include "profiler-core/sources/blktrace/reader.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/support/memory_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace iopro;
  static const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
  const blktrace::Input input{"input", "", {reinterpret_cast<const char*>(data), size}};
  const blktrace::OnProgress ignore = [](std::size_t) {};
  TextWriter out(nowhere.get(), "nowhere");
  try {
    if (blktrace::is_blkparse_text(input.bytes)) {
      ByteSource text(test::MemoryFile(input.bytes).open(), "input");
      blktrace::convert_blkparse_text(text, nowhere.get());
    }
    const auto lines = print::make_action_printer(
        out, {.action_formats = {R"(D,%a%c%-9C%d%D%e%m%M%n%N%p%P%s%S%t%T%u%U\n)"}});
    const auto requests = print::make_json_printer(out);
    const auto records = blktrace::make_writer(out);
    test::CheckingSink checks;
    Tee all({&checks, lines.get(), requests.get(), records.get()});
    blktrace::read(blktrace::survey({&input, 1}, "input", ignore), all, ignore);
    // The format language is a parser too.
    print::make_action_printer(out, {.format = std::string(input.bytes.substr(size - size % 48))});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
