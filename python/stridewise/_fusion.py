"""Several elementwise ops as one pass over memory."""

import functools
from collections.abc import Callable
from typing import Any

from stridewise import _core


class Fused:
    """A function of elementwise ops that runs in one pass, with the bits of the unfused calls.

    It is traced at its first call with each number of inputs. The inputs go by position, and the
    keywords are `out`, `strategy`, `casting` and `rules`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._programs: dict[int, tuple[_core._Program, bool]] = {}

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        program, is_sequence = self._program(len(inputs))
        return _shaped(program(*inputs, **options), is_sequence)

    def infer(self, *inputs: Any, **options: Any) -> Any:
        """The TensorSpec of each result. Specs may stand for tensors."""
        program, is_sequence = self._program(len(inputs))
        return _shaped(program.infer(*inputs, **options), is_sequence)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # As a decorator it has taken the function's name, under which pickle would look for that.
        scope = getattr(self._function, "__globals__", {})
        name = getattr(self._function, "__qualname__", "")
        if scope.get(name) is self and scope["__name__"] != "__main__":
            return name
        return fuse, (self._function,)

    def _program(self, input_count: int) -> "tuple[_core._Program, bool]":
        if input_count not in self._programs:
            self._programs[input_count] = _core._trace(self._function, input_count)
        return self._programs[input_count]


def _shaped(results: Any, is_sequence: bool) -> Any:
    return (results,) if is_sequence and not isinstance(results, tuple) else results


def fuse(function: Callable[..., Any]) -> Fused:
    """Makes one pass of a function over this module's operators and elementwise ops."""
    if not callable(function):
        raise TypeError(f"fuse: got {type(function).__name__}, but needs a function")
    return Fused(function)
