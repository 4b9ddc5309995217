// What each disk did, and how long it took.
#pragma once

#include <array>
#include <deque>
#include <limits>
#include <vector>

#include "exporters/common/histogram.h"
#include "exporters/views/report/ranking.h"
#include "profiler-core/model/sink.h"

namespace iopro {

inline constexpr std::array kIoTypes{IoType::read,    IoType::write,        IoType::flush,
                                     IoType::discard, IoType::write_zeroes, IoType::passthrough,
                                     IoType::other};

// A request, or a bio of a disk that has no requests.
struct Transfer {
  Extent extent;
  Nanos start = 0;
  Nanos end = kNone;
  Nanos latency = kNone;  // from being queued; none unless both ends were recorded
  bool failed = false;
};

Transfer transfer_of(const Request& row);

// A sink that sees each disk's work once, whether or not the disk has requests.
class TransferSink : public Sink {
 public:
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }
  void bio(const Bio& row) override;
  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> /*commands*/) override {
    transfer(transfer_of(row));
  }

 protected:
  virtual void transfer(const Transfer& row) = 0;
  const Catalog& catalog() const { return *catalog_; }

 private:
  const Catalog* catalog_ = nullptr;
};

class DiskStats : public TransferSink {
 public:
  struct OfType {
    Histogram size;
    Histogram latency;
    std::int64_t failed = 0;
  };
  struct Disk {
    std::array<OfType, kIoTypes.size()> types;
    Histogram depth;
  };
  struct Entry {
    DeviceId device;
    IoType type;
    const OfType* stats;
  };

  explicit DiskStats(std::size_t slowest_kept) : slowest(slowest_kept) {}

  std::deque<Disk> disks;  // by DeviceId
  Largest<Request> slowest;
  std::int64_t requests = 0;  // of leaf disks
  std::int64_t failed = 0;
  std::int64_t untimed = 0;

  // Each type of I/O that each disk saw.
  std::vector<Entry> entries() const;
  // From the first I/O of any disk to the last: what rates are measured over.
  Nanos active_time() const { return last_ > first_ ? last_ - first_ : 0; }

  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;

 private:
  void transfer(const Transfer& row) override;

  Nanos first_ = std::numeric_limits<Nanos>::max();
  Nanos last_ = 0;
};

}  // namespace iopro
