#include <stridewise/c_api.h>

int main() {
  sw_error error = SW_ERROR_INIT;
  const sw_op* op = nullptr;
  const bool refused = sw_find_op("isfnite", &op, &error) == SW_ERROR_UNKNOWN_OP;
  const sw_value number = sw_float_value(1.5);
  sw_value result = sw_none();
  const bool ran = sw_find_op("isfinite", &op, &error) == SW_OK &&
                   sw_call(op, &number, 1, &result, 1, &error) == SW_OK;
  return refused && ran && result.as.integer == 1 ? 0 : 1;
}
