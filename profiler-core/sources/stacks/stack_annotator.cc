#include "profiler-core/sources/stacks/stack_annotator.h"

#include "profiler-core/error.h"
#include "profiler-core/sources/processes/proc_files.h"
#include "profiler-core/sources/stacks/sampler.h"

namespace iopro {
namespace {

// How long the unwinding may hold up the start, and the storing of the log.
constexpr std::chrono::seconds kPatience(20);

class StackAnnotator final : public Annotator {
 public:
  StackAnnotator(std::shared_ptr<Sampler> sampler, const std::shared_ptr<std::promise<void>>& ready)
      : sampler_(std::move(sampler)),
        thread_([sampler = sampler_, ready](const auto& sleep) { sampler->run(sleep, *ready); },
                kPatience) {}

  void stop() override { thread_.stop(); }
  bool is_filling_up() const override { return sampler_->history().is_filling_up(); }
  void begin_log(Nanos start) override { sampler_->history().begin_log(start); }
  void annotate(AnnotationWriter& out) override {
    if (out.is_last()) stop();
    sampler_->history().write(out, out.until() + std::chrono::nanoseconds(kPatience).count());
  }
  std::optional<std::string> note() const override {
    const std::int64_t lost = sampler_->history().lost();
    if (lost == 0) return std::nullopt;
    return fmt::format(
        "{} stack samples were lost: try fewer calls with --type, or a smaller --stack-size", lost);
  }

 private:
  std::shared_ptr<Sampler> sampler_;
  WatcherThread thread_;
};

}  // namespace

std::unique_ptr<Annotator> start_stack_annotator(const Filter& filter, Bytes stack_bytes,
                                                 bool for_ring) {
  CallChoice choice(filter);
  try {
    if (!shares_kernels_pids_and_clock()) {
      throw Error("this container has its own PIDs or its own clock. Record from outside it");
    }
    const auto ready = std::make_shared<std::promise<void>>();
    std::future<void> started = ready->get_future();
    auto annotator = std::make_unique<StackAnnotator>(
        std::make_shared<Sampler>(std::move(choice), stack_bytes, for_ring), ready);
    if (started.wait_for(kPatience) != std::future_status::ready)
      throw Error("some process's /proc/PID/maps cannot be read");
    started.get();
    return annotator;
  } catch (const std::exception& error) {
    throw Error("cannot record stacks: {}", error.what());
  }
}

}  // namespace iopro
