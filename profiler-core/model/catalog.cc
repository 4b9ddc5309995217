#include "profiler-core/model/catalog.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <memory_resource>

namespace iopro {

// The set holds indexes, not views, as a trace has millions of paths. With its hash beside each,
// the set can grow without reading them all again.
struct StringPool::Store {
  struct Entry {
    std::uint32_t index;
    std::uint32_t hash;
  };
  struct Wanted {
    std::string_view text;
    std::uint32_t hash;
    const std::deque<std::string_view>& views;
  };
  struct ByText {
    using is_transparent = void;

    std::size_t operator()(const auto& key) const { return absl::HashOf(key.hash); }
    bool operator()(Entry a, Entry b) const { return a.index == b.index; }
    bool operator()(Entry entry, const Wanted& wanted) const {
      return entry.hash == wanted.hash && wanted.views[entry.index] == wanted.text;
    }
  };

  std::pmr::monotonic_buffer_resource bytes;
  absl::flat_hash_set<Entry, ByText, ByText> entries;
};

StringPool::StringPool() : store_(std::make_unique<Store>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

std::uint32_t StringPool::intern(std::string_view text) {
  if (text.empty()) return 0;
  const Store::Wanted wanted{text, static_cast<std::uint32_t>(absl::HashOf(text)), views_};
  store_->entries.prefetch(wanted);
  const auto add = [&](const auto& construct) {
    auto* copy = static_cast<char*>(store_->bytes.allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    views_.emplace_back(copy, text.size());
    construct(Store::Entry{static_cast<std::uint32_t>(count()), wanted.hash});
  };
  return store_->entries.lazy_emplace(wanted, add)->index;
}

}  // namespace iopro
