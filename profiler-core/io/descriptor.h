// File descriptors that close themselves, and reads and writes that report their faults by name.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace iopro {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// O_CLOEXEC is added to `flags`, and a new file is private.
Descriptor open_file(const std::filesystem::path& path, int flags);
Descriptor duplicate(int descriptor);

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};
Pipe make_pipe();
// Whether the other end of this pipe or terminal has been closed.
bool reader_has_left(int descriptor);

// $TMPDIR, or else /var/tmp, which unlike /tmp is seldom held in memory.
std::filesystem::path temporary_folder();
// It has no name, so it goes away however the program ends.
Descriptor temporary_file();

// In these, `name` is what an error calls the file. read_some() gives 0 only at the end.
std::size_t read_some(int descriptor, std::span<std::byte> buffer, std::string_view name);
void write_all(int descriptor, std::span<const std::byte> bytes, std::string_view name);
inline void write_all(int descriptor, std::string_view text, std::string_view name) {
  write_all(descriptor, std::as_bytes(std::span(text)), name);
}
void copy_rest(int from, std::string_view from_name, int to, std::string_view to_name);

}  // namespace iopro
