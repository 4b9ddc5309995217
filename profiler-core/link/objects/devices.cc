#include "profiler-core/link/objects/devices.h"

#include <fmt/core.h>

namespace iopro::link {
namespace {

constexpr unsigned kMinorBits = 20;
std::uint32_t major_of(Key number) { return number >> kMinorBits; }
std::uint32_t minor_of(Key number) { return number & ((1U << kMinorBits) - 1); }
std::string numeric_name(Key number) {
  return fmt::format("{}:{}", major_of(number), minor_of(number));
}

}  // namespace

DeviceId Devices::add(Key number, std::string name) {
  auto& devices = context_.catalog.devices;
  const DeviceId id =
      devices.add({.name = std::move(name), .major = major_of(number), .minor = minor_of(number)});
  devices[id].disk = id;
  last_number_ = number;
  return last_ = known_[number] = id;
}

DeviceId Devices::look_up(Key number) {
  if (number == 0) return DeviceId::none;
  const auto found = known_.find(number);
  if (found == known_.end()) return add(number, numeric_name(number));
  last_number_ = number;
  return last_ = found->second;
}

void Devices::announce(const Event& event) {
  const auto facts = event.as<iopro_device>();
  const std::string_view name = event.tail<iopro_device>();
  if (facts.device == 0) return;
  auto& devices = context_.catalog.devices;
  DeviceId id = (*this)[facts.device];
  if (devices[id].name == numeric_name(facts.device)) {
    devices[id].name = name;
  } else if (devices[id].name != name) {
    id = add(facts.device, std::string(name));
  }
  const DeviceId disk = facts.disk == 0 ? id : (*this)[facts.disk];
  Device& device = devices[id];
  device.disk = disk;
  device.start = bounded_sector(facts.start_sector);
  device.size = facts.sectors == 0 ? kNone : bounded_sector(facts.sectors) - Sector{0};
  device.has_requests = (event.arg & IOPRO_DEVICE_REQUESTS) != 0;
  device.leaf = disk == id && (event.arg & IOPRO_DEVICE_STACKED) == 0 && device.lower.empty();
}

void Devices::stack(DeviceId upper, DeviceId lower) {
  if (upper == DeviceId::none || lower == DeviceId::none || upper == disk_of(lower)) return;
  Device& device = context_.catalog.devices[upper];
  device.leaf = false;
  if (std::ranges::find(device.lower, lower) == device.lower.end()) device.lower.push_back(lower);
}

}  // namespace iopro::link
