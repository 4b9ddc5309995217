// The block layer as a whole: its bios and requests, and what a thread can wait for in it.
#pragma once

#include "profiler-core/link/block/mappings.h"
#include "profiler-core/link/block/requests.h"
#include "profiler-core/link/block/stripes.h"

namespace iopro::link {

class BlockLayer {
 public:
  BlockLayer(Context& context, Devices& devices, WaitQueues& wait_queues, CauseWriter& causes)
      : bios(context, devices, wait_queues, causes, codes),
        requests(context, devices, bios, wait_queues, causes),
        stripes(context, bios),
        mappings(bios),
        context_(context),
        devices_(devices) {}

  // Returns the channel of a wait for a buffer, the flusher, a bio or a request. Returns nothing
  // for other kinds, and for I/O that is not in flight.
  std::optional<WaitChannel> channel_of(const WaitEvent& wait);

  void link(const BioLinkEvent& event);
  // `lower` is a member of the stacked device `upper`.
  void stack(DeviceKey upper, DeviceKey lower);
  // The one device without a request queue that is stacked on `volume`, if there is just one.
  DeviceId holder_of(DeviceId volume) const;

  DeviceId volume(DeviceKey device) { return devices_[device]; }
  DeviceId disk_of(DeviceKey device) { return devices_.disk_of(devices_[device]); }

  // These write the actions that blktrace reports for a thread: it sleeps for lack of a tag for
  // `bio`, or it empties its plug.
  void write_sleep(ActorId actor, const Extent& bio);
  void write_unplug(ActorId actor, DeviceId disk, std::uint32_t count, bool on_schedule);

  IoCodes codes;
  Bios bios;
  Requests requests;
  Stripes stripes;
  Mappings mappings;

 private:
  void write_action(char action, ActorId actor, BlockAction row);

  Context& context_;
  Devices& devices_;
  absl::flat_hash_map<DeviceId, DeviceId> holders_;  // `none` for a volume that has several
};

}  // namespace iopro::link
