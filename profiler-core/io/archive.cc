#include "profiler-core/io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <exception>

#include "profiler-core/error.h"

namespace iopro {
namespace {

class ArchiveReader {
 public:
  explicit ArchiveReader(ByteSource& source) : source_(source) {
    // zstd is left to ByteSource, which reads the log's own frames. libarchive's filter refuses
    // long windows, and hands out a frame's bytes before its checksum.
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_filter_lz4,
          archive_read_support_format_tar, archive_read_support_format_empty,
          archive_read_support_format_zip_streamable, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, &ArchiveReader::supply, nullptr));
  }
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  void visit_all(const std::function<void(ArchiveMember)>& visit) {
    archive_entry* entry = nullptr;
    while (damage_.empty()) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY) visit({"", temporary_file()});
      if (status == ARCHIVE_EOF || !check(status)) return;
      const bool nameless = archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
      if (nameless && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) return;
      if (archive_entry_filetype(entry) == AE_IFDIR) continue;
      const char* path = archive_entry_pathname(entry);
      visit({nameless || path == nullptr ? "" : path, copy_content()});
    }
  }

  const std::string& damage() const { return damage_; }

 private:
  // An exception must not pass through libarchive, so check() throws it later.
  static la_ssize_t supply(archive* /*reader*/, void* self, const void** bytes) noexcept {
    auto& reader = *static_cast<ArchiveReader*>(self);
    try {
      const auto ahead = reader.source_.peek(1);
      reader.source_.skip(ahead.size());
      *bytes = ahead.data();
      return std::ssize(ahead);
    } catch (...) {
      reader.fault_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  // A warning is about such things as the character set of a name.
  bool check(int status) {
    if (fault_) std::rethrow_exception(fault_);
    if (status >= 0 || status == ARCHIVE_WARN) return true;
    if (archive_errno(archive_.get()) == ENOMEM) throw OutOfMemory();
    const char* reason = archive_error_string(archive_.get());
    damage_ = reason == nullptr ? "it cannot be unpacked" : reason;
    return false;
  }

  Descriptor copy_content() {
    Descriptor copy = temporary_file();
    const void* block = nullptr;
    std::size_t bytes = 0;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while ((status = archive_read_data_block(archive_.get(), &block, &bytes, &offset)) ==
           ARCHIVE_OK) {
      ::lseek(copy.get(), offset, SEEK_SET);  // past a hole of a sparse file
      write_all(copy.get(), {static_cast<const std::byte*>(block), bytes},
                temporary_folder().native());
    }
    // In a file's content, a warning is a wrong checksum.
    check(status == ARCHIVE_WARN ? ARCHIVE_FATAL : status);
    ::lseek(copy.get(), 0, SEEK_SET);
    return copy;
  }

  ByteSource& source_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{allocated(archive_read_new()),
                                                                  archive_read_free};
  std::exception_ptr fault_;
  std::string damage_;
};

}  // namespace

std::string unpack(ByteSource& source, const std::function<void(ArchiveMember)>& visit) {
  ArchiveReader reader(source);
  reader.visit_all(visit);
  return source.damage().empty() ? reader.damage() : source.damage();
}

}  // namespace iopro
