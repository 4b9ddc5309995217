// The spread of each disk's latency, size, queue depth and LBA.
#include <fmt/format.h>

#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

struct Bucket {
  std::int64_t from = 0;
  std::int64_t below = 0;
  CountsByType counts;
};

void add_powers(std::vector<Bucket>& buckets, const Histogram& values, IoType type) {
  const std::vector<std::int64_t> counts = values.by_power_of_two();
  buckets.resize(std::max(buckets.size(), counts.size()));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    buckets[i].below = std::int64_t{1} << std::min<std::size_t>(i, 62);
    buckets[i].from = buckets[i].below / 2;
    buckets[i].counts += CountsByType::of(type, counts[i]);
  }
}

std::vector<Bucket> buckets_of(const WideningBins<CountsByType>& bins, std::size_t most) {
  auto [from, step, cells] = bins.rows(static_cast<std::int64_t>(most));
  std::vector<Bucket> buckets;
  for (const CountsByType& counts : cells) {
    buckets.push_back({from, from + step, counts});
    from += step;
  }
  return buckets;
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
        all_(page.table(key + "_histogram", "", columns())) {
    all_.for_people = false;
  }

  void add(const Value& device, std::span<const Bucket> buckets) {
    while (!buckets.empty() && buckets.front().counts.all() == 0) buckets = buckets.subspan(1);
    std::int64_t longest = 0;
    for (const Bucket& bucket : buckets) longest = std::max(longest, bucket.counts.all());
    auto& table =
        page_.table("", fmt::format("{}: requests by {}", device.text(), heading_), columns());
    for (const auto& [from, below, counts] : buckets) {
      const std::vector<Value> row{device,
                                   show_(from),
                                   show_(below),
                                   Value::count(counts.all()),
                                   Value::count(counts.reads),
                                   Value::count(counts.writes),
                                   Value::count(counts.others),
                                   Value::bar(counts.all(), longest, 22)};
      table.add(row);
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
  Page::Table& all_;
};

}  // namespace

void write_histograms(Page& page, const Findings& found, ActivityByLba& by_lba) {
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
    lba.add(device, buckets_of(by_lba.disks[DeviceId{id}], found.top));
  }
}

}  // namespace iopro::report
