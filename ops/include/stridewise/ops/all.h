#pragma once

#include "stridewise/ops/arithmetic.h"
#include "stridewise/ops/comparison.h"
#include "stridewise/ops/division.h"
#include "stridewise/ops/exponential.h"
#include "stridewise/ops/selection.h"
