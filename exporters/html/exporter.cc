#include "exporters/html/exporter.h"

#include "exporters/html/run.h"
#include "profiler-core/io/output_file.h"

namespace iopro {

std::unique_ptr<Sink> make_html_exporter(const Destination& destination) {
  const auto file = std::make_shared<OutputFile>(destination.path, destination.inputs);
  return html::make_run_reader(destination.origin, [file](const html::RunData& run) {
    file->write(html::render_document({&run, 1}));
    file->commit();
  });
}

std::string render_html_diff(const ComparedRun& a, const ComparedRun& b, std::size_t top) {
  std::array<html::RunData, 2> runs;
  const auto also_into = [](const ComparedRun& run, html::RunData& data) {
    return Run{run.origin.name, [&run, &data](Sink& profiler) {
                 const auto reader = html::make_run_reader(
                     run.origin, [&](html::RunData read) { data = std::move(read); });
                 Tee both({&profiler, reader.get()});
                 run.pass(both);
               }};
  };
  const Page changes = make_diff(also_into(a, runs[0]), also_into(b, runs[1]), top);
  return html::render_document(runs, html::sheet_of(changes));
}

}  // namespace iopro
