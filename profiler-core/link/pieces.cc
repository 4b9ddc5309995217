#include "profiler-core/link/pieces.h"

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

// The calls that share something were mostly made at about one time, and then can be counted.
void sort_by_call_if_dense(std::vector<Charge>& charges) {
  constexpr std::int64_t kSparsest = 16;
  const auto [first, last] = std::ranges::minmax(charges | std::views::transform(&Charge::call));
  const std::int64_t span = raw(last) - raw(first) + 1;
  if (span > kSparsest * std::ssize(charges)) return;
  std::vector<std::uint32_t> places(span + 1);
  const auto slot = [base = raw(first)](const Charge& charge) { return raw(charge.call) - base; };
  for (const Charge& charge : charges) ++places[slot(charge) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const Charge& charge : std::vector(charges)) charges[places[slot(charge)]++] = charge;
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
  const Bytes odd = bytes % count;
  // With nothing to share, as in a flush, each owner is linked. Otherwise only those who get some.
  const Bytes served = bytes == 0 ? count : std::min(count, bytes);
  const Bytes even = bytes / count;
  std::size_t owner = turn % owners.size();
  for (Bytes i = 0; i < served; ++i) {
    const Bytes share = even + (i < odd ? 1 : 0);
    append_share(to, owners[owner], ground, share, file_offset);
    if (++owner == owners.size()) owner = 0;
    file_offset = moved(file_offset, share);
  }
  turn += odd;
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

void Sharers::add(const Charge& charge) {
  constexpr std::size_t kFirstRoom = 8;
  if ((offered_++ & (stride_ - 1)) != 0) return;
  if (charges_.capacity() == 0) charges_.reserve(kFirstRoom);
  charges_.push_back(charge);
  if (charges_.size() < kMostSharers) return;
  keep_distinct(charges_);
  if (charges_.size() <= kMostSharers / 2) return;
  const std::size_t kept = charges_.size() / 2;
  for (std::size_t i = 0; i < kept; ++i) charges_[i] = charges_[2 * i];
  charges_.resize(kept);
  stride_ *= 2;
}

void Sharers::add(const Owners& owners) {
  if (owners.source == last_source_ && !charges_.empty()) return;
  last_source_ = owners.source;
  for (const Charge& charge : owners.charges) add(charge);
}

void Sharers::add(const Sharers& others) {
  if (charges_.empty()) charges_.reserve(others.charges_.size());
  for (const Charge& charge : others.charges_) add(charge);
}

void Sharers::append_links(Pieces& to, const Ground& ground) {
  for (const Charge& charge : distinct()) append_share(to, charge, ground, 0, kNone);
}

std::span<const Charge> Sharers::distinct() {
  if (std::exchange(offered_when_distinct_, offered_) != offered_) keep_distinct(charges_);
  return charges_;
}

}  // namespace iopro::link
