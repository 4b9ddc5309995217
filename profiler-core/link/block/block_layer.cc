#include "profiler-core/link/block/block_layer.h"

namespace iopro::link {

std::optional<WaitChannel> BlockLayer::channel_of(const WaitEvent& wait) {
  switch (wait.kind) {
    case WaitKind::buffer:
      return WaitChannel::volume(devices_[wait.device], wait.range);
    case WaitKind::flusher:
      return WaitChannel::flusher(devices_[wait.device]);
    case WaitKind::bio:
      if (const BioRef bio = bios.find(wait.bio); bio && bio->submitted())
        return WaitChannel::bio(bio->row.id);
      return std::nullopt;
    case WaitKind::request:
      if (const LiveRequest* request = requests.find(wait.request))
        return WaitChannel::request(request->row.id);
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

void BlockLayer::link(const BioLinkEvent& event) {
  using Kind = BioLinkEvent::Kind;
  if (event.kind == Kind::stripe || event.kind == Kind::stripe_missing) return stripes.link(event);
  bios.link(event);
}

void BlockLayer::stack(DeviceKey upper, DeviceKey lower) {
  const DeviceId above = devices_[upper];
  const DeviceId below = devices_[lower];
  devices_.stack(above, below);
  // A loop device shares its volume with a file system, and Btrfs is one.
  const Device& device = context_.catalog.devices[above];
  if (device.has_requests || device.major == 0) return;
  DeviceId& holder = holders_.try_emplace(below, above).first->second;
  if (holder != above) holder = DeviceId::none;
}

DeviceId BlockLayer::holder_of(DeviceId volume) const {
  const auto found = holders_.find(volume);
  return found == holders_.end() ? DeviceId::none : found->second;
}

void BlockLayer::write_action(char action, ActorId actor, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = context_.now;
  row.cpu = context_.cpu;
  row.actor = actor;
  row.action = action;
  context_.sink.block_action(row);
}

void BlockLayer::write_sleep(ActorId actor, const Extent& bio) {
  write_action('S', actor, {.extent = bio});
}

void BlockLayer::write_unplug(ActorId actor, DeviceId disk, std::uint32_t count, bool on_schedule) {
  if (!context_.wants_block_actions()) return;
  write_action(on_schedule ? 'T' : 'U', actor, {.extent = {.device = disk}, .value = count});
}

}  // namespace iopro::link
