#include "profiler-core/model/catalog.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <algorithm>

namespace iopro {

// The set holds indexes, not views, as a trace has millions of paths. With its hash beside each,
// the set can grow without reading them all again.
struct StringPool::Lookup {
  struct Entry {
    std::uint32_t index;
    std::uint32_t hash;
  };
  struct Wanted {
    std::string_view text;
    std::uint32_t hash;
    const StringPool& pool;
  };
  struct ByText {
    using is_transparent = void;

    std::size_t operator()(const auto& key) const { return absl::HashOf(key.hash); }
    bool operator()(Entry a, Entry b) const { return a.index == b.index; }
    bool operator()(Entry entry, const Wanted& wanted) const {
      return entry.hash == wanted.hash && wanted.pool.at(entry.index) == wanted.text;
    }
  };

  absl::flat_hash_set<Entry, ByText, ByText> entries;
};

StringPool::StringPool() : lookup_(std::make_unique<Lookup>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

std::uint32_t StringPool::intern(std::string_view text) {
  if (text.empty()) return 0;
  // Debian's Abseil has a view type of its own, and hashes the standard one with a slower function.
  const std::size_t hash = absl::HashOf(absl::string_view(text.data(), text.size()));
  const Lookup::Wanted wanted{text, static_cast<std::uint32_t>(hash), *this};
  const auto add = [&](const auto& construct) {
    Text copy{std::make_unique_for_overwrite<char[]>(text.size()), text.size()};
    std::ranges::copy(text, copy.bytes.get());
    construct(Lookup::Entry{raw(texts_.add(std::move(copy))), wanted.hash});
  };
  return lookup_->entries.lazy_emplace(wanted, add)->index;
}

void StringPool::keep_only(const std::function<bool(std::uint32_t)>& in_use) {
  absl::erase_if(lookup_->entries, [&](Lookup::Entry entry) { return !in_use(entry.index); });
  texts_.keep_only([&](Index index) { return in_use(raw(index)); });
}

}  // namespace iopro
