import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def windows(x, size, stride, fill=0.0):
    padded = np.pad(x, [[0], [0], [size // 2], [size // 2]], constant_values=fill)
    return sliding_window_view(padded, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]


def case(rng):
    planes, classes, params = 2, 5, {}

    def new(name, value):
        params[name] = value.astype(np.float32)
        return params[name].astype(float)

    def conv_norm(x, conv, norm, filters, size, stride):
        shape = (filters, x.shape[1], size, size)
        weight = new(f"{conv}.weight", rng.normal(size=shape) / np.sqrt(np.prod(shape[1:])))
        y = np.einsum("ncijrs,fcrs->nijf", windows(x, size, stride), weight)
        gain, variance = (
            new(f"{norm}.{name}", rng.uniform(0.5, 2, filters)) for name in ("weight", "running_var")
        )
        bias, mean = (
            new(f"{norm}.{name}", rng.normal(size=filters) / 4) for name in ("bias", "running_mean")
        )
        return ((y - mean) / np.sqrt(variance + 1e-5) * gain + bias).transpose(0, 3, 1, 2)

    image = rng.normal(size=(2, 3, 37, 34)).astype(np.float32)
    x = windows(conv_norm(image, "conv1", "bn1", planes, 7, 2).clip(0), 3, 2, -np.inf).max(axis=(4, 5))
    for stage, number in np.ndindex(4, 2):
        block, filters, stride = (
            f"layer{stage + 1}.{number}",
            planes << stage,
            2 if stage and not number else 1,
        )
        h = conv_norm(x, f"{block}.conv1", f"{block}.bn1", filters, 3, stride).clip(0)
        h = conv_norm(h, f"{block}.conv2", f"{block}.bn2", filters, 3, 1)
        if stride == 2:
            x = conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", filters, 1, 2)
        x = (h + x).clip(0)
    weight = new("fc.weight", rng.normal(size=(classes, 8 * planes)))
    logit = x.mean(axis=(2, 3)) @ weight.T + new("fc.bias", rng.normal(size=classes))
    return {
        "dims": {"Planes": planes, "Classes": classes, "Height": 37, "Width": 34},
        "params": params,
        "inputs": {"image": image},
        "expected": {"logit": logit.astype(np.float32)},
    }
