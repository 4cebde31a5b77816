// Holds an op of one's own to a reference, with the installed conformance suite.
#include <conformance/checks.h>
#include <stridewise/stridewise.h>

#include <iostream>

namespace sw = stridewise;

int main() {
  sw::register_op("cube", {.dtypes = sw::DType::Float32}, [](double x) { return x * x * x; });
  const auto record =
      sw::test::Record("cube").floats([](auto x) { return x * x * x; }, sw::DType::Float32);
  const std::vector<sw::test::Backend> backends = sw::test::cpu_backends();
  const std::string failures = sw::test::lines(check_values(record, backends)) +
                               sw::test::lines(check_layouts(record, backends[0])) +
                               sw::test::lines(check_strategies(record, backends[0]));
  std::cout << (failures.empty() ? "cube conforms\n" : failures);
  return failures.empty() ? 0 : 1;
}
