"""Loads the custom ops of examples/, which `./dev test python` builds."""

from pathlib import Path

import pytest
import torch

BUILT = Path(__file__).parents[2] / "build/dev/examples"


@pytest.fixture(scope="module")
def gate():
    torch.ops.load_library(BUILT / "libtorch_op.so")
    return torch.ops.example.gate


@pytest.mark.parametrize("dtype", [torch.int32, torch.bfloat16, torch.float32, torch.float64])
def test_promotes_and_broadcasts_as_aten_does(gate, dtype):
    x = torch.arange(-30, 30).div(7).to(dtype).view(6, 10).T[1:, ::2]
    for y in (torch.tensor([1, -2, 3]), torch.tensor(0.5), x.double()):
        expected = (torch.expm1(x.double()) * y).to((torch.expm1(x) * y).dtype)
        torch.testing.assert_close(gate(x, y), expected)
    assert gate(x[:0], x[:0]).shape == (0, 3)


def test_a_refusal_reaches_python(gate):
    with pytest.raises(RuntimeError, match="broadcast"):
        gate(torch.ones(2), torch.ones(3))
    with pytest.raises(RuntimeError, match="complex64"):
        gate(torch.ones(2, dtype=torch.complex64), torch.ones(2))


@pytest.mark.parametrize("dtype", [torch.int32, torch.float32, torch.float64])
def test_the_huber_port_and_its_original_give_pytorchs_loss(dtype):
    for name in ("libhuber_aten.so", "libhuber_port.so"):
        torch.ops.load_library(BUILT / name)
    x = torch.arange(-300, 300).div(70).to(dtype).view(20, 30).T
    y = torch.arange(20).remainder(3)
    exact = torch.nn.functional.huber_loss(x.double(), y.double().expand_as(x), delta=1.5)
    for ops in (torch.ops.with_aten, torch.ops.ported):
        torch.testing.assert_close(ops.huber_loss(x, y, 1.5), exact.to((x * 0.5).dtype))
