// Copies whose inner loops are all short, as in a batch of small transposed matrices or in `tile`
// of points. No two of those loops make a tile that is worth a mover's call. But together they
// rearrange each small block of the output in the same way, so one table of offsets serves as the
// index of a gather for all blocks.
#include "shuffle_launch.h"

#include "indexed.h"

namespace stridewise::cpu {
namespace {

/// The most entries of a table.
constexpr int64_t kMostPlaces = 1024;

/// How a plan's loops divide into those of an item, of a block, and the rest.
struct Blocks {
  explicit Blocks(const Plan& plan) {
    const PlanOperand& input = plan.operands[0];
    const PlanOperand& output = plan.operands[1];
    item_bytes = itemsize(input.dtype);
    if (input.strides[0] == item_bytes && output.strides[0] == item_bytes)
      item_bytes *= plan.sizes[first_loop++];
    for (end_loop = first_loop; end_loop + 1 < plan.sizes.size(); ++end_loop) {
      if (output.strides[end_loop] != items * item_bytes ||
          plan.sizes[end_loop] > kMostPlaces / items)
        break;
      items *= plan.sizes[end_loop];
    }
  }

  /// An item is an element, or a run of them that is contiguous on both sides.
  int64_t item_bytes;
  /// A block has the loops from the first to before the last, and so many items.
  size_t first_loop = 0;
  size_t end_loop;
  int64_t items = 1;
};

class Shuffle final : public Launch {
 public:
  explicit Shuffle(const Plan& plan) : plan_(plan) {
    const Blocks blocks(plan);
    const PlanOperand& input = plan.operands[0];
    const PlanOperand& output = plan.operands[1];
    // The gather is quickest if a place counts items.
    int64_t unit = blocks.item_bytes;
    for (size_t loop = blocks.first_loop; loop < blocks.end_loop; ++loop)
      unit = input.strides[loop] % unit == 0 ? unit : 1;
    places_.reserve(blocks.items);
    places_.push_back(0);
    for (size_t loop = blocks.first_loop; loop < blocks.end_loop; ++loop) {
      const size_t inner = places_.size();
      const int64_t step = input.strides[loop] / unit;
      for (size_t i = 0; i < inner * (plan.sizes[loop] - 1); ++i)
        places_.push_back(places_[i] + step);
    }
    // Places must not be negative, so they count from the block's lowest address.
    const int64_t lowest = *std::min_element(places_.begin(), places_.end());
    for (int64_t& place : places_) place -= lowest;
    input_offset_ = input.offset + lowest * unit;

    loops_.dtype = input.dtype;
    loops_.indices.push_back({{reinterpret_cast<std::byte*>(places_.data())},
                              DType::Int64,
                              *std::max_element(places_.begin(), places_.end()) + 1,
                              unit,
                              {}});
    const auto add_loop = [&](int64_t size, int64_t from, int64_t to, int64_t in_table) {
      loops_.sizes.push_back(size);
      loops_.indexed.strides.push_back(from);
      loops_.direct.strides.push_back(to);
      loops_.indices[0].operand.strides.push_back(in_table);
    };
    if (blocks.first_loop > 0) add_loop(plan.sizes[0], input.strides[0], output.strides[0], 0);
    add_loop(blocks.items, 0, blocks.item_bytes, sizeof(int64_t));
    for (size_t loop = blocks.end_loop; loop < plan.sizes.size(); ++loop)
      add_loop(plan.sizes[loop], input.strides[loop], output.strides[loop], 0);
  }

  void run(std::byte* const* tensors, const Uniform* /*uniforms*/,
           const Context& context) const override {
    if (tensors[0] + plan_.operands[0].offset == tensors[1] + plan_.operands[1].offset) return;
    IndexedLoops loops = loops_;
    loops.indexed.data = tensors[0] + input_offset_;
    loops.direct.data = tensors[1] + plan_.operands[1].offset;
    gather(std::move(loops), context);
  }

 private:
  const Plan& plan_;
  std::vector<int64_t> places_;
  int64_t input_offset_;
  IndexedLoops loops_;
};

}  // namespace

bool suits_shuffle(const Program& program, const Plan& plan) {
  if (!program.is_plain_copy || plan.input_count != 1 || plan.sizes.size() < 3) return false;
  const Blocks blocks(plan);
  // The limits fit the times of random permutations. Beyond them, a mover's vectors are quicker.
  if (blocks.first_loop > 0) return blocks.item_bytes <= 32 && blocks.items >= 8;
  const PlanOperand& input = plan.operands[0];
  const bool repeats_or_reverses = input.strides[0] == 0 || input.strides[0] == -blocks.item_bytes;
  return !repeats_or_reverses && plan.sizes[0] < 8 && plan.sizes[input.densest_loop()] < 32 &&
         blocks.items >= 16;
}

Launch* launch_shuffle(const Plan& plan, Launch::Memory& memory) {
  return CompiledStage::construct<Shuffle>(memory, plan);
}

}  // namespace stridewise::cpu
