"""An ONNX model's local functions."""

import numpy as np
import pytest
from harness import hdfg
from onnx import AttributeProto, helper
from onnx_models import assert_outputs, check, floats, graph, model, node, refusal, run, saved

X = {"x": [1, -2]}


def function(name, inputs, outputs, nodes, opset=21, **options):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, inputs, outputs, nodes, opsets, **options)


def call(function_name, inputs, outputs, **attributes):
    return node(function_name, inputs, outputs, domain="local", **attributes)


def referring(proto, name, to, kind=AttributeProto.FLOAT):
    """Gives the node an attribute that takes its value from the call's."""
    proto.attribute.add(name=name, ref_attr_name=to, type=kind)
    return proto


TWICE = function("Twice", "a", "b", [node("Add", "aa", "b")])
LEAKY = [referring(node("LeakyRelu", "a", "b"), "alpha", "slope")]


def test_each_call_has_its_own_tensors():
    scale = function("Scale", "a", "b", [node("Constant", "", "x", value_float=3.0), node("Mul", "ax", "b")])
    nodes = [
        call("Twice", "x", "b"),
        call("Scale", "b", "a"),
        call("Scale", "a", "c"),
        call("Twice", "c", "y"),
    ]

    assert_outputs(check(nodes, X, functions=[TWICE, scale]), {"y": [36, -72]})


def test_each_call_is_an_instance():
    square = function("Square", "a", "c", [node("Abs", "a", "b"), node("Mul", "bb", "c")])
    nodes = [call("Square", "x", "a"), call("Square", "a", "b"), call("Square", "b", "y", name="last")]

    listing = hdfg("flatten", saved(model(nodes, X, functions=[square])), "--depth", 0).stdout

    assert listing.count("component Square") == 1
    assert listing.count(" Square(") == 3
    assert "last" in listing


def test_attributes_come_from_the_call_then_the_function_then_the_operator():
    functions = [
        function("Preset", "a", "b", LEAKY, attribute_protos=[helper.make_attribute("slope", 0.25)]),
        function("Bare", "a", "b", LEAKY, attributes=["slope"]),
        function("Outer", "a", "b", [referring(call("Preset", "a", "b"), "slope", "s")], attributes=["s"]),
    ]
    nodes = [
        call("Preset", "x", "a", slope=0.5),
        call("Preset", "x", "b"),
        call("Bare", "x", "c"),
        call("Outer", "x", "d", s=2.0),
        call("Outer", "x", "e"),
    ]

    got = run(saved(model(nodes, X, functions=functions, outputs="abcde")), X)

    assert_outputs(got, {"a": [1, -1], "b": [1, -0.5], "c": [1, -0.02], "d": [1, -4], "e": [1, -0.5]})


def test_overloads():
    functions = [function("F", "a", "b", [node(name, "a", "b")], overload=name) for name in ("Neg", "Abs")]
    nodes = [call("F", "x", "a", overload="Abs"), call("F", "a", "y", overload="Neg")]

    assert_outputs(run(saved(model(nodes, X, functions=functions)), X), {"y": [-1, -2]})


def test_a_function_has_its_own_opset():
    old = function("Old", "a", "b", [node("Softmax", "a", "b")], opset=11)
    inputs = {"x": np.zeros((1, 2, 2), np.float32)}
    nodes = [call("Old", "x", "a"), node("Softmax", "x", "b")]

    got = run(saved(model(nodes, inputs, functions=[old], outputs="ab")), inputs)

    assert_outputs(got, {"a": inputs["x"] + 0.25, "b": inputs["x"] + 0.5})


@pytest.mark.parametrize("inputs", [["x"], ["x", "", "w"], ["x", "w"]], ids=repr)
def test_inputs_left_out(inputs):
    clip = function("Limit", "alh", "b", [node("Clip", "alh", "b")])

    check([call("Limit", inputs, "y")], X, {"w": 0.5}, functions=[clip])


def test_outputs_that_are_left_out_repeated_constant_or_inputs():
    body = [node("Neg", "a", "b"), node("Abs", "b", "c"), node("Constant", "", "k", value_floats=[7.0, 8.0])]
    proto = model(
        [call("F", "x", ["p", "", "q", "r", "s"])], X, functions=[function("F", "a", "abcck", body)]
    )

    assert_outputs(run(saved(proto), X), {"p": [1, -2], "q": [1, 2], "r": [1, 2], "s": [7, 8]})


@pytest.mark.parametrize("condition", [False, True])
def test_graphs_inside_a_function_see_its_inputs_and_attributes(condition):
    choice = node(
        "If", "c", "y", then_branch=graph(LEAKY, {}), else_branch=graph([call("Twice", "a", "b")], {})
    )
    functions = [TWICE, function("Choose", "ca", "y", [choice], attributes=["slope"])]
    nodes = [call("Choose", "cx", "a", slope=0.5), call("Choose", "ca", "y", slope=0.25)]
    inputs = {"c": np.array(condition), **X}

    got = run(saved(model(nodes, inputs, functions=functions)), inputs)

    assert_outputs(got, {"y": [1, -0.25] if condition else [4, -8]})


def test_a_graph_that_is_passed_reads_the_callers_tensors():
    choice = node("If", "c", "y", else_branch=graph([node("Neg", "x", "t")], {}))
    choose = function(
        "F", "cx", "y", [referring(choice, "then_branch", "g", AttributeProto.GRAPH)], attributes=["g"]
    )
    inputs = {"c": np.array(True), "x": floats(2), "z": [5, 6]}
    nodes = [call("F", "cz", "y", g=graph([node("Abs", "x", "t")], {}))]

    assert_outputs(run(saved(model(nodes, inputs, functions=[choose])), inputs), {"y": abs(floats(2))})


def chain(length, width):
    """F0 calls F1 `width` times, and so on."""
    tensors = [f"t{n}" for n in range(width + 1)]
    steps = list(zip(tensors, tensors[1:], strict=False))
    callers = [
        function(f"F{n}", tensors[:1], tensors[-1:], [call(f"F{n + 1}", [a], [b]) for a, b in steps])
        for n in range(length)
    ]
    return [*callers, function(f"F{length}", "a", "b", [node("Neg", "a", "b")])]


def test_nested_calls():
    assert_outputs(check([call("F0", "x", "y")], X, functions=chain(3, 3)), {"y": [-1, 2]})


@pytest.mark.parametrize(
    ("functions", "words"),
    [
        ([function("F0", "a", "b", [call("F0", "a", "b")])], "'F0' calls itself"),
        ([*chain(2, 1)[:2], function("F2", "a", "b", [call("F1", "a", "b")])], "'F1' calls itself"),
        (chain(40, 2), "more than 1000000 nodes"),
        (chain(2000, 1), "nested more than 64 deep"),
        (chain(0, 1) * 2, "'F0' is defined twice"),
        ([function("F0", "", "b", [node("Neg", "x", "b")])], "is called with 1 and 1"),
        ([function("F0", "a", "b", [node("Neg", "x", "b")])], "reads 'x', which is never defined"),
        (
            [function("F0", "a", "b", [node("Neg", "a", "c")])],
            "'b' of the function 'local.F0' is never defined",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(functions, words):
    assert words in refusal([call("F0", "x", "y")], X, functions=functions)
