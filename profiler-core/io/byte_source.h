// The bytes of a file or a pipe, decompressed if they are zstd's, with room to look ahead.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/units.h"

namespace iopro {

class ByteSource {
 public:
  static constexpr std::size_t kMaxPeek = std::size_t{2} << 20;

  // Reads from the file's current position. `name` is what messages call it. The file is taken to
  // end after `most` bytes, even if it grows.
  ByteSource(Descriptor file, std::string name, Bytes most = INT64_MAX);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  // What comes next: at least `bytes`, unless the input ends first. Valid until the next peek.
  std::span<const std::byte> peek(std::size_t bytes) {
    if (end_ - begin_ < bytes) fill(bytes);
    return {buffer_.get() + begin_, end_ - begin_};
  }
  std::string_view peek_text(std::size_t bytes) {
    const auto ahead = peek(bytes);
    return {reinterpret_cast<const char*>(ahead.data()), ahead.size()};
  }
  template <typename Value>
  std::optional<Value> peek_as() {
    const auto bytes = peek(sizeof(Value));
    if (bytes.size() < sizeof(Value)) return std::nullopt;
    Value value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  // No more than the last peek gave.
  void skip(std::size_t bytes) { begin_ += bytes; }

  const std::string& name() const { return name_; }
  // Of what comes next, after decompression.
  Bytes offset() const { return passed_ + static_cast<Bytes>(begin_); }
  bool compressed() const { return decompressor_ != nullptr; }
  // Why decompression ended early, or empty.
  const std::string& damage() const { return damage_; }
  // How much of the file itself has been read. Any thread may ask.
  Bytes file_bytes_read() const { return file_bytes_read_.load(std::memory_order_relaxed); }

 private:
  struct Decompressor;

  void fill(std::size_t bytes);
  void detect_compression();
  std::size_t read_file(std::span<std::byte> into);
  std::size_t decompress(std::span<std::byte> into);

  Descriptor file_;
  std::string name_;
  Bytes most_;
  std::unique_ptr<std::byte[]> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  Bytes passed_ = 0;
  bool started_ = false;
  bool ended_ = false;
  std::unique_ptr<Decompressor> decompressor_;
  std::string damage_;
  std::atomic<Bytes> file_bytes_read_ = 0;
};

// What to tell of a file that could not be decompressed or unpacked to its end.
std::string damage_note(std::string_view name, std::string_view damage);

}  // namespace iopro
