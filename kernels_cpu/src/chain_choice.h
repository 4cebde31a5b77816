// Decides which of a program's instructions run in chains, and which keep their own kernels.
#pragma once

#include "chaining.h"

namespace stridewise::cpu {

/// For each instruction, its recipe if it is to be in a chain.
using Recipes = std::vector<std::optional<Recipe>>;

/// Gives an instruction's slots: its inputs, and then its results.
using SlotsOf = std::function<std::span<const uint32_t>(size_t instruction)>;

/// The end of the chain that begins at `begin`, or the next instruction if that has no recipe.
size_t end_of_chain(const Recipes& recipes, size_t begin);

/// Drops the recipes of the instructions that are quicker in their own kernels. `has_rows` tells
/// that the program is a phase of a stage with reductions.
void choose_chained(Recipes& recipes, const SlotsOf& slots_of, std::span<const SlotInfo> slots,
                    bool has_rows);

}  // namespace stridewise::cpu
