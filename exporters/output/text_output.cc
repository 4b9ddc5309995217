#include "exporters/output/text_output.h"

#include "profiler-core/io/output_file.h"

namespace iopro {
namespace {

// A base class, as the Tee needs the sink to exist first.
struct Parts {
  Parts(const Destination& destination, const MakeWriter& make)
      : file(destination.path, destination.inputs),
        out(file.descriptor(), std::string(file.name())),
        sink(make(out)) {}

  OutputFile file;
  TextWriter out;
  std::unique_ptr<Sink> sink;
};

class FileSink final : private Parts, public Tee {
 public:
  FileSink(const Destination& destination, const MakeWriter& make)
      : Parts(destination, make), Tee({sink.get()}) {}

  void finish(const Summary& summary) override {
    Tee::finish(summary);
    out.flush();
    file.commit();
  }
};

}  // namespace

std::unique_ptr<Sink> write_to_file(const Destination& destination, const MakeWriter& make) {
  return std::make_unique<FileSink>(destination, make);
}

}  // namespace iopro
