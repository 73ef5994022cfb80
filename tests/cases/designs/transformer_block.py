import numpy as np
from scipy.special import ndtr, softmax


def case(rng):
    params = {}

    def weight_and_bias(prefix, *shape):
        params[f"{prefix}weight"] = rng.normal(scale=0.4, size=shape).astype(np.float32)
        params[f"{prefix}bias"] = rng.normal(scale=0.4, size=shape[0]).astype(np.float32)
        return params[f"{prefix}weight"], params[f"{prefix}bias"]

    def linear(prefix, x, size):
        weight, bias = weight_and_bias(prefix, size, x.shape[-1])
        return x @ weight.T + bias

    def norm(prefix, x):
        weight, bias = weight_and_bias(prefix, 8)
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * weight + bias

    x = rng.normal(size=(2, 5, 8)).astype(np.float32)
    projected = linear("self_attn.in_proj_", norm("norm1.", x.astype(float)), 24)
    q, k, v = projected.reshape(2, 5, 3, 2, 4).transpose(2, 0, 3, 1, 4)
    score = np.where(np.tri(5, dtype=bool), q @ k.swapaxes(2, 3) / 2, -np.inf)
    y = x + linear("self_attn.out_proj.", (softmax(score, axis=-1) @ v).swapaxes(1, 2).reshape(x.shape), 8)
    h = linear("linear1.", norm("norm2.", y), 32)
    y += linear("linear2.", h * ndtr(h), 8)
    return {"params": params, "inputs": {"x": x}, "expected": {"y": y.astype(np.float32)}}
