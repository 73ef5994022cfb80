"""An imported operator reaches each framework as that framework's own, in code that a person might write."""

import ast
import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import hdfg
from onnx_models import assert_outputs, floats, ints, model, node, run_onnxruntime, saved


@dataclass
class Case:
    """One node, whose first input is the model's, and what the source for each framework must call."""

    operator: str
    x: np.ndarray
    constants: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)
    pytorch: str = ""
    jax: str = ""
    outputs: int = 1
    opset: int = 21

    def save(self):
        named = {f"w{n}": value for n, value in enumerate(self.constants) if value is not None}
        inputs = ["x", *(f"w{n}" if f"w{n}" in named else "" for n in range(len(self.constants)))]
        only = node(self.operator, inputs, [f"y{n}" for n in range(self.outputs)], **self.attributes)
        return saved(model([only], {"x": self.x}, named, opset=self.opset), "source.onnx")


IMAGE, TOKENS, HEADS = floats(2, 4, 7, 6), floats(5, 2, 3), floats(2, 3, 5, 4)
FILTERS, CHANNELS = floats(6, 4, 3, 3), floats(4)
CONV, WINDOW = "lax.conv_general_dilated(", "lax.reduce_window("
UNEVEN = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [0, 0, 1, 1]}
TWICE = np.array([1, 1, 2, 2], np.float32)


def recurrent(operator, gates, call, directions=1, **attributes):
    rows = gates * 4
    weights = [floats(directions, rows, 3), floats(directions, rows, 4), floats(directions, 2 * rows)]
    return Case(operator, TOKENS, weights, {"hidden_size": 4, **attributes}, call, outputs=2)


CASES = {
    "conv": Case("Conv", IMAGE, [FILTERS, floats(6)], {"pads": [1] * 4}, "F.conv2d(", CONV),
    "same_conv": Case(
        "Conv", IMAGE, [FILTERS], {"auto_pad": "SAME_UPPER", "strides": [2, 2]}, "F.conv2d(", CONV
    ),
    "transposed": Case("ConvTranspose", IMAGE, [floats(4, 5, 2, 2)], {}, "F.conv_transpose2d(", CONV),
    "gemm": Case("Gemm", floats(3, 9), [floats(8, 9), floats(8)], {"transB": 1}, "F.linear(", "@"),
    "scaled_gemm": Case("Gemm", floats(3, 9), [floats(9, 8), floats(8)], {"alpha": 0.5}, "torch.addmm(", "@"),
    "matmul": Case("MatMul", TOKENS, [floats(3, 40)], {}, "@", "@"),
    "max_pool": Case("MaxPool", IMAGE, [], UNEVEN, "F.max_pool2d(", WINDOW),
    "average_pool": Case("AveragePool", IMAGE, [], UNEVEN, "F.avg_pool2d", WINDOW),
    "global_pool": Case("GlobalAveragePool", IMAGE, [], {}, ".mean(", ".mean("),
    "batch_norm": Case("BatchNormalization", IMAGE, [CHANNELS] * 3 + [CHANNELS**2], {}, "F.batch_norm("),
    "layer_norm": Case("LayerNormalization", IMAGE, [floats(6), -floats(6)], {}, "F.layer_norm("),
    "softmax": Case("Softmax", IMAGE, [], {"axis": 1}, "F.softmax(", "jax.nn.softmax("),
    "sigmoid": Case("Sigmoid", IMAGE, [], {}, "torch.sigmoid(", "jax.nn.sigmoid("),
    "lstm": recurrent("LSTM", 4, "torch.lstm("),
    "both_ways": recurrent("LSTM", 4, "torch.lstm(", 2, direction="bidirectional"),
    "gru": recurrent("GRU", 3, "torch.gru(", linear_before_reset=1),
    "rnn": recurrent("RNN", 1, "torch.rnn_tanh", direction="reverse"),
    "attention": Case(
        "Attention",
        HEADS,
        [HEADS[::-1].copy(), -HEADS],
        {"is_causal": 1},
        "F.scaled_dot_product_attention(",
        "jax.nn.dot_product_attention(",
        opset=23,
    ),
    "gather": Case("Gather", IMAGE, [ints(-1)[0]], {"axis": 1}, "x[:, 3]", "x[:, 3]"),
    "reshape": Case("Reshape", IMAGE, [ints(0, -1, 3)], {}, ".reshape(", ".reshape("),
    "transpose": Case("Transpose", IMAGE, [], {"perm": [0, 2, 3, 1]}, ".permute(", ".transpose("),
    "concat": Case("Concat", IMAGE, [-IMAGE], {"axis": 1}, "torch.cat(", "jnp.concatenate("),
    "slice": Case("Slice", IMAGE, [ints(1), ints(-1), ints(2)], {}, "x[:, :, 1:6]", "x[:, :, 1:6]"),
    "nearest": Case("Resize", IMAGE, [None, TWICE], {}, "F.interpolate(", "jax.image.resize("),
    "bilinear": Case("Resize", IMAGE, [None, None, ints(2, 4, 9, 4)], {"mode": "linear"}, "F.interpolate("),
}


def translate(path, target):
    folder = Path.cwd() / target
    hdfg("translate", path, "--target", target, "--name", "model", "-o", folder)
    return folder


def run_module(folder, x):
    spec = importlib.util.spec_from_file_location("model", folder / "model.py")
    sys.modules["model"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    torch = getattr(module, "torch", None)
    results = module.load()(torch.from_numpy(x) if torch else x)
    results = results if isinstance(results, tuple) else [results]
    return {f"y{n}": np.array(y.detach().numpy() if torch else y) for n, y in enumerate(results)}


def classes_in(source):
    return [item.name for item in ast.parse(source).body if isinstance(item, ast.ClassDef)]


@pytest.mark.parametrize("name", CASES)
def test_a_round_trip_gives_back_the_one_operator(name):
    case = CASES[name]
    path = case.save()
    written = translate(path, "onnx") / "model.onnx"

    onnx.checker.check_model(written, full_check=True)
    assert [each.op_type for each in onnx.load(written).graph.node] == [case.operator]
    assert_outputs(run_onnxruntime(written, {"x": case.x}), run_onnxruntime(path, {"x": case.x}))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (name, target)
        for name, case in CASES.items()
        for target in ("pytorch", "jax")
        if getattr(case, target)
    ],
)
def test_the_source_calls_the_frameworks_own_operator(name, target):
    case = CASES[name]
    path = case.save()
    folder = translate(path, target)
    source = (folder / "model.py").read_text()

    assert getattr(case, target) in source
    assert len(classes_in(source)) == 1
    assert_outputs(run_module(folder, case.x), run_onnxruntime(path, {"x": case.x}))


def test_gates_are_reordered_at_translation():
    folder = translate(CASES["lstm"].save(), "pytorch")

    assert "torch.cat" not in (folder / "model.py").read_text()
    with np.load(folder / "model.npz") as weights:
        assert set(weights) == {"weight_ih", "weight_hh", "bias_ih", "bias_hh"}
        gates = CASES["lstm"].constants[0].reshape(4, 4, 3)
        np.testing.assert_array_equal(weights["weight_ih"], gates[[0, 2, 3, 1]].reshape(16, 3))


def test_a_weight_that_is_also_read_as_it_is_stays_one():
    weights = {"w": floats(1, 16, 3), "r": floats(1, 16, 4)}
    nodes = [
        node("LSTM", ["x", "w", "r"], ["y0"], hidden_size=4),
        node("ReduceSum", ["x"], ["total"], keepdims=0),
        node("Mul", ["w", "total"], ["y1"]),
    ]
    path = saved(model(nodes, {"x": TOKENS}, weights, outputs=["y0", "y1"]), "source.onnx")
    folder = translate(path, "pytorch")

    with np.load(folder / "model.npz") as stored:
        assert set(stored) == {"w", "weight_hh"}
    assert_outputs(run_module(folder, TOKENS), run_onnxruntime(path, {"x": TOKENS}))


def head_nodes(scope, x, y):
    """Splits the features in two heads and joins them again, with sizes computed as exporters do."""

    def step(operator, inputs, output, **attributes):
        own = [
            name if name in (x, "zero", "one", "two_heads", "last") else f"{scope}.{name}" for name in inputs
        ]
        result = y if output == "y" else f"{scope}.{output}"
        return node(operator, own, [result], f"/{scope}/{operator}_{output}", **attributes)

    return [
        step("MatMul", [x, "weight"], "projected"),
        step("Shape", ["projected"], "sizes"),
        step("Gather", ["sizes", "zero"], "batch"),
        step("Gather", ["sizes", "one"], "length"),
        step("Concat", ["batch", "length", "two_heads"], "split", axis=0),
        step("Reshape", ["projected", "split"], "heads"),
        step("ReduceMean", ["heads", "last"], "mean"),
        step("Div", ["heads", "mean"], "scaled"),
        step("Reshape", ["scaled", "sizes"], "y"),
    ]


def test_scopes_become_classes_and_shape_arithmetic_leaves_no_trace():
    x = floats(2, 5, 8) ** 2
    constants = {"zero": ints(0), "one": ints(1), "two_heads": ints(2, -1), "last": ints(-1)}
    constants |= {"block.0.weight": floats(8, 8) ** 2, "block.1.weight": abs(floats(8, 8))}
    nodes = head_nodes("block.0", "x", "h") + head_nodes("block.1", "h", "y0")
    path = saved(model(nodes, {"x": x}, constants, shapes={"x": ["batch", "length", 8]}), "source.onnx")
    folder = translate(path, "pytorch")
    source = (folder / "model.py").read_text()

    assert len(classes_in(source)) == 2
    assert not [word for word in ("torch.tensor", "as_tensor", "torch.cat", "require") if word in source]
    assert_outputs(run_module(folder, x), run_onnxruntime(path, {"x": x}))


@pytest.mark.parametrize("operator", ["MaxPool", "AveragePool"])
def test_a_pool_comes_back_where_its_padding_depends_on_run_time_sizes(operator):
    pool = node(operator, ["x"], ["y"], kernel_shape=[3, 3], strides=[2, 2], auto_pad="SAME_UPPER")
    path = saved(model([pool], {"x": IMAGE}, shapes={"x": ["B", 4, "H", "W"]}), "source.onnx")
    written = translate(path, "onnx") / "model.onnx"

    onnx.checker.check_model(written, full_check=True)
    assert [each.op_type for each in onnx.load(written).graph.node].count(operator) == 1
    for x in (IMAGE, floats(1, 4, 8, 9)):
        assert_outputs(run_onnxruntime(written, {"x": x}), run_onnxruntime(path, {"x": x}))
