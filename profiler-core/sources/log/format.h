// What follows from the log format's table of events: names, lengths, and how to step over one.
#pragma once

#include <linux/iopro.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace iopro {

static_assert(std::endian::native == std::endian::little, "logs are read in place");

inline constexpr std::size_t kWordBytes = 4;

constexpr std::size_t whole_words(std::size_t bytes) {
  return (bytes + kWordBytes - 1) / kWordBytes * kWordBytes;
}

template <typename Value>
Value load(const std::byte* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Value>
std::span<const std::byte> bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

struct EventHead {
  std::uint32_t word = 0;

  std::uint8_t type() const { return word % IOPRO_TYPES; }
  std::uint8_t arg() const { return (word >> IOPRO_TYPE_BITS) % (1U << IOPRO_ARG_BITS); }
  std::uint32_t delta() const { return word >> (IOPRO_TYPE_BITS + IOPRO_ARG_BITS); }
};

struct EventType {
  std::string_view name;   // empty if this release does not know the type
  std::uint8_t bytes = 0;  // of its structure
  bool variable = false;
};

inline constexpr std::array<EventType, IOPRO_TYPES> kEventTypes = [] {
  std::array<EventType, IOPRO_TYPES> types{};
#define IOPRO_FIXED(name, number, payload) types[number] = {#name, sizeof(payload), false};
#define IOPRO_BARE(name, number) types[number] = {#name, 0, false};
#define IOPRO_VARYING(name, number, payload) types[number] = {#name, sizeof(payload), true};
  IOPRO_EVENTS(IOPRO_FIXED, IOPRO_BARE, IOPRO_VARYING)
#undef IOPRO_FIXED
#undef IOPRO_BARE
#undef IOPRO_VARYING
  return types;
}();

constexpr bool belongs_to_thread(std::uint8_t type) {
  return type <= IOPRO_EV_MARK || type == IOPRO_EV_ITEM || type == IOPRO_EV_ITEM_PART ||
         type == IOPRO_EV_ADDRESS;
}

// Whether the type is newer than the kernel that wrote the log.
constexpr bool lacks_type(const iopro_log_header& header, std::size_t type) {
  return type > IOPRO_EV_GONE && header.words[type] == 0 && kEventTypes[type].bytes > 0;
}

// The lengths of events, by a log's own table.
class EventLengths {
 public:
  EventLengths() = default;
  explicit EventLengths(const iopro_log_header& header) {
    std::memcpy(words_.data(), header.words, words_.size());
    for (std::size_t type = 1; type < IOPRO_TYPES; ++type) valid_[type] = !lacks_type(header, type);
  }

  std::uint8_t words(std::uint8_t type) const { return words_[type]; }
  bool is_valid(std::uint8_t type) const { return valid_[type]; }

  // With its head, of an event that checked() has passed.
  std::size_t of(std::uint8_t type, const std::byte* event) const {
    if (words_[type] != IOPRO_VARIABLE) [[likely]] {
      return kWordBytes * (1 + words_[type]);
    }
    return kWordBytes + whole_words(load<std::uint32_t>(event + kWordBytes));
  }

  // The same, or 0 if `rest` does not begin with a whole event that is safe to read.
  std::size_t checked(std::span<const std::byte> rest) const {
    if (rest.size() < kWordBytes) return 0;
    const std::uint8_t type = load<EventHead>(rest.data()).type();
    if (words_[type] == IOPRO_VARIABLE) [[unlikely]] {
      if (rest.size() < 2 * kWordBytes) return 0;
      const auto bytes = load<std::uint32_t>(rest.data() + kWordBytes);
      if (bytes < kWordBytes || bytes < kEventTypes[type].bytes) return 0;
    }
    const std::size_t length = of(type, rest.data());
    return valid_[type] && length <= rest.size() ? length : 0;
  }

 private:
  std::array<std::uint8_t, IOPRO_TYPES> words_{};
  std::array<bool, IOPRO_TYPES> valid_{};
};

}  // namespace iopro
