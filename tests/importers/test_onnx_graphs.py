"""The forms that an ONNX graph can take: names, order, constants and declared sizes."""

import numpy as np
import onnx
import pytest
from harness import hdfg, refused, write
from onnx import TensorProto, helper, numpy_helper
from onnx_models import (
    assert_outputs,
    check,
    compare,
    floats,
    graph,
    ints,
    model,
    node,
    refusal,
    run,
    saved,
)

X = {"x": [1, -2]}
SPARSE_VALUES = numpy_helper.from_array(np.float32([5, 7]), "w")


def branches(then, otherwise, output="y"):
    return node("If", ["c"], [output], then_branch=then, else_branch=otherwise)


@pytest.mark.parametrize("target", ["ref", "cpp"])
def test_names_that_collide_once_sanitised(target):
    names = ["a.1", "a1", "a_1", "a/1", "a:1", "A_1", "a 1", "/head/out:0"]
    nodes = [node("Add", [before, names[0]], [name]) for before, name in zip(names, names[1:], strict=False)]

    got = check(nodes, {"a.1": [1, 2]}, outputs=names[1:], target=target)

    assert got["/head/out:0"].tolist() == [8, 16]


@pytest.mark.parametrize("target", ["ref", "cpp", "numpy"])
def test_names_that_are_keywords(target):
    names = [
        "int",
        "self",
        "lambda",
        "for",
        "in",
        "true",
        "null",
        "nn",
        "shape",
        "f32",
        "sum",
        "main",
        "_",
        "0",
    ]
    nodes = [node("Add", [before, "int"], [name]) for before, name in zip(names, names[1:], strict=False)]

    check(nodes, {"int": [1, 2]}, outputs=["lambda", "for", "null", "shape", "0"], target=target)


@pytest.mark.parametrize(
    "name", ["a`b", 'a"b', "a'b", "a\\b", "a: b", "a #b", "{a}", "- a", "a\nb", "größe", "層"]
)
def test_any_text_can_name_a_tensor_a_node_or_a_size(name):
    nodes = [
        node("Add", ["x", f"{name}w"], [name], name=f"/{name}/Add"),
        node("Neg", [name], ["y"], name=name),
    ]

    check(nodes, {"x": floats(2, 40)}, {f"{name}w": floats(40)}, shapes={"x": [name, 40]})


def test_names_that_are_not_utf8_are_escaped():
    proto = model([node("Neg", ["x"], ["y@@"], name="/@@/Neg")], X)

    got = run(write("model.onnx", proto.SerializeToString().replace(b"@@", b"\xff\xc3")), X)

    assert_outputs(got, {"y%FF%C3": [-1, 2]})


@pytest.mark.parametrize(("inputs", "wanted"), [(["x", "", "b"], [-9, 3, 6]), (["x", "b", ""], [6, 6, 9])])
def test_optional_input_left_empty(inputs, wanted):
    assert_outputs(check([node("Clip", inputs, ["y"])], {"x": [-9, 3, 9]}, {"b": 6}, opset=13), {"y": wanted})


def test_optional_output_left_empty():
    nodes = [node("LayerNormalization", ["x", "w"], ["y", "", "inverse"])]

    check(nodes, {"x": floats(2, 4)}, {"w": floats(4)})


@pytest.mark.parametrize(
    "value",
    [
        {"value": numpy_helper.from_array(np.float32(0.5))},
        {"value": numpy_helper.from_array(np.float32([[0.5]]))},
        {"value": numpy_helper.from_array(np.zeros((0, 2), np.int8))},
        {"value_float": 0.1},
        {"value_floats": [0.1, np.inf]},
        {"value_int": -(2**63)},
        {"value_ints": [1, 2**40]},
    ],
    ids=repr,
)
def test_each_form_of_constant(value):
    check([node("Constant", [], ["c"], **value), node("Identity", ["c"], ["y"])], {}, tolerance=0)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8"]
)
def test_elements_in_a_typed_list(dtype):
    value = np.array([0, 1, -3]).astype(dtype)
    proto = model([node("Identity", ["w"], ["y"])], {})
    proto.graph.initializer.append(
        helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(value.dtype), [3], value)
    )

    assert_outputs(run(saved(proto), {}), {"y": value}, 0)


@pytest.mark.parametrize("elements", [{"raw_data": b"\x00\x02\xff"}, {"int32_data": [0, 2, 256]}], ids=repr)
def test_any_bool_but_zero_is_true(elements):
    proto = model([node("Cast", ["w"], ["y"], to=TensorProto.FLOAT)], {})
    proto.graph.initializer.add(name="w", data_type=TensorProto.BOOL, dims=[3], **elements)

    assert_outputs(run(saved(proto), {}), {"y": [0, 1, 1]})


@pytest.mark.parametrize("indices", [ints(1, 5), ints([0, 1], [1, 2])], ids=["offsets", "subscripts"])
@pytest.mark.parametrize("as_node", [False, True])
def test_sparse_constants(indices, as_node):
    sparse = helper.make_sparse_tensor(SPARSE_VALUES, numpy_helper.from_array(indices), [2, 3])
    proto = model([node("Neg", ["w"], ["y"])], {})
    if as_node:
        proto.graph.node.insert(0, node("Constant", [], ["w"], sparse_value=sparse))
    else:
        proto.graph.sparse_initializer.append(sparse)

    assert_outputs(run(saved(proto), {}), {"y": [[0, -5, 0], [0, 0, -7]]})


@pytest.mark.parametrize("indices", [ints(1, 6), ints(-1, 0), ints([0, 3], [1, 0]), ints(1)], ids=repr)
def test_sparse_indices_are_checked(indices):
    proto = model([node("Neg", ["w"], ["y"])], {})
    proto.graph.sparse_initializer.append(
        helper.make_sparse_tensor(SPARSE_VALUES, numpy_helper.from_array(indices), [2, 3])
    )

    assert "sparse tensor of f32[2, 3]" in refused("run", saved(proto))


@pytest.mark.parametrize("ir_version", [3, 10])
def test_initializers_listed_as_inputs(ir_version):
    proto = model([node("Add", ["x", "w"], ["y"])], {"w": [0, 0], **X}, {"w": [10, 20]}, opset=8)
    proto.ir_version = ir_version

    assert_outputs(run(saved(proto), X), {"y": [11, 18]})


def test_the_standard_domain_by_its_long_name():
    proto = model([node("Softmax", ["x"], ["y"], domain="ai.onnx")], {"x": floats(1, 2, 2)})
    proto.opset_import[0].CopyFrom(helper.make_opsetid("ai.onnx", 11))

    assert_outputs(run(saved(proto), {"x": np.zeros((1, 2, 2), np.float32)}), {"y": [[[0.25] * 2] * 2]})


def test_nodes_in_any_order():
    inner = graph([node("Neg", ["b"], ["t"])], {})
    nodes = [branches(inner, inner), node("Exp", ["a"], ["b"]), node("Neg", ["x"], ["a"])]
    inputs = {"c": np.array(True), **X}

    got = run(saved(model(nodes, inputs, outputs=["y"])), inputs)

    assert_outputs(got, {"y": -np.exp(np.float32([-1, 2]))})


@pytest.mark.parametrize("condition", [False, True])
def test_sibling_graphs_may_use_the_same_names(condition):
    def side(weight):
        return graph([node("Mul", ["x", "w"], ["t"])], {}, {"w": weight})

    nodes = [branches(side([2, 3]), side([5, 7]), "a"), branches(side([1, 2]), side([3, 4]), "b")]

    check([*nodes, node("Add", ["a", "b"], ["y"])], {"c": np.array(condition), **X})


def test_outputs_that_are_inputs_or_constants():
    check([node("Neg", ["x"], ["y"])], X, {"w": [3, 4]}, outputs=["y", "w"])


def test_outputs_can_be_chosen():
    path = saved(model([node("Neg", ["x"], ["hidden"]), node("Unknown", ["hidden"], ["y"])], X))

    assert_outputs(run(path, X, "--outputs", "hidden"), {"hidden": [-1, 2]})
    assert "did you mean 'hidden'" in refused("flatten", path, "--outputs", "hiden")


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([node("Neg", ["y"], ["a"]), node("Neg", ["a"], ["y"])], "cycle"),
        ([node("Neg", ["x"], ["y"]), node("Abs", ["x"], ["y"])], "'y' is defined twice"),
        ([node("Neg", ["x"], ["x"])], "'x' is defined twice"),
        ([node("Neg", ["z"], ["y"], name="first")], "the Neg node 'first' reads 'z', which is never defined"),
        ([node("Constant", [], ["y"])], "one value"),
        ([node("Constant", [], ["y"], value_string="a")], "strings"),
    ],
)
def test_a_malformed_graph_is_refused(nodes, words):
    assert words in refusal(nodes, X)


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        (helper.make_tensor_value_info("x", TensorProto.STRING, [2]), "strings"),
        (helper.make_tensor_value_info("x", TensorProto.FLOAT8E4M3FN, [2]), "float8e4m3fn"),
        (helper.make_tensor_value_info("x", TensorProto.INT4, [2]), "int4"),
        (helper.make_tensor_sequence_value_info("x", TensorProto.FLOAT, [2]), "sequences"),
        (onnx.ValueInfoProto(name="x"), "no type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_input_is_named(declared, words):
    proto = model([node("Identity", ["x"], ["y"])], {})
    proto.graph.input.append(declared)

    assert words in refused("flatten", saved(proto))


def test_an_attribute_must_hold_what_its_type_says():
    leaky = node("LeakyRelu", "x", "y", alpha=2)
    leaky.attribute[0].type = onnx.AttributeProto.FLOAT

    assert "is declared FLOAT, but holds INT" in refusal([leaky], X)


def test_an_unsupported_constant_matters_only_where_it_is_needed():
    proto = model([node("Neg", ["x"], ["y"])], X)
    proto.graph.initializer.append(helper.make_tensor("labels", TensorProto.STRING, [1], [b"cat"]))

    compare(saved(proto), X)


@pytest.mark.parametrize("bias", [(), (1,), (3,), (1, 3), (2, 1), (2, 3)], ids=repr)
def test_gemm_broadcasts_its_bias(bias):
    check(
        [node("Gemm", ["a", "b", "c"], ["y"], transB=1)],
        {"a": floats(2, 4)},
        {"b": floats(3, 4), "c": floats(*bias)},
    )


@pytest.mark.parametrize("length", [4, 5])
@pytest.mark.parametrize("side", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding(side, length):
    nodes = [
        node("Conv", ["x", "w"], ["a"], strides=[2], auto_pad=side),
        node("MaxPool", ["x"], ["b"], kernel_shape=[3], strides=[2], auto_pad=side),
        node("AveragePool", ["x"], ["c"], kernel_shape=[2], auto_pad=side),
    ]

    check(nodes, {"x": floats(1, 1, length)}, {"w": floats(1, 1, 3)}, outputs="abc")


@pytest.mark.parametrize("opset", [7, 11, 13])
def test_an_operator_means_what_its_opset_says(opset):
    nodes = [node("Softmax", ["x"], ["a"]), node("LogSoftmax", ["x"], ["b"]), node("Hardmax", ["x"], ["c"])]

    check(nodes, {"x": floats(2, 3, 4)}, outputs="abc", opset=opset)


@pytest.mark.parametrize(("operator", "options"), [("Mod", {"fmod": 0}), ("Mod", {"fmod": 1}), ("Div", {})])
def test_signs_when_folded_and_not(operator, options):
    values = ints(-7, 7, -7, 7, -6)
    nodes = [node(operator, [source, "b"], [f"y{source}"], **options) for source in "xc"]

    check(nodes, {"x": values}, {"c": values, "b": ints(3, -3, -3, 3, 3)}, outputs=["yx", "yc"])


@pytest.mark.parametrize("index", [np.int64(-1), ints(-1), ints(-3, 1)], ids=repr)
def test_negative_index_into_a_symbolic_shape(index):
    nodes = [node("Shape", ["x"], ["s"]), node("Gather", ["s", "index"], ["y"])]
    proto = model(nodes, {"x": floats(2, 3, 4)}, {"index": index}, shapes={"x": ["batch", 3, "width"]})
    hdfg("flatten", saved(proto), "-o", "open.hdfg")

    assert_outputs(run("open.hdfg", {"x": floats(2, 3, 4)}), {"y": ints(2, 3, 4)[index]})


@pytest.mark.parametrize("size", [None, -1, ""])
def test_unnamed_sizes_are_independent_until_they_meet(size):
    inputs, shapes = {"a": floats(1, 2), "b": floats(3, 2)}, {"a": [size, 2], "b": [size, 2]}
    hdfg(
        "flatten",
        saved(model([node("Concat", "ab", "y", axis=0)], inputs, shapes=shapes)),
        "-o",
        "apart.hdfg",
    )
    hdfg("flatten", saved(model([node("Add", "ab", "y")], inputs, shapes=shapes)), "-o", "meet.hdfg")

    assert_outputs(run("apart.hdfg", inputs), {"y": np.concatenate(list(inputs.values()))})
    assert_outputs(run("meet.hdfg", {"a": floats(3, 2), "b": floats(3, 2)}), {"y": 2 * floats(3, 2)})
    refused("run", "meet.hdfg", "--input", "a=[[1,2],[3,4]]", "--input", "b=[[1,2],[3,4],[5,6]]")
