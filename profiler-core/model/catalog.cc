#include "profiler-core/model/catalog.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <memory_resource>

namespace iopro {

struct StringPool::Store {
  std::pmr::monotonic_buffer_resource bytes;
  absl::flat_hash_map<absl::string_view, std::uint32_t> indexes;
};

StringPool::StringPool() : store_(std::make_unique<Store>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

std::uint32_t StringPool::intern(std::string_view text) {
  if (text.empty()) return 0;
  const absl::string_view key(text.data(), text.size());
  return store_->indexes
      .lazy_emplace(key,
                    [&](const auto& construct) {
                      auto* copy = static_cast<char*>(store_->bytes.allocate(text.size(), 1));
                      std::ranges::copy(text, copy);
                      construct(absl::string_view(copy, text.size()), views_.size());
                      views_.emplace_back(copy, text.size());
                    })
      ->second;
}

}  // namespace iopro
