"""Each ATen op that we run, in terms of our ops.

A lowering takes the op's node, for the dtypes and sizes that PyTorch has inferred, and then the
op's own arguments, with traced values for its tensors. It may raise `Unsupported`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import stridewise as sw
import torch
from stridewise.torch_backend import _nodes
from stridewise.torch_backend._nodes import aten, value
from torch import fx
from torch._inductor import inductor_prims

Lowering = Callable[..., Any]

# PyTorch has formulas for these in simpler ops, and AOTAutograd applies them before we see a graph.
DECOMPOSED = [
    getattr(aten, name)
    for name in """_native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training
    binary_cross_entropy binary_cross_entropy_backward binary_cross_entropy_with_logits elu_backward
    glu glu_backward hardsigmoid_backward hardswish_backward hardtanh_backward huber_loss
    huber_loss_backward leaky_relu_backward log_sigmoid_backward log_sigmoid_forward mish_backward
    mse_loss mse_loss_backward native_batch_norm_backward native_dropout_backward native_group_norm
    smooth_l1_loss smooth_l1_loss_backward softplus_backward""".split()
]

_LOWERINGS: dict[Any, Lowering] = {}
_OUR_OPS = frozenset(sw.list_ops())
_HALVES = (torch.float16, torch.bfloat16)
# The values of a loss's `reduction`.
_NONE, MEAN = 0, 1


class Unsupported(Exception):
    """The op is left to PyTorch, for the reason that the message gives."""


def find(target: Any) -> Lowering:
    if target in _LOWERINGS:
        return _LOWERINGS[target]
    if isinstance(target, torch._ops.OpOverload) and not target._schema.is_mutable:
        if target.overloadpacket in _LOWERINGS:
            return _LOWERINGS[target.overloadpacket]
        name = target.overloadpacket.__name__.removeprefix("special_")
        if target.namespace == "aten" and torch.Tag.pointwise in target.tags and name in _OUR_OPS:
            return _same_as(getattr(sw, name))
    raise Unsupported("no such op here")


def _lowers(*targets: Any) -> Callable[[Lowering], Lowering]:
    """A target is one overload of an op, or the op with all of them."""

    def register(lowering: Lowering) -> Lowering:
        _LOWERINGS.update(dict.fromkeys(targets, lowering))
        return lowering

    return register


def _same_as(function: Callable[..., Any]) -> Lowering:
    return lambda node, *args, **kwargs: function(*args, **kwargs)


def _in_float32(lowering: Lowering) -> Lowering:
    """As in PyTorch's own kernel, halves are widened once, and each result is rounded once."""

    @functools.wraps(lowering)
    def widened(node: fx.Node, *args: Any, **kwargs: Any) -> Any:
        halves = (isinstance(each, fx.Node) and _is_half(value(each)) for each in node.args)
        wide = [
            sw.astype(x, sw.float32) if half else x for x, half in zip(args, halves, strict=True)
        ]
        results = lowering(node, *wide, **kwargs)
        if not isinstance(results, tuple):
            return _as_inferred(results, value(node))
        return tuple(map(_as_inferred, results, value(node)))

    return widened


def _is_half(held: Any) -> bool:
    return isinstance(held, torch.Tensor) and held.dtype in _HALVES


def _as_inferred(result: Any, fake: torch.Tensor | None) -> Any:
    return None if fake is None else result.to(fake.dtype)


def _input(node: fx.Node, index: int = 0) -> torch.Tensor:
    fake: torch.Tensor = value(node.args[index])
    return fake


for _name in """argmax argmin cat cumsum gather index_select max min stack where""".split():
    _lowers(getattr(aten, _name))(_same_as(getattr(sw, _name)))


# Arithmetic. As plain products and sums, these stay in registers with their neighbours.

_lowers(inductor_prims.fma)(_in_float32(lambda node, a, b, c: a * b + c))
_lowers(aten.addcmul)(_in_float32(lambda node, x, a, b, value=1: x + _times(a, value) * b))
_lowers(aten.addcdiv)(_in_float32(lambda node, x, a, b, value=1: x + _times(a, value) / b))


def _times(x: Any, factor: Any) -> Any:
    return x if type(factor) is int and factor == 1 else x * factor


# For these exponents PyTorch uses these formulas too, which are far quicker than a general power.
_POWERS: dict[float, Callable[[Any], Any]] = {
    1: lambda x: x,
    3: lambda x: x * x * x,
    0.5: sw.sqrt,
    -0.5: sw.rsqrt,
    -1: sw.reciprocal,
    -2: lambda x: (x * x).reciprocal(),
}


@_lowers(aten.pow.Tensor_Scalar)
@_in_float32
def _pow(node: fx.Node, x: Any, exponent: Any) -> Any:
    is_fixed_power = _input(node).is_floating_point() and isinstance(exponent, int | float)
    return _POWERS[exponent](x) if is_fixed_power and exponent in _POWERS else x**exponent


# Views. A computed value may have other strides here than in PyTorch, so `view` is `reshape`.

_lowers(aten.alias, aten.detach)(lambda node, x: x)
_lowers(aten.view.default, aten._unsafe_view)(lambda node, x, sizes: x.reshape(sizes))
_lowers(aten.expand)(lambda node, x, sizes, implicit=False: x.expand(sizes))
_lowers(aten.t)(lambda node, x: x.transpose(0, -1))
for _name in ("permute", "select", "transpose", "unsqueeze"):
    _lowers(getattr(aten, _name))(_same_as(getattr(sw, _name)))


@_lowers(aten.slice.Tensor)
def _slice(
    node: fx.Node, x: Any, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Any:
    return x[(*[slice(None)] * (dim % _input(node).ndim), slice(start, end, step))]


@_lowers(aten.squeeze)
def _squeeze(node: fx.Node, x: Any, dims: Any = None) -> Any:
    sizes = _nodes.shape(_input(node))
    named = range(len(sizes)) if dims is None else [dims] if isinstance(dims, int) else dims
    for dim in sorted((dim % len(sizes) for dim in named if sizes), reverse=True):
        x = x.select(dim, 0) if sizes[dim] == 1 else x
    return x


# Copies and fills. The result's strides are given when it is stored.


@_lowers(aten.clone, aten._to_copy, torch.ops.prims.convert_element_type)
def _cast(node: fx.Node, x: Any, *args: Any, **options: Any) -> Any:
    if options.get("pin_memory"):
        raise Unsupported("pinned memory")
    return x.to(value(node).dtype)


@_lowers(aten.copy.default, aten.fill, aten.full_like)
def _fill(node: fx.Node, x: Any, source: Any, *args: Any, **options: Any) -> Any:
    return sw.fill(_cast(node, x, **options), source)


_lowers(aten.zeros_like)(lambda node, x, **options: _fill(node, x, 0, **options))
_lowers(aten.ones_like)(lambda node, x, **options: _fill(node, x, 1, **options))
_lowers(aten.embedding)(lambda node, weight, indices, *flags: sw.embedding(indices, weight))


@_lowers(aten.index.Tensor)
def _index(node: Any, x: Any, indices: list[Any]) -> Any:
    if any(each is not None and value(each).dtype is not torch.int64 for each in node.args[1]):
        raise Unsupported("an index is not int64")
    return sw.index(x, indices)


# Reductions. To most of ATen's, an empty list means all dimensions.


def _reduction(function: Callable[..., Any]) -> Lowering:
    def lowering(node: fx.Node, x: Any, dim: Any = None, *args: Any, **options: Any) -> Any:
        if "correction" in options and options["correction"] is None:
            del options["correction"]
        return function(x, None if dim == [] else dim, *args, **options)

    return lowering


for _name in ("amax", "amin", "mean", "nansum", "prod", "sum"):
    _lowers(getattr(aten, _name))(_reduction(getattr(sw, _name)))
for _name in ("std", "std_mean", "var", "var_mean"):
    _lowers(getattr(aten, _name).correction)(_reduction(getattr(sw, _name)))
for _name in ("all", "any"):
    _lowers(getattr(aten, _name))(_same_as(getattr(sw, _name)))


@_lowers(aten.linalg_vector_norm)
def _vector_norm(
    node: fx.Node, x: Any, order: Any = 2, dim: Any = None, *args: Any, **options: Any
) -> Any:
    return sw.vector_norm(x, order, dim or None, *args, **options)


@_lowers(aten._softmax)
def _softmax(node: fx.Node, x: Any, dim: int, half_to_float: bool) -> Any:
    return sw.softmax(x, dim, dtype=sw.float32 if half_to_float else None)


@_lowers(aten._log_softmax)
@_in_float32
def _log_softmax(node: fx.Node, x: Any, dim: int, half_to_float: bool) -> Any:
    return _log_probabilities(x, x, dim % max(_input(node).ndim, 1))


def _log_probabilities(scores: Any, x: Any, dim: int) -> Any:
    """`log_softmax(x)`, for `scores` that are all of x or just some elements of each row."""
    largest = x.amax([dim], True)
    return (scores - largest) - (x - largest).exp().sum([dim], True).log()


@_lowers(aten.logsumexp)
@_in_float32
def _logsumexp(node: fx.Node, x: Any, dim: list[int], keepdim: bool = False) -> Any:
    dims = sorted(each % max(_input(node).ndim, 1) for each in dim) or None
    if not _input(node).is_floating_point() or dims is None or _input(node).ndim == 0:
        return sw.logsumexp(x, dims, keepdim)
    # Here the maximum and the exponentials join the steps around them.
    largest = x.amax(dims, True).nan_to_num(math.nan, 0, 0)
    result = (x - largest).exp().sum(dims, True).log() + largest
    return result if keepdim else functools.reduce(lambda y, d: y.select(d, 0), dims[::-1], result)


@_lowers(aten._safe_softmax)
def _safe_softmax(node: fx.Node, x: Any, dim: int, dtype: Any = None) -> Any:
    """A row that is masked altogether gives zeros."""
    return sw.where(x.amax(dim, True) == -math.inf, 0, sw.softmax(x, dim, dtype=dtype))


@_lowers(aten.native_layer_norm)
@_in_float32
def _layer_norm(node: fx.Node, x: Any, shape: list[Any], weight: Any, bias: Any, eps: float) -> Any:
    dims = list(range(-len(shape), 0))
    mean = x.mean(dims, True)
    centered = x - mean
    rstd = (centered.square().mean(dims, True) + eps).rsqrt()
    y = centered * rstd if weight is None else centered * rstd * weight
    return y if bias is None else y + bias, mean, rstd


def cross_entropy(x: torch.Tensor, *args: Any) -> Any:
    """`nll_loss_forward` of a `log_softmax`, as one op that need not store the latter."""
    return aten.nll_loss_forward(x.log_softmax(-1), *args)


@_lowers(aten.nll_loss_forward, cross_entropy)
@_in_float32
def _nll_loss(node: fx.Node, x: Any, target: Any, weight: Any, reduction: int, ignored: int) -> Any:
    is_counted, classes, weights = _targets(_input(node), target, weight, ignored)
    picked = x.gather(-1, classes[:, None])
    if node.target is cross_entropy:
        picked = _log_probabilities(picked, x, 1)
    losses = sw.where(is_counted, -picked[:, 0] * weights, 0)
    total_weight = weights.sum()
    if reduction == _NONE:
        return losses, sw.fill(total_weight, 0)
    return losses.sum() / total_weight if reduction == MEAN else losses.sum(), total_weight


def _targets(x: torch.Tensor, target: Any, weight: Any, ignored: int) -> Any:
    """For each target: whether it counts, a class that can be looked up, and its weight."""
    if x.ndim != 2:
        raise Unsupported("one sample without a batch")
    is_counted = target != ignored
    classes = sw.where(is_counted, target, 0)
    if weight is None:
        return (
            is_counted,
            classes,
            sw.astype(is_counted, torch.promote_types(x.dtype, torch.float32)),
        )
    return is_counted, classes, sw.where(is_counted, weight.index_select(0, classes), 0)


# Gradients.

_lowers(aten.threshold_backward)(lambda node, grad, x, bound: sw.where(x <= bound, 0, grad))


@_lowers(aten.sigmoid_backward)
@_in_float32
def _sigmoid_backward(node: fx.Node, grad: Any, y: Any) -> Any:
    return grad * _conjugate(node, (1 - y) * y)


@_lowers(aten.tanh_backward)
@_in_float32
def _tanh_backward(node: fx.Node, grad: Any, y: Any) -> Any:
    return grad * _conjugate(node, 1 - y * y)


def _conjugate(node: fx.Node, derivative: Any) -> Any:
    return sw.conj_physical(derivative) if value(node).is_complex() else derivative


@_lowers(aten.silu_backward)
@_in_float32
def _silu_backward(node: fx.Node, grad: Any, x: Any) -> Any:
    sigmoid = x.sigmoid()
    return grad * sigmoid * (x * (1 - sigmoid) + 1)


@_lowers(aten.gelu_backward)
@_in_float32
def _gelu_backward(node: fx.Node, grad: Any, x: Any, *, approximate: str = "none") -> Any:
    square = x * x
    if approximate == "none":
        density = (square * -0.5).exp() * (2 * math.pi) ** -0.5
        return grad * ((x * 0.5**0.5).erf() * 0.5 + 0.5 + x * density)
    # The approximation is x sigmoid(u), with u = x (linear + cubic x^2).
    linear = 2 * math.sqrt(2 / math.pi)
    cubic = 0.044715 * linear
    sigmoid = (x * (square * cubic + linear)).sigmoid()
    return grad * sigmoid * (x * (1 - sigmoid) * (square * (3 * cubic) + linear) + 1)


@_lowers(aten._softmax_backward_data)
@_in_float32
def _softmax_backward(node: fx.Node, grad: Any, y: Any, dim: int, dtype: Any) -> Any:
    return y * (grad - (grad * y).sum(dim, True))


@_lowers(aten._log_softmax_backward_data)
@_in_float32
def _log_softmax_backward(node: fx.Node, grad: Any, y: Any, dim: int, dtype: Any) -> Any:
    return grad - y.exp() * grad.sum(dim, True)


@_lowers(aten.native_layer_norm_backward)
@_in_float32
def _layer_norm_backward(
    node: fx.Node,
    grad: Any,
    x: Any,
    shape: list[Any],
    mean: Any,
    rstd: Any,
    weight: Any,
    *rest: Any,
) -> Any:
    inner, outer = list(range(-len(shape), 0)), list(range(_input(node).ndim - len(shape)))
    normalized = (x - mean) * rstd
    scaled = grad if weight is None else grad * weight
    along_x = normalized * (scaled * normalized).mean(inner, True)
    return (
        (scaled - scaled.mean(inner, True) - along_x) * rstd,
        (grad * normalized).sum(outer),
        grad.sum(outer),
    )


@_lowers(aten.nll_loss_backward)
@_in_float32
def _nll_loss_backward(
    node: fx.Node,
    grad: Any,
    y: Any,
    target: Any,
    weight: Any,
    reduction: int,
    ignored: int,
    total: Any,
) -> Any:
    is_counted, classes, weights = _targets(_input(node, 1), target, weight, ignored)
    class_count = _nodes.shape(value(node))[-1]
    if not isinstance(class_count, int) or class_count >= 2**31:
        raise Unsupported("the number of classes varies")
    row_grad = sw.where(is_counted, -(grad / total if reduction == MEAN else grad) * weights, 0)[
        :, None
    ]
    columns = sw.arange(class_count, dtype=sw.int32, device=value(node).device)
    return sw.where(columns == sw.astype(classes, sw.int32)[:, None], row_grad, 0)
