// The kernel's device numbers, as entries of the catalog.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/base/context.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

class Devices {
 public:
  explicit Devices(Context& context) : context_(context) {}

  void announce(const Event& event);
  void stack(DeviceId upper, DeviceId lower);
  // A number that was never announced is named "major:minor".
  DeviceId operator[](Key number) { return number == last_number_ ? last_ : look_up(number); }
  DeviceId disk_of(DeviceId volume) const { return context_.catalog.devices[volume].disk; }

 private:
  DeviceId look_up(Key number);
  DeviceId add(Key number, std::string name);

  Context& context_;
  absl::flat_hash_map<Key, DeviceId> known_;
  Key last_number_ = 0;
  DeviceId last_{};
};

}  // namespace iopro::link
