#include "stridewise/ops/bitwise.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

// Integers and bools need no code here: the compiler vectorizes their definitions.

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_BITWISE_OPS(STRIDEWISE_DEFINE_KERNELS)
}
