#include "stridewise/ops/activation.h"

#include "kernels.h"
#include "tabled_sigmoid.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Sigmoid>, V x) {
  return Abs(x) < kExpModerate<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Sigmoid>, V x) {
  return moderate_sigmoid(x);
}

template <class V>
HWY_INLINE V apply_saturated(Compensated<ops::Sigmoid>, V x) {
  return at_most(at_least(x, 0), 1);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Sigmoid>, V x) {
  return sigmoid(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Sigmoid>, V x) {
  return TabledSigmoid<TFromV<V>>::sigmoid(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Silu>, V x) {
  return Abs(x) < kExpModerate<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Silu>, V x) {
  return x * moderate_sigmoid(x);
}

template <class V>
HWY_INLINE V apply_saturated(Compensated<ops::Silu>, V x) {
  return at_least(x, -0.0);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Silu>, V x) {
  return silu(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Silu>, V x) {
  return TabledSigmoid<TFromV<V>>::silu(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Gelu>, V x) {
  return Abs(x) < kGeluModerate;
}
template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Gelu>, V x) {
  return gelu<true>(x);
}
template <class V>
HWY_INLINE V apply_saturated(Compensated<ops::Gelu>, V x) {
  return at_least(x, -0.0);
}
template <class V>
HWY_INLINE V apply(Compensated<ops::Gelu>, V x) {
  return gelu(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::GeluTanh>, V x) {
  return gelu_tanh(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Logit> op, V x) {
  return logit(x, as<V>(op.settings[0]), as<V>(op.settings[1]));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Softplus> op, V x) {
  return softplus(x, as<V>(op.settings[0]), as<V>(op.settings[1]));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Elu> op, V x) {
  return elu(x, as<V>(op.settings[0]));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Selu>, V x) {
  return selu(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Celu> op, V x) {
  return celu(x, as<V>(op.settings[0]));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Mish>, V x) {
  return mish(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::LogSigmoid>, V x) {
  return logsigmoid(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Tanhshrink>, V x) {
  return tanhshrink(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Softsign>, V x) {
  return softsign(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Hardsigmoid>, V x) {
  return hardsigmoid(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Hardswish>, V x) {
  return hardswish(x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_ACTIVATION_OPS(STRIDEWISE_DEFINE_KERNELS)
}
