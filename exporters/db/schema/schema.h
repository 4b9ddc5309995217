// The tables and columns that users query, described once for every database.
//
// A row is kept narrow: it holds numbers, and a column that users see as text is looked up from one
// of them. SQLite does that in views; for other databases it is done while the files are written.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/analysis/transfers.h"

namespace iopro::sql {

// Raised when a documented name goes away or changes its meaning; not for additions.
inline constexpr int kVersion = 1;

inline constexpr std::int64_t kNull = std::numeric_limits<std::int64_t>::min();
using Text = std::optional<std::string>;  // arbitrary bytes

// With the type of row that each one's columns read.
enum class TableId : std::uint8_t {
  syscalls,      // Call
  latency,       // Call
  vfs_ops,       // Op
  fs_ops,        // Op
  cache_ops,     // CacheOp
  waits,         // Wait
  delays,        // Delay
  commits,       // Commit
  bios,          // Bio
  bio_links,     // BioLink
  requests,      // RequestRow
  request_bios,  // PartOfRequest<RequestBio>
  commands,      // PartOfRequest<Command>
  causes,        // Cause
  cause_totals,  // Cause, with the bytes of many
  fingerprints,  // Fingerprint
  marks,         // Mark
  gaps,          // Gap
  stats,         // Stat
  trace_info,    // Fact
  stack_frames,  // FrameOfStack
  final_paths,   // FinalPath
  files,         // Entry, as are all that follow
  processes,
  devices,
  threads,
  paths,
  texts,
  flags,
};

struct RequestRow : Request {
  const Transfer& transfer;
};

template <typename Part>
struct PartOfRequest {
  const Request& request;
  const Part& part;
  std::int64_t position;
};

struct FrameOfStack {
  const Catalog& catalog;
  StackId stack;
  std::int64_t depth;
  const StackFrame& frame;
};

struct Fact {
  std::string_view name;
  std::string value;
};

struct FinalPath {
  Target name;
  PathId path;
};

struct Entry {
  const Catalog& catalog;
  std::int64_t id;
};

enum class Index : std::uint8_t { none, yes };

struct Column {
  std::string_view name;
  // A stored column has one of these two.
  std::int64_t (*number)(const void* row) = nullptr;
  Text (*text)(const void* row) = nullptr;
  Index index = Index::none;
  bool hidden = false;
  bool added_later = false;  // a server's table that an earlier release made lacks it

  // Any other is looked up from the stored column `key`: in a list of words (the last is for any
  // larger value, and an empty one is NULL), or else in a column of a table of Entry.
  std::string_view key;
  std::vector<std::string_view> words;
  TableId in_table{};
  std::string_view in_column;

  bool stored() const { return key.empty(); }
  const Column& source() const;  // `in_column` of `in_table`
};

struct Table {
  TableId id;
  std::string_view name;
  int key_columns = 0;  // how many of the first columns identify a row
  std::vector<Column> columns;
  bool hidden = false;

  const Column& column(std::string_view wanted) const;
};

// In the order of TableId.
const std::vector<Table>& tables();
inline const Table& table(TableId id) { return tables()[raw(id)]; }

}  // namespace iopro::sql
