"""The CUDA stream that a thread's calls use."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any

from stridewise import _core


@contextlib.contextmanager
def stream(handle: Any) -> Iterator[None]:
    """Orders the CUDA calls of a `with` block on a stream: its address, or PyTorch's or CuPy's."""
    address = getattr(handle, "cuda_stream", getattr(handle, "ptr", handle))
    before = _core._exchange_stream(operator.index(address))
    try:
        yield
    finally:
        _core._exchange_stream(before)
