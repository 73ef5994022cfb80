"""The hand-written PyTorch and JAX code that frameworks.py times translations against."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import torch
import torch.nn.functional as F
from jax import Array, lax
from torch import Tensor

Weights = dict[str, Any]


def torch_attention(x: Tensor, wq: Tensor, wk: Tensor, wv: Tensor, wo: Tensor) -> Tensor:
    q, k, v = x @ wq, x @ wk, x @ wv
    future = torch.ones(len(x), len(x), dtype=torch.bool).triu(1)
    score = (q @ k.mT / math.sqrt(q.shape[-1])).masked_fill(future, -math.inf)
    return torch.einsum("hse,hem->sm", score.softmax(-1) @ v, wo)


def torch_fused_attention(x: Tensor, wq: Tensor, wk: Tensor, wv: Tensor, wo: Tensor) -> Tensor:
    # The fused kernel needs a batch axis.
    heads = F.scaled_dot_product_attention(*((x @ w)[None] for w in (wq, wk, wv)), is_causal=True)
    return torch.einsum("hse,hem->sm", heads[0], wo)


def jax_attention(x: Array, wq: Array, wk: Array, wv: Array, wo: Array) -> Array:
    q, k, v = x @ wq, x @ wk, x @ wv
    score = jnp.where(jnp.tri(len(x), dtype=bool), q @ k.mT / math.sqrt(q.shape[-1]), -jnp.inf)
    return jnp.einsum("hse,hem->sm", jax.nn.softmax(score) @ v, wo)


def jax_fused_attention(x: Array, wq: Array, wk: Array, wv: Array, wo: Array) -> Array:
    q, k, v = (jnp.einsum("sm,hme->she", x, w) for w in (wq, wk, wv))
    return jnp.einsum("she,hem->sm", jax.nn.dot_product_attention(q, k, v, is_causal=True), wo)


def jax_resnet18(weights: Weights, image: Array, channels_last: bool) -> Array:
    """`weights` has torchvision's names. With `channels_last`, images are NHWC and filters HWIO."""
    layout = ("NHWC", "HWIO", "NHWC") if channels_last else ("NCHW", "OIHW", "NCHW")
    spatial = (1, 2) if channels_last else (2, 3)

    def per_axis(on_image: Any, elsewhere: Any) -> list[Any]:
        return [on_image if axis in spatial else elsewhere for axis in range(4)]

    def conv_norm(x: Array, conv: str, norm: str, size: int, stride: int) -> Array:
        padding = [(size // 2, size // 2)] * 2
        x = lax.conv_general_dilated(x, weights[f"{conv}.weight"], [stride] * 2, padding, None, None, layout)
        mean, variance, gain, bias = (
            jnp.expand_dims(weights[f"{norm}.{name}"], (0, *spatial))
            for name in ("running_mean", "running_var", "weight", "bias")
        )
        return (x - mean) * (gain * lax.rsqrt(variance + 1e-5)) + bias

    def block(x: Array, name: str, stride: int) -> Array:
        h = jax.nn.relu(conv_norm(x, f"{name}.conv1", f"{name}.bn1", 3, stride))
        h = conv_norm(h, f"{name}.conv2", f"{name}.bn2", 3, 1)
        if stride > 1:
            x = conv_norm(x, f"{name}.downsample.0", f"{name}.downsample.1", 1, stride)
        return jax.nn.relu(h + x)

    x = jax.nn.relu(conv_norm(image, "conv1", "bn1", 7, 2))
    x = lax.reduce_window(x, -jnp.inf, lax.max, per_axis(3, 1), per_axis(2, 1), per_axis((1, 1), (0, 0)))
    for stage in range(1, 5):
        x = block(block(x, f"layer{stage}.0", 2 if stage > 1 else 1), f"layer{stage}.1", 1)
    return x.mean(spatial) @ weights["fc.weight"].T + weights["fc.bias"]
