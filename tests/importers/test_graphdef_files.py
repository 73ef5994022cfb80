"""How a GraphDef may be stored, which of its tensors are the outputs, and what a bad file is told."""

from pathlib import Path

import numpy as np
import onnx_models
import pytest
import tensorflow as tf
from graphdef_models import built, saved, traced, v1
from harness import refused, write
from onnx import numpy_helper
from onnx_models import assert_outputs, floats, run

X = floats(2, 4)


def node(name, op, *inputs, **attributes):
    """In text format, as is each attribute."""
    fields = [f'input: "{text}"' for text in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def constant(name, dtype, sizes, values):
    dims = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return node(name, "Const", value=f"tensor {{ dtype: {dtype} tensor_shape {{ {dims} }} {values} }}")


INPUT = node("x", "Placeholder", dtype="type: DT_FLOAT", shape="shape { dim { size: -1 } dim { size: 4 } }")
HALVES = (
    INPUT
    + constant("axis", "DT_INT32", [], "int_val: 1")
    + node("split", "Split", "axis", "x:0", num_split="i: 2")
)


def dense(x):
    with tf.control_dependencies([tf.debugging.assert_less(x, 100.0), tf.no_op()]):
        return tf.nn.relu(x @ floats(4, 3))


@pytest.mark.parametrize(
    ("path", "prefix", "newline"),
    [
        ("a.pbtxt", "", "\n"),
        ("a.PBTXT", "\ufeff", "\r\n"),
        ("text.pb", "", "\n"),
        ("a.pbtxt", "later { x: Y }\n", "\n"),
    ],
)
def test_text_form(path, prefix, newline):
    graph_def, inputs, wanted = built(dense, X)
    assert_outputs(run(write(path, prefix + str(graph_def).replace("\n", newline)), inputs), wanted)


def test_nodes_in_any_order():
    graph_def, inputs, wanted = built(dense, X)
    graph_def.node.reverse()
    assert_outputs(run(saved(graph_def), inputs), wanted)


def test_forms_of_constants():
    cases = {
        "repeated": ("DT_FLOAT", [2, 50], "float_val: 1.5", np.full((2, 50), 1.5, np.float32)),
        "short": ("DT_INT64", [4], "int64_val: [1, -2]", np.int64([1, -2, -2, -2])),
        "none": ("DT_DOUBLE", [3], "", np.zeros(3)),
        "empty": ("DT_FLOAT", [0, 2], "", np.zeros((0, 2), np.float32)),
        "content": ("DT_INT16", [2], r'tensor_content: "\001\000\376\377"', np.int16([1, -2])),
        "narrow": ("DT_INT8", [2], "int_val: [-3, 4]", np.int8([-3, 4])),
        "unsigned": ("DT_UINT32", [], "uint32_val: 4000000000", np.uint32(4000000000)),
        "half": ("DT_HALF", [2], "half_val: [15360, 49152]", np.float16([1, -2])),
        "flags": ("DT_BOOL", [3], "bool_val: [false, true]", np.array([False, True, True])),
        "pairs": ("DT_COMPLEX64", [2], "scomplex_val: [1, -2]", np.complex64([1 - 2j, 1 - 2j])),
    }
    text = "".join(constant(name, *case[:3]) for name, case in cases.items())
    text += constant("brain", "DT_BFLOAT16", [2], "half_val: 16320") + node(
        "wide", "Cast", "brain", DstT="type: DT_FLOAT"
    )
    wanted = {name: case[3] for name, case in cases.items()} | {"wide": np.float32([1.5, 1.5])}
    assert_outputs(run(write("a.pbtxt", text), {}, "--outputs", ",".join(wanted)), wanted, 0)


def test_default_outputs_are_what_nothing_reads():
    idle = node("other", "Placeholder", dtype="type: DT_STRING") + node("init", "NoOp", "^x")
    assert_outputs(run(write("a.pbtxt", HALVES + idle), {"x": X}), {"split": X[:, :2], "split:1": X[:, 2:]})


def test_named_outputs_need_only_their_own_nodes():
    rest = (
        node("net/neg", "Neg", "split")
        + node("v", "VariableV2")
        + node("loss", "Mystery", "net/neg", "v", "absent")
    )
    path = write("a.pbtxt", HALVES + rest)
    assert_outputs(
        run(path, {"x": X}, "--outputs", "split:1,net/neg:0"), {"split:1": X[:, 2:], "net/neg": -X[:, :2]}
    )
    assert "did you mean 'net/neg'" in refused("flatten", path, "--outputs", "net/nag")
    assert "node 'split' has no output 2" in refused("flatten", path, "--outputs", "split:2")


def test_input_of_unknown_rank_takes_that_of_its_value():
    path = write("a.pbtxt", node("x", "Placeholder", dtype="type: DT_FLOAT") + node("y", "Neg", "x"))
    assert_outputs(run(path, {"x": X}), {"y": -X})
    assert "--shape" in refused("flatten", path)


def test_a_long_chain():
    chain = "".join(node(f"n{n + 1}", "Identity", f"n{n}") for n in range(50000))
    assert_outputs(run(write("a.pbtxt", INPUT + node("n0", "Neg", "x") + chain), {"x": X}), {"n50000": -X})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "this file is empty"),
        (INPUT + "node { name: 5 }", "a.pbtxt:2:14: error: this is no GraphDef in text format"),
        (INPUT.encode("utf-16"), "not UTF-8"),
        ("item { id: 1 }", "no TensorFlow GraphDef"),
        (INPUT, "name its outputs with --outputs"),
        (INPUT + INPUT + node("y", "Neg", "x"), "two nodes are named 'x'"),
        (node("y", "Neg", "x"), "reads node 'x', which it lacks"),
        (INPUT + node("y", "Neg", "x:one"), "'x:one' names no tensor"),
        (node("a", "Neg", "b") + node("b", "Neg", "a") + node("y", "Neg", "a"), "depends on itself"),
        (INPUT + node("y", "PartitionedCall", "x", Tout="list { type: DT_FLOAT }"), "lacks the function"),
        (
            constant("c", "DT_FLOAT", [1], "float_val: [1, 2]") + node("y", "Neg", "c"),
            "f32[1] holds 2 values",
        ),
        (
            constant("c", "DT_FLOAT", [2], 'tensor_content: "abc"') + node("y", "Neg", "c"),
            "holds 3 bytes, not 8",
        ),
        (constant("c", "DT_STRING", [], 'string_val: "a"') + node("y", "Identity", "c"), "strings"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_text(text, message):
    assert message in refused("flatten", write("a.pbtxt", text))


def test_truncated_file():
    whole = built(lambda x: x @ floats(4, 300), X)[0].SerializeToString()
    for size in (10, len(whole) // 2, len(whole) - 1):
        assert "truncated" in refused("flatten", write("a.pb", whole[:size]))


def test_other_messages_are_named():
    model = onnx_models.model([onnx_models.node("Neg", ["x"], ["y"])], {"x": X})
    assert "an ONNX model" in refused("flatten", write("a.pb", model.SerializeToString()))
    assert "an ONNX tensor" in refused(
        "flatten", write("a.pb", numpy_helper.from_array(X).SerializeToString())
    )


def test_variables_are_told_how_to_freeze():
    weight = tf.Variable(floats(4))
    assert "freeze it first" in refused(
        "flatten", saved(traced(lambda x: x * weight, {"x": X}).graph.as_graph_def())
    )
    for use_resource in (False, True):
        with tf.Graph().as_default() as graph:
            tf.multiply(v1.Variable(1.0, name="gain", use_resource=use_resource), 2.0)
        assert "variables, such as 'gain'" in refused("flatten", saved(graph.as_graph_def()))


def test_the_advice_to_a_saved_model_works():
    module = tf.Module()
    module.weight = tf.Variable(floats(4))
    tf.saved_model.save(module, "folder", traced(lambda x: x * module.weight, {"x": X}))
    first, *python = refused("flatten", Path("folder", "saved_model.pb")).splitlines()
    assert "this is a SavedModel" in first
    exec("\n".join(line.strip() for line in python), {"tf": tf, "folder": "folder"})
    assert_outputs(run("frozen.pb", {"x": X}), {"Identity": X * floats(4)})
