"""Rewrites cross entropy, which PyTorch has as two ops in each pass with a whole matrix between.

Take a row with probabilities p and label t, whose loss has the gradient `scale`. Label smoothing
adds another gradient, `other`, to that of the log-probabilities. The scores then get

    p * (scale - sum(other)) + other - one_hot(t) * scale

We compute all but the last term for each element, and then scatter one value into each row.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from stridewise.torch_backend import _lowerings, _nodes
from stridewise.torch_backend._nodes import aten, value
from torch import fx

prims = torch.ops.prims


def rewrite_loss(loss: Any) -> None:
    """Lets an `nll_loss_forward` of a `log_softmax` read the scores themselves."""
    if _is_log_softmax_of_rows(loss.args[0]):
        loss.target, loss.args = _lowerings.cross_entropy, (loss.args[0].args[0], *loss.args[1:])


def rewrite_gradients(forward: fx.GraphModule, backward: fx.GraphModule, result_count: int) -> None:
    """Takes both graphs, since it may change what one saves for the other.

    The forward graph returns `result_count` results, and then the saved values.
    """
    op = aten._log_softmax_backward_data.default
    for node in backward.graph.find_nodes(op="call_function", target=op):
        gradient, saved, dim, dtype = node.args
        nll_backward, other = _split_gradient(gradient)
        if nll_backward is None or dim not in (1, -1) or value(saved).dtype != dtype:
            continue
        if value(node).ndim != 2 or 0 in _nodes.shape(value(node)):
            continue
        while saved.target in (aten.detach.default, aten.alias.default):
            saved = saved.args[0]
        has_no_other_reader = (
            saved.op == "placeholder"
            and len(nll_backward.users) == len(gradient.users) == 1
            and _nodes.readers(saved) - set(_nodes.aliases(saved)) <= {node, nll_backward}
        )
        logs = _replaceable_logs(forward, saved.name, result_count) if has_no_other_reader else None
        if logs is not None:
            _save_probabilities(logs)
        with backward.graph.inserting_before(node):
            node.replace_all_uses_with(_gradient(nll_backward, other, saved, is_log=logs is None))
    for module in (forward, backward):
        module.graph.eliminate_dead_code()
        module.recompile()


def _is_log_softmax_of_rows(node: fx.Node) -> bool:
    return node.target is aten._log_softmax.default and node.args[1:] in [(1, False), (-1, False)]


def _split_gradient(gradient: Any) -> tuple[Any, Any]:
    """The `nll_loss_backward` in a gradient, and the term that is added to it. Each may be None."""
    if gradient.target is aten.nll_loss_backward.default:
        return gradient, None
    if gradient.target is aten.add.Tensor and not gradient.kwargs:
        terms = gradient.all_input_nodes
        if len(terms) == 2 and len({(value(x).dtype, _nodes.shape(value(x))) for x in terms}) == 1:
            for nll_backward, other in (terms, terms[::-1]):
                if nll_backward.target is aten.nll_loss_backward.default:
                    return nll_backward, other
    return None, None


def _replaceable_logs(forward: fx.GraphModule, name: str, result_count: int) -> Any:
    """The saved `log_softmax` of that name, if probabilities can take its place. Otherwise None."""
    returned: Any = forward.graph.output_node().args[0]
    logs = next((node for node in returned[result_count:] if node.name == name), None)
    if logs is None or logs in returned[:result_count] or not _is_log_softmax_of_rows(logs):
        return None
    # 16 bits cannot hold the small gap between 1 and the probability of a confident prediction.
    is_precise = value(logs).itemsize >= 4
    # The probabilities get the strides of the scores, and the backward graph expects the old ones.
    keeps_layout = _nodes.layout(value(logs.args[0])) == _nodes.layout(value(logs))
    return logs if is_precise and keeps_layout else None


def _save_probabilities(logs: Any) -> None:
    """Saves probabilities in place of their logarithms, so that `exp` runs in only one pass."""
    scores = logs.args[0]
    call = functools.partial(_add_call, logs.graph)
    with logs.graph.inserting_before(logs):
        largest = call(aten.amax.default, scores, [1], True)
        powers = call(aten.exp.default, call(aten.sub.Tensor, scores, largest))
        total = call(aten.sum.dim_IntList, powers, [1], True)
        probabilities = call(aten.mul.Tensor, powers, call(aten.reciprocal.default, total))
    logs.graph.output_node().replace_input_with(logs, probabilities)


def _gradient(nll_backward: Any, other: fx.Node | None, saved: fx.Node, is_log: bool) -> fx.Node:
    """The gradient of the scores. `saved` has the probabilities, or with `is_log` their logs."""
    upstream, _, labels, weight, reduction, ignored, total_weight = nll_backward.args
    call = functools.partial(_add_call, nll_backward.graph)
    dtype = value(saved).dtype
    wide = torch.promote_types(dtype, torch.float32)

    def cast(x: fx.Node, to: torch.dtype = wide) -> fx.Node:
        return x if value(x).dtype is to else call(prims.convert_element_type.default, x, to)

    is_ignored = call(aten.eq.Scalar, labels, ignored)
    labels = call(aten.masked_fill.Scalar, labels, is_ignored, 0)
    scale = cast(upstream)
    if reduction == _lowerings.MEAN:
        scale = call(aten.div.Tensor, scale, cast(total_weight))
    if weight is not None:
        weights = cast(call(aten.index_select.default, weight, 0, labels))
        scale = call(aten.mul.Tensor, scale, weights)
    scale = call(aten.masked_fill.Scalar, scale, is_ignored, 0)
    scale, labels = (call(aten.unsqueeze.default, x, 1) for x in (scale, labels))
    factor = scale
    if other is not None:
        factor = call(aten.sub.Tensor, scale, call(aten.sum.dim_IntList, cast(other), [1], True))

    def without_one_hot(read: Callable[[fx.Node], fx.Node]) -> fx.Node:
        probabilities = call(aten.exp.default, cast(read(saved))) if is_log else read(saved)
        product = call(aten.mul.Tensor, probabilities, factor)
        return product if other is None else call(aten.add.Tensor, product, cast(read(other)))

    # A `scatter_add` would round a 16-bit element before the subtraction, which may cancel.
    at_labels = without_one_hot(lambda x: call(aten.gather.default, x, 1, labels))
    at_labels = cast(call(aten.sub.Tensor, at_labels, scale), dtype)
    return call(aten.scatter.src, cast(without_one_hot(lambda x: x), dtype), 1, labels, at_labels)


def _add_call(graph: fx.Graph, op: Any, *args: Any) -> fx.Node:
    node = graph.call_function(op, args)
    node.meta["val"] = op(*fx.map_arg(args, value))
    return node
