"""Inputs that went wrong in other libraries. Right values are from mathematics, mpmath or NumPy."""

import math

import mpmath as mp
import numpy as np
import pytest
import stridewise as sw

inf, nan = math.inf, math.nan
f16, f32, f64 = np.float16, np.float32, np.float64
REFUSED = (IndexError, ValueError, RuntimeError)


def T(values, dtype=None):
    return sw.from_dlpack(np.asarray(values, dtype))


def N(tensor):
    return np.from_dlpack(tensor)


def same(got, want, dtype=None):
    got, want = N(got), np.asarray(want)
    assert got.shape == want.shape
    assert dtype is None or got.dtype == dtype
    np.testing.assert_array_equal(got, want)


def close(got, want, rtol, atol=0):
    got, want = N(got), np.asarray(want, f64)
    assert got.shape == want.shape
    np.testing.assert_allclose(got.astype(f64), want, rtol=rtol, atol=atol)


def exact(function, values, digits=60):
    with mp.workdps(digits):
        return [float(function(mp.mpf(float(v)))) for v in values]


def normalised(a, axis=-1, eps=1e-5):
    a = a.astype(f64)
    return (a - a.mean(axis, keepdims=True)) / np.sqrt(a.var(axis, keepdims=True) + eps)


def test_softmax_long_masked_prefix():
    """whole blocks of -inf must not poison a running maximum."""
    a = np.full((2, 20000), -inf, f32)
    a[:, [9000, 19999]] = 3
    want = np.where(a > 0, 0.5, 0)
    close(sw.softmax(T(a), -1), want, 1e-6)
    close(sw.softmax(T(np.ascontiguousarray(a.T)), 0), want.T, 1e-6)


@pytest.mark.parametrize("dim", [0, 1])
def test_log_softmax_shifted(dim):
    """a common offset of -1e7 changes nothing, along either dim."""
    a = np.array([[0, 1, 0], [1, 1, 2], [0, 3, 1]], f64)
    close(
        sw.log_softmax(T(a - 1e7, f32), dim),
        a - np.log(np.exp(a).sum(dim, keepdims=True)),
        1e-6,
        2e-7,
    )


def test_logsumexp_infinities():
    """all -inf gives -inf; +inf gives +inf."""
    same(
        sw.logsumexp(T([[-inf, -inf], [inf, 0], [inf, inf], [inf, -inf]], f32), 1),
        [-inf, inf, inf, inf],
    )


def test_logcumsumexp_infinities():
    """a prefix of -inf, two +inf, then NaN."""
    close(
        sw.logcumsumexp(T([-inf, -inf, 0, 0, inf, inf, nan, 1], f32), 0),
        [-inf, -inf, 0, math.log(2), inf, inf, nan, nan],
        1e-6,
    )


def test_layer_norm_large_mean():
    """a mean of 80000 with a spread of 1."""
    a = (80000 + np.arange(4)).astype(f32)[None]
    close(sw.layer_norm(T(a), (4,)), normalised(a), 1e-4)


def test_layer_norm_small_variance_long_row():
    """32768 values near 100 with a spread of 0.01. One ULP of the mean is 8e-4 here."""
    a = (100 + 0.01 * np.random.default_rng(0).normal(size=(2, 32768))).astype(f32)
    close(sw.layer_norm(T(a), (32768,)), normalised(a), 0, 3e-3)


def test_layer_norm_squares_overflow():
    """float32 values of 1e30 normalise to -1 and 1."""
    close(sw.layer_norm(T([[1e30, 2e30] * 8], f32), (16,)), [[-1, 1] * 8], 1e-5)


@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
def test_group_norm_large_mean(layout):
    """one-pass variance cancels in a large group."""
    a = (1000 + np.random.default_rng(1).random((1, 64, 64, 8))).astype(f32).transpose(0, 3, 1, 2)
    given = np.ascontiguousarray(a) if layout == "contiguous" else a
    close(sw.group_norm(T(given), 2), normalised(a.reshape(1, 2, -1)).reshape(a.shape), 0, 2e-3)


def test_rms_norm_squares_overflow():
    """a constant float32 row of 1e25 normalises to 1."""
    close(sw.rms_norm(T(np.full((1, 512), 1e25, f32)), (512,), None, 1e-6), np.ones((1, 512)), 1e-5)


@pytest.mark.parametrize(
    ("dtype", "scale"), [(f32, 1e20), (f32, 1e-25), (f64, 1e200), (f64, 1e-200)]
)
def test_vector_norm_squares_leave_the_range(dtype, scale):
    """the norm is representable though its square is not."""
    close(sw.vector_norm(T([3 * scale, 4 * scale], dtype)), 5 * scale, 1e-6)


def test_vector_norm_high_order():
    """for a large p the norm tends to the largest magnitude."""
    close(sw.vector_norm(T([-1.75, 1], f32), 1000), 1.75, 1e-5)


def test_var_mean_of_infinity():
    """var_mean's mean is mean's, also with an infinity."""
    var, mean = sw.var_mean(T([inf, 1, 2], f32))
    same(mean, inf)
    same(var, nan)


def test_topk_smallest_beside_nan_and_inf():
    """the smallest is found among NaN and infinities."""
    values, indices = sw.topk(T([nan, inf, inf, 3, inf, inf], f32), 1, largest=False)
    same(values, [3])
    same(indices, [3])


def test_topk_ignores_the_sign_of_nan():
    """NaNs of both signs rank alike, above the numbers, as in sort."""
    a = np.arange(100, dtype=f32)
    a[[5, 70]] = np.copysign(nan, -1), np.copysign(nan, 1)
    assert sorted(N(sw.topk(T(a), 3)[1])) == [5, 70, 99]


def test_max_along_dim_propagates_nan():
    """NaN wins in max and min, with its index."""
    for op in (sw.max, sw.min):
        values, indices = op(T([[nan, 1, 2], [1, nan, 2]], f32), 1)
        same(values, [nan, nan])
        same(indices, [0, 1])


def test_searchsorted_nan_needle():
    """a NaN goes after every number, on both sides."""
    for right in (False, True):
        same(sw.searchsorted(T([-3, -2, -1], f32), T([0, nan, -5], f32), right=right), [3, 3, 0])


def test_searchsorted_nan_at_the_end():
    """numbers go before the trailing NaNs that sort leaves."""
    same(sw.searchsorted(T([1, 2, nan, nan, nan], f32), T([0.5, 1.5, 9], f32)), [0, 1, 2])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_searchsorted_large_integers(dtype):
    """integers above 2^53 are not compared as floats."""
    same(sw.searchsorted(T(np.arange(100, dtype=dtype) + dtype(2**62)), 2**62 + 25), 25)


@pytest.mark.parametrize("count", [1, 200])
def test_isin_large_integers(count):
    """neighbours above 2^53 differ, with few or many candidates."""
    same(sw.isin(T([2**60 + 1, 2**60]), T(2**60 + 2 * np.arange(count))), [False, True])


def test_index_select_from_empty():
    """every index into an empty dimension is out of range."""
    with pytest.raises(REFUSED):
        sw.index_select(T(np.zeros((0, 4), f32)), 0, T([0, 1]))


def test_index_select_int32_row_of_a_table():
    """an int32 index that is a row or a column of a table."""
    a, table = (
        np.arange(600.0).reshape(200, 3),
        (np.arange(192, dtype=np.int32) * 7 % 200).reshape(3, 64),
    )
    for index in (table[1], table[:, 5]):
        same(sw.index_select(T(a), 0, T(index)), a[index])


def test_embedding_strided_weight():
    """a table with gaps, or transposed."""
    w, index = np.arange(20, dtype=f32).reshape(4, 5), np.array([[3, 0], [1, 1]])
    for weight in (w[:, :3], w.T):
        same(sw.embedding(T(index), T(weight)), weight[index])


def test_index_put_accumulate_duplicates():
    """many duplicate points on a small canvas all count."""
    i, j = np.random.default_rng(3).integers(0, 4, (2, 200000))
    got = sw.index_put(T(np.zeros((4, 4), f32)), (T(i), T(j)), T(1, f32), accumulate=True)
    same(got, np.bincount(i * 4 + j).reshape(4, 4))


@pytest.mark.parametrize(
    ("reduce", "alone", "with_self"),
    [("sum", -8, 2), ("prod", 12, 120), ("mean", -4, 2 / 3), ("amax", -2, 10), ("amin", -6, -6)],
)
def test_scatter_reduce_collisions(reduce, alone, with_self):
    """colliding indices combine, and untouched places keep their value."""
    for include_self, want in ((False, alone), (True, with_self)):
        got = sw.scatter_reduce(
            T([10, 7], f32), 0, T([0, 0]), T([-2, -6], f32), reduce, include_self=include_self
        )
        close(got, [want, 7], 1e-6)


def test_cat_first_input_transposed():
    """only the first input is not contiguous."""
    a, b = np.arange(6.0).reshape(2, 3).T, np.ones((2, 2))
    same(sw.cat([T(a), T(b)], 0), np.concatenate([a, b]))


def test_pad_circular_one_side():
    """circular padding with 0 on the right."""
    a = np.arange(25.0).reshape(1, 1, 5, 5)
    same(
        sw.pad(T(a), (4, 0, 3, 0), mode="circular"),
        np.pad(a, [(0, 0), (0, 0), (3, 0), (4, 0)], "wrap"),
    )


def test_pad_reflect():
    """reflection leaves out the edge."""
    same(sw.pad(T([[1, 2, 3]], f32), (2, 1), mode="reflect"), [[3, 2, 1, 2, 3, 2]])


def test_elu_near_zero():
    """elu needs expm1, in vector lanes and in the tail."""
    a = np.tile(np.array([-1e-10, -1e-5, -100, 1e30], f32), 17)
    close(sw.elu(T(a)), exact(lambda x: x if x > 0 else mp.expm1(x), a), 1e-6)


def test_mish_negative_range():
    """relative accuracy from -20 to -2."""
    a = np.linspace(-20, -2, 73).astype(f32)
    close(sw.mish(T(a)), exact(lambda x: x * mp.tanh(mp.log1p(mp.exp(x))), a), 2e-6)


def test_hardswish_float16():
    """x * 6 overflows float16, but the result is x."""
    same(sw.hardswish(T([12000, 65504], f16)), [12000, 65504], f16)


def test_hardswish_near_the_float32_maximum():
    """the same in float32."""
    close(sw.hardswish(T([3e38], f32)), [3e38], 1e-6)


@pytest.mark.parametrize(("dtype", "rtol"), [(f32, 1e-6), (f64, 1e-14)])
def test_erfinv_near_zero_and_one(dtype, rtol):
    """relative accuracy for tiny arguments."""
    a = np.array([1e-20, -3e-4, 1e-8, 0.9999, np.nextafter(dtype(1), dtype(0))], dtype)
    close(sw.erfinv(T(a)), exact(mp.erfinv, a), rtol)


def test_digamma_at_zero():
    """the pole at 0 has the sign of its side."""
    same(sw.digamma(T([0.0, -0.0, 1e-45], f32)), [-inf, inf, -inf])


def test_ndtri_lower_tail():
    """tiny probabilities are not lost in 1 - p."""
    a = np.array([1e-17, 1e-100, 1e-300])
    close(sw.ndtri(T(a)), exact(lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1), a, 360), 1e-14)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "rtol"), [(f32, 9, 10.5, 2e-6), (f64, 26, 27.5, 1e-13)]
)
def test_erfcx_where_erfc_underflows(dtype, low, high, rtol):
    """the band where erfc underflows before exp overflows."""
    a = np.linspace(low, high, 61).astype(dtype)
    close(sw.erfcx(T(a)), exact(lambda x: mp.exp(x * x) * mp.erfc(x), a), rtol)


def through(name, a):
    return sw.astype(sw.astype(T(a), getattr(sw, name)), sw.float64)


def grid(name):
    """Every finite value from 0 up, in the order of the codes."""
    bits, bias, count = {"float8_e4m3fn": (3, 7, 127), "float8_e5m2": (2, 15, 124)}[name]
    exponent, fraction = np.divmod(np.arange(count), 2**bits)
    return ((exponent > 0) + fraction / 2**bits) * 2.0 ** (np.maximum(exponent, 1) - bias)


def test_e4m3_just_above_the_maximum():
    """449 to 464 round to 448 in either overflow mode."""
    same(through("float8_e4m3fn", np.array([449, 464, -464], f32)), [448, 448, -448])


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_float8_from_float64_rounds_once(name):
    """a float64 just above a tie rounds up."""
    g = grid(name)
    same(through(name, np.nextafter((g[:-1] + g[1:]) / 2, inf)), g[1:])


@pytest.mark.parametrize("dtype", [f32, f64])
@pytest.mark.parametrize(
    ("function", "inside", "want"),
    [(sw.erfinv, [-1, 0, 1], [-inf, 0, inf]), (sw.ndtri, [-0.0, 0.5, 1], [-inf, 0, inf])],
)
def test_one_input_inside_the_domain_among_many_outside(function, inside, want, dtype):
    for value, result in zip(inside, want, strict=True):
        for place in range(70):
            x, expected = np.resize([2, -2, nan, inf], 200), np.full(200, nan)
            x[place], expected[place] = value, result
            same(function(T(x, dtype)), expected)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_square_does_not_depend_on_the_exponents_beside_it(dtype):
    random = np.random.default_rng(0)
    reach = np.finfo(dtype).maxexp * 0.6
    sizes = np.repeat(2 ** random.uniform(-reach, reach, (2, 500)), 8, axis=1)
    re, im = random.standard_normal(sizes.shape) * sizes
    z = np.concatenate([re + 1j * im, re + 1j * re * (1 + 1e-6), re + 0j, -1j * im]).astype(dtype)
    among_others = N(sw.pow(T(np.repeat(z, 2)), T(np.resize([2, 3], 2 * z.size), dtype)))[::2]
    assert N(sw.pow(T(z), 2)).tobytes() == among_others.tobytes()


def test_a_wrong_sorter_is_refused_in_the_name_of_the_search():
    with pytest.raises(IndexError, match=r"^searchsorted: index 5"):
        sw.searchsorted(sw.ones(3), sw.ones(2), sorter=T([0, 5, 1]))
