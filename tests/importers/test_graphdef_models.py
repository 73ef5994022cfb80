"""Frozen Keras models and `tf.function`s give TensorFlow's results, with the batch left unknown."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from graphdef_models import check, frozen
from harness import hdfg, refused
from keras import layers
from onnx_models import assert_outputs, floats, run

IMAGE = floats(2, 12, 12, 3)
IDS = np.int32([[3, 1, 4, 1, 5, 9], [2, 6, 5, 0, 0, 0]])


def cnn():
    return keras.Sequential(
        [
            layers.Input((12, 12, 3)),
            layers.Conv2D(4, 3, 2, "same", activation="relu", name="stem"),
            layers.BatchNormalization(),
            layers.SeparableConv2D(4, 3, dilation_rate=2, padding="same"),
            layers.MaxPooling2D(),
            layers.UpSampling2D(),
            layers.Conv2DTranspose(3, 3, 2, "same"),
            layers.GroupNormalization(1),
            layers.AveragePooling2D(3, 2, "same"),
            layers.Conv2D(6, 3, groups=3),  # Keras calls a function for groups.
            layers.Flatten(),
            layers.Dense(5, "softmax"),
        ]
    )


def mlp():
    hidden = [layers.Dense(8, "swish"), layers.Dropout(0.5), layers.Dense(8), layers.PReLU()]
    return keras.Sequential([layers.Input((6,)), *hidden, layers.Dense(2, "sigmoid")])


def transformer():
    ids = layers.Input((None,), dtype="int32")
    h = layers.Embedding(10, 8, mask_zero=True)(ids)
    h = layers.LayerNormalization()(h + layers.MultiHeadAttention(2, 4)(h, h, use_causal_mask=True))
    h = layers.LayerNormalization()(h + layers.Dense(8)(layers.Dense(16, "gelu")(h)))
    return keras.Model(ids, layers.Dense(3)(layers.GlobalAveragePooling1D()(h)))


def recurrent():
    both_ways = layers.Bidirectional(layers.LSTM(3, return_sequences=True))
    embedding = layers.Embedding(10, 4, mask_zero=True)
    return keras.Sequential([layers.Input((None,), dtype="int32"), embedding, both_ways, layers.GRU(3)])


def with_random_weights(model):
    """Keras starts biases and statistics at values that would hide a mistake."""
    generator = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(generator.uniform(0.5 if "variance" in weight.name else -1, 1, weight.shape))
    return model


@pytest.mark.filterwarnings("ignore:Layer .* does not support masking")
def test_keras_models():
    """They share a graph, so that each target starts once."""
    models = [with_random_weights(make()) for make in (cnn, mlp, transformer, recurrent)]
    inputs = {"x": IMAGE, "features": floats(3, 6), "ids": IDS}

    def together(x, features, ids):
        return [model(value) for model, value in zip(models, (x, features, ids, ids), strict=True)]

    path, wanted = frozen(together, inputs, free_axes={"ids": 2})
    for target in ("ref", "cpp", "pytorch"):
        assert_outputs(run(path, inputs, target=target), wanted, 1e-4)


def test_a_model_is_written_out_by_layer_and_reaches_native_operators():
    model = with_random_weights(cnn())
    path, wanted = frozen(lambda x: model(x), {"x": IMAGE})
    hdfg("flatten", path, "--depth", "0", "-o", "model.yaml")
    assert_outputs(run("model.yaml", {"x": IMAGE}), wanted, 1e-4)
    listing = hdfg("flatten", path).stdout
    assert "stem" in listing
    assert "sequential" not in listing
    hdfg("translate", path, "--target", "pytorch", "-o", "out")
    code = "".join(file.read_text() for file in Path("out").glob("*.py"))
    assert all(f"F.{name}(" in code for name in ("conv2d", "conv_transpose2d", "max_pool2d", "batch_norm"))


def test_calls_within_calls():
    @tf.function
    def inner(x):
        return tf.math.top_k(x, 2)[::-1], tf.split(x, 2, 1)[1], x

    check(tf.function(lambda x: [inner(x), inner(-x)]), floats(3, 4))


@pytest.mark.parametrize("sign", [1, -1])
def test_branches(sign):
    check(
        lambda x: tf.cond(tf.reduce_sum(x) > 0, lambda: (x * 2, x), lambda: (x - 1, -x)),
        sign * abs(floats(2, 3)),
    )


@pytest.mark.parametrize("limit", [None, 3])
def test_loop_that_stops_on_data(limit):
    def grow(x):
        def is_small(_, y):
            return tf.reduce_sum(y) < 1000

        return tf.while_loop(is_small, lambda n, y: (n + 1, 2 * y + x), (0, x), maximum_iterations=limit)

    check(grow, abs(floats(2, 3)))


def test_loops_over_rows():
    check(
        lambda x: [tf.map_fn(tf.reduce_sum, x), tf.scan(lambda a, b: a / 2 + b, x, tf.ones(3))], floats(4, 3)
    )


def test_lowered_control_flow_is_told_how_to_freeze():
    path, _ = frozen(lambda x: tf.map_fn(tf.tanh, x), {"x": floats(2, 3)}, lower_control_flow=True)
    assert "lower_control_flow=False" in refused("flatten", path)
