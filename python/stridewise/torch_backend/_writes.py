"""Finds what can be written in place: updates of a graph's inputs, and scatters into temporaries.

AOTAutograd turns each write into a new value, and copies that into the input at the graph's end.
For an optimizer's step that doubles the traffic, and for a cache of keys it copies the whole cache.
"""

from typing import Any

from stridewise.torch_backend import _nodes
from stridewise.torch_backend._nodes import aten, value
from stridewise.torch_backend._regions import Partition
from torch import fx

# For each op that returns a changed copy of its first argument, the op that changes the argument.
IN_PLACE = {
    getattr(getattr(aten, name), overload): getattr(getattr(aten, f"{name}_"), overload)
    for name, overload in [
        ("index_add", "default"),
        ("index_copy", "default"),
        ("index_put", "default"),
        ("scatter", "src"),
        ("scatter", "value"),
        ("scatter_add", "default"),
    ]
}
# For each op that replaces a view in such a copy, that view.
SCATTERED_VIEWS = {
    aten.select_scatter.default: aten.select.int,
    aten.slice_scatter.default: aten.slice.Tensor,
}


def find_writes(graph: fx.Graph, partition: Partition) -> dict[fx.Node, fx.Node]:
    """Maps each value that can be computed straight into its input to the copy that this avoids."""
    writes: dict[fx.Node, fx.Node] = {}
    for copy in graph.find_nodes(op="call_function", target=aten.copy_.default):
        target, new = copy.args[:2]
        if target.op != "placeholder" or not isinstance(new, fx.Node) or new in writes:
            continue
        # The old value must be dead by then. A view of it reads nothing yet, but its readers do.
        readers = _nodes.readers(target) - _nodes.readers(copy) - {copy}
        is_dead = all(partition.place(each) <= partition.place(new) for each in readers)
        if (
            is_dead
            and (new in partition.region_of or _changes_only(new, target))
            and _nodes.layout(value(new)) == _nodes.layout(value(target))
            and not _nodes.escapes(new)
        ):
            writes[new] = copy
    return writes


def can_scatter_in_place(node: fx.Node, partition: Partition) -> bool:
    """Whether it is a scatter into a fused function's result that nothing else reads."""
    target: Any = node.args[0] if node.target in IN_PLACE else None
    return (
        target in partition.region_of
        and len(target.users) == 1
        and _changes_only(node, target)
        and _nodes.layout(value(node)) == _nodes.layout(value(target))
    )


def _changes_only(node: fx.Node, target: fx.Node) -> bool:
    """Whether it is a scatter into the target, whose other operands have other memory."""
    operands: list[fx.Node] = []
    fx.map_arg((node.args[1:], node.kwargs), operands.append)
    return (
        (node.target in IN_PLACE or node.target in SCATTERED_VIEWS)
        and node.args[0] is target
        and set(_nodes.aliases(target)).isdisjoint(operands)
    )
