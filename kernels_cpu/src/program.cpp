#include "program.h"

#include <map>

#include "chain_choice.h"
#include "stridewise/detail/fail.h"
#include "stridewise/graph/liveness.h"

namespace stridewise::cpu {
namespace {

using Sought = ValueCheck::Sought;
using Instruction = Program::Instruction;

template <Sought kSought, class T>
void search(void* const* operands, int64_t count, const void* check) {
  const T* values = static_cast<const T*>(operands[0]);
  T found = 0;
  for (int64_t i = 0; i < count; ++i)
    found |= (kSought == Sought::Zero ? values[i] == 0 : values[i] < 0) ? 1 : 0;
  if (found != 0) static_cast<const ValueCheck*>(check)->refuse();
}

template <Sought kSought>
constexpr std::array kSearches = {search<kSought, int8_t>, search<kSought, int16_t>,
                                  search<kSought, int32_t>, search<kSought, int64_t>};

/// Where a value is, and in which dtype.
struct Location {
  uint32_t slot;
  DType dtype;
};

/// Gives each value a slot of its own. Afterwards, temporaries that never live together share one.
class Assembler {
 public:
  Assembler(Program& program, std::span<const Program::Role> roles)
      : program_(program), computation_(program.computation), roles_(roles) {
    for (const DType dtype : computation_.inputs) values_.push_back(add_slot(dtype));
    for (const Use& output : computation_.outputs) add_slot(output.dtype);
    for (size_t i = 0; i < slots_.size(); ++i)
      slots_[i] = {slots_[i].dtype, kNoIndex, true, roles.empty() || roles[i].is_in_memory};
    for (const Use& uniform : computation_.uniforms) {
      values_.push_back(add_slot(uniform.dtype));
      slots_.back().uniform = uniform.value;
    }
    first_temporary_ = program.itemsizes.size();
  }

  void add(const Step& step) {
    if (step.is_identity()) {
      values_.push_back(cast(values_[step.inputs[0].value], step.inputs[0].dtype, step.results[0]));
      return;
    }
    PerOperand<DType> dtypes;
    Instruction instruction = step.kernels.empty() ? built_in(step, dtypes) : callers(step, dtypes);
    instruction.uniform = step.uniform;
    PerOperand<uint32_t> slots;
    for (const Use& use : step.inputs) {
      const Location value = values_[use.value];
      // Our kernels take any nonzero byte for true.
      const bool is_truth = step.kernels.empty() && dtypes[slots.size()] == DType::Bool &&
                            kIntegers.contains(value.dtype) && itemsize(value.dtype) == 1;
      slots.push_back((is_truth ? value : cast(value, use.dtype, dtypes[slots.size()])).slot);
    }
    instruction.own_state.has_uniform_second =
        slots.size() > 1 && slots_[values_[step.inputs[1].value].slot].uniform != kNoIndex;
    while (slots.size() < dtypes.size()) slots.push_back(add_slot(dtypes[slots.size()]).slot);
    emit(instruction, slots,
         step.kernels.empty() ? recipe_of(step, dtypes, instruction.own_state) : std::nullopt);
    for (size_t i = step.inputs.size(); i < slots.size(); ++i)
      values_.push_back(cast({slots[i], dtypes[i]}, step.results[i - step.inputs.size()]));
  }

  /// Checks and reduces the values that are new since the last call.
  void use_new_values() {
    const auto is_new = [&](Use use) {
      return use.value >= used_values_ && use.value < values_.size();
    };
    for (const ValueCheck& check : computation_.checks) {
      if (is_new(check.use)) add(check);
    }
    for (size_t i = 0; i < computation_.outputs.size(); ++i) {
      const Use use = computation_.outputs[i];
      if (!is_reduced(i) || !is_new(use)) continue;
      const auto lanes = static_cast<uint32_t>(computation_.inputs.size() + i);
      emit({}, std::array{cast(values_[use.value], use.dtype).slot, lanes},
           Recipe::of_reduction(roles_[lanes].reduction));
    }
    used_values_ = values_.size();
  }

  void add(const ValueCheck& check) {
    const auto& searches =
        check.sought == Sought::Zero ? kSearches<Sought::Zero> : kSearches<Sought::Negative>;
    const Location searched = cast(values_[check.use.value], check.use.dtype);
    emit({.function = searches[std::countr_zero(static_cast<uint64_t>(itemsize(searched.dtype)))],
          .state = &check,
          .is_built_in = false},
         {&searched.slot, 1});
  }

  /// An output may be the memory of an input, so none is written before every input has been read.
  void add_outputs() {
    const size_t input_count = computation_.inputs.size();
    PerOperand<Location> sources;
    for (const Use& output : computation_.outputs) {
      const Location source = values_[output.value];
      const bool is_at_risk = source.slot < input_count && computation_.outputs.size() > 1;
      sources.push_back(is_at_risk && !is_reduced(sources.size())
                            ? emit_cast(source, add_slot(source.dtype))
                            : source);
    }
    const size_t last_instruction = program_.instructions.size() - 1;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (is_reduced(i)) continue;
      const Location output = {static_cast<uint32_t>(input_count + i),
                               computation_.outputs[i].dtype};
      if (const KernelFunction unifier = program_.target.unifiers[index_of(output.dtype)];
          computation_.is_reproducible && unifier != nullptr && slots_[output.slot].is_in_memory) {
        emit({unifier}, std::array{cast(sources[i], output.dtype).slot, output.slot},
             Recipe::of_unifying(output.dtype));
        continue;
      }
      // The cast from bool to bool makes every true byte of a tensor 1, which a mover does not.
      program_.is_plain_copy = program_.instructions.empty() && program_.itemsizes.size() == 2 &&
                               sources[i].dtype == output.dtype &&
                               (output.dtype != DType::Bool || input_count == 0);
      if (sources[i].dtype == output.dtype &&
          redirect(slots_[output.slot].is_in_memory ? last_instruction : 0, sources[i].slot,
                   output.slot)) {
        for (Location& source : std::span(sources.begin() + i + 1, sources.end()))
          source = source.slot == sources[i].slot ? output : source;
      } else if (!program_.is_plain_copy || kMovedDTypes.contains(output.dtype)) {
        emit_cast(sources[i], output);
      }
    }
  }

  /// Replaces each run of instructions with recipes by a chain.
  void join_chains() {
    const size_t count = program_.instructions.size();
    for (std::optional<Recipe>& recipe : recipes_) {
      if (recipe && (program_.is_plain_copy || chain_for(*recipe) == nullptr)) recipe.reset();
    }
    choose_chained(
        recipes_, [&](size_t index) { return arguments_of(index); }, slots_, !roles_.empty());
    const std::vector<uint32_t> kernel_arguments = arguments_;
    skip_widening_casts();
    program_.takes_strides.assign(program_.tensor_count, 1);
    std::vector<size_t> last_use(slots_.size());
    for (size_t index = 0; index < count; ++index) {
      for (const uint32_t slot : arguments_of(index)) {
        last_use[slot] = index;
        if (slot < program_.tensor_count && !recipes_[index]) program_.takes_strides[slot] = 0;
      }
    }
    for (size_t i = 0; i < roles_.size(); ++i)
      slots_[i].is_per_line = roles_[i].is_per_line && program_.takes_strides[i] != 0;

    std::vector<Instruction> instructions;
    std::vector<uint32_t> arguments;
    std::vector<size_t> first_links;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
      end = end_of_chain(recipes_, begin);
      const auto first_argument = static_cast<uint32_t>(arguments.size());
      if (!recipes_[begin]) {
        instructions.emplace_back(program_.instructions[begin]).first_argument = first_argument;
        arguments.insert(arguments.end(), arguments_of(begin).begin(), arguments_of(begin).end());
        continue;
      }
      ChainWriter chain(slots_);
      for (size_t index = begin; index < end; ++index) {
        const auto is_needed_later = [&](uint32_t slot) {
          return slot < first_temporary_ || last_use[slot] > index;
        };
        const std::span<const uint32_t> slots = arguments_of(index);
        if (const Link::Action last = recipes_[index]->last_action(); Link::reduces(last)) {
          chain.add_reduction(last, slots[0], slots[1], !is_needed_later(slots[0]));
        } else if (is_needed_later(slots.back())) {
          chain.add(*recipes_[index], slots);
        }
      }
      if (chain.is_empty()) continue;
      first_links.push_back(program_.links.size());
      chain.finish([&](uint32_t slot) { return last_use[slot] >= end; }, program_.links, arguments);
      // A chain of one instruction keeps its kernel too, if the two take the same arrays.
      const std::span<const uint32_t> own(
          &kernel_arguments[program_.instructions[begin].first_argument],
          arguments_of(begin).size());
      const bool keeps_kernel =
          roles_.empty() && end - begin == 1 &&
          std::equal(own.begin(), own.end(), arguments.begin() + first_argument, arguments.end());
      Instruction& instruction =
          instructions.emplace_back(keeps_kernel ? program_.instructions[begin] : Instruction());
      instruction.first_argument = first_argument;
      instruction.chain = chain_for(*recipes_[begin]);
    }
    const size_t* first_link = first_links.data();
    for (Instruction& instruction : instructions) {
      if (instruction.chain != nullptr) instruction.links = &program_.links[*first_link++];
    }
    program_.instructions = std::move(instructions);
    arguments_ = std::move(arguments);
  }

  void share_temporaries() {
    std::vector<uint8_t>& itemsizes = program_.itemsizes;
    const std::vector<uint8_t> widths(itemsizes.begin() + static_cast<ptrdiff_t>(first_temporary_),
                                      itemsizes.end());
    graph::Liveness liveness(widths.size());
    std::vector<bool> is_used(first_temporary_);
    for (size_t index = 0; index < program_.instructions.size(); ++index) {
      Instruction& instruction = program_.instructions[index];
      // A kernel uses all its arrays at once, and a chain one after another.
      size_t time = instruction.first_argument;
      for (const uint32_t slot : arguments_of(index)) {
        slot >= first_temporary_ ? liveness.touch(slot - first_temporary_, time)
                                 : void(is_used[slot] = true);
        instruction.touches_tensor |= slots_[slot].is_in_memory;
        time += instruction.chain != nullptr ? 1 : 0;
      }
    }
    for (size_t slot = program_.tensor_count; slot < first_temporary_ && !program_.is_plain_copy;
         ++slot)
      itemsizes[slot] = is_used[slot] ? itemsizes[slot] : 0;
    const std::vector<size_t> shared = liveness.assign_slots(widths);
    itemsizes.resize(first_temporary_);
    for (uint32_t& slot : arguments_) {
      if (slot < first_temporary_) continue;
      const uint8_t width = widths[slot - first_temporary_];
      slot = first_temporary_ + shared[slot - first_temporary_];
      itemsizes.resize(std::max<size_t>(itemsizes.size(), slot + 1));
      itemsizes[slot] = width;
    }
  }

  /// The widest slots come first, which aligns them all.
  void lay_out_scratch() {
    const std::vector<uint8_t>& itemsizes = program_.itemsizes;
    std::vector<uint32_t> offsets(itemsizes.size());
    for (uint32_t size = itemsize(DType::Complex128); size > 0; size /= 2) {
      for (size_t slot = program_.tensor_count; slot < itemsizes.size(); ++slot) {
        if (itemsizes[slot] != size) continue;
        offsets[slot] = std::exchange(program_.scratch_bytes, program_.scratch_bytes + size);
        if (slot >= first_temporary_) continue;
        program_.spreads.push_back({program_.target.spreader(size),
                                    computation_.uniforms[slot - program_.tensor_count].value,
                                    offsets[slot], size});
      }
    }
    for (const uint32_t slot : arguments_) program_.arguments.push_back({slot, offsets[slot]});
  }

 private:
  const KernelRow& kernels_of(const Step& step) const {
    return program_.target.kernels[static_cast<size_t>(step.op->id)][step.form];
  }

  KernelFunction kernel_for(const Step& step, DType dtype) const {
    // The ops that take float8 only move its bits.
    if (kFloat8s.contains(dtype)) dtype = DType::UInt8;
    return kernels_of(
        step)[computation_.is_reproducible ? reproducible_index(dtype) : index_of(dtype)];
  }

  /// A step's own actions if this target's chains have them, and otherwise a call of its kernel.
  std::optional<Recipe> recipe_of(const Step& step, std::span<const DType> dtypes,
                                  const KernelState& state) const {
    std::optional<Recipe> own = Recipe::of_step(step, dtypes);
    if (own && chain_for(*own) != nullptr) return own;
    // A long formula needs many vectors in each call, or the chain waits for its latency.
    constexpr int kLongFormula = 4;
    if (step.op->forms[step.form].cost >= kLongFormula && !program_.target.chains.has_wide_groups)
      return std::nullopt;
    return Recipe::of_call(step, dtypes,
                           {kernel_for(step, widen_half(dtypes[0])), state.has_uniform_second});
  }

  /// These two choose a step's kernel, and give the dtype of each array that it takes.
  Instruction built_in(const Step& step, PerOperand<DType>& dtypes) const {
    const Form& form = step.op->forms[step.form];
    program_.cost += form.cost;
    const std::optional<DType> common = common_dtype(step);
    if (!is_included(step.op->id) || !kIncludedDTypes.contains(common.value_or(DType::UInt64)))
      refuse_excluded(step.op->id, common.value_or(DType::UInt64));
    if (!common) {
      const bool signed_first = kSigned.contains(step.inputs[0].dtype);
      for (const DType dtype :
           {integer_dtype(8, signed_first), integer_dtype(8, !signed_first), DType::Bool})
        dtypes.push_back(dtype);
      return {kernels_of(step)[signed_first ? kSignedWithUnsigned : kUnsignedWithSigned]};
    }
    // The kernels of `pow` for halves call float32's default one, which is not reproducible.
    const bool must_widen = computation_.is_reproducible && step.op->id == OpId::pow;
    const DType dtype =
        kernel_for(step, *common) != nullptr && !must_widen ? *common : widen_half(*common);
    for (size_t i = 0; i < step.inputs.size(); ++i)
      dtypes.push_back(form.rule.is_condition(i) ? DType::Bool : dtype);
    for (size_t i = 0; i < step.results.size(); ++i)
      dtypes.push_back(form.rule.result_dtype(dtype, i));
    return {.function = kernel_for(step, dtype), .own_state = {step.settings}};
  }

  Instruction callers(const Step& step, PerOperand<DType>& dtypes) const {
    const auto kernel =
        std::find_if(step.kernels.begin(), step.kernels.end(), [&](const TileKernel& candidate) {
          return std::equal(step.inputs.begin(), step.inputs.end(), candidate.dtypes.begin(),
                            [](Use use, DType dtype) { return holds_values(dtype, use.dtype); });
        });
    if (kernel == step.kernels.end())
      detail::fail(ErrorCode::DType, step.op->name,
                   "none of its kernels holds the values of these inputs");
    for (const DType dtype : kernel->dtypes) dtypes.push_back(dtype);
    program_.cost += std::min(kernel->cost, 1 << 20);
    const KernelFunction function =
        step.op != nullptr && step.op->lanes != nullptr
            ? program_.target.code_of(*step.op->lanes, computation_.is_reproducible)
                  .functions[kernel - step.kernels.begin()]
            : kernel->function;
    return {.function = function, .state = kernel->state, .is_built_in = false};
  }

  bool is_reduced(size_t output) const {
    return !roles_.empty() && Link::reduces(roles_[computation_.inputs.size() + output].reduction);
  }

  ChainKernel chain_for(const Recipe& recipe) const {
    const ChainTable& chains = program_.target.chains;
    const auto [run, last_formula] =
        recipe.lane == DType::Float64 ? chains.of_doubles : chains.of_floats;
    const Link::Action action = recipe.last_action();
    if (recipe.lane == DType::Float64 && Link::is_float32_only(action)) return nullptr;
    if (Link::needs_fma(action) && !chains.has_fma) return nullptr;
    const bool has_formula = action <= last_formula && !computation_.is_reproducible;
    return has_formula || !Link::needs_formula(action) ? run : nullptr;
  }

  /// A chain widens halves as it loads them, so it reads an input rather than the input's cast,
  /// until an output may have replaced that input.
  void skip_widening_casts() {
    std::map<uint32_t, uint32_t> inputs_by_cast;
    for (size_t index = 0; index < recipes_.size(); ++index) {
      const std::span<uint32_t> own = arguments_of(index);
      for (uint32_t& slot : own) {
        if (recipes_[index] && inputs_by_cast.contains(slot)) slot = inputs_by_cast[slot];
      }
      const auto is_output = [&](uint32_t slot) {
        return slot >= computation_.inputs.size() && slots_[slot].is_in_memory;
      };
      if (std::any_of(own.begin(), own.end(), is_output)) return;
      if (recipes_[index] && recipes_[index]->is_cast() && own[0] < computation_.inputs.size() &&
          own[1] >= first_temporary_ && kFloats.contains(slots_[own[0]].dtype) &&
          slots_[own[1]].dtype == DType::Float32)
        inputs_by_cast[own[1]] = own[0];
    }
  }

  Location add_slot(DType dtype) {
    program_.itemsizes.push_back(itemsize(dtype));
    slots_.push_back({dtype});
    return {static_cast<uint32_t>(program_.itemsizes.size() - 1), dtype};
  }

  std::span<uint32_t> arguments_of(size_t index) {
    const std::vector<Instruction>& all = program_.instructions;
    return {arguments_.data() + all[index].first_argument,
            arguments_.data() +
                (index + 1 < all.size() ? all[index + 1].first_argument : arguments_.size())};
  }

  void emit(const Instruction& instruction, std::span<const uint32_t> slots,
            std::optional<Recipe> recipe = std::nullopt) {
    recipes_.push_back(std::move(recipe));
    program_.instructions.emplace_back(instruction).first_argument = arguments_.size();
    arguments_.insert(arguments_.end(), slots.begin(), slots.end());
  }

  Location emit_cast(Location from, Location to) {
    // A plain copy of halves keeps even the bits of a signaling NaN, which a chain may not.
    const bool must_keep_nan_bits =
        from.dtype == to.dtype && kHalves.contains(to.dtype) && !may_come_from_chain(from.slot);
    emit({program_.target.cast(from.dtype, to.dtype)}, std::array{from.slot, to.slot},
         must_keep_nan_bits ? std::nullopt : Recipe::of_cast(from.dtype, to.dtype));
    return to;
  }

  /// Whether an instruction with a recipe writes this slot.
  bool may_come_from_chain(uint32_t slot) {
    for (size_t index = 0; index < recipes_.size(); ++index) {
      if (recipes_[index] && arguments_of(index).back() == slot) return true;
    }
    return false;
  }

  /// Makes each cast of a value once.
  Location cast(Location from, DType to) {
    if (from.dtype == to) return from;
    const auto [known, is_new] = casts_.try_emplace({from.slot, to});
    return is_new ? known->second = emit_cast(from, add_slot(to)) : known->second;
  }

  Location cast(Location from, DType via, DType to) { return cast(cast(from, via), to); }

  /// Lets a temporary be an output instead, if it is first written by that instruction or a later
  /// one.
  bool redirect(size_t instruction, uint32_t slot, uint32_t output) {
    const auto first = std::find(arguments_.begin(), arguments_.end(), slot);
    if (slot < first_temporary_ ||
        first < arguments_.begin() + program_.instructions[instruction].first_argument)
      return false;
    std::replace(first, arguments_.end(), slot, output);
    return true;
  }

  Program& program_;
  const Computation& computation_;
  const std::span<const Program::Role> roles_;
  size_t first_temporary_;
  size_t used_values_ = 0;
  /// The slots that each instruction takes.
  std::vector<uint32_t> arguments_;
  std::vector<SlotInfo> slots_;
  /// For each instruction, until the chains are joined.
  Recipes recipes_;
  std::vector<Location> values_;
  /// By the source's slot and the new dtype.
  std::map<std::pair<uint32_t, DType>, Location> casts_;
};

}  // namespace

Program::Program(const Target& target, const Computation& computation, std::span<const Role> roles)
    : target(target),
      computation(computation),
      tensor_count(computation.inputs.size() + computation.outputs.size()) {
  Assembler assembler(*this, roles);
  assembler.use_new_values();
  for (const Step& step : computation.steps) {
    assembler.add(step);
    assembler.use_new_values();
  }
  assembler.add_outputs();
  assembler.join_chains();
  assembler.share_temporaries();
  assembler.lay_out_scratch();
  cost = std::max(cost, 1);
  for (Instruction& instruction : instructions) {
    if (instruction.is_built_in) instruction.state = &instruction.own_state;
  }
  ends_in_chains = std::count_if(links.begin(), links.end(), std::mem_fn(&Link::is_final)) ==
                   std::ssize(computation.outputs);
  has_calls = std::any_of(links.begin(), links.end(),
                          [](const Link& link) { return link.action == Link::Action::Call; });
  is_one_kernel = instructions.size() == 1 && scratch_bytes == 0;
  is_one_chain = is_one_kernel && instructions[0].chain != nullptr;
  for (size_t i = 0; i < arguments.size(); ++i)
    is_one_kernel = is_one_kernel && arguments[i].slot == i;
}

Program::Links Program::links_per_line(const std::function<bool(size_t)>& is_per_line) const {
  Links own;
  for (const Link& link : links) own.push_back(link);
  for (const Instruction& instruction : instructions) {
    if (instruction.chain == nullptr) continue;
    for (Link* link = &own[instruction.links - links.data()]; link->action != Link::Action::End;
         ++link) {
      if (link->operand < Link::Operand::Local &&
          is_per_line(arguments[instruction.first_argument + link->index].slot))
        link->read_per_line();
    }
  }
  return own;
}

void Program::run(const ChainTile& tile, const Link* own_links) const {
  for (const Instruction& instruction : instructions) {
    const size_t first = instruction.first_argument;
    const size_t end =
        &instruction != &instructions.back() ? (&instruction)[1].first_argument : arguments.size();
    bool is_dense = true;
    for (size_t i = first; i < end; ++i)
      is_dense &= tile.strides[i] == tile.columns * itemsizes[arguments[i].slot];
    if (is_dense) {
      instruction.run(tile.arrays + first, tile.lines * tile.columns, tile.uniforms, tile.traffic);
    } else if (instruction.chain != nullptr) {
      instruction.chain(own_links + (instruction.links - links.data()),
                        {tile.arrays + first, tile.strides + first, tile.columns, tile.lines,
                         tile.uniforms, tile.traffic});
    } else {
      PerOperand<void*> arrays(end - first);
      for (int64_t line = 0; line < tile.lines; ++line) {
        for (size_t i = first; i < end; ++i)
          arrays[i - first] = static_cast<std::byte*>(tile.arrays[i]) + line * tile.strides[i];
        instruction.run(arrays.data(), tile.columns, tile.uniforms, tile.traffic);
      }
    }
  }
}

}  // namespace stridewise::cpu
