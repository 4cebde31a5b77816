// The kernels for all casts. Each gives what `convert` does.
#include "../target.h"
#include "packed_masks.h"
#include "stridewise/reproducible.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

/// The identity op, for casts in which `load` and `store` do the whole conversion.
struct Unchanged {};

template <class V>
HWY_INLINE V apply(Unchanged, V x) {
  return x;
}

struct IsNonzero {};

template <class V>
HWY_INLINE MaskOf<V> apply(IsNonzero, V x) {
  return Not(Eq(x, Zero(DFromV<V>())));
}

template <class To>
struct Convert {
  To operator()(auto value) const { return convert<To>(value); }
};

/// Any nonzero byte is true. Compilers do not vectorize the conversion of a bool to a float.
template <class To>
struct ConvertTruth {
  To operator()(uint8_t byte) const { return convert<To>(std::min<uint8_t>(byte, 1)); }
};

/// Converts to float with round-to-odd, which avoids double rounding on the way to a narrower one.
struct ToOddFloat {
  template <class From>
  float operator()(From value) const {
    if constexpr (ComplexElement<From>) {
      return detail::round_to_odd(value.re);
    } else if constexpr (std::integral<From> && sizeof(From) == 4) {
      // This needs no doubles, and leaves at least 15 significant bits: enough for any short float.
      return static_cast<float>(detail::with_sticky_bit<24>(value));
    } else {
      return detail::round_to_odd(value);
    }
  }
};

template <size_t kItemsize>
void copy_bytes(void* const* operands, int64_t count, const void* state) {
  const int64_t bytes = count * int64_t{kItemsize};
  if (bytes <= kPrefetchDistance)
    prefetcher_in(state).step(bytes, static_cast<std::byte*>(operands[1]));
  if (operands[0] != operands[1]) std::memcpy(operands[1], operands[0], static_cast<size_t>(bytes));
}

HWY_NOINLINE void through_floats(KernelFunction first, KernelFunction second, int64_t from_size,
                                 int64_t to_size, void* const* operands, int64_t count) {
  constexpr int64_t kChunk = 512;
  HWY_ALIGN_MAX float floats[kChunk];
  for (int64_t done = 0; done < count; done += kChunk) {
    void* const arrays[] = {static_cast<uint8_t*>(operands[0]) + done * from_size, floats,
                            static_cast<uint8_t*>(operands[1]) + done * to_size};
    first(arrays, std::min(kChunk, count - done), nullptr);
    second(arrays + 1, std::min(kChunk, count - done), nullptr);
  }
}

template <KernelFunction kFirst, KernelFunction kSecond, class From, class To>
void two_casts(void* const* operands, int64_t count, const void* /*state*/) {
  through_floats(kFirst, kSecond, sizeof(From), sizeof(To), operands, count);
}

/// Whether `widening_loop` has the cast. A uint32 is too wide for the instructions that make
/// floats.
template <class From, class To>
concept Widens = std::integral<From> && sizeof(From) < sizeof(To) &&
                 (IntegerElement<To> || (FloatElement<To> && !std::is_same_v<From, uint32_t>));

template <class D, class From>
HWY_INLINE Vec<D> load_integers_as(D d, const From* from) {
  using Unsigned = std::conditional_t<sizeof(TFromD<D>) == 2, uint16_t, uint32_t>;
  const Rebind<std::conditional_t<std::is_signed_v<From>, hwy::MakeSigned<Unsigned>, Unsigned>, D>
      words;
  using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
  auto x = load_widened(words, reinterpret_cast<const Stored*>(from));
  if constexpr (std::is_same_v<From, bool>) x = Min(x, Set(words, 1));
  if constexpr (std::is_same_v<TFromD<D>, float>) {
    return ConvertTo(d, BitCast(Rebind<int32_t, D>(), x));
  } else if constexpr (std::is_same_v<TFromD<D>, double>) {
    return PromoteTo(d, BitCast(Rebind<int32_t, D>(), x));
  } else if constexpr (sizeof(TFromD<D>) == 8) {
    return BitCast(d, PromoteTo(Rebind<hwy::MakeWide<TFromD<decltype(words)>>, D>(), x));
  } else {
    return BitCast(d, x);
  }
}

/// Widens integers as it loads them. Compilers load whole vectors, and need more shuffles to split
/// those.
template <class From, class To>
void widening_loop(void* const* operands, int64_t count, const void* state) {
  constexpr int64_t kStep = 4 * HWY_LANES(To);
  const ScalableTag<To> d;
  const auto* from = static_cast<const From*>(operands[0]);
  auto* to = static_cast<To*>(operands[1]);
  const Prefetcher prefetcher = prefetcher_in(state);
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    prefetcher.step(kStep, from + i, to + i);
#pragma GCC unroll 4
    for (int64_t at = i; at < i + kStep; at += HWY_LANES(To))
      StoreU(load_integers_as(d, from + at), d, to + at);
  }
  for (; i + int64_t{HWY_LANES(To)} <= count; i += HWY_LANES(To))
    StoreU(load_integers_as(d, from + i), d, to + i);
  // The remainder tells the compiler how few are left.
  for (int64_t rest = 0; rest < (count - i) % int64_t{HWY_LANES(To)}; ++rest)
    to[i + rest] = convert<To>(load_element(from, i + rest));
}

template <class From, class To>
constexpr KernelFunction choose_cast() {
  constexpr bool kIntegers = IntegerElement<From> && IntegerElement<To>;
  if constexpr ((std::is_same_v<From, To> && !std::is_same_v<To, bool>) ||
                (kIntegers && sizeof(From) == sizeof(To))) {
    return copy_bytes<sizeof(To)>;
  } else if constexpr (std::is_same_v<From, bool> && ShortFloatElement<To>) {
    return two_casts<choose_cast<From, float>(), choose_cast<float, To>(), From, To>;
  } else if constexpr (std::is_same_v<From, bool> && ComplexElement<To>) {
    return scalar_loop<ConvertTruth<To>, uint8_t>;
  } else if constexpr (IntegerElement<From> && std::is_signed_v<From> &&
                       (std::is_same_v<To, bool> || (kIntegers && sizeof(To) < sizeof(From)))) {
    return choose_cast<std::make_unsigned_t<From>, To>();
  } else if constexpr (std::is_same_v<To, bool> && PacksMasks<IsNonzero, From, From>) {
    return packing_loop<IsNonzero, scalar_loop<Convert<To>, From>, From, 0>;
  } else if constexpr (std::integral<From> && IntegerElement<To> && std::is_signed_v<To>) {
    return choose_cast<From, std::make_unsigned_t<To>>();
  } else if constexpr (Widens<From, To>) {
    return widening_loop<From, To>;
  } else if constexpr ((HalfElement<From> && std::is_same_v<To, float>) ||
                       (std::is_same_v<From, float> && HalfElement<To>) ||
                       (FloatElement<From> && FloatElement<To>)) {
    return VectorLoop<Unchanged,
                      std::conditional_t<sizeof(From) == 8 || sizeof(To) == 8, double, float>, To,
                      From>::run;
  } else if constexpr (std::is_same_v<From, float> ||
                       (Float8Element<From> && std::is_same_v<To, float>)) {
    return scalar_loop<Convert<To>, From>;
  } else if constexpr (ShortFloatElement<From>) {
    return two_casts<choose_cast<From, float>(), choose_cast<float, To>(), From, To>;
  } else if constexpr (ShortFloatElement<To>) {
    return two_casts<scalar_loop<ToOddFloat, From>, choose_cast<float, To>(), From, To>;
  } else {
    return scalar_loop<Convert<To>, From>;
  }
}

template <class From, class To>
constexpr KernelFunction included_cast() {
  if constexpr (kMovedDTypes.contains(dtype_of<From>) && kMovedDTypes.contains(dtype_of<To>)) {
    return choose_cast<From, To>();
  } else {
    return nullptr;
  }
}

template <DType kDType>
struct UnifyNans {
  auto operator()(auto bits) const {
    constexpr NanFormat kFormat = *NanFormat::of(kDType);
    return kFormat.with_one_nan(bits);
  }
};

template <DType kDType>
void unify_nans(void* const* operands, int64_t count, const void* state) {
  constexpr DType kPart = to_real(kDType);
  scalar_loop<UnifyNans<kPart>, hwy::UnsignedFromSize<itemsize(kPart)>>(
      operands, kPart != kDType ? 2 * count : count, state);
}

template <DType kDType>
constexpr KernelFunction unifier_of() {
  if constexpr (NanFormat::of(kDType).has_value()) return unify_nans<kDType>;
  return nullptr;
}

template <size_t... kDType>
constexpr CastTable::value_type all_unifiers(std::index_sequence<kDType...> /*dtypes*/) {
  return {unifier_of<static_cast<DType>(kDType)>()...};
}

template <class From, size_t... kTo>
constexpr CastTable::value_type casts_from(std::index_sequence<kTo...> /*dtypes*/) {
  return {included_cast<From, ElementOf<static_cast<DType>(kTo)>>()...};
}

template <size_t... kFrom>
constexpr CastTable all_casts(std::index_sequence<kFrom...> dtypes) {
  return {casts_from<ElementOf<static_cast<DType>(kFrom)>>(dtypes)...};
}

}  // namespace

extern constexpr CastTable::value_type kUnifiers =
    all_unifiers(std::make_index_sequence<kStoredDTypeCount>());
extern constexpr CastTable kCasts = all_casts(std::make_index_sequence<kStoredDTypeCount>());

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
