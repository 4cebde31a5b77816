// The signatures that catalogue rows name. stridewise/functions.h and reductions.h have the C++
// side of each.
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
extern const Signature kPower;
extern const Signature kParts;
extern const Signature kLerp;
extern const Signature kAddcmul;
extern const Signature kAddcdiv;
extern const Signature kClamp;
extern const Signature kMaskedFill;
extern const Signature kRound;
extern const Signature kGelu;
extern const Signature kLogit;
extern const Signature kSoftplus;
extern const Signature kNanToNum;
extern const Signature kClose;
extern const Signature kFrexp;

extern const Signature kReduce;
extern const Signature kTest;
extern const Signature kSpread;
extern const Signature kLocate;
extern const Signature kScan;
extern const Signature kSort;
extern const Signature kArgsort;
extern const Signature kMedian;
extern const Signature kUnique;
extern const Signature kUniqueDim;
extern const Signature kUniqueRuns;
extern const Signature kUniqueInto;
extern const Signature kNonzero;
extern const Signature kNonzeroInto;
extern const Signature kMasked;
extern const Signature kMaskedInto;

}  // namespace stridewise::signatures
