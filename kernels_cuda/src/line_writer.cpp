#include "line_writer.h"

#include "stridewise/graph/liveness.h"

namespace stridewise::cuda {
namespace {

class LineWriter {
 public:
  LineWriter(const Dataflow& dataflow, Bytecode& bytecode)
      : nodes_(dataflow.nodes), bytecode_(bytecode), notes_(nodes_.size()) {}

  std::optional<int> write() {
    schedule();
    if (order_.size() > Bytecode::kLines) return std::nullopt;
    forward_registers();
    assign_slots();
    for (const size_t node : order_) {
      if (!write_line(node)) return std::nullopt;
    }
    return has_wide_batches_ ? 8 : 4;
  }

 private:
  using Code = Line::Code;
  using Node = Dataflow::Node;

  struct Note {
    /// The longest path from a load to the node.
    int height = 0;
    bool is_scheduled = false;
    /// Whether its first two inputs change places, and whether the first is then in registers.
    bool is_swapped = false;
    bool is_forwarded = false;
    /// Its result's slot, or Registers if that needs none.
    Location location = {};
  };

  /// Whether a node's line goes into a section.
  bool is_in_section(size_t node) const {
    return nodes_[node].is_per_row && !nodes_[node].is(Code::Reduce);
  }

  /// A phase is the lines that one reduction still needs, and that reduction. The last is those
  /// that the outputs need. The stores come after all loads, since an output may be an input.
  void schedule() {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (const size_t input : nodes_[node].inputs)
        notes_[node].height = std::max(notes_[node].height, notes_[input].height + 1);
    }
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (!nodes_[node].is(Code::Reduce)) continue;
      visit(node);
      end_phase();
    }
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].is(Code::Search)) visit(node);
      if (nodes_[node].is(Code::Store)) visit(nodes_[node].inputs[0]);
    }
    end_phase();
    for (const bool is_per_row : {false, true}) {
      for (size_t node = nodes_.size(); node-- > 0;) {
        if (nodes_[node].is(Code::Store) && nodes_[node].is_per_row == is_per_row)
          order_.push_back(node);
      }
    }
  }

  /// Schedules a node after its inputs. The highest of them goes first, which keeps few results
  /// waiting. Among equals the first input goes last, so that it is still in registers.
  void visit(size_t node) {
    if (std::exchange(notes_[node].is_scheduled, true)) return;
    auto inputs = nodes_[node].inputs;
    while (!inputs.empty()) {
      size_t next = 0;
      for (size_t i = 1; i < inputs.size(); ++i) {
        if (notes_[inputs[i]].height >= notes_[inputs[next]].height) next = i;
      }
      visit(inputs[next]);
      inputs.erase(next);
    }
    if (nodes_[node].kind == Node::Kind::Line)
      (is_in_section(node) ? order_ : phase_).push_back(node);
  }

  /// `visit` puts lines per row into `order_` at once, and holds the others back until now. So each
  /// phase starts with its only section.
  void end_phase() {
    for (const size_t node : phase_) order_.push_back(node);
    phase_.clear();
  }

  static bool commutes(const Node& node) {
    return node.is(Code::Apply) && node.inputs.size() == 2 &&
           (node.line.instruction.op == OpId::add || node.line.instruction.op == OpId::mul);
  }

  size_t input_of(size_t node, size_t index) const {
    return nodes_[node].inputs[notes_[node].is_swapped ? 1 - index : index];
  }

  /// Finds the lines whose first input is in registers. Every other input needs a slot.
  void forward_registers() {
    size_t held = kNoIndex;
    for (const size_t node : order_) {
      const Node& own = nodes_[node];
      Note& note = notes_[node];
      const bool uses_registers = own.line.uses_registers && !own.is_per_row;
      if (uses_registers) {
        note.is_swapped = commutes(own) && own.inputs[1] == held;
        note.is_forwarded = !own.inputs.empty() && input_of(node, 0) == held;
      }
      held = !uses_registers ? kNoIndex : (own.is(Code::Store) ? input_of(node, 0) : node);
      for (size_t i = note.is_forwarded ? 1 : 0; i < own.inputs.size(); ++i)
        need_slot(input_of(node, i));
      // These are written whether or not a line reads them.
      if (!uses_registers && !own.is(Code::Store) && !own.is(Code::Search)) need_slot(node);
      if (has_second(node)) need_slot(node + 1);
    }
  }

  bool has_second(size_t node) const {
    return node + 1 < nodes_.size() && nodes_[node + 1].kind == Node::Kind::SecondResult;
  }

  void need_slot(size_t node) {
    const Node& own = nodes_[node];
    notes_[node].location =
        own.kind == Node::Kind::Constant
            ? Location{Location::Kind::Constant, own.line.index}
            : Location{own.is_per_row ? Location::Kind::Row : Location::Kind::Batch, 0};
  }

  /// Liveness wants values numbered in the order of their lines. So the results of line i get the
  /// numbers 2i and 2i + 1.
  void assign_slots() {
    graph::Liveness liveness(2 * order_.size());
    detail::SmallVector<size_t, 128> numbers(nodes_.size());
    for (size_t i = 0; i < order_.size(); ++i) {
      const size_t node = order_[i];
      for (size_t input = notes_[node].is_forwarded ? 1 : 0; input < nodes_[node].inputs.size();
           ++input) {
        if (nodes_[input_of(node, input)].kind != Node::Kind::Constant)
          liveness.touch(numbers[input_of(node, input)], 2 * i);
      }
      for (size_t result = 0; result < (has_second(node) ? 2 : 1); ++result)
        liveness.touch(numbers[node + result] = 2 * i + result, 2 * i + 1);
    }
    for (const Location::Kind kind : {Location::Kind::Batch, Location::Kind::Row}) {
      const auto location_of = [&](size_t number) -> Location* {
        const size_t node = order_[number / 2];
        if (number % 2 == 1 && !has_second(node)) return nullptr;
        Location& location = notes_[node + number % 2].location;
        return location.kind == kind ? &location : nullptr;
      };
      detail::SmallVector<uint8_t, 2 * Bytecode::kLines> widths;
      for (size_t number = 0; number < 2 * order_.size(); ++number)
        widths.push_back(location_of(number) != nullptr ? 1 : 0);
      const std::vector<size_t> slots = liveness.assign_slots(widths);
      uint32_t& count = kind == Location::Kind::Row ? bytecode_.row_slots : bytecode_.batch_slots;
      for (size_t number = 0; number < slots.size(); ++number) {
        if (slots[number] == kNoIndex) continue;
        location_of(number)->slot = static_cast<uint8_t>(slots[number]);
        count = std::max(count, static_cast<uint32_t>(slots[number]) + 1);
      }
    }
  }

  /// Returns false if there is no room for it.
  bool write_line(size_t node) {
    const Node& own = nodes_[node];
    if (bytecode_.line_count + 2 > Bytecode::kLines) return false;
    if (!is_in_section(node)) {
      section_ = nullptr;
      has_wide_batches_ = has_wide_batches_ || (!own.is_per_row && is_wide(node)) ||
                          std::any_of(own.inputs.begin(), own.inputs.end(),
                                      [&](size_t input) { return is_wide(input); });
    } else {
      if (section_ == nullptr) start_section();
      ++section_->index;
    }
    Line& line = bytecode_.lines[bytecode_.line_count++] = own.line;
    for (size_t i = notes_[node].is_forwarded ? 1 : 0; i < own.inputs.size(); ++i)
      line.inputs[i] = notes_[input_of(node, i)].location;
    for (size_t i = 0; i < (has_second(node) ? 2 : 1); ++i) {
      line.results[i] = notes_[node + i].location;
      line.is_wide[i] = is_wide(node + i);
    }
    if (own.is(Code::Reduce)) start_section();
    return true;
  }

  void start_section() {
    section_ = &bytecode_.lines[bytecode_.line_count++];
    section_->code = Code::Section;
  }

  bool is_wide(size_t node) const { return itemsize(nodes_[node].dtype()) == 8; }

  const std::vector<Node>& nodes_;
  Bytecode& bytecode_;
  std::vector<Note> notes_;
  /// The nodes that have lines, in order, and those of the current phase that are yet to join them.
  detail::SmallVector<size_t, 128> order_;
  detail::SmallVector<size_t, 128> phase_;
  /// The line that starts the section which is being written, if one is.
  Line* section_ = nullptr;
  bool has_wide_batches_ = false;
};

}  // namespace

std::optional<int> write_lines(const Dataflow& dataflow, Bytecode& bytecode) {
  return LineWriter(dataflow, bytecode).write();
}

}  // namespace stridewise::cuda
