#include "profiler-core/sources/control/watch.h"

namespace iopro {
namespace {

class RecordingWatch final : public Watch {
 public:
  RecordingWatch(std::unique_ptr<Recorder> recorder, const std::vector<std::string>& devices)
      : recorder_(std::move(recorder)) {
    recorder_->configure({.devices = devices, .is_watch = true}, [] {});
    recorder_->start();
  }

  Descriptor log() override { return recorder_->log(); }
  std::string log_name() const override { return recorder_->log_name(); }
  void stop() noexcept override { recorder_->stop(); }
  bool announce_again() override { return recorder_->announce_again(); }
  void forget_idle(std::vector<std::uint32_t>&& kept_inodes) override {
    recorder_->forget_idle(std::move(kept_inodes));
  }

 private:
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace

std::unique_ptr<Watch> watch_by_recording(std::unique_ptr<Recorder> recorder,
                                          const std::vector<std::string>& devices) {
  return std::make_unique<RecordingWatch>(std::move(recorder), devices);
}

}  // namespace iopro
