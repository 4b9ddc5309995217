#include "profiler-core/trace_contents.h"

#include <fmt/format.h>
#include <unistd.h>

#include "profiler-core/error.h"
#include "profiler-core/io/archive.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

// A compressed file in an archive in another is 3 deep. An archive can be made to hold itself.
constexpr int kDeepestPacking = 4;

}  // namespace

ContentFinder::ContentFinder(std::string name) : name_(std::move(name)) {}

void ContentFinder::add(ByteSource& source, int file, const std::filesystem::path& path,
                        int depth) {
  const auto per_cpu = blktrace::PerCpuName::of(path);
  if (per_cpu && !per_cpu_) per_cpu_ = std::make_shared<blktrace::Recording>(name_);
  // A file and its compressed copy count once.
  if (per_cpu && per_cpu_->has(*per_cpu)) return;
  if (!is_log(source) && !source.peek(1).empty() && !blktrace::is_recording(source)) {
    add_packed(source, path, depth);
  } else if (per_cpu) {
    per_cpu_->add(source, file, per_cpu);
  } else if (source.peek(1).empty()) {
    if (!source.damage().empty()) damage_.push_back(damage_note(source.name(), source.damage()));
  } else {
    add_whole(source, file);
  }
}

void ContentFinder::add_whole(ByteSource& source, int file) {
  whole_names_.push_back(source.name());
  if (whole_names_.size() > 1) return;
  if (is_log(source)) {
    first_whole_ = {.log = duplicate(file), .log_name = source.name()};
    ::lseek(file, 0, SEEK_SET);
  } else {
    first_whole_.blktrace = std::make_shared<blktrace::Recording>(name_);
    first_whole_.blktrace->add(source, file, std::nullopt);
  }
}

void ContentFinder::add_packed(ByteSource& source, const std::filesystem::path& path, int depth) {
  if (depth == kDeepestPacking) {
    throw Error("{} is packed more than {} times over", source.name(), kDeepestPacking);
  }
  const bool per_cpu = blktrace::PerCpuName::of(path).has_value();
  bool packed = false;
  const std::string damage = unpack(source, [&](ArchiveMember member) {
    packed = true;
    const bool named = !member.path.empty();
    saw_archive_ |= named;
    ByteSource content(duplicate(member.file.get()),
                       named ? fmt::format("{} in {}", member.path, source.name()) : source.name());
    add(content, member.file.get(),
        named && !per_cpu ? std::filesystem::path(member.path).lexically_normal() : path,
        depth + 1);
  });
  if (!damage.empty()) {
    damage_.push_back(damage_note(source.name(), damage));
  } else if (per_cpu && !packed) {
    damage_.push_back(fmt::format("{} is not a blktrace recording", source.name()));
  }
}

TraceContents ContentFinder::finish() {
  if (per_cpu_) {
    first_whole_ = {.blktrace = per_cpu_};
  } else if (whole_names_.size() > 1) {
    throw Error("{} holds several recordings; unpack it and name one: {}", name_,
                fmt::join(whole_names_, ", "));
  } else if (whole_names_.empty()) {
    if (!damage_.empty()) throw Error("{}", damage_.front());
    throw Error("{} {} neither an IOPro log nor a blktrace recording", name_,
                saw_archive_ ? "holds" : "is");
  }
  if (first_whole_.blktrace) {
    for (std::string& note : damage_) first_whole_.blktrace->note_damage(std::move(note));
  } else {
    first_whole_.log_damage = std::move(damage_);
  }
  return std::move(first_whole_);
}

}  // namespace iopro
