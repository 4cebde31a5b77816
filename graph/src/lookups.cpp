// The composite ops that are made of lookups, positions and views, and so fuse with their
// neighbours.
#include "lookups.h"

#include "library_inference.h"
#include "stridewise/detail/fail.h"
#include "term.h"

namespace stridewise::graph {
namespace {

using detail::fail;
using detail::View;
using detail::ViewKind;

class Lookups {
 public:
  Lookups(Composer& composer, const Op& op, std::span<const Slot> slots, const TypeOptions& types)
      : composer_(composer),
        op_(op),
        slots_(slots),
        values_(arguments_of(slots)),
        arguments_(op.signature, values_),
        input_(composer, slots[0]) {
    check_axis_options(op.name, types);
    library_dtype(op, arguments_, types);
    std::optional<Device> device;
    for (const Slot& slot : slots) {
      if (slot.value != kNoIndex) detail::join_device(op.name, device, slot.spec().device());
    }
  }

  std::vector<Term> results() const {
    switch (op_.id) {
      case OpId::gather: return {gather(input_, term("index"))};
      case OpId::take_along_dim: return {take_along_dim()};
      case OpId::index_select: return {index_select()};
      case OpId::index: return {index()};
      case OpId::embedding: return {embedding()};
      case OpId::one_hot: return {one_hot()};
      case OpId::repeat_interleave: return {repeat_interleave()};
      case OpId::tril: return {triangle({.last_kept = arguments_.integer("diagonal")})};
      case OpId::triu: return {triangle({.first_kept = arguments_.integer("diagonal")})};
      case OpId::diff: return {diff()};
      case OpId::cummax: return running_extreme(OpId::cumargmax);
      default: return running_extreme(OpId::cumargmin);
    }
  }

 private:
  using Form = Indexing::Form;

  Term gather(const Term& source, const Term& index, bool is_checked = true,
              bool wraps = false) const {
    const Term picked = look_up({op_.name, Form::Elements, wraps, {dim()}, is_checked},
                                at_least_1d(source), at_least_1d(index));
    return index.spec().dim() == 0 ? picked.viewed({ViewKind::View}) : picked;
  }

  Term take_along_dim() const {
    if (!arguments_.has("dim"))
      return look_up({op_.name, Form::Slices, true, {0}}, flattened(input_),
                     flattened(term("indices")));
    if (input_.spec().dim() == 0) return gather(input_, term("indices"), true, true);
    return look_up({op_.name, Form::BroadcastElements, true, {dim()}}, input_, term("indices"));
  }

  Term index_select() const {
    const Term index = term("index");
    check_vector(op_.name, "index", index.spec());
    const Term picked =
        look_up({op_.name, Form::Slices, false, {dim()}}, at_least_1d(input_), at_least_1d(index));
    if (input_.spec().dim() > 0) return picked;
    return picked.viewed({ViewKind::View});
  }

  Term index() const {
    PerOperand<Slot> operands;
    for (const Slot& slot : slots_) {
      if (slot.is_given()) operands.push_back(slot);
    }
    return {composer_, composer_.add_lookup(
                           indexing_by_list(op_.name, input_.spec(), arguments_.list()), operands)};
  }

  Term embedding() const {
    check_table(op_.name, arguments_);
    return look_up({op_.name, Form::Slices, false, {0}}, term("weight"), input_);
  }

  /// Looking each index up among the classes gives that index again, and checks it.
  Term one_hot() const {
    const int64_t count = arguments_.integer("num_classes");
    if (count < 1)
      fail(ErrorCode::InvalidArgument, op_.name, "num_classes is {}, but must be positive or -1",
           count);
    // Narrow integers are quicker to compare.
    const DType narrow =
        count <= INT16_MAX ? DType::Int16 : (count <= INT32_MAX ? DType::Int32 : DType::Int64);
    const Term classes =
        Term(composer_, composer_.add_positions(Range{count}, input_.slot())).to(narrow);
    const Term own =
        look_up({op_.name, Form::Slices, false, {0}}, classes, input_.to(DType::Int64));
    return contiguous(
        Term::call(OpId::eq, {own.viewed({ViewKind::Unsqueeze, {-1}}), classes}).to(DType::Int64));
  }

  /// For a number of repeats. A tensor of them makes a Library node.
  Term repeat_interleave() const {
    const Scalar& repeats = arguments_.operand("repeats").scalar();
    if (slots_[1].scalar != kNoIndex || !kIntegers.contains(repeats.dtype()) ||
        repeats.to<double>() < 0)
      fail(ErrorCode::InvalidArgument, op_.name,
           "repeats is {}, but must be a fixed integer from 0 on, or a tensor", repeats);
    const Term source = arguments_.has("dim") ? at_least_1d(input_) : flattened(input_);
    Dims sizes = Dims::filled(source.spec().dim() + 1, -1);
    sizes[dim() + 1] = arguments_.integer("repeats");
    const Term repeated = source.viewed({ViewKind::Unsqueeze, {dim() + 1}})
                              .viewed({ViewKind::Expand, sizes})
                              .viewed({ViewKind::Flatten, {dim(), dim() + 1}});
    if (arguments_.has("output_size")) {
      const SizeRule rule = {op_.name,
                             "the result",
                             repeated.slot().value,
                             static_cast<size_t>(dim()),
                             kNoIndex,
                             arguments_.integer("output_size")};
      check_size(rule, repeated.spec(), rule.size);
      composer_.add_size_rule(rule);
    }
    return contiguous(repeated);
  }

  Term triangle(const DiagonalMask& diagonals) const {
    const int64_t rank = input_.spec().dim();
    if (rank < 2)
      fail(ErrorCode::Shape, op_.name, "input has shape {}, but must have at least 2 dimensions",
           input_.spec().shape());
    const Slot mask = composer_.add_positions(diagonals, input_.slot());
    const Term is_kept(composer_, composer_.add_toeplitz(mask, input_.slot()));
    const Term values = kFloat8s.contains(input_.dtype()) ? input_.to(DType::Float32) : input_;
    return contiguous(Term::call(OpId::where, {is_kept, values, {composer_, {Operand(false)}}})
                          .to(input_.dtype()));
  }

  Term diff() const {
    const int64_t count = arguments_.integer("n");
    if (count < 0 || count > kMostDifferences)
      fail(ErrorCode::InvalidArgument, op_.name, "n is {}, but must be from 0 to {}", count,
           kMostDifferences);
    if (input_.spec().dim() == 0)
      fail(ErrorCode::Shape, op_.name, "input is 0-d, but needs a dimension");
    PerOperand<Slot> parts;
    for (const std::string_view name : {"prepend", "input", "append"}) {
      if (term(name)) parts.push_back(term(name).slot());
    }
    parts.push_back({Operand(dim())});
    Term values = parts.size() > 2 && count > 0 ? Term::call(composer_, OpId::cat, parts) : input_;
    for (int64_t i = 0; i < count; ++i) {
      values = Term::call(values.dtype() == DType::Bool ? OpId::logical_xor : OpId::sub,
                          {values.viewed(View::slice(dim(), 1, {}, 1)),
                           values.viewed(View::slice(dim(), 0, -1, 1))});
    }
    return values;
  }

  std::vector<Term> running_extreme(OpId scan) const {
    const Term indices(
        composer_, composer_.add_reduction(op_of(scan), slots_, {op_.name, true}, std::nullopt));
    return {gather(input_, indices, false), indices};
  }

  // What the ops above are written with.

  /// Each difference is a stage.
  static constexpr int64_t kMostDifferences = 1024;

  static PerOperand<Argument> arguments_of(std::span<const Slot> slots) {
    PerOperand<Argument> arguments;
    for (const Slot& slot : slots) arguments.push_back(slot.argument);
    return arguments;
  }

  Term term(std::string_view name) const {
    return {composer_, slots_[op_.signature.argument_of(name, slots_.size())]};
  }
  /// That of the input, or 0 if `dim` is absent.
  int64_t dim() const {
    return static_cast<int64_t>(
        detail::wrap_dim(op_.name, arguments_.integer("dim"), input_.spec().dim()));
  }

  static Term flattened(const Term& x) {
    return x.spec().dim() == 1 ? x : x.viewed({ViewKind::Reshape, {-1}});
  }
  static Term at_least_1d(const Term& x) { return x.spec().dim() == 0 ? flattened(x) : x; }
  static Term contiguous(const Term& x) { return x.viewed({ViewKind::Contiguous}); }

  Term look_up(const Indexing& indexing, const Term& source, const Term& index) const {
    check_index_dtype(op_.name, "the index", index.dtype());
    return {composer_, composer_.add_lookup(indexing, std::array{source.slot(), index.slot()})};
  }

  Composer& composer_;
  const Op& op_;
  const std::span<const Slot> slots_;
  const PerOperand<Argument> values_;
  const NamedArguments arguments_;
  const Term input_;
};

}  // namespace

std::vector<Slot> compose_lookup(Composer& composer, const Op& op, std::span<const Slot> slots,
                                 const TypeOptions& types) {
  std::vector<Slot> results;
  for (const Term& result : Lookups(composer, op, slots, types).results())
    results.push_back(result.slot());
  return results;
}

}  // namespace stridewise::graph
