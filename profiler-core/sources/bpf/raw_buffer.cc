#include "profiler-core/sources/bpf/raw_buffer.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

namespace iopro::bpf {
namespace {

template <typename Number>
Number read_shared(Number& number) {
  return std::atomic_ref(number).load(std::memory_order_acquire);
}

// Sleeping, not spinning, lets a preempted program on this CPU go on.
void let_others_run() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

}  // namespace

std::size_t RawBuffer::chunks_in_use() const {
  return read_shared(state_.chunks_taken) - state_.chunks_freed;
}

// Whoever takes a chunk out of a cursor closes it. The CPU then takes a new one by itself.
void RawBuffer::close_open_chunks() {
  for (raw_cpu& cpu : cpus_) {
    if (read_shared(cpu.cursor) >= RAW_NO_CHUNK) continue;
    const std::uint64_t cursor = std::atomic_ref(cpu.cursor).exchange(RAW_NO_CHUNK);
    if (cursor >= RAW_NO_CHUNK) continue;
    std::atomic_ref(chunks_[cursor >> 32].end)
        .store(static_cast<std::uint32_t>(cursor) | RAW_CHUNK_CLOSED);
  }
}

void RawBuffer::collect() {
  close_open_chunks();
  for (const std::uint64_t taken = read_shared(state_.chunks_taken); state_.chunks_freed < taken;) {
    raw_chunk& chunk = chunks_[state_.chunks_freed % chunks_.size()];
    // It was taken before now, but may have got into its CPU's cursor only later.
    for (int attempt = 0; read_shared(chunk.end) == 0; ++attempt) {
      if (attempt > 0) let_others_run();
      close_open_chunks();
    }
    copy_out(chunk);
    std::atomic_ref(state_.chunks_freed).fetch_add(1);
  }
}

void RawBuffer::copy_out(raw_chunk& chunk) {
  // Tries to reserve room past the last offset have moved the end on, and written nothing.
  const std::uint32_t end =
      std::min<std::uint32_t>(chunk.end & ~RAW_CHUNK_CLOSED, RAW_LAST_OFFSET + 1);
  std::uint32_t offset = 0;
  while (offset < end) {
    auto* record = reinterpret_cast<raw_head*>(&chunk.records[offset]);
    while (read_shared(*reinterpret_cast<std::uint32_t*>(record)) == 0) let_others_run();
    entries_.push_back({record->time,
                        static_cast<std::uint32_t>(words_.size() + offset / sizeof(std::uint64_t)),
                        chunk.cpu});
    offset += record->bytes;
  }
  const auto* words = reinterpret_cast<const std::uint64_t*>(chunk.records);
  words_.insert(words_.end(), words, words + offset / sizeof(std::uint64_t));
  std::memset(chunk.records, 0, offset);
  chunk.end = 0;
}

void RawBuffer::deliver_until(Nanos time, const Take& take) {
  if (!std::ranges::is_sorted(entries_, {}, &Entry::time)) {
    std::ranges::stable_sort(entries_, {}, &Entry::time);
  }
  std::vector<std::uint64_t> later_words;
  std::vector<Entry> later_entries;
  for (const Entry& entry : entries_) {
    const std::uint64_t* words = &words_[entry.word];
    const auto& record = *reinterpret_cast<const raw_head*>(words);
    if (static_cast<Nanos>(entry.time) <= time) {
      take(entry.cpu, record);
      continue;
    }
    later_entries.push_back(
        {entry.time, static_cast<std::uint32_t>(later_words.size()), entry.cpu});
    later_words.insert(later_words.end(), words, words + record.bytes / sizeof(std::uint64_t));
  }
  words_.assign(later_words.begin(), later_words.end());
  entries_.assign(later_entries.begin(), later_entries.end());
}

}  // namespace iopro::bpf
