"""A model that cannot be imported is drawn as its file describes it."""

import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import hdfg, refused, write
from onnx import TensorProto, helper
from onnx_models import floats, graph, model, node, saved

X = {"x": floats(2, 40)}


def custom(inputs, outputs, **options):
    return node("Mystery", inputs, outputs, domain="com.example", **options)


def unsupported():
    nodes = [
        node("Add", "xw", "a", name="/block/Add"),
        custom("a", "b", name="/block/inner/Mystery", sizes=[2, 3], mode="fast"),
        node("Neg", "b", "c", name="/block/Neg"),
        node("Mul", "cx", "y", name="/Mul"),
    ]
    proto = model(nodes, X, {"w": floats(40)}, shapes={"x": ["2*N", None]})
    proto.graph.value_info.append(helper.make_tensor_value_info("b", TensorProto.STRING, [3]))
    return saved(proto)


def drawn(*words):
    """The labels of the clusters, and the edges as pairs of labels."""
    dot = hdfg("draw", *words).stdout
    laid_out = json.loads(subprocess.check_output(["dot", "-Tjson"], input=dot, encoding="utf-8"))

    def text(item):
        """Without a block's ports, and the colon before a type."""
        ports = re.findall(r'PORT="\w+"[^>]*><FONT[^>]*>([^<]*)', item["label"])
        rows = [step["text"] for step in item["_ldraw_"] if step["op"] == "T" and step["text"] not in ports]
        return " ".join(rows) if item["label"].startswith("<TABLE") else " ".join(rows).replace(": ", " ")

    objects = laid_out["objects"]
    clusters = [text(item) for item in objects if "nodes" in item]
    return clusters, {
        (text(objects[edge["tail"]]), text(objects[edge["head"]])) for edge in laid_out["edges"]
    }


def test_it_shows_what_the_file_says_and_no_more():
    x, mystery = "x f32[2*N, ?]", 'com.example.Mystery mode = "fast", sizes = [2, 3]'
    path = [x, "Add", "a", mystery, "b strings[3]", "Neg", "c", "Mul", "y"]

    clusters, edges = drawn(unsupported())

    assert clusters == ["block: scope", "inner: scope"]
    assert edges == {*zip(path, path[1:], strict=False), (x, "Mul"), ("w f32[40]", "Add")}


def test_scopes_can_stay_closed():
    x = "x f32[2*N, ?]"

    clusters, edges = drawn(unsupported(), "--depth", 0)

    assert clusters == []
    assert edges == {(x, "block: scope"), ("block: scope", "c"), ("c", "Mul"), (x, "Mul"), ("Mul", "y")}


def test_the_error_becomes_a_warning():
    done = hdfg("draw", unsupported(), "-o", "model.svg")

    assert "warning: " in done.stderr
    assert "com.example.Mystery" in done.stderr
    assert "com.example.Mystery" in "".join(ElementTree.parse("model.svg").getroot().itertext())
    assert "com.example.Mystery" in refused("draw", "model.onnx", "--strict", "-o", "strict.svg")
    assert not Path("strict.svg").exists()


def test_a_damaged_file_or_a_bad_option_is_still_an_error():
    assert "lost.yaml" in refused("draw", unsupported(), "--ops", "lost.yaml")
    assert "cut short" in refused("draw", write("cut.onnx", Path(unsupported()).read_bytes()[:99]))


def test_a_model_whose_shapes_do_not_fit():
    path = saved(model([node("MatMul", "xx", "y")], X))

    assert drawn(path)[1] == {("x f32[2, 40]", "MatMul"), ("MatMul", "y")}


def test_the_graphs_that_an_operation_holds():
    body = graph([custom("vx", "t")], {"i": np.int64(0), "k": np.array(True), "v": X["x"]}, outputs="kt")

    clusters, edges = drawn(
        saved(model([node("Loop", ["n", "", "x"], "y", body=body)], X, {"n": np.int64(3)}))
    )

    assert clusters == ["body: graph"]
    assert {("x f32[2, 40]", "com.example.Mystery"), ("t", "Loop"), ("n i64 = 3", "Loop")} <= edges


@pytest.mark.parametrize(
    ("name", "namespace", "wanted"),
    [
        ("/layer1/layer1.0/relu_1/Relu", None, ["layer1: scope", "0: scope", "relu_1: scope"]),
        ("/encoder/layer.0/query/MatMul", None, ["encoder: scope", "layer.0: scope", "query: scope"]),
        ("/conv/conv.0/conv.0.1/Conv", None, ["conv: scope", "0: scope", "1: scope"]),
        ("net/dense/MatMul;net/other/Add", None, ["net: scope", "dense: scope"]),
        ("first/shape_Concat__46", None, []),
        (
            "node_1",
            ": a.Net/h: torch.nn.Sequential/h.0: a.Block/add: aten.add.Tensor",
            ["h: Sequential", "0: Block"],
        ),
    ],
)
def test_scopes_as_each_exporter_writes_them(name, namespace, wanted):
    nodes = [node("Neg", "x", "a", name="first"), custom("a", "y", name=name)]
    if namespace:
        nodes[1].metadata_props.add(key="namespace", value=namespace)

    assert drawn(saved(model(nodes, X)))[0] == wanted


def test_a_node_that_lost_its_namespace_is_placed_by_its_weight():
    nodes = [node("Neg", "x", "a"), custom(["a", "h.0.conv.weight"], "b"), node("Relu", "b", "y")]
    nodes[2].metadata_props.add(key="namespace", value=": Net/h.0: Block/relu: aten.relu.default")

    assert drawn(saved(model(nodes, X, {"h.0.conv.weight": floats(40)})))[0] == ["h.0: Block", "conv: scope"]
