// An output that appears whole or not at all, even if a signal ends the program. It is private to
// its owner, who is the invoking user under sudo.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "profiler-core/io/descriptor.h"

namespace iopro {

// For a program that is about to end without running its destructors.
void remove_unfinished_files();

// Throws if writing to `descriptor` would write to a disk or to flash memory, past any file system.
void refuse_storage_device(int descriptor, std::string_view name);

class OutputFile {
 public:
  // A file for everyone is one that other programs watch for. It keeps its owner, and is given its
  // name's ending only when it is whole.
  enum class Readers : std::uint8_t { owner, everyone };

  // "-" is standard output; that, a pipe or a device is written as it goes. Refuses a storage
  // device, and a path that is one of `inputs` under any name.
  explicit OutputFile(std::filesystem::path path,
                      std::span<const std::filesystem::path> inputs = {},
                      Readers readers = Readers::owner);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes whatever was not committed.
  ~OutputFile();

  const std::filesystem::path& path() const { return path_; }
  // For messages.
  std::string_view name() const;

  // Whether commit() would put it in the place of an older file.
  bool replaces_a_file() const { return replaces_a_file_; }

  int descriptor() const { return staged_ ? staged_.get() : stream_.get(); }
  void write(std::string_view text) const { write_all(descriptor(), text, name()); }
  void write(std::span<const std::byte> bytes) const { write_all(descriptor(), bytes, name()); }

  // An absolute path, with the output's ending, for a library or program to write to instead.
  const std::filesystem::path& temporary_path();

  // Puts the file in place. The descriptor stays open.
  void commit();

 private:
  void stage_in(const std::filesystem::path& folder);

  std::filesystem::path path_;
  Readers readers_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  Descriptor staged_;
  Descriptor stream_;
  bool replaces_a_file_ = false;
};

}  // namespace iopro
