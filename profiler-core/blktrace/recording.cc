#include "profiler-core/blktrace/recording.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <map>

#include "profiler-core/blktrace/reader.h"
#include "profiler-core/blktrace/record.h"
#include "profiler-core/error.h"

namespace iopro::blktrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInfix = ".blktrace.";

std::string_view without(std::string_view text, std::string_view ending) {
  return text.ends_with(ending) ? text.substr(0, text.size() - ending.size()) : text;
}

// NAME of NAME.blktrace.CPU or NAME.blktrace.CPU.zst.
std::optional<std::string> base_of(const fs::path& path) {
  const std::string file = path.filename();
  const std::string_view name = without(file, ".zst");
  const std::size_t infix = name.rfind(kInfix);
  if (infix == std::string_view::npos) return std::nullopt;
  const std::string_view cpu = name.substr(infix + kInfix.size());
  if (cpu.empty() || cpu.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(name.substr(0, infix));
}

}  // namespace

std::vector<fs::path> per_cpu_files(const fs::path& path) {
  std::error_code ignored;  // opening the path will name the fault
  const bool whole_folder = fs::is_directory(path, ignored);
  std::optional<std::string> base = base_of(path);
  if (!whole_folder) {
    if (fs::exists(path, ignored) != base.has_value()) return {};
    // Completion in a shell stops at "NAME.blktrace.".
    if (!base) base = without(without(path.filename().native(), kInfix), ".blktrace");
  }
  const fs::path folder = whole_folder ? path : path.parent_path();
  std::map<std::string, fs::path> found;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const fs::path name = entry.path().filename();
    const auto its_base = base_of(name);
    if (!its_base || (!whole_folder && its_base != base)) continue;
    // A file and its compressed copy count once.
    fs::path& kept = found[std::string(without(name.native(), ".zst"))];
    if (kept.empty() || name.extension() != ".zst") kept = folder / name;
  }
  if (whole_folder && found.empty()) {
    throw Error("{} is a folder, and holds no blktrace files (NAME.blktrace.CPU)", path.native());
  }
  std::vector<fs::path> files;
  files.reserve(found.size());
  for (auto& [name, file] : found) files.push_back(std::move(file));
  return files;
}

bool is_recording(ByteSource& source) {
  const auto start = source.peek(sizeof kMagic);
  return has_magic({reinterpret_cast<const char*>(start.data()), start.size()});
}

void Recording::Unmap::operator()(void* address) const { ::munmap(address, bytes); }

Recording::Recording(std::string name, std::span<const fs::path> per_cpu) : name_(std::move(name)) {
  for (const fs::path& path : per_cpu) {
    const Descriptor file = open_file(path, O_RDONLY);
    ByteSource source(duplicate(file.get()), path);
    add(source, file.get(), base_of(path).value_or(""));
  }
}

Recording::Recording(ByteSource& source, int file) : name_(source.name()) { add(source, file, ""); }

void Recording::add(ByteSource& source, int file, std::string base) {
  auto ahead = source.peek(1);
  struct stat status {};
  if (::fstat(file, &status) != 0) throw system_error(source.name());
  auto bytes = static_cast<std::size_t>(status.st_size);
  Descriptor copy;
  if (!S_ISREG(status.st_mode) || source.compressed()) {
    copy = temporary_file();
    file = copy.get();
    for (bytes = 0; !ahead.empty(); ahead = source.peek(1)) {
      write_all(file, ahead, temporary_folder().native());
      source.skip(ahead.size());
      bytes += ahead.size();
    }
    if (!source.damage().empty()) {
      notes_.push_back(fmt::format("{} is damaged ({})", source.name(), source.damage()));
    }
  }
  if (bytes == 0) return;
  void* address = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (address == MAP_FAILED) throw system_error(source.name());
  mappings_.emplace_back(address, Unmap{bytes});
  inputs_.push_back({source.name(), std::move(base), {static_cast<const char*>(address), bytes}});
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
    survey_ = survey(inputs_, name_, release);
    survey_->notes.insert(survey_->notes.begin(), notes_.begin(), notes_.end());
  }
  Bytes done = 0;
  blktrace::read(*survey_, sink, [&](std::size_t bytes) {
    release(bytes);
    done += static_cast<Bytes>(bytes);
    if (progress) progress(done, total);
  });
}

}  // namespace iopro::blktrace
