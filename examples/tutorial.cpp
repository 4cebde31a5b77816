// A place for the steps of docs/tutorial.md. `./dev demo tutorial` builds and runs it.
#include <stridewise/stridewise.h>

#include <iostream>

namespace sw = stridewise;

int main() {
  // Put one step at a time in place of this line.
  std::cout << sw::arange(3) << '\n';
}
