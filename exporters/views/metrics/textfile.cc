// A file for node_exporter's textfile collector.
#include <condition_variable>
#include <cstdio>

#include "exporters/views/metrics/outlet.h"
#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"

namespace iopro::metrics {
namespace {

class Textfile final : public Outlet {
 public:
  Textfile(std::filesystem::path path, std::chrono::nanoseconds interval,
           const Exposition& exposition)
      : path_(std::move(path)), interval_(interval), exposition_(exposition) {
    const OutputFile trial(path_, {}, OutputFile::Readers::everyone);
  }

  std::string place() const override { return path_; }

  // It writes even what has not changed, as the file's age tells a monitor that iopro still runs.
  void run(const std::stop_token& token) override {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!token.stop_requested()) {
      write();
      timer.wait_for(lock, token, interval_, [] { return false; });
    }
  }

 private:
  // A full disk is when the metrics are wanted most, so a failure ends nothing.
  void write() {
    try {
      write_textfile(path_, *exposition_.get());
      is_failing_ = false;
    } catch (const Error& error) {
      if (std::exchange(is_failing_, true)) return;
      std::fprintf(stderr, "iopro: %s; trying again in each interval\n",
                   printable_message(error.what()).c_str());
    }
  }

  std::filesystem::path path_;
  std::chrono::nanoseconds interval_;
  const Exposition& exposition_;
  bool is_failing_ = false;
};

}  // namespace

void write_textfile(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path, {}, OutputFile::Readers::everyone);
  file.write(text);
  file.commit();
}

std::unique_ptr<Outlet> make_textfile(const std::filesystem::path& path,
                                      std::chrono::nanoseconds interval,
                                      const Exposition& exposition) {
  return std::make_unique<Textfile>(path, interval, exposition);
}

}  // namespace iopro::metrics
