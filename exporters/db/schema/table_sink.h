// Sorts the rows of a trace, and at its end the catalog, into the schema's tables.
#pragma once

#include "exporters/db/schema/schema.h"
#include "profiler-core/analysis/transfers.h"

namespace iopro::sql {

class TableSink : public TransferSink {
 public:
  Wants wants() const override { return kWantOps; }
  void call(const Call& row) override;
  void vfs_op(const Op& row) override { add(TableId::vfs_ops, &row); }
  void fs_op(const Op& row) override { add(TableId::fs_ops, &row); }
  void cache_op(const CacheOp& row) override { add(TableId::cache_ops, &row); }
  void wait(const Wait& row) override { add(TableId::waits, &row); }
  void delay(const Delay& row) override { add(TableId::delays, &row); }
  void commit(const Commit& row) override { add(TableId::commits, &row); }
  void bio(const Bio& row) override;
  void bio_link(const BioLink& row) override { add(TableId::bio_links, &row); }
  void cause(const Cause& row) override;
  void fingerprint(const Fingerprint& row) override { add(TableId::fingerprints, &row); }
  void mark(const Mark& row) override { add(TableId::marks, &row); }
  void gap(const Gap& row) override { add(TableId::gaps, &row); }
  // Adds the last rows. An override calls this first.
  void finish(const Summary& summary) override;

 protected:
  // `row` is for the table's columns to read.
  virtual void add(TableId table, const void* row) = 0;

 private:
  void transfer(const Transfer& row) override;
  template <typename Part>
  void add_parts(TableId table, const Request& request, std::span<const Part> parts);
  void add_entries(TableId table, std::int64_t first, std::size_t last);
  void add_stack_frames();
  void add_final_paths();
  void add_facts(const Summary& summary);

  std::vector<CallId> trigger_calls_;
};

}  // namespace iopro::sql
