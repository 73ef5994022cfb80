"""What TensorFlow's users do with a module: train it, save it and freeze it."""

import numpy as np
import pytest
import tensorflow as tf
from harness import assert_same, design
from operations import both_results, check_operations, check_primitives
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from translated import load

X = np.arange(6, dtype=np.float32).reshape(3, 2)


def recurrence(*more):
    return design(
        ["x: input f32[N, 2]", "w: param f32[2] = [0.5, 2]", "y: output f32[2]"],
        ["{for: t < N, do: [{if: 'x[t, 0] > 0', then: ['y = w * y + x[t]']}]}", *more],
        locals_=["total: state f32[2] = 1"] if more else [],
    )


@pytest.mark.parametrize("name", ["bool", "i8", "u64", "f16", "f32", "f64", "c64"])
def test_operations(name):
    check_operations("tensorflow", name, ulps=16 if name[0] == "c" else 8, subnormals=False)


@pytest.mark.parametrize("name", ["u8", "f32"])
def test_primitives(name):
    check_primitives("tensorflow", name)


@pytest.mark.parametrize(
    ("sizes", "dilation", "groups"), [("9", 1, 2), ("9, 8", 1, 1), ("9, 8", 2, 2), ("6, 5, 7", 1, 1)]
)
def test_convolution(sizes, dilation, groups):
    options = f"stride=2, padding=1, dilation={dilation}, groups={groups}"
    kernel = (4, 4 // groups, *[2] * len(sizes.split(",")))
    source = design(
        [f"x: input f32[B, 4, {sizes}]", f"w: input f32{list(kernel)}", "y: output f32[B]"],
        [f"z = nn.conv(x, w, {options})", "y[b] = sum(z[b] * z[b])"],
        others="import: [nn]\n",
    )
    rng = np.random.default_rng(0)
    shape = (2, 4, *map(int, sizes.split(",")))
    inputs = {"x": rng.standard_normal(shape, np.float32), "w": rng.standard_normal(kernel, np.float32)}
    model = load(source, "tensorflow")
    got, wanted = both_results(source, "tensorflow", inputs, model)
    assert_same(got["y"], wanted["y"], 1e-5)

    # The result is quadratic in each input.
    tensors = [tf.constant(value) for value in inputs.values()]
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        total = tf.reduce_sum(model.loaded(*tensors))
    for tensor, gradient in zip(tensors, tape.gradient(total, tensors), strict=True):
        assert_same(tf.reduce_sum(tensor * gradient).numpy(), 2 * total.numpy(), 1e-4)


def test_weights_train_through_control_flow():
    model = load(recurrence(), "tensorflow").loaded
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(X))
    (gradient,) = tape.gradient(loss, model.trainable_variables)
    assert_same(gradient.numpy(), X[1])


def test_a_saved_model_takes_any_size_and_keeps_its_state():
    model = load(recurrence("total += y", "y = total"), "tensorflow").loaded
    assert len(model.trainable_variables) == 1
    tf.saved_model.save(model, "saved")
    restored = tf.saved_model.load("saved")
    (spec,) = restored.signatures["serving_default"].structured_input_signature[1].values()
    assert spec.shape.as_list() == [None, 2]
    assert_same(restored(X).numpy(), np.float32([6, 12]))
    assert_same(restored(X[:2]).numpy(), np.float32([8, 15]))


def test_a_frozen_graph_has_no_variables_and_the_same_result():
    model = load(recurrence(), "tensorflow").loaded
    frozen = convert_variables_to_constants_v2(model.__call__.get_concrete_function())
    graph_def = tf.compat.v1.GraphDef.FromString(frozen.graph.as_graph_def().SerializeToString())
    assert not [node.op for node in graph_def.node if "Var" in node.op]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        assert_same(session.run(frozen.outputs[0].name, {frozen.inputs[0].name: X}), np.float32([5, 11]))


def test_each_component_is_a_module():
    source = design(
        ["x: input f32[2]", "y: output f32[2]"],
        ["first: h = scale(x)", "variables: y = scale(h)"],
        others="""
  scale:
    args:
      - x: input f32[2]
      - y: output f32[2]
    locals:
      - w: param f32[2] = 2
    body:
      - y = w * x
""",
    )
    model = load(source, "tensorflow", "--param=variables/w=3").loaded
    assert len(model.submodules) == 2
    assert_same(model.first(tf.constant(X[1])).numpy(), 2 * X[1])
    assert_same(model(X[1]).numpy(), 6 * X[1])


def test_a_bad_subscript_or_size_fails_the_call():
    source = design(["x: input f32[N]", "at: input i32[N]", "y: output f32[N]"], ["y[i] = x[at[i]]"])
    model = load(source, "tensorflow")
    for at in ([0, -1], [0]):
        with pytest.raises(tf.errors.InvalidArgumentError):
            model(X[0], np.int32(at))
