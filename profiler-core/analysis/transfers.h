// A transfer is one piece of work for a disk, together with its causes. Usually it is a request.
// Disks such as pmem and md have no request queue, and there each bio is a transfer.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

// From being queued until the completion. kNone unless the trace has both moments.
inline Nanos latency_of(const Request& row) {
  const bool timed = row.end != kNone && (row.issue != kNone || row.queued != row.end);
  return timed ? row.end - row.queued : kNone;
}

// It refers to rows that last only for the call that it is passed to.
struct Transfer {
  const Catalog& catalog;
  // For a bio, this has no ID, is issued at the bio's start, and leaves out what was split off.
  const Request& request;
  const Bio* bio = nullptr;  // set only where a bio stands in for a request
  std::span<const RequestBio> bios;
  std::span<const Command> commands;
  std::span<const Cause> causes;
  bool has_several_calls = false;  // more than one call is charged, overwritten writes included

  // Totals count only leaf disks, as a stacked device's bytes show again on the disks under it.
  bool on_leaf_disk() const { return catalog.devices[request.extent.device].leaf; }
  // Whether lists of requests show it. They leave out the bios that a stacked device only passes
  // on.
  bool has_own_line() const { return bio == nullptr || on_leaf_disk(); }
  Nanos latency() const { return latency_of(request); }
  // The moment under which graphs count it: its end, or its start if it has no end.
  Nanos counted_at() const { return std::max(request.queued, request.end); }
  // For counts and sizes as the disk's own counters have them, where a bio that was split is still
  // one I/O. The bio then has its whole extent, and its pieces have none.
  std::optional<Extent> as_submitted() const {
    if (bio == nullptr) return request.extent;
    return bio->is_split ? std::nullopt : std::optional(bio->extent);
  }
  // See main_owner(). Where the source tells no causes, it is the thread that submitted it.
  Cause owner() const;
  // Calls `use(bytes, charge)` for each part of what it read or wrote. Where the source tells no
  // causes, all of it is the submitter's.
  template <typename Use>
  void for_each_share(Use use) const {
    if (!moves_bytes(request.extent.type)) return;
    if (!catalog.info.source.tells_causes)
      return use(request.extent.size, Charge{.actor = request.submitter});
    for (const Cause& cause : causes) use(cause.bytes, cause.charge);
  }
};

// A write that was overwritten in the page cache is a cause with no bytes. One page can have
// millions of those, so they are kept only for outputs that list them.
enum class OverwrittenWrites : std::uint8_t { dropped, kept };

// Holds causes back until the request or bio that they belong to comes.
class TransferJoiner {
 public:
  explicit TransferJoiner(OverwrittenWrites overwritten) : overwritten_(overwritten) {}

  void begin(const Catalog& catalog) { catalog_ = &catalog; }
  const Catalog& catalog() const { return *catalog_; }

  void add(const Cause& row) {
    if (!row.charge.bystander) {
      if (!first_call_) first_call_ = row.charge.call;
      has_several_calls_ |= row.charge.call != *first_call_;
    }
    const bool overwritten = row.bytes == 0 && moves_bytes(row.type) && !causes_.empty();
    if (!overwritten || overwritten_ == OverwrittenWrites::kept) causes_.push_back(row);
  }

  template <typename Use>
  void join(const Request& row, std::span<const RequestBio> bios, std::span<const Command> commands,
            Use use) {
    use(Transfer{*catalog_, row, nullptr, bios, commands, causes_, has_several_calls_});
    clear();
  }

  // Does nothing for a bio that goes into a request.
  template <typename Use>
  void join(const Bio& row, Use use) {
    if (catalog_->devices[row.extent.device].has_requests) return;
    use(Transfer{*catalog_, as_request(row), &row, {}, {}, causes_, has_several_calls_});
    clear();
  }

 private:
  static Request as_request(const Bio& row);
  void clear() {
    causes_.clear();
    first_call_.reset();
    has_several_calls_ = false;
  }

  OverwrittenWrites overwritten_;
  const Catalog* catalog_ = nullptr;
  std::vector<Cause> causes_;
  std::optional<CallId> first_call_;
  bool has_several_calls_ = false;
};

// The base of outputs that show transfers. An override of one of these four calls this one too.
class TransferSink : public Sink {
 public:
  explicit TransferSink(OverwrittenWrites overwritten = OverwrittenWrites::dropped)
      : joiner_(overwritten) {}

  void begin(const Catalog& catalog) override { joiner_.begin(catalog); }
  void cause(const Cause& row) override { joiner_.add(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void bio(const Bio& row) override;

  const Catalog& catalog() const { return joiner_.catalog(); }

 protected:
  virtual void transfer(const Transfer& row) = 0;

 private:
  TransferJoiner joiner_;
};

}  // namespace iopro
