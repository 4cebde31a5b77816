#include "keys.h"

#include <cmath>
#include <numeric>

namespace stridewise::cpu {
namespace {

void transcode(KernelFunction function, const void* from, int64_t from_size, void* to,
               int64_t to_size, int64_t count, const Context& context) {
  for_ranges(context, count, count, [=](int64_t begin, int64_t end) {
    void* const arrays[] = {
        const_cast<std::byte*>(static_cast<const std::byte*>(from)) + begin * from_size,
        static_cast<std::byte*>(to) + begin * to_size};
    function(arrays, end - begin, nullptr);
  });
}

/// For up to kFewKeys. A key's place is the number of those that belong before it, which takes no
/// branch to count.
template <class Key>
void argsort_by_ranks(const Key* keys, int64_t count, int64_t* order) {
  for (int64_t i = 0; i < count; ++i) {
    int64_t rank = 0;
    for (int64_t j = 0; j < i; ++j) rank += keys[j] <= keys[i];
    for (int64_t j = i + 1; j < count; ++j) rank += keys[j] < keys[i];
    order[rank] = i;
  }
}

constexpr int kMostDigitBits = 10;

/// One pass of a radix sort. It writes the indices `index_at(0)`, `index_at(1)`, ... to `order`,
/// sorted stably by `bits` bits of `key - low`, from bit `shift` on.
template <class Key>
void distribute(const Key* keys, Key low, int shift, int bits, int64_t count, auto index_at,
                int64_t* order) {
  const Key mask = (Key{1} << bits) - 1;
  const auto digit_of = [=](int64_t index) { return (keys[index] - low) >> shift & mask; };
  std::array<int64_t, 1 << kMostDigitBits> starts;
  std::fill_n(starts.begin(), mask + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++starts[digit_of(i)];
  std::exclusive_scan(starts.begin(), starts.begin() + mask + 1, starts.begin(), int64_t{0});
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = index_at(i);
    order[starts[digit_of(index)]++] = index;
  }
}

}  // namespace

template <class Key>
void Keys<Key>::encode(const void* elements, int64_t count, Key* keys) const {
  transcode(codec_.encode, elements, itemsize(dtype_), keys, sizeof(Key), count, context_);
}

template <class Key>
void Keys<Key>::decode(const Key* keys, int64_t count, void* elements) const {
  transcode(codec_.decode, keys, sizeof(Key), elements, itemsize(dtype_), count, context_);
}

template <class Key>
int64_t Keys<Key>::find(const Key* keys, int64_t count, Key key, int64_t rank) const {
  constexpr int64_t kPiece = 256;
  int64_t place = 0;
  for (; place + kPiece < count; place += kPiece) {
    const int64_t found = census(keys + place, kPiece, {key, key}).inside;
    if (found > rank) break;
    rank -= found;
  }
  for (; place < count; ++place) {
    if (keys[place] == key && rank-- == 0) break;
  }
  return place;
}

/// Stratified sampling: takes one key from each of `wanted` equal slices, then sorts the samples.
/// The offset within a slice is pseudo-random, so that periodic data does not bias them.
template <class Key>
void Keys<Key>::sample(const Key* keys, int64_t count, Key* samples, int64_t wanted) const {
  const auto share = static_cast<uint64_t>(count / wanted);
  uint64_t state = 0;
  for (int64_t i = 0; i < wanted; ++i) {
    state = state * 0x5851F42D4C957F2D + 0x9E3779B97F4A7C15;
    samples[i] = keys[i * share + ((state >> 40) * std::min<uint64_t>(share, 1 << 24) >> 24)];
  }
  kernels().sort(samples, wanted);
}

/// With several threads this is a sample sort: samples split the range of keys, and each thread
/// extracts and sorts the keys in its own part.
template <class Key>
void Keys<Key>::sort(Key* keys, int64_t count) const {
  constexpr int64_t kSamples = 1024;
  const int parts = std::min(thread_count(context_, work_of(count, 2)), 64);
  if (parts == 1) return kernels().sort(keys, count);
  std::array<Key, kSamples> samples;
  sample(keys, count, samples.data(), kSamples);
  const Scratch<Key> sorted(count, context_);
  for_parts(context_, parts, [&](int part) {
    const Key low = part == 0 ? 0 : samples[kSamples * part / parts];
    const Key above = part + 1 == parts ? 0 : samples[kSamples * (part + 1) / parts];
    if (low == above && part + 1 != parts) return;
    const KeyRange<Key> range = {low, above - 1};
    const auto [below, inside] = census(keys, count, range);
    kernels().extract(keys, count, range, sorted.data() + below, inside);
    kernels().sort(sorted.data() + below, inside);
  });
  for_ranges(context_, count, count, [&](int64_t begin, int64_t end) {
    std::copy(sorted.data() + begin, sorted.data() + end, keys + begin);
  });
}

/// Sorts the indices in `order` by key, using only an integer sort. Each 64-bit word gets the index
/// in its low `place_bits`, which makes the sort stable, and above that the leading bits of
/// `key - low`. `open_bits` is the number of key bits still to compare. If they do not all fit,
/// runs that tie are sorted recursively on the remaining bits.
template <class Key>
void Keys<Key>::refine(const Key* keys, Key low, int open_bits, int place_bits, uint64_t* order,
                       int64_t count) const {
  const int left_bits = std::max(open_bits - (64 - place_bits), 0);
  const uint64_t place_mask = (uint64_t{1} << place_bits) - 1;
  for_ranges(context_, count, work_of(count, 2), [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      order[i] |= uint64_t{keys[order[i]] - low} >> left_bits << place_bits;
  });
  Keys<uint64_t>(DType::UInt64, context_).sort(order, count);
  for (int64_t begin = 0; begin < count && left_bits > 0;) {
    int64_t end = begin + 1;
    while (end < count && (order[end] ^ order[begin]) <= place_mask) ++end;
    if (end - begin > 1) {
      for (int64_t i = begin; i < end; ++i) order[i] &= place_mask;
      refine(keys, low, left_bits, place_bits, order + begin, end - begin);
    }
    begin = end;
  }
  for (int64_t i = 0; i < count; ++i) order[i] &= place_mask;
}

template <class Key>
void Keys<Key>::argsort(const Key* keys, int64_t count, int64_t* order) const {
  if (count <= kFewKeys) return argsort_by_ranks(keys, count, order);
  // Among keys that have no order this test ends at once, but with a mispredicted branch.
  constexpr int64_t kLongSort = 64;
  if (count > kLongSort && std::is_sorted(keys, keys + count))
    return std::iota(order, order + count, int64_t{0});
  const auto [low, high] = kernels().span(keys, count);
  const int bits = std::bit_width(high - low);
  const int place_bits = std::bit_width(static_cast<uint64_t>(count - 1));
  // A pass pays for its table of counts if that is no longer than the keys.
  const int digit_bits = std::min(place_bits, kMostDigitBits);
  if (bits <= digit_bits) {
    distribute(keys, low, 0, bits, count, std::identity(), order);
  } else if (bits <= 2 * digit_bits) {
    const Scratch<int64_t> scratch(count, context_);
    int64_t* partial = scratch.data();
    distribute(keys, low, 0, bits / 2, count, std::identity(), partial);
    distribute(
        keys, low, bits / 2, bits - bits / 2, count, [=](int64_t i) { return partial[i]; }, order);
  } else {
    std::iota(order, order + count, 0);
    refine(keys, low, bits, place_bits, reinterpret_cast<uint64_t*>(order), count);
  }
}

/// Selection by sampling, as in Floyd-Rivest: two samples bracket the wanted rank with high
/// probability, and only the keys between them are sorted. If the bracket misses, all keys are
/// sorted.
template <class Key>
std::pair<Key, int64_t> Keys<Key>::select(const Key* keys, int64_t count, int64_t rank,
                                          Key* scratch) const {
  constexpr int64_t kFew = 512;
  Census found;
  if (count > kFew) {
    const int64_t samples = std::clamp<int64_t>(count / 32, 128, 8192);
    sample(keys, count, scratch, samples);
    const auto center = static_cast<int64_t>(
        static_cast<double>(rank) / static_cast<double>(count) * static_cast<double>(samples));
    const auto margin = static_cast<int64_t>(2 * std::sqrt(samples));
    const KeyRange<Key> range = {center < margin ? 0 : scratch[center - margin],
                                 center + margin < samples ? scratch[center + margin] : ~Key{0}};
    const int parts = thread_count(context_, count);
    detail::SmallVector<Census, 64> shares(parts);
    for_parts(context_, parts, [&](int part) {
      const int64_t begin = share_begin(count, parts, part);
      const int64_t length = share_begin(count, parts, part + 1) - begin;
      shares[part] = kernels().extract(keys + begin, length, range, scratch + begin, length);
    });
    for (int part = 0; part < parts; ++part) {
      if (part > 0)
        std::memmove(scratch + found.inside, scratch + share_begin(count, parts, part),
                     shares[part].inside * sizeof(Key));
      found = {found.below + shares[part].below, found.inside + shares[part].inside};
    }
  }
  if (rank < found.below || rank >= found.below + found.inside) {
    std::copy_n(keys, count, scratch);
    found = {0, count};
  }
  sort(scratch, found.inside);
  Key* answer = scratch + (rank - found.below);
  return {*answer, answer - std::lower_bound(scratch, answer, *answer)};
}

template class Keys<uint32_t>;
template class Keys<uint64_t>;

}  // namespace stridewise::cpu
