#include "profiler-core/sources/blktrace/file_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "profiler-core/error.h"
#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {
namespace {

namespace fs = std::filesystem;

// Takes one of `endings` off the name, in whatever letter case it has it.
bool remove_ending(std::string& name, std::initializer_list<std::string_view> endings) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto* found =
      std::ranges::find_if(endings, [&](std::string_view each) { return lower.ends_with(each); });
  if (found != endings.end()) name.resize(name.size() - found->size());
  return found != endings.end();
}

}  // namespace

std::optional<PerCpuName> PerCpuName::of(const fs::path& file) {
  std::string name = file.filename();
  // macOS keeps a file's attributes beside it, under its name with this in front.
  if (name.starts_with("._")) return std::nullopt;
  remove_ending(name, {".gz", ".xz", ".bz2", ".zst", ".zstd", ".lz4", ".zip"});
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  std::uint32_t cpu = 0;
  const auto parsed = std::from_chars(name.data() + digits, name.data() + name.size(), cpu);
  name.resize(digits);
  if (parsed.ec != std::errc() || cpu >= kMostCpus || !remove_ending(name, {".blktrace."})) {
    return std::nullopt;
  }
  return PerCpuName{file.parent_path() / name, cpu};
}

std::vector<fs::path> per_cpu_files(const fs::path& path) {
  std::error_code ignored;  // opening the path will name the fault
  const bool whole_folder = fs::is_directory(path, ignored);
  const auto named = PerCpuName::of(path);
  if (!whole_folder && fs::exists(path, ignored) != named.has_value()) return {};
  std::string base = (named ? named->recording : path).filename();
  // Completion in a shell stops at "NAME.blktrace.", and a glob may have been quoted.
  if (!named) remove_ending(base, {".blktrace.*", ".blktrace.", ".blktrace"});

  const fs::path folder = whole_folder ? path : path.parent_path();
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const auto its = PerCpuName::of(entry.path());
    if (its && (whole_folder || its->recording.filename() == base)) {
      files.push_back(folder / entry.path().filename());
    }
  }
  if (whole_folder && files.empty()) {
    throw Error("{} is a folder, and holds no blktrace files (NAME.blktrace.CPU)", path.native());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace iopro::blktrace
