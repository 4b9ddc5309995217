#include "profiler-core/filter/live_filter.h"

#include <utility>

namespace iopro {

void LiveFilter::begin(const Catalog& catalog) {
  matcher_.emplace(filter_, catalog);
  Tee::begin(catalog);
}

bool LiveFilter::keeps_call(ActorId actor, PathId path, PathId other_path) {
  return matcher_->owner(actor, path) || matcher_->owner(actor, other_path);
}

void LiveFilter::delay(const Delay& row) {
  if (keeps_call(row.victim, row.call_target.path, row.call_other_path)) Tee::delay(row);
}

void LiveFilter::call(const Call& row) {
  if (keeps_call(row.actor, row.target.path, row.other_path)) Tee::call(row);
}

void LiveFilter::cache_op(const CacheOp& row) {
  if (matcher_->owner(row.actor, row.target.path)) Tee::cache_op(row);
}

// It says that two calls have the same bytes, which matters only if both are kept.
void LiveFilter::service(const Service& row) {
  if (matcher_->owner(row.daemon, PathId::none) && matcher_->owner(row.client, PathId::none))
    Tee::service(row);
}

void LiveFilter::commit(const Commit& row) {
  if (row.id == kept_commit_) Tee::commit(row);
}

void LiveFilter::cause(const Cause& row) {
  if (!matcher_->owner(row.charge.actor, row.charge.target.path)) return;
  has_kept_cause_ = true;
  if (row.charge.commit != CommitId::none) kept_commit_ = row.charge.commit;
  Tee::cause(row);
}

void LiveFilter::bio(const Bio& row) {
  if (std::exchange(has_kept_cause_, false)) Tee::bio(row);
}

void LiveFilter::request(const Request& row, std::span<const RequestBio> bios,
                         std::span<const Command> commands) {
  if (std::exchange(has_kept_cause_, false)) Tee::request(row, bios, commands);
}

void LiveFilter::forget(const IdsInUse& ids) {
  matcher_->forget(ids);
  Tee::forget(ids);
}

}  // namespace iopro
