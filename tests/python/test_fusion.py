import math
import pickle

import numpy as np
import pytest
import stridewise as sw
import torch


@sw.fuse
def blend(x, y, weight=0.25):
    return (x * (1 - weight)).add(y, alpha=weight).clamp(max=2), -x >= y


def test_equals_the_unfused_function():
    x, y = sw.tensor([[1.5, -2, 9]], sw.float16), np.arange(2, dtype=np.int16)[:, None]
    for inputs in [(x, y), (x, y, 0.999)]:
        for fused, unfused in zip(blend(*inputs), blend.__wrapped__(*inputs), strict=True):
            assert (fused.spec, fused.tobytes()) == (unfused.spec, unfused.tobytes())
    assert blend.infer(x.spec, y)[1] == sw.TensorSpec(sw.bool, (2, 3))
    assert blend(x, y, rules="numpy")[0].dtype == sw.float32


def test_takes_any_dlpack_object_anywhere():
    scale, out = np.array([1, 10], np.float32), torch.zeros(2, dtype=torch.float64)
    sw.fuse(lambda x: scale * x + torch.ones(2))(np.array([2, 3]), out=out)
    assert out.tolist() == [3, 31]
    (only,) = sw.fuse(lambda *xs: [blend(*xs)[0] + 1])(sw.ones(1), 1)
    assert only.tolist() == [2]


def test_pickles():
    assert pickle.loads(pickle.dumps(blend)) is blend
    assert pickle.loads(pickle.dumps(sw.fuse(abs)))(sw.tensor(-2)).item() == 2


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x if x > 0 else -x, "branches on a traced value"),
        (lambda x: {"y": x}, "a result is of type dict"),
        (lambda x: math.sqrt(x), "as a Python number"),
        (lambda x: np.asarray(x), "as a Python number or an array"),
        (lambda x: x[0.5], "an index must be"),
        (lambda x: [x for _ in range(x)], "as a Python int"),
        (lambda x: sw.add(x, 1, alpha=x), "alpha is a tensor"),
        (lambda x: sum(x * i for i in range(9999)), "limit is 1 to 16384"),
    ],
)
def test_refusals(function, words):
    with pytest.raises(sw.Error, match=words):
        sw.fuse(function)(sw.ones(2))


def test_a_complex_number_is_no_float_setting():
    fused = sw.fuse(lambda x, slope: sw.leaky_relu(x, slope))
    assert fused(-sw.ones(1), 0.5).tolist() == [-0.5]
    with pytest.raises(sw.SignatureError, match="negative_slope"):
        fused(sw.ones(1), 1j)
