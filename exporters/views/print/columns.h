// Numbers and words in columns of fixed width, written straight into a TextWriter's buffer.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/model/ids_in_use.h"

namespace iopro::print {

inline constexpr int kMostDigits = 20;
inline constexpr Nanos kSecond = 1'000'000'000;

inline char* put(char* to, std::string_view text) {
  return std::copy_n(text.data(), text.size(), to);
}

inline char* put(char* to, std::uint64_t number) {
  // Dividing 32 bits takes half as long.
  const auto low = static_cast<std::uint32_t>(number);
  if (low == number) return std::to_chars(to, to + kMostDigits, low).ptr;
  return std::to_chars(to, to + kMostDigits, number).ptr;
}

// Set left and followed by a space, as by printf's "%-*s ".
template <int Width>
char* put_left(char* to, const auto& value) {
  std::fill_n(to, Width + 1, ' ');
  char* end = put(to, value);
  *end = ' ';
  return std::max(end, to + Width) + 1;
}

// Set right, as by printf's %*u.
template <int Width, char Fill = ' '>
char* put_right(char* to, std::uint64_t number) {
  constexpr std::uint32_t kTooWide = [] {
    std::uint32_t limit = 1;
    for (int digit = 0; digit < Width; ++digit) limit *= 10;
    return limit;
  }();
  if (number >= kTooWide) return put(to, number);
  std::fill_n(to, Width, Fill);
  char* digit = to + Width;
  auto rest = static_cast<std::uint32_t>(number);
  do {
    *--digit = static_cast<char>('0' + rest % 10);
    rest /= 10;
  } while (rest != 0);
  return to + Width;
}

// Text that is made once for each entry of the catalog. References to it stay valid for as long
// as the entry lasts.
template <typename Id>
class TextCache {
 public:
  template <typename Make>
  const std::string& get(Id id, Make make) {
    const bool is_made = raw(id) < texts_.size() && texts_[raw(id)];
    return is_made ? *texts_[raw(id)] : add(id, make);
  }

  void forget(const IdsInUse& ids) {
    for (std::uint32_t id = 0; id < texts_.size(); ++id) {
      if (!ids.has(Id{id})) texts_[id].reset();
    }
  }

 private:
  template <typename Make>
  [[gnu::noinline]] const std::string& add(Id id, Make make) {
    auto text = std::make_unique<const std::string>(make());
    if (raw(id) >= texts_.size()) texts_.resize(raw(id) + std::size_t{1});
    return *(texts_[raw(id)] = std::move(text));
  }

  std::vector<std::unique_ptr<const std::string>> texts_;
};

}  // namespace iopro::print
