#include "exporters/db/sqlite/batch_writer.h"

namespace iopro::sqlite {

void BatchWriter::wait_for_backlog(std::unique_lock<std::mutex>& lock, std::size_t most) {
  changed_.wait(lock, [&] { return failure_ || backlog_.size() <= most; });
  if (failure_) std::rethrow_exception(failure_);
}

void BatchWriter::add(Batch batch) {
  constexpr std::size_t kMostWaiting = 8;
  std::unique_lock lock(mutex_);
  wait_for_backlog(lock, kMostWaiting);
  backlog_.push_back(std::move(batch));
  changed_.notify_all();
}

void BatchWriter::drain() {
  std::unique_lock lock(mutex_);
  wait_for_backlog(lock, 0);
}

void BatchWriter::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop, [this] { return !backlog_.empty(); })) {
    Batch& batch = backlog_.front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      insert_(batch);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    backlog_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace iopro::sqlite
