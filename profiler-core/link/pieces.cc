#include "profiler-core/link/pieces.h"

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

}  // namespace

void append(Pieces& to, const Piece& piece) {
  if (!to.empty() && piece.overwritten == Overwritten::none) {
    Piece& last = to.back();
    if (last.overwritten == Overwritten::none && last.charge == piece.charge &&
        moved(last.file_offset, last.bytes) == piece.file_offset) {
      last.bytes += piece.bytes;
      return;
    }
  }
  to.push_back(piece);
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
  charge.io_class = ground.io_class;
  charge.detail = ground.detail;
  charge.commit = ground.commit;
  if (charge.via < Via::kernel) charge.via = ground.via;
  return charge;
}

void append_shares(Pieces& to, std::span<const Charge> owners, const Ground& ground, Bytes bytes,
                   Bytes file_offset, std::size_t& turn) {
  if (owners.empty()) {
    append(to, {on_ground({}, ground), bytes, file_offset});
    return;
  }
  const auto count = static_cast<Bytes>(owners.size());
  const Bytes odd = bytes % count;
  // With nothing to share, as in a flush, each owner is linked. Otherwise only those who get some.
  const Bytes served = bytes == 0 ? count : std::min(count, bytes);
  for (Bytes i = 0; i < served; ++i) {
    const Bytes share = bytes / count + (i < odd ? 1 : 0);
    append(to, {on_ground(owners[(turn + i) % owners.size()], ground), share, file_offset});
    file_offset = moved(file_offset, share);
  }
  turn += odd;
}

void keep_distinct(std::vector<Charge>& charges) {
  if (!std::ranges::is_sorted(charges, {}, kIdentity))
    std::ranges::stable_sort(charges, {}, kIdentity);
  const auto repeats = std::ranges::unique(charges, {}, kIdentity);
  charges.erase(repeats.begin(), repeats.end());
}

void Sharers::add(const Charge& charge) {
  if (offered_++ % stride_ != 0) return;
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

std::span<const Charge> Sharers::distinct() {
  if (std::exchange(offered_when_distinct_, offered_) != offered_) keep_distinct(charges_);
  return charges_;
}

}  // namespace iopro::link
