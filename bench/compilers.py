"""Runs a formula in Stridewise and in each peer. All compute in float32 and allocate the result."""

import ctypes
import types
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import stridewise as sw
import torch
from formulas import Formula
from inductor import checked_instruction_set
from peer_cases import Call
from torch.nn import functional


def xla_reduction(function: Formula) -> Formula:
    return lambda x, dim, keepdim=False: function(x, dim, keepdims=keepdim)


XLA_MODULE = types.SimpleNamespace(
    **vars(jnp)
    | {name: xla_reduction(getattr(jnp, name)) for name in ("sum", "mean", "amax", "amin")}
    | {name: getattr(jax.nn, name) for name in ("relu", "sigmoid")}
    | {"transpose": jnp.swapaxes},
    rsqrt=jax.lax.rsqrt,
    clamp=jnp.clip,
    lerp=lambda start, end, weight: start + weight * (end - start),
    addcmul=lambda x, a, b, value: x + value * a * b,
    addcdiv=lambda x, a, b, value: x + value * a / b,
)


def versions() -> str:
    return (
        f"Inductor with {checked_instruction_set()}, JAX {jax.__version__}, "
        f"ONNX Runtime {onnxruntime.__version__}"
    )


def in_float32(formula: Formula, module: Any, dtype: Any) -> Callable[..., Any]:
    if dtype is module.float32:
        return lambda *inputs: formula(module, *inputs)
    return lambda *inputs: formula(module, *(x.float() for x in inputs)).to(dtype)


def with_stridewise(formula: Formula, inputs: list[torch.Tensor]) -> Call:
    ours = [sw.from_dlpack(x) for x in inputs]
    return partial(sw.fuse(in_float32(formula, sw, ours[0].dtype)), *ours)


def with_inductor(formula: Formula, inputs: list[torch.Tensor]) -> Call:
    # Dynamo would stop compiling a function that it has seen with many shapes.
    torch.compiler.reset()
    function = in_float32(formula, torch, inputs[0].dtype)
    return partial(torch.compile(function, dynamic=False, fullgraph=True), *inputs)


TORCH_KERNELS: dict[str, Formula] = {
    "softmax": lambda x: torch.softmax(x, -1),
    "layer_norm": lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    "rms_norm": lambda x, weight: functional.rms_norm(x, weight.shape, weight, 1e-5),
    "cosine_similarity": lambda x, y: functional.cosine_similarity(x, y, -1),
    "cross_entropy": lambda x, y: functional.cross_entropy(x, y, reduction="none"),
}


def with_torch(formula: Formula, inputs: list[torch.Tensor]) -> Call:
    return partial(TORCH_KERNELS.get(formula.__name__) or partial(formula, torch), *inputs)


def with_xla(formula: Formula, inputs: list[torch.Tensor]) -> Call:
    def function(*arrays: Any) -> Any:
        if arrays[0].dtype == jnp.float32:
            return formula(XLA_MODULE, *arrays)
        return formula(XLA_MODULE, *(x.astype(jnp.float32) for x in arrays)).astype(arrays[0].dtype)

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    compiled, arrays = jax.jit(function), [jnp.from_dlpack(x) for x in inputs]
    # `jax.block_until_ready` takes any results, but costs more than the method.
    if isinstance(compiled(*arrays), tuple):
        return lambda: jax.block_until_ready(compiled(*arrays))
    return lambda: compiled(*arrays).block_until_ready()


class OnnxValue:
    """A value of an ONNX graph. Each operation on it adds a node."""

    def __init__(self, nodes: list[Any], name: str) -> None:
        self.nodes, self.name = nodes, name

    def node(self, op: str, *inputs: Any, **attributes: Any) -> "OnnxValue":
        names = [(x if isinstance(x, OnnxValue) else self.constant(x)).name for x in inputs]
        name = f"v{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, names, [name], **attributes))
        return OnnxValue(self.nodes, name)

    def constant(self, value: Any) -> "OnnxValue":
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        return self.node("Constant", value=onnx.numpy_helper.from_array(array))

    def __neg__(self) -> "OnnxValue":
        return self.node("Neg", self)


for _method, _op in {"add": "Add", "sub": "Sub", "mul": "Mul", "truediv": "Div"}.items():
    setattr(OnnxValue, f"__{_method}__", lambda a, b, op=_op: a.node(op, a, b))
    setattr(OnnxValue, f"__r{_method}__", lambda a, b, op=_op: a.node(op, b, a))

ONNX_MODULE = types.SimpleNamespace(
    **{op.lower(): lambda x, op=op: x.node(op, x) for op in ("Exp", "Log", "Sqrt", "Tanh")},
    **{
        name: lambda x, dim, keepdim=False, op=op: x.node(op, x, [dim], keepdims=int(keepdim))
        for name, op in {"sum": "ReduceSum", "mean": "ReduceMean", "amax": "ReduceMax"}.items()
    },
)
ONNX_KERNELS: dict[str, Formula] = {
    "softmax": lambda x: x.node("Softmax", x),
    "layer_norm": lambda x, *rest: x.node("LayerNormalization", x, *rest),
    "rms_norm": lambda x, weight: x.node("RMSNormalization", x, weight),
    "cross_entropy": lambda x, y: -ONNX_MODULE.sum(y * x.node("LogSoftmax", x), -1),
}


def with_onnx_runtime(formula: Formula, inputs: list[torch.Tensor]) -> Call:
    is_half = inputs[0].dtype is torch.bfloat16
    element = onnx.TensorProto.BFLOAT16 if is_half else onnx.TensorProto.FLOAT
    nodes: list[Any] = []
    values = [OnnxValue(nodes, f"input{i}") for i in range(len(inputs))]
    floats = [x.node("Cast", x, to=onnx.TensorProto.FLOAT) if is_half else x for x in values]
    result = (ONNX_KERNELS.get(formula.__name__) or partial(formula, ONNX_MODULE))(*floats)
    result = result.node("Cast", result, to=element) if is_half else result
    describe = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        nodes,
        "formula",
        [describe(x.name, element, each.shape) for x, each in zip(values, inputs, strict=True)],
        [describe(result.name, element, None)],
    )
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", 23)], ir_version=11
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = sw.get_num_threads()
    runner = onnxruntime.InferenceSession(model.SerializeToString(), options)
    arrays = [(x.view(torch.int16) if is_half else x).numpy() for x in inputs]
    feeds = {value.name: array for value, array in zip(values, arrays, strict=True)}
    if not is_half:
        return lambda: runner.run(None, feeds)[0]
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type
    wrapped = {name: wrap(array, element) for name, array in feeds.items()}
    return lambda: runner.run_with_ort_values(None, wrapped)[0]


def as_float32(result: Any) -> Any:
    """Any library's result as a NumPy array."""
    if isinstance(result, onnxruntime.OrtValue):
        data = (ctypes.c_uint16 * int(np.prod(result.shape()))).from_address(result.data_ptr())
        return (np.array(data, np.uint32) << 16).view(np.float32).reshape(result.shape())
    return sw.astype(result, sw.float32).numpy()


RUNNERS = {
    "stridewise": with_stridewise,
    "inductor": with_inductor,
    "xla": with_xla,
    "onnxruntime": with_onnx_runtime,
    "torch": with_torch,
}
