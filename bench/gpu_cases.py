"""The work that `gpu_peers.py` times, as one function of a library and its tensors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import stridewise as sw
import torch

SIDE = 2**14
LARGE = SIDE * SIDE
SORTED = 2**24


@dataclass
class Case:
    group: str
    name: str
    operands: Callable[[], list[torch.Tensor]]
    # It gets the module and the operands, and returns the results.
    call: Callable[..., Any]


def sample(*shape: int, dtype: str = "float32") -> torch.Tensor:
    scale = 100 if "int" in dtype else 3.75
    return torch.rand(shape, device="cuda").mul_(scale).add_(0.25).to(getattr(torch, dtype))


def flat(*dtypes: str, size: int = LARGE) -> Callable[[], list[torch.Tensor]]:
    return lambda: [sample(size, dtype=dtype) for dtype in dtypes]


def into_last(op: str) -> Callable[..., Any]:
    if op == "copy":
        return lambda _, source, out: out.copy_(source)
    return lambda module, *operands: getattr(module, op)(*operands[:-1], out=operands[-1])


def allocating(op: str, **keywords: Any) -> Callable[..., Any]:
    return lambda module, *operands: getattr(module, op)(*operands, **keywords)


def elementwise_cases() -> Iterator[Case]:
    def case(group: str, op: str, name: str, operands: Callable[[], list[torch.Tensor]]) -> Case:
        return Case(group, f"{op}, {name}", operands, into_last(op))

    same = partial(case, "same dtype")
    for dtype in ["float32", "float64", "float16", "bfloat16", "uint8"]:
        yield same("add", dtype, flat(dtype, dtype, dtype))
    yield same("lt", "float32", flat("float32", "float32", "bool"))
    yield Case("same dtype", "isfinite, float32", flat("float32"), allocating("isfinite"))
    yield Case(
        "same dtype",
        "mul, float32 by a scalar",
        flat("float32", "float32"),
        lambda module, x, out: module.mul(x, 2.5, out=out),
    )
    for dtype in ["float32", "float16", "float64"]:
        for op in ["expm1", "log", "tanh", "sin", "erf", "sigmoid"]:
            yield case("functions", op, dtype, flat(dtype, dtype))

    mixed = partial(case, "mixed dtypes")
    for dtype in ["float16", "int32", "uint8"]:
        yield mixed("add", f"{dtype} with float32", flat(dtype, "float32", "float32"))
    yield mixed("add", "float64 with float32", flat("float64", "float32", "float64"))
    yield mixed("add", "float32 into float16", flat("float32", "float32", "float16"))
    yield mixed("copy", "float32 to bfloat16", flat("float32", "bfloat16"))
    yield mixed("copy", "uint8 to float32", flat("uint8", "float32"))
    yield mixed("expm1", "int32", flat("int32", "float32"))
    yield mixed("where", "float32", lambda: [sample(LARGE) > 2, *flat(*["float32"] * 3)()])

    layout = partial(case, "layouts")
    square = partial(sample, SIDE, SIDE)
    rows = partial(sample, LARGE // 3)
    yield layout("add", "a + b.T", lambda: [square(), square().T, square()])
    yield layout("copy", "a.T", lambda: [square().T, square()])
    yield layout("copy", "a.T, float16", lambda: [square().half().T, square().half()])
    yield layout("add", "[N,N] + [N]", lambda: [square(), sample(SIDE), square()])
    yield layout("mul", "[N,N] * [N,1]", lambda: [square(), sample(SIDE, 1), square()])
    yield layout("add", "[N,3] + [3]", lambda: [rows(3), sample(3), rows(3)])
    yield layout("mul", "[N,3] * [N,1]", lambda: [rows(3), rows(1), rows(3)])
    yield layout("add", "step 2", lambda: [sample(LARGE), sample(2 * LARGE)[::2], sample(LARGE)])
    yield layout("add", "crop", lambda: [square(), sample(SIDE, SIDE + 7)[:, 3:-4], square()])
    yield layout("add", "unaligned", lambda: [sample(LARGE + 1)[1:] for _ in range(3)])
    yield layout(
        "copy",
        "NCHW to NHWC",
        lambda: [sample(1024, 64, 64, 64).permute(0, 2, 3, 1), sample(1024, 64, 64, 64)],
    )
    yield layout(
        "copy",
        "uint8 HWC to float CHW",
        lambda: [sample(8192, 8192, 3, dtype="uint8").permute(2, 0, 1), sample(3, 8192, 8192)],
    )


def reduction_cases() -> Iterator[Case]:
    def case(op: str, name: str, *shape: int, dtype: str = "float32", **keywords: Any) -> Case:
        group = "scans" if op == "cumsum" else "reductions"
        call = allocating(op, **keywords)
        return Case(group, f"{op}, {name}", lambda: [sample(*shape, dtype=dtype)], call)

    for op in ["sum", "amax", "argmax", "var"]:
        yield case(op, "float32", LARGE)
    for dtype in ["float16", "float64", "int32"]:
        yield case("sum", dtype, LARGE, dtype=dtype)
    for op in ["sum", "cumsum"]:
        for dim in [0, 1]:
            yield case(op, f"[N,N] along {dim}", SIDE, SIDE, dim=dim)
    for dim in [0, 1]:
        yield case("sum", f"[N,3] along {dim}", LARGE // 3, 3, dim=dim)
    yield case("sum", "[N,128] along 1", LARGE // 128, 128, dim=1)
    yield case("cumsum", "float32", LARGE, dim=0)


def selection_cases() -> Iterator[Case]:
    case = partial(Case, "sorting and selection")
    floats = flat("float32", size=SORTED)
    yield case("sort", floats, allocating("sort", stable=True))
    yield case("sort, [4096,4096]", lambda: [sample(4096, 4096)], allocating("sort", stable=True))
    yield case("median", floats, allocating("median"))
    yield case("unique", floats, allocating("unique"))
    yield case(
        "unique, 100 integers and the inverse",
        flat("int64", size=SORTED),
        allocating("unique", return_inverse=True),
    )
    yield case("nonzero", lambda: [sample(SORTED) > 2], allocating("nonzero"))
    yield case(
        "masked_select", lambda: [sample(SORTED), sample(SORTED) > 2], allocating("masked_select")
    )


def fusion_cases() -> Iterator[Case]:
    chains: dict[str, Callable[..., Any]] = {
        "normalize, 4 ops": lambda _, a, b, c: (a - 0.5) / b * 2 + c,
        "polynomial, 6 ops": lambda _, a, b, c: ((a * 2 + 3) * a + b) * a + c,
        "gate, 5 ops": lambda module, a, b, c: a * module.tanh(b * 0.5 + c) - b,
    }
    for name, chain in chains.items():
        ways = {sw: sw.fuse(partial(chain, sw)), torch: partial(chain, torch)}
        yield Case(
            "fusion",
            name,
            flat(*["float32"] * 3),
            partial(lambda ways, module, *operands: ways[module](*operands), ways),
        )


def all_cases() -> Iterator[Case]:
    yield from elementwise_cases()
    yield from reduction_cases()
    yield from selection_cases()
    yield from fusion_cases()
    small = partial(flat, size=16)
    yield Case("calls", "add with out=", small(*["float32"] * 3), into_last("add"))
    yield Case("calls", "add, allocating", small("float32", "float32"), allocating("add"))
    yield Case("calls", "sum", small("float32"), allocating("sum"))
