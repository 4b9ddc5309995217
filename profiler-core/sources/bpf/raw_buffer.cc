#include "profiler-core/sources/bpf/raw_buffer.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <queue>
#include <thread>
#include <utility>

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
  std::vector<Entry>& entries = queues_.at(chunk.cpu).entries;
  const std::size_t first_word = words_.size();
  std::uint32_t offset = 0;
  while (offset < end) {
    auto* record = reinterpret_cast<raw_head*>(&chunk.records[offset]);
    while (read_shared(*reinterpret_cast<std::uint32_t*>(record)) == 0) let_others_run();
    entries.push_back({record->time, first_word + offset / sizeof(std::uint64_t)});
    // A program that was interrupted before it read the clock is later than some that follow it.
    for (auto at = entries.end() - 1; at != entries.begin() && at[-1].time > at->time; --at) {
      std::iter_swap(at - 1, at);
    }
    offset += record->bytes;
  }
  const auto* words = reinterpret_cast<const std::uint64_t*>(chunk.records);
  words_.insert(words_.end(), words, words + offset / sizeof(std::uint64_t));
  std::memset(chunk.records, 0, offset);
  chunk.end = 0;
}

// Merges the CPUs' queues. Each turn takes all that one has before the first of the others.
void RawBuffer::deliver_until(Nanos time, const Take& take) {
  using Turn = std::pair<std::uint64_t, std::uint32_t>;  // a CPU's next time, and its number
  const auto until = static_cast<std::uint64_t>(time);
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  const auto wait_for_turn = [&](std::uint32_t cpu) {
    const Queue& queue = queues_[cpu];
    if (queue.next < queue.entries.size() && queue.entries[queue.next].time <= until) {
      turns.emplace(queue.entries[queue.next].time, cpu);
    }
  };
  for (std::uint32_t cpu = 0; cpu < queues_.size(); ++cpu) wait_for_turn(cpu);
  while (!turns.empty()) {
    const std::uint32_t cpu = turns.top().second;
    turns.pop();
    const std::uint64_t last = turns.empty() ? until : turns.top().first;
    Queue& queue = queues_[cpu];
    for (const Entry& entry : std::span(queue.entries).subspan(queue.next)) {
      if (entry.time > last) break;
      take(cpu, record_at(entry));
      ++queue.next;
    }
    wait_for_turn(cpu);
  }
  drop_delivered();
}

void RawBuffer::drop_delivered() {
  std::vector<std::uint64_t> later_words;
  for (Queue& queue : queues_) {
    const auto delivered = static_cast<std::ptrdiff_t>(std::exchange(queue.next, 0));
    queue.entries.erase(queue.entries.begin(), queue.entries.begin() + delivered);
    for (Entry& entry : queue.entries) {
      const std::span words(&words_[entry.word], record_at(entry).bytes / sizeof(std::uint64_t));
      entry.word = later_words.size();
      later_words.insert(later_words.end(), words.begin(), words.end());
    }
  }
  words_.assign(later_words.begin(), later_words.end());
}

}  // namespace iopro::bpf
