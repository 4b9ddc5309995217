#include "profiler-core/link/charges/owner_set.h"

#include <bit>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

namespace iopro::link {
namespace {

// A set is compacted when it reaches this size, and sampled if more than half is left.
constexpr std::size_t kMaxOwners = 16384;

constexpr auto kOwnerKey = [](const Charge& charge) {
  // Without a call, only the thread and the file tell two charges apart.
  const bool call = charge.call != CallId::none;
  return std::tuple(charge.call, charge.actor, call ? FileId::none : charge.target.file,
                    call ? Via::direct : charge.via);
};

// Sorts charges stably and in linear time, by one key after another. Only their indexes move until
// the last key has been applied.
class CountingSort {
 public:
  explicit CountingSort(std::vector<Charge>& charges) : charges_(charges), slots_(charges.size()) {}

  // `slot_of` must give numbers below `slots`.
  template <typename KeyOf, typename SlotOf>
  void by(std::size_t slots, KeyOf key_of, SlotOf slot_of) {
    auto key = key_of(charges_.front());
    const auto differs = [&](const Charge& charge) { return key_of(charge) != key; };
    if (std::ranges::none_of(charges_, differs)) return;
    std::vector<std::uint32_t> places(slots + 1);
    std::uint32_t slot = slot_of(key);
    for (std::size_t at = 0; at < charges_.size(); ++at) {
      if (differs(charges_[at])) slot = slot_of(key = key_of(charges_[at]));
      ++places[(slots_[at] = slot) + 1];
    }
    std::partial_sum(places.begin(), places.end(), places.begin());
    std::vector<std::uint32_t> order(charges_.size());
    for (std::uint32_t at = 0; at < order.size(); ++at) {
      const std::uint32_t index = order_.empty() ? at : order_[at];
      order[places[slots_[index]]++] = index;
    }
    order_ = std::move(order);
  }

  void apply() {
    if (order_.empty()) return;
    const std::vector<Charge> unsorted = charges_;
    std::ranges::transform(order_, charges_.begin(),
                           [&](std::uint32_t at) { return unsorted[at]; });
  }

 private:
  std::vector<Charge>& charges_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> order_;  // empty while it is unchanged
};

// Stable, and quick for a few charges that are nearly in order.
void sort_by_insertion(std::vector<Charge>& charges) {
  for (auto at = charges.begin(); at != charges.end(); ++at) {
    const Charge moved = *at;
    auto hole = at;
    for (; hole != charges.begin() && kOwnerKey(moved) < kOwnerKey(hole[-1]); --hole)
      *hole = hole[-1];
    *hole = moved;
  }
}

// Calls that share something were mostly made close together, so that their IDs take one pass of a
// counting sort. Others take a pass for each byte.
void sort_by_call(std::vector<Charge>& charges) {
  constexpr std::int64_t kSparsest = 16;
  const auto [first, last] = std::ranges::minmax(charges | std::views::transform(&Charge::call));
  const std::int64_t span = raw(last) - raw(first);
  const std::int64_t radix = span < kSparsest * std::ssize(charges) ? span + 1 : 256;
  const int bits = std::max<int>(std::bit_width(static_cast<std::uint64_t>(radix - 1)), 1);
  CountingSort sort(charges);
  for (int shift = 0; span >> shift != 0; shift += bits) {
    const auto digit_of = [=, base = raw(first)](const Charge& charge) {
      return (raw(charge.call) - base) >> shift & ((std::int64_t{1} << bits) - 1);
    };
    sort.by(radix, digit_of, std::identity{});
  }
  sort.apply();
}

// Puts each thread's calls together, and within them each file's. Threads and files are ordered by
// a hash, because programs that take turns could otherwise fall into step with the sampling. Two
// that hash to the same slot stay mixed.
void group_by_thread_and_file(std::vector<Charge>& charges) {
  constexpr std::size_t kFewestSlots = 256;
  if (charges.empty()) return;
  const std::size_t slots = std::max(std::bit_ceil(charges.size()), kFewestSlots);
  const auto slot_of = [=](auto id) { return stable_hash(raw(id)) & (slots - 1); };
  CountingSort sort(charges);
  sort.by(
      slots, [](const Charge& charge) { return charge.target.file; }, slot_of);
  sort.by(
      slots, [](const Charge& charge) { return charge.actor; }, slot_of);
  sort.apply();
}

void keep_every_nth(std::vector<Charge>& charges, std::size_t stride) {
  if (charges.empty()) return;
  std::size_t kept = 0;
  for (std::size_t i = stable_hash(raw(charges.front().call)) % stride; i < charges.size();
       i += stride) {
    charges[kept++] = charges[i];
  }
  charges.resize(kept);
}

}  // namespace

void keep_distinct(std::vector<Charge>& charges) {
  constexpr std::size_t kFew = 32;
  // Mostly, each call comes once and in order already.
  const auto out_of_order = [](const Charge& a, const Charge& b) { return a.call >= b.call; };
  if (std::ranges::adjacent_find(charges, out_of_order) == charges.end()) return;
  const auto sorted = [&] { return std::ranges::is_sorted(charges, {}, kOwnerKey); };
  if (charges.size() <= kFew) {
    sort_by_insertion(charges);
  } else if (!sorted()) {
    sort_by_call(charges);
    if (!sorted()) std::ranges::stable_sort(charges, {}, kOwnerKey);
  }
  const auto repeats = std::ranges::unique(charges, {}, kOwnerKey);
  charges.erase(repeats.begin(), repeats.end());
}

std::size_t stable_hash(std::uint64_t number) {
  // The last step of SplitMix64. Abseil's hash would differ from one run to the next.
  number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
  number = (number ^ number >> 27) * 0x94d049bb133111eb;
  return number ^ number >> 31;
}

void OwnerSet::add(const Charge& charge) {
  constexpr std::size_t kFirstRoom = 8;
  if (charges_.capacity() == 0) charges_.reserve(kFirstRoom);
  charges_.push_back(charge);
  if (charges_.size() < kMaxOwners) return;
  compact();
  if (charges_.size() > kMaxOwners / 2) widen_stride(2 * stride_);
}

void OwnerSet::widen_stride(std::uint32_t stride) {
  group_by_thread_and_file(charges_);
  keep_every_nth(charges_, stride / std::exchange(stride_, stride));
  compacted_ = charges_.size();
}

// Removes repeats. The charges that were added since the last time each stand for `weight` calls,
// and are first sampled down to the stride of the others.
void OwnerSet::compact(std::uint32_t weight) {
  if (compacted_ == charges_.size()) return;
  if (stride_ > weight) {
    std::vector<Charge> added(charges_.begin() + compacted_, charges_.end());
    keep_distinct(added);
    group_by_thread_and_file(added);
    keep_every_nth(added, stride_ / weight);
    charges_.resize(compacted_);
    charges_.insert(charges_.end(), added.begin(), added.end());
  }
  keep_distinct(charges_);
  compacted_ = charges_.size();
  grouped_ = false;
}

void OwnerSet::add(const Owners& owners) {
  if (owners.identity == last_identity_ && !charges_.empty()) return;
  last_identity_ = owners.identity;
  for (const Charge& charge : owners.charges) add(charge);
}

void OwnerSet::add(const OwnerSet& others) {
  // An empty set takes over the order of a compacted one, so it need not sort it again.
  if (charges_.empty() && stride_ == 1 && others.stride_ == 1 &&
      others.compacted_ == others.charges_.size()) {
    charges_ = others.charges_;
    compacted_ = others.compacted_;
    grouped_ = others.grouped_;
    return;
  }
  if (charges_.empty()) charges_.reserve(others.charges_.size());
  auto sampled = std::span(others.charges_).first(others.stride_ > 1 ? others.compacted_ : 0);
  if (!sampled.empty()) {
    compact();
    if (stride_ < others.stride_) widen_stride(others.stride_);
    charges_.insert(charges_.end(), sampled.begin(), sampled.end());
    compact(others.stride_);
    if (charges_.size() > kMaxOwners / 2) widen_stride(2 * stride_);
  }
  for (const Charge& charge : std::span(others.charges_).subspan(sampled.size())) add(charge);
}

std::span<const Charge> OwnerSet::compacted() {
  compact();
  return charges_;
}

std::span<const Charge> OwnerSet::for_sampling(std::size_t sample_size) {
  compact();
  if (charges_.size() > sample_size && !std::exchange(grouped_, true))
    group_by_thread_and_file(charges_);
  return charges_;
}

std::span<const Charge> OwnerSet::distinct() {
  // With fewer owners, the remainder of a block is under 1% of a share, so order does not matter.
  constexpr std::size_t kFew = 40;
  return for_sampling(kFew);
}

}  // namespace iopro::link
