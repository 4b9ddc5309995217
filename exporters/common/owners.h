// A sink for outputs that show what reached the disks, one item each: the requests, and the bios
// of a leaf disk that has none.
#pragma once

#include <span>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

struct OwnedRequest {
  Request request;  // of a bio: with no ID, and issued at its start
  BioId bio{};      // only in place of a request
  std::span<const Cause> causes;
  // Of the process, file and class that have most of its bytes; of a flush, one that asked for it.
  // In a blktrace recording, which knows no better, that is the submitter.
  Cause owner;
};

class OwnerSink : public Sink {
 public:
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }
  void cause(const Cause& row) final { causes_.push_back(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) final;
  void bio(const Bio& row) final;

 protected:
  virtual void owned_request(const OwnedRequest& item) = 0;
  const Catalog& catalog() const { return *catalog_; }

 private:
  void pass_on(const Request& request, BioId bio);
  Cause largest_share();

  const Catalog* catalog_ = nullptr;
  std::vector<Cause> causes_;
  std::vector<const Cause*> sorted_;
};

}  // namespace iopro
