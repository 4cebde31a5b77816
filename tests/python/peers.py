"""Runs one call on Stridewise and on a peer, from the same values."""

import warnings
from dataclasses import dataclass, field

import array_api_strict
import numpy as np
import stridewise as sw
import torch

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
HALVES = ["float16", "bfloat16"]
FLOATS = [*HALVES, "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
INTEGERS = SIGNED + UNSIGNED
INTEGRAL = ["bool", *INTEGERS]
DTYPES = INTEGRAL + FLOATS + COMPLEXES


@dataclass
class Array:
    """A tensor operand. NumPy holds its values, those of bfloat16 as float32."""

    values: np.ndarray
    dtype: str

    def __repr__(self):
        return f"{self.dtype}{list(self.values.shape)}" + (
            f"={self.values}" if self.values.ndim == 0 else ""
        )

    def to_torch(self):
        return torch.from_numpy(self.values).to(getattr(torch, self.dtype))


def array(values, dtype):
    if dtype == "bfloat16":
        return Array(torch.tensor(values).bfloat16().float().numpy(), dtype)
    return Array(np.array(values, dtype=dtype), dtype)


def from_result(result):
    if isinstance(result, np.generic):
        result = np.asarray(result)
    dtype = str(result.dtype).rpartition(".")[2]
    if dtype in ("bfloat16", "complex32"):
        wide = torch.complex64 if dtype == "complex32" else torch.float32
        return Array(torch.from_dlpack(result).to(wide).numpy(), dtype)
    return Array(np.from_dlpack(result), dtype)


@dataclass
class Case:
    rules: str
    op: str
    operands: list
    keywords: dict = field(default_factory=dict)

    @property
    def arrays(self):
        return [x for x in self.operands if isinstance(x, Array)]

    @property
    def scalars(self):
        return [x for x in self.operands if not isinstance(x, Array)]

    @property
    def dtypes(self):
        return {x.dtype for x in self.arrays}

    def values(self, index):
        operand = self.operands[index]
        return operand.values if isinstance(operand, Array) else np.asarray(operand)

    def ours(self):
        """A list of results, or the refusal."""
        operands = [x.to_torch() if isinstance(x, Array) else x for x in self.operands]
        return outcome(
            lambda: sw.call(self.op, *operands, **self.keywords, rules=self.rules), sw.Error
        )

    def theirs(self):
        convert = {
            "torch": Array.to_torch,
            "numpy": lambda x: x.values,
            "array_api": lambda x: array_api_strict.asarray(x.values),
        }[self.rules]
        operands = [convert(x) if isinstance(x, Array) else x for x in self.operands]
        function = peer_function(self.rules, self.op)
        with warnings.catch_warnings(action="ignore"):
            return outcome(
                lambda: function(*operands, **self.keywords),
                (TypeError, ValueError, RuntimeError, OverflowError),
            )


def outcome(call, refusals):
    try:
        results = call()
    except refusals as refusal:
        return refusal
    return [from_result(x) for x in (results if isinstance(results, tuple) else [results])]


def _torch_function(op):
    special = {
        "astype": lambda x, dtype: x.to(getattr(torch, dtype)),
        "copy": torch.clone,
        "fill": lambda x, value: (
            x.clone().copy_(value) if torch.is_tensor(value) else x.clone().fill_(value)
        ),
    }
    modules = torch, torch.nn.functional, torch.special
    return special.get(op) or next(getattr(each, op) for each in modules if hasattr(each, op))


def peer_function(rules, op):
    """None if the peer lacks the op."""
    if rules == "torch":
        return None if op == "parametric_relu" else _torch_function(op)
    if op in ("fill", "astype"):
        return None
    module = np if rules == "numpy" else array_api_strict
    function = getattr(sw, op)
    names = [op, *(name for name in dir(sw) if getattr(sw, name).__doc__ == function.__doc__)]
    return next((getattr(module, name) for name in names if hasattr(module, name)), None)


def epsilon(dtype):
    return torch.finfo(getattr(torch, dtype)).eps


def differing(ours, theirs, ulps, floor=0.0):
    """Which elements differ: at all if `ulps` is 0, or else by that share of at least `floor`."""
    a, b = ours.values, theirs.values
    if ours.dtype in INTEGRAL:
        return a != b
    with np.errstate(all="ignore"):
        size = np.maximum(np.abs(b).astype(np.float64), floor)
        tolerance = (
            ulps
            * epsilon(ours.dtype)
            * np.nan_to_num(size + torch.finfo(getattr(torch, ours.dtype)).tiny, posinf=0)
        )

        def part_differs(x, y):
            x, y = x.astype(np.float64), y.astype(np.float64)
            same = (x == y) | (np.abs(x - y) <= tolerance)
            if np.all(floor == 0) and (ours.dtype in FLOATS or np.all(ulps == 0)):
                same &= (x != 0) | (y != 0) | (np.signbit(x) == np.signbit(y))
            return ~(same | (np.isnan(x) & np.isnan(y)))

        return part_differs(a.real, b.real) | part_differs(a.imag, b.imag)
