// Whom to name when many processes share some bytes. Every output that names one owner asks here,
// so that they all agree.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <tuple>

#include "profiler-core/model/catalog.h"
#include "profiler-core/model/ids_in_use.h"
#include "profiler-core/model/rows.h"

namespace iopro {

// The name itself, or else "(pid 7)", or else how the bytes came about: "(before-recording)".
std::string owner_name(std::string_view comm, std::uint32_t pid, Via via);

// Which of the kernel's workers or journal threads it was says little, and takes much room.
std::string_view without_instance(std::string_view comm);

// Whether it has set a title that says what it does, such as "postgres: checkpointer". Most titles
// are only the program's name or path.
bool has_telling_title(const Process& process, const Catalog& catalog);
// Such a title, or else `comm`.
std::string_view process_name(const Process& process, TextId comm, const Catalog& catalog);

// Adds bytes up by the program that caused them. All processes of one name count together.
class ProgramShares {
 public:
  // The arguments of owner_name(), with those that it would not use left empty.
  using Program = std::tuple<TextId, std::uint32_t, Via>;
  struct Share {
    Program program;
    Bytes bytes = 0;
    std::string name(const Catalog& catalog) const;
  };

  static Program program_of(const Charge& charge, const Catalog& catalog);

  void add(const Cause& cause, const Catalog& catalog);
  Bytes total() const { return total_; }
  // Of equal shares, a named program's comes first, and then the one that the trace showed first.
  // Something must have been added.
  Share largest() const;
  void keep(IdsInUse& ids) const {
    for (const auto& [program, bytes] : shares_) ids.keep(std::get<TextId>(program));
  }

 private:
  absl::flat_hash_map<Program, Bytes> shares_;
  Bytes total_ = 0;
};

// The program with most of the bytes; and of that program's causes, the process, file and class
// with the most. The result has the bytes of all those causes, and names the call with the largest
// of them. For a flush it is a call that asked for it. It is an empty Cause if there is none.
Cause main_owner(std::span<const Cause> causes, const Catalog& catalog);

}  // namespace iopro
