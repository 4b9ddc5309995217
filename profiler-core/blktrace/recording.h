// The files of a blktrace recording, mapped into memory. One that is piped or compressed is copied
// to a temporary file first, as its records need not be in order.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "profiler-core/blktrace/survey.h"
#include "profiler-core/io/byte_source.h"
#include "profiler-core/model/sink.h"

namespace iopro::blktrace {

// The NAME.blktrace.CPU files that `path` stands for: it is their folder, NAME, or one of them.
std::vector<std::filesystem::path> per_cpu_files(const std::filesystem::path& path);

bool is_recording(ByteSource& source);

class Recording {
 public:
  // `name` is what messages call the whole.
  Recording(std::string name, std::span<const std::filesystem::path> per_cpu);
  // A merged file, which `source` reads from `file`.
  Recording(ByteSource& source, int file);

  void read(Sink& sink, const std::function<void(Bytes done, Bytes total)>& progress);

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* address) const;
  };

  void add(ByteSource& source, int file, std::string base);

  std::string name_;
  std::vector<std::unique_ptr<void, Unmap>> mappings_;
  std::vector<Input> inputs_;
  std::vector<std::string> notes_;
  std::optional<Survey> survey_;
};

}  // namespace iopro::blktrace
