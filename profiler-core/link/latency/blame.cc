#include "profiler-core/link/latency/blame.h"

#include <absl/container/inlined_vector.h>

#include "profiler-core/link/charges/owner_set.h"

namespace iopro::link {
namespace {

constexpr std::size_t kCulpritsWithFiles = 64;
constexpr std::size_t kCulpritsWithNames = 256;
constexpr std::size_t kLongestHistory = 32768;

// If the culprit changes more often than there are samples, evenly spaced samples stand for all.
// Long waits get more of them, because those are the ones that people look at one by one. In a
// crowd, each sample is likely to become a row of its own, so it takes a longer wait to earn one.
constexpr Nanos kFewestSamples = 8;
constexpr Nanos kMostSamples = 64;
constexpr Nanos kTimePerSample = 500'000;
constexpr Nanos kTimePerSampleInCrowd = 16'000'000;

bool is_crowd(std::span<const Share> shares) {
  std::size_t repeated = 0;
  for (auto share = shares.begin(); share != shares.end(); ++share)
    repeated += std::ranges::find(shares.begin(), share, share->culprit, &Share::culprit) != share;
  return repeated <= shares.size() / 4;
}

}  // namespace

bool Blame::add_if_room(const Culprit& culprit, Nanos time, std::size_t room) {
  for (Share& share : shares_) {
    if (share.culprit != culprit) continue;
    share.amount += time;
    return true;
  }
  if (shares_.size() >= room) return false;
  shares_.push_back({culprit, time});
  return true;
}

void Blame::add(const Culprit& culprit, Nanos time) {
  if (time <= 0) return;
  total_ += time;
  if (add_if_room(culprit, time, kCulpritsWithFiles)) return;
  Culprit without_file = culprit;
  without_file.target = {};
  if (add_if_room(without_file, time, kCulpritsWithNames)) return;
  add_if_room({.reason = culprit.reason}, time, shares_.size() + 1);
}

void Blame::add(const Blame& more) {
  if (shares_.empty()) {
    *this = more;
    return;
  }
  for (const auto& [culprit, time] : more.shares_) add(culprit, time);
}

void Blame::add_divided(Nanos time, std::span<const Share> weights) {
  divide(time, weights, [&](const Culprit& culprit, Nanos part) { add(culprit, part); });
}

void History::add(Nanos time, const Culprit& culprit, std::int64_t weight) {
  if (weight <= 0) return;
  if (entries_.size() == kLongestHistory) {
    forgotten_ = entries_[kLongestHistory / 2 - 1].total;
    entries_.erase(entries_.begin(), entries_.begin() + kLongestHistory / 2);
  }
  Entry entry{time, weight, culprit, 1};
  if (!entries_.empty()) {
    const Entry& last = entries_.back();
    entry.total += last.total;
    if (last.culprit == culprit) entry.run += std::min<std::uint32_t>(last.run, kLongestHistory);
  }
  entries_.push_back(entry);
}

// `from` is a total within the weight of the first entry.
void History::blame(Entries entries, std::int64_t from, Nanos time, Blame& to) {
  absl::InlinedVector<Share, kMostSamples> shares;
  Entries rest = entries;
  const auto take_runs = [&](Nanos most) {
    while (!rest.empty() && std::ssize(shares) < most) {
      const Entry& last = rest.back();
      rest = rest.first(rest.size() - std::min<std::size_t>(last.run, rest.size()));
      shares.push_back({last.culprit, last.total - (rest.empty() ? from : rest.back().total)});
    }
  };
  take_runs(kFewestSamples);
  const Nanos per_sample =
      !rest.empty() && is_crowd(shares) ? kTimePerSampleInCrowd : kTimePerSample;
  const Nanos samples = std::clamp(time / per_sample, kFewestSamples, kMostSamples);
  take_runs(samples);
  if (!rest.empty()) {
    shares.clear();
    const std::int64_t weight = entries.back().total - from;
    // Each sample lies at another place in its stretch, or a regular pattern could hide a culprit.
    constexpr std::int64_t kPlaces = 1024;
    rest = entries;
    for (Nanos sample = 0; sample < samples; ++sample) {
      const auto place =
          static_cast<std::int64_t>(stable_hash(stable_hash(from) + sample) % kPlaces);
      const std::int64_t at =
          from + scaled(weight - 1, sample * kPlaces + place, samples * kPlaces);
      rest = {std::ranges::upper_bound(rest, at, {}, &Entry::total), rest.end()};
      shares.push_back({rest.front().culprit, 1});
    }
  }
  to.add_divided(time, shares);
}

bool History::blame_between(Nanos after, Nanos until, Nanos time, Blame& to) const {
  if (entries_.empty() || entries_.back().time <= after) return false;
  const auto first = std::ranges::upper_bound(entries_, after, {}, &Entry::time);
  const auto end = std::ranges::upper_bound(first, entries_.end(), until, {}, &Entry::time);
  if (first == end) return false;
  blame({first, end}, first == entries_.begin() ? forgotten_ : std::prev(first)->total, time, to);
  return true;
}

void History::blame_since(std::int64_t from, Nanos time, Blame& to) const {
  const auto first = std::ranges::upper_bound(entries_, from, {}, &Entry::total);
  if (first != entries_.end()) blame({first, entries_.end()}, std::max(from, forgotten_), time, to);
}

}  // namespace iopro::link
