"""`torch.compile(model, backend="stridewise")`, which finds `backend` through an entry point.

AOTAutograd gives us graphs of ATen ops, for inference or for both passes of training. Each goes
through these modules, and comes out as a Python function:

    _simplify   drops views that change nothing, and computes constants
    _lowerings  says what each ATen op is in our ops
    _regions    groups the ops that we can run, and `_tracing` makes each group a fused function
    _writes     finds the updates and scatters that can be made in place
    _emit       writes the function, which calls those and PyTorch's remaining ops

`_cross_entropy` is the one rewrite that knows a particular loss.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from stridewise import _core
from stridewise._errors import InvalidArgumentError
from stridewise.torch_backend._cross_entropy import rewrite_gradients
from stridewise.torch_backend._emit import emit
from stridewise.torch_backend._lowerings import DECOMPOSED
from stridewise.torch_backend._regions import Partition
from stridewise.torch_backend._report import Report
from stridewise.torch_backend._simplify import simplify
from stridewise.torch_backend._writes import find_writes
from torch import fx
from torch._decomp import get_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._subclasses.fake_tensor import unset_fake_temporarily

__all__ = ["Report", "backend"]


def backend(
    module: fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Callable[..., Any]:
    """Fuses what it can of a graph, and leaves the rest to PyTorch.

    `options={"report": print}` has a function called with the Report of each compiled graph.
    `mode` chooses among Inductor's settings, and changes nothing here.
    """
    settings = dict(options or {})
    report = settings.pop("report", lambda report: None)
    if settings or not callable(report):
        raise InvalidArgumentError(
            f'torch.compile: the options are {options}, but the only one is "report", a function'
        )
    _core._DirectCall.share_threads_with(torch._C.__file__)
    return aot_autograd(
        inference_compiler=functools.partial(_compile, "inference", report),
        fw_compiler=functools.partial(_compile, "forward", report),
        bw_compiler=functools.partial(_compile, "backward", report),
        partition_fn=_split_passes,
        decompositions=get_decompositions(DECOMPOSED),
        keep_inference_input_mutations=True,
    )(module, example_inputs)


def _split_passes(
    joint: fx.GraphModule, inputs: Any, *, num_fwd_outputs: int, **options: Any
) -> tuple[fx.GraphModule, fx.GraphModule]:
    forward, backward = min_cut_rematerialization_partition(
        joint, inputs, num_fwd_outputs=num_fwd_outputs, **options
    )
    rewrite_gradients(forward, backward, num_fwd_outputs)
    return forward, backward


def _compile(
    kind: str, report: Callable[[Report], Any], module: fx.GraphModule, inputs: Sequence[Any]
) -> Callable[[list[Any]], Any]:
    if kind == "forward":
        # AOTAutograd has just donated the saved tensors to the backward pass, and so would refuse
        # `retain_graph=True`. We never overwrite them.
        metadata: Any = torch._guards.TracingContext.get().fw_metadata
        metadata.bw_donated_idxs = []
    with unset_fake_temporarily():
        module = simplify(module)
        partition = Partition(module.graph)
        writes = find_writes(module.graph, partition)
        # Dynamo has guards on the strides of the inputs of a forward graph alone.
        forward = emit(module, partition, writes, has_known_inputs=kind != "backward").forward
    report(Report.of(kind, partition, skipped=writes.values()))

    names = [node.name for node in module.graph.find_nodes(op="placeholder")]
    gradients = [place for place, name in enumerate(names) if name.startswith("tangents")]

    def run(arguments: list[Any]) -> Any:
        for place in gradients:
            arguments[place] = _in_memory(arguments[place])
        return forward(arguments)

    # AOTAutograd then passes one list, which the function empties so that tensors are freed early.
    run._boxed_call = True  # type: ignore[attr-defined]
    return run


def _in_memory(gradient: Any) -> Any:
    """Autograd may pass a gradient that is only marked as conjugated, negated or all zeros."""
    is_lazy = isinstance(gradient, torch.Tensor) and (
        gradient.is_conj() or gradient.is_neg() or gradient._is_zerotensor()
    )
    return gradient.clone() if is_lazy else gradient
