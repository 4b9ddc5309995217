#include "profiler-core/link/fs/commits.h"

namespace iopro::link {
namespace {

// Without it, each block of a large checkpoint would have a row for each of thousands of calls.
constexpr Bytes kSmallestShare = 64;

CommitReason reason_of(const Thread& thread, const Catalog& catalog) {
  if (const LiveCall* call = thread.call(); call != nullptr && call->syncs) {
    return CommitReason::sync;
  }
  return catalog.actors[thread.actor].kernel ? CommitReason::background : CommitReason::forced;
}

}  // namespace

const Frame* Checkpoints::frame_of(const Thread& thread) {
  return thread.innermost_work(
      [](int kind) { return kind == IOPRO_WORK_LOG || kind == IOPRO_WORK_WHOLE_CHECKPOINT; });
}

void Checkpoints::join(Key device, std::uint32_t number, const Owners& owners) {
  logs_[device].open[number].members.add(owners);
}

void Checkpoints::attach(Checkpoint& checkpoint, const Asker& asker) {
  asker.waiter->commit = checkpoint.row.id;
  asker.waiter->ready = kNone;
  for (const Charge& charge : asker.owners)
    checkpoint.waiters.add({{&charge, 1}, raw(charge.call)});
}

void Checkpoints::await(Key device, std::uint32_t last, Waiter& waiter, const Thread& thread,
                        const Owners& owners) {
  Log& log = logs_[device];
  log.askers.push_back({&waiter,
                        last,
                        {owners.charges.begin(), owners.charges.end()},
                        reason_of(thread, context_.catalog)});
  for (auto& [number, checkpoint] : log.open) {
    if (checkpoint.row.id != CommitId::none && since(number, last) >= 0) {
      attach(checkpoint, log.askers.back());
    }
  }
}

void Checkpoints::withdraw(const Waiter& waiter) {
  for (auto& [device, log] : logs_) {
    std::erase_if(log.askers, [&](const Asker& asker) { return asker.waiter == &waiter; });
  }
}

std::vector<Charge> Checkpoints::askers(Key device) {
  std::vector<Charge> all;
  for (const Asker& asker : logs_[device].askers) {
    all.insert(all.end(), asker.owners.begin(), asker.owners.end());
  }
  keep_distinct(all);
  return all;
}

// Both file systems set out before they know whether there is anything to write.
Checkpoints::Checkpoint& Checkpoints::begin(const Thread& thread, const Frame& frame) {
  const auto told = static_cast<std::uint32_t>(frame.offset);
  const std::uint32_t number = frame.arg == IOPRO_WORK_LOG ? told : 0;
  Log& log = logs_[frame.object];
  Checkpoint& checkpoint = log.open[number];
  Commit& row = checkpoint.row;
  if (row.id != CommitId::none) return checkpoint;
  row = {.id = next(context_.last_commit),
         .device = devices_[frame.object],
         .transaction = told,
         .start = frame.start,
         .reason = reason_of(thread, context_.catalog),
         .trigger = thread.call_id()};
  checkpoint.samples = scrambled(raw(row.id));
  if (row.reason != CommitReason::background) {
    Charge maker{.call = thread.call_id(), .actor = thread.actor, .via = Via::direct};
    if (const LiveCall* call = thread.call()) maker.target = call->row.target;
    checkpoint.waiters.add({{&maker, 1}, raw(maker.call)});
  }
  for (const Asker& asker : log.askers) {
    if (since(number, asker.last) < 0) continue;
    attach(checkpoint, asker);
    if (row.reason == CommitReason::background && !asker.owners.empty()) {
      row.reason = asker.reason;
      row.trigger = asker.owners.front().call;
    }
  }
  return checkpoint;
}

CommitId Checkpoints::count(const Thread& thread, Bytes size) {
  const Frame* frame = frame_of(thread);
  if (frame == nullptr || frame->arg != IOPRO_WORK_WHOLE_CHECKPOINT) return CommitId::none;
  Commit& row = begin(thread, *frame).row;
  row.bytes += size;
  return row.id;
}

void Checkpoints::share(const Log& log, Checkpoint& checkpoint, const Ground& ground, Bytes size,
                        Pieces& to) {
  const auto most = static_cast<std::size_t>(std::max<Bytes>(size / kSmallestShare, 1));
  std::span<const Charge> owners = checkpoint.members.in_fair_order(most);
  // Where nothing changed in it, it is there because someone asked for it.
  if (owners.empty() && log.any_ended) owners = checkpoint.waiters.in_fair_order(most);
  if (owners.empty()) {
    const bool own = log.any_ended && checkpoint.row.reason == CommitReason::background;
    append(to, {on_ground({.via = own ? Via::kernel : context_.earlier()}, ground), size});
    return;
  }
  // Successive blocks take turns, each with an even sample.
  const std::size_t stride = (owners.size() + most - 1) / most;
  sample_.clear();
  for (std::size_t i = checkpoint.samples++ % stride; i < owners.size(); i += stride) {
    sample_.push_back(owners[i]);
  }
  append_shares(to, sample_, ground, size, kNone, checkpoint.turn);
}

void Checkpoints::write_shared(Key device, const Ground& ground, Bytes size, Pieces& to) {
  Log& log = logs_[device];
  share(log, log.open[0], ground, size, to);
}

void Checkpoints::fill_log(const Thread& thread, const iopro_item& buffer, const Charge& writer) {
  Fill fill{.writer = writer, .bytes = buffer.value};
  const Frame* frame = frame_of(thread);
  if (frame != nullptr && frame->arg == IOPRO_WORK_LOG && frame->object == buffer.device) {
    fill.number = begin(thread, *frame).row.transaction;
  } else if (writer.via == Via::kernel) {
    // The kernel writes nothing there but checkpoints, so this one began before the run.
    fill.writer = {.via = context_.earlier()};
  }
  std::vector<Fill>& fills = logs_[Key{buffer.device}].buffers[std::uint64_t{buffer.number}];
  if (!fills.empty() && fill.number && fills.back().number == fill.number) {
    fills.back().bytes += fill.bytes;
  } else {
    fills.push_back(fill);
  }
}

CommitId Checkpoints::write_log(const iopro_item& buffer, Bytes size, Pieces& to) {
  Log& log = logs_[Key{buffer.device}];
  std::vector<Fill> fills{{.writer = {.via = context_.earlier()}}};
  if (auto found = log.buffers.extract(std::uint64_t{buffer.number})) {
    fills = std::move(found.mapped());
  }
  double filled = 0;
  for (const Fill& fill : fills) filled += static_cast<double>(fill.bytes);

  // The buffer's header and padding are shared in proportion.
  Ground ground{IoClass::journal, Detail{IOPRO_DETAIL_LOG}, Via::commit};
  CommitId last{};
  Bytes left = size;
  for (const Fill& fill : fills) {
    const double part = static_cast<double>(fill.bytes) / std::max(filled, 1.0);
    const Bytes bytes = &fill == &fills.back()
                            ? left
                            : std::min(left, static_cast<Bytes>(part * static_cast<double>(size)));
    if (bytes == 0) continue;
    left -= bytes;
    const auto checkpoint = fill.number ? log.open.find(*fill.number) : log.open.end();
    if (checkpoint == log.open.end()) {
      ground.commit = CommitId::none;
      append(to, {on_ground(fill.writer, ground), bytes});
      continue;
    }
    last = ground.commit = checkpoint->second.row.id;
    checkpoint->second.row.bytes += bytes;
    share(log, checkpoint->second, ground, bytes, to);
  }
  return last;
}

void Checkpoints::serve(CommitId commit, Pieces& to) {
  const Ground ground{IoClass::journal, Detail::none, Via::commit, commit};
  for (auto& [device, log] : logs_) {
    for (auto& [number, checkpoint] : log.open) {
      if (checkpoint.row.id != commit) continue;
      checkpoint.waiters.append_links(to, ground, Sharers::Role::askers);
      checkpoint.members.append_links(to, ground, Sharers::Role::bystanders);
    }
  }
}

void Checkpoints::end(Key device, std::uint32_t number) {
  Log& log = logs_[device];
  const auto at = log.open.find(number);
  if (at == log.open.end()) return;
  Commit& row = at->second.row;
  if (row.id != CommitId::none) {
    row.end = context_.now;
    waiters_.committed(device, row.id);
    context_.sink.commit(row);
    log.any_ended = true;
  } else if (number == 0) {
    return;  // f2fs found no reason to write one, and its members stay for the next
  }
  log.open.erase(at);
}

void Checkpoints::clear() {
  for (const auto& [device, log] : logs_) {
    for (const auto& [number, checkpoint] : log.open) {
      if (checkpoint.row.id != CommitId::none) context_.sink.commit(checkpoint.row);
    }
  }
  logs_.clear();
}

}  // namespace iopro::link
