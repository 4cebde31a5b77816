"""Writes the peers' promotion tables to tests/data, where the C++ tests read them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import array_api_strict
import numpy
import torch

DATA = Path(__file__).resolve().parents[1] / "tests" / "data"
DTYPES = [
    *["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    *["float16", "bfloat16", "float32", "float64", "complex64", "complex128"],
]
SCALARS = {"scalar:bool": True, "scalar:int64": 1, "scalar:float64": 1.5, "scalar:complex128": 1j}


def operand(peer: ModuleType, label: str) -> Any:
    if label in SCALARS:
        return SCALARS[label]
    shape = () if label.startswith("0d:") else (1,)
    return peer.ones(shape, dtype=getattr(peer, label.removeprefix("0d:")))


def result_type(peer: ModuleType, row: str, column: str) -> str:
    try:
        return str(peer.result_type(operand(peer, row), operand(peer, column))).rpartition(".")[2]
    except (TypeError, RuntimeError):
        return "-"


def can_cast(peer: ModuleType, row: str, column: str, **options: str) -> str:
    return "yes" if peer.can_cast(getattr(peer, row), getattr(peer, column), **options) else "no"


def write_table(
    name: str,
    peer: ModuleType,
    rows: list[str],
    columns: list[str],
    cell: Callable[[str, str], str],
) -> None:
    lines = [
        f"# From {peer.__name__} {peer.__version__}, by tools/peer_tables.py. A - is a refusal.",
        " ".join(["with", *columns]),
        *(" ".join([row, *(cell(row, column) for column in columns)]) for row in rows),
    ]
    (DATA / f"{name}.txt").write_text("\n".join(lines) + "\n")


def main() -> None:
    for rules, peer in {"torch": torch, "numpy": numpy, "array_api": array_api_strict}.items():
        dtypes = [name for name in DTYPES if hasattr(peer, name)]
        tensors = dtypes + [f"0d:{name}" for name in dtypes]
        columns = [*tensors, *SCALARS]
        write_table(f"result_type_{rules}", peer, tensors, columns, partial(result_type, peer))
        if peer is numpy:
            for casting in ["same_kind", "safe"]:
                cell = partial(can_cast, peer, casting=casting)
                write_table(f"can_cast_numpy_{casting}", peer, dtypes, dtypes, cell)
        else:
            write_table(f"can_cast_{rules}", peer, dtypes, dtypes, partial(can_cast, peer))


if __name__ == "__main__":
    main()
