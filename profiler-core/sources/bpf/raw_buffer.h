// Reads the buffer that the BPF programs write, and puts their records in order of time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "profiler-core/model/units.h"
#include "profiler-core/sources/bpf/programs/records.h"

namespace iopro::bpf {

class RawBuffer {
 public:
  using Take = std::function<void(std::uint32_t cpu, const raw_head& record)>;

  RawBuffer(raw_state& state, std::span<raw_cpu> cpus, std::span<raw_chunk> chunks)
      : state_(state), cpus_(cpus), chunks_(chunks), queues_(cpus.size()) {
    // Room that is never written takes no memory, but the copies of a growing vector would.
    words_.reserve(chunks.size_bytes() / sizeof(std::uint64_t));
  }

  std::size_t chunks_in_use() const;
  // Copies out every record that was begun before this call, and frees their chunks. A record
  // whose program is preempted halfway is waited for.
  void collect();
  // Hands on the collected records up to `time`, which must be from before the last collect().
  void deliver_until(Nanos time, const Take& take);

 private:
  struct Entry {
    std::uint64_t time;
    std::size_t word;  // its place in `words_`
  };
  // A CPU's records that have not been delivered, in order of time.
  struct Queue {
    std::vector<Entry> entries;
    std::size_t next = 0;
  };

  void close_open_chunks();
  void copy_out(raw_chunk& chunk);
  const raw_head& record_at(const Entry& entry) const {
    return reinterpret_cast<const raw_head&>(words_[entry.word]);
  }
  void drop_delivered();

  raw_state& state_;
  std::span<raw_cpu> cpus_;
  std::span<raw_chunk> chunks_;
  std::vector<std::uint64_t> words_;
  std::vector<Queue> queues_;
};

}  // namespace iopro::bpf
