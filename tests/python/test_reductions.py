"""The ops that are not elementwise, against live PyTorch and NumPy."""

import random
import warnings

import numpy as np
import pytest
import stridewise as sw
import torch
from cases import REDUCTIONS, SORT_AND_SELECT
from peers import COMPLEXES, DTYPES, HALVES, INTEGRAL, outcome

WIDE_UNSIGNED = ["uint16", "uint32", "uint64"]


def sample(rng, dtype, op):
    """Small whole numbers, which every order of additions gets right, in a random layout."""
    shape = [
        rng.choice([1, 2, 3, 5, 19] if rng.random() < 0.95 else [0])
        for _ in range(rng.randint(0, 3))
    ]
    order = rng.sample(range(len(shape)), len(shape))
    limit = 1 if "prod" in op else 3
    x = torch.randint(0 if dtype[0] == "u" else -limit, limit + 1, shape).to(getattr(torch, dtype))
    if dtype not in INTEGRAL and x.numel() and rng.random() < 0.3:
        x.view(-1)[rng.randrange(x.numel())] = torch.nan
    return x.permute(order)


def arguments(rng, op, x):
    """What follows the input, in a form that PyTorch takes too."""
    rank = max(x.ndim, 1)
    dim = rng.randint(-rank, rank - 1) if rng.random() < 0.97 else rank
    dims = tuple(rng.sample(range(rank), rng.randint(1, rank)))
    flag, other_flag = rng.random() < 0.5, rng.random() < 0.5
    if op == "nonzero":
        return [], {"as_tuple": flag}
    if op == "masked_select":
        return [torch.rand(x.shape[rng.randint(0, 1) :]) < 0.5], {}
    if op.startswith("cum"):
        return [dim], {}
    if op.endswith("sort"):
        return [], {"dim": dim, "descending": flag, "stable": True}
    if op.startswith("unique"):
        # PyTorch's is not defined along a dimension of a tensor that is empty or has a NaN.
        along = rng.random() < 0.5 and x.numel() > 0 and not x.isnan().any()
        return [], {
            "return_inverse": flag,
            "return_counts": other_flag,
            "dim": dim if along else None,
        }
    if rng.random() < 0.3 and op != "logsumexp":
        return [], {}
    one = op in ("prod", "argmax", "argmin") or op.endswith("median") or rng.random() < 0.5
    keywords = {} if op == "count_nonzero" else {"keepdim": flag}
    if op in ("var", "std"):
        keywords["correction"] = rng.choice([0, 1, 2])
    return [dim if one else dims], keywords


def is_listed_difference(op, dtype, x, theirs):
    if op == "logsumexp" and dtype in COMPLEXES:
        return True
    if op.endswith("median") and dtype in INTEGRAL and x.numel() == 0:
        return True  # PyTorch makes up an integer.
    if dtype in COMPLEXES and x.numel() == 0 and isinstance(theirs, list):
        return op in [
            "amax",
            "amin",
            "argmax",
            "argmin",
            *SORT_AND_SELECT,
        ]  # PyTorch skips its check.
    lacks_kernel = "not implemented" in str(theirs) or "support" in str(theirs)
    return lacks_kernel and (
        dtype in WIDE_UNSIGNED or (op.startswith("nan") and dtype in COMPLEXES)
    )


def assert_same(op, ours, theirs, message):
    assert [(x.dtype, x.values.shape) for x in ours] == [
        (x.dtype, x.values.shape) for x in theirs
    ], message
    if op == "nanmedian" and len(ours) == 2:  # PyTorch's index of only NaNs is arbitrary.
        theirs[1].values = np.where(np.isnan(theirs[0].values), 0, theirs[1].values)
    for a, b in zip(ours, theirs, strict=True):
        if a.dtype in INTEGRAL:
            np.testing.assert_array_equal(a.values, b.values, err_msg=message)
        else:
            tolerance = 2**-6 if a.dtype in HALVES else 2**-20
            np.testing.assert_allclose(a.values, b.values, tolerance, tolerance, err_msg=message)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("op", REDUCTIONS + SORT_AND_SELECT)
def test_dtype_refusal_and_value_against_torch(op):
    rng = random.Random(op)
    torch.manual_seed(0)
    compared = 0
    for dtype in DTYPES * 30:
        x = sample(rng, dtype, op)
        positional, keywords = arguments(rng, op, x)
        ours, theirs = (
            outcome(lambda: getattr(module, op)(x, *positional, **keywords), refusals)  # noqa: B023
            for module, refusals in [(sw, sw.Error), (torch, (RuntimeError, IndexError, TypeError))]
        )
        message = f"{x!r}, {positional}, {keywords}: {ours}, but PyTorch: {theirs}"
        if isinstance(ours, list) and isinstance(theirs, list):
            assert_same(op, ours, theirs, message)
            compared += 1
        elif isinstance(ours, list) or isinstance(theirs, list):
            assert is_listed_difference(op, dtype, x, theirs), message
    assert compared > 90


NUMPY_FUNCTIONS = {
    "var": lambda x, axis: np.var(x, axis, ddof=1),
    "std": lambda x, axis: np.std(x, axis, ddof=1),
    "logsumexp": np.logaddexp.reduce,
    "sort": lambda x, axis: (np.sort(x, axis), np.argsort(x, axis, stable=True)),
    "argsort": lambda x, axis: np.argsort(x, axis, stable=True),
    "median": lambda x, axis: np.quantile(x, 0.5, axis, method="lower"),
    "nanmedian": lambda x, axis: np.nanquantile(x, 0.5, axis, method="lower"),
    "unique": lambda x, axis: np.unique(x, axis=axis),
}


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("op", [*REDUCTIONS, "sort", "argsort", "median", "nanmedian", "unique"])
def test_values_against_numpy(op):
    rng = np.random.default_rng(0)
    for shape in [(3001,), (700, 3), (5, 40, 33)]:
        for x in [rng.uniform(0.9, 1.1, shape), rng.integers(0, 3, shape).astype(np.float64)[::-1]]:
            for axis in range(x.ndim):
                with warnings.catch_warnings(action="ignore"):
                    theirs = (NUMPY_FUNCTIONS.get(op) or getattr(np, op))(x, axis)
                ours = getattr(sw, op)(x, dim=axis)
                ours = ours.values if op.endswith("median") else ours
                np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-12)


def test_selection_against_numpy():
    x = np.random.default_rng(0).integers(0, 3, (40, 7, 9))[::-1].T
    np.testing.assert_array_equal(sw.nonzero(x), np.argwhere(x))
    np.testing.assert_array_equal(sw.masked_select(x, x > 0), x[x > 0])


def test_an_empty_integer_median_is_refused_and_an_empty_list_reduces_nothing():
    with pytest.raises(sw.ShapeError, match="size zero"):
        sw.median(sw.empty(0, dtype=sw.int32))
    assert sw.ones(2).sum([]).tolist() == [1, 1]


def test_results_by_name_are_fixed_by_the_schema():
    x = sw.tensor([3, 1, 3])
    assert x.unique().tolist() == [1, 3]
    assert [y.tolist() for y in sw.call("_unique", x, return_counts=True)] == [[1, 3], [], [1, 2]]
    buffer = np.full(3, 9)
    assert sw.unique_into(x, values=buffer).count.item() == 2
    assert buffer.tolist() == [1, 3, 9]
    outs = sw.empty((), dtype=sw.int64), sw.empty((), dtype=sw.int64)
    assert x.median(0, out=outs).indices is outs[1]
    assert x.median(out=outs[0]).item() == 3


def test_inference():
    found = sw.infer("nonzero", sw.TensorSpec(sw.float32, (1, 6)))
    assert (repr(found), found.bounds, found.nbytes) == ("int64[<=6, 2]", (6, 2), 96)
    size = found.shape[0]
    assert size.bound == 6
    assert sw.infer("sum", sw.infer("div", found, 2), dim=1) == sw.TensorSpec("float32", [size])
    with pytest.raises(sw.ShapeError, match="depends on data"):
        sw.infer("add", found, sw.TensorSpec(sw.int64, (sw.UnknownSize(6), 2)))
    with pytest.raises(sw.InvalidArgumentError, match="data"):
        sw.neg(found)
    values, indices = sw.infer("median", sw.tensor(-6), dim=0, keepdim=True)
    assert values.shape == indices.shape == ()


@pytest.mark.parametrize("shape", [(701, 5, 16), (3, 130, 2, 70), (2, 41, 40, 5)])
@pytest.mark.parametrize("op", ["sum", "amax", "argmin", "var"])
def test_a_middle_dimension_with_few_elements_inside_it(shape, op):
    torch.manual_seed(0)
    # The crop keeps the outer dimensions from merging.
    x = torch.randn(*shape[:-3], shape[-3] + 1, *shape[-2:]).narrow(-3, 0, shape[-3])
    expected = getattr(torch, op)(x, -2)
    wide = torch.zeros(*expected.shape[:-1], shape[-1] + 1, dtype=expected.dtype)
    getattr(sw, op)(x, -2, out=wide[..., :-1])
    torch.testing.assert_close(wide[..., :-1], expected)
    assert not wide[..., -1].any()
