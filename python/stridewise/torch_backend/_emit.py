"""Writes the graph that runs: fused calls, PyTorch's remaining ops, and their views."""

from collections.abc import Callable
from typing import Any

import torch
from stridewise import _core
from stridewise.torch_backend import _nodes, _writes
from stridewise.torch_backend._nodes import aten, value
from stridewise.torch_backend._regions import Partition, Region
from stridewise.torch_backend._sizes import Sizes
from torch import fx
from torch.fx.graph import _BoxedCodeGen

# Inductor's generated code uses these two, which are quicker than `empty_strided` and `as_strided`.
_GUARDS: Any = torch._C._dynamo.guards
_empty_strided_cpu, _reinterpret_tensor = _GUARDS._empty_strided_cpu, _GUARDS._reinterpret_tensor

# These functions take their arguments faster than `torch.ops` does.
_PRODUCTS = {
    getattr(aten, name).default: getattr(torch, name) for name in ("addmm", "baddbmm", "bmm", "mm")
}
_QUICKER: dict[Any, Callable[..., Any]] = {
    **_PRODUCTS,
    aten.permute.default: torch.permute,
    aten.t.default: torch.t,
    aten.transpose.int: torch.transpose,
}


class _FusedCall(_core._DirectCall):
    def __init__(self, program: _core._Program) -> None:
        super().__init__(program)
        self.__name__ = "fused"  # FX needs a name for each function that it calls.


def emit(
    module: fx.GraphModule,
    partition: Partition,
    writes: dict[fx.Node, fx.Node],
    has_known_inputs: bool,
) -> fx.GraphModule:
    """With `has_known_inputs`, the inputs are sure to have the strides of their fake tensors."""
    emitter = _Emitter(module.graph, partition, writes, has_known_inputs)
    for node in module.graph.nodes:
        emitter.add(node)
    return fx.GraphModule(module, emitter.graph)


class _Emitter:
    def __init__(
        self,
        source: fx.Graph,
        partition: Partition,
        writes: dict[fx.Node, fx.Node],
        has_known_inputs: bool,
    ) -> None:
        self.graph = fx.Graph()
        self.graph.set_codegen(_BoxedCodeGen())
        self._partition = partition
        self._has_known_inputs = has_known_inputs
        self._sizes = Sizes(source)
        self._writes = writes
        self._needless_copies = set(self._writes.values())
        # For each node of the source so far, the new node with its value.
        self._new: dict[Any, fx.Node] = {}

    def add(self, node: fx.Node) -> None:
        if region := self._partition.region_of.get(node):
            if node is region.ops[-1]:
                self._call(region)
        elif node in self._needless_copies:
            self._new[node] = self._new[node.args[0]]
        elif node in self._writes or _writes.can_scatter_in_place(node, self._partition):
            self._new[node] = self._scatter_in_place(node)
        elif not _nodes.is_view(node):
            self._new[node] = self._copy(node)

    def _value(self, node: fx.Node) -> fx.Node:
        """A view is made only here, when something needs it."""
        if node not in self._new:
            self._new[node] = self._view(node)
        return self._new[node]

    def _copy(self, node: fx.Node) -> fx.Node:
        copied = self.graph.node_copy(node, self._value)
        copied.target = _QUICKER.get(node.target, node.target)
        return copied

    def _view(self, node: fx.Node) -> fx.Node:
        """A whole chain of views is one call, where the strides at its start are sure."""
        base = _nodes.base(node)
        has_known_strides = (
            base in self._partition.region_of
            or base.target in _PRODUCTS
            or (base.op == "placeholder" and self._has_known_inputs)
        )
        if not has_known_strides or not all(map(self._sizes.are_known, map(value, (base, node)))):
            return self._copy(node)
        offset = _nodes.offset(value(node)) - _nodes.offset(value(base))
        arguments = (*self._shape_and_strides(node), *self._sizes.compute([offset], self._value))
        return self.graph.call_function(_reinterpret_tensor, (self._value(base), *arguments))

    def _shape_and_strides(self, node: fx.Node) -> tuple[Any, ...]:
        both = _nodes.shape(value(node)), _nodes.strides(value(node))
        return tuple(self._sizes.compute(sizes, self._value) for sizes in both)

    def _call(self, region: Region) -> None:
        inputs = list(map(self._value, region.inputs))
        for node in region.outputs:
            copy = self._writes.get(node)
            self._new[node] = self._allocate(node) if copy is None else self._new[copy.args[0]]
        outs = map(self._value, region.outputs)
        self.graph.call_function(_FusedCall(region.program), (*inputs, *outs))

    def _allocate(self, node: fx.Node) -> fx.Node:
        """PyTorch owns each result, which is then a tensor like any other."""
        fake, sizes = value(node), self._shape_and_strides(node)
        if fake.device.type == "cpu":
            return self.graph.call_function(_empty_strided_cpu, (*sizes, fake.dtype))
        options = {"dtype": fake.dtype, "device": fake.device}
        return self.graph.call_function(torch.empty_strided, sizes, options)

    def _scatter_in_place(self, node: Any) -> fx.Node:
        (target, *rest), kwargs = fx.map_arg((node.args, node.kwargs), self._value)
        call = self.graph.call_function
        if node.target in _writes.IN_PLACE:
            return call(_writes.IN_PLACE[node.target], (target, *rest), kwargs)
        view = call(_writes.SCATTERED_VIEWS[node.target], (target, *rest[1:]), kwargs)
        call(aten.copy_.default, (view, rest[0]))
        return self._value(node.all_input_nodes[0])
