// Records an unmodified kernel with BPF programs.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "profiler-core/sources/bpf/log_buffer.h"
#include "profiler-core/sources/bpf/pump.h"
#include "profiler-core/sources/control/guardian.h"
#include "profiler-core/sources/control/recorder.h"

namespace iopro {

class BpfRecorder final : public Recorder {
 public:
  // Throws an error that names the cause if this machine cannot record with BPF.
  BpfRecorder();
  ~BpfRecorder() override;

  void configure(const Settings& settings, const std::function<void()>& rescue) override;
  void start() override;
  void stop() noexcept override;
  bool is_recording() const override { return pump_ && pump_->is_running(); }
  bool announce_again() override {
    pump_->announce_again();
    return true;
  }
  void forget_idle(std::vector<std::uint32_t>&& kept_inodes) override {
    pump_->forget_idle(std::move(kept_inodes));
  }

  std::int64_t buffer_mib() const override { return pump_ ? buffer_mib_ : wanted_mib_; }
  Bytes buffer_used() const override { return log_->used(); }
  std::int64_t events_recorded() const override { return log_->events(); }
  std::int64_t events_lost() const override { return pump_->events_lost(); }
  bool hooks_were_skipped() const override { return pump_->saw_skips(); }
  std::vector<std::string> notes() const override;

  Descriptor log() override { return log_->read(); }
  std::string log_name() const override { return "the BPF recorder's log"; }
  void rewind_log() override { log_->close_reader(); }
  void trim_log() override;
  void discard_log() override { log_->discard(); }

 private:
  bool is_preemptible() const;
  bpf::Programs::Plan plan() const;
  bpf::ConverterOptions converter_options(std::uint32_t layers_off) const;
  iopro_log_header header(Nanos start, std::uint32_t layers_off) const;

  raw_survey survey_;
  std::optional<bpf::KernelBtf> kernel_;  // until the start: it takes many megabytes
  Settings settings_;
  std::set<bpf::DeviceNumber> chosen_devices_;
  std::uint32_t layers_ = 0;  // a bit for each iopro_layer that is on
  std::int64_t wanted_mib_ = 0;
  std::int64_t buffer_mib_ = 0;
  std::optional<bpf::LogBuffer> log_;
  std::optional<Guardian> guardian_;
  std::optional<bpf::Programs> programs_;
  std::optional<bpf::Pump> pump_;
};

}  // namespace iopro
