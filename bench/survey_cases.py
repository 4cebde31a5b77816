"""The cases of `survey.py`, made from each op's schema, so that a new op needs no entry here.

An op with a `dim` runs along each kind of axis, and any other on flat operands. Arguments are
chosen by their parameters' names.
"""

import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import stridewise as sw
import torch

Shape = tuple[int, ...]

DTYPES = (
    "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 "
    "float16 bfloat16 float32 float64 complex64 complex128"
).split()
FLAT = (52, 770)
LARGE = (4000, 3000)
# For the ops that have something for each channel.
IMAGES = [(4, 64, 28, 28), (4, 256, 14, 14), (4, 512, 7, 7)]
# Shapes and dims: long, short and very short rows, outer and middle axes, and a single row.
AXES = [
    ((300, 768), 1),
    ((4000, 50), 1),
    ((30000, 5), 1),
    ((300, 768), 0),
    ((30000, 5), 0),
    ((24, 100, 70), 1),
    ((150000,), 0),
]
# Random shapes are made of these.
SIZES = [1, 2, 3, 4, 5, 7, 8, 12, 16, 24, 33, 49, 64, 100, 128, 197, 300, 512, 1024, 5000, 32000]
# A third of them have only these, whose strides alias in the cache.
POWERS_OF_TWO = [2**i for i in range(1, 13)]
RARE_VALUES = ["nan", "inf", "subnormal", "1e6", "huge"]
LAYOUTS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.mT.contiguous().mT,
    "column-major": lambda x: reversed_dims(reversed_dims(x).contiguous()),
    "cropped": lambda x: torch.cat([x, x], -1).chunk(2, -1)[0],
    "channels-last": lambda x: x.contiguous(memory_format=torch.channels_last),
}
# Ordinary values come from the first of these in which the op is defined.
RANGES = [(-4, 4), (0.05, 4), (-0.99, 0.99), (0.01, 0.99), (1, 5)]
# Libraries special-case some exponents, so users expect those to be quick.
SCALARS = {"exponent": [0, 1, 2, 3, 0.5, -1, -2, -0.5, 1.7]}


def reversed_dims(x: torch.Tensor) -> torch.Tensor:
    return x.permute(*reversed(range(x.ndim)))


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    shape: Shape
    dim: int | None = None
    values: str = "ordinary"
    # It takes the place of the last operand.
    scalar: float | None = None
    # That of each operand with the case's shape.
    layout: str = "contiguous"

    def __str__(self) -> str:
        shape = "x".join(map(str, self.shape))
        dim = "" if self.dim is None else f" dim={self.dim}"
        scalar = "" if self.scalar is None else f" scalar={self.scalar}"
        layout = "" if self.layout == "contiguous" else f" {self.layout}"
        return f"{self.op} {self.dtype} {shape}{dim}{scalar}{layout} {self.values}"


@cache
def parameters(op: str) -> dict[str, tuple[str, bool]]:
    """The type of each parameter of the first overload, and whether it is required."""
    text = sw.schema(op).splitlines()[0]
    found = re.findall(r"([\w|\[\]?]+) (\w+)(=?)", text[text.index("(") : text.index(") ->")])
    return {name: (kind, not has_default) for kind, name, has_default in found}


def has_channels(op: str) -> bool:
    return op == "prelu" or not {"num_groups", "running_mean"}.isdisjoint(parameters(op))


def passed(op: str) -> list[str]:
    """The required parameters, and those that users mostly give."""
    wanted = {"dim", "min", "max", "repeats"} if op != "aminmax" else {"dim"}
    wanted |= {"weight", "bias"} if op.endswith("_norm") else set()
    return [name for name, (_, required) in parameters(op).items() if required or name in wanted]


@lru_cache(maxsize=128)
def uniform(shape: Shape, seed: int) -> torch.Tensor:
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))


def sample(case: Case, bounds: tuple[float, float], seed: int) -> torch.Tensor:
    dtype = getattr(torch, case.dtype)
    if dtype.is_complex:
        part = replace(case, dtype=str(dtype.to_real()).removeprefix("torch."))
        return torch.complex(sample(part, bounds, seed), sample(part, bounds, seed + 10))
    unit = uniform(case.shape, seed)
    if dtype == torch.bool:
        return unit < 0.5
    low, high = bounds
    if not dtype.is_floating_point:
        whole = ((low if dtype.is_signed else 0) * (1 - unit) + high * unit).mul_(25).int()
        return whole.masked_fill_(whole == 0, 1).to(dtype)
    values: torch.Tensor = (low + (high - low) * unit).to(dtype)
    if case.values in ("nan", "inf"):
        rare = math.nan if case.values == "nan" else -math.inf
        return values.masked_fill(uniform(case.shape, seed + 20) < 0.5, rare)
    limits = torch.finfo(dtype)
    scales = {"ordinary": 1, "subnormal": limits.tiny / 8, "1e6": 2.5e5, "huge": limits.max**0.8}
    return values.mul_(scales[case.values])


def arguments(case: Case, bounds: tuple[float, float]) -> dict[str, Any]:
    op, shape, dim = case.op, case.shape, case.dim or 0
    length = shape[dim]

    def new(shape: Shape = shape, seed: int = 5) -> torch.Tensor:
        values = sample(replace(case, shape=shape), bounds, seed)
        return LAYOUTS[case.layout](values) if shape == case.shape else values

    def indices(shape: Shape, end: int) -> torch.Tensor:
        return (uniform(shape, 30) * end).long().clamp_(max=end - 1)

    def index() -> Any:
        if op == "select_scatter":
            return 1
        if op.startswith("index_"):
            return uniform((length,), 30).argsort()
        return indices(shape, length)

    def table() -> torch.Tensor:
        return new((1000,)).sort().values

    by_name: dict[str, Callable[[], Any]] = {
        "dim": lambda: dim,
        "mask": lambda: uniform(shape, 30) < 0.5,
        "condition": lambda: uniform(shape, 30) < 0.5,
        "index": index,
        "indices": lambda: index() if op == "take_along_dim" else [indices(shape[:1], length)],
        "tensors": lambda: [new(), new(seed=6)],
        "value": lambda: 1,
        "threshold": lambda: 0.5,
        "k": lambda: min(length // 2, 20),
        "dtype": lambda: "float64" if case.dtype == "float32" else "float32",
        "normalized_shape": lambda: [shape[-1]],
        "num_groups": lambda: math.gcd(shape[1], 32),
        "running_mean": lambda: new(shape[1:2]),
        "running_var": lambda: new(shape[1:2]).abs(),
        "sorted_sequence": table,
        "boundaries": table,
        "test_elements": lambda: new((100,)),
        "pad": lambda: [1, 2],
        "dims": lambda: [2, 2],
        "shifts": lambda: [3],
        "repeats": lambda: [2, 2] if op == "repeat" else 2,
    }
    rows = {"input": lambda: indices((shape[0], 4), shape[0]), "weight": new}
    by_op: dict[str, dict[str, Callable[[], Any]]] = {
        "embedding": rows,
        "embedding_bag": rows,
        "one_hot": {"input": lambda: indices(shape[:1], shape[1]).to(getattr(torch, case.dtype))},
        "select_scatter": {"src": lambda: new().select(dim, 0).contiguous()},
        "scatter_reduce": {"reduce": lambda: "amax"},
        "bincount": {"input": lambda: new().flatten()},
    }
    if op == "prelu" or op.endswith("_norm"):
        by_name["weight"] = by_name["bias"] = lambda: new(shape[1:2])
    makers = by_name | by_op.get(op, {})
    given = {}
    for seed, name in enumerate(passed(op)):
        if name not in makers and not parameters(op)[name][0].startswith("Tensor"):
            raise LookupError(f"the survey has no value for the parameter {name} of {op}")
        given[name] = makers[name]() if name in makers else new(seed=seed)
    if case.scalar is not None:
        *others, last = given
        given[last] = case.scalar
        if "min" in others:
            given["min"] = 1
    return given


def scalars_for(op: str) -> list[float]:
    *others, last = passed(op)
    takes_one = others and "|Scalar" in parameters(op)[last][0] and last not in ("value", "repeats")
    return SCALARS.get(last, [3]) if takes_one else []


def cases_of(op: str) -> Iterator[Case]:
    """Some of these have a dtype that the op refuses."""
    has_dim = "dim" in parameters(op)
    layouts: list[tuple[Shape, int | None]] = [*AXES] if has_dim else [(FLAT, None)]
    for dtype in DTYPES:
        # The first and the fourth are the common ones, which are enough for the rarer dtypes.
        is_common = dtype in ("uint8", "int64", "bfloat16", "float32", "float64")
        for shape, dim in layouts if is_common else layouts[:4:3]:
            yield Case(op, dtype, shape, dim)
        shape, dim = layouts[0]
        for scalar in scalars_for(op):
            yield Case(op, dtype, shape, dim, scalar=scalar)
        for values in RARE_VALUES if dtype in ("float32", "float64") else []:
            yield Case(op, dtype, shape, dim, values)
    for dim in [0, 1] if has_dim else [None]:
        for dtype in ["float32", "int64"]:
            yield Case(op, dtype, LARGE, dim)
        for layout in ["transposed", "cropped"]:
            for shape in [layouts[0][0], LARGE]:
                yield Case(op, "float32", shape, dim, layout=layout)
    for shape in IMAGES if has_channels(op) else []:
        for dtype in ["float32", "bfloat16"]:
            for layout in ["contiguous", "channels-last"]:
                yield Case(op, dtype, shape, layout=layout)


def random_cases_of(op: str, seed: int) -> Iterator[Case]:
    """Shapes of 1,000 to 2M elements that nothing is tuned on. An op with a `dim` gets more."""
    draw = random.Random(f"{op} {seed}")
    has_dim = "dim" in parameters(op)
    for _ in range(60 if has_dim else 6):
        shape: Shape = ()
        sizes = draw.choice([SIZES, SIZES, POWERS_OF_TWO])
        while not 1000 <= math.prod(shape) <= 2_000_000:
            shape = tuple(draw.choices(sizes, k=draw.randint(2, 4)))
        layouts = [layout for layout in LAYOUTS if layout != "channels-last" or len(shape) == 4]
        yield Case(
            op,
            draw.choice(["uint8", "int64", "bfloat16", "float32", "float32", "float64"]),
            shape,
            draw.randrange(len(shape)) if has_dim else None,
            layout=draw.choice(["contiguous", *layouts]),
        )
