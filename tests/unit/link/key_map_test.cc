#include "profiler-core/link/base/key_map.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>

namespace iopro::test {
namespace {

TEST(KeyMap, AgreesWithAStandardMap) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> keys(300);
  for (std::uint32_t& key : keys) key = random();
  link::KeyMap<std::uint32_t, std::unique_ptr<int>> map;
  std::map<std::uint32_t, int> expected;
  for (int step = 1; step <= 20'000; ++step) {
    const std::uint32_t key = keys[random() % keys.size()];
    const std::unique_ptr<int>& found = map.find(key);
    ASSERT_EQ(found ? *found : 0, expected.contains(key) ? expected[key] : 0);
    if (random() % 2 == 0) {
      map.find_or_add(key) = std::make_unique<int>(expected[key] = step);
    } else {
      ASSERT_EQ(map.take(key) != nullptr, expected.erase(key) == 1);
    }
    ASSERT_EQ(map.size(), expected.size());
  }
}

}  // namespace
}  // namespace iopro::test
