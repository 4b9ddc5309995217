#include "profiler-core/sources/blktrace/recording.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "profiler-core/error.h"
#include "profiler-core/sources/blktrace/blkparse_text.h"
#include "profiler-core/sources/blktrace/reader.h"
#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {
namespace {

struct stat status_of(int file, const std::string& name) {
  struct stat status {};
  if (::fstat(file, &status) != 0) throw system_error(name);
  return status;
}

bool has_records(ByteSource& source) { return has_magic(source.peek_text(sizeof kMagic)); }

}  // namespace

bool is_recording(ByteSource& source) {
  // blkparse may first list its input files, one line for each CPU.
  constexpr std::size_t kLongestPreamble = std::size_t{1} << 17;
  return has_records(source) || is_blkparse_text(source.peek_text(kLongestPreamble));
}

void Recording::Unmap::operator()(void* address) const { ::munmap(address, bytes); }

void Recording::add(ByteSource& source, int file, const std::optional<PerCpuName>& per_cpu) {
  if (per_cpu) cpus_.insert(*per_cpu);
  Descriptor copy;
  if (!has_records(source) && is_recording(source)) {
    copy = temporary_file();
    std::string note = convert_blkparse_text(source, copy.get());
    if (!note.empty()) note_damage(std::move(note));
  } else if (source.compressed() || !S_ISREG(status_of(file, source.name()).st_mode)) {
    copy = temporary_file();
    for (auto ahead = source.peek(1); !ahead.empty(); ahead = source.peek(1)) {
      write_all(copy.get(), ahead, temporary_folder().native());
      source.skip(ahead.size());
    }
  }
  if (!source.damage().empty()) note_damage(damage_note(source.name(), source.damage()));
  inputs_.push_back({source.name(), per_cpu ? per_cpu->recording : "",
                     map(copy ? copy.get() : file, source.name())});
}

std::string_view Recording::map(int file, const std::string& name) {
  const auto bytes = static_cast<std::size_t>(status_of(file, name).st_size);
  if (bytes == 0) return {};
  void* address = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (address == MAP_FAILED) throw system_error(name);
  mappings_.emplace_back(address, Unmap{bytes});
  return {static_cast<const char*>(address), bytes};
}

// blktrace makes a file for each CPU and device, even if it stays empty.
void Recording::note_missing_cpus() {
  std::set<std::filesystem::path> recordings;
  std::uint32_t last_cpu = 0;
  for (const auto& [recording, cpu] : cpus_) {
    recordings.insert(recording);
    last_cpu = std::max(last_cpu, cpu);
  }
  for (const std::filesystem::path& recording : recordings) {
    std::vector<std::uint32_t> missing;
    for (std::uint32_t cpu = 0; cpu <= last_cpu; ++cpu) {
      if (!cpus_.contains({recording, cpu})) missing.push_back(cpu);
    }
    if (missing.empty()) continue;
    note_damage(fmt::format("{} has no readable file for CPU {}, so events may be missing",
                            recording.native(), fmt::join(missing, ", ")));
  }
}

void Recording::read(Sink& sink, const std::function<void(Bytes, Bytes)>& progress) {
  Bytes total = 0;
  for (const Input& input : inputs_) total += std::ssize(input.bytes);
  // Keeps the memory in use level, however long the recording is.
  const auto release = [&](std::size_t /*bytes*/) {
    for (const auto& mapping : mappings_) {
      ::madvise(mapping.get(), mapping.get_deleter().bytes, MADV_DONTNEED);
    }
  };
  if (!survey_) {
    note_missing_cpus();
    survey_ = survey(inputs_, name_, release, damage_);
  }
  Bytes done = 0;
  blktrace::read(*survey_, sink, [&](std::size_t bytes) {
    release(bytes);
    done += static_cast<Bytes>(bytes);
    if (progress) progress(done, total);
  });
}

}  // namespace iopro::blktrace
