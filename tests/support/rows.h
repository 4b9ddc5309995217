// A sink that keeps every row, for tests to look at.
#pragma once

#include <string>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro::test {

struct Rows : Sink {
  std::vector<Call> calls;
  std::vector<Op> vfs_ops, fs_ops;
  std::vector<CacheOp> cache_ops;
  std::vector<Wait> waits;
  std::vector<Phase> phases;
  std::vector<Delay> delays;
  std::vector<Commit> commits;
  std::vector<Bio> bios;
  std::vector<BioLink> bio_links;
  std::vector<Cause> causes;
  std::vector<Request> requests;
  std::vector<std::pair<RequestId, RequestBio>> request_bios;
  std::vector<std::pair<RequestId, Command>> commands;
  std::vector<BlockAction> block_actions;
  std::vector<Fingerprint> fingerprints;
  std::vector<Mark> marks;
  std::vector<Gap> gaps;
  Catalog catalog;  // a copy, made at the finish
  Summary summary;

  Wants wants() const override { return kWantOps | kWantPhases | kWantBlockActions; }
  void begin(const Catalog& live) override { live_ = &live; }
  void call(const Call& row) override { calls.push_back(row); }
  void vfs_op(const Op& row) override { vfs_ops.push_back(row); }
  void fs_op(const Op& row) override { fs_ops.push_back(row); }
  void cache_op(const CacheOp& row) override { cache_ops.push_back(row); }
  void wait(const Wait& row) override { waits.push_back(row); }
  void phase(const Phase& row) override { phases.push_back(row); }
  void delay(const Delay& row) override { delays.push_back(row); }
  void commit(const Commit& row) override { commits.push_back(row); }
  void bio(const Bio& row) override { bios.push_back(row); }
  void bio_link(const BioLink& row) override { bio_links.push_back(row); }
  void cause(const Cause& row) override { causes.push_back(row); }
  void request(const Request& row, std::span<const RequestBio> its_bios,
               std::span<const Command> its_commands) override;
  void block_action(const BlockAction& row) override { block_actions.push_back(row); }
  void fingerprint(const Fingerprint& row) override { fingerprints.push_back(row); }
  void mark(const Mark& row) override { marks.push_back(row); }
  void gap(const Gap& row) override { gaps.push_back(row); }
  void finish(const Summary& result) override;

 private:
  const Catalog* live_ = nullptr;
};

}  // namespace iopro::test
