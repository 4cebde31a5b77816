"""Fused functions beside Inductor, XLA, ONNX Runtime and PyTorch's own kernels."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import stridewise as sw
import torch
from compilers import RUNNERS, as_float32
from formulas import CHAINS, ROWS, Formula
from layer_formulas import LAYERS
from peer_cases import (
    IMAGE,
    Call,
    Case,
    Work,
    converted,
    image_operands,
    normalize,
    normalize_with_torch,
    sample,
    size_of,
)

# Rows and their width. They fit the caches beside the core, then only the last cache, then none.
SHAPES = [
    *[(8192, 16), (256, 768), (4, 50_000)],
    *[(20_000, 100), (5120, 384)],
    *[(2**18, 64), (4096, 4096), (320, 50_000)],
]
ODD_SHAPES = [
    *[(5001, 23), (701, 200), (29, 5123)],
    *[(27_001, 77), (1999, 1001)],
    *[(99_999, 100), (7001, 1537), (411, 32_001)],
]


def beside_peers(
    formula: Formula,
    shapes: list[tuple[int, ...]],
    dtype: torch.dtype,
    libraries: Iterable[str] = RUNNERS,
) -> Work:
    inputs = [torch.from_numpy(sample(shape)).to(dtype) for shape in shapes]
    calls = {name: RUNNERS[name](formula, inputs) for name in libraries}
    result = calls["stridewise"]()
    results = result if isinstance(result, tuple) else [result]
    return Work(
        calls,
        inputs[0].numel(),
        bytes=sum(x.numel() * x.element_size() for x in [*inputs, *results]),
        tolerance=1e-3 if dtype is torch.float32 else 4e-2,
        to_array=as_float32,
    )


def image(n: int) -> Work:
    fused, arrays = sw.fuse(normalize), image_operands(n)

    def ours(x: Any, mean: Any, std: Any) -> Any:
        return fused(x, mean, std, out=sw.empty(x.shape, dtype=sw.float16))

    theirs = torch.compile(normalize_with_torch, dynamic=False)
    calls: dict[str, Call] = {
        "stridewise": partial(ours, *converted(arrays, sw.from_dlpack)),
        "inductor": partial(theirs, *converted(arrays, torch.from_numpy)),
    }
    result = calls["stridewise"]().numpy()
    return Work(calls, result.size, bytes=size_of(result, *arrays), tolerance=2e-3)


def compiled_cases(odd: bool) -> Iterator[Case]:
    for n in [33_333, 2_999_999, 15_555_555] if odd else [2**15, 3 * 2**20, 2**24]:
        for name, chain in CHAINS.items():
            work = partial(beside_peers, chain, [(n,)] * 3, torch.float32)
            yield Case("compilers: chains", name, n, work)
        yield Case("compilers: layouts", IMAGE, n, partial(image, n))
    for shape in ODD_SHAPES if odd else SHAPES:
        for formula, ranks in ROWS:
            for dtype in ("float32", "bfloat16"):
                shapes = [shape[-rank:] for rank in ranks]
                work = partial(beside_peers, formula, shapes, getattr(torch, dtype))
                name = f"{formula.__name__} {dtype} by {shape[1]}"
                yield Case("compilers: rows", name, shape[0] * shape[1], work)
    # Our way to write an ONNX graph has too few ops for these.
    libraries = [name for name in RUNNERS if name != "onnxruntime"]
    for formula, sizes in [] if odd else LAYERS:
        work = partial(beside_peers, formula, sizes, torch.float32, libraries)
        yield Case("compilers: layers", formula.__name__, math.prod(sizes[0]), work)
