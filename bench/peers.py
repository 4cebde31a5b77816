"""Times Stridewise, NumPy and PyTorch in one process, taking turns on the same buffers."""

import argparse
import math
import re
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import stridewise as sw
import torch

Array = np.ndarray[Any, Any]
RNG = np.random.default_rng(0)
NUMPY_NAMES = {"mul": "multiply", "div": "divide", "lt": "less", "eq": "equal"}
FUNCTIONS = "expm1 exp log log2 log1p tanh sin cos atan sinh erf sigmoid pow"


@dataclass
class Case:
    group: str
    name: str
    op: str
    operands: list[Any]
    out_dtype: str | None = None


def sample(shape: int | tuple[int, ...], dtype: str) -> Array:
    """Aligned to cache lines, like the tensors of PyTorch and our own."""
    return (
        torch.from_numpy(RNG.uniform(1 if "int" in dtype else 0.25, 4, shape))
        .to(getattr(torch, dtype), copy=True)
        .numpy()
    )


def cases(n: int) -> Iterator[Case]:
    for dtype in ["float32", "float64"] if n < 2**20 else []:
        for op in FUNCTIONS.split():
            yield Case("functions", dtype, op, [sample(n, dtype) for _ in range(1 + (op == "pow"))])
    for dtype in ["float32", "float64", "float16", "int32", "uint8"]:
        for op in ["add", "mul", "lt", "isfinite"] if "float" in dtype else ["add", "mul", "lt"]:
            yield Case(
                "same dtype", dtype, op, [sample(n, dtype) for _ in range(2 - (op == "isfinite"))]
            )
    x = sample(n, "float32")
    yield Case("same dtype", "float32, scalar", "mul", [x, 2.5])
    for dtype in ["int16", "uint8", "float16", "float64"]:
        yield Case("mixed dtypes", f"{dtype}, float32", "add", [sample(n, dtype), x])
    yield Case("mixed dtypes", "float32 into float64", "add", [x, sample(n, "float32")], "float64")
    yield Case("mixed dtypes", "float32", "where", [x > 2, x, sample(n, "float32")])
    side = math.isqrt(n)
    square = sample((side, side), "float32")
    yield Case("layouts", "a + b.T", "add", [square, sample((side, side), "float32").T])
    yield Case(
        "layouts", "[N,3] + [3]", "add", [sample((n // 3, 3), "float32"), sample(3, "float32")]
    )
    yield Case(
        "layouts",
        "[N,3] * [N,1]",
        "mul",
        [sample((n // 3, 3), "float32"), sample((n // 3, 1), "float32")],
    )
    yield Case("layouts", "step 2", "add", [x, sample(2 * n, "float32")[::2]])
    yield Case("layouts", "crop", "add", [square, sample((side, side + 7), "float32")[:, 3:-4]])
    yield Case(
        "layouts",
        "NCHW to NHWC",
        "copy",
        [sample((n // 2**14, 64, 16, 16), "float32").transpose(0, 2, 3, 1)],
    )
    yield Case(
        "layouts",
        "uint8 HWC to float CHW",
        "copy",
        [sample((side, side // 3, 3), "uint8").transpose(2, 0, 1)],
        "float32",
    )


def calls(case: Case) -> tuple[dict[str, Callable[[], Any]], Array]:
    """Each library's call, on its own kind of tensor, and the array that they all write."""

    def operands(convert: Callable[[Array], Any]) -> list[Any]:
        return [convert(x) if isinstance(x, np.ndarray) else x for x in case.operands]

    result = sw.call(case.op, *case.operands)
    out = sample(result.shape, case.out_dtype or result.dtype.name)
    ours, theirs, into = operands(sw.from_dlpack), operands(torch.from_numpy), torch.from_numpy(out)
    found: dict[str, Callable[[], Any]] = {
        "stridewise": partial(getattr(sw, case.op), *ours, out=sw.from_dlpack(out))
    }
    if case.op == "copy":
        found |= {
            "numpy": partial(np.copyto, out, *case.operands),
            "torch": partial(into.copy_, *theirs),
        }
        return found, out
    ufunc = getattr(np, NUMPY_NAMES.get(case.op, case.op), None)
    if isinstance(ufunc, np.ufunc):
        found["numpy"] = partial(ufunc, *case.operands, out=out)
    if case.op != "isfinite":  # PyTorch's takes no out.
        found["torch"] = partial(getattr(torch, case.op), *theirs, out=into)
    return found, out


def best_times(functions: dict[str, Callable[[], Any]], repeats: int) -> dict[str, float]:
    best = dict.fromkeys(functions, math.inf)
    for _ in range(7):
        for name, function in functions.items():
            best[name] = min(best[name], timeit.timeit(function, number=repeats) / repeats)
    return best


def ratio(case: Case) -> float:
    """The faster peer's time over ours, after checking that the results agree."""
    functions, out = calls(case)
    results = []
    for function in functions.values():
        out[...] = 0
        function()
        results.append(out.copy())
        np.testing.assert_allclose(
            results[-1][..., :999], results[0][..., :999], rtol=1e-5, atol=1e-6
        )
    times = best_times(functions, max(1, 2**21 // out.size))
    shown = "  ".join(f"{name} {time * 1e9 / out.size:6.3f}" for name, time in times.items())
    ours = times.pop("stridewise")
    print(
        f"{case.op:8} {case.name:24} {out.size:9} {min(times.values()) / ours:6.2f}x  {shown}",
        flush=True,
    )
    return min(times.values()) / ours


def call_cost() -> None:
    arrays = [np.ones(16, np.float32) for _ in range(3)]
    libraries: dict[str, tuple[Any, Callable[[Array], Any]]] = {
        "stridewise": (sw.add, sw.tensor),
        "numpy": (np.add, np.array),
        "torch": (torch.add, torch.tensor),
    }

    def bound(add: Any, a: Any, b: Any, c: Any) -> Callable[[], Any]:
        return lambda: add(a, b, out=c)

    times = best_times(
        {name: bound(add, *map(make, arrays)) for name, (add, make) in libraries.items()}, 50000
    )
    print(
        "add(a, b, out=c) on 16 elements: "
        + ", ".join(f"{name} {time * 1e9:.0f} ns" for name, time in times.items())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="NumPy always has one")
    parser.add_argument("--filter", default="", help="a pattern for 'group op name elements'")
    options = parser.parse_args()
    sw.set_num_threads(options.threads)
    torch.set_num_threads(options.threads)
    print(
        f"{sw.simd_target()}, {options.threads} thread(s), "
        f"NumPy {np.__version__}, PyTorch {torch.__version__}"
    )
    call_cost()
    print("op, operands, elements, speed against the faster peer, ns per element")
    ratios: dict[str, list[float]] = {}
    for n in [2**15, 2**24]:
        for case in cases(n):
            if re.search(options.filter, f"{case.group} {case.op} {case.name} {n}"):
                ratios.setdefault(case.group, []).append(ratio(case))
    for group, values in ratios.items():
        mean = math.prod(values) ** (1 / len(values))
        print(f"{group}: geometric mean {mean:.2f}x, lowest {min(values):.2f}x")


if __name__ == "__main__":
    main()
