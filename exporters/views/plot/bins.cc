#include "exporters/views/plot/bins.h"

#include <cmath>
#include <queue>
#include <utility>

#include "profiler-core/analysis/seeks.h"

namespace iopro::plot {
namespace {

constexpr double kSecond = 1e9;
constexpr std::size_t kMostMaps = 4;

double log_of(Nanos latency) {
  return std::log10(static_cast<double>(std::max<Nanos>(latency, 1)));
}

// The groups with most bytes, over all traces.
std::vector<std::string> choose_colours(const std::deque<Samples>& traces) {
  std::map<std::string_view, Bytes> totals;
  for (const Samples& trace : traces) {
    for (const Group& group : trace.groups) totals[group.label] += group.bytes;
  }
  std::vector<std::pair<std::string_view, Bytes>> ranked(totals.begin(), totals.end());
  // Reads and writes keep their colours from one picture to the next.
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::tuple(entry.first != "read", entry.first != "write", -entry.second);
  });
  std::vector<std::string> labels;
  for (std::size_t rank = 0; rank < std::min(ranked.size(), kColours); ++rank) {
    labels.emplace_back(ranked[rank].first);
  }
  if (ranked.size() > kColours) labels.back() = "the rest";
  return labels;
}

class Binner {
 public:
  Binner(Samples& samples, const Bins& bins, MapSize map_size) : bins_(bins), time_(bins.time) {
    const Curve zeros(time_.count);
    result_ = {.name = samples.name,
               .bytes = {bins.colours.size(), zeros},
               .requests = {bins.colours.size(), zeros},
               .seeks = zeros,
               .mean_depth = zeros,
               .mean_queued_depth = zeros,
               .peak_depth = zeros,
               .heat_from_queueing = TraceBins::Heat(zeros.size() * bins.latency.count),
               .heat_from_issue = TraceBins::Heat(zeros.size() * bins.latency.count),
               .layers = {kLayers, zeros},
               .layers_of_calls = samples.call_count != 0};
    timed_ = zeros;
    for (const Group& group : samples.groups) {
      const std::size_t rank = std::ranges::find(bins.colours, group.label) - bins.colours.begin();
      colours_.push_back(std::min(rank, kColours - 1));
    }
    add_maps(samples, map_size);
    samples.requests.drain([this](const RequestSample& sample) { add(sample); });
    samples.calls.drain([this](const CallSample& sample) { add(sample); });
  }

  TraceBins finish() {
    pass_time(std::numeric_limits<Nanos>::max());
    for (Curve& layer : result_.layers) {
      std::ranges::transform(layer, timed_, layer.begin(),
                             [](double sum, double count) { return count == 0 ? 0 : sum / count; });
    }
    return std::move(result_);
  }

 private:
  struct Disk {
    DiskHead head;
    DiskMap* map = nullptr;
  };

  void add_maps(const Samples& samples, MapSize size) {
    std::vector<std::pair<DeviceId, DiskUse>> busiest(samples.disks.begin(), samples.disks.end());
    if (!busiest.empty()) disks_.resize(raw(busiest.back().first) + 1);
    std::ranges::stable_sort(busiest, {}, [](const auto& entry) { return -entry.second.bytes; });
    busiest.resize(std::min(busiest.size(), kMostMaps));
    result_.maps.reserve(busiest.size());
    for (const auto& [id, use] : busiest) {
      const auto low = static_cast<double>(use.sectors.low);
      const double high = std::max(static_cast<double>(use.sectors.high), low * (1 + 1e-9) + 1);
      disks_[raw(id)].map = &result_.maps.emplace_back(
          DiskMap{use.name,
                  {time_.low, time_.high, size.columns},
                  {low, high, size.rows},
                  std::vector<DiskMap::Cell>(std::size_t{1} * size.columns * size.rows)});
    }
  }

  void add(const RequestSample& sample) {
    const int bin = time_.index(static_cast<double>(sample.time));
    const int end_bin = time_.index(static_cast<double>(std::max(sample.time, sample.end)));
    const std::uint8_t colour = colours_[sample.group];
    const double per_second = kSecond / time_.step();
    result_.requests[colour][end_bin] += per_second;
    if (sample.moves_data) result_.bytes[colour][end_bin] += sample.size * per_second;
    if (sample.lba != Sector::none) {
      Disk& disk = disks_[raw(sample.disk)];
      if (disk.head.move_to(sample.lba, sample.size).is_seek) result_.seeks[bin] += per_second;
      if (disk.map != nullptr) paint(*disk.map, sample, colour);
    }
    if (sample.queue_time < 0) return;

    const Nanos latency = sample.end - sample.time;
    const auto cell = [&](Nanos took) {
      return bins_.latency.index(log_of(took)) * time_.count + end_bin;
    };
    ++result_.heat_from_queueing[cell(sample.end - sample.queued())];
    ++result_.heat_from_issue[cell(latency)];
    for_each_bin(sample.queued(), sample.end,
                 [&](int each, double part) { result_.mean_queued_depth[each] += part; });
    pass_time(sample.time);
    in_flight_.push(sample.end);
    result_.peak_depth[bin] =
        std::max(result_.peak_depth[bin], static_cast<double>(in_flight_.size()));
    if (!result_.layers_of_calls) {
      result_.layers[raw(Layer::block)][bin] += sample.queue_time;
      result_.layers[raw(Layer::device)][bin] += static_cast<double>(latency);
      ++timed_[bin];
    }
  }

  void add(const CallSample& sample) {
    const int bin = time_.index(static_cast<double>(sample.time));
    for (int layer = 0; layer < kLayers; ++layer)
      result_.layers[layer][bin] += sample.layers[layer];
    ++timed_[bin];
  }

  static void paint(DiskMap& map, const RequestSample& sample, std::uint8_t colour) {
    const int column = map.time.index(static_cast<double>(sample.time));
    const int first = map.sectors.index(static_cast<double>(raw(sample.lba)));
    const int last = std::max(
        first, map.sectors.index(static_cast<double>(raw(sample.lba + sample.size)) - 0.5));
    const float share = static_cast<float>(sample.size) / static_cast<float>(last - first + 1);
    for (int row = first; row <= last; ++row) {
      DiskMap::Cell& cell = map.cells[row * map.time.count + column];
      cell.bytes += share;
      cell.lead += cell.colour == colour ? share : -share;
      if (cell.lead < 0) cell = {cell.bytes, -cell.lead, colour};
    }
  }

  // Visits each bin that the span touches, with the part of the bin that it covers.
  template <typename Visit>
  void for_each_bin(Nanos start, Nanos end, Visit visit) const {
    const auto from = static_cast<double>(start);
    const auto to = static_cast<double>(end);
    for (int bin = time_.index(from), last = time_.index(to); bin <= last; ++bin) {
      visit(bin,
            (std::min(to, time_.edge(bin + 1)) - std::max(from, time_.edge(bin))) / time_.step());
    }
  }

  // Adds up the depth until `time`, as requests end on the way.
  void pass_time(Nanos time) {
    while (!in_flight_.empty()) {
      const Nanos from = std::exchange(now_, std::min(time, in_flight_.top()));
      const auto depth = static_cast<double>(in_flight_.size());
      for_each_bin(from, now_, [&](int bin, double part) {
        result_.mean_depth[bin] += depth * part;
        result_.peak_depth[bin] = std::max(result_.peak_depth[bin], depth);
      });
      if (in_flight_.top() > time) break;
      in_flight_.pop();
    }
    now_ = time;
  }

  const Bins& bins_;
  Axis time_;
  TraceBins result_;
  Curve timed_;
  std::vector<std::uint8_t> colours_;
  std::vector<Disk> disks_;
  std::priority_queue<Nanos, std::vector<Nanos>, std::greater<>> in_flight_;
  Nanos now_ = 0;
};

}  // namespace

Bins make_bins(std::deque<Samples>& traces, MapSize map_size) {
  constexpr std::int64_t kFewestBins = 60;
  constexpr std::int64_t kMostBins = 200;
  constexpr int kLatencyBins = 40;
  constexpr Nanos kShortest = 1000;
  Range times;
  Range latencies;
  std::int64_t most = 0;
  for (const Samples& trace : traces) {
    times.cover(trace.times);
    latencies.cover(trace.latencies);
    most = std::max({most, trace.request_count, trace.call_count});
  }
  // The axis begins at 0, unless that would leave much of it empty.
  if (times.low < times.high / 4) times.low = 0;
  Bins bins{.time = {static_cast<double>(times.low),
                     static_cast<double>(std::max(times.high, times.low + kShortest)),
                     static_cast<int>(std::clamp(most / 10, kFewestBins, kMostBins))},
            .latency = {.count = 0},
            .colours = choose_colours(traces)};
  if (!latencies.empty()) {
    bins.latency = {std::floor(log_of(latencies.low)), std::floor(log_of(latencies.high)) + 1,
                    kLatencyBins};
  }
  for (Samples& trace : traces) bins.traces.push_back(Binner(trace, bins, map_size).finish());
  return bins;
}

}  // namespace iopro::plot
