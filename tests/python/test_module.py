import ast
import copy
import operator
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import stridewise as sw
import torch
from peers import DTYPES


def test_options_go_by_name():
    x = sw.tensor([2.3], dtype=sw.float16)
    wide = sw.empty(1)
    assert sw.expm1(x, dtype=sw.float32).item() == pytest.approx(8.98198, abs=5e-6)
    assert sw.expm1(input=x, out=wide) is wide
    assert wide.item() == 8.984375
    assert sw.clamp(sw.arange(4), 1, max=2).tolist() == [1, 1, 2, 2]
    with pytest.raises(TypeError, match="dtype goes by name"):
        sw.expm1(x, sw.float32)
    with pytest.raises(TypeError, match="Check"):
        sw.expm1(x, out=wide, strategy="check")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: sw.exp(x, out=x), TypeError, "out is int64"),
        (lambda x: sw.add(x, [1, 2]), TypeError, "other is of type list"),
        (lambda x: sw.add(x, x, alhpa=2), TypeError, "nearest is alpha"),
        (lambda x: sw.add(x, x, alpha=sw.tensor([2])), TypeError, "alpha is Tensor"),
        (lambda x: sw.exp(x, dtype=5), TypeError, "dtype is of type int"),
        (lambda x: sw.frexp(x * 1.0, out=x), TypeError, "tuple of 2"),
        (lambda x: x + "1", TypeError, "unsupported operand"),
        (lambda x: x[[0.5]], TypeError, "index"),
        (lambda x: x + sw.ones(3), ValueError, r"\[3\]"),
        (lambda x: sw.exp(x, rules="jax"), ValueError, "jax"),
        (lambda x: sw.call("epxm1", x), ValueError, "expm1"),
        (lambda x: bool(x), ValueError, "one element"),
        (lambda x: sw.tensor([[1], [2, 3]]), ValueError, "ragged"),
        (lambda x: x + 2**64, OverflowError, "64 bits"),
        (lambda x: x // 0, ZeroDivisionError, "other"),
        (lambda x: x[2], IndexError, "2"),
        (lambda x: x[0, 0], IndexError, "too many"),
        (lambda x: sw.empty(2**57), MemoryError, "bytes"),
        (lambda x: sw.load_npy("absent.npy"), OSError, "absent.npy"),
    ],
)
def test_errors_are_those_that_python_users_expect(call, error, words):
    with pytest.raises(error, match=words):
        call(sw.arange(2))


def test_plain_numbers_give_bools_and_tensors_give_tensors():
    assert sw.isfinite(1e300) is True
    assert sw.isnan(np.float32(1)) is False
    assert sw.isinf(complex(0, np.inf)) is True
    assert sw.isfinite(np.array(1.0)).shape == ()


def test_numpy_scalars_are_numbers_except_under_numpy_rules():
    x = np.ones(1, np.float16)
    for scalar in [np.float32(2), np.float64(2), np.int64(2), np.uint8(2)]:
        assert sw.mul(x, scalar).dtype == sw.float16
        assert (scalar * sw.from_dlpack(x)).dtype == sw.float16
        assert sw.mul(x, scalar, rules="numpy").numpy().dtype == (x * scalar).dtype
    assert sw.add(x, np.True_, alpha=np.int8(3)).item() == 4


def test_dtypes_come_in_every_spelling():
    for spelling in [sw.int16, "int16", np.int16, np.dtype("int16"), torch.int16]:
        assert sw.astype(sw.ones(1), spelling).dtype is sw.int16
    assert sw.result_type(sw.uint8, np.ones(1, np.int8), 2) is sw.int16
    assert sw.result_type(sw.int32, sw.float32, rules="numpy") is sw.float64
    assert sw.can_cast(sw.int64, sw.uint8)
    assert not sw.can_cast(sw.int64, sw.uint8, "safe")


@pytest.mark.parametrize(
    "name",
    "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge".split(),
)
def test_operators_agree_with_torch(name):
    function = getattr(operator, name)
    theirs = torch.tensor([1, 2, 4])
    ours = sw.tensor([1, 2, 4])
    assert function(ours, 2).tolist() == function(theirs, 2).tolist()
    assert function(8, ours).tolist() == function(8, theirs).tolist()
    assert function(theirs.numpy(), ours).tolist() == function(theirs, theirs).tolist()


def test_in_place_forms_and_methods():
    x = same = sw.tensor([1.0, -4.0])
    x *= 2
    assert x is same
    assert x.abs_().add_(1, alpha=2).tolist() == [4, 10]
    assert (-x).clip(min=-5).tolist() == [-4, -5]
    assert (~sw.tensor([True])).tolist() == [False]
    assert sw.tensor(1 + 2j).imag.item() == 2
    assert x.frexp().exponent.tolist() == [3, 4]
    mantissa, exponent = sw.frexp(x, out=(x, None))
    assert mantissa is x
    assert exponent.dtype == sw.int32


@pytest.mark.parametrize(
    "index",
    [
        1,
        -1,
        None,
        ...,
        (),
        np.s_[::-1],
        np.s_[1, ..., 1::2],
        np.s_[:, None, np.int64(2), 9:-9:-2],
        np.s_[5:],
    ],
)
def test_indexing_gives_the_views_that_numpy_does(index):
    theirs = np.arange(24).reshape(2, 3, 4)
    ours = sw.tensor(theirs)
    np.testing.assert_array_equal(np.asarray(ours[index]), theirs[index], strict=True)
    ours[index] = -1
    theirs[index] = -1
    assert ours.tolist() == theirs.tolist()


def test_conversions():
    x = sw.tensor([[1, 2], [3, 2**64 - 1]])
    assert (x.shape, x.dtype, x.T.stride(), len(x)) == ((2, 2), sw.uint64, (1, 2), 2)
    assert [row.tolist() for row in x] == [[1, 2], [3, 2**64 - 1]]
    assert (int(x[1, 1]), float(x[0, 1]), "abc"[x[0, 0]]) == (2**64 - 1, 2.0, "b")
    assert repr(sw.tensor([True, False])) == "tensor([True, False], dtype=bool)"
    assert np.asarray(x).ctypes.data == x.data_ptr()
    assert np.array(x).ctypes.data != x.data_ptr()
    assert np.asarray(x, dtype=np.float32).dtype == np.float32
    assert sw.reshape(np.arange(4), (2, -1)).flip(0).tolist() == [[2, 3], [0, 1]]
    assert sw.arange(1, 2, 0.5).tolist() == [1, 1.5]
    assert sw.tensor([[], []]).shape == (2, 0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_pickles_keep_everything_but_the_strides(dtype):
    x = sw.astype(sw.arange(6).reshape(2, 3), dtype)
    for original in [x.T[::-1], x[0, 1], x[:0]]:
        for back in [pickle.loads(pickle.dumps(original)), copy.deepcopy(original)]:
            assert (back.dtype, back.shape, back.tolist()) == (
                x.dtype,
                original.shape,
                original.tolist(),
            )
    assert pickle.loads(pickle.dumps((x.dtype, sw.add))) == (x.dtype, sw.add)


def test_a_pickle_of_format_1_still_opens():
    stored = (
        b"\x80\x03cstridewise._pickling\n_rebuild_tensor\n"
        b"(K\x01X\x05\x00\x00\x00int16K\x02\x85C\x04\x01\x00\xfe\xfftR."
    )
    assert repr(pickle.loads(stored)) == "tensor([1, -2], dtype=int16)"
    with pytest.raises(ValueError, match="format 9"):
        pickle.loads(stored.replace(b"(K\x01", b"(K\x09"))
    with pytest.raises(ValueError, match="4 bytes"):
        pickle.loads(stored.replace(b"K\x02", b"K\x03"))


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "bfloat16"])
def test_npy_files_go_both_ways(dtype, tmp_path):
    path = tmp_path / "x.npy"
    values = (np.arange(6).reshape(2, 3) % 5).astype(dtype)
    swapped = values.astype(values.dtype.newbyteorder())
    for array in [values, values.T, swapped, values[0, 1, ...], values[:0]]:
        for version in [(1, 0), (2, 0), (3, 0)]:
            with path.open("wb") as file:
                np.lib.format.write_array(file, array, version)
            sw.save_npy(path, sw.load_npy(path))
            np.testing.assert_array_equal(np.load(path), array.astype(dtype), strict=True)


def test_a_large_call_lets_other_threads_run():
    """With no switching by time, the other thread runs only if the call releases the GIL."""
    column, row = sw.ones(1000, 1), sw.ones(1000)
    started, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: started.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        started.set()
        assert any(sw.add(column, row) is not None and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_the_stubs_have_every_public_name():
    def names(body):
        return {
            getattr(node, "name", None) or ast.unparse(node).partition(" ")[0].rstrip(":")
            for node in body
        }

    def public(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    stubs = ast.parse(Path(sw.__file__).with_name("_core.pyi").read_text()).body
    tensor = next(node for node in stubs if getattr(node, "name", "") == "Tensor")
    assert public(sw._core) - names(stubs) == set()
    assert public(sw.Tensor) - names(tensor.body) == set()


def test_a_tensor_past_the_limit_is_refused_with_its_own_dtype():
    for make in (sw.empty, sw.zeros, lambda size, dtype: sw.full([size], 1, dtype=dtype)):
        with pytest.raises(sw.Error, match=r"int8\[\d+\] exceeds"):
            make(2**60, dtype=sw.int8)


def test_check_lets_fill_take_what_needs_no_cast():
    x = sw.zeros(2)
    assert sw.fill(x, 3, strategy="check").tolist() == [3, 3]
    assert sw.fill(x, sw.tensor(1.0), strategy="check").tolist() == [1, 1]
    with pytest.raises(sw.Error, match="value is int64, but the Check strategy needs float32"):
        sw.fill(x, sw.tensor(1), strategy="check")
