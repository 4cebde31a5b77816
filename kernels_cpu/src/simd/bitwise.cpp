// Integers and bools need no Highway code: the compiler vectorizes their definitions.
#include "stridewise/ops/bitwise.h"

#include "kernels.h"

namespace stridewise::ops {
STRIDEWISE_BITWISE_OPS(STRIDEWISE_DEFINE_KERNELS)
}
