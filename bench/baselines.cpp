// What a user could do instead: a plain loop, Highway's own math, or no more than a memcpy.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "baselines.cpp"
#include <hwy/foreach_target.h>  // Must come before Highway's other headers.

// clang-format off
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace stridewise::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `count` is a multiple of every vector's length.
template <class T>
void contrib_expm1(const T* from, T* to, size_t count) {
  const hn::ScalableTag<T> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d))
    hn::StoreU(hn::Expm1(d, hn::LoadU(d, from + i)), d, to + i);
}

void contrib_expm1_float(const float* from, float* to, size_t count) {
  contrib_expm1(from, to, count);
}
void contrib_expm1_double(const double* from, double* to, size_t count) {
  contrib_expm1(from, to, count);
}

}  // namespace stridewise::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

#include <cmath>

#include "cases.h"

namespace stridewise::bench {
namespace {

HWY_EXPORT(contrib_expm1_float);
HWY_EXPORT(contrib_expm1_double);

template <class T>
void add_loop(std::string_view op, std::string_view by, void (*loop)(const T*, T*, size_t)) {
  for (const int64_t size : kSizes) {
    add_case(fmt::format("{}/{}/{}/{}", op, name(dtype_of<T>), by, size),
             [=](benchmark::State& state) {
               const Tensor x = sample({size}, dtype_of<T>);
               const Tensor out = empty({size}, dtype_of<T>);
               measure(state, {x, out},
                       [&, from = x.data<T>(), to = out.data<T>()] { loop(from, to, size); });
             });
  }
}

template <class T>
void add_plain_loops() {
  add_loop<T>("expm1", "std_loop", [](const T* from, T* to, size_t count) {
    std::transform(from, from + count, to, [](T x) { return std::expm1(x); });
  });
  add_loop<T>("copy", "memcpy",
              [](const T* from, T* to, size_t count) { std::memcpy(to, from, count * sizeof(T)); });
}

}  // namespace

void add_baseline_cases() {
  add_plain_loops<float>();
  add_plain_loops<double>();
  add_loop<float>("expm1", "contrib_math", [](const float* from, float* to, size_t count) {
    HWY_DYNAMIC_DISPATCH(contrib_expm1_float)(from, to, count);
  });
  add_loop<double>("expm1", "contrib_math", [](const double* from, double* to, size_t count) {
    HWY_DYNAMIC_DISPATCH(contrib_expm1_double)(from, to, count);
  });
}

}  // namespace stridewise::bench

#endif
