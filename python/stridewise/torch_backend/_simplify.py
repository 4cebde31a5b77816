"""Rewrites of an ATen graph that leave less to run, and more that can be fused."""

import copy
import itertools
from typing import Any

import torch
from stridewise.torch_backend import _cross_entropy, _nodes
from stridewise.torch_backend._nodes import aten, value
from torch import fx

# A larger constant is computed in each call, and not kept.
_MOST_CONSTANT_ELEMENTS = 1 << 20


def simplify(module: fx.GraphModule) -> fx.GraphModule:
    # AOTAutograd keeps the graph that it gave us.
    module = fx.GraphModule(module, copy.deepcopy(module.graph))
    graph = module.graph
    for node in list(graph.nodes):
        if node.target in (aten.split.Tensor, aten.split_with_sizes.default, aten.unbind.int):
            _split_into_views(node)
    for node in list(graph.nodes):
        if _nodes.is_view(node):
            _simplify_view(node)
        elif node.target is aten.nll_loss_forward.default:
            _cross_entropy.rewrite_loss(node)
    _fold_constants(module)
    graph.eliminate_dead_code()
    return module


def _split_into_views(node: fx.Node) -> None:
    """Gives each part a view of its own, which can then join the region that uses it."""
    source = node.args[0]
    is_unbind = node.target is aten.unbind.int
    place = 1 if is_unbind else 2
    dim: Any = node.args[place] if place < len(node.args) else node.kwargs.get("dim", 0)
    lengths = [1 if is_unbind else _nodes.shape(part)[dim] for part in value(node)]
    if not all(isinstance(length, int) for length in lengths):
        return
    bounds = list(itertools.accumulate(lengths, initial=0))
    for part in filter(_nodes.is_item, list(node.users)):
        index: Any = part.args[1]
        if is_unbind:
            part.target, part.args = aten.select.int, (source, dim, index)
        else:
            part.target, part.args = aten.slice.Tensor, (source, dim, *bounds[index : index + 2])


def _simplify_view(node: Any) -> None:
    source = node.args[0]
    reshapes = (aten.view.default, aten._unsafe_view.default)
    if _nodes.layout(value(node)) == _nodes.layout(value(source)) and not _nodes.escapes(node):
        node.replace_all_uses_with(source)
        return

    # A fused function takes no symbolic size, but -1 often says the same.
    if node.target in reshapes:
        sizes = [size if isinstance(size, int) else -1 for size in _nodes.shape(value(node))]
        if sizes.count(-1) <= 1 and 0 not in sizes:
            node.args = (source, sizes)
    elif node.target is aten.expand.default:
        old, new = _nodes.shape(value(source)), _nodes.shape(value(node))
        kept = [None] * (len(new) - len(old)) + list(old)
        sizes = [-1 if a == b else size for a, b, size in zip(kept, new, node.args[1], strict=True)]
        node.args = (source, sizes)


def _fold_constants(module: fx.GraphModule) -> None:
    """Computes once what depends on no input, such as positions and masks."""
    constants: dict[Any, torch.Tensor] = {}
    for node in module.graph.nodes:
        if node.op == "get_attr" and {user.target for user in node.users} == {
            aten.lift_fresh_copy.default
        }:
            constants[node] = getattr(module, node.target)  # A literal, as in torch.tensor([1, 2]).
        elif all(each in constants for each in node.all_input_nodes) and _can_fold(node):
            args, kwargs = fx.map_arg((node.args, node.kwargs), constants.__getitem__)
            constants[node] = node.target(*args, **kwargs)
    for node, constant in constants.items():
        if any(user not in constants for user in node.users):
            module.register_buffer(f"_constant_{node.name}", constant)
            with module.graph.inserting_before(node):
                read = module.graph.get_attr(f"_constant_{node.name}")
            read.meta["val"] = value(node)
            node.replace_all_uses_with(read)


def _can_fold(node: fx.Node) -> bool:
    target, result = node.target, value(node)
    return (
        isinstance(target, torch._ops.OpOverload)
        and target.namespace in ("aten", "prims")
        and torch.Tag.nondeterministic_seeded not in target.tags
        and isinstance(result, torch.Tensor)
        and result.layout is torch.strided
        and _nodes.is_static(result)
        and result.numel() <= _MOST_CONSTANT_ELEMENTS
        and not _nodes.escapes(node)
        and not any(map(_nodes.is_write, (node, *node.users)))
    )
