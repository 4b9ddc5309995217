#include "profiler-core/io/byte_source.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "profiler-core/error.h"

namespace iopro {
namespace {

constexpr std::size_t kReadBytes = std::size_t{1} << 17;
// Holds a whole frame of the recorder's, so that none of it is used before its checksum is.
constexpr std::size_t kFrameBytes = std::size_t{4} << 20;

}  // namespace

struct ByteSource::Decompressor {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{allocated(ZSTD_createDCtx()),
                                                               ZSTD_freeDCtx};
  std::array<std::byte, kReadBytes> storage;
  ZSTD_inBuffer input{storage.data(), 0, 0};
  bool in_frame = false;
};

ByteSource::ByteSource(Descriptor file, std::string name, Bytes most)
    : file_(std::move(file)),
      name_(std::move(name)),
      most_(most),
      buffer_(std::make_unique_for_overwrite<std::byte[]>(kMaxPeek + kFrameBytes)) {}

ByteSource::~ByteSource() = default;

void ByteSource::fill(std::size_t bytes) {
  if (!std::exchange(started_, true)) detect_compression();
  if (ended_) return;
  std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
  passed_ += static_cast<Bytes>(begin_);
  end_ -= std::exchange(begin_, 0);
  while (end_ < std::min(bytes, kMaxPeek) && !ended_) {
    std::byte* room = buffer_.get() + end_;
    end_ += decompressor_ ? decompress({room, kFrameBytes}) : read_file({room, kReadBytes});
  }
}

void ByteSource::detect_compression() {
  std::uint32_t magic = 0;
  while (end_ < sizeof magic && !ended_) {
    end_ += read_file({buffer_.get() + end_, sizeof magic - end_});
  }
  std::memcpy(&magic, buffer_.get(), end_);
  if (magic != ZSTD_MAGICNUMBER &&
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START) {
    return;
  }
  decompressor_ = std::make_unique<Decompressor>();
  // For `zstd --long`. Memory is taken only for the window that a frame asks for.
  ZSTD_DCtx_setParameter(decompressor_->context.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  std::memcpy(decompressor_->storage.data(), &magic, sizeof magic);
  decompressor_->input.size = std::exchange(end_, 0);
}

std::size_t ByteSource::read_file(std::span<std::byte> into) {
  const auto room = std::min(std::ssize(into), most_ - file_bytes_read());
  const std::size_t got = read_some(file_.get(), into.first(room), name_);
  file_bytes_read_.fetch_add(static_cast<Bytes>(got), std::memory_order_relaxed);
  ended_ = got == 0;
  return got;
}

std::size_t ByteSource::decompress(std::span<std::byte> into) {
  Decompressor& state = *decompressor_;
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  for (;;) {
    if (state.in_frame || state.input.pos < state.input.size) {
      const std::size_t wanted = ZSTD_decompressStream(state.context.get(), &output, &state.input);
      if (ZSTD_isError(wanted) != 0) {
        damage_ = std::string("zstd: ") + ZSTD_getErrorName(wanted);
        ended_ = true;
        return 0;
      }
      state.in_frame = wanted != 0;
      if (!state.in_frame || output.pos == output.size) return output.pos;
      if (state.input.pos < state.input.size) continue;
    }
    state.input = {state.storage.data(), read_file(state.storage), 0};
    if (ended_) {
      if (state.in_frame) damage_ = "zstd: the last frame is not whole";
      return output.pos;
    }
  }
}

std::string damage_note(std::string_view name, std::string_view damage) {
  return fmt::format("{} is damaged ({})", name, damage);
}

}  // namespace iopro
