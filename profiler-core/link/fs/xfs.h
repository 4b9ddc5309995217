// The policy of XFS. A push of the log copies a checkpoint's changes into log buffers (iclogs),
// which are written later and by any thread. One buffer may hold parts of several checkpoints.
#pragma once

#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/policy.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class Xfs final : public FileSystemPolicy {
 public:
  Xfs(Context& context, Attribution& attribution, Commits& commits)
      : context_(context), attribution_(attribution), commits_(commits) {}

  bool begin_work(Thread& thread, Work& work) override;
  bool handle_item(Thread& thread, const ItemEvent& event) override;
  bool write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) override;
  void clear() override { buffers_.clear(); }
  void keep(IdsInUse& ids) const override;

 private:
  // Bytes in a log buffer. They are the checkpoint's, or else the writer's own, as at an unmount.
  struct Record {
    std::optional<Sequence> checkpoint;
    Charge writer;
    Bytes bytes = 0;
  };

  void fill_buffer(Thread& thread, const ItemKey& buffer, Bytes bytes);
  void write_buffer(const ItemKey& buffer, Bytes size, LiveBio& bio);

  Context& context_;
  Attribution& attribution_;
  Commits& commits_;
  absl::flat_hash_map<std::pair<DeviceKey, std::uint64_t>, std::vector<Record>> buffers_;
};

}  // namespace iopro::link
