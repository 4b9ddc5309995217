#include "exporters/traces/stacks/profile.h"

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"

namespace iopro {
namespace {

// A base class, as the Tee needs its sink to exist first.
struct ProfileParts {
  ProfileParts(const Destination& destination, EncodeProfile encode)
      : file(destination.path, destination.inputs),
        aggregators({&stats}, [=, this](const Catalog& catalog, const Summary& /*summary*/) {
          if (catalog.stacks.count() == 0) {
            throw Error("{}: the trace has no stacks; record it with `iopro record --stacks`",
                        file.name());
          }
          file.write(encode(stats, destination.stack_measure));
          file.commit();
        }) {}

  OutputFile file;
  StackStats stats;
  Aggregators aggregators;
};

class ProfileExporter final : private ProfileParts, public Tee {
 public:
  ProfileExporter(const Destination& destination, EncodeProfile encode)
      : ProfileParts(destination, encode), Tee({&aggregators}) {}

  Ignores ignores() const override { return ignored_by_all(); }
};

}  // namespace

std::unique_ptr<Sink> make_profile_exporter(const Destination& destination, EncodeProfile encode) {
  return std::make_unique<ProfileExporter>(destination, encode);
}

std::string_view outermost_frame(const StackStats::Row& row, const Catalog& catalog) {
  return row.program == TextId::none ? "(unknown)" : catalog.texts[row.program];
}

std::string innermost_frame(const StackStats::Row& row, const Catalog& catalog) {
  return row.stack == StackId::none ? "(no stack)"
                                    : fmt::format("[{}]", catalog.texts[row.call_type]);
}

}  // namespace iopro
