#include "stridewise/ops/power.h"

#include "kernels.h"
#include "stridewise/ops/arithmetic.h"
#include "tabled.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE V apply(Exact<ops::Sqrt>, V x) {
  return Sqrt(x);
}

template <class V>
HWY_INLINE Complex<V> apply(Compensated<ops::Sqrt>, Complex<V> z) {
  return sqrt(z);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Rsqrt>, V x) {
  return rsqrt(x);
}

template <class V>
HWY_INLINE V apply(Widened<ops::Hypot>, V a, V b) {
  return WidenedHypot::of(a, b);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Hypot>, V a, V b) {
  return hypot(a, b);
}

struct TabledPower {
  template <bool kAnySize, class V>
  static HWY_INLINE V positive(V x, V y) {
    return tabled_exp(bounded_for_exp(product(y, tabled_log_double_double(x))));
  }
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return unusual_power<TabledPower>(x, y);
  }
};

template <class V>
HWY_INLINE MaskOf<V> is_usual(ScalarCode<ops::Pow>, V x, V y) {
  return AndNot(is_common_exponent(y), And(is_positive_normal(x), Abs(y) < ops::kInfinity));
}
template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Pow>, V x, V y) {
  return PortablePower::usual(x, y);
}
template <class V>
HWY_INLINE V apply(Compensated<ops::Pow>, V x, V y) {
  return pow(x, y);
}
// Without FMA all lanes are doubles, and floats need only the shorter formula.
template <class V>
requires(!kHasFma) HWY_INLINE V apply(Widened<ops::Pow>, V x, V y) {
  return power_by<WidenedPower>(x, y);
}
template <HasTables V>
HWY_INLINE V apply_usual(Tuned<ops::Pow>, V x, V y) {
  return TabledPower::positive<false>(x, y);
}
template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Pow>, V x, V y) {
  return with_one_nan(power_by<TabledPower>(x, y));
}

/// x^(kHalves / 2).
template <int kHalves>
struct CommonPower {
  static constexpr int kCost = kHalves == 1 || kHalves == -1 ? 4 : 1;
};
template <int kHalves, class V>
requires(kHalves == 6 || kHalves == -4) HWY_INLINE V apply_usual(CommonPower<kHalves>, V x) {
  return finite_common_power<kHalves>(x);
}
template <int kHalves, class V>
requires(kHalves == 6 || kHalves == -4) HWY_INLINE MaskOf<V> is_usual(CommonPower<kHalves> op,
                                                                      V x) {
  return Abs(apply_usual(op, x)) < HUGE_VAL;
}
template <int kHalves, class V>
HWY_INLINE V apply(CommonPower<kHalves>, V x) {
  return with_one_nan(common_power<kHalves>(x));
}

/// x^0 and x^1. The general formula is exact for them, so these give its bits, only sooner.
template <Vector V>
HWY_INLINE V apply(CommonPower<0>, V /*x*/) {
  return as<V>(1);
}
template <Vector V>
HWY_INLINE V apply(CommonPower<2>, V x) {
  return with_one_nan(x);
}

template <int kHalves, class V>
HWY_INLINE Complex<V> apply(CommonPower<kHalves>, Complex<V> z) {
  if constexpr (kHalves == 0 || kHalves == 2) {
    return kHalves == 0 ? Complex<V>{as<V>(1), as<V>(0)} : z;
  } else {
    if (HWY_LIKELY(all<V>(is_moderate_base(z)))) return common_power<kHalves>(z);
    return pow(z, Complex<V>{as<V>(kHalves * 0.5), as<V>(0)});
  }
}

template <class T, int kHalves>
constexpr KernelFunction kernel_of_power() {
  if constexpr (ComplexElement<T>) {
    return ComplexLoop<T, T>::template run<CommonPower<kHalves>>;
  } else {
    using Lane = std::conditional_t<kHasFma, ElementOf<widen_half(dtype_of<T>)>, double>;
    return VectorLoop<CommonPower<kHalves>, Lane, T, T>::run;
  }
}

template <class T, int... kHalves>
HWY_INLINE KernelFunction kernel_of_power(T y, std::integer_sequence<int, kHalves...> /*all*/) {
  KernelFunction kernel = nullptr;
  ((kernel = convert<Complex<double>>(y) == Complex<double>{kHalves * 0.5, 0}
                 ? kernel_of_power<T, kHalves>()
                 : kernel),
   ...);
  return kernel;
}

template <class T>
requires(FloatElement<T> || (HalfElement<T> && kHasFma) ||
         ComplexElement<T>) bool run_with_invariant(ScalarCode<ops::Pow>, const T* x, T y, T* out,
                                                    int64_t count, const void* state) {
  KernelFunction kernel = kernel_of_power(y, CommonHalves());
  const KernelFunction trivial = kernel_of_power(y, std::integer_sequence<int, 0, 2>());
  // In another mode the general formula would flush or round differently.
  if (trivial != nullptr && detail::FloatMode::is_usual()) kernel = trivial;
  void* const operands[] = {const_cast<T*>(x), out};
  if (kernel != nullptr) kernel(operands, count, state);
  return kernel != nullptr;
}

/// Exponentiation by squaring, with the loop over the exponent's bits outermost.
template <IntegerElement T>
bool run_with_invariant(ScalarCode<ops::Pow>, const T* x, T y, T* out, int64_t count,
                        const void* /*state*/) {
  if (ops::is_negative(y)) return false;
  if (y == 0) std::fill_n(out, count, 1);
  if (y == 1) std::memmove(out, x, count * sizeof(T));
  if (y < 2) return true;
  using Bits = std::make_unsigned_t<T>;
  constexpr KernelFunction kMultiply = scalar_loop<ScalarCode<ops::Mul>, Bits, Bits>;
  constexpr int64_t kPiece = 4096 / sizeof(T);
  HWY_ALIGN_MAX T partial[kPiece];
  for (int64_t first = 0; first < count; first += kPiece) {
    const T* power = x + first;
    const auto multiply_by = [&](const T* factor, bool is_last) {
      void* const operands[] = {const_cast<T*>(power), const_cast<T*>(factor),
                                is_last ? out + first : partial};
      const KernelState state;
      kMultiply(operands, std::min(kPiece, count - first), &state);
      power = partial;
    };
    for (Bits bit = std::bit_floor(static_cast<Bits>(y)) / 2; bit != 0; bit /= 2) {
      multiply_by(power, bit == 1 && (y & 1) == 0);
      if ((y & bit) != 0) multiply_by(x + first, bit == 1);
    }
  }
  return true;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_POWER_OPS(STRIDEWISE_DEFINE_KERNELS)
}
