"""What a model becomes: its hierarchy, its names and sizes, the YAML that is written, and the errors."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from harness import hdfg, refused, write
from onnx import TensorProto, helper
from onnx_models import (
    assert_outputs,
    check,
    compare,
    floats,
    input_words,
    ints,
    model,
    node,
    refusal,
    run,
    run_onnxruntime,
    saved,
)

X = {"x": floats(2, 4)}


def blocks(count):
    """Residual blocks, named as PyTorch's first exporter names them."""
    nodes, weights, last = [], {}, "x"
    for n in range(count):
        scope = f"/layers/layers.{n}"
        weights[f"layers.{n}.fc.weight"] = floats(4, 4) + n
        nodes += [
            node("MatMul", [last, f"layers.{n}.fc.weight"], [f"{scope}/fc/out"], f"{scope}/fc/MatMul"),
            node("Tanh", [f"{scope}/fc/out"], [f"{scope}/act/out"], f"{scope}/act/Tanh"),
            node("Add", [f"{scope}/act/out", last], [f"{scope}/out"], f"{scope}/Add"),
        ]
        last = f"{scope}/out"
    nodes.append(node("Neg", [last], ["y"], "/Neg"))
    return saved(model(nodes, X, weights, shapes={"x": ["batch", 4]}))


def components(path):
    return re.findall(r"^  (\w+):$", Path(path).read_text(), re.MULTILINE)


def manifest(*words):
    hdfg("translate", "model.onnx", "--target", "cpp", "-o", "out", *words)
    return json.loads(Path("out/model.json").read_text())


def test_identical_blocks_become_one_component():
    hdfg("flatten", blocks(3), "--depth", "0", "-o", "model.yaml")
    assert components("model.yaml") == ["main", "Block", "Layers"]
    assert "layers/block2/fc_weight" in hdfg("flatten", "model.onnx").stdout


@pytest.mark.parametrize(("depth", "kept"), [(["--depth", "0"], 3), (["--depth", "1"], 2), ([], 1)])
def test_the_written_design_gives_the_same_results(depth, kept):
    path = blocks(3)
    hdfg("flatten", path, *depth, "-o", "out/model.yaml")
    assert len(components("out/model.yaml")) == kept
    assert_outputs(run("out/model.yaml", X, "--strict"), compare(path, X), 0)


@pytest.mark.parametrize("words", [["-o", "stored.hdfg"], ["--templates", "-o", "stored.hdfg"]])
def test_a_stored_model_has_its_weights(words):
    hdfg("flatten", blocks(2), *words)
    assert_outputs(run("stored.hdfg", X), run_onnxruntime("model.onnx", X))


@pytest.mark.parametrize("name", ["layers.0.fc.weight", "layers/block0/fc_weight"])
def test_a_weight_is_replaced_by_either_name(name):
    np.save("zeros.npy", np.zeros((4, 4), np.float32))
    path = blocks(2)
    hdfg("flatten", path, "--param", f"{name}=zeros.npy", "--dim", "batch=2", "--depth", "0", "-o", "m.yaml")
    wanted = {"y": -(np.tanh(X["x"] @ (floats(4, 4) + 1)) + X["x"])}
    assert_outputs(run(path, X, "--param", f"{name}=zeros.npy"), wanted)
    assert_outputs(run("m.yaml", X), wanted)


@pytest.mark.parametrize("seed", range(20))
def test_any_scopes_keep_the_results(seed):
    """Scopes that interleave, share weights and hand on shapes."""
    rng = np.random.default_rng(seed)
    tensors, sizes, nodes = ["x", "w"], [], []
    for n in range(25):
        name = "/".join(["", *rng.choice(["a", "b", "c.0"], rng.integers(4)), f"node{n}"])
        kind = rng.choice(["Add", "Sub", "Tanh", "Identity", "Shape", "Expand" if sizes else "Neg"])
        inputs = [rng.choice(tensors[-4:])]
        if kind in ("Add", "Sub", "Expand"):
            inputs.append(rng.choice(sizes if kind == "Expand" else tensors))
        nodes.append(node(kind, inputs, [f"t{n}"], name if rng.random() < 0.8 else ""))
        (sizes if kind == "Shape" else tensors).append(f"t{n}")
    wanted = check(nodes, X, {"w": floats(4)}, outputs=tensors[-3:], shapes={"x": ["N", 4]})
    hdfg("flatten", "model.onnx", "--strict", "--depth", str(seed % 3), "-o", "model.yaml")
    assert_outputs(run("model.yaml", X), wanted)


@pytest.mark.parametrize(
    "name", ["inf", "nn", "f32", "if", "_", "a`b\n: #c", "N", "x" * 2000, "größe", "shape"]
)
def test_any_name_stays_a_name(name):
    nodes = [
        node("Max", [name, "low"], [name + "1"], f"/{name}/{name}/Max"),
        node("Softmax", [name + "1"], [name + "2"], f"/{name}/{name}/Softmax"),
        node("Shape", [name], [name + "3"]),
        node("Expand", [name + "2", name + "3"], [name + "4"]),
    ]
    wanted = check(nodes, {name: floats(2, 3)}, {"low": -np.inf}, shapes={name: ["N", 3]})
    hdfg("flatten", "model.onnx", "--depth", "0", "-o", "model.yaml")
    assert_outputs(run("model.yaml", {name: floats(2, 3)}), wanted)


@pytest.mark.parametrize(
    "dtype", [np.float16, np.float32, np.float64, np.int8, np.int32, np.int64, np.uint64]
)
def test_small_constants_keep_their_type_and_every_bit(dtype):
    limits = np.finfo(dtype) if np.issubdtype(dtype, np.floating) else np.iinfo(dtype)
    values = [limits.min, limits.max, 0.1 if np.issubdtype(dtype, np.floating) else 7]
    constants = {f"c{n}": np.array(value, dtype) for n, value in enumerate(values)}
    nodes = [node("Mul", ["x", name], [f"{name}_times"]) for name in constants]
    nodes += [node("Identity", [name], [f"{name}_alone"]) for name in constants]
    inputs = {"x": np.ones((), dtype)}
    got = run(saved(model(nodes, inputs, constants, outputs=[each.output[0] for each in nodes])), inputs)
    assert_outputs(
        got, {f"{name}_{use}": value for name, value in constants.items() for use in ("times", "alone")}, 0
    )


def test_outputs_that_are_inputs_constants_or_each_other():
    nodes = [node("Neg", ["x"], ["a"]), node("Identity", ["a"], ["b"]), node("Identity", ["x"], ["c"])]
    got = run(saved(model(nodes, X, {"w": floats(5)}, outputs=["b", "a", "c", "w", "x"])), X)
    assert_outputs(got, {"a": -X["x"], "b": -X["x"], "c": X["x"], "w": floats(5), "x_out": X["x"]})


@pytest.mark.parametrize(
    ("a", "b", "dims", "joined"),
    [
        ("N", "2*N", ["N"], "3 * N"),
        ("past + now", "now", ["past", "now"], "2 * now + past"),
        ("?", "?", ["a_dim0", "b_dim0"], "a_dim0 + b_dim0"),
        ("batch size", "batch size", ["batch size"], "2 * `batch size`"),
    ],
)
def test_declared_sizes_become_symbols(a, b, dims, joined):
    inputs = {"a": floats(4 if "+" in a else 2), "b": floats(4 if "*" in b else 2)}
    check([node("Concat", ["a", "b"], ["y"], axis=0)], inputs, shapes={"a": [a], "b": [b]})
    written = manifest()
    assert written["dims"] == dims
    assert written["outputs"][0]["shape"] == [joined]


def test_symbols_that_meet_are_checked():
    inputs = {"a": floats(2), "b": floats(2)}
    check([node("Add", ["a", "b"], ["y"])], inputs, shapes={"a": ["M"], "b": ["N"]})
    hdfg("flatten", "model.onnx", "-o", "stored.hdfg")
    assert "do not broadcast" in refused("run", "stored.hdfg", *input_words({"a": floats(2), "b": floats(3)}))


def test_declared_output_sizes_are_only_hints():
    proto = model([node("Neg", ["x"], ["y"])], X)
    proto.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, "other"]))
    assert_outputs(run(saved(proto), X), {"y": -X["x"]})


def test_an_input_without_a_shape_takes_one_from_the_run_or_an_option():
    check([node("Neg", ["x"], ["y"])], X, shapes={"x": None})
    assert "--shape 'x=" in refused("flatten", "model.onnx")
    assert manifest("--shape", "x=[batch, 7]")["outputs"][0]["shape"] == ["batch", 7]


def test_an_input_that_decides_a_shape():
    inputs = {**X, "to": ints(4, 2)}
    check(
        [node("Abs", ["to"], ["sizes"]), node("Reshape", ["x", "sizes"], ["y"], "fold")], inputs, target="cpp"
    )
    message = refused("translate", "model.onnx", "--target", "cpp", "-o", "out")
    assert "node 'fold' (Reshape)" in message
    assert "--param 'to=VALUE'" in message
    assert manifest("--param", "to=[8, 1]")["outputs"][0]["shape"] == [8, 1]
    assert run("model.onnx", X, "--input", "to=[1,8]")["y"].shape == (1, 8)


def test_a_size_that_follows_from_data_runs_on_ref_alone():
    nodes = [
        node("MatMul", ["x", "w"], ["h"], "/net/fc/MatMul"),
        node("Relu", ["h"], ["active"], "/net/Relu"),
        node("NonZero", ["active"], ["y"], "/NonZero"),
    ]
    check(nodes, X, {"w": floats(4, 40)})
    for verb, words in [("run", input_words(X)), ("translate", ["-o", "out"])]:
        assert "target ref" in refused(verb, "model.onnx", "--target", "cpp", *words)
    assert list(run("model.onnx", X, "--outputs", "h,active", target="cpp")) == ["active", "h"]


CUSTOM = [
    node("Swirl", ["x"], ["a"], "first", domain="com.example"),
    node("Swirl", ["a"], ["b"], "second", domain="com.example", turns=3.0),
    node("Relu", ["b"], ["c"], "clipped", ceiling=6.0),
    node("Unread", ["c"], ["d"], domain="com.example"),
    node("Cast", ["c"], ["y"], to=TensorProto.FLOAT8E5M2),
]


def test_one_error_lists_all_that_is_unsupported():
    message = refusal(CUSTOM, X, domains={"com.example": 1})
    assert message.count("error:") == 1
    assert "com.example.Swirl: 2 nodes, such as 'first'" in message
    assert "Relu (the attribute 'ceiling'): 1 node, 'clipped'" in message
    assert "float8e5m2): 1 node, the one that gives 'y'" in message
    assert "Unread" not in message


def swirl_map(value="my-layers.swirl(X, turns=turns)"):
    Path("ops").mkdir(exist_ok=True)
    write(
        "ops/my-layers.yaml",
        "components:\n  swirl:\n    args:\n      - x: input T[...]\n      - turns: param T = 1\n"
        "      - y: output T[...]\n    body:\n      - y = sin(turns * x)\n",
    )
    rule = f"inputs: [X]\r\n    attributes: {{turns: 1.0}}\r\n    value: {value.replace('my-layers', 'mine')}"
    return write(
        "ops/map.yaml",
        f"\ufeffimport: [mine: ./my-layers.yaml]\r\nops:\r\n  com.example.Swirl:\r\n    {rule}\r\n",
    )


def test_a_custom_operator_needs_no_rebuild():
    path = saved(model(CUSTOM[:2], X, domains={"com.example": 1}))
    wanted = {"b": np.sin(3 * np.sin(X["x"]))}
    assert_outputs(run(path, X, "--ops", swirl_map(), target="cpp"), wanted)
    hdfg("flatten", path, "--ops", "ops/map.yaml", "-o", "out/model.yaml")
    assert_outputs(run("out/model.yaml", X), wanted)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("my-layers.swril(X)", "did you mean 'swirl'"),
        ("nn.relu(X)", "'import'"),
        ("X + tunrs", "did you mean 'turns'"),
    ],
)
def test_a_mistake_in_a_map_has_its_line(value, words):
    path = saved(model(CUSTOM[:1], X, domains={"com.example": 1}))
    message = refused("flatten", path, "--ops", swirl_map(value))
    assert "map.yaml:6:" in message
    assert words in message


def test_an_error_of_shape_names_the_node():
    message = refusal([node("MatMul", ["x", "w"], ["y"], "/head/MatMul")], X, {"w": floats(3, 5)})
    assert message.startswith("model.onnx: error: node '/head/MatMul' (MatMul):")


def test_options_of_models_are_refused_for_designs():
    hdfg("flatten", blocks(1), "-o", "model.yaml")
    assert "--outputs" in refused("flatten", "model.yaml", "--outputs", "y", status=2)


def test_an_opset_from_the_future_gets_a_warning():
    path = saved(model([node("Neg", ["x"], ["y"])], X, opset=99))
    assert "warning: this model is of opset 99" in hdfg("flatten", path).stderr


def test_a_mistaken_option_is_an_error_even_in_a_drawing():
    assert "did you mean 'batch'" in refused("draw", blocks(1), "--dim", "bacth=2")


@pytest.mark.parametrize("shape", ["1x3x8x8", "[2,-3]", "[1.5]"])
def test_a_malformed_shape_is_named(shape):
    assert "is no size" in refused("flatten", blocks(1), "--shape", f"x={shape}")


def test_a_node_is_not_taken_for_its_output():
    message = refused("flatten", blocks(1), "--outputs", "/Neg")
    assert "gives 'y'" in message


def test_shape_arithmetic_is_written_as_one_expression():
    nodes = [
        node("Shape", ["x"], ["sizes"]),
        node("Gather", ["sizes", "zero"], ["rows"]),
        node("Unsqueeze", ["rows", "axes"], ["first"]),
        node("Shape", ["x"], ["last"], start=1, end=2),
        node("Concat", ["last", "first", "one"], ["turned"], axis=0),
        node("Reshape", ["x", "turned"], ["y"]),
    ]
    check(nodes, X, {"zero": np.array(0), "axes": ints(0), "one": ints(1)}, shapes={"x": ["N", 4]})
    hdfg("flatten", "model.onnx", "-o", "model.yaml")
    assert "reshape(x, [shape(x)[1], shape(x)[0], 1])" in Path("model.yaml").read_text()


def test_a_half_lstm_loads_in_onnx_runtime():
    """Its optimiser crashed on the Cast between the Transpose and the product."""
    nodes = [
        node("Cast", ["x"], ["half"], to=TensorProto.FLOAT16),
        node("Transpose", ["half"], ["steps"], perm=[1, 0, 2]),
        node("LSTM", ["steps", "w", "r"], ["y"], hidden_size=6),
    ]
    weights = {"w": floats(1, 24, 5, dtype=np.float16), "r": floats(1, 24, 6, dtype=np.float16)}
    inputs = {"x": floats(2, 3, 5)}
    path = saved(model(nodes, inputs, weights, shapes={"x": ["B", "S", 5]}))
    hdfg("translate", path, "--target", "onnx", "-o", "out")
    got = onnxruntime.InferenceSession("out/model.onnx").run(None, inputs)
    assert_outputs({"y": got[0]}, run_onnxruntime(path, inputs), 1e-2)


def test_what_the_first_block_computes_for_all_does_not_set_it_apart():
    nodes, last = [node("Neg", ["mask"], ["shared"], "/layer0/mix/Neg")], "x"
    for n in range(3):
        nodes += [
            node("Add", [last, "shared"], [f"sum{n}"], f"/layer{n}/mix/Add"),
            node("Exp", [f"sum{n}"], [f"exp{n}"], f"/layer{n}/Exp"),
            node("Tanh", [f"exp{n}"], [last := f"y{n}"], f"/layer{n}/Tanh"),
        ]
    check(nodes, {**X, "mask": floats(4)})
    hdfg("flatten", "model.onnx", "--depth", "0", "-o", "model.yaml")
    assert components("model.yaml") == ["main", "Layer"]


def test_sizes_stay_short_through_layers_that_pad_to_a_multiple():
    nodes = [
        node("Conv", [f"x{n}", "w"], [f"x{n + 1}"], strides=[2], auto_pad="SAME_UPPER") for n in range(5)
    ]
    check(nodes, {"x0": floats(1, 1, 70)}, {"w": floats(1, 1, 3)}, shapes={"x0": [1, 1, "N"]})
    assert manifest()["outputs"][0]["shape"] == [1, 1, "(N + 31) // 32"]
