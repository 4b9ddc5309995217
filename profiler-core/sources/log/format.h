// The names and lengths of event types, and how to step from one event to the next.
#pragma once

#include <linux/iopro.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "profiler-core/sources/log/annotations.h"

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

#define IOPRO_NUMBER(name, number, ...) number,
inline constexpr std::size_t kHighestType =
    std::max({IOPRO_ANNOTATIONS(IOPRO_NUMBER, IOPRO_NUMBER)});
#undef IOPRO_NUMBER

inline constexpr auto kEventTypes = [] {
  std::array<EventType, kHighestType + 1> types{};
#define IOPRO_FIXED(name, number, payload) types[number] = {#name, sizeof(payload), false};
#define IOPRO_BARE(name, number) types[number] = {#name, 0, false};
#define IOPRO_VARYING(name, number, payload) types[number] = {#name, sizeof(payload), true};
  IOPRO_EVENTS(IOPRO_FIXED, IOPRO_BARE, IOPRO_VARYING)
  IOPRO_ANNOTATIONS(IOPRO_FIXED, IOPRO_VARYING)
#undef IOPRO_FIXED
#undef IOPRO_BARE
#undef IOPRO_VARYING
  return types;
}();

constexpr bool belongs_to_thread(std::uint16_t type) { return IOPRO_IS_THREAD_EVENT(type); }

// The event inside an EXTENDED one.
struct WrappedEvent {
  std::uint16_t type = 0;
  std::span<const std::byte> payload;

  // Whether the payload is as long as its type needs.
  bool is_whole() const {
    const EventType& known = kEventTypes[type];
    if (payload.size() < known.bytes) return false;
    if (!known.variable) return true;
    const auto bytes = load<std::uint32_t>(payload.data());
    return bytes >= known.bytes && bytes <= payload.size();
  }
};

// Takes the payload of an EXTENDED event. Gives nothing if this release does not know the type
// inside, or if that is one which may not be wrapped.
inline std::optional<WrappedEvent> unwrap(std::span<const std::byte> payload) {
  const std::uint16_t type = load<iopro_extended>(payload.data()).type;
  if (type > kHighestType || kEventTypes[type].name.empty() || type == IOPRO_EV_SWITCH ||
      type == IOPRO_EV_TIME || type == IOPRO_EV_EXTENDED) {
    return std::nullopt;
  }
  return WrappedEvent{type, payload.subspan(sizeof(iopro_extended))};
}

// Whether the log's recorder predates this type, which then has no length in the header.
constexpr bool lacks_type(const iopro_log_header& header, std::size_t type) {
  return type > IOPRO_EV_GONE && header.words[type] == 0 && kEventTypes[type].bytes > 0;
}

// The lengths of events, from the table in a log's own header.
class EventLengths {
 public:
  EventLengths() = default;
  explicit EventLengths(const iopro_log_header& header) {
    std::memcpy(words_.data(), header.words, words_.size());
    for (std::size_t type = 1; type < IOPRO_TYPES; ++type) valid_[type] = !lacks_type(header, type);
  }

  std::uint8_t words(std::uint8_t type) const { return words_[type]; }
  bool is_valid(std::uint8_t type) const { return valid_[type]; }

  // The length of an event, with its head. checked() must have accepted it.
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
      if (type == IOPRO_EV_EXTENDED && !wraps_whole_event(rest.subspan(kWordBytes), bytes))
        return 0;
    }
    const std::size_t length = of(type, rest.data());
    return valid_[type] && length <= rest.size() ? length : 0;
  }

 private:
  static bool wraps_whole_event(std::span<const std::byte> rest, std::size_t bytes) {
    if (bytes > rest.size()) return false;
    const auto wrapped = unwrap(rest.first(bytes));
    return !wrapped || wrapped->is_whole();
  }

  std::array<std::uint8_t, IOPRO_TYPES> words_{};
  std::array<bool, IOPRO_TYPES> valid_{};
};

}  // namespace iopro
