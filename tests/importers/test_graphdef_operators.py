"""Each operator of the GraphDef maps gives TensorFlow's result, with the batch left unknown."""

import random

import numpy as np
import pytest
import tensorflow as tf
from graphdef_models import built, check, refusal, saved
from onnx_models import assert_outputs, floats, run

raw = tf.raw_ops
X = floats(3, 4, 5)
IMAGE = floats(2, 7, 6, 4)
VOLUME = floats(2, 5, 4, 6, 2)
WHOLE = np.array([[7, -7, 7, -7, 0, 6], [2, 2, -2, -2, 3, -3]], np.int32)


def each(names, *inputs, **attributes):
    return [
        getattr(raw, name)(**dict(zip("xy", inputs, strict=False)), **attributes) for name in names.split()
    ]


def activations(x):
    names = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign"
    plain = [getattr(raw, name)(features=4 * x) for name in names.split()]
    return plain, tf.nn.softmax(x), tf.nn.softmax(x, 1), tf.nn.log_softmax(x), tf.nn.gelu(x), tf.nn.silu(x)


def reductions(x):
    reducers = tf.reduce_sum, tf.reduce_prod, tf.reduce_mean, tf.reduce_max, tf.reduce_min
    return [[f(x), f(x, -1), f(x, [0, 2], keepdims=True), f(x, [])] for f in reducers]


def batch_norm(x, **options):
    channels = floats(4, 4)
    statistics = {} if options["is_training"] else {"mean": channels[2], "variance": abs(channels[3])}
    return tf.compat.v1.nn.fused_batch_norm(x, channels[0], channels[1], **statistics, **options)[0]


def resizes(x):
    modes = {}, {"align_corners": True}, {"half_pixel_centers": True}
    return [
        resize(images=x, size=size, **mode)
        for resize in (raw.ResizeBilinear, raw.ResizeBicubic, raw.ResizeNearestNeighbor)
        for size in ([14, 12], [3, 22], [1, 4])
        for mode in modes
    ]


def conv_transposes(x):
    return [
        tf.nn.conv2d_transpose(x, floats(3, 2, 5, 4), [tf.shape(x)[0], *size, 5], strides, padding)
        for size, strides, padding in [
            ((14, 12), 2, "SAME"),
            ((19, 18), 3, "SAME"),
            ((16, 12), 2, "VALID"),
            ((12, 12), 2, [[0, 0], [1, 2], [1, 0], [0, 0]]),
        ]
    ]


CASES = {
    "unary": (
        lambda x: each("Abs Neg Sign Floor Ceil Round Rint Square Reciprocal Inv Exp Expm1 Erf Erfc", x),
        X,
    ),
    "trigonometric": (lambda x: each("Sin Cos Tan Atan Sinh Cosh Tanh Asinh Sigmoid", x), X),
    "positive": (lambda x: each("Sqrt Rsqrt Log Log1p Acosh", x + 1), abs(X)),
    "below one": (lambda x: each("Asin Acos Atanh", x / 4), X),
    "special values": (lambda x: each("IsNan IsInf IsFinite", x), np.float32([1, np.nan, np.inf, -np.inf])),
    "binary": (
        lambda x, y: each(
            "Add AddV2 Sub Mul Div RealDiv FloorDiv FloorMod Mod Atan2 Maximum Minimum SquaredDifference",
            x,
            y,
        ),
        X,
        floats(4, 1),
    ),
    "floor of the rounded quotient": (lambda x: x // 0.1, np.float32([1, -1, 0.35])),
    "zeros that win": (
        lambda x, y: each("DivNoNan MulNoNan Xdivy Xlogy Xlog1py Pow", x, y),
        np.float32([0, 0, 2, np.inf, 3]),
        np.float32([0, 2, 0, 0, 2]),
    ),
    "integers": (
        lambda x: (
            each("Div FloorDiv FloorMod Mod TruncateMod BitwiseAnd BitwiseOr BitwiseXor", x[0], x[1])
            + [~x, x**2]
        ),
        WHOLE,
    ),
    "comparisons": (lambda x: each("Equal NotEqual Less LessEqual Greater GreaterEqual", x, 2), WHOLE),
    "logic": (
        lambda x: [each("LogicalAnd LogicalOr", x[0], x[1]), ~x, tf.reduce_any(x, 0), tf.reduce_all(x, 0)],
        WHOLE > 0,
    ),
    "select": (
        lambda x: [
            tf.where(x > 0, x, -1.0),
            raw.Select(condition=x[:, 0, 0] > 0, x=x, y=-x),
            tf.where(True, 1.0, x),
        ],
        X,
    ),
    "clip and sums": (
        lambda x: [
            raw.ClipByValue(t=x, clip_value_min=-1.0, clip_value_max=0.5),
            tf.add_n([x, x, x * x]),
            tf.nn.l2_loss(x),
        ],
        X,
    ),
    "casts": (lambda x: [tf.cast(3 * x, to) for to in ("int32", "int64", "bool", "float16", "float64")], X),
    "complex": (
        lambda x: (
            [f(tf.complex(x, x + 1)) for f in (tf.math.real, tf.math.imag, tf.abs, tf.math.conj)]
            + [tf.matmul(tf.complex(x, x + 1), tf.complex(x, -x), adjoint_a=True)]
        ),
        X,
    ),
    "activations": (activations, X),
    "reductions": (reductions, X),
    "reductions of a scalar": (
        lambda x: [raw.Max(input=x, axis=tf.range(0)), tf.reduce_sum(x)],
        np.array(3, np.int32),
    ),
    "constants that are operands": (
        lambda x: [
            tf.math.divide_no_nan(x, 0.0),
            tf.math.xlogy(0.0, x),
            tf.where(x > 0, 1, 0),
            2**x,
            tf.stack([1, 2]) + 1,
            tf.expand_dims(x, [1]),
        ],
        X,
    ),
    "normalisation as arithmetic": (
        lambda x: [
            tf.nn.batch_normalization(part, *abs(floats(4, 5)), 0.01)
            for part in (x, x[0, 0], x[..., :1], x[0, 0, 0])
        ],
        X,
    ),
    "mean of integers": (lambda x: tf.reduce_mean(x, 0), WHOLE),
    "winners": (
        lambda x: [tf.argmax(x, 1), tf.argmin(x, -1, tf.int32), tf.math.top_k(x, 2), tf.argsort(x)],
        X,
    ),
    "running": (
        lambda x: [
            f(x, 1, e, r) for f in (tf.cumsum, tf.math.cumprod) for e in (False, True) for r in (False, True)
        ],
        X,
    ),
    "matmul": (
        lambda x: [
            x @ floats(4, 2),
            tf.matmul(x, x, transpose_a=True),
            tf.matmul(x, floats(5, 4), transpose_b=True),
        ],
        floats(3, 4),
    ),
    "batched matmul": (
        lambda x: [x @ floats(5, 2), tf.matmul(x, x, adjoint_a=True), tf.matmul(x, x, adjoint_b=True)],
        X,
    ),
    "einsum": (
        lambda x: [tf.einsum("abc,cde->abde", x, floats(5, 2, 3)), tf.einsum("...ij,...kj->...ik", x, x)],
        X,
    ),
    "shapes": (
        lambda x: [tf.shape(x), tf.shape(x, tf.int64), tf.size(x), raw.Rank(input=x), tf.shape_n([x, x[0]])],
        X,
    ),
    "reshape": (
        lambda x: [
            tf.reshape(x, [-1, 10]),
            tf.reshape(x, [tf.shape(x)[0] * 2, -1]),
            tf.reshape(x, tf.concat([tf.shape(x)[:-2], [20]], 0)),
            tf.tensordot(x, floats(5, 2), 1),
        ],
        X,
    ),
    "axes": (
        lambda x: [
            tf.transpose(x),
            tf.transpose(x, [1, 2, 0]),
            tf.expand_dims(x, -1),
            tf.squeeze(x[:, :1], 1),
            tf.squeeze(x[0, :1]),
        ],
        X,
    ),
    "making": (
        lambda x: [
            tf.fill(tf.shape(x), 2.5),
            raw.ZerosLike(x=x),
            raw.OnesLike(x=x > 0),
            tf.range(tf.shape(x)[0]),
            tf.range(1.0, -1.0, -0.3),
            tf.broadcast_to(x[:, :1], [2, tf.shape(x)[0], 3, 5]),
            tf.tile(x, [2, 1, 3]),
        ],
        X,
    ),
    "one hot": (lambda x: [tf.one_hot(x, 7), tf.one_hot(x, 3, 5, -1, axis=0)], WHOLE),
    "joining": (
        lambda x: [
            tf.concat([x, -x, x], -1),
            raw.Concat(concat_dim=0, values=[x, x]),
            [tf.stack([x, -x], a) for a in (0, 2, -1)],
        ],
        X,
    ),
    "cutting": (
        lambda x: [
            tf.split(x, 2, 1),
            tf.split(x, [1, -1, 2], -1),
            tf.unstack(x, axis=1),
            tf.slice(x, [1, 0, 2], [-1, 3, -1]),
        ],
        X,
    ),
    "slices by sizes": (
        lambda x: [x[: tf.shape(x)[0] - 1], x[tf.shape(x)[0] - 1], tf.range(9)[: tf.shape(x)[0]]],
        X,
    ),
    "index that is data": (lambda x, i: [x[i], x[:, i]], X, np.array(-2, np.int32)),
    "turning": (lambda x: [tf.reverse(x, [0, -1]), tf.roll(x, -2, 1), tf.roll(x, [1, 7, 1], [0, 2, 2])], X),
    "bands": (lambda x: [tf.linalg.band_part(x, *band) for band in ((-1, 0), (1, 2), (0, -1))], X),
    "diagonals": (
        lambda x: [
            tf.linalg.diag(x, padding_value=2),
            tf.linalg.diag_part(x),
            tf.linalg.set_diag(x, x[..., 0]),
            tf.eye(tf.shape(x)[0]),
        ],
        X,
    ),
    "bits": (lambda x: tf.bitcast(x, tf.int32), X),
    "broadcast shapes": (
        lambda x: [tf.broadcast_dynamic_shape(tf.shape(x[:, :1]), [2, 1]), tf.linspace(x[:, 0], x[0, 0], 4)],
        X,
    ),
    "gather": (
        lambda x, i: [
            tf.gather(x, i, axis=1),
            raw.Gather(params=x, indices=i),
            tf.gather(x, i, batch_dims=1),
            tf.gather(x, i, axis=2, batch_dims=1),
            tf.gather_nd(x, i),
        ],
        X,
        np.int32([[0, 2], [1, 1], [2, 0]]),
    ),
    "scatter": (
        lambda x, i: [
            tf.scatter_nd(i, x[:, 0], [3, 4, 5]),
            [
                getattr(tf, f"tensor_scatter_nd_{name}")(x, i, x[:, 0])
                for name in ("update", "add", "max", "min")
            ],
        ],
        X,
        np.int32([[0, 2], [1, 1], [2, 0]]),
    ),
    "passing on": (
        lambda x: [
            tf.stop_gradient(x),
            tf.ensure_shape(x, [None, 4, 5]),
            tf.debugging.check_numerics(x, "x"),
            raw.Snapshot(input=x),
            tf.identity_n([x, -x]),
            x * tf.compat.v1.placeholder_with_default(2.0, []),
        ],
        X,
    ),
    "blocks": (
        lambda x: [
            tf.space_to_batch(x, [2, 3], [[1, 0], [2, 1]]),
            tf.batch_to_space(tf.tile(x, [3, 1, 1, 1]), [3], [[1, 2]]),
            tf.nn.atrous_conv2d(x, floats(3, 3, 4, 2), 2, "SAME"),
            tf.nn.depth_to_space(x, 2),
            tf.nn.space_to_depth(x[:, 1:], 3),
            tf.image.extract_patches(x, [1, 3, 2, 1], [1, 2, 2, 1], [1, 1, 2, 1], "SAME"),
        ],
        IMAGE,
    ),
    "groups": (lambda x: tf.nn.conv2d(x, floats(3, 3, 2, 6), 1, "SAME"), IMAGE),
    "transposed convolutions": (conv_transposes, IMAGE),
    "volumes": (
        lambda x: [
            tf.nn.conv3d(x, floats(2, 3, 2, 2, 3), [1, 2, 1, 2, 1], "SAME"),
            tf.nn.conv3d_transpose(x, floats(2, 3, 2, 3, 2), [2, 10, 8, 12, 3], 2, "SAME"),
            tf.nn.max_pool3d(x, 2, 2, "SAME"),
            tf.nn.avg_pool3d(x, 3, 2, "SAME"),
        ],
        VOLUME,
    ),
    "window from inputs": (
        lambda x: raw.MaxPoolV2(input=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding="SAME"),
        IMAGE,
    ),
    "normalisation": (
        lambda x: [
            batch_norm(x, is_training=False),
            batch_norm(x, is_training=True),
            batch_norm(tf.transpose(x, [0, 3, 1, 2]), is_training=True, data_format="NCHW"),
            tf.nn.local_response_normalization(x, 1, 2.0, 0.3, 0.75),
            tf.nn.bias_add(x, floats(4)),
            tf.nn.bias_add(x, floats(7), "NCHW"),
        ],
        IMAGE,
    ),
    "resize": (resizes, IMAGE),
}


@pytest.mark.parametrize("name", CASES)
def test_operators(name):
    check(*CASES[name])


def test_positions_of_true_elements():
    check(tf.where, X > 0)


def random_index(generator, shape):
    """Any of NumPy's basic indexing that is valid for the shape."""

    def item(size):
        if generator.random() < 0.3:
            return generator.randrange(-size, size)
        ends = [generator.choice([None, generator.randint(-size - 2, size + 2)]) for _ in range(2)]
        return slice(*ends, generator.choice([None, 1, 2, 3, -1, -2]))

    first = generator.randint(0, len(shape))
    last = generator.randint(first, len(shape))
    items = [item(size) for size in shape[:first]]
    if generator.random() < 0.5:
        items += [..., *(item(size) for size in shape[last:])]
    for _ in range(generator.randint(0 if items else 1, 2)):
        items.insert(generator.randint(0, len(items)), None)
    return tuple(items)


@pytest.mark.parametrize("free_axes", [0, 3])
def test_strided_slices(free_axes):
    generator = random.Random(free_axes)
    check(lambda x: [x[random_index(generator, X.shape)] for _ in range(100)], X, free_axes=free_axes)


@pytest.mark.parametrize("free_axes", [0, 3])
def test_paddings(free_axes):
    generator = random.Random(free_axes)

    def padded(x, mode):
        paddings = [[generator.randrange(size), generator.randrange(size)] for size in X.shape]
        return tf.pad(x, paddings, mode, generator.choice([0, 1.5]))

    check(
        lambda x: [padded(x, mode) for mode in ["CONSTANT", "REFLECT", "SYMMETRIC"] * 6],
        X,
        free_axes=free_axes,
    )


def random_windows(generator, x):
    size = [generator.randint(1, 3) for _ in range(2)]
    strides = [1, generator.randint(1, 3), generator.randint(1, 3), 1]
    named = generator.choice(["SAME", "VALID"])
    explicit = [[0, 0], *([generator.randrange(k), generator.randrange(k)] for k in size), [0, 0]]
    padding = generator.choice([named, named, explicit])
    return [
        tf.nn.conv2d(x, floats(*size, 4, 3), strides, padding),
        tf.nn.conv2d(x, floats(*size, 4, 3), 1, padding, dilations=[1, 2, generator.randint(1, 2), 1]),
        tf.nn.depthwise_conv2d(x, floats(*size, 4, 2), [1, strides[1], strides[1], 1], padding),
        tf.nn.max_pool2d(x, size, strides, padding),
        tf.nn.avg_pool2d(x, size, strides, named),
    ]


@pytest.mark.parametrize("free_axes", [0, 3])
def test_windows(free_axes):
    generator = random.Random(free_axes)
    check(lambda x: [random_windows(generator, x) for _ in range(10)], IMAGE, free_axes=free_axes)


def test_channels_first():
    """TensorFlow runs few of these on a CPU, so the graph that it ran is turned round."""

    def layers(x):
        windows = [random_windows(random.Random(seed), x) for seed in range(4)]
        sizes = tf.constant([2, 14, 12, 2], name="sizes")
        transposed = tf.nn.conv2d_transpose(x, floats(3, 3, 2, 4), sizes, 2, "SAME")
        return windows, transposed, tf.nn.depth_to_space(x, 2), batch_norm(x, is_training=False)

    graph_def, _, wanted = built(layers, IMAGE)
    order = [0, 3, 1, 2]
    for node in graph_def.node:
        if node.name == "sizes":
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto([2, 2, 14, 12]))
        if node.op not in ("Placeholder", "Const", "Identity"):
            node.attr["data_format"].s = b"NCHW"
        for key in set(node.attr) & {"strides", "ksize", "dilations", "explicit_paddings"}:
            node.attr[key].list.i[:] = np.reshape(node.attr[key].list.i, (4, -1))[order].ravel()
    graph_def.node[0].attr["shape"].shape.CopyFrom(tf.TensorShape([None, 4, 7, 6]).as_proto())
    got = run(saved(graph_def), {"x0": IMAGE.transpose(order)})
    assert_outputs(got, {name: value.transpose(order) for name, value in wanted.items()})


def test_dilated_transposed_convolution():
    """TensorFlow has none on a CPU, but it equals one whose filter has zeros between its taps."""
    taps = floats(3, 2, 5, 4)
    spread = np.zeros((5, 3, 5, 4), np.float32)
    spread[::2, ::2] = taps
    graph_def, inputs, wanted = built(
        lambda x: tf.nn.conv2d_transpose(x, tf.constant(spread, name="filter"), [2, 7, 6, 5], 1, "SAME"),
        IMAGE,
    )
    nodes = {node.name: node for node in graph_def.node}
    nodes["filter"].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(taps))
    nodes["conv2d_transpose"].attr["dilations"].list.i[:] = [1, 2, 2, 1]
    assert_outputs(run(saved(graph_def), inputs), wanted)


def test_unsupported_operators_are_listed_together():
    message = refusal(
        lambda x: [tf.math.lgamma(tf.math.lgamma(x)), tf.nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")],
        IMAGE,
    )
    assert "Lgamma" in message
    assert "moves over the batch or the channels" in message
