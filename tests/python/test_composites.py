"""Softmax, the norms and their kin against live PyTorch. The conformance suite holds the bounds."""

import random
from math import inf, nan

import numpy as np
import pytest
import stridewise as sw
import torch
import torch.nn.functional as F


def like(x, shape, chance=1.0, rng=random):
    return torch.randn(shape).to(x.dtype) if rng.random() < chance else None


def arguments(rng, op, x):
    """What follows the input."""
    dim = rng.randrange(-x.ndim, x.ndim)
    dims = rng.choice([None, dim, tuple(rng.sample(range(x.ndim), 2))])
    keepdim = rng.random() < 0.5
    last = list(x.shape[-rng.randint(1, x.ndim) :])
    channels = x.shape[1]
    weight, bias = (like(x, last if op[0] in "lr" else [channels], 0.7, rng) for _ in range(2))
    order = rng.choice([0, 1, 2, 2, 3, 0.5, -1, inf, -inf])
    groups = rng.choice([count for count in (1, 2, 3, 6) if channels % count == 0])
    other = like(x, x.shape[rng.randint(0, 1) :])
    return {
        "softmax": ([dim], {}),
        "log_softmax": ([], {"dim": dim}),
        "layer_norm": ([last, weight, bias], {"eps": 1e-3}),
        "rms_norm": ([last, weight], rng.choice([{}, {"eps": 0.1}])),
        "group_norm": ([groups, weight, bias], {}),
        "batch_norm": ([like(x, [channels]), like(x, [channels]).abs(), weight, bias], {}),
        "normalize": ([max(order, 1), dim], {}),
        "vector_norm": ([order, dims, keepdim], {}),
        "cosine_similarity": ([other, dim], {}),
        "var_mean": ([dims], {"correction": 0, "keepdim": keepdim}),
        "std_mean": ([dims], {"keepdim": keepdim}),
        "aminmax": ([], {"dim": rng.choice([None, dim]), "keepdim": keepdim}),
    }.get(op) or rng.choice([([], {}), ([other], {}), ([dim, keepdim], {}), ([], {"dim": dim})])


def pytorchs(op):
    return next(getattr(module, op) for module in (F, torch.linalg, torch) if hasattr(module, op))


def listed(results):
    return list(map(torch.from_dlpack, results if isinstance(results, tuple) else [results]))


def widened(value):
    return value.double() if isinstance(value, torch.Tensor) else value


COMPOSITES = """
softmax log_softmax layer_norm rms_norm group_norm batch_norm normalize vector_norm
cosine_similarity var_mean std_mean aminmax max min
""".split()


@pytest.mark.parametrize("op", COMPOSITES)
def test_eager_and_fused_against_pytorch(op):
    rng = random.Random(op)
    torch.manual_seed(0)
    for dtype in [torch.float16, torch.bfloat16, torch.float32, torch.float64] * 12:
        shape = [rng.choice([2, 3, 6, 19]) for _ in range(rng.randint(2, 4))]
        x = torch.randn(shape).to(dtype).permute(rng.sample(range(len(shape)), len(shape)))
        args, keywords = arguments(rng, op, x)
        own = listed(getattr(sw, op)(x, *args, **keywords))
        fused = listed(sw.fuse(lambda a: getattr(sw, op)(a, *args, **keywords))(x))  # noqa: B023
        theirs = listed(pytorchs(op)(x, *args, **keywords))
        if op == "rms_norm":
            keywords.setdefault("eps", torch.finfo(torch.promote_types(dtype, torch.float)).eps)
        exact = listed(pytorchs(op)(x.double(), *map(widened, args), **keywords))
        tolerance = 1e-12 if dtype == torch.float64 else 4 * torch.finfo(dtype).eps
        for results in (own, fused):
            for result, peer, truth in zip(results, theirs, exact, strict=True):
                assert (result.dtype, result.shape) == (peer.dtype, peer.shape)
                torch.testing.assert_close(
                    result, truth.to(result.dtype), rtol=tolerance, atol=tolerance
                )


@pytest.mark.parametrize("width", [2, 40, 5000])
def test_softmax_of_special_values(width):
    x = torch.zeros(4, width)
    x[0], x[1, -1], x[2, -1], x[3, 1:] = -inf, inf, nan, -inf
    for op, one, zero in [(sw.softmax, 1, 0), (sw.log_softmax, 0, -inf)]:
        y = op(x, 1).numpy()
        assert np.isnan(y[:3]).all()
        assert y[3].tolist() == [one] + [zero] * (width - 1)


def test_norms_of_huge_tiny_and_offset_values():
    x = torch.tensor([[1.0, -1.0] * 20])
    for scale in (1e30, 1e-30):
        assert sw.rms_norm(x * scale, [40], eps=0).tolist() == x.tolist()
        assert sw.cosine_similarity(x * scale, x * scale, eps=0).item() == pytest.approx(1)
        assert sw.vector_norm(x * scale).item() / scale == pytest.approx(40**0.5)
    assert sw.layer_norm(x + 2**23, [40], eps=0).tolist() == x.tolist()


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_complex_norm_takes_special_parts_as_abs_does(dtype):
    big = torch.finfo(dtype).max / 8
    rows = [
        [complex(inf, nan), 1],
        [complex(nan, -inf), 1],
        [complex(inf, 0), complex(0, nan)],
        [complex(3 * big, 0), complex(0, 4 * big)],
    ]
    norms = sw.vector_norm(torch.tensor(rows, dtype=dtype), dim=1).tolist()
    assert norms == pytest.approx([inf, inf, nan, 5 * big], nan_ok=True)


def test_max_of_two_tensors_takes_other_rules():
    x, y = sw.tensor([1, 5], dtype=sw.int32), sw.tensor([2.0, 2.0])
    assert sw.max(x, y, rules="numpy").dtype == sw.float64
    assert sw.min(x, y, rules="numpy").tolist() == [1, 2]
    with pytest.raises(sw.Error, match="only elementwise"):
        sw.max(x, dim=0, rules="numpy")


def test_batch_norm_of_a_huge_and_of_a_finer_mean():
    t = sw.tensor
    assert sw.batch_norm(t([[3e38]]), t([-3e38]), t([100.0])).item() == pytest.approx(6e37)
    assert sw.batch_norm(t([[1e8 + 8]]), t([1e8 + 3], sw.float64), t([1.0]), eps=0).item() == 5
    assert sw.normalize(t([[3e38 + 3e38j]])).item() == pytest.approx((1 + 1j) / 2**0.5)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_group_norm_shares_one_stage_with_its_neighbours(layout):
    def block(x, shift, weight, row):
        y = sw.group_norm(x * 2 + shift, 3, weight) * (1 + shift) - row
        return y * sw.sigmoid(y) + x

    fused = sw.fuse(block)
    for channels, shift in [(6, (2, 6, 1, 1)), (3, (3, 1, 1)), (12, (2, 1, 1, 1))]:
        x = torch.randn(2, channels, 4, 5).contiguous(memory_format=layout)
        args = list(map(sw.from_dlpack, [x, *map(torch.randn, [shift, channels, 5])]))
        result, expected = map(torch.from_dlpack, [fused(*args), block(*args)])
        torch.testing.assert_close(result, expected, check_stride=True)
        assert fused.explain(*args).count("rows of") == 1
        assert f"writes {x.numel() * 4} bytes" not in fused.explain(*args).rpartition("stage")[0]
    with pytest.raises(sw.ShapeError, match=r"\[3, 1, 1\]"):
        sw.fuse(lambda x, y: sw.group_norm(x, 3) + y)(sw.ones(2, 6, 4, 5), sw.ones(3, 1, 1))


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize(
    "shape", [(9, 512, 7, 7), (3, 24, 5, 13), (2, 6, 301, 307), (2, 640, 4, 4)]
)
def test_groups_of_channels_in_any_layout(shape):
    """The shapes have several blocks, odd lines, rows in chunks, and many channels to a group."""
    torch.manual_seed(0)
    channels = shape[1]
    groups = 2 if channels < 32 else 32
    weight, bias = torch.randn(channels), torch.randn(channels)
    x = torch.randn(shape) * torch.randn(channels, 1, 1) + torch.randn(*shape[:2], 1, 1)

    def by_hand(m, x, weight):
        centered = x - m.mean(x, (2, 3, 4), keepdim=True)
        return centered / m.amax(m.abs(centered), (2, 3, 4), keepdim=True) * weight

    fused = sw.fuse(lambda x, weight: by_hand(sw, x, weight))
    for given in [
        x,
        x.contiguous(memory_format=torch.channels_last),
        x.repeat(1, 1, 2, 1)[:, :, : shape[2]],
    ]:
        expected = F.group_norm(x.double(), groups, weight.double(), bias.double())
        result = torch.from_dlpack(sw.group_norm(given, groups, weight, bias))
        torch.testing.assert_close(result, expected.float())
        split = given.unflatten(1, (groups, -1)), weight.view(groups, -1, 1, 1)
        expected = by_hand(torch, *(each.double() for each in split))
        torch.testing.assert_close(torch.from_dlpack(fused(*split)), expected.float())


def test_no_elements():
    for shape in [(0, 4), (4, 0)]:
        x = torch.ones(shape)
        assert sw.softmax(x, 1).shape == sw.layer_norm(x, shape[1:]).shape == shape
        assert sw.vector_norm(x, dim=1).tolist() == [0] * shape[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: sw.softmax(x.long(), 0), "int64.*pass dtype="),
        (lambda x: sw.softmax(x, 2), "softmax.*2"),
        (lambda x: sw.layer_norm(x, [4]), "layer_norm.*input"),
        (lambda x: sw.layer_norm(x, [6], x[0, :1]), "layer_norm.*weight"),
        (lambda x: sw.rms_norm(x, []), "normalized_shape is empty"),
        (lambda x: sw.group_norm(x, 4), "group_norm.*4"),
        (lambda x: sw.batch_norm(x, x[0], x[0], training=True), "only inference"),
        (lambda x: sw.vector_norm(x, nan), "NaN"),
        (lambda x: sw.max(x[:, :0], 1), "max"),
        (lambda x: sw.max(x * 1j), "complex64[^;]*$"),
        (lambda x: sw.group_norm(x[:, :1], 2), "multiple of 2"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(sw.Error, match=words):
        call(sw.ones(2, 6))


def test_max_and_min_hide_neither_numpys_nor_pythons():
    x = sw.tensor([[1, 5], [7, 2]])
    assert (np.max(x), np.min(x, axis=0).tolist()) == (7, [1, 2])
    assert x.max(1).indices.tolist() == [1, 0]
    names = {}
    exec("from stridewise import *", names)
    assert {"sum", "fuse", "softmax", "max", "min"}.difference(names) == {"max", "min"}


@pytest.mark.parametrize("size", [1.5e308, 3 * 5e-324])
def test_a_row_whose_norm_is_out_of_range_is_normalized(size):
    x = sw.full((2, 9), size, dtype=sw.float64)
    for order in (1, 2, 3):
        expected = [9 ** (-1 / order)] * 18
        assert sw.normalize(x, order, eps=0).flatten().tolist() == pytest.approx(expected, 1e-15)
    assert sw.cosine_similarity(x, -x, eps=0).tolist() == pytest.approx([-1, -1], 1e-15)
