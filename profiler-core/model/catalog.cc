#include "profiler-core/model/catalog.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <memory_resource>

namespace iopro {

// The set holds indexes, which take a sixth of the room of views: a trace has millions of paths.
struct StringPool::Store {
  struct ByText {
    using is_transparent = void;
    const Store* store;

    static std::string_view text(std::string_view view) { return view; }
    std::string_view text(std::uint32_t index) const { return (*store->views)[index]; }
    std::size_t operator()(auto key) const { return std::hash<std::string_view>()(text(key)); }
    bool operator()(auto a, auto b) const { return text(a) == text(b); }
  };

  const std::deque<std::string_view>* views = nullptr;
  std::pmr::monotonic_buffer_resource bytes;
  absl::flat_hash_set<std::uint32_t, ByText, ByText> indexes{0, ByText{this}, ByText{this}};
};

StringPool::StringPool() : store_(std::make_unique<Store>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

std::uint32_t StringPool::intern(std::string_view text) {
  if (text.empty()) return 0;
  store_->views = &views_;  // the pool may have moved
  return *store_->indexes.lazy_emplace(text, [&](const auto& construct) {
    auto* copy = static_cast<char*>(store_->bytes.allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    views_.emplace_back(copy, text.size());
    construct(static_cast<std::uint32_t>(count()));
  });
}

}  // namespace iopro
