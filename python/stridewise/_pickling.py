"""The pickled form of a tensor: a call of `stridewise._pickling._rebuild_tensor`.

Its first argument is the format's version. In version 1 the others are the dtype's name, the shape,
and the elements in row-major order, little-endian. Stored pickles name this module and function,
so both stay.
"""

from typing import Any

from stridewise import _core
from stridewise._errors import FormatError

_VERSION = 1


def _reduce_tensor(tensor: _core.Tensor) -> tuple[Any, ...]:
    return _rebuild_tensor, (_VERSION, tensor.dtype.name, tensor.shape, tensor.tobytes())


def _rebuild_tensor(version: int, *fields: Any) -> _core.Tensor:
    if version != _VERSION:
        raise FormatError(
            f"the pickled tensor has format {version}, but this release reads {_VERSION}"
        )
    dtype, shape, data = fields
    return _core._from_bytes(data, shape, dtype)
