"""Single nodes of ONNX's layers with random attributes. Each function draws one from a generator."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Fixed:
    """An input that the model holds as a constant."""

    value: np.ndarray


@dataclass
class Case:
    op: str
    inputs: list
    attributes: dict = field(default_factory=dict)
    outputs: int = 1
    open_axes: tuple = (0,)  # The axes of the first input that may be symbols.


class Draw:
    def __init__(self, seed, opset):
        self.rng = np.random.default_rng([seed, opset])
        self.opset = opset

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def integers(self, low, high, count):
        return [self.integer(low, high) for _ in range(count)]

    def one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def newest(self, **first_opsets):
        """One of the names that this opset has."""
        return self.one_of(*(name for name, since in first_opsets.items() if since <= self.opset))

    def maybe(self, value):
        return self.one_of(value, None)

    def some(self, since=0, **attributes):
        """Each attribute or not, if this opset has them."""
        return {key: value for key, value in attributes.items() if self.opset >= since and self.integer(0, 1)}

    def floats(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def positive(self, *shape):
        return self.rng.uniform(0.5, 2, shape).astype(np.float32)

    def codes(self, dtype, *shape):
        return self.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape).astype(dtype)

    def shape(self, least_rank=1):
        return self.integers(1, 4, self.integer(least_rank, 4))

    def axis(self, rank):
        return self.integer(-rank if self.opset >= 11 else 0, rank - 1)


def every_axis(shape):
    return tuple(range(len(shape)))


def all_but_channels(rank):
    return (0, *range(2, rank + 2))


def activation(d):
    op = d.newest(
        Relu=7, LeakyRelu=7, PRelu=7, Elu=7, Selu=7, Sigmoid=7, HardSigmoid=7, Softplus=7, Softsign=7,
        Shrink=9, ThresholdedRelu=10, Celu=12, HardSwish=14, Mish=18, Gelu=20, Swish=24,
    )  # fmt: skip
    shape, alpha = d.shape(), d.one_of(0.3, 1 / 6, 2.0)
    attributes = {
        **dict.fromkeys(["LeakyRelu", "Elu", "Celu", "ThresholdedRelu", "Swish"], d.some(alpha=alpha)),
        "Selu": d.some(alpha=alpha, gamma=1.5),
        "HardSigmoid": d.some(alpha=alpha, beta=0.4),
        "Shrink": d.some(lambd=alpha, bias=0.7),
        "Gelu": d.some(approximate="tanh"),
    }
    slope = d.floats(*[d.one_of(1, size) for size in shape[d.integer(0, len(shape)) :]])
    inputs = [3 * d.floats(*shape), *([slope] if op == "PRelu" else [])]
    return Case(op, inputs, attributes.get(op, {}), open_axes=every_axis(shape))


def softmax(d):
    shape = d.shape(2)
    op = d.one_of("Softmax", "LogSoftmax", "Hardmax")
    return Case(op, [d.floats(*shape).round()], d.some(axis=d.axis(len(shape))), open_axes=every_axis(shape))


def window(d, rank, dilated_since=0):
    """The kernel, an image that holds it, and the attributes that move it."""
    kernel = d.integers(1, 3, rank)
    strides = [d.integer(1, size + 1) for size in kernel]
    if d.integer(0, 2) == 0:
        # ONNX Runtime pads wrongly where the windows are dilated or leave gaps.
        automatic = {"auto_pad": d.one_of("SAME_UPPER", "SAME_LOWER", "VALID")}
        return kernel, d.integers(3, 7, rank), automatic | d.some(strides=list(map(min, strides, kernel)))
    before, after = ([d.integer(0, size - 1) for size in kernel] for _ in range(2))
    attributes = d.some(strides=strides, pads=before + d.one_of(before, after))
    return (
        kernel,
        d.integers(5, 7, rank),
        attributes | d.some(dilated_since, dilations=d.integers(1, 2, rank)),
    )


def conv(d):
    rank, group = d.integer(1, 3), d.integer(1, 2)
    kernel, image, attributes = window(d, rank)
    inputs = [d.floats(2, 2 * group, *image), d.floats(3 * group, 2, *kernel), d.maybe(d.floats(3 * group))]
    attributes |= {"group": group} | d.some(kernel_shape=kernel)
    return Case("Conv", inputs, attributes, open_axes=all_but_channels(rank))


def conv_transpose(d):
    rank, group = d.integer(1, 2), d.integer(1, 2)
    kernel, image, attributes = window(d, rank)
    strides = attributes.get("strides", [1] * rank)
    if "auto_pad" not in attributes:
        attributes |= d.some(output_padding=[d.integer(0, stride - 1) for stride in strides])
    sizes = [
        stride * (n - 1) + k - d.integer(0, k - 1)
        for stride, n, k in zip(strides, image, kernel, strict=True)
    ]
    attributes |= {"group": group} | (d.some(output_shape=sizes) if "pads" not in attributes else {})
    inputs = [d.floats(2, 2 * group, *image), d.floats(2 * group, 3, *kernel), d.maybe(d.floats(3 * group))]
    return Case("ConvTranspose", inputs, attributes, open_axes=all_but_channels(rank))


def pool(d):
    op, rank = d.one_of("MaxPool", "AveragePool", "LpPool"), d.integer(1, 3)
    kernel, image, attributes = window(d, rank, {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}[op])
    attributes |= {"kernel_shape": kernel} | d.some(18 if op == "LpPool" else 10, ceil_mode=1)
    own = {
        "MaxPool": d.some(8, storage_order=1),
        "AveragePool": d.some(count_include_pad=1),
        "LpPool": d.some(p=3),
    }
    if "ceil_mode" in attributes if d.opset < 19 else rank == 3:
        own["AveragePool"] = {}  # There ONNX Runtime miscounts the padding.
    outputs = d.integer(1, 2) if op == "MaxPool" and d.opset >= 8 else 1
    return Case(op, [d.floats(2, 2, *image).round(1)], attributes | own[op], outputs, all_but_channels(rank))


def global_pool(d):
    shape, op = d.shape(3), d.one_of("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
    return Case(
        op, [d.floats(*shape)], d.some(p=1) if op == "GlobalLpPool" else {}, open_axes=every_axis(shape)
    )


def batch_norm(d):
    shape = [3, *d.shape()]
    attributes = d.some(epsilon=0.1) | d.some(14, training_mode=1, momentum=0.7)
    attributes |= d.some(spatial=0) if d.opset < 9 else {}
    sizes = shape[1:] if "spatial" in attributes else shape[1:2]
    inputs = [d.floats(*shape), d.floats(*sizes), d.floats(*sizes), d.floats(*sizes), d.positive(*sizes)]
    return Case("BatchNormalization", inputs, attributes, 3 if "training_mode" in attributes else 1)


def layer_norm(d):
    op, shape = d.newest(LayerNormalization=17, RMSNormalization=23), [*d.shape(), 5]
    axis = d.axis(len(shape))
    scale, bias = (d.floats(*d.one_of(shape[axis:], shape[axis:], [5], [1], shape)) for _ in range(2))
    attributes = {"axis": axis} | d.some(epsilon=0.1)
    if op == "RMSNormalization":
        return Case(op, [d.floats(*shape), scale], attributes)
    return Case(op, [d.floats(*shape), scale, d.maybe(bias)], attributes, d.one_of(1, 3))


def other_norm(d):
    op = d.newest(
        InstanceNormalization=7, LpNormalization=7, LRN=7, MeanVarianceNormalization=9, GroupNormalization=21
    )
    x, scale, bias = d.floats(2, 6, 3, 4), d.floats(6), d.floats(6)
    inputs, attributes = {
        "InstanceNormalization": ([x, scale, bias], d.some(epsilon=0.1)),
        "GroupNormalization": ([x, scale, bias], {"num_groups": d.one_of(1, 2, 6)} | d.some(epsilon=0.1)),
        "LpNormalization": ([np.maximum(x, 0) * -1], d.some(axis=d.axis(4), p=1)),
        "LRN": ([x], {"size": d.one_of(1, 3, 5)} | d.some(alpha=0.5, beta=0.6, bias=2.0)),
        "MeanVarianceNormalization": ([x], d.some(axes=d.one_of([1], [2, 3]))),
    }[op]
    return Case(op, inputs, attributes, open_axes=(0, 2, 3))


def attention(d):
    (batch, tokens, new, past), shared = d.integers(2, 4, 4), d.integer(1, 2)
    heads, past = shared * d.integer(1, 2), d.one_of(0, past)
    attributes = d.some(is_causal=1, scale=0.3)
    q, k, v = (
        d.floats(batch, heads, tokens, 4),
        d.floats(batch, shared, new, 4),
        d.floats(batch, shared, new, 3),
    )
    if d.integer(0, 1):
        q, k, v = (x.swapaxes(1, 2).reshape(batch, x.shape[2], -1) for x in (q, k, v))
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
    added = d.floats(
        *d.one_of([], [1, 1], [batch, 1], [batch, heads if heads == shared else 1]), tokens, past + new
    )
    kept = (added > 0) | (np.arange(past + new) == 0)
    cache = [d.floats(batch, shared, past, 4), d.floats(batch, shared, past, 3)] if past else []
    mask = d.one_of(None, added, kept)
    attributes |= d.some(softcap=1.5) if mask is None and "is_causal" not in attributes else {}
    return Case("Attention", [q, k, v, mask, *cache], attributes, 3 if past else 1, (0, q.ndim - 2))


def rotary_embedding(d):
    attributes = d.some(interleaved=1, rotary_embedding_dim=4)
    pairs = attributes.get("rotary_embedding_dim", 8) // 2
    x = d.one_of(d.floats(2, 3, 5, 8), d.floats(2, 5, 24))
    positions = d.maybe(d.rng.integers(7, size=(2, 5)))
    tables = [d.floats(*([2, 5] if positions is None else [7]), pairs) for _ in range(2)]
    attributes |= {"num_heads": 3} if x.ndim == 3 else {}
    return Case("RotaryEmbedding", [x, *tables, positions], attributes, open_axes=(0, x.ndim - 2))


def loss(d):
    op, rest = (
        d.one_of("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"),
        d.integers(1, 3, d.integer(0, 2)),
    )
    inputs = [d.floats(6, 4, *rest), d.rng.integers(4, size=(6, *rest)), d.maybe(d.positive(4))]
    attributes = d.some(ignore_index=1, reduction=d.one_of("none", "sum"))
    return Case(op, inputs, attributes, d.integer(1, 2) if op == "SoftmaxCrossEntropyLoss" else 1)


def activations_of(d, count):
    """Attributes that name `count` activations, and give the numbers that they take."""
    with_both, with_alpha = ["Affine", "ScaledTanh", "HardSigmoid"], ["LeakyRelu", "ThresholdedRelu", "Elu"]
    names = [
        d.one_of("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus", *with_both, *with_alpha)
        for _ in range(count)
    ]
    attributes = {
        "activations": names,
        "activation_alpha": [d.one_of(0.3, 0.6) for name in names if name in with_both + with_alpha],
        "activation_beta": [d.one_of(0.2, 0.7) for name in names if name in with_both],
    }
    return {key: value for key, value in attributes.items() if value}


def recurrent(d):
    op, gates, functions = d.one_of(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    direction = d.one_of("forward", "reverse", "bidirectional")
    ways, (steps, batch, hidden) = 2 if direction == "bidirectional" else 1, d.integers(1, 4, 3)
    attributes = {"direction": direction, "hidden_size": hidden}
    attributes |= d.some(linear_before_reset=1) if op == "GRU" else {}
    lengths = peepholes = None
    if d.integer(0, 1):
        least = 1 if op == "RNN" else 0  # ONNX Runtime's RNN cannot reverse an empty sequence.
        lengths = d.maybe(np.array(d.integers(least, steps, batch), np.int32))
        peepholes = d.maybe(d.floats(ways, 3 * hidden))
        attributes |= d.some(clip=0.8) | (d.some(input_forget=1) if op == "LSTM" else {})
        # ONNX Runtime's RNN reads one alpha and one beta for each direction, needed or not.
        named = {"activations": [d.one_of("Relu", "Tanh", "Softsign") for _ in range(ways)]}
        attributes |= d.one_of({}, named if op == "RNN" else activations_of(d, ways * functions))
    weights = [d.floats(ways, gates * hidden, size) / 2 for size in (3, hidden)]
    h, c = (d.maybe(d.floats(ways, batch, hidden)) for _ in range(2))
    inputs = [d.floats(steps, batch, 3), *weights, d.maybe(d.floats(ways, 2 * gates * hidden)), lengths, h]
    is_lstm = op == "LSTM"
    return Case(op, inputs + ([c, peepholes] if is_lstm else []), attributes, 3 if is_lstm else 2, (0, 1))


def first_resize(d):
    op = "Upsample" if d.opset < 10 else "Resize"
    scales = [1.0, 1.0, *(d.one_of(1.0, 1.5, 2.0, 3.0, 0.75 if op == "Resize" else 2.5) for _ in range(2))]
    x, attributes = d.floats(2, 2, *d.integers(2, 6, 2)), d.some(mode="linear")
    if d.opset < 9:
        return Case(op, [x], attributes | {"scales": scales}, open_axes=(0, 2, 3))
    return Case(op, [x, Fixed(np.float32(scales))], attributes, open_axes=(0, 2, 3))


def resize(d):
    mode = d.one_of("nearest", "linear", "cubic")
    names = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    coordinates = d.newest(**dict.fromkeys(names, 11), half_pixel_symmetric=19)
    attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
    attributes |= d.some(nearest_mode=d.one_of("round_prefer_ceil", "floor", "ceil"), extrapolation_value=9.0)
    attributes |= d.some(cubic_coeff_a=-0.5, exclude_outside=1) if mode == "cubic" else {}
    attributes |= d.some(18, antialias=1) if mode != "nearest" else {}
    attributes |= d.some(18, axes=d.one_of([2, 3], [3, 2]))
    x, nothing = d.floats(2, 3, *d.integers(4, 7, 2)), Fixed(np.float32([]))
    lead = 0 if "axes" in attributes else 2
    is_crop = coordinates == "tf_crop_and_resize"
    roi = np.float32([*[0] * lead, 0.13, -0.21, *[1] * lead, 0.87, 1.17]) if is_crop else nothing
    if is_crop or d.integer(0, 1):
        policy = {} if lead else d.some(keep_aspect_ratio_policy=d.one_of("not_larger", "not_smaller"))
        sizes = np.int64([*x.shape[:lead], *(d.one_of(2, 3, 8, 11) for _ in range(2))])
        inputs = [x, roi, nothing if d.opset < 13 else None, Fixed(sizes)]
        return Case("Resize", inputs, attributes | policy, open_axes=(0,) if policy else (0, 2, 3))
    options = [2, 3, 1.5, 1.7] + ([] if coordinates == "align_corners" else [0.5, 0.7])
    scales = [*[1] * lead, d.one_of(*options), d.one_of(*options)]
    open_axes = (0,) if {0.7, 1.7} & set(scales) else (0, 2, 3)
    return Case("Resize", [x, roi, Fixed(np.float32(scales))], attributes, open_axes=open_axes)


def grid_sample(d):
    rank = d.integer(2, 3) if d.opset >= 20 else 2
    modes = ["linear", "cubic"][: 4 - rank] if d.opset >= 20 else ["bilinear", "bicubic"]
    attributes = d.some(
        mode=d.one_of("nearest", *modes), padding_mode=d.one_of("border", "reflection"), align_corners=1
    )
    inputs = [d.floats(2, 2, *d.integers(2, 5, rank)), 1.5 * d.floats(2, *d.integers(2, 4, rank), rank)]
    return Case("GridSample", inputs, attributes, open_axes=all_but_channels(rank))


def affine_grid(d):
    rank = d.integer(2, 3)
    size = np.int64([2, 3, *d.integers(2, 5, rank)])
    return Case("AffineGrid", [d.floats(2, rank, rank + 1), Fixed(size)], d.some(align_corners=1))


def regions(d):
    x, corners = d.floats(2, 2, 7, 8), 3 * d.floats(3, 2) + 2
    boxes, samples = np.hstack([corners, corners + d.positive(3, 2) ** 3]), d.rng.integers(2, size=3)
    attributes = d.some(spatial_scale=0.6)
    if d.opset < 10 or d.integer(0, 2) == 0:
        rois = np.hstack([samples[:, None].astype(np.float32), boxes])
        return Case(
            "MaxRoiPool", [x, rois], attributes | {"pooled_shape": d.integers(1, 3, 2)}, open_axes=(0, 2, 3)
        )
    attributes |= d.some(mode="max", output_height=2, output_width=3, sampling_ratio=2)
    attributes |= d.some(16, coordinate_transformation_mode="output_half_pixel")
    return Case("RoiAlign", [x, boxes, samples], attributes, open_axes=(0, 2, 3))


def col2im(d):
    rank = 2  # At other ranks ONNX Runtime reads memory that it never wrote.
    block, image = np.int64(d.integers(1, 3, rank)), np.int64(d.integers(5, 6, rank))
    strides, dilations, pads = d.integers(1, 2, rank), d.integers(1, 2, rank), d.integers(0, 1, 2 * rank)
    grid = (image + pads[:rank] + pads[rank:] - dilations * (block - 1) - 1) // strides + 1
    inputs = [d.floats(2, 2 * block.prod(), grid.prod()), Fixed(image), Fixed(block)]
    return Case("Col2Im", inputs, {"strides": strides, "dilations": dilations, "pads": pads})


def quantization(d):
    shape = d.integers(2, 5, d.integer(2, 3))
    dtype = d.one_of(np.uint8, np.int8, *([np.uint16, np.int16] if d.opset >= 21 else []))
    axis, granularity = d.axis(len(shape)), d.newest(whole=10, axis=13, blocks=21)
    blocks = [(size + 1) // 2 if a == axis % len(shape) else size for a, size in enumerate(shape)]
    sizes, attributes = {
        "whole": (d.one_of([], [1]), {}),
        "axis": ([shape[axis]], {"axis": axis}),
        "blocks": (blocks, {"axis": axis, "block_size": 2}),
    }[granularity]
    # Many quotients lie halfway between two integers.
    scale, zero_point = (
        np.asarray(d.rng.choice(np.float32([0.5, 0.1, 2]), sizes)),
        d.maybe(d.codes(dtype, *sizes)),
    )
    if d.integer(0, 1):
        return Case("QuantizeLinear", [(d.floats(*shape) * 200).round() / 4, scale, zero_point], attributes)
    return Case("DequantizeLinear", [d.codes(dtype, *shape), scale, zero_point], attributes)


def dynamic_quantization(d):
    x = d.floats(*d.shape())
    return Case(
        "DynamicQuantizeLinear",
        [d.one_of(x, abs(x), -abs(x), 0 * x)],
        outputs=3,
        open_axes=every_axis(x.shape),
    )


def quantized_product(d):
    """Unsigned only, since ONNX Runtime's products of mixed signs saturate on some processors."""
    if is_conv := d.integer(0, 1):
        kernel, image, attributes = window(d, d.integer(1, 2))
        x, w = d.codes(np.uint8, 2, 2, *image), d.codes(np.uint8, 3, 2, *kernel)
    else:
        attributes, x, w = {}, d.codes(np.uint8, *d.one_of([], [2]), 4, 5), d.codes(np.uint8, 5, 3)
    x_zero, w_zero, y_zero = (d.codes(np.uint8) for _ in range(3))
    if d.integer(0, 1):
        op = "ConvInteger" if is_conv else "MatMulInteger"
        return Case(op, [x, w, d.maybe(x_zero), d.maybe(w_zero)], attributes)
    inputs = [x, d.positive(), x_zero, w, d.positive(*d.one_of([], [3])), w_zero, np.float32(150), y_zero]
    bias = [d.maybe(d.codes(np.int8, 3).astype(np.int32) * 50)] if is_conv else []
    return Case("QLinearConv" if is_conv else "QLinearMatMul", inputs + bias, attributes)


def dft(d):
    shape, parts = d.integers(2, 9, d.integer(2, 3)), d.integer(1, 2)
    axis = d.one_of(1, -2, len(shape) - 1)
    attributes = d.some(inverse=1) if parts == 2 else d.some(onesided=1)
    inputs = [d.floats(*shape, parts), d.maybe(Fixed(np.int64(d.one_of(4, 7, 20))))]
    if d.opset < 20:
        return Case("DFT", inputs, attributes | {"axis": axis}, open_axes=every_axis(shape))
    return Case("DFT", [*inputs, d.maybe(Fixed(np.int64(axis)))], attributes, open_axes=every_axis(shape))


def stft(d):
    length = d.one_of(5, 8, 18)
    framing = d.one_of([d.floats(length)], [None, Fixed(np.int64(length))])
    inputs = [d.floats(2, 30, 1), Fixed(np.int64(d.integer(2, 6))), *framing]
    return Case("STFT", inputs, d.some(onesided=0), open_axes=(0, 1))


def signal_table(d):
    if d.integer(0, 2) == 0:
        sizes = [Fixed(np.int64(n)) for n in (d.integer(2, 12), d.one_of(16, 64, 101), 16000)]
        return Case("MelWeightMatrix", [*sizes, 100 * d.positive(), 3000 * d.positive()], open_axes=())
    op = d.one_of("HannWindow", "HammingWindow", "BlackmanWindow")
    return Case(op, [Fixed(np.int64(d.integer(3, 9)))], d.some(periodic=0, output_datatype=11), open_axes=())


def fused(d):
    op = d.one_of(
        "Gelu",
        "FastGelu",
        "BiasGelu",
        "QuickGelu",
        "SkipLayerNormalization",
        "SkipSimplifiedLayerNormalization",
    )
    x, (gamma, beta, bias) = d.floats(2, 3, 4), d.floats(3, 4)
    rest = {
        "FastGelu": [d.maybe(bias)],
        "BiasGelu": [bias],
        "SkipLayerNormalization": [d.floats(2, 3, 4), gamma, d.maybe(beta), d.maybe(bias)],
        "SkipSimplifiedLayerNormalization": [d.floats(2, 3, 4), gamma, d.maybe(bias)],
    }
    return Case(f"com.microsoft.{op}", [x, *rest.get(op, [])], open_axes=(0, 1))


# The opsets at which a meaning changed.
OPSETS = {
    activation: [7, 24],
    softmax: [7, 11, 13],
    conv: [7, 22],
    conv_transpose: [7, 22],
    pool: [7, 12, 22],
    global_pool: [7],
    batch_norm: [7, 9, 15],
    layer_norm: [17, 23],
    other_norm: [9, 21],
    attention: [23],
    rotary_embedding: [23],
    loss: [13],
    recurrent: [7, 14],
    first_resize: [7, 9, 10],
    resize: [11, 13, 19],
    grid_sample: [16, 20],
    affine_grid: [20],
    regions: [10, 16],
    col2im: [18],
    quantization: [10, 13, 21],
    dynamic_quantization: [11],
    quantized_product: [10],
    dft: [17, 20],
    stft: [17],
    signal_table: [17],
    fused: [17],
}
