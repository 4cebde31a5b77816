"""The parts of real models between their matrix products, written as in `formulas.py`."""

from typing import Any, NamedTuple

from formulas import Formula, layer_norm, rms_norm, softmax

Shape = tuple[int, ...]


class Layer(NamedTuple):
    formula: Formula
    shapes: list[Shape]


def normalized(m: Any, x: Any, dims: Any) -> Any:
    centered = x - m.mean(x, dims, keepdim=True)
    return centered * m.rsqrt(m.mean(centered * centered, dims, keepdim=True) + 1e-5)


def silu(m: Any, x: Any) -> Any:
    return x * m.sigmoid(x)


def attention_weights(m: Any, scores: Any, bias: Any, padding: Any) -> Any:
    return softmax(m, m.where(padding > 1, scores * 0.125 + bias, -1e9))


def head_norm(m: Any, x: Any, weight: Any) -> Any:
    return rms_norm(m, m.transpose(x, 1, 2), weight)


def channel_norm(m: Any, x: Any, weight: Any, bias: Any) -> Any:
    return normalized(m, x, 1) * weight + bias


def batch_norm(m: Any, x: Any, weight: Any, bias: Any) -> Any:
    return m.relu(normalized(m, x, (0, 2, 3)) * weight + bias)


def batch_norm_gradient(m: Any, gradient: Any, x: Any, scale: Any) -> Any:
    of_bias = m.mean(gradient, (0, 2, 3), keepdim=True)
    of_weight = m.mean(gradient * x, (0, 2, 3), keepdim=True)
    return (gradient - of_bias - x * of_weight) * scale, of_weight, of_bias


def group_norm_and_silu(m: Any, x: Any, weight: Any, bias: Any) -> Any:
    return silu(m, normalized(m, x, (2, 3)) * weight + bias)


def response_norm(m: Any, x: Any, weight: Any, bias: Any) -> Any:
    norms = m.sqrt(m.sum(x * x, (1, 2), keepdim=True))
    return weight * (x * (norms / (m.mean(norms, -1, keepdim=True) + 1e-6))) + bias + x


def squeeze_and_excite(m: Any, x: Any) -> Any:
    return x * m.sigmoid(m.mean(x, (2, 3), keepdim=True))


def modulated_norm(m: Any, x: Any, scale: Any, shift: Any) -> Any:
    return layer_norm(m, x, 1 + scale, shift)


def masked_mean(m: Any, x: Any, mask: Any) -> Any:
    return m.sum(x * mask, 1) / m.sum(mask, 1)


def swiglu(m: Any, x: Any) -> Any:
    half = x.shape[-1] // 2
    return silu(m, x[..., :half]) * x[..., half:]


def interleaved_rotary(m: Any, x: Any, cos: Any, sin: Any) -> Any:
    even, odd = x[..., ::2], x[..., 1::2]
    return m.stack([even * cos - odd * sin, odd * cos + even * sin], -1)


def group_quantization(m: Any, x: Any) -> Any:
    scale = m.amax(m.abs(x), -1, keepdim=True) / 8
    return m.clamp(m.round(x / scale), -8, 7), scale


def expert_mix(m: Any, outputs: Any, logits: Any) -> Any:
    return m.sum(outputs * softmax(m, logits)[..., None], 1)


def adam(m: Any, weight: Any, gradient: Any, first: Any, second: Any) -> Any:
    first = m.lerp(first, gradient, 0.1)
    second = m.addcmul(second * 0.999, gradient, gradient, value=0.001)
    return m.addcdiv(weight * 0.99, first, m.sqrt(second) + 1e-8, value=-0.01), first, second


def box_overlap(m: Any, a: Any, b: Any) -> Any:
    sides = m.relu(m.minimum(a[..., 2:], b[..., 2:]) - m.maximum(a[..., :2], b[..., :2]))
    return sides[..., 0] * sides[..., 1]


def nearest_distance(m: Any, points: Any, centers: Any) -> Any:
    return m.amin(m.sum((points - centers) ** 2, -1), -1)


def total_variation(m: Any, x: Any) -> Any:
    down = m.abs(x[..., 1:, :] - x[..., :-1, :])
    return m.mean(down, (1, 2, 3)) + m.mean(m.abs(x[..., 1:] - x[..., :-1]), (1, 2, 3))


def lstm_cell(m: Any, gates: Any, cell: Any) -> Any:
    width = cell.shape[-1]
    enter, forget, candidate, leave = (gates[:, i * width : (i + 1) * width] for i in range(4))
    cell = m.sigmoid(forget) * cell + m.sigmoid(enter) * m.tanh(candidate)
    return m.sigmoid(leave) * m.tanh(cell), cell


def alpha_blend(m: Any, above: Any, below: Any) -> Any:
    alpha = above[..., 3:]
    return above[..., :3] * alpha + below * (1 - alpha)


def per_channel(images: Shape) -> list[Shape]:
    return [images, *[(images[1], 1, 1)] * 2]


LAYERS = [
    Layer(attention_weights, [(4, 12, 197, 197), (12, 197, 197), (4, 1, 1, 197)]),
    Layer(attention_weights, [(64, 6, 49, 49), (6, 49, 49), (64, 1, 49, 49)]),
    Layer(head_norm, [(2, 512, 16, 64), (64,)]),
    Layer(channel_norm, per_channel((4, 96, 56, 56))),
    Layer(channel_norm, per_channel((16, 768, 7, 7))),
    Layer(batch_norm, per_channel((16, 64, 28, 28))),
    Layer(batch_norm, per_channel((32, 512, 7, 7))),
    Layer(batch_norm_gradient, [(32, 256, 14, 14), (32, 256, 14, 14), (256, 1, 1)]),
    Layer(group_norm_and_silu, [(2, 32, 10, 1024), (32, 10, 1), (32, 10, 1)]),
    Layer(response_norm, [(4, 28, 28, 384), (384,), (384,)]),
    Layer(squeeze_and_excite, [(16, 480, 14, 14)]),
    Layer(modulated_norm, [(4, 256, 1152), (4, 1, 1152), (4, 1, 1152)]),
    Layer(masked_mean, [(32, 128, 384), (32, 128, 1)]),
    Layer(swiglu, [(128, 11008)]),
    Layer(interleaved_rotary, [(16, 512, 128), (512, 64), (512, 64)]),
    Layer(group_quantization, [(1024, 32, 32)]),
    Layer(expert_mix, [(256, 4, 1024), (256, 4)]),
    Layer(adam, [(500_000,)] * 4),
    Layer(box_overlap, [(1000, 1, 4), (300, 4)]),
    Layer(nearest_distance, [(4096, 1, 3), (128, 3)]),
    Layer(total_variation, [(8, 3, 224, 224)]),
    Layer(lstm_cell, [(128, 2048), (128, 512)]),
    Layer(alpha_blend, [(512, 512, 4), (512, 512, 3)]),
]
