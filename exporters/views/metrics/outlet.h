// Where the metrics go. Each outlet works on a thread of its own, so that neither a client nor a
// slow disk can hold up the reader of events.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

namespace iopro::metrics {

// The latest text of all metrics.
class Exposition {
 public:
  void set(std::string text) {
    auto next = std::make_shared<const std::string>(std::move(text));
    const std::lock_guard lock(mutex_);
    text_.swap(next);
  }
  std::shared_ptr<const std::string> get() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const std::string> text_;
};

class Outlet {
 public:
  virtual ~Outlet() = default;
  // For messages.
  virtual std::string place() const = 0;
  // Hands out the exposition until a stop is requested.
  virtual void run(const std::stop_token& token) = 0;
};

// Both throw Error at once if the address or the file cannot be used, and start no thread.
// `address` is HOST:PORT or [IPV6]:PORT. With only a port, the host is 127.0.0.1.
std::unique_ptr<Outlet> make_http_server(const std::string& address, const Exposition& exposition);
std::unique_ptr<Outlet> make_textfile(const std::filesystem::path& path,
                                      std::chrono::nanoseconds interval,
                                      const Exposition& exposition);

// Replaces the file in one step with one that node_exporter's user can read.
void write_textfile(const std::filesystem::path& path, std::string_view text);

}  // namespace iopro::metrics
