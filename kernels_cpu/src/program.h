#pragma once

#include <functional>

#include "stridewise/computation.h"
#include "target.h"

namespace stridewise::cpu {

/// The kernels that each tile goes through between its load and its store, casts included. They
/// pass values in slots, each of which holds a tile: first the tensors, then the uniforms, then the
/// temporaries. A program depends on dtypes alone.
struct Program {
  /// A call of a kernel, or a chain. A chain of one op keeps that op's kernel if both take the same
  /// arrays. The kernel is quicker on long runs, but only the chain can write past the cache, take
  /// one element for a whole row, or take several short rows in one call.
  struct Instruction {
    void run(void* const* arrays, int64_t count, const Uniform* uniforms, Traffic* traffic) const {
      if (function != nullptr && uniform == kNoIndex && traffic == nullptr)
        return function(arrays, count, state);
      const bool streams = traffic != nullptr && traffic->writes_past_cache;
      if (function == nullptr || (streams && chain != nullptr))
        return chain(links, {arrays, nullptr, count, 1, uniforms, traffic});
      if (!is_built_in)
        return function(arrays, count,
                        uniform != kNoIndex ? uniforms[uniform].as<const void*>() : state);
      if (traffic != nullptr)
        traffic->kernel_prefetcher = touches_tensor ? traffic->prefetcher : Prefetcher();
      const KernelState current = {
          uniform != kNoIndex ? uniforms[uniform].as<Settings>() : own_state.settings, traffic,
          own_state.has_uniform_second};
      function(arrays, count, &current);
    }

    KernelFunction function;
    /// That of the caller's kernel, or else `own_state`.
    const void* state = nullptr;
    /// As in Step.
    size_t uniform = kNoIndex;
    /// Where its slots are in `arguments`.
    uint32_t first_argument = 0;
    bool is_built_in = true;
    bool touches_tensor = false;
    KernelState own_state = {};
    ChainKernel chain = nullptr;
    const Link* links = nullptr;
  };

  /// The uniforms and temporaries lie in one buffer. A slot's offset there is in bytes per element
  /// of a tile.
  struct Argument {
    uint32_t slot;
    uint32_t offset = 0;
  };

  /// A uniform, and how to fill its slot with copies of it.
  struct Spread {
    Spreader function;
    size_t uniform;
    uint32_t offset;
    uint32_t itemsize;
  };

  /// What a stage with rows knows of a tensor.
  struct Role {
    /// Whether it is the caller's, and so is worth prefetching and may be another tensor's memory.
    bool is_in_memory;
    /// Whether it is the same along each line of a tile.
    bool is_per_line;
    /// For an output that is not stored but reduced, the action that does so. Otherwise End.
    Link::Action reduction;
  };

  /// `roles` is empty, or has one for each tensor.
  Program(const Target& target, const Computation& computation, std::span<const Role> roles = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// `arrays` has the tile of each of `arguments`.
  void run(void* const* arrays, int64_t count, const Uniform* uniforms, Traffic* traffic) const {
    for (const Instruction& instruction : instructions)
      instruction.run(arrays + instruction.first_argument, count, uniforms, traffic);
  }

  /// The same for a tile of several lines. Gaps between them cost a call for each, unless their
  /// tensor `takes_strides`. If that is also `is_per_line`, it has an element for each line, and a
  /// stride of 0.
  /// `own_links` are `links`, or a result of `links_per_line`.
  void run(const ChainTile& tile, const Link* own_links) const;

  /// It has room for the links of one op, so that planning them for a new size does not
  /// allocate.
  using Links = detail::SmallVector<Link, 6>;

  /// A copy of the links that takes one element for each line from the inputs that
  /// `is_per_line(slot)`. Those inputs must be ones that only chains read.
  Links links_per_line(const std::function<bool(size_t)>& is_per_line) const;

  /// The one uniform of a program that fills a tensor, as a mover's source.
  Grid filler(const Uniform* uniforms) const {
    return {const_cast<std::byte*>(uniforms[computation.uniforms[0].value].bytes.data()), 0, 0};
  }

  const Target& target;
  const Computation& computation;
  const size_t tensor_count;
  std::vector<Instruction> instructions;
  std::vector<Argument> arguments;
  std::vector<Link> links;
  /// Sorted by offset, since a spread may overrun its slot, and the next one overwrites that.
  std::vector<Spread> spreads;
  /// The element size of each slot, or 0 for a uniform that only chains read, and the sum of those
  /// after the tensors.
  std::vector<uint8_t> itemsizes;
  int64_t scratch_bytes = 0;
  /// For each tensor, whether only chains use it.
  std::vector<uint8_t> takes_strides;
  int cost = 0;
  /// Whether it only copies one value without a cast, which a mover can do with no kernel.
  bool is_plain_copy = false;
  /// Whether it is one kernel that takes the tensors, in their order, and nothing else.
  bool is_one_kernel = false;
  /// Whether it is one chain without temporaries, which can take several rows at once.
  bool is_one_chain = false;
  /// Whether a chain calls a kernel.
  bool has_calls = false;
  /// Whether chains store all outputs, and nothing reads those.
  bool ends_in_chains = false;
};

}  // namespace stridewise::cpu
