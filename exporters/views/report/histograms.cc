// The spread of each disk's latency, size, queue depth and LBA.
#include <fmt/format.h>

#include <map>

#include "exporters/views/report/bins.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

struct Counts {
  std::int64_t reads = 0;
  std::int64_t writes = 0;
  std::int64_t others = 0;

  std::int64_t all() const { return reads + writes + others; }
  std::int64_t& of(IoType type) {
    if (type == IoType::read) return reads;
    return type == IoType::write ? writes : others;
  }
  Counts& operator+=(const Counts& more) {
    reads += more.reads;
    writes += more.writes;
    others += more.others;
    return *this;
  }
};

struct Bucket {
  std::int64_t from = 0;
  std::int64_t below = 0;
  Counts counts;
};

void add_powers(std::vector<Bucket>& buckets, const Histogram& values, IoType type) {
  const std::vector<std::int64_t> counts = values.by_power_of_two();
  buckets.resize(std::max(buckets.size(), counts.size()));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    buckets[i].below = std::int64_t{1} << std::min<std::size_t>(i, 62);
    buckets[i].from = buckets[i].below / 2;
    buckets[i].counts.of(type) += counts[i];
  }
}

// People get a table for each disk, and scripts one for all.
class Chart {
 public:
  using Show = Value (*)(std::int64_t);

  Chart(Page& page, const std::string& key, std::string heading, Show show, bool by_type = true)
      : page_(page),
        heading_(std::move(heading)),
        show_(show),
        by_type_(by_type),
        all_(page.grid(key + "_histogram", "", columns())) {
    all_.hide();
  }

  void add(const Value& device, std::span<const Bucket> buckets) {
    while (!buckets.empty() && buckets.front().counts.all() == 0) buckets = buckets.subspan(1);
    std::int64_t longest = 0;
    for (const Bucket& bucket : buckets) longest = std::max(longest, bucket.counts.all());
    auto& grid =
        page_.grid("", fmt::format("{}: requests by {}", device.text, heading_), columns());
    for (const auto& [from, below, counts] : buckets) {
      const std::vector<Value> row{device,
                                   show_(from),
                                   show_(below),
                                   Value::count(counts.all()),
                                   Value::count(counts.reads),
                                   Value::count(counts.writes),
                                   Value::count(counts.others),
                                   Value::bar(counts.all(), longest, 22)};
      grid.add(row);
      all_.add(row);
    }
  }

 private:
  std::vector<Page::Column> columns() const {
    const auto split = [&](const char* word) {
      return by_type_ ? Page::Column{word, word} : Page::Column{};
    };
    return {{"device", ""},     {"from", "from"},
            {"below", "below"}, {"requests", by_type_ ? "" : "requests"},
            split("reads"),     split("writes"),
            split("others"),    {"", " ", Align::left}};
  }

  Page& page_;
  std::string heading_;
  Show show_;
  bool by_type_;
  Page::Grid& all_;
};

class Histograms : public GatheringPart<TransferSink> {
 public:
  void write(Page& page, const Findings& found) override {
    Chart latency(page, "latency", "latency", Value::time);
    Chart size(page, "size", "size", Value::size);
    Chart depth(page, "depth", "queue depth at their issue", Value::count, false);
    Chart lba(page, "lba", "LBA", Value::id);
    for (std::uint32_t id = 0; id < found.disks.disks.size(); ++id) {
      const DiskStats::Disk& disk = found.disks.disks[id];
      const Value device = found.device(DeviceId{id});
      std::vector<Bucket> times;
      std::vector<Bucket> sizes;
      std::vector<Bucket> depths;
      for (const IoType type : kIoTypes) {
        add_powers(times, disk.types[raw(type)].latency, type);
        if (type != IoType::flush) add_powers(sizes, disk.types[raw(type)].size, type);
      }
      add_powers(depths, disk.depth, IoType::other);
      latency.add(device, times);
      size.add(device, sizes);
      depth.add(device, depths);
      lba.add(device, places(DeviceId{id}, found.top));
    }
  }

 private:
  void transfer(const Transfer& row) override {
    const Extent& extent = row.extent;
    if (raw(extent.lba) >= 0) ++places_[extent.device].at(raw(extent.lba)).of(extent.type);
  }

  std::vector<Bucket> places(DeviceId device, std::size_t most) {
    auto [from, step, cells] = places_[device].rows(static_cast<std::int64_t>(most));
    std::vector<Bucket> buckets;
    for (const Counts& counts : cells) {
      buckets.push_back({from, from + step, counts});
      from += step;
    }
    return buckets;
  }

  std::map<DeviceId, Bins<Counts>> places_;
};

}  // namespace

std::unique_ptr<Part> make_histograms() { return std::make_unique<Histograms>(); }

}  // namespace iopro::report
