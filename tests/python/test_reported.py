"""Inputs that went wrong in other libraries, at other lengths and layouts too."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import stridewise as sw
from cases import NOT_ELEMENTWISE

LINES = (Path(__file__).parents[1] / "data" / "reported.jsonl").read_text().splitlines()


def number(value):
    if isinstance(value, list):
        return complex(*map(float, value))
    return float(value) if isinstance(value, str) else value


def load(spec):
    if not isinstance(spec, dict):
        return spec
    if "scalar" in spec:
        return number(spec["scalar"])
    values = [number(value) for value in spec["data"]] * spec.get("repeat", 1)
    return sw.tensor(values, dtype=spec["dtype"]).reshape(spec["shape"])


def spaced(x):
    return sw.copy(x, out=sw.empty(*x.shape, 3, dtype=x.dtype)[..., 1])


LAYOUTS = {
    "as reported": lambda x: x,
    "first alone": lambda x: x[:1],
    "last alone": lambda x: x[-1:],
    "reversed": lambda x: x[::-1],
    "spaced": spaced,
    "long and transposed": lambda x: x.expand(70000 // len(x), -1).contiguous().T,
}
SAME_VALUES = {
    "as reported": lambda x: x,
    "spaced": spaced,
    "stored backwards": lambda x: x.flip(0)[::-1],
    "column-major": lambda x: x.T.contiguous().T,
}


def parts(tensor):
    values = (
        sw.astype(tensor, sw.float32).numpy() if tensor.dtype == sw.bfloat16 else tensor.numpy()
    )
    return [values.real, values.imag] if tensor.dtype.is_complex else [values]


def check(actual, expected, ulps, name):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
    for got, wanted in zip(parts(actual), parts(expected), strict=True):
        if ulps:
            np.testing.assert_array_max_ulp(got, wanted, ulps)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=name)
        if ulps is None and got.dtype.kind == "f":
            assert (np.signbit(got) == np.signbit(wanted))[wanted == 0].all(), name


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_reported_case(case):
    function = getattr(sw, case["op"])
    for name, layout in (SAME_VALUES if case["op"] in NOT_ELEMENTWISE else LAYOUTS).items():

        def laid_out(spec, layout=layout):
            value = load(spec)
            return layout(value) if isinstance(value, sw.Tensor) and value.ndim else value

        arguments = [laid_out(spec) for spec in case["args"]]
        keywords = {key: laid_out(spec) for key, spec in case["kwargs"].items()}
        expected = case["expect"] if isinstance(case["expect"], list) else [case["expect"]]
        if "error" in expected[0]:
            words = re.findall(r"\w*\d+|size zero", expected[0]["error"])
            with pytest.raises(sw.Error, match=".*".join(words)):
                function(*arguments, **keywords)
            continue
        results = function(*arguments, **keywords)
        results = results if isinstance(results, tuple) else [results]
        for actual, spec in zip(results, expected, strict=True):
            check(actual, laid_out(spec), spec.get("ulp"), name)
