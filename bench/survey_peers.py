"""Finds NumPy's and PyTorch's function for an op, and calls each library on the same buffers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import stridewise as sw
import torch
from timing import Call

Function = Callable[..., Any]


def sorted_with_indices(x: Any, axis: int) -> Any:
    order = np.argsort(x, axis, kind="stable")
    return np.take_along_axis(x, order, axis), order


# An op that is in neither table has our name in the peer, or no counterpart there.
NUMPY: dict[str, Function] = {
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "sgn": np.sign,
    "clamp": np.clip,
    "clamp_min": np.maximum,
    "clamp_max": np.minimum,
    "conj_physical": np.conjugate,
    "cat": np.concatenate,
    "take_along_dim": np.take_along_axis,
    "index_select": lambda x, index, axis: np.take(x, index, axis),
    "repeat_interleave": np.repeat,
    "var": partial(np.var, ddof=1),
    "std": partial(np.std, ddof=1),
    "vector_norm": np.linalg.vector_norm,
    "euclidean_norm": np.linalg.vector_norm,
    "sort": sorted_with_indices,
    "argsort": partial(np.argsort, kind="stable"),
    "nonzero": np.argwhere,
    "masked_select": lambda x, mask: x[mask],
    # Ours copy, where the peers' make views.
    "real": lambda x: x.real.copy(),
    "imag": lambda x: x.imag.copy(),
    "astype": lambda x, dtype: x.astype(dtype),
}
TORCH: dict[str, Function] = {
    "astype": lambda x, dtype: x.to(getattr(torch, dtype)),
    "copy": torch.clone,
    "real": lambda x: x.real.clone(),
    "imag": lambda x: x.imag.clone(),
    "euclidean_norm": torch.linalg.vector_norm,
    "parametric_relu": torch.ops.aten._prelu_kernel,
    "cumargmax": lambda x, dim: torch.cummax(x, dim).indices,
    "cumargmin": lambda x, dim: torch.cummin(x, dim).indices,
    "argsort": partial(torch.argsort, stable=True),
    "index": lambda x, indices: x[tuple(indices)],
    "repeat": torch.Tensor.repeat,
    "embedding": torch.nn.functional.embedding,
    "embedding_bag": torch.nn.functional.embedding_bag,
    "batch_norm": torch.nn.functional.batch_norm,
}
TORCH_MODULES = [torch, torch.special, torch.nn.functional, torch.linalg]


def converted(value: Any, convert: Function) -> Any:
    if isinstance(value, list):
        return [converted(each, convert) for each in value]
    return convert(value) if isinstance(value, torch.Tensor) else value


def bound(function: Function, given: dict[str, Any], library: str) -> Call:
    converters: dict[str, Function] = {"stridewise": sw.from_dlpack, "numpy": torch.Tensor.numpy}
    convert = converters.get(library, torch.Tensor.detach)
    given = {name: converted(value, convert) for name, value in given.items()}
    names = list(given)
    if "dim" not in names or (library != "numpy" and names.index("dim") < len(names) - 1):
        return partial(function, *given.values())
    dim = given.pop("dim")
    return partial(function, *given.values(), **{"axis" if library == "numpy" else "dim": dim})


def results_of(call: Call) -> list[torch.Tensor]:
    result = call()
    parts = result if isinstance(result, tuple) else [result]
    return [
        torch.utils.dlpack.from_dlpack(x) if isinstance(x, sw.Tensor) else torch.as_tensor(x)
        for x in parts
    ]


def is_same_work(ours: list[torch.Tensor], theirs: list[torch.Tensor], by_value: bool) -> bool:
    """Whether the results have the same dtypes and shapes, and the first has mostly our values."""
    if [(x.dtype, x.shape) for x in ours] != [(x.dtype, x.shape) for x in theirs]:
        return False
    a, b = (x[0].flatten()[:: 1 + x[0].numel() // 997].to(torch.complex128) for x in (ours, theirs))
    return not by_value or bool(torch.isclose(a, b, 0.05, 0.05, True).double().mean() > 0.8)


def peer_calls(
    op: str, given: dict[str, Any], ours: list[torch.Tensor], by_value: bool
) -> dict[str, Call]:
    """The peers that take these arguments and give the same results."""
    functions = {
        "numpy": NUMPY.get(op, getattr(np, op, None)),
        "torch": TORCH.get(op)
        or next((getattr(m, op) for m in TORCH_MODULES if hasattr(m, op)), None),
    }
    calls = {}
    for library, function in functions.items():
        if function is None:
            continue
        try:
            call = bound(function, given, library)
            theirs = results_of(call)
        except (TypeError, ValueError, RuntimeError, IndexError):
            continue
        # PyTorch returns some inputs as they are, such as integers from `floor`.
        is_input = any(
            isinstance(x, torch.Tensor) and x.is_set_to(theirs[0]) for x in given.values()
        )
        if not is_input and is_same_work(ours, theirs, by_value):
            calls[library] = call
    return calls
