"""Rewrites cross entropy, which PyTorch has as two ops in each pass with a whole matrix between.

For a row with probabilities p and target t, the gradient of the loss is p, less 1 at t. So the
backward pass needs one product for each element, and then a scatter of one value for each row.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from stridewise.torch_backend import _lowerings, _nodes
from stridewise.torch_backend._nodes import aten, value
from torch import fx

prims = torch.ops.prims


def join_forward(loss: Any) -> None:
    """Lets an `nll_loss_forward` of a `log_softmax` read the scores themselves."""
    if _is_log_softmax_of_rows(loss.args[0]):
        loss.target, loss.args = _lowerings.cross_entropy, (loss.args[0].args[0], *loss.args[1:])


def join_backward(forward: fx.GraphModule, backward: fx.GraphModule, result_count: int) -> None:
    """Changes both graphs. The forward one returns so many results, and then what it saves."""
    target = aten._log_softmax_backward_data.default
    for node in backward.graph.find_nodes(op="call_function", target=target):
        gradient, saved, dim, dtype = node.args
        picking, rest = _split_gradient(gradient)
        if picking is None or value(node).ndim != 2 or dim % 2 != 1 or value(saved).dtype != dtype:
            continue
        while saved.target in (aten.detach.default, aten.alias.default):
            saved = saved.args[0]
        is_for_this_alone = (
            saved.op == "placeholder"
            and len(picking.users) == len(gradient.users) == 1
            and _nodes.readers(saved) - set(_nodes.aliases(saved)) <= {node, picking}
        )
        is_log = not (is_for_this_alone and _save_probabilities(forward, saved.name, result_count))
        with backward.graph.inserting_before(node):
            node.replace_all_uses_with(_gradient(picking, rest, saved, is_log))
    for module in (forward, backward):
        module.graph.eliminate_dead_code()
        module.recompile()


def _is_log_softmax_of_rows(node: fx.Node) -> bool:
    return node.target is aten._log_softmax.default and node.args[1:] in [(1, False), (-1, False)]


def _split_gradient(gradient: Any) -> tuple[Any, Any]:
    """Its `nll_loss_backward`, and what is added to that, as for label smoothing. Or else Nones."""
    if gradient.target is aten.nll_loss_backward.default:
        return gradient, None
    if gradient.target is aten.add.Tensor and not gradient.kwargs:
        terms = gradient.all_input_nodes
        if len(terms) == 2 and len({(value(x).dtype, _nodes.shape(value(x))) for x in terms}) == 1:
            for picking, rest in (terms, terms[::-1]):
                if picking.target is aten.nll_loss_backward.default:
                    return picking, rest
    return None, None


def _save_probabilities(forward: fx.GraphModule, name: str, result_count: int) -> bool:
    """Tries to save them in place of their logarithms, so that no exponential is computed twice."""
    output = forward.graph.output_node()
    returned: Any = output.args[0]
    logs = next((node for node in returned[result_count:] if node.name == name), None)
    if logs is None or logs in returned[:result_count] or not _is_log_softmax_of_rows(logs):
        return False
    scores = logs.args[0]
    # A half cannot hold the small gap between 1 and the probability of a confident prediction.
    if value(logs).itemsize < 4 or _nodes.layout(value(scores)) != _nodes.layout(value(logs)):
        return False
    call = functools.partial(_add_call, forward.graph)
    with forward.graph.inserting_before(logs):
        largest = call(aten.amax.default, scores, [1], True)
        powers = call(aten.exp.default, call(aten.sub.Tensor, scores, largest))
        total = call(aten.sum.dim_IntList, powers, [1], True)
        probabilities = call(aten.mul.Tensor, powers, call(aten.reciprocal.default, total))
    output.replace_input_with(logs, probabilities)
    return True


def _gradient(picking: Any, rest: fx.Node | None, saved: fx.Node, is_log: bool) -> fx.Node:
    """The gradient of the scores. `saved` has the probabilities, or with `is_log` their logs."""
    upstream, _, target, weight, reduction, ignored, total_weight = picking.args
    call = functools.partial(_add_call, picking.graph)
    dtype = value(saved).dtype
    wide = torch.promote_types(dtype, torch.float32)

    def cast(x: fx.Node, to: torch.dtype = wide) -> fx.Node:
        return x if value(x).dtype is to else call(prims.convert_element_type.default, x, to)

    is_ignored = call(aten.eq.Scalar, target, ignored)
    classes = call(aten.masked_fill.Scalar, target, is_ignored, 0)
    of_row = cast(upstream)
    if reduction == _lowerings.MEAN:
        of_row = call(aten.div.Tensor, of_row, cast(total_weight))
    if weight is not None:
        of_row = call(
            aten.mul.Tensor, of_row, cast(call(aten.index_select.default, weight, 0, classes))
        )
    of_row = call(aten.masked_fill.Scalar, of_row, is_ignored, 0)
    of_row, classes = (call(aten.unsqueeze.default, x, 1) for x in (of_row, classes))
    factor = of_row
    if rest is not None:
        factor = call(aten.sub.Tensor, of_row, call(aten.sum.dim_IntList, cast(rest), [1], True))

    def without_one_hot(read: Callable[[fx.Node], fx.Node]) -> fx.Node:
        probabilities = call(aten.exp.default, cast(read(saved))) if is_log else read(saved)
        product = call(aten.mul.Tensor, probabilities, factor)
        return product if rest is None else call(aten.add.Tensor, product, cast(read(rest)))

    at_targets = without_one_hot(lambda x: call(aten.gather.default, x, 1, classes))
    at_targets = cast(call(aten.sub.Tensor, at_targets, of_row), dtype)
    return call(aten.scatter.src, cast(without_one_hot(lambda x: x), dtype), 1, classes, at_targets)


def _add_call(graph: fx.Graph, target: Any, *args: Any) -> fx.Node:
    node = graph.call_function(target, args)
    node.meta["val"] = target(*fx.map_arg(args, value))
    return node
