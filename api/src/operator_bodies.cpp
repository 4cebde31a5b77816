// Defines the operators, whose bodies are in their header's macros.

// NOLINTBEGIN(misc-definitions-in-headers): only this source makes them definitions.
#define STRIDEWISE_RETURNING(function, ...) \
  STRIDEWISE_API function { return __VA_ARGS__; }
// NOLINTEND(misc-definitions-in-headers)

#include "stridewise/operators.h"
