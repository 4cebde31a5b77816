#include <stridewise/stridewise.h>

namespace sw = stridewise;

int main() {
  sw::Half values[6];
  for (sw::Half& value : values) value = sw::Half(2.3);
  void* pointer = values;

  sw::Tensor x = sw::from_blob(pointer, {2, 3}, sw::DType::Float16);
  sw::Tensor y = sw::expm1(x, {.dtype = sw::DType::Float32});
  sw::expm1(x, {.out = y});
  sw::add(y, y, {.out = y, .strategy = sw::Strategy::Check});
  const float first = sw::mul(y, 2.5).data<float>()[0];
  const bool finite = sw::isfinite(1.5);

  const bool right = first == 44.921875F && y.dtype() == sw::DType::Float32 &&
                     y.shape() == sw::Shape{2, 3} && finite;
  return right ? 0 : 1;
}
