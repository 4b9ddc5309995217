#include "exporters/views/plot/gif.h"

#include <fmt/format.h>
#include <gif_lib.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "profiler-core/error.h"

namespace iopro::plot {
namespace {

constexpr int kPaletteSize = 64;
constexpr GifPixelType kClear = kPaletteSize - 1;
constexpr char kTrailer = ';';

Box bounds(const Frame& frame) {
  Box all = frame.front().box;
  for (const auto& [box, colour] : frame) {
    all = {std::min(all.left, box.left), std::min(all.top, box.top), std::max(all.right, box.right),
           std::max(all.bottom, box.bottom)};
  }
  return all;
}

class Encoder {
 public:
  Encoder(std::span<const Pixel> palette, int centiseconds) {
    std::ranges::transform(palette, colours_.begin(), [](Pixel pixel) {
      return GifColorType{pixel[0], pixel[1], pixel[2]};
    });
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, centiseconds, kClear};
    EGifGCBToExtension(&control, control_.data());
    if (!gif_) throw std::bad_alloc();
  }

  std::string encode(const Frame& frame) {
    const Box all = bounds(frame);
    const std::ptrdiff_t width = all.right - all.left;
    const int height = all.bottom - all.top;
    pixels_.assign(width * height, kClear);
    for (const auto& [box, colour] : frame) {
      for (int y = box.top; y < box.bottom; ++y) {
        std::fill_n(pixels_.begin() + (y - all.top) * width + (box.left - all.left),
                    box.right - box.left, colour);
      }
    }
    const ColorMapObject map{kPaletteSize, GifBitSize(kPaletteSize), false, colours_.data()};
    check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, static_cast<int>(control_.size()),
                           control_.data()));
    check(EGifPutImageDesc(gif_.get(), all.left, all.top, static_cast<int>(width), height, false,
                           &map));
    check(EGifPutLine(gif_.get(), pixels_.data(), static_cast<int>(pixels_.size())));
    return std::exchange(bytes_, {});
  }

 private:
  struct Closer {
    void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
  };

  static int collect(GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(bytes, bytes + count);
    return count;
  }

  void check(int result) const {
    if (result != GIF_OK) throw Error("GIF: {}", GifErrorString(gif_->Error));
  }

  std::array<GifColorType, kPaletteSize> colours_{};
  std::array<GifByteType, 4> control_{};
  std::vector<GifPixelType> pixels_;
  std::string bytes_;
  std::unique_ptr<GifFileType, Closer> gif_{EGifOpen(&bytes_, collect, nullptr)};
};

}  // namespace

std::string encode_frames(std::span<const Frame> frames, std::span<const Pixel> palette,
                          int centiseconds) {
  constexpr unsigned kMostThreads = 8;
  std::vector<std::string> encoded(frames.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Encoder encoder(palette, centiseconds);
    for (std::size_t at = next++; at < frames.size(); at = next++) {
      encoded[at] = encoder.encode(frames[at]);
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return fmt::to_string(fmt::join(encoded, ""));
}

void append_frames(int file, std::string_view encoded, std::string_view name) {
  if (::lseek(file, -1, SEEK_END) < 0) throw system_error(name);
  write_all(file, encoded, name);
  write_all(file, {&kTrailer, 1}, name);
}

}  // namespace iopro::plot
