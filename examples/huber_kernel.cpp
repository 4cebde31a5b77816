// The kernel of huber_port.cpp.
#include <stridewise/lanes.h>

STRIDEWISE_BEGIN_KERNELS

struct Huber {
  template <class V>
  STRIDEWISE_INLINE V operator()(V a, V b, V delta) const {
    const V gap = abs(a - b);
    return where(gap < delta, gap * gap * 0.5, delta * (gap - delta * 0.5));
  }
};

STRIDEWISE_END_KERNELS

STRIDEWISE_ELEMENTWISE_KERNEL(kHuber, Huber)
