// Each interpreter has a file of its own, so that they compile side by side.
#include "interpreter.cuh"

const void* stridewise::cuda::wide_interpreter() {
  return reinterpret_cast<const void*>(interpreter_kernel<8>);
}
