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
  /// A block has the loops in [first_loop, end_loop), which make so many items.
  size_t first_loop = 0;
  size_t end_loop;
  int64_t items = 1;
};

/// Writes where each item of a block lies in the input, in steps of `unit` bytes.
void fill_table(const Plan& plan, const Blocks& blocks, int64_t unit, int64_t first_place,
                int64_t* places) {
  places[0] = first_place;
  int64_t inner = 1;
  for (size_t loop = blocks.first_loop; loop < blocks.end_loop; inner *= plan.sizes[loop++]) {
    const int64_t step = plan.operands[0].strides[loop] / unit;
    for (int64_t i = inner; i < inner * plan.sizes[loop]; ++i) places[i] = places[i - inner] + step;
  }
}

class Shuffle final : public Launch {
 public:
  explicit Shuffle(const Plan& plan) : plan_(plan), blocks_(plan), unit_(blocks_.item_bytes) {
    const PlanOperand& input = plan.operands[0];
    for (size_t loop = blocks_.first_loop; loop < blocks_.end_loop; ++loop) {
      unit_ = input.strides[loop] % unit_ == 0 ? unit_ : 1;
      const int64_t reach = input.strides[loop] * (plan.sizes[loop] - 1);
      (reach < 0 ? lowest_ : highest_) += reach;
    }
  }

  /// It makes the table each time, since a launch for a new size must not allocate.
  void run(std::byte* const* tensors, const Uniform* /*uniforms*/,
           const Context& context) const override {
    const PlanOperand& input = plan_.operands[0];
    const PlanOperand& output = plan_.operands[1];
    if (tensors[0] + input.offset == tensors[1] + output.offset) return;
    std::array<int64_t, kMostPlaces> places;
    fill_table(plan_, blocks_, unit_, -lowest_ / unit_, places.data());
    IndexedLoops loops;
    loops.dtype = input.dtype;
    loops.indexed.data = tensors[0] + input.offset + lowest_;
    loops.direct.data = tensors[1] + output.offset;
    loops.indices.push_back({{reinterpret_cast<std::byte*>(places.data())},
                             DType::Int64,
                             (highest_ - lowest_) / unit_ + 1,
                             unit_,
                             {}});
    const auto add_loop = [&](int64_t size, int64_t from, int64_t to, int64_t in_table) {
      loops.sizes.push_back(size);
      loops.indexed.strides.push_back(from);
      loops.direct.strides.push_back(to);
      loops.indices[0].operand.strides.push_back(in_table);
    };
    if (blocks_.first_loop > 0) add_loop(plan_.sizes[0], input.strides[0], output.strides[0], 0);
    add_loop(blocks_.items, 0, blocks_.item_bytes, sizeof(int64_t));
    for (size_t loop = blocks_.end_loop; loop < plan_.sizes.size(); ++loop)
      add_loop(plan_.sizes[loop], input.strides[loop], output.strides[loop], 0);
    gather(std::move(loops), context);
  }

 private:
  const Plan& plan_;
  const Blocks blocks_;
  /// The bytes that a place in the table counts. The gather is quickest if that is an item.
  int64_t unit_;
  /// The offsets of a block's outermost items in the input. Places count from the lowest.
  int64_t lowest_ = 0;
  int64_t highest_ = 0;
};

}  // namespace

bool suits_shuffle(const Plan& plan) {
  if (plan.input_count != 1 || plan.sizes.size() < 3) return false;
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
