// Buffered output to a descriptor, for writers that make hundreds of megabytes a second.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace iopro {

// The last step is always flush(): a destructor could not report a full disk.
class TextWriter {
 public:
  static constexpr std::size_t kCapacity = std::size_t{64} << 10;

  // The descriptor stays the caller's. `name` is for errors.
  TextWriter(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  TextWriter(const TextWriter&) = delete;
  TextWriter& operator=(const TextWriter&) = delete;

  // Room for `most` bytes, at most kCapacity. Fill some, and give their end to advance().
  char* reserve(std::size_t most) {
    if (most > room()) [[unlikely]] {
      flush();
    }
    return next_;
  }
  void advance(char* end) { next_ = end; }

  TextWriter& operator<<(std::string_view text) {
    if (text.size() > room()) [[unlikely]] {
      write_long(text);
    } else {
      next_ = std::copy_n(text.data(), text.size(), next_);
    }
    return *this;
  }
  TextWriter& operator<<(char c) {
    *reserve(1) = c;
    ++next_;
    return *this;
  }
  TextWriter& operator<<(std::integral auto number) {
    constexpr std::size_t kDigits = 20;
    char* start = reserve(kDigits);
    next_ = std::to_chars(start, start + kDigits, number).ptr;
    return *this;
  }

  // Slower than <<.
  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    print_arguments(format, fmt::make_format_args(arguments...));
  }

  void flush();

 private:
  std::size_t room() const { return buffer_.data() + kCapacity - next_; }
  void write_long(std::string_view text);
  void print_arguments(fmt::string_view format, fmt::format_args arguments);

  int descriptor_;
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(kCapacity);
  char* next_ = buffer_.data();
};

}  // namespace iopro
