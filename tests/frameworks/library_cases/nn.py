from functools import partial

import numpy as np
import torch
import torch.nn.functional as F

from .case import State, normal, torch_case

BATCH = {"open_axes": slice(1)}


def spelled(options):
    return "".join(f", {key}={value!r}".lower().replace("'", '"') for key, value in options.items())


def same_options(name, reference, *arguments, open_axes=slice(None), **options):
    """A call whose keywords are those of PyTorch's function."""
    call = f"nn.{name}({', '.join(['{}'] * len(arguments))}{spelled(options)})"
    return torch_case(call, partial(reference, **options), *arguments, open_axes=open_axes)


def convolutions(rng):
    new = partial(normal, rng)
    yield same_options("linear", F.linear, new(2, 3, 4), new(5, 4), new(5))
    yield same_options("linear", F.linear, new(3, 4), new(5, 4), new(5))
    yield same_options("linear", F.linear, new(4), new(5, 4))
    yield same_options("embedding", F.embedding, rng.integers(7, size=(2, 3)), new(7, 4))
    yield torch_case("nn.one_hot({}, 4)", lambda ids: F.one_hot(ids, 4).bool(), rng.integers(4, size=(2, 3)))
    yield torch_case("nn.flatten({})", torch.nn.Flatten(), new(2, 3, 4))
    yield same_options("flatten", torch.flatten, new(2, 3, 4, 2), start_dim=-2)

    yield same_options("conv1d", F.conv1d, new(2, 4, 9), new(6, 2, 3), new(6), dilation=2, groups=2)
    yield same_options("conv2d", F.conv2d, new(2, 3, 7, 6), new(4, 3, 3, 2), stride=[2, 1], padding=[1, 2])
    yield same_options("conv2d", F.conv2d, new(1, 3, 5, 6), new(3, 1, 3, 3), new(3), padding=1, groups=3)
    yield same_options("conv3d", F.conv3d, new(1, 2, 4, 5, 4), new(3, 2, 2, 3, 2), new(3), stride=2)
    yield torch_case(
        "nn.conv({}, {}, padding=[1, -1], padding_end=[2, 1])",
        lambda x, w: F.conv2d(F.pad(x, [-1, 1, 1, 2]), w),
        new(1, 2, 4, 5),
        new(3, 2, 2, 2),
    )
    yield same_options("conv_transpose", F.conv_transpose1d, new(2, 3, 5), new(3, 2, 2), stride=3, padding=2)
    options = {"stride": [2, 3], "padding": [1, 0], "output_padding": [1, 2]}
    yield same_options(
        "conv_transpose", F.conv_transpose2d, new(1, 2, 3, 4), new(2, 3, 3, 2), new(3), **options
    )
    options |= {"groups": 2, "dilation": [2, 1]}
    yield same_options(
        "conv_transpose", F.conv_transpose2d, new(1, 4, 3, 4), new(4, 3, 3, 2), new(6), **options
    )


def pooling(rng):
    x = normal(rng, 2, 3, 7, 6)
    yield same_options("max_pool", F.max_pool2d, x, kernel_size=2)
    yield same_options("max_pool", F.max_pool2d, -abs(x), kernel_size=3, stride=2, padding=1)
    yield same_options("max_pool", F.max_pool2d, x, kernel_size=2, padding=1, ceil_mode=True)
    unusual = np.where(x > 1.5, np.nan, np.where(x < 0.5, -np.inf, x))
    yield same_options("max_pool", F.max_pool2d, unusual, kernel_size=[3, 2], stride=1, padding=1)
    yield same_options("max_pool", F.max_pool1d, x[0], kernel_size=2, stride=2, dilation=2, ceil_mode=True)
    yield same_options("max_pool", F.max_pool3d, x[None], kernel_size=[1, 3, 2])
    yield same_options("avg_pool", F.avg_pool2d, x, kernel_size=3, stride=2, padding=1)
    yield same_options("avg_pool", F.avg_pool2d, x, kernel_size=3, padding=1, count_include_pad=False)
    yield same_options("avg_pool", F.avg_pool2d, x, kernel_size=3, stride=2, padding=1, ceil_mode=True)
    yield same_options("avg_pool", F.avg_pool1d, x[0], kernel_size=4, ceil_mode=True, count_include_pad=False)
    yield same_options("adaptive_avg_pool", F.adaptive_avg_pool2d, x, output_size=[5, 3])
    yield same_options("adaptive_avg_pool", F.adaptive_avg_pool1d, x[0], output_size=8)
    yield same_options("adaptive_max_pool", F.adaptive_max_pool2d, x, output_size=[3, 4])
    yield torch_case("nn.global_avg_pool({})", lambda x: x.mean((2, 3)), x)
    yield torch_case("nn.global_max_pool({})", lambda x: x.amax(2), x[0])


def norms(rng):
    new = partial(normal, rng)
    x, mean, variance, weight, bias = 3 + new(2, 6, 3, 4), new(6), abs(new(6)), new(6), new(6)
    yield same_options("batch_norm", F.batch_norm, x, mean, variance, weight, bias, eps=0.01)
    yield same_options("batch_norm", F.batch_norm, x[..., 0, 0], mean, variance)
    yield torch_case(
        "nn.batch_norm_training({}, {}, {}, {}, {})",
        lambda x, mean, variance, *affine: (F.batch_norm(x, mean, variance, *affine, True), mean, variance),
        *(x, mean.view(State), variance.view(State), weight, bias),
    )
    yield torch_case(
        "nn.layer_norm({}, [4], {}, {})", lambda x, *p: F.layer_norm(x, [4], *p), x, new(4), new(4)
    )
    yield same_options("layer_norm", F.layer_norm, x, normalized_shape=[3, 4], eps=0.1)
    yield torch_case("nn.rms_norm({}, [4], {}, 0.01)", lambda x, w: F.rms_norm(x, [4], w, 0.01), x, new(4))
    yield same_options("rms_norm", F.rms_norm, x, normalized_shape=[3, 4])
    yield torch_case("nn.group_norm({}, 2, {}, {})", lambda x, *p: F.group_norm(x, 2, *p), x, weight, bias)
    yield torch_case(
        "nn.instance_norm({}, {}, {})", lambda x, *p: F.instance_norm(x, None, None, *p), x, weight, bias
    )


def activations(rng):
    plain = ["relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "sigmoid", "logsigmoid", "silu", "mish"]
    # Far out a careless form overflows. They are apart, since the largest result sets the tolerance.
    near, far = np.append(3 * normal(rng, 10), [0, np.nan]).reshape(3, 4), np.array([-1e3, -100, 100, 1e3])
    for name in [*plain, "softsign", "hardsigmoid", "hardswish"]:
        yield same_options(name, getattr(F, name), near)
    for name in ("elu", "sigmoid", "logsigmoid", "silu", "mish", "softplus"):
        yield same_options(name, getattr(F, name), far)
    yield same_options("leaky_relu", F.leaky_relu, near, negative_slope=0.2)
    yield same_options("elu", F.elu, near, alpha=0.5)
    yield same_options("gelu", F.gelu, near, approximate="tanh")
    yield same_options("softplus", F.softplus, near)
    yield same_options("softplus", F.softplus, near, beta=0.5)
    yield same_options("prelu", F.prelu, normal(rng, 2, 3, 4), normal(rng, 3))
    x = 100 * normal(rng, 2, 3, 1) + normal(rng, 2, 3, 4)
    x = np.where(np.eye(3, 4), -np.inf, np.float32(x).astype(float))
    for name in ("softmax", "log_softmax"):
        yield torch_case(f"nn.{name}({{}})", partial(getattr(F, name), dim=-1), x)
        yield torch_case(f"nn.{name}({{}}, 1)", partial(getattr(F, name), dim=1), x)


def randomised(rng, module):
    for value in module.double().state_dict().values():
        value.copy_(torch.from_numpy(normal(rng, *value.shape) / 2 if value.ndim else np.array(9)))
    for layer in module.modules():
        getattr(layer, "running_var", torch.ones(1)).abs_()
    return module.eval()


def weights_of(module):
    return {name: value.numpy() for name, value in module.state_dict().items()}


def recurrent(module, x, *start, reverse=False):
    """One layer's results, with no axis for the layers."""
    start = [part[None] for part in start]
    y, last = module(x.flip(0) if reverse else x, *([start] if len(start) == 2 else start))
    return y.flip(0) if reverse else y, *(part[0] for part in (last if isinstance(last, tuple) else [last]))


def sequences(rng):
    new, attend, name = partial(normal, rng), F.scaled_dot_product_attention, "scaled_dot_product_attention"
    q, k, v = new(2, 3, 4, 6), new(2, 3, 5, 6), new(2, 3, 5, 6)
    keep = rng.random((4, 5)) < 0.6
    keep[:, 0], keep[2] = True, False
    yield same_options(name, attend, q, k, v)
    yield same_options(name, attend, q, k, v, is_causal=True, scale=0.3)
    yield same_options(name, attend, q[0, 0], k[0, 0], v[0, 0, :, :2], is_causal=True)
    yield same_options(name, attend, q, k, v, keep)
    yield torch_case(f"nn.{name}({{}}, {{}}, {{}}, bias={{}})", attend, q, k, v, new(3, 4, 5))
    yield torch_case(
        f"nn.{name}({{}}, {{}}, {{}}, {{}}, true)", lambda *a: attend(*a[:3], a[3].tril()), q, k, v, keep
    )

    heads = randomised(rng, torch.nn.MultiheadAttention(6, 2, batch_first=True))
    keep = np.stack([keep, keep[::-1]]) | np.eye(4, 5, dtype=bool)
    yield torch_case(
        "nn.multi_head_attention({}, {}, {}, 2, {}, {}, {}, {}, {})",
        lambda q, k, v, *rest: heads(q, k, v, attn_mask=~rest[-1].repeat_interleave(2, 0))[0],
        *(q[:, 0], k[:, 0], v[:, 0], *weights_of(heads).values(), keep),
    )

    x, h, c = new(5, 2, 3), new(2, 4), new(2, 4)
    lstm, gru = randomised(rng, torch.nn.LSTM(3, 4)), randomised(rng, torch.nn.GRU(3, 4))
    four = "{}, {}, {}, {}"
    for name, module, start in (("lstm", lstm, [h, c]), ("gru", gru, [h])):
        weights, holes, count = weights_of(module).values(), ", ".join(["{}"] * len(start)), len(start)
        yield torch_case(
            f"nn.{name}_cell({{}}, {holes}, {four})",
            lambda x, *rest, module=module, count=count: recurrent(module, x[None], *rest[:count])[1:],
            *(x[0], *start, *weights),
        )
        yield torch_case(f"nn.{name}({{}}, {four})", lambda x, *_, m=module: recurrent(m, x), x, *weights)
        yield torch_case(
            f"nn.{name}({{}}, {four}, {holes}, reverse=true)",
            lambda x, *rest, module=module: recurrent(module, x, *rest[4:], reverse=True),
            *(x, *weights, *start),
        )
    for nonlinearity, reverse in (("tanh", False), ("relu", True)):
        rnn = randomised(rng, torch.nn.RNN(3, 4, nonlinearity=nonlinearity))
        yield torch_case(
            f"nn.rnn({{}}, {four}, {{}}{spelled({'reverse': reverse, 'nonlinearity': nonlinearity})})",
            lambda x, *rest, rnn=rnn, reverse=reverse: recurrent(rnn, x, rest[4], reverse=reverse),
            *(x, *weights_of(rnn).values(), h),
        )


def losses(rng):
    x, target = normal(rng, 2, 3, 4), normal(rng, 3, 4)
    yield same_options("mse_loss", F.mse_loss, x[0], target)
    yield same_options("l1_loss", F.l1_loss, x[0], target, reduction="sum")
    yield same_options("huber_loss", F.huber_loss, x[0], target, reduction="none", delta=0.5)
    chance, truth = rng.integers(17, size=(2, 3, 4)) / 16
    chance[0, :2] = 0, 1
    yield same_options("binary_cross_entropy", F.binary_cross_entropy, chance, truth)
    name = "binary_cross_entropy_with_logits"
    yield same_options(name, getattr(F, name), 64 * target, truth, reduction="none")
    label, weight = rng.integers(3, size=(2, 4)), abs(normal(rng, 3))
    yield same_options("cross_entropy", F.cross_entropy, 64 * x[..., 0], label[:, 0])
    yield same_options("cross_entropy", F.cross_entropy, x, label, weight, ignore_index=1, reduction="sum")
    label = np.where(np.eye(2, 4), -100, label)
    yield same_options("cross_entropy", F.cross_entropy, x, label, weight)
    yield same_options("nll_loss", F.nll_loss, x, label, reduction="none")


def layers(rng):
    def layer(call, module, *arguments, run=lambda module, *arguments: module(*arguments)):
        module = randomised(rng, module)
        return torch_case(f"nn.{call}", partial(run, module), *arguments, weights=weights_of(module), **BATCH)

    x, nn = normal(rng, 2, 4, 5, 6), torch.nn
    yield layer("Linear({}, 3)", nn.Linear(6, 3), x)
    yield layer("Linear({}, 3, use_bias=false)", nn.Linear(6, 3, bias=False), x[0])
    yield layer("Embedding({}, 7, 3, T={T})", nn.Embedding(7, 3), rng.integers(7, size=(2, 3)))
    yield layer("Conv1d({}, 3, 2, use_bias=false)", nn.Conv1d(5, 3, 2, bias=False), x[0])
    yield layer("Conv2d({}, 6, [3, 2], 2, 1, groups=2)", nn.Conv2d(4, 6, (3, 2), 2, 1, groups=2), x)
    yield layer("Conv3d({}, 3, 2, dilation=2)", nn.Conv3d(2, 3, 2, dilation=2), x[None])
    yield layer("ConvTranspose2d({}, 3, 3, 2, 1, 1)", nn.ConvTranspose2d(4, 3, 3, 2, 1, 1), x)
    yield layer("BatchNorm1d({}, 0.1)", nn.BatchNorm1d(5, 0.1), x[0])
    yield layer("BatchNorm2d({})", nn.BatchNorm2d(4), x)
    yield layer("LayerNorm({})", nn.LayerNorm(6), x)
    yield layer("RMSNorm({})", nn.RMSNorm(6), x)
    yield layer("GroupNorm({}, 2)", nn.GroupNorm(2, 4), x)
    future = torch.ones(5, 5, dtype=bool).triu(1)
    yield layer(
        "MultiheadAttention({0}, {0}, {0}, 3, is_causal=true)",
        nn.MultiheadAttention(6, 3, batch_first=True),
        x[0],
        run=lambda module, x: module(x, x, x, attn_mask=future)[0],
    )
    yield layer("LSTM({}, 3)", nn.LSTM(6, 3), x[0], run=recurrent)
    yield layer("GRU({}, 3, {})", nn.GRU(6, 3), x[0], normal(rng, 5, 3), run=recurrent)
