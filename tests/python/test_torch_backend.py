"""`torch.compile(backend="stridewise")`, beside eager PyTorch."""

import copy
import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch.utils._pytree import tree_leaves
from torch.utils.checkpoint import checkpoint


@pytest.fixture(autouse=True)
def _fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)


class Compiled:
    """A compiled function, with what the backend has reported of it."""

    def __init__(self, function, **settings):
        self.reports = []
        options = {"report": self.reports.append}
        self._call = torch.compile(function, backend="stridewise", options=options, **settings)

    def __call__(self, *args, **kwargs):
        return self._call(*args, **kwargs)

    @property
    def fused(self):
        return [ops for report in self.reports for ops in report.fused]

    @property
    def left(self):
        return {name for report in self.reports for name, _ in report.left}


def assert_same(found, expected, **tolerance):
    torch.testing.assert_close(found, expected, check_stride=True, equal_nan=True, **tolerance)


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT = {"vocab_size": 50, "bos_token_id": 0, "eos_token_id": 1, **SMALL}
MODELS = {
    "llama": lambda **more: transformers.LlamaForCausalLM(
        transformers.LlamaConfig(intermediate_size=48, num_key_value_heads=2, **TEXT, **more)
    ),
    "gpt2": lambda **more: transformers.GPT2LMHeadModel(transformers.GPT2Config(**TEXT, **more)),
    "vit": lambda **more: transformers.ViTForImageClassification(
        transformers.ViTConfig(intermediate_size=48, image_size=16, patch_size=4, **SMALL, **more)
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_infers(name):
    model = MODELS[name](attn_implementation="eager").eval()
    batch = torch.randn(2, 3, 16, 16) if name == "vit" else torch.randint(50, (2, 9))
    compiled = Compiled(model, fullgraph=True)
    with torch.no_grad():
        assert_same(compiled(batch).logits, model(batch).logits)
    assert compiled.left <= {"mm", "addmm", "bmm", "convolution"}
    assert any("_softmax" in ops for ops in compiled.fused)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_trains(name):
    """With GPT-2's dropout too, which draws the same numbers."""
    model = MODELS[name]()
    twin = copy.deepcopy(model)
    batch = torch.randn(2, 3, 16, 16) if name == "vit" else torch.randint(50, (2, 9))
    labels = torch.tensor([0, 1]) if name == "vit" else batch
    compiled = Compiled(twin)
    for step in range(2):
        losses = []
        for run, weights in [(model, model), (compiled, twin)]:
            torch.manual_seed(step)
            weights.zero_grad()
            losses.append(run(batch, labels=labels).loss)
            losses[-1].backward()
            torch.optim.SGD(weights.parameters(), lr=0.1).step()
        assert_same(losses[1], losses[0])
        assert_same(*([each.grad for each in m.parameters()] for m in (twin, model)))
    assert {"forward", "backward"} <= {report.kind for report in compiled.reports if report.fused}


def test_a_decoder_with_a_cache_takes_any_length():
    model = MODELS["llama"]().eval()
    prompt = torch.randint(2, 50, (2, 5))
    options = {"max_new_tokens": 6, "min_new_tokens": 6, "do_sample": False, "pad_token_id": 0}
    options |= {"output_logits": True, "return_dict_in_generate": True}
    expected = model.generate(prompt, **options).logits
    compiled = Compiled(model.forward)
    model.forward = compiled._call
    assert_same(model.generate(prompt, **options).logits, expected)
    assert len(compiled.reports) <= 3


def test_no_compiler_is_needed(tmp_path):
    program = """if True:
        import torch
        x = torch.randn(3, 5, requires_grad=True)
        f = lambda x: (x.sin() * x).softmax(-1).square().sum()
        found = torch.autograd.grad(torch.compile(f, backend="stridewise")(x), x)
        torch.testing.assert_close(found, torch.autograd.grad(f(x), x))"""
    environment = {name: os.environ[name] for name in os.environ if name not in ("CC", "CXX")}
    subprocess.run(
        [sys.executable, "-c", program], env=environment | {"PATH": str(tmp_path)}, check=True
    )


LABELS = torch.tensor([1, -100, 4, 0, 5, 5])
# Each takes x of shape [6, 6] and y of shape [6]. We run all of their ops, in both passes.
FUNCTIONS = {
    "arithmetic": lambda x, y: (
        (x * y - 2).abs().pow(1.5) / (1 + y.exp()) + torch.sub(x, y, alpha=3)
    ),
    "activations": lambda x, y: F.silu(x) + F.gelu(y) * F.gelu(x, approximate="tanh") + x.relu(),
    "more activations": lambda x, y: x.tanh() * y.sigmoid() + F.elu(x) + F.mish(x) + F.softplus(x),
    "softmax": lambda x, y: (x + y).softmax(0) * x.log_softmax(-1),
    "layer_norm": lambda x, y: F.layer_norm(x, (6,), y, y * 2) + F.layer_norm(x, (6, 6)),
    "layer_norm of a vector": lambda x, y: F.layer_norm(x.sum(0), (6,), y, y),
    "rms_norm": lambda x, y: F.rms_norm(x, (6,), y),
    "reductions": lambda x, y: x.sum([]) + x.mean(0) * y + x.logsumexp(1) + x.var(0) + x.amax(1),
    "cross_entropy": lambda x, y: F.cross_entropy(x * y, LABELS),
    "weighted": lambda x, y: F.cross_entropy(x * y, LABELS, y.detach().abs(), reduction="sum"),
    "unreduced": lambda x, y: F.cross_entropy(x + y, LABELS, reduction="none", label_smoothing=0.1),
    "losses": lambda x, y: F.mse_loss(x, y.expand(6, 6)) + F.huber_loss(x.sum(1), y),
    "logits": lambda x, y: F.binary_cross_entropy_with_logits(x.mean(0), y.sigmoid()),
    "views": lambda x, y: (x.t() * y).reshape(4, 9).unsqueeze(1).exp().squeeze().permute(1, 0) + 1,
    "slices": lambda x, y: torch.cat([-x[:, 3:], x[:, :3]], -1) * y + x[2] + x[1::2].sum(0),
    "parts": lambda x, y: torch.stack(
        [a * b for a, b in zip(x.split(2), y.unbind(), strict=False)]
    ),
    "choices": lambda x, y: torch.where(x > y, x, 0.5).masked_fill(y < 0, 2).clamp(max=1) + y,
    "casts": lambda x, y: (x.double() * y).to(x.dtype) + (x > 0).to(x.dtype) + torch.ones_like(x),
}


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients(name, dtype):
    inputs = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in [(6, 6), (6,)]]
    compiled = Compiled(FUNCTIONS[name], fullgraph=True)
    found, expected = compiled(*inputs), FUNCTIONS[name](*inputs)
    # PyTorch's own kernels round to bfloat16 in more places than ours.
    tolerance = {"rtol": 0.05, "atol": 0.1} if dtype is torch.bfloat16 else {}
    assert_same(found, expected, **tolerance)
    upstream = torch.randn_like(expected)
    gradients = [torch.autograd.grad(each, inputs, upstream) for each in (found, expected)]
    assert_same(*gradients, **tolerance)
    assert compiled.left <= {"slice_backward", "select_backward", "new_zeros", "scatter"}


def with_its_logarithms(x, labels):
    logs = x.log_softmax(1)
    return F.nll_loss(logs, labels), logs


def with_another_reader(x, labels):
    logs = x.log_softmax(1)
    return F.nll_loss(logs, labels) + (logs * logs).mean()


def with_a_term_beside_it(x, labels):
    logs = x.log_softmax(1)
    return F.nll_loss(logs, labels) + (logs * labels[:, None]).sum()


LOSSES = {
    "plain": F.cross_entropy,
    "smoothed": lambda x, labels: F.cross_entropy(x, labels, label_smoothing=0.2),
    "weighted": lambda x, labels: F.cross_entropy(
        x, labels, x[0].detach().abs(), reduction="none", label_smoothing=0.1
    ),
    "all ignored": lambda x, labels: F.cross_entropy(x, labels * 0, ignore_index=0),
    "transposed": lambda x, labels: F.cross_entropy(x.t().contiguous().t(), labels),
    "masked": lambda x, labels: F.cross_entropy(F.pad(x, (0, 2), value=-torch.inf), labels),
    "checkpointed": lambda x, labels: checkpoint(F.cross_entropy, x, labels, use_reentrant=False),
    "along columns": lambda x, labels: F.nll_loss(x.log_softmax(0), labels),
    "two targets": lambda x, labels: (
        F.cross_entropy(x, labels) + F.cross_entropy(x, labels.flip(0))
    ),
    "with its logarithms": with_its_logarithms,
    "with another reader": with_another_reader,
    "with a term beside it": with_a_term_beside_it,
}


@pytest.mark.parametrize("name", LOSSES)
def test_the_gradient_of_cross_entropy(name):
    compiled = Compiled(LOSSES[name], fullgraph=True, dynamic=True)
    for rows, classes in [(5, 7), (9, 40)]:
        x = torch.randn(rows, classes, dtype=torch.float64, requires_grad=True)
        labels = torch.randint(classes, (rows,)).index_fill(0, torch.tensor(1), -100)
        found, expected = (tree_leaves(call(x, labels)) for call in (compiled, LOSSES[name]))
        assert_same(found, expected)
        upstream = list(map(torch.randn_like, expected))
        # The second time shows that the first has left the saved values as they were.
        for _ in range(2):
            assert_same(*(torch.autograd.grad(y, x, upstream, True) for y in (found, expected)))


@pytest.mark.parametrize("shape", [(3, 0), (0, 3), (3, 1)])
def test_the_gradient_of_cross_entropy_with_nothing_to_count(shape):
    x, labels = torch.ones(shape, requires_grad=True), torch.full(shape[:1], -100)
    (found,) = torch.autograd.grad(Compiled(F.cross_entropy)(x, labels), x)
    assert_same(found, torch.zeros(shape))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_confident_prediction_in_halves_keeps_its_gradient(dtype):
    x = torch.tensor([[9.0, 0], [0, 8]], dtype=dtype, requires_grad=True)
    labels = torch.tensor([0, 1])
    (found,) = torch.autograd.grad(Compiled(F.cross_entropy)(x, labels, reduction="sum"), x)
    assert_same(found, (x.double().softmax(1) - torch.eye(2)).to(dtype), rtol=0.03, atol=0)


def test_a_scatter_leaves_a_value_that_is_read_again():
    def function(x, index):
        dead, live, returned = x + 1, x + 2, x + 3
        scattered = [each.scatter(0, index, x) for each in (dead, live, returned)]
        return *scattered, live @ x, returned

    arguments = torch.arange(4.0), torch.tensor([3, 0])
    assert_same(Compiled(function)(*arguments), function(*arguments))


@pytest.mark.parametrize("name", ["arithmetic", "softmax", "reductions", "choices"])
def test_one_graph_serves_every_size(name):
    def function(x, y):
        return FUNCTIONS[name](x, y) / x.shape[0]

    compiled = Compiled(function, dynamic=True)
    for size in (6, 3, 40):
        x, y = torch.randn(size, size), torch.randn(size)
        assert_same(compiled(x, y), function(x, y))
    assert (len(compiled.reports), compiled.left) == (1, set())


def test_symbolic_sizes_in_views_and_results():
    def function(x):
        batch, length, width = x.shape
        joined = torch.cat([x, x[:, 1:] * 2], 1).transpose(0, 1).cos()
        return joined, x.exp().view(batch * length, width).sum(0), x[:, : length // 2] + 1

    compiled = Compiled(function, dynamic=True)
    for shape in [(3, 8, 5), (4, 11, 7), (2, 6, 9)]:
        x = torch.randn(shape, requires_grad=True)
        found, expected = compiled(x), function(x)
        assert_same(found, expected)
        assert_same(*(torch.autograd.grad(sum(map(torch.sum, y)), x) for y in (found, expected)))
    assert len(compiled.reports) == 2


def test_sizes_that_depend_on_data():
    def function(x):
        return x[x.exp() > 1].sin() * x.sum()

    x = torch.randn(20)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = Compiled(function, fullgraph=True)
        assert_same(compiled(x), function(x))
    assert "sin" in compiled.left


LAYOUTS = {
    "channels_last": lambda: torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last),
    "permuted": lambda: torch.randn(2, 3, 1, 5).permute(3, 1, 2, 0),
    "stepped": lambda: torch.randn(4, 6, 4, 5)[1:, ::2, 1:],
    "expanded": lambda: torch.randn(1, 3, 1, 5).expand(2, 3, 4, 5),
    "empty": lambda: torch.randn(2, 0, 4, 5),
    "integers": lambda: torch.randint(9, (2, 3, 4, 5), dtype=torch.int16),
    "complex": lambda: torch.randn(2, 3, 4, 5, dtype=torch.complex64),
    "conjugated": lambda: torch.randn(2, 3, 4, 5, dtype=torch.complex64).conj(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_have_pytorchs_dtypes_and_strides(layout):
    def function(x):
        y = x * 2 + 1
        return y, y.sum(1), x / 3, y.contiguous(), y.transpose(1, 2)[1:], x.clone(), x.conj() * x

    x = LAYOUTS[layout]()
    compiled = Compiled(function)
    assert_same(compiled(x), function(x))
    assert compiled.fused or layout == "conjugated"


def test_results_are_ordinary_tensors_that_alias_as_in_eager():
    def function(x):
        y = x + 1
        return y, y[1:], x.view(-1), y.clone(), torch.ones(3) * 2

    x = torch.zeros(3)
    compiled = Compiled(function)
    y, part, view, clone, constant = compiled(x)
    part += 1
    view += 5
    constant += 1
    assert (y.tolist(), clone.tolist(), x.tolist()) == ([1, 2, 2], [1, 1, 1], [5, 5, 5])
    assert clone.resize_(100).shape == (100,)
    assert compiled(x)[4].tolist() == [2, 2, 2]


def update(x, y):
    x.mul_(2).add_(y)
    return x.sum()


def swap(x, y):
    old = x.clone()
    x.copy_(y + 1)
    y.copy_(old * 2)


def old_value_is_used_later(x, y):
    old = x.clone()
    x += 1
    return (x @ y) * old


def old_view_is_multiplied_later(x, y):
    new = x.exp()
    product = (new @ y) @ x.t()
    x.copy_(new)
    return product


def transposes_itself(x, y):
    x.copy_(x.t() + y)


def returns_the_new_value(x, y):
    new = x + y
    x.copy_(new)
    return new


def writes_views(x, y):
    x[1:3] = y[:2].exp()
    y[:, 0] *= 2
    return x + y


def shifts_itself(x, y):
    x[1:] = x[:-1].clone()


def scatters(x, y):
    x.index_copy_(0, torch.tensor([2, 0]), y[:2] * 2)
    y[torch.tensor([1])] = 7.0
    return x.sum(0)


@pytest.mark.parametrize(
    "function",
    [update, swap, old_value_is_used_later, old_view_is_multiplied_later, transposes_itself,
     returns_the_new_value, writes_views, shifts_itself, scatters],
)  # fmt: skip
@pytest.mark.parametrize("is_aliased", [False, True])
def test_writes_into_inputs(function, is_aliased):
    outcomes = []
    for run in (function, Compiled(function, fullgraph=True)):
        memory = torch.arange(32.0).reshape(8, 4) / 32
        x, y = (memory[:4], memory[2:6]) if is_aliased and function is swap else memory.split(4)
        x, y = (x, y) if is_aliased else (x.clone(), y.clone())
        result = run(x, y)
        x += 100  # This would reach a result that wrongly shares its memory.
        outcomes.append([x, y, memory, torch.zeros(1) if result is None else result])
    assert_same(*outcomes)


def test_a_write_into_an_input_makes_no_copy():
    def step(cache, position, new, weight):
        cache.index_copy_(0, position, new.sin())
        weight -= 0.1 * new[0]

    arguments = torch.zeros(100, 4), torch.tensor([3]), torch.ones(1, 4), torch.ones(4)
    compiled = Compiled(step)
    compiled(*arguments)
    with torch.profiler.profile() as profile:
        compiled(*arguments)
    assert "aten::index_copy_" in {event.name for event in profile.events()}
    assert not {"aten::index_copy", "aten::clone"} & {event.name for event in profile.events()}
    assert "copy_" not in compiled.left


@pytest.mark.parametrize(
    "rest",
    [lambda y: (y.conj() * 1j).real, lambda y: torch._neg_view(y).real, lambda y: y.real.sgn()],
)
def test_gradients_that_are_only_marked(rest):
    """These give a lazily conjugated gradient, a negated one, and zeros without memory."""

    def function(z):
        return z * 2, z.real * 3

    z = torch.randn(3, dtype=torch.complex64, requires_grad=True)
    gradients = [
        torch.autograd.grad(sum(rest(y).sum() for y in run(z)), z)
        for run in (Compiled(function), function)
    ]
    assert_same(*gradients)


def test_autograd_hears_of_a_write():
    x = torch.ones(3)
    y = (x * torch.ones(3, requires_grad=True)).sum()
    Compiled(update)(x, torch.ones(3))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


def test_an_optimizers_step():
    models = [nn.Sequential(*(nn.Linear(4, 4) for _ in range(3)))]
    models.append(copy.deepcopy(models[0]))
    eager, other = (torch.optim.AdamW(model.parameters(), lr=0.1) for model in models)
    compiled = Compiled(other.step)
    for _ in range(3):
        for a, b in zip(*(model.parameters() for model in models), strict=True):
            a.grad = b.grad = torch.randn_like(a)
        eager.step()
        compiled()
    assert_same(*(list(model.parameters()) for model in models))
    assert compiled.left == set()


def test_a_convolutional_network_with_its_running_statistics():
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Hardswish(), nn.GroupNorm(2, 4), nn.MaxPool2d(2)
    ).double()
    twin, x = copy.deepcopy(model), torch.randn(2, 3, 8, 8, dtype=torch.float64)
    compiled = Compiled(twin)
    for is_training in (True, False):
        outputs = [
            each.train(is_training) and run(x) for each, run in [(model, model), (twin, compiled)]
        ]
        assert_same(*outputs)
        for output in outputs:
            output.square().sum().backward()
        assert_same(*([each.grad for each in m.parameters()] for m in (twin, model)))
        assert_same(twin.state_dict(), model.state_dict())


def test_more_than_one_fused_function_can_take():
    def function(xs):
        total, partial_sums = 0, []
        for x in xs:
            total = (total + x).tanh() * 2 - x
            partial_sums.append(total)
        return partial_sums

    xs = list(torch.randn(70, 3, dtype=torch.float64))
    compiled = Compiled(function)
    assert_same(compiled([x.clone() for x in xs]), function(xs))
    assert (len(compiled.fused), compiled.left) == (5, set())


@torch.library.custom_op("stridewise_test::twice", mutates_args=("count",))
def twice(x: torch.Tensor, count: torch.Tensor) -> torch.Tensor:
    count += 1
    return x * 2


twice.register_fake(lambda x, count: torch.empty_like(x))


def test_unknown_ops_are_left_to_pytorch():
    def function(x, count):
        y = twice(x.exp() + count, count) + torch.rand(4)
        z = torch.cond(y.sum() > 0, lambda y: y.cos(), lambda y: y.sin(), (y,))
        return torch.fft.rfft(z * count).abs() + torch.special.bessel_j0(x)[:3]

    x, outcomes = torch.randn(4), []
    compiled = Compiled(function, fullgraph=True)
    for run in (function, compiled):
        torch.manual_seed(1)
        count = torch.zeros(())
        outcomes.append((run(x, count), count))
    assert_same(*outcomes)
    assert {"rand", "cond", "_fft_r2c", "special_bessel_j0"} <= compiled.left


def test_autocast_and_inference_mode():
    model = nn.Sequential(nn.Linear(8, 8), nn.GELU(), nn.LayerNorm(8), nn.Linear(8, 3))
    x = torch.randn(5, 8)
    with torch.inference_mode(), torch.autocast("cpu"):
        assert_same(Compiled(model)(x), model(x), rtol=0.02, atol=0.02)


def test_it_follows_pytorchs_threads():
    x = torch.randn(600, 1000)
    compiled = Compiled(lambda x: (x * 2).softmax(-1))
    torch.set_num_threads(3)
    try:
        assert_same(compiled(x), (x * 2).softmax(-1))
    finally:
        torch.set_num_threads(1)


def test_a_wrong_index_is_refused():
    with pytest.raises(IndexError, match="7"):
        Compiled(lambda x, y: F.cross_entropy(x, y))(torch.ones(2, 3), torch.tensor([0, 7]))


def test_the_report():
    compiled = Compiled(lambda x: ((x @ x).relu() * 2) @ x)
    compiled(torch.ones(2, 2))
    assert str(compiled.reports[0]).splitlines() == [
        "inference graph: 2 ops in 1 fused calls, 2 left to PyTorch",
        "   1 x fused: relu, mul",
        "   2 x left: mm (no such op here)",
    ]


def test_an_unknown_option_is_refused():
    compiled = torch.compile(lambda x: x + 1, backend="stridewise", options={"reprot": print})
    with pytest.raises(Exception, match='the only one is "report"'):
        compiled(torch.ones(1))
