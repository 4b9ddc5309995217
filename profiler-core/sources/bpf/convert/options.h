// What the converter must know besides the raw records, and how those are handed around.
#pragma once

#include <linux/iopro.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/filter/filter.h"
#include "profiler-core/model/units.h"
#include "profiler-core/sources/bpf/programs/records.h"

namespace iopro::bpf {

// A kernel object's address. It must never reach the log.
using Address = std::uint64_t;
// major << 20 | minor, as in the log.
using DeviceNumber = std::uint32_t;

struct DeviceDescription {
  DeviceNumber number = 0;
  DeviceNumber disk = 0;
  std::uint64_t start_sector = 0;
  std::uint64_t sectors = 0;
  std::string name;
  bool has_requests = false;
};

// What sysfs tells of a disk.
struct DiskFacts {
  std::vector<DeviceDescription> lower;  // the devices that it lies on, each after its own disk
  bool stacked = false;
  bool is_loop = false;
  bool is_pool = false;
  std::optional<iopro_driver> driver;
};

struct ConverterOptions {
  std::uint32_t layers_off = 0;  // a bit for each iopro_layer
  std::uint32_t recorder_pid = 0;
  std::uint32_t polled_mask = 0;  // REQ_POLLED
  std::uint32_t page_size = 4096;
  Nanos trigger = 0;
  Filter trigger_filter;
  std::vector<std::uint32_t> trigger_types;  // those that the filter names, in ascending order
  // Whether the hooks of these are attached.
  bool sees_ext4 = true;
  bool sees_xfs = true;
  bool sees_btrfs = true;
  bool sees_nvme = true;
  // The calls that a RAW_PATH_CALL_END will end, by iopro_call_type.
  std::vector<std::uint32_t> path_calls;
  std::function<DiskFacts(const std::string& name)> disk_facts = [](const std::string&) {
    return DiskFacts{};
  };
  // Of a cgroup that no recorded thread need be in. Empty if it is not known.
  std::function<std::string(std::uint64_t id)> cgroup_path = [](std::uint64_t) { return ""; };
  // False for a disk of which only some partitions are recorded.
  std::function<bool(DeviceNumber)> records_whole_disk = [](DeviceNumber) { return true; };

  bool logs(iopro_layer layer) const { return (layers_off >> layer & 1) == 0; }
};

}  // namespace iopro::bpf
