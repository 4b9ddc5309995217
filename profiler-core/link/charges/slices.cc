#include "profiler-core/link/charges/slices.h"

#include <bit>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

namespace iopro::link {
namespace {

constexpr std::size_t kMostSharers = 16384;

Bytes moved(Bytes file_offset, Bytes by) { return file_offset == kNone ? kNone : file_offset + by; }

constexpr auto kIdentity = [](const Charge& charge) {
  // Without a call, only the thread and the file tell two charges apart.
  const bool call = charge.call != CallId::none;
  return std::tuple(charge.call, charge.actor, call ? FileId::none : charge.target.file,
                    call ? Via::direct : charge.via);
};

// Stable, in linear time. `slot_of` gives numbers below `slots`.
template <typename SlotOf>
void counting_sort(std::vector<Charge>& charges, std::size_t slots, SlotOf slot_of) {
  std::vector<std::uint32_t> places(slots + 1);
  for (const Charge& charge : charges) ++places[slot_of(charge) + 1];
  if (places[slot_of(charges.front()) + 1] == charges.size()) return;
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const Charge& charge : std::vector(charges)) charges[places[slot_of(charge)]++] = charge;
}

// The calls that share something were mostly made at about one time, and then can be counted.
void sort_by_call_if_dense(std::vector<Charge>& charges) {
  constexpr std::int64_t kSparsest = 16;
  const auto [first, last] = std::ranges::minmax(charges | std::views::transform(&Charge::call));
  const std::int64_t span = raw(last) - raw(first) + 1;
  if (span > kSparsest * std::ssize(charges)) return;
  counting_sort(charges, span,
                [base = raw(first)](const Charge& charge) { return raw(charge.call) - base; });
}

// Puts each thread's calls together, and among them each file's, so that any even sample is fair to
// both. Threads and files come in no order, or programs that take turns could fall into step with
// it. Two that get one slot by chance stay mixed.
void group(std::vector<Charge>& charges) {
  constexpr std::size_t kFewestSlots = 256;
  if (charges.empty()) return;
  const std::size_t mask = std::max(std::bit_ceil(charges.size()), kFewestSlots) - 1;
  counting_sort(charges, mask + 1,
                [=](const Charge& charge) { return scrambled(raw(charge.target.file)) & mask; });
  counting_sort(charges, mask + 1,
                [=](const Charge& charge) { return scrambled(raw(charge.actor)) & mask; });
}

void thin_out(std::vector<Charge>& charges, std::size_t stride) {
  if (charges.empty()) return;
  std::size_t kept = 0;
  for (std::size_t i = scrambled(raw(charges.front().call)) % stride; i < charges.size();
       i += stride) {
    charges[kept++] = charges[i];
  }
  charges.resize(kept);
}

void set_ground(Charge& charge, const Ground& ground) {
  charge.io_class = ground.io_class;
  charge.detail = ground.detail;
  charge.commit = ground.commit;
  if (charge.via < Via::kernel) charge.via = ground.via;
}

void join_last_two(Pieces& pieces) {
  if (pieces.size() < 2) return;
  const Piece& last = pieces.back();
  Piece& before = pieces[pieces.size() - 2];
  if (before.charge == last.charge && before.overwritten == Overwritten::none &&
      last.overwritten == Overwritten::none &&
      moved(before.file_offset, before.bytes) == last.file_offset) {
    before.bytes += last.bytes;
    pieces.pop_back();
  }
}

// Built in place: the copy of a charge whose bytes have just been set would stall.
void append_share(Pieces& to, const Charge& owner, const Ground& ground, Bytes bytes,
                  Bytes file_offset) {
  Piece& piece = to.emplace_back();
  piece = {owner, bytes, file_offset};
  set_ground(piece.charge, ground);
  join_last_two(to);
}

}  // namespace

void append(Pieces& to, const Piece& piece) {
  to.push_back(piece);
  join_last_two(to);
}

void append_slice(Pieces& to, std::span<const Piece> from, Range range) {
  Bytes at = 0;
  Bytes found = 0;
  for (const Piece& piece : from) {
    if (at >= range.to) break;
    const Range part = Range{at, at + piece.bytes} & range;
    if (!part.empty()) {
      append(to, {piece.charge, part.size(), moved(piece.file_offset, part.from - at)});
      found += part.size();
    } else if (piece.bytes == 0 && at >= range.from) {
      to.push_back(piece);
    }
    at += piece.bytes;
  }
  if (found < range.size()) append(to, {.bytes = range.size() - found});
}

Bytes total(std::span<const Piece> pieces) {
  Bytes sum = 0;
  for (const Piece& piece : pieces) sum += piece.bytes;
  return sum;
}

Charge on_ground(Charge charge, const Ground& ground) {
  set_ground(charge, ground);
  return charge;
}

void append_shares(Pieces& to, std::span<const Charge> owners, const Ground& ground, Bytes bytes,
                   Bytes file_offset, std::size_t& turn) {
  if (owners.empty()) {
    append_share(to, {}, ground, bytes, file_offset);
    return;
  }
  const auto count = static_cast<Bytes>(owners.size());
  const Bytes even = bytes / count;
  const Bytes odd = bytes % count;
  // The odd bytes go to owners at even distances, so that each stretch of owners gets its part.
  Bytes owed = static_cast<Bytes>(turn++ % owners.size()) * odd % count;
  for (const Charge& owner : owners) {
    owed += odd;
    const bool gets_odd = owed >= count;
    if (gets_odd) owed -= count;
    const Bytes share = even + (gets_odd ? 1 : 0);
    // With nothing to share, as in a flush, each owner is linked. Otherwise only those who get
    // some.
    if (share == 0 && bytes > 0) continue;
    append_share(to, owner, ground, share, file_offset);
    file_offset = moved(file_offset, share);
  }
}

void keep_distinct(std::vector<Charge>& charges) {
  constexpr std::size_t kFew = 16;
  const auto sorted = [&] { return std::ranges::is_sorted(charges, {}, kIdentity); };
  if (!sorted()) {
    if (charges.size() > kFew) sort_by_call_if_dense(charges);
    if (!sorted()) std::ranges::stable_sort(charges, {}, kIdentity);
  }
  const auto repeats = std::ranges::unique(charges, {}, kIdentity);
  charges.erase(repeats.begin(), repeats.end());
}

std::size_t scrambled(std::uint64_t number) {
  // The last step of SplitMix64. Abseil's hash would differ from one run to the next.
  number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
  number = (number ^ number >> 27) * 0x94d049bb133111eb;
  return number ^ number >> 31;
}

void Sharers::add(const Charge& charge) {
  constexpr std::size_t kFirstRoom = 8;
  if (charges_.capacity() == 0) charges_.reserve(kFirstRoom);
  charges_.push_back(charge);
  if (charges_.size() < kMostSharers) return;
  settle();
  if (charges_.size() > kMostSharers / 2) widen_stride(2 * stride_);
}

void Sharers::widen_stride(std::uint32_t stride) {
  group(charges_);
  thin_out(charges_, stride / std::exchange(stride_, stride));
  settled_ = charges_.size();
}

// Takes in the charges that were added since the last time, each for `weight` calls.
void Sharers::settle(std::uint32_t weight) {
  if (settled_ == charges_.size()) return;
  if (stride_ > weight) {
    std::vector<Charge> added(charges_.begin() + settled_, charges_.end());
    keep_distinct(added);
    group(added);
    thin_out(added, stride_ / weight);
    charges_.resize(settled_);
    charges_.insert(charges_.end(), added.begin(), added.end());
  }
  keep_distinct(charges_);
  settled_ = charges_.size();
  grouped_ = false;
}

void Sharers::add(const Owners& owners) {
  if (owners.source == last_source_ && !charges_.empty()) return;
  last_source_ = owners.source;
  for (const Charge& charge : owners.charges) add(charge);
}

void Sharers::add(const Sharers& others) {
  if (charges_.empty()) charges_.reserve(others.charges_.size());
  auto sampled = std::span(others.charges_).first(others.stride_ > 1 ? others.settled_ : 0);
  if (!sampled.empty()) {
    settle();
    if (stride_ < others.stride_) widen_stride(others.stride_);
    charges_.insert(charges_.end(), sampled.begin(), sampled.end());
    settle(others.stride_);
    if (charges_.size() > kMostSharers / 2) widen_stride(2 * stride_);
  }
  for (const Charge& charge : std::span(others.charges_).subspan(sampled.size())) add(charge);
}

void Sharers::append_links(Pieces& to, const Ground& ground, Role role) {
  settle();
  for (Charge charge : charges_) {
    charge.bystander = role == Role::bystanders;
    append_share(to, charge, ground, 0, kNone);
  }
}

std::span<const Charge> Sharers::in_fair_order(std::size_t if_more_than) {
  settle();
  if (charges_.size() > if_more_than && !std::exchange(grouped_, true)) group(charges_);
  return charges_;
}

std::span<const Charge> Sharers::distinct() {
  // Among fewer, a block's odd bytes are under 1% of each share.
  constexpr std::size_t kFew = 40;
  return in_fair_order(kFew);
}

}  // namespace iopro::link
