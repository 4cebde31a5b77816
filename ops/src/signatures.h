// The signatures that catalogue rows name. stridewise/functions.h has the C++ side of each.
#pragma once

#include "stridewise/signature.h"

namespace stridewise::signatures {

extern const Signature kUnary;
extern const Signature kPredicate;
extern const Signature kBinary;
extern const Signature kScaled;
extern const Signature kRounded;
extern const Signature kWhere;
extern const Signature kCast;
extern const Signature kCopy;
extern const Signature kFill;

}  // namespace stridewise::signatures
