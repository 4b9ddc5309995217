// Keeps the catalog's block devices, and finds them by the kernel's device numbers.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/base/context.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

class Devices {
 public:
  explicit Devices(Context& context) : context_(context) {}

  void announce(const Event& event);
  // Records that `upper` passes its I/O on to `lower`, so that it is not a leaf.
  void stack(DeviceId upper, DeviceId lower);
  // A device that was never announced is added under the name "major:minor".
  DeviceId operator[](DeviceKey number) { return number == last_number_ ? last_ : look_up(number); }
  bool is_pool(DeviceKey number) { return context_.catalog.devices[(*this)[number]].is_pool; }
  DeviceId disk_of(DeviceId volume) const { return context_.catalog.devices[volume].disk; }

 private:
  [[gnu::noinline]] DeviceId look_up(DeviceKey number);
  DeviceId add(DeviceKey number, std::string name);

  Context& context_;
  absl::flat_hash_map<DeviceKey, DeviceId> known_;
  DeviceKey last_number_{};
  DeviceId last_{};
};

}  // namespace iopro::link
