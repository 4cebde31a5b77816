"""Fused functions with reductions, views and sorts, against the same functions on PyTorch."""

import pytest
import stridewise as sw
import torch


def gated(x):
    value, gate = x.chunk(2, -1)
    return value * gate.relu()


def written_through_a_view(x):
    x[:, ::2] *= 3
    return x.sum(0)


def written_under_a_view(x):
    first = x[0]
    x += 1
    return first * 2


def written_temporary(x):
    y = x * 2
    y[1] = y[0] - 1
    y.T[0].neg_()
    return y


def long_chain(x):
    for step in range(400):
        x = (x + step) % 17
    return x


FUNCTIONS = [
    gated,
    written_through_a_view,
    written_under_a_view,
    written_temporary,
    long_chain,
    lambda x: x - x.amax(0) - x.amin(1, keepdim=True) + x.sum(),
    lambda x: (x[:, None] - x[None]).abs().sum(-1),
    lambda x: (x[..., 1:] - x[..., :-1]).T.reshape(-1)[-3],
    lambda x: sum(x.split([1, 2, 1])[1]),
    lambda x: (x * x).sort(0).values.cumsum(1).flatten(),
    lambda x: x.unflatten(1, (2, -1)).permute(2, 0, 1).flip([0]).max(1).values,
    lambda x: x.masked_select(x > 0).sum() + (x > 0).nonzero().sum(),
    lambda x: x.unsqueeze(0).expand(3, -1, -1).sum((0, 1)).view(-1, 2).squeeze(),
]


def test_settings_change_from_call_to_call():
    def function(x, limit):
        return sw.leaky_relu(sw.hardtanh(x * 2, -3, limit) - 1, limit) + x

    fused, x = sw.fuse(function), sw.linspace(-4, 4, 700)
    for limit in (0.3, 1.7):
        assert fused(x, limit).tolist() == function(x, limit).tolist()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_against_pytorch(function):
    torch.manual_seed(0)
    fused = sw.fuse(function)
    for width in (6, 302, 6):
        theirs = torch.randint(-9, 9, (4, width)).float()
        own = theirs.clone()
        torch.testing.assert_close(torch.from_dlpack(fused(own)), function(theirs), rtol=0, atol=0)
        assert own.equal(theirs)


def test_explains_its_stages():
    centered = sw.fuse(lambda x: (x - x.mean(1, keepdim=True)).amax(0))
    assert centered.explain(sw.ones(4, 8)).splitlines() == [
        "stage 1: mean",
        "  4 rows of 8, reads 128 bytes, writes 16 bytes",
        "stage 2: sub, amax",
        "  8 rows of 4, reads 144 bytes, writes 32 bytes",
    ]


def test_reductions_in_sequence_take_a_stage_for_every_few():
    def repeated(x):
        for _ in range(40):
            x = x - x.amin(1, keepdim=True) + 1
        return x

    x = sw.tensor([[3.0, 5.0], [9.0, 2.0]])
    assert sw.fuse(repeated)(x).tolist() == [[1, 3], [8, 1]]
    assert sw.fuse(repeated).explain(x).count("stage") == 10


@pytest.mark.parametrize("index", [(..., ...), (slice(None),) * 3, (0, ..., 0, 0)])
def test_refuses_the_indices_that_a_tensor_does(index):
    with pytest.raises(IndexError):
        sw.fuse(lambda x: x[index] + 1)(sw.ones(2, 2))


def test_flips_as_a_tensor_does():
    assert sw.fuse(lambda x: (x + 1).flip(-1))(sw.tensor(1.5)).item() == 2.5
    assert sw.fuse(lambda x: x.flip(1, 0))(sw.tensor([[1, 2], [3, 4]])).tolist() == [[4, 3], [2, 1]]
    with pytest.raises(sw.InvalidArgumentError, match=r"flip.*only once"):
        sw.fuse(lambda x: x.flip(1, -1))(sw.ones(2, 2))


def test_chunks_need_a_known_size():
    with pytest.raises(sw.ShapeError, match="known size"):
        sw.fuse(lambda x: x.chunk(2)).prepare(sw.TensorSpec(sw.float32, [sw.UnknownSize(4)]))


def test_a_wrong_view_is_refused_before_any_write():
    x = sw.ones(3)
    with pytest.raises(IndexError, match="5"):
        sw.fuse(lambda a, b: (a.add_(1), b[5] * 2))(x, sw.ones(2))
    assert x.tolist() == [1, 1, 1]
