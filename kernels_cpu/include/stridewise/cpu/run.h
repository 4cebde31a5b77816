// The CPU back end, as api/ sees it. Each function copies the inputs that the plan flags, then
// runs the plan in tiles, on as many threads as pay off.
#pragma once

#include "stridewise/backend.h"
#include "stridewise/tile_kernel.h"

namespace stridewise::cpu {

const Backend& backend();

/// Casts each input to its value dtype and then to the kernel's, and each output the other way.
void run(const Plan& plan, const TileKernel& kernel, const Context& context);

/// Runs one form of a catalogue op.
void run(const Plan& plan, const Op& op, size_t form, Settings settings, const Context& context);

enum class Sought : uint8_t { Zero, Negative };

/// Whether an integer input has such a value after its cast.
bool contains(const Plan& plan, size_t input, Sought sought, const Context& context);

}  // namespace stridewise::cpu
