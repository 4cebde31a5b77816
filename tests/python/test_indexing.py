"""`x[indices]`, `x[mask]` and the views, beside PyTorch, and unfused beside fused."""

import random

import numpy as np
import pytest
import stridewise as sw
import torch


def random_index(rng, shape):
    """Its tensors of indices broadcast, and at most one is a mask."""
    items, dim, count = [], 0, rng.randint(1, 3)
    has_mask = rng.random() < 0.3
    while dim < len(shape) and rng.random() < 0.85:
        size = shape[dim]
        kind = rng.choice(["int", "slice", "none", "ellipsis", "pick", "pick"])
        if kind == "ellipsis" and not any(item is ... for item in items):
            items.append(...)
            dim = rng.randint(dim, len(shape))
            has_mask = has_mask and dim < len(shape)
        elif kind == "none":
            items.append(None)
        elif kind == "pick" and has_mask and not any(torch.is_tensor(item) for item in items):
            items.append(torch.rand(shape[dim : dim + rng.randint(1, 2)]) < 0.5)
            dim += items[-1].ndim
        elif kind == "pick" and not has_mask:
            index = torch.randint(-size, size, rng.choice([(count,), (2, 1), (1,)]))
            items.append(rng.choice([index, index.int(), index.tolist()]))
            dim += 1
        else:
            items.append(
                rng.randrange(-size, size) if kind == "int" else slice(rng.randrange(size))
            )
            dim += 1
    if any(item is ... for item in items):
        items += [slice(None)] * (len(shape) - dim)
    return tuple(items)


def assert_same(ours, theirs):
    torch.testing.assert_close(torch.from_dlpack(ours), theirs, rtol=0, atol=0)


@pytest.mark.parametrize("seed", range(4))
def test_reading_and_writing_agree_with_pytorch(seed):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    for _ in range(150):
        x = torch.randn([rng.randint(1, 4) for _ in range(rng.randint(1, 4))])
        index = random_index(rng, x.shape)
        own = tuple(sw.from_dlpack(i) if torch.is_tensor(i) and seed % 2 else i for i in index)
        assert_same(sw.from_dlpack(x)[own], x[index])
        assert_same(sw.fuse(lambda x, own=own: x[own] * 2)(x), x[index] * 2)

        def write(x, index=own):
            x[index] = -x[index]
            x[index] += 1
            return x

        expected = write(x.clone(), index)
        assert_same(write(sw.tensor(x)), expected)
        assert_same(sw.fuse(write)(sw.tensor(x)), expected)


@pytest.mark.parametrize(
    "index",
    [
        ":, i",
        "..., i",
        "i, ...",
        "i, :, i",
        "i, ..., i",
        ":, ..., i, :",
        ":, m",
        "..., m, :",
        "1:, i",
    ],
)
def test_our_own_indices_beside_whole_dimensions(index):
    theirs = {"x": torch.randn(3, 4, 5, 3), "i": torch.tensor([2, 0]), "m": torch.rand(4, 5) < 0.5}
    ours = {name: sw.from_dlpack(tensor) for name, tensor in theirs.items()}
    assert_same(eval(f"x[{index}]", ours), eval(f"x[{index}]", theirs))
    with pytest.raises(IndexError, match="too many indices"):
        eval(f"x[:, :, :, :, {index}]", ours)


def test_indices_as_users_pass_them():
    x = sw.arange(12).view(3, 4)
    assert x[np.array([2, 0], np.uint16), np.int64(1)].tolist() == [9, 1]
    assert x[range(3), [0, 1, 2]].tolist() == [0, 5, 10]
    assert x[[True, False, True], -1].tolist() == [3, 11]
    assert x[[]].shape == (0, 4)
    assert (x[True].shape, x[np.False_].shape) == ((1, 3, 4), (0, 3, 4))
    x[x % 5 == 0] = [-1, -2, -3]
    x[[0], 1:3] = 7.9
    assert x[:, :3].tolist() == [[-1, 7, 7], [4, -2, 6], [8, 9, -3]]


@pytest.mark.parametrize(
    ("index", "error", "words"),
    [
        ([3], IndexError, "index 3 is out of range for dimension 0 of size 3"),
        (np.array([2**63], np.uint64), IndexError, "out of range"),
        (np.ones(3, np.uint8), TypeError, "uint8"),
        ([True, False], IndexError, "a mask has shape"),
        (([0, 1], [0, 1, 2]), ValueError, "shape"),
        (([0], [0], [0]), IndexError, "too many indices"),
    ],
)
def test_a_wrong_index_is_refused_and_writes_nothing(index, error, words):
    x = sw.zeros(3, 4)
    with pytest.raises(error, match=words):
        x[index]
    with pytest.raises(error, match=words):
        x[index] = 1
    assert not x.any()


def test_a_fused_function_takes_indices_and_masks_as_arguments():
    table = sw.arange(12.0).view(4, 3)

    @sw.fuse
    def pooled(ids, keep):
        return table[ids].sum(1), table[keep] + 1

    for ids, keep in [([[0, 3]], [True, False, False, True]), ([[1], [2]], [False] * 3 + [True])]:
        sums, kept = pooled(sw.tensor(ids), sw.tensor(keep))
        assert sums.tolist() == table.numpy()[ids].sum(1).tolist()
        assert kept.tolist() == (table.numpy()[keep] + 1).tolist()


def test_a_lookup_fuses_with_what_reads_it():
    scaled = sw.fuse(lambda ids, table: sw.embedding(ids, table) * 8)
    assert scaled.explain(sw.zeros(5, dtype=sw.int64), sw.zeros(100, 4)).splitlines() == [
        "stage 1: check embedding's indices",
        "  whole tensors, reads 40 bytes, writes 0 bytes",
        "stage 2: embedding, cast, mul",
        "  20 elements, reads 120 bytes, writes 80 bytes",
    ]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.narrow(1, -2, 2),
        lambda x: x.diagonal(1, 2, 0),
        lambda x: x.movedim((0, -1), (1, 0)),
        lambda x: x.unbind(1)[2],
        lambda x: x.split([1, 3], -1)[1],
        lambda x: x.repeat(2, 1, 1, 2),
        lambda x: x.repeat_interleave(2, 1).roll((1, 2), (0, 1)),
        lambda x: x[None].contiguous(memory_format=torch.channels_last).cummax(2).values,
    ],
)
def test_views_and_methods_agree_with_pytorch(function):
    x = torch.randn(2, 3, 4)
    assert_same(function(sw.from_dlpack(x)), function(x))
    assert_same(sw.fuse(function)(x), function(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.cat([x, x], 1),
        lambda x: torch.roll(x, (1, 2), (1, 3)),
        lambda x: torch.roll(x, 7),
        lambda x: torch.index_fill(x, 2, torch.tensor([4, 1]), 7),
        lambda x: torch.index_put(x, (torch.tensor([1]),), x[:1] * 2),
        lambda x: torch.select_scatter(x, x[:, 0], 1, 2),
        lambda x: torch.slice_scatter(x, x[:, :, :2], 2, 3, 5),
        lambda x: x[torch.tensor([1, 0, 1])],
        lambda x: x[:, torch.tensor([2, 0])],
        lambda x: x[:, :, torch.tensor([[5, 0], [1, 1]])],
        lambda x: x[torch.tensor([1, 0]), :, torch.tensor([3, 4])],
        *(
            lambda x, mode=mode: torch.nn.functional.pad(x, (1, 2, -1, 3), mode)
            for mode in ("constant", "reflect", "replicate", "circular")
        ),
    ],
)
def test_channels_last_stays_where_it_does_in_pytorch(function):
    x = torch.randn(2, 3, 6, 5).contiguous(memory_format=torch.channels_last)
    ours = sw.fuse(function)(x)
    assert_same(ours, function(x))
    assert ours.stride() == function(x).stride()


@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"])
def test_float8_casts_and_crosses_dlpack_as_in_pytorch(name):
    halves = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(torch.float16)
    dtype = getattr(torch, f"float8_{name}")
    ours = torch.from_dlpack(sw.astype(halves, dtype))
    assert ours.dtype == dtype
    expected = halves.to(dtype).float()
    torch.testing.assert_close(ours.float(), expected, rtol=0, atol=0, equal_nan=True)
    np.testing.assert_array_equal(sw.astype(ours, sw.float32).numpy(), expected.numpy())


def zeroed_above_two(x):
    y = x + 0
    y[y > 2] = 0
    return y


@pytest.mark.parametrize(
    "function",
    [
        zeroed_above_two,
        lambda x: x.scatter(0, x.long(), 1.0),
        lambda x: x.long().index_put([x > 3], x[:2].long()),
        lambda x: x.index_add(0, (x > 3).long(), x),
        lambda x: x.repeat_interleave((x > 3).long(), output_size=2),
    ],
)
def test_a_fused_function_takes_indices_that_it_computes(function):
    x = torch.arange(6.0)
    assert_same(sw.fuse(function)(x), function(x))


def test_a_traced_integer_is_refused_where_it_would_give_a_view():
    with pytest.raises(sw.Error, match="Python int"):
        sw.fuse(lambda x, i: x[i[1]].add_(5))(sw.zeros(3, 2), sw.arange(3))


def test_a_fused_update_of_a_cache_copies_nothing():
    @sw.fuse
    def update(cache, places, rows):
        return cache.index_copy_(0, places, rows * 2)[places]

    arguments = sw.zeros(9, 2), sw.tensor([4]), sw.ones(1, 2)
    assert update(*arguments).tolist() == [[2, 2]]
    assert arguments[0].sum().item() == 4
    assert update.explain(*arguments) == "step by step, since it scatters in place"


def test_the_mean_of_a_scatter_leaves_other_elements_alone():
    x = sw.tensor([complex("inf"), 1j])
    means = x.scatter_reduce(0, sw.tensor([1]), sw.tensor([3 + 0j]), "mean")
    assert means.tolist() == [complex("inf"), 1.5 + 0.5j]


@pytest.mark.parametrize("shape", [(700, 3, 16), (90, 12, 11), (3, 50, 2, 70)])
def test_a_row_repeats_in_each_small_matrix_of_a_batch(shape):
    x = torch.arange(torch.Size(shape).numel()).view(shape).float()
    row = x[..., :1, :].contiguous()
    assert torch.equal(torch.from_dlpack(sw.add(x, row)), x + row)
    assert torch.equal(
        torch.from_dlpack(sw.repeat_interleave(row, shape[-2], -2)), row.expand(shape)
    )
