#include "profiler-core/link/objects/devices.h"

#include <fmt/core.h>

namespace iopro::link {
namespace {

constexpr unsigned kMinorBits = 20;
std::uint32_t major_of(DeviceKey number) { return raw(number) >> kMinorBits; }
std::uint32_t minor_of(DeviceKey number) { return raw(number) & ((1U << kMinorBits) - 1); }
std::string numeric_name(DeviceKey number) {
  return fmt::format("{}:{}", major_of(number), minor_of(number));
}

}  // namespace

DeviceId Devices::add(DeviceKey number, std::string name) {
  auto& devices = context_.catalog.devices;
  const DeviceId id =
      devices.add({.name = std::move(name), .major = major_of(number), .minor = minor_of(number)});
  devices[id].disk = id;
  last_number_ = number;
  return last_ = known_[number] = id;
}

DeviceId Devices::look_up(DeviceKey number) {
  if (number == DeviceKey::none) return DeviceId::none;
  const auto found = known_.find(number);
  if (found == known_.end()) return add(number, numeric_name(number));
  last_number_ = number;
  return last_ = found->second;
}

void Devices::announce(const Event& event) {
  const auto announced = event.as<iopro_device>();
  const std::string_view name = event.tail<iopro_device>();
  const DeviceKey number{announced.device};
  if (number == DeviceKey::none) return;
  auto& devices = context_.catalog.devices;
  DeviceId id = (*this)[number];
  if (devices[id].name == numeric_name(number)) {
    devices[id].name = name;
  } else if (devices[id].name != name) {
    // The kernel has given the number to another device.
    id = add(number, std::string(name));
  }
  const DeviceId disk = announced.disk == 0 ? id : (*this)[DeviceKey{announced.disk}];
  Device& device = devices[id];
  device.disk = disk;
  device.start = bounded_sector(announced.start_sector);
  device.size = announced.sectors == 0 ? kNone : bounded_sector(announced.sectors) - Sector{0};
  device.has_requests = (event.arg & IOPRO_DEVICE_REQUESTS) != 0;
  device.is_pool = (event.arg & IOPRO_DEVICE_POOL) != 0;
  device.leaf = disk == id && (event.arg & IOPRO_DEVICE_STACKED) == 0 && device.lower.empty();
}

void Devices::stack(DeviceId upper, DeviceId lower) {
  if (upper == DeviceId::none || lower == DeviceId::none || upper == disk_of(lower)) return;
  Device& device = context_.catalog.devices[upper];
  device.leaf = false;
  if (std::ranges::find(device.lower, lower) == device.lower.end()) device.lower.push_back(lower);
}

}  // namespace iopro::link
