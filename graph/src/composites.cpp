// The composite ops. Halves are computed in float32. What a row has once, such as its mean, stays
// in float64 until it meets the elements again, which costs little.
#include "composites.h"

#include <cfloat>

#include "stridewise/detail/fail.h"
#include "term.h"

namespace stridewise::graph {
namespace {

using detail::fail;
using detail::View;
using detail::ViewKind;

constexpr DType kWide = DType::Float64;

Term map(OpId op, const auto&... operands) { return Term::call(op, {operands...}); }

Term where(const Term& condition, const Term& chosen, const Term& other) {
  return Term::call(OpId::where, {condition, chosen, other}, {.dtype = kWide});
}

/// A power of two that brings a wide value far from the limits of `dtype`. It is 1 for most.
Term scale_into_range(const Term& size, DType dtype) {
  const double limit = dtype == kWide ? 0x1p960 : 0x1p100;
  return where(size > limit, 0x1p-64, where(size < 1 / limit, 0x1p64, 1));
}

/// x / divisor, for a wide divisor whose reciprocal may be out of the range of x.
Term divided(const Term& x, const Term& divisor) {
  const DType real = to_real(x.dtype());
  if (real == kWide) return x / divisor;
  const Term scale = scale_into_range(divisor, real);
  return x * scale.to(real) * (1 / (divisor * scale)).to(real);
}

/// x - center. The wide center is taken off in two parts, since the error of rounding it can be
/// large beside the difference.
Term less_wide(const Term& x, const Term& center) {
  const Term rounded = center.to(x.dtype());
  return x - rounded - (center - rounded.to(kWide)).to(x.dtype());
}

/// sqrt(size^2 + eps), where `size` is a wide value that came from elements of `dtype`.
Term with_epsilon(const Term& size, const Term& eps, DType dtype) {
  if (dtype == kWide) return map(OpId::hypot, size, map(OpId::sqrt, eps));
  return map(OpId::sqrt, size * size + eps);
}

class Composite {
 public:
  Composite(Composer& composer, const Op& op, const Signature& signature,
            std::span<const Slot> slots, const TypeOptions& types)
      : composer_(composer),
        op_(op),
        signature_(signature),
        slots_(slots),
        input_(composer, slots[0]) {
    // These two only pass their operands on to other ops. `extreme` checks their options.
    if (op.id == OpId::max || op.id == OpId::min) return;
    check_axis_options(op.name, types);
    std::optional<Device> device;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].value == kNoIndex) continue;
      detail::join_device(op.name, device, slots[i].spec().device());
      check_dtype(signature.parameters[i].name, slots[i].spec().dtype(), types);
    }
    if (types.dtype) input_ = input_.to(*types.dtype);
  }

  std::vector<Term> results(const TypeOptions& types) const {
    switch (op_.id) {
      case OpId::softmax:
      case OpId::log_softmax: return {softmax().to(input_.dtype()).viewed({ViewKind::Contiguous})};
      case OpId::layer_norm:
        return {layer_norm().to(input_.dtype()).viewed({ViewKind::Contiguous})};
      case OpId::rms_norm: return {rms_norm().to(input_.dtype())};
      case OpId::group_norm: return {group_norm()};
      case OpId::batch_norm: return {batch_norm().to(input_.dtype())};
      case OpId::normalize: return {normalize().to(input_.dtype())};
      case OpId::cosine_similarity: return {cosine_similarity()};
      case OpId::vector_norm:
        return {norm(widened(input_), number("ord"), along_dim()).to(to_real(input_.dtype()))};
      case OpId::glu: return {glu().to(input_.dtype())};
      case OpId::prelu: return {prelu()};
      case OpId::var_mean: return {as_asked(OpId::var), as_asked(OpId::mean)};
      case OpId::std_mean: return {as_asked(OpId::std), as_asked(OpId::mean)};
      case OpId::aminmax: return {as_asked(OpId::amin), as_asked(OpId::amax)};
      case OpId::max: return extreme(OpId::amax, OpId::argmax, OpId::maximum, types);
      default: return extreme(OpId::amin, OpId::argmin, OpId::minimum, types);
    }
  }

 private:
  /// The dimensions of a reduction. Absent ones are all.
  struct Along {
    Argument dim;
    bool keepdim = true;
  };

  Term softmax() const {
    const Along along = {argument("dim").slot().argument};
    const Term x = widened(input_);
    const Term shifted = x - reduce(OpId::amax, x, along, x.dtype());
    const Term powers = map(OpId::exp, shifted);
    const Term total = reduce(OpId::sum, powers, along);
    if (op_.id == OpId::log_softmax) return shifted - map(OpId::log, total).to(x.dtype());
    return powers * (1 / total).to(x.dtype());
  }

  /// (x - mean) / sqrt(var + eps).
  Term standardized(const Term& x, const Along& along) const {
    const DType dtype = x.dtype();
    const Term mean = reduce(OpId::mean, x, along);
    const Term deviation = with_epsilon(reduce(OpId::std, x, along), argument("eps"), dtype);
    // Scaling up could make a large x infinite if its row is constant.
    const Term scale = scale_into_range(map(OpId::maximum, deviation, map(OpId::abs, mean)), dtype);
    const Term scaled = x * scale.to(dtype);
    if (dtype != kWide)
      return less_wide(scaled, mean * scale) * (1 / (deviation * scale)).to(dtype);
    // No dtype is wider, so a second mean finds the rounding error of the first.
    const Term centered = scaled - mean * scale;
    return (centered - reduce(OpId::mean, centered, along)) / (deviation * scale);
  }

  Term layer_norm() const {
    const Dims dims = normalized_dims();
    return affine(standardized(widened(input_), along_dims(dims)), {});
  }

  Term rms_norm() const {
    const Dims dims = normalized_dims();
    const Term x = widened(input_);
    const Term usual_eps(composer_, {Operand(x.dtype() == kWide ? DBL_EPSILON : FLT_EPSILON)});
    const Term rms = reduce(OpId::rms, x, along_dims(dims));
    return affine(
        divided(x, with_epsilon(rms, argument("eps") ? argument("eps") : usual_eps, x.dtype())),
        {});
  }

  Term group_norm() const {
    const Scalar count = operand_in(argument("num_groups").slot().argument).scalar();
    if (!count.fits(DType::Int64) || count.to<int64_t>() < 1)
      fail(ErrorCode::InvalidArgument, op_.name, "num_groups is {}, but must be at least 1", count);
    const auto groups = count.to<int64_t>();
    const Dims per_channel = channel_shape({groups, -1});
    require({op_.name, "input", input_.slot().value, 1, kNoIndex, groups, true}, input_, groups);
    const Groups split = {1 - input_.spec().dim(), groups};
    const Term x = widened({composer_, composer_.add_split(input_.slot(), split)});
    Dims dims;
    for (int64_t dim = 2; dim < x.spec().dim(); ++dim) dims.push_back(dim);
    const Term y = affine(standardized(x, along_dims(dims)), per_channel).to(input_.dtype());
    return {composer_, composer_.add_merge(y.slot(), split)};
  }

  Term batch_norm() const {
    if (number("training") != 0)
      fail(ErrorCode::InvalidArgument, op_.name, "training is true, but only inference is offered");
    const Dims per_channel = channel_shape({-1});
    const auto statistic = [&](std::string_view name) {
      return argument(name).viewed(View::unflatten(0, per_channel));
    };
    const Term x = widened(input_);
    Term factor = map(OpId::rsqrt, statistic("running_var").to(kWide) + argument("eps"));
    if (argument("weight")) factor = factor * statistic("weight").to(kWide);
    // Halving keeps the difference from a huge mean finite.
    const Term mean = statistic("running_mean").to(kWide);
    const Term scale =
        where(map(OpId::abs, mean) > (x.dtype() == kWide ? 0x1p960 : 0x1p100), 0.5, 1);
    const bool is_finer = itemsize(argument("running_mean").dtype()) > itemsize(x.dtype());
    const Term scaled = x * scale.to(x.dtype());
    const Term center = mean * scale;
    const Term y = (is_finer ? less_wide(scaled, center) : scaled - center.to(x.dtype())) *
                   (factor / scale).to(x.dtype());
    return argument("bias") ? y + statistic("bias").to(x.dtype()) : y;
  }

  /// The p-norm, as a wide value.
  Term norm(const Term& elements, double p, const Along& along) const {
    if (std::isnan(p)) fail(ErrorCode::InvalidArgument, op_.name, "the order of the norm is NaN");
    if (p == 0) return reduce(OpId::count_nonzero, elements, along);
    if (p == 2 && kFloats.contains(elements.dtype()))
      return reduce(OpId::euclidean_norm, elements, along);
    if (p == 2) return complex_norm(elements, along);
    // A complex64's magnitude may be beyond float32.
    const Term x =
        map(OpId::abs,
            elements.dtype() == DType::Complex64 ? elements.to(DType::Complex128) : elements);
    if (p == 1) return reduce(OpId::sum, x, along);
    const OpId dominant = p > 0 ? OpId::amax : OpId::amin;
    if (std::isinf(p)) return reduce(dominant, x, along, kWide, true);
    // In units of the dominant element, no power overflows and not all underflow.
    const auto unit = [&](bool keepdim) {
      const Term extreme = reduce(dominant, x, {along.dim, keepdim}, kWide, p < 0);
      return where(extreme > 0, where(extreme < HUGE_VAL, extreme, 1), 1);
    };
    const Term total = reduce(OpId::sum, map(OpId::pow, x.to(kWide) / unit(true), p), along);
    return unit(along.keepdim) * map(OpId::pow, total, 1 / p);
  }

  /// The 2-norm of the parts, which needs no element's magnitude. As in `abs`, an infinite part
  /// hides a NaN beside it.
  Term complex_norm(const Term& z, const Along& along) const {
    const Term re = map(OpId::real, z);
    const Term im = map(OpId::imag, z);
    const auto norm_of = [&](const Term& part, const Term& other) {
      return reduce(OpId::euclidean_norm, map(OpId::where, map(OpId::isinf, other), other, part),
                    along);
    };
    const Term first = norm_of(re, im);
    const Term second = norm_of(im, re);
    return where(map(OpId::isnan, first + second), NAN, map(OpId::hypot, first, second));
  }

  Term normalized(const Term& x, double p, const Along& along) const {
    if (x.dtype() != kWide || p < 1)
      return divided(x, map(OpId::maximum, norm(x, p, along), argument("eps")));
    // No dtype is wider, so the row is scaled first. Its norm could be out of range.
    const Term scale = scale_into_range(reduce(OpId::amax, map(OpId::abs, x), along), kWide);
    const Term scaled = x * scale;
    return scaled / map(OpId::maximum, norm(scaled, p, along), scale * argument("eps"));
  }

  Term normalize() const {
    return normalized(widened(input_), number("p"), {argument("dim").slot().argument});
  }

  Term cosine_similarity() const {
    const Term other = argument("x2");
    const DType result = *detail::common_dtype({input_.dtype(), other.dtype()});
    const Along along = {argument("dim").slot().argument};
    const auto unit = [&](const Term& x, const Term& beside) {
      const Slot all = composer_.add_broadcast(x.slot(), beside.slot(), widen_half(result));
      return normalized({composer_, all}, 2, along);
    };
    const Term first = unit(input_, other);
    return reduce(OpId::sum, first * unit(other, input_), {along.dim, false}, result);
  }

  Term glu() const {
    require_rank("input", 1, true);
    const size_t dim =
        detail::wrap_dim(op_.name, convert<int64_t>(number("dim")), input_.spec().dim());
    require({op_.name, "input", input_.slot().value, dim, kNoIndex, 2, true}, input_, 2);
    const auto half = [&](int64_t which) {
      return widened(input_.viewed({ViewKind::Chunk, {static_cast<int64_t>(dim), 2, which}}));
    };
    return half(0) * map(OpId::sigmoid, half(1));
  }

  Term prelu() const {
    Term weight = argument("weight");
    const int64_t rank = input_.spec().dim();
    if (weight.spec().dim() != 0) {
      require_rank("weight", 1, false);
      const size_t channels_of = rank >= 2 ? input_.slot().value : kNoIndex;
      require({op_.name, "weight", weight.slot().value, 0, channels_of, 1, false, true}, weight,
              rank >= 2 ? input_.spec().shape()[1] : 1);
      weight = weight.viewed(rank >= 2 ? View::unflatten(0, with_ones_after_channels({-1}))
                                       : View{ViewKind::Select, {0, 0}});
    }
    return map(OpId::parametric_relu, input_, weight.to(input_.dtype()));
  }

  std::vector<Term> extreme(OpId values, OpId indices, OpId of_two,
                            const TypeOptions& types) const {
    if (argument("other")) return {Term::call(of_two, {input_, argument("other")}, types)};
    check_axis_options(op_.name, types);
    if (!argument("dim")) return {as_asked(values)};
    const Term ordered = input_.dtype() == DType::Bool ? input_.to(DType::UInt8) : input_;
    return {as_asked(values), reduce(indices, ordered, along_dim(), std::nullopt, true)};
  }

  // What the ops above are written with.

  Term argument(std::string_view name) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (signature_.parameters[i].name == name) return {composer_, slots_[i]};
    }
    return {composer_, {}};
  }

  /// For a parameter that is compiled in. It is 0 if the op has none of that name.
  double number(std::string_view name) const {
    return argument(name) ? operand_in(argument(name).slot().argument).scalar().to<double>() : 0;
  }

  static Along along_dims(const Dims& dims) { return {std::span<const int64_t>(dims)}; }
  Along along_dim() const { return {argument("dim").slot().argument, number("keepdim") != 0}; }

  static Term widened(const Term& x) { return x.to(widen_half(x.dtype())); }

  /// A reduction of the input with the composite op's own arguments.
  Term as_asked(OpId op) const { return reduce(op, input_, along_dim(), std::nullopt, true); }

  Term reduce(OpId id, const Term& x, const Along& along, std::optional<DType> result = kWide,
              bool needs_elements = false) const {
    const Op& op = op_of(id);
    PerOperand<Slot> slots;
    for (const Parameter& parameter : op.signature.parameters) {
      if (parameter.name == "correction") {
        slots.push_back(argument("correction") ? argument("correction").slot() : Term(0).slot());
      } else if (parameter.name == "keepdim") {
        slots.push_back({Operand(along.keepdim)});
      } else {
        slots.push_back(parameter.name == "dim" ? Slot{along.dim} : x.slot());
      }
    }
    return {composer_, composer_.add_reduction(op, slots, {op_.name, !needs_elements}, result)};
  }

  void check_dtype(std::string_view name, DType own, const TypeOptions& types) const {
    const DType dtype = types.dtype.value_or(own);
    const DTypeSet dtypes = op_.forms[0].rule.dtypes;
    if (!dtypes.contains(dtype)) {
      fail(ErrorCode::DType, op_.name, "{} is {}, but it computes only in {}{}",
           types.dtype ? "dtype" : name, dtype, dtypes,
           signature_.takes_dtype && !types.dtype ? "; pass dtype=" : "");
    }
    if (!can_cast(own, dtype, types.casting))
      fail(ErrorCode::DType, op_.name, "{} is {}, which {} casting cannot turn into dtype={}", name,
           own, stridewise::name(types.casting), dtype);
    if (types.strategy == Strategy::Check && (types.dtype || own != input_.dtype()))
      fail(ErrorCode::DType, op_.name,
           "{} is {} and would be cast to {}, which the Check strategy forbids", name, own,
           types.dtype.value_or(input_.dtype()));
  }

  /// Checks a size now, and for each later shape.
  void require(const SizeRule& rule, const Term& tensor, int64_t size) const {
    check_size(rule, tensor.spec(), size);
    composer_.add_size_rule(rule);
  }

  void require_rank(std::string_view name, int64_t rank, bool or_more) const {
    const TensorSpec& spec = argument(name).spec();
    if (or_more ? spec.dim() >= rank : spec.dim() == rank) return;
    fail(ErrorCode::Shape, op_.name, "{} has shape {}, but must have {}{} dimensions", name,
         spec.shape(), or_more ? "at least " : "", rank);
  }

  /// The input's last dimensions. Those, the weight and the bias must have `normalized_shape`.
  Dims normalized_dims() const {
    const Argument given = argument("normalized_shape").slot().argument;
    const auto* list = std::get_if<std::span<const int64_t>>(&given);
    const Shape shape =
        list != nullptr ? Shape(*list) : Shape{operand_in(given).scalar().to<int64_t>()};
    if (shape.empty())
      fail(ErrorCode::InvalidArgument, op_.name, "normalized_shape is empty, but needs a size");
    for (const std::string_view name : {"input", "weight", "bias"}) {
      const Term tensor = argument(name);
      if (!tensor) continue;
      require_rank(name, std::ssize(shape), name == "input");
      size_t dim = tensor.spec().dim() - shape.size();
      for (const int64_t size : shape)
        require({op_.name, name, tensor.slot().value, dim++, kNoIndex, size}, tensor, size);
    }
    Dims dims;
    for (int64_t dim = -std::ssize(shape); dim < 0; ++dim) dims.push_back(dim);
    return dims;
  }

  /// Checks the tensors that have an element per channel. Returns the shape in which they broadcast
  /// to the input, which begins with `sizes`.
  Dims channel_shape(const Dims& sizes) const {
    require_rank("input", 2, true);
    for (const std::string_view name : {"running_mean", "running_var", "weight", "bias"}) {
      const Term tensor = argument(name);
      if (!tensor) continue;
      require_rank(name, 1, false);
      require({op_.name, name, tensor.slot().value, 0, input_.slot().value}, tensor,
              input_.spec().shape()[1]);
    }
    return with_ones_after_channels(sizes);
  }

  Dims with_ones_after_channels(Dims sizes) const {
    for (int64_t dim = 2; dim < input_.spec().dim(); ++dim) sizes.push_back(1);
    return sizes;
  }

  /// x * weight + bias. Those two are vectors that take `shape` first, unless that is empty.
  Term affine(Term x, const Shape& shape) const {
    const auto parameter = [&](std::string_view name) {
      return (shape.empty() ? argument(name) : argument(name).viewed(View::unflatten(0, shape)))
          .to(x.dtype());
    };
    if (argument("weight")) x = x * parameter("weight");
    return argument("bias") ? x + parameter("bias") : x;
  }

  Composer& composer_;
  const Op& op_;
  const Signature& signature_;
  const std::span<const Slot> slots_;
  Term input_;
};

}  // namespace

std::vector<Slot> compose(Composer& composer, const Op& op, const Signature& signature,
                          std::span<const Slot> slots, const TypeOptions& types) {
  std::vector<Slot> results;
  for (const Term& result : Composite(composer, op, signature, slots, types).results(types))
    results.push_back(result.slot());
  return results;
}

}  // namespace stridewise::graph
