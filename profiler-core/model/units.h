// The IDs and quantities that every row is made of.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace iopro {

using Nanos = std::int64_t;  // CLOCK_MONOTONIC, or a duration
using Bytes = std::int64_t;

// A time, offset or size that does not apply or is not known: NULL in SQL.
inline constexpr std::int64_t kNone = -1;

// IDs of rows count from 1, in the order in which things began.
enum class CallId : std::int64_t { none };
enum class OpId : std::int64_t { none };  // VFS, file system and cache rows each count their own
enum class BioId : std::int64_t { none };
enum class RequestId : std::int64_t { none };
enum class CommandId : std::int64_t { none };
enum class CommitId : std::uint32_t { none };

// Indexes into the Catalog.
enum class ActorId : std::uint32_t { none };
enum class ProcessId : std::uint32_t { none };
enum class FileId : std::uint32_t { none };
enum class DeviceId : std::uint32_t { none };
enum class PathId : std::uint32_t { none };
enum class TextId : std::uint32_t { none };
enum class StackId : std::uint32_t { none };

// A file, and the path by which it was reached at that time.
struct Target {
  FileId file{};
  PathId path{};
  bool operator==(const Target&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Target target) {  // NOLINT(readability-identifier-naming)
    return Hash::combine(std::move(hash), target.file, target.path);
  }
};

template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

// Counts an ID up, and returns the new one.
template <typename Id>
constexpr Id next(Id& last) {
  last = static_cast<Id>(raw(last) + 1);
  return last;
}

inline constexpr Bytes kSectorBytes = 512;
enum class Sector : std::int64_t { none = kNone };

constexpr Sector operator+(Sector from, Bytes distance) {
  return from == Sector::none ? from : Sector{raw(from) + distance / kSectorBytes};
}
constexpr Bytes operator-(Sector to, Sector from) { return (raw(to) - raw(from)) * kSectorBytes; }

}  // namespace iopro
