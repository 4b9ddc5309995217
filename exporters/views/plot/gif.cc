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

Box bounds(const Frame& frame) {
  Box all = frame.front().box;
  for (const auto& [box, colour] : frame) {
    all = {std::min(all.left, box.left), std::min(all.top, box.top), std::max(all.right, box.right),
           std::max(all.bottom, box.bottom)};
  }
  return all;
}

void check(int result, const GifFileType& gif) {
  if (result != GIF_OK) throw Error("GIF: {}", GifErrorString(gif.Error));
}

// giflib's writer, with its output in memory.
class GifWriter {
 public:
  std::string bytes;

  GifFileType* get() const { return gif_.get(); }

  // Each image is painted over those before it.
  void begin_image(Box box, const ColorMapObject* colours, int transparent, int centiseconds) {
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, centiseconds, transparent};
    std::array<GifByteType, 4> extension{};
    const auto size = static_cast<int>(EGifGCBToExtension(&control, extension.data()));
    check(EGifPutExtension(get(), GRAPHICS_EXT_FUNC_CODE, size, extension.data()), *gif_);
    check(EGifPutImageDesc(get(), box.left, box.top, box.right - box.left, box.bottom - box.top,
                           false, colours),
          *gif_);
  }

  void write_pixels(std::span<GifPixelType> pixels) {
    check(EGifPutLine(get(), pixels.data(), static_cast<int>(pixels.size())), *gif_);
  }

  // Adds the trailer.
  std::string finish() {
    gif_.reset();
    return std::move(bytes);
  }

 private:
  struct Closer {
    void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
  };

  static int collect(GifFileType* gif, const GifByteType* more, int count) {
    static_cast<std::string*>(gif->UserData)->append(more, more + count);
    return count;
  }

  std::unique_ptr<GifFileType, Closer> gif_{allocated(EGifOpen(&bytes, collect, nullptr))};
};

// An image with a colour table of its own is a block that depends on no other, so several threads
// can each encode some.
class FrameEncoder {
 public:
  FrameEncoder(std::span<const Pixel> palette, int centiseconds) : centiseconds_(centiseconds) {
    std::ranges::transform(palette, colours_.begin(), [](Pixel pixel) {
      return GifColorType{pixel[0], pixel[1], pixel[2]};
    });
  }

  std::string encode(const Frame& frame) {
    const Box all = bounds(frame);
    const std::ptrdiff_t width = all.right - all.left;
    pixels_.assign(width * (all.bottom - all.top), kClear);
    for (const auto& [box, colour] : frame) {
      for (int y = box.top; y < box.bottom; ++y) {
        std::fill_n(pixels_.begin() + (y - all.top) * width + (box.left - all.left),
                    box.right - box.left, colour);
      }
    }
    const ColorMapObject map{kPaletteSize, GifBitSize(kPaletteSize), false, colours_.data()};
    writer_.begin_image(all, &map, kClear, centiseconds_);
    writer_.write_pixels(pixels_);
    return std::exchange(writer_.bytes, {});
  }

 private:
  int centiseconds_;
  std::array<GifColorType, kPaletteSize> colours_{};
  std::vector<GifPixelType> pixels_;
  GifWriter writer_;
};

struct ReaderCloser {
  void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
};

std::unique_ptr<GifFileType, ReaderCloser> read_gif(int file) {
  ::lseek(file, 0, SEEK_SET);
  int error = 0;
  // giflib closes the descriptor.
  std::unique_ptr<GifFileType, ReaderCloser> gif(DGifOpenFileHandle(::dup(file), &error));
  if (!gif) throw Error("GIF: {}", GifErrorString(error));
  check(DGifSlurp(gif.get()), *gif);
  return gif;
}

void loop_for_ever(GifFileType* gif) {
  constexpr std::string_view kApplication = "NETSCAPE2.0";
  constexpr std::array<GifByteType, 3> kNoLimit{1, 0, 0};
  check(EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE), *gif);
  check(EGifPutExtensionBlock(gif, kApplication.size(), kApplication.data()), *gif);
  check(EGifPutExtensionBlock(gif, kNoLimit.size(), kNoLimit.data()), *gif);
  check(EGifPutExtensionTrailer(gif), *gif);
}

}  // namespace

EncodedFrames encode_frames(std::span<const Frame> frames, std::span<const Pixel> palette,
                            int centiseconds) {
  constexpr unsigned kMostThreads = 8;
  std::vector<std::string> encoded(frames.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    FrameEncoder encoder(palette, centiseconds);
    for (std::size_t at = next++; at < frames.size(); at = next++) {
      encoded[at] = encoder.encode(frames[at]);
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return {fmt::to_string(fmt::join(encoded, "")), centiseconds};
}

std::string make_animation(int background, const EncodedFrames& frames) {
  const auto drawn = read_gif(background);
  const SavedImage& picture = drawn->SavedImages[0];
  const GifImageDesc& place = picture.ImageDesc;
  GifWriter writer;
  EGifSetGifVersion(writer.get(), /*gif89=*/true);
  check(EGifPutScreenDesc(writer.get(), drawn->SWidth, drawn->SHeight, drawn->SColorResolution,
                          drawn->SBackGroundColor, drawn->SColorMap),
        *writer.get());
  loop_for_ever(writer.get());
  writer.begin_image({place.Left, place.Top, place.Left + place.Width, place.Top + place.Height},
                     place.ColorMap, NO_TRANSPARENT_COLOR, frames.centiseconds);
  writer.write_pixels({picture.RasterBits, std::size_t{1} * place.Width * place.Height});
  writer.bytes += frames.bytes;
  return writer.finish();
}

}  // namespace iopro::plot
