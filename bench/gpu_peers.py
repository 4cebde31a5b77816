"""Reads gpu_benchmark's lines, and times PyTorch on the same work."""

import sys
import timeit
from collections.abc import Callable

import torch

SIDE = 16384
CALLS = 20


def main() -> None:
    lines = [line.split() for line in sys.stdin]  # The other program is done by now.
    a, b, out = (torch.ones(SIDE, SIDE, device="cuda") for _ in range(3))
    half = a.half()
    cases: dict[str, Callable[[], object]] = {
        "add": lambda: torch.add(a, b, out=out),
        "expm1": lambda: torch.expm1(a, out=out),
        "mixed": lambda: torch.add(a, half, out=out),
        "broadcast": lambda: torch.add(a, b[0], out=out),
        "transposed": lambda: torch.add(a, b.T, out=out),
        "fused": lambda: torch.mul(torch.tanh(a * 2 + b), b, out=out),
        "sum": a.sum,
    }
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    for name, seconds, share in lines:

        def batch(name: str = name) -> None:
            for _ in range(CALLS):
                cases[name]()
            torch.cuda.synchronize()

        ratio = min(timeit.repeat(batch, number=1, repeat=5)) / CALLS / float(seconds)
        print(f"{name:12}{float(share):5.0%} of a copy's bandwidth, {ratio:.2f}x PyTorch")


if __name__ == "__main__":
    main()
