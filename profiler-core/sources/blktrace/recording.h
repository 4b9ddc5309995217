// The files of a blktrace recording, mapped into memory. One that is piped, compressed or text is
// made a temporary file of records first, as its records need not be in order.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "profiler-core/io/byte_source.h"
#include "profiler-core/model/sink.h"
#include "profiler-core/sources/blktrace/file_names.h"
#include "profiler-core/sources/blktrace/survey.h"

namespace iopro::blktrace {

// Whether it holds blktrace's records, or blkparse's text. It only peeks.
bool is_recording(ByteSource& source);

class Recording {
 public:
  // `name` is what messages call the whole.
  explicit Recording(std::string name) : name_(std::move(name)) {}

  bool has(const PerCpuName& file) const { return cpus_.contains(file); }
  // Adds all that `source` reads from `file`, which may be nothing.
  void add(ByteSource& source, int file, const std::optional<PerCpuName>& per_cpu);
  // For a file that could not be unpacked to its end.
  void note_damage(std::string note) { damage_.push_back(std::move(note)); }

  void read(Sink& sink, const std::function<void(Bytes done, Bytes total)>& progress);

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* address) const;
  };

  std::string_view map(int file, const std::string& name);
  void note_missing_cpus();

  std::string name_;
  std::vector<std::unique_ptr<void, Unmap>> mappings_;
  std::vector<Input> inputs_;
  std::set<PerCpuName> cpus_;
  std::vector<std::string> damage_;
  std::optional<Survey> survey_;
};

}  // namespace iopro::blktrace
