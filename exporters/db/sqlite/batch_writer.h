// Inserts batches on a thread of its own, so that reading and linking go on meanwhile.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "exporters/db/sqlite/database.h"

namespace iopro::sqlite {

// What `insert` uses is the writer's from the first add() until drain() returns. Both throw what
// it threw.
class BatchWriter {
 public:
  explicit BatchWriter(std::function<void(Batch&)> insert) : insert_(std::move(insert)) {}

  // Blocks while too many batches are waiting already.
  void add(Batch batch);
  void drain();

 private:
  void wait_for_backlog(std::unique_lock<std::mutex>& lock, std::size_t most);
  void run(const std::stop_token& stop);

  std::function<void(Batch&)> insert_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> backlog_;  // the first is being inserted
  std::exception_ptr failure_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace iopro::sqlite
