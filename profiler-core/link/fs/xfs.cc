#include "profiler-core/link/fs/xfs.h"

namespace iopro::link {

bool Xfs::begin_work(Thread& /*thread*/, Work& work) {
  const auto* push = work.as<work::XfsLogPush>();
  if (push == nullptr) return false;
  work.journal = push->checkpoint.journal;
  work.layer = Layer::journal;
  return true;
}

bool Xfs::handle_item(Thread& thread, const ItemEvent& event) {
  if (event.action == ItemAction::filled) {
    fill_buffer(thread, event.item, event.bytes);
  } else if (event.action == ItemAction::committed) {
    commits_.end(item_commit(event.item.device, event.checkpoint));
  } else {
    return false;
  }
  return true;
}

bool Xfs::write_item(Thread& /*thread*/, const ItemPart& part, Purpose& /*purpose*/, LiveBio& bio) {
  if (part.use != ItemUse::write_log) return false;
  write_buffer(part.item, part.size, bio);
  bio.add_channel(WaitChannel::journal(part.item.device));
  return true;
}

void Xfs::fill_buffer(Thread& thread, const ItemKey& buffer, Bytes bytes) {
  Record record{.writer = attribution_.first_owner(thread), .bytes = bytes};
  const Work* push = thread.innermost_work(&Work::is<work::XfsLogPush>);
  if (push != nullptr && push->journal == buffer.device) {
    record.checkpoint = push->as<work::XfsLogPush>()->checkpoint.number;
    commits_.start_on_write(item_commit(buffer.device, *record.checkpoint), thread, *push);
  } else if (record.writer.via == Via::kernel) {
    // Kernel threads write nothing but checkpoints to the log, so this push began before the run.
    record.writer = {.via = context_.via_of_unseen_change()};
  }
  std::vector<Record>& records = buffers_[{buffer.device, buffer.number}];
  if (!records.empty() && record.checkpoint && records.back().checkpoint == record.checkpoint) {
    records.back().bytes += bytes;
  } else {
    records.push_back(record);
  }
}

// The buffer's header and padding are shared in proportion to its records. The bio belongs to the
// last checkpoint in it.
void Xfs::write_buffer(const ItemKey& buffer, Bytes size, LiveBio& bio) {
  std::vector<Record> records{{.writer = {.via = context_.via_of_unseen_change()}}};
  if (auto found = buffers_.extract({buffer.device, buffer.number}))
    records = std::move(found.mapped());
  double filled = 0;
  for (const Record& record : records) filled += static_cast<double>(record.bytes);

  bio.commit = CommitId::none;
  Bytes left = size;
  for (const Record& record : records) {
    const double fraction = static_cast<double>(record.bytes) / std::max(filled, 1.0);
    const Bytes bytes =
        &record == &records.back()
            ? left
            : std::min(left, static_cast<Bytes>(fraction * static_cast<double>(size)));
    if (bytes == 0) continue;
    left -= bytes;
    Purpose purpose{IoClass::journal, Detail{IOPRO_DETAIL_LOG}, Via::commit};
    const CommitKey key = item_commit(buffer.device, record.checkpoint.value_or(Sequence{}));
    if (PendingCommit* commit = record.checkpoint ? commits_.find(key) : nullptr) {
      bio.commit = purpose.commit = commit->row.id;
      commit->row.bytes += bytes;
      commits_.share_by_sample(key, purpose, bytes, bio.slices);
    } else {
      append_share(bio.slices, record.writer, purpose, bytes);
    }
  }
}

void Xfs::keep(IdsInUse& ids) const {
  for (const auto& [buffer, records] : buffers_) {
    for (const Record& record : records) ids.keep(record.writer);
  }
}

}  // namespace iopro::link
