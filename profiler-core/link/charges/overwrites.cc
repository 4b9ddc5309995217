#include "profiler-core/link/charges/overwrites.h"

#include <unistd.h>

#include "profiler-core/error.h"

namespace iopro::link {
namespace {

constexpr std::string_view kFileName = "temporary file of overwritten calls";

}  // namespace

OverwriteList Overwrites::add(OverwriteList list, const Charge& charge, Bytes file_offset) {
  if (recent_.size() == kInMemory) {
    if (!file_) file_ = temporary_file();
    write_all(file_.get(), std::as_bytes(std::span(recent_)), kFileName);
    spilled_ += recent_.size();
    recent_.clear();
  }
  recent_.push_back({charge, 0, file_offset, list});
  return static_cast<OverwriteList>(spilled_ + recent_.size());
}

Slice Overwrites::first(OverwriteList list) {
  const auto index = static_cast<std::size_t>(raw(list) - 1);
  if (index >= spilled_) return recent_[index - spilled_];
  const std::size_t start = index / kPage * kPage;
  if (page_.empty() || start != page_start_) {
    constexpr auto kBytes = static_cast<ssize_t>(kPage * sizeof(Slice));
    page_.resize(kPage);
    page_start_ = start;
    if (pread(file_.get(), page_.data(), kBytes, static_cast<off_t>(start * sizeof(Slice))) !=
        kBytes) {
      throw system_error(kFileName);
    }
  }
  return page_[index - start];
}

}  // namespace iopro::link
