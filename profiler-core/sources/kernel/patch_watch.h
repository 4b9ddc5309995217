// Watches through the kernel patches' /dev/iopro-live, which needs no setting and no clean-up.
#pragma once

#include <set>

#include "profiler-core/sources/control/watch.h"
#include "profiler-core/sources/kernel/control_files.h"

namespace iopro {

class PatchWatch final : public Watch {
 public:
  PatchWatch(const ControlFiles& files, const std::vector<std::string>& devices);

  Descriptor log() override { return duplicate(log_.get()); }
  std::string log_name() const override { return ControlFiles::kLiveLogName; }
  void stop() noexcept override;
  bool announce_again() override;
  std::unique_ptr<Sink> make_device_filter(Sink& sink) const override;
  std::vector<std::string> notes() const override { return notes_; }

 private:
  ControlFiles files_;
  std::set<std::uint32_t> covered_devices_;  // empty for all
  Descriptor log_;
  std::vector<std::string> notes_;
};

}  // namespace iopro
