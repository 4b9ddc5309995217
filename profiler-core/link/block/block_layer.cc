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
