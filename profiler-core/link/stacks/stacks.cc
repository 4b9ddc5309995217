#include "profiler-core/link/stacks/stacks.h"

#include <fmt/core.h>

#include "profiler-core/sources/log/format.h"

namespace iopro::link {

void Stacks::read_header(const iopro_log_header& header) {
  std::ranges::copy(header.audit_arch, architectures_.begin());
}

void Stacks::handle(const Event& event) {
  if (event.type == IOPRO_EV_STACK_FRAME) return define_frame(event);
  if (event.type == IOPRO_EV_STACK) return define_stack(event);
  if (event.type == IOPRO_EV_STACK_SAMPLE) return take_sample(event);
  lost_ += event.as<iopro_samples_lost>().count;
  if (event.arg != 0) last_samples_.clear();
}

void Stacks::define_frame(const Event& event) {
  const auto frame = event.as<iopro_stack_frame>();
  const auto [object, symbol, source_file] = event.texts<iopro_stack_frame, 3>();
  Strings<TextId>& texts = context_.catalog.texts;
  frames_[frame.id] = {texts.intern(symbol), texts.intern(source_file), frame.line,
                       texts.intern(object), frame.address};
}

void Stacks::define_stack(const Event& event) {
  const auto ids = std::as_bytes(std::span(event.tail<iopro_stack>()));
  Stack stack;
  for (std::size_t at = 0; at + kWordBytes <= ids.size(); at += kWordBytes) {
    // A frame is missing only if the log is damaged. It then stays in its place, with no name.
    const auto frame = frames_.find(load<std::uint32_t>(&ids[at]));
    stack.frames.push_back(frame == frames_.end() ? StackFrame{} : frame->second);
  }
  stacks_[event.as<iopro_stack>().id] = {std::move(stack)};
}

void Stacks::take_sample(const Event& event) {
  if (logs_since_gap_ > 1) return;
  const auto [tid, stack, syscall] = event.as<iopro_stack_sample>();
  if (stack != 0) ++samples_;
  if (event.arg == IOPRO_SAMPLE_SYSCALL) {
    last_samples_[Tid{tid}].syscall = {stack, syscall, event.time};
  } else if (event.arg == IOPRO_SAMPLE_FAULT) {
    last_samples_[Tid{tid}].fault = {stack};
  } else if (Thread* thread = threads_.find(Tid{tid}); thread != nullptr) {
    LiveCall* call = thread->call();
    if (call != nullptr && call->traits.faults) call->row.stack = enter_in_catalog(stack);
  }
}

void Stacks::give_stack(const Thread& thread, std::uint32_t type) {
  const auto found = last_samples_.find(thread.tid);
  if (found == last_samples_.end()) return;
  LiveCall& call = *thread.calls.back();
  Sample& sample = call.traits.faults ? found->second.fault : found->second.syscall;
  // An asynchronous call begins inside the system call that submits it, but may be written later.
  const bool fits =
      call.row.asynchronous
          ? sample.time <= call.row.start && submits_async_calls(sample.syscall)
          : (call.traits.faults || sample.syscall == type) && !std::exchange(sample.used, true);
  if (fits) call.row.stack = enter_in_catalog(sample.stack);
}

bool Stacks::submits_async_calls(std::uint32_t syscall) {
  const auto [entry, is_new] = submitters_.try_emplace(syscall);
  if (is_new) {
    const std::string name = call_name(syscall, architectures_);
    entry->second = name == "io_submit" || name == "io_uring_enter";
  }
  return entry->second;
}

StackId Stacks::enter_in_catalog(std::uint32_t stack) {
  const auto found = stacks_.find(stack);
  if (stack == 0 || found == stacks_.end()) return StackId::none;
  Definition& definition = found->second;
  if (definition.id == StackId::none && !definition.stack.frames.empty()) {
    definition.id = context_.catalog.stacks.add(std::move(definition.stack));
  }
  return definition.id;
}

void Stacks::log_began() {
  ++logs_since_gap_;
  last_samples_.clear();
}

void Stacks::gap() {
  logs_since_gap_ = 1;
  last_samples_.clear();
}

void Stacks::finish(Summary& summary) const {
  if (samples_ == 0 && lost_ == 0) return;
  summary.stats.push_back({"stack_samples", samples_});
  summary.stats.push_back({"stack_samples_lost", lost_});
  if (lost_ > 0) {
    summary.notes.push_back(
        fmt::format("{} stack samples were lost, so some calls have no stack", lost_));
  }
}

void Stacks::keep(IdsInUse& ids) const {
  for (const auto& [id, frame] : frames_) ids.keep(frame);
  for (const auto& [id, definition] : stacks_) {
    for (const StackFrame& frame : definition.stack.frames) ids.keep(frame);
  }
}

}  // namespace iopro::link
