#include "profiler-core/sources/log/xor_pack.h"

#include <optional>
#include <utility>

#include "profiler-core/sources/log/pack.h"

namespace iopro {
namespace {

struct XorPackHeader {
  std::uint32_t magic = kXorPackMagic;
  std::uint32_t bytes = 0;        // with this header
  std::uint32_t chunk_bytes = 0;  // of all chunks together
  std::uint32_t words = 0;        // that differ
};

// Blocks are read and written whole, so each buffer has this much room past its content.
constexpr std::size_t kSlack = 2 * kBlockBytes;
constexpr std::size_t kContexts = 2048;

constexpr std::size_t blocks_for(std::size_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes;
}

std::byte* room_in(std::vector<std::byte>& buffer, std::size_t bytes) {
  if (buffer.size() < bytes + kSlack) buffer.resize(bytes + kSlack);
  return buffer.data();
}

enum class Direction : std::uint8_t { to_differences, to_chunks };

// XORs each chunk header with the one before it, and each event with its model: the event that last
// came after the same kinds of event. The same steps undo this, as models lie earlier in the
// chunks.
template <Direction kDirection>
class Differ {
 public:
  Differ(const std::byte* from, std::byte* to, const EventLengths& lengths)
      : from_(from), to_(to), lengths_(lengths) {
    for (std::size_t low = 0; low < steps_.size(); ++low) {
      const std::size_t bytes = (1 + lengths.words(low % IOPRO_TYPES)) * kWordBytes;
      steps_[low] = bytes <= kBlockBytes ? bytes : kLongEvent;
    }
  }

  // Returns the number of events, or nothing if a chunk has an impossible length.
  [[gnu::always_inline]] std::optional<std::int64_t> run(std::size_t size) {
    std::int64_t events = 0;
    for (std::size_t at = 0, last = 0; at < size;) {
      if (size - at < sizeof(iopro_chunk)) return std::nullopt;
      if (at == 0) {
        std::memcpy(to_, from_, sizeof(iopro_chunk));
      } else {
        xor_words(at, last, sizeof(iopro_chunk));
      }
      const auto header = load<iopro_chunk>(chunks() + at);
      if (header.bytes < sizeof header || header.bytes > size - at ||
          header.bytes % kWordBytes != 0) {
        return std::nullopt;
      }
      const std::int64_t count = xor_events(at + sizeof header, at + header.bytes);
      if ((header.flags & IOPRO_CHUNK_ANNOTATIONS) == 0) events += count;
      last = std::exchange(at, at + header.bytes);
    }
    return events;
  }

 private:
  // The step over an event that may be longer than a block. It lands past the end of any chunk, so
  // the inner loop needs only one test.
  static constexpr std::size_t kLongEvent = std::size_t{1} << 30;
  using Block [[gnu::vector_size(kBlockBytes)]] = std::uint32_t;

  const std::byte* chunks() const { return kDirection == Direction::to_chunks ? to_ : from_; }

  [[gnu::noinline]] void xor_words(std::size_t at, std::size_t model, std::size_t bytes) const {
    for (std::size_t offset = 0; offset < bytes; offset += kWordBytes) {
      const std::uint32_t word =
          load<std::uint32_t>(from_ + at + offset) ^ load<std::uint32_t>(chunks() + model + offset);
      std::memcpy(to_ + at + offset, &word, sizeof word);
    }
  }

  // What this writes past the end of an event is replaced by the next one.
  [[gnu::always_inline]] void xor_block(const std::byte* from, std::byte* to, std::size_t at,
                                        std::size_t model) const {
    if (kDirection == Direction::to_chunks && at - model < kBlockBytes) [[unlikely]] {
      return xor_words(at, model, kBlockBytes);
    }
    Block block;
    Block other;
    std::memcpy(&block, from + at, sizeof block);
    std::memcpy(&other, (kDirection == Direction::to_chunks ? to : from) + model, sizeof other);
    block ^= other;
    std::memcpy(to + at, &block, sizeof block);
  }

  [[gnu::always_inline]] std::int64_t xor_events(std::size_t at, std::size_t end) {
    // Copies, as the compiler must assume that a store to the chunks changes the members.
    const std::byte* const from = from_;
    std::byte* const to = to_;
    const std::byte* const plain = chunks();
    std::size_t context = context_;
    std::int64_t count = 0;
    while (at < end) {
      std::size_t model = 0;
      do {
        model = std::exchange(models_[context], at);
        xor_block(from, to, at, model);
        const auto low = std::to_integer<std::size_t>(plain[at]);
        context = (context * 8 + low) % kContexts;
        at += steps_[low];
        ++count;
      } while (at < end);
      if (at < kLongEvent) break;
      at -= kLongEvent;
      xor_block(from, to, at + kBlockBytes, model + kBlockBytes);
      std::size_t length = lengths_.of(load<EventHead>(plain + at).type(), plain + at);
      if (length > 2 * kBlockBytes || length < 2 * kWordBytes) [[unlikely]] {
        // In a damaged chunk it may be any number, but the word that it came from is the event's.
        length = std::min(std::max(length, 2 * kWordBytes), end - at);
        xor_words(at, model, length);
      }
      at += length;
    }
    context_ = context;
    return count;
  }

  const std::byte* from_;
  std::byte* to_;
  EventLengths lengths_;
  std::size_t context_ = 0;
  std::array<std::size_t, 256> steps_{};         // by the lowest byte of an event's head
  std::array<std::size_t, kContexts> models_{};  // the offset of each context's model
};

#if defined(__x86_64__)
template <Direction kDirection>
[[gnu::target("avx2")]] std::optional<std::int64_t> run_with_avx2(Differ<kDirection>& differ,
                                                                  std::size_t size) {
  return differ.run(size);
}
#endif

template <Direction kDirection>
std::optional<std::int64_t> run_differ(const std::byte* from, std::byte* to, std::size_t size,
                                       const EventLengths& lengths,
                                       [[maybe_unused]] bool use_avx2) {
  Differ<kDirection> differ(from, to, lengths);
#if defined(__x86_64__)
  if (use_avx2) return run_with_avx2(differ, size);
#endif
  return differ.run(size);
}

std::size_t clear_bits_in(const std::byte* masks, std::size_t bytes) {
  std::size_t bits = 8 * bytes;
  for (; bytes >= sizeof(std::uint64_t); bytes -= sizeof(std::uint64_t)) {
    bits -= std::popcount(load<std::uint64_t>(masks + bytes - sizeof(std::uint64_t)));
  }
  while (bytes > 0) bits -= std::popcount(std::to_integer<unsigned>(masks[--bytes]));
  return bits;
}

}  // namespace

XorPacker::Packed XorPacker::pack(std::vector<std::byte>& chunks, const EventLengths& lengths) {
  const std::size_t size = chunks.size();
  std::byte* differences = room_in(differences_, size);
  chunks.resize(size + kSlack);
  const std::int64_t events =
      run_differ<Direction::to_differences>(chunks.data(), differences, size, lengths, use_avx2_)
          .value_or(0);
  chunks.resize(size);
  std::memset(differences + size, 0, kBlockBytes);

  // At worst nothing is zero, and the masks add a little more than an eighth.
  std::byte* start = room_in(packed_, sizeof(XorPackHeader) + size + size / 4 + kSlack);
  std::byte* next = start + sizeof(XorPackHeader);
  std::byte* words = room_in(words_, size);
  const std::size_t word_bytes =
      drop_zeros<std::uint32_t>(differences, blocks_for(size), next, words, use_avx2_);
  next += blocks_for(size) * kMaskBytes<std::uint32_t>;
  std::memset(words + word_bytes, 0, kBlockBytes);
  std::byte* masks = std::exchange(next, next + blocks_for(word_bytes) * kMaskBytes<std::uint8_t>);
  next += drop_zeros<std::uint8_t>(words, blocks_for(word_bytes), masks, next, use_avx2_);

  const XorPackHeader header{.bytes = static_cast<std::uint32_t>(next - start),
                             .chunk_bytes = static_cast<std::uint32_t>(size),
                             .words = static_cast<std::uint32_t>(word_bytes / kWordBytes)};
  std::memcpy(start, &header, sizeof header);
  return {{start, next}, events};
}

std::span<const std::byte> XorPacker::unpack(std::span<const std::byte> pack,
                                             const EventLengths& lengths) {
  const auto header = load<XorPackHeader>(pack.data());
  const std::size_t size = header.chunk_bytes;
  const std::size_t word_bytes = header.words * kWordBytes;
  const std::size_t word_mask_bytes = blocks_for(size) * kMaskBytes<std::uint32_t>;
  const std::size_t byte_mask_bytes = blocks_for(word_bytes) * kMaskBytes<std::uint8_t>;
  const std::size_t kept_at = sizeof header + word_mask_bytes + byte_mask_bytes;
  if (size > kMaxPackBytes || kept_at > pack.size()) return {};
  const std::byte* word_masks = pack.data() + sizeof header;
  const std::byte* byte_masks = word_masks + word_mask_bytes;
  const auto kept = pack.subspan(kept_at);
  if (clear_bits_in(word_masks, word_mask_bytes) != header.words ||
      clear_bits_in(byte_masks, byte_mask_bytes) != kept.size()) {
    return {};
  }

  std::ranges::copy(kept, room_in(packed_, kept.size()));
  std::byte* words = room_in(words_, word_bytes);
  restore_zeros<std::uint8_t>(packed_.data(), byte_masks, blocks_for(word_bytes), words, use_avx2_);
  std::byte* differences = room_in(differences_, size);
  restore_zeros<std::uint32_t>(words, word_masks, blocks_for(size), differences, use_avx2_);
  std::byte* chunks = room_in(chunks_, size);
  if (!run_differ<Direction::to_chunks>(differences, chunks, size, lengths, use_avx2_)) return {};
  return {chunks, size};
}

}  // namespace iopro
