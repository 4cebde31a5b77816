"""Layouts that have their own way through the CPU's loops, against PyTorch."""

import itertools

import pytest
import stridewise as sw
import torch
import torch.nn.functional as F


@pytest.fixture(params=[1, 3])
def threads(request):
    before = sw.get_num_threads()
    sw.set_num_threads(request.param)
    yield
    sw.set_num_threads(before)


def laid_out(x, order):
    """The same values, with the dimensions in that order in memory."""
    return x.permute(order).contiguous().permute(torch.tensor(order).argsort().tolist())


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("shape", [(23, 7, 18, 21), (1, 33, 40, 30)])
def test_rows_whose_input_and_result_lie_along_different_dimensions(shape):
    torch.manual_seed(0)
    x, weight = torch.randn(shape), torch.randn(shape[1:])
    normed = F.layer_norm(x.double(), shape[1:], weight.double()).float()
    for order in itertools.permutations(range(4)):
        given = laid_out(x, order)
        result = sw.layer_norm(given, shape[1:], weight)
        torch.testing.assert_close(torch.from_dlpack(result), normed)
        out = laid_out(torch.empty(shape), order)
        sw.layer_norm(x, shape[1:], weight, out=out)
        torch.testing.assert_close(out, normed)
        for dim in range(4):
            torch.testing.assert_close(torch.from_dlpack(sw.softmax(given, dim)), x.softmax(dim))


@pytest.mark.parametrize("dims", [(1, 2, 3), (2,)])
def test_a_copied_input_may_be_reversed_broadcast_and_beside_indices(dims):
    torch.manual_seed(0)
    x = torch.randn(37, 6, 20, 11)
    mask, scale = torch.rand(6, 20, 11) < 0.8, torch.randn(37, 1, 1, 1)

    def peaks(m, x, mask, scale):
        y = m.where(mask, x * scale, -9.0)
        return y - m.amax(y, dims, keepdim=True), m.amin(y, dims), m.argmax(y, dims[0])

    last = laid_out(x.flip(0, 1), (0, 2, 3, 1)).numpy()[::-1, ::-1]
    fused = sw.fuse(lambda *operands: peaks(sw, *operands))
    expected = peaks(torch, x, mask, scale)
    outs = tuple(torch.empty(each.shape, dtype=each.dtype) for each in expected)
    fused(last, laid_out(mask, (1, 2, 0)), scale, out=outs)
    assert all(torch.equal(a, b) for a, b in zip(outs, expected, strict=True))


def test_a_copied_input_gives_the_reproducible_bits():
    torch.manual_seed(0)
    x = torch.randn(5, 12, 30, 9)
    sw.set_reproducible(True)
    try:
        expected = torch.from_dlpack(sw.layer_norm(x, x.shape[1:]))
        result = torch.from_dlpack(sw.layer_norm(laid_out(x, (0, 2, 3, 1)), x.shape[1:]))
    finally:
        sw.set_reproducible(False)
    assert torch.equal(result, expected)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize(
    "shape", [(70001, 2), (66000, 7), (3, 2500, 3), (500, 3), (40, 70, 12), (2, 99, 9, 3)]
)
def test_scans_of_a_few_neighbouring_lines(shape):
    """Whole numbers add up exactly in any order."""
    torch.manual_seed(0)
    whole = torch.randint(-50, 51, shape)
    for x in [whole, whole.float(), torch.complex(whole.double(), whole.flip(-1).double())]:
        expected = x.cumsum(-2)
        assert torch.equal(torch.from_dlpack(sw.cumsum(x, -2)), expected)
        in_place = x.clone()
        sw.cumsum(in_place, -2, out=in_place)
        assert torch.equal(in_place, expected)
    walk = whole.cumsum(-2).float()
    for ours, theirs in zip(sw.cummax(walk, -2), walk.cummax(-2), strict=True):
        assert torch.equal(torch.from_dlpack(ours), theirs)


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("width", [8, 16, 17, 33, 49, 130, 255])
def test_short_rows_with_gaps(dtype, width):
    torch.manual_seed(0)
    x, y = torch.randn(2, 203, width + 5).to(dtype)
    expected = x.clone()
    expected[:, 2:-3] -= y[:, 5:]
    sw.sub(x[:, 2:-3], y[:, 5:], out=x[:, 2:-3])
    assert torch.equal(x, expected)
    assert torch.equal(torch.from_dlpack(sw.diff(y[:, 4:])), y[:, 4:].diff())
    affine = sw.fuse(lambda x, weight, bias: x * weight + bias)
    rows = y[:, 5:].contiguous()
    assert torch.equal(torch.from_dlpack(affine(rows, *rows[:2])), rows * rows[0] + rows[1])


@pytest.mark.usefixtures("simd_target", "threads")
@pytest.mark.parametrize(
    ("shape", "groups"),
    [
        ((3, 197, 32), 1),
        ((2, 4096, 7), 8),
        ((2, 1009, 9), 1),
        ((1, 48, 7001), 1),
        ((1, 512, 700), 1),
        ((2, 64, 30, 35), 1),
        ((300, 10, 24), 2),
        ((70, 6, 507), 3),
    ],
)
def test_group_norms_with_few_groups(shape, groups):
    """The groups have a prime number of channels, too many for a block, or very few."""
    torch.manual_seed(0)
    x = torch.randn(shape) + torch.randn(*shape[:2], *[1] * (len(shape) - 2))
    weight, bias = torch.randn(2, shape[1])
    expected = F.group_norm(x.double(), groups, weight.double(), bias.double())
    for dtype in [torch.float32, torch.float64]:
        for given in [x, laid_out(x, (0, *range(2, len(shape)), 1))]:
            result = sw.group_norm(given.to(dtype), groups, weight.to(dtype), bias.to(dtype))
            torch.testing.assert_close(torch.from_dlpack(result), expected.to(dtype))


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("shape", [(64, 9, 7, 7), (383, 3, 10, 11), (200, 5, 40, 40)])
def test_statistics_of_each_channel_over_a_batch(shape):
    """Whole numbers add up exactly in any order."""
    torch.manual_seed(0)
    x, scale = torch.randint(-5, 6, shape).float(), torch.randint(1, 4, (shape[1], 1, 1)).float()

    def statistics(m, x, scale):
        total = m.sum(x * scale, (0, 2, 3), keepdim=True)
        return total, m.amin(x - total, (0, 2, 3)), x + total * scale

    results = sw.fuse(lambda x, scale: statistics(sw, x, scale))(x, scale)
    for ours, theirs in zip(results, statistics(torch, x, scale), strict=True):
        assert torch.equal(torch.from_dlpack(ours), theirs)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("shape", [(901, 3, 40), (2, 700, 5, 2, 16)])
def test_rows_with_a_weight_for_each_head(shape):
    torch.manual_seed(0)
    x, weight = torch.randn(shape), torch.randn(shape[-2:])
    fused = sw.fuse(lambda x, weight: (x - sw.amax(x, -1, keepdim=True)) * weight)
    for given in [x, torch.cat([x, x], -2).narrow(-2, 0, shape[-2])]:
        expected = (given - given.amax(-1, keepdim=True)) * weight
        assert torch.equal(torch.from_dlpack(fused(given, weight)), expected)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64, torch.complex128])
@pytest.mark.parametrize("shape", [(129, 32), (200, 32), (256, 52), (40000, 21), (300, 1100)])
def test_accumulators_of_any_size_over_cropped_rows(shape, dtype):
    """The wider an accumulator is, the fewer lanes there are for the strands."""
    torch.manual_seed(0)
    x = torch.randn(shape, dtype=dtype)[:, :-12]
    exact = x.to(torch.promote_types(dtype, torch.float64))
    for ours, theirs in zip(sw.var_mean(x), torch.var_mean(exact), strict=True):
        ours = torch.from_dlpack(ours)
        torch.testing.assert_close(ours, theirs.to(ours.dtype))


@pytest.mark.parametrize("stride", range(120, 130))
def test_overlapping_windows_in_a_short_last_round_of_strands(stride):
    torch.manual_seed(0)
    a = torch.randn(1009, 9, dtype=torch.float64)
    b = torch.randn(4000, dtype=torch.float64).as_strided(a.shape, (1, stride))
    result = sw.fuse(lambda a, b: sw.sum(a * sw.sin(b)))(a, b)
    torch.testing.assert_close(torch.from_dlpack(result), (a * b.sin()).sum())


def whole_numbers(shape, dtype=torch.float32):
    """Small enough for their sums to be exact in any order."""
    return torch.randint(-4, 5, shape).to(dtype)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("shape", [(8, 37, 41, 3), (401, 7, 13, 5), (9, 3, 300, 2, 4)])
def test_rows_beside_every_broadcast_of_short_dimensions(shape):
    def function(m, x, y, dims):
        total = m.sum(x * y, dims, keepdim=True)
        return total, (x - total) * y, m.argmax(x + y, dims[0])

    torch.manual_seed(0)
    x = whole_numbers(shape)
    fused = sw.fuse(lambda *operands: function(sw, *operands))
    all_dims = [d for count in (1, 2) for d in itertools.combinations(range(x.ndim), count)]
    for sizes in itertools.product(*[(1, size) for size in x.shape]):
        y = whole_numbers(sizes, torch.float32 if sizes[0] == 1 else torch.int16)
        for dims in all_dims:
            for result, expected in zip(
                fused(x, y, dims), function(torch, x, y, dims), strict=True
            ):
                assert torch.equal(result, expected), (sizes, dims)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", [torch.int8, torch.bfloat16, torch.float32, torch.complex128])
@pytest.mark.parametrize("channels", [2, 3, 4, 7])
def test_channels_that_are_split_and_stacked(dtype, channels):
    def mixed(m, x, weight, order):
        return m.stack([x[..., c] * weight - x[..., order[0]] for c in order], -1)

    torch.manual_seed(0)
    fused = sw.fuse(lambda *operands: mixed(sw, *operands))
    every = tuple(torch.randperm(channels).tolist())
    for height, width in [(1, 5), (3, 33), (40, 9), (150, 700)]:
        whole = whole_numbers((height, width + 2, channels), dtype)
        weight = whole_numbers((width,), dtype)
        cropped = whole[:, 1:-1]
        for x in (cropped, cropped.contiguous(), cropped[:1].expand(height, -1, -1)):
            for order in (every, every[1:]):
                assert torch.equal(fused(x, weight, order), mixed(torch, x, weight, order))
        expected = mixed(torch, cropped, weight, every)
        edges = whole[:, :: width + 1].clone()
        fused(cropped, weight, every, out=cropped)
        assert torch.equal(cropped, expected)
        assert torch.equal(whole[:, :: width + 1], edges)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.float64])
def test_upsampling_by_repeating_elements(dtype):
    torch.manual_seed(0)
    for factor, width in itertools.product((2, 3, 4, 5), (3, 14, 20, 101)):
        x = whole_numbers((3, 211, 1, width, 1)).abs().to(dtype).expand(-1, -1, factor, -1, factor)
        assert torch.equal(sw.copy(x, out=torch.empty(x.shape, dtype=dtype)), x)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.float32])
def test_pooling_by_a_reshape(dtype):
    torch.manual_seed(0)
    for factor, width in itertools.product((2, 3, 4), (3, 7, 28, 50)):
        x = whole_numbers((301, factor, width, factor)).abs().to(dtype)
        assert torch.equal(torch.from_dlpack(sw.sum(x, (1, 3))), x.sum((1, 3)))
        assert torch.equal(torch.from_dlpack(sw.amax(x, (1, 3))), x.amax((1, 3)))
