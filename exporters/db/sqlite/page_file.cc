#include "exporters/db/sqlite/page_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "profiler-core/error.h"
#include "profiler-core/model/units.h"

namespace iopro::sqlite {
namespace {

// Offsets in the file's header. The count of pages is valid only if the two counters are equal.
constexpr std::size_t kChangeCounter = 24;
constexpr std::size_t kPageCount = 28;
constexpr std::size_t kValidForCounter = 92;

// SQLite locks bytes at the offset of 1 GiB, and never uses the page that they are in.
constexpr std::uint32_t kLockPage = (1U << 30) / kPageBytes + 1;

}  // namespace

PageFile::PageFile(const std::filesystem::path& path, std::string name)
    : file_(open_file(path, O_RDWR)), name_(std::move(name)) {}

void PageFile::take_over() {
  if (pages_ != 0) return;
  if (::pread(file_.get(), header_.data(), header_.size(), 0) != std::ssize(header_)) {
    throw system_error(name_);
  }
  pages_ = number_at(&header_[kPageCount]);
}

void PageFile::write_at(std::size_t offset, std::span<const std::uint8_t> bytes) {
  if (::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) throw system_error(name_);
  write_all(file_.get(), std::as_bytes(bytes), name_);
}

PageNumber PageFile::append(const Page& page) {
  take_over();
  if (++pages_ == kLockPage) ++pages_;
  replace(PageNumber{pages_}, page);
  return PageNumber{pages_};
}

void PageFile::replace(PageNumber number, const Page& page) {
  take_over();
  write_at((raw(number) - 1) * kPageBytes, page);
}

void PageFile::hand_back() {
  if (pages_ == 0) return;
  const std::uint32_t changes = number_at(&header_[kChangeCounter]) + 1;
  put_number<4>(&header_[kChangeCounter], changes);
  put_number<4>(&header_[kValidForCounter], changes);
  put_number<4>(&header_[kPageCount], std::exchange(pages_, 0));
  write_at(0, header_);
}

}  // namespace iopro::sqlite
