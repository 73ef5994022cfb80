"""ONNX's layers against ONNX Runtime, and against the specification where that has no kernel."""

from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, hdfg
from layer_cases import OPSETS, Case, Draw, Fixed
from onnx.reference import ReferenceEvaluator
from onnx_models import check, floats, ints, model, node, refusal, run, run_onnxruntime, saved

CASES_IN_A_MODEL = 12


def side_by_side(cases, opset):
    """Saves one model that holds all the cases. Gives its path, its inputs, and the case of each output."""
    nodes, inputs, constants, shapes, owners = [], {}, {}, {}, {}
    for number, case in enumerate(cases):
        names = ["" if value is None else f"x{number}_{n}" for n, value in enumerate(case.inputs)]
        for name, value in zip(names, case.inputs, strict=True):
            if isinstance(value, Fixed):
                constants[name] = value.value
            elif name:
                inputs[name] = value
        if case.open_axes:
            sizes = enumerate(case.inputs[0].shape)
            shapes[names[0]] = [f"N{number}_{a}" if a in case.open_axes else size for a, size in sizes]
        while not names[-1]:
            names.pop()
        outputs = [f"y{number}_{n}" for n in range(case.outputs)]
        owners |= dict.fromkeys(outputs, case)
        domain, _, op = case.op.rpartition(".")
        nodes.append(node(op, names, outputs, domain=domain, **case.attributes))
    options = {"outputs": list(owners), "shapes": shapes, "domains": {"com.microsoft": 1}}
    return saved(model(nodes, inputs, constants, opset=opset, **options)), inputs, owners


def assert_cases(cases, opset, target="ref"):
    path, inputs, owners = side_by_side(cases, opset)
    # A flat graph keeps the symbols, which `hdfg-run` would fix before it instantiates the model.
    hdfg("flatten", path, "-o", "flat.hdfg")
    got = run("flat.hdfg", inputs, target=target)
    for name, wanted in run_onnxruntime(path, inputs).items():
        try:
            assert_same(got[name], wanted, 1e-4)
        except AssertionError as error:
            error.add_note(f"{name} of {owners[name].op} {owners[name].attributes}")
            raise


@pytest.mark.parametrize(("draw", "opset"), [(draw, opset) for draw in OPSETS for opset in OPSETS[draw]])
def test_random_nodes(draw, opset):
    assert_cases([draw(Draw(seed, opset)) for seed in range(CASES_IN_A_MODEL)], opset)


def outputs_of(op, inputs, opset, outputs=1, **attributes):
    """What hdfg gives for one node."""
    path, values, owners = side_by_side([Case(op, inputs, attributes, outputs)], opset)
    got = run(path, values)
    return [got[name] for name in owners]


def written(op, inputs, opset, **attributes):
    """The design of one node."""
    path, _, _ = side_by_side([Case(op, inputs, attributes)], opset)
    hdfg("flatten", path, "--depth", "0", "-o", "design.yaml")
    return Path("design.yaml").read_text(encoding="utf-8")


def test_an_ordinary_convolution_is_the_standard_one():
    attributes = {"strides": [2, 2], "pads": [1] * 4, "dilations": [1, 1], "group": 1, "kernel_shape": [3, 3]}
    text = written("Conv", [floats(1, 2, 5, 5), floats(3, 2, 3, 3), floats(3)], 17, **attributes)
    assert "nn.conv(x0_0, x0_1, x0_2, stride=[2, 2], padding=[1, 1])" in text


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_plain_recurrent_layer_reaches_the_standard_one(op, gates):
    inputs = [floats(4, 2, 3), floats(2, gates * 2, 3), floats(2, gates * 2, 2)]
    attributes = {"direction": "bidirectional"} | ({"linear_before_reset": 1} if op == "GRU" else {})
    path, _, _ = side_by_side([Case(op, inputs, attributes)], 14)
    hdfg("flatten", path, "-o", "flat.json")
    assert f"nn.{op.lower()}" in Path("flat.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("op", "opset"), [("Conv", 11), ("MaxPool", 12), ("AveragePool", 19), ("LpPool", 18)]
)
@pytest.mark.parametrize(("auto_pad", "pads"), [("SAME_UPPER", [1, 0, 2, 0]), ("SAME_LOWER", [2, 0, 1, 0])])
def test_automatic_padding_allows_for_dilation_and_is_never_negative(op, opset, auto_pad, pads):
    inputs = [floats(1, 2, 6, 8), *([floats(3, 2, 3, 1)] if op == "Conv" else [])]
    window = {"kernel_shape": [3, 1], "strides": [2, 3], "dilations": [2, 1]}
    (wanted,) = run_onnxruntime(
        *side_by_side([Case(op, inputs, window | {"pads": pads})], opset)[:2]
    ).values()
    assert_same(*outputs_of(op, inputs, opset, auto_pad=auto_pad, **window), wanted, 1e-5)


def test_unpooling_puts_the_winners_back_in_an_image_of_odd_size():
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [
        node("MaxPool", ["x"], ["top", "at"], **window),
        node("MaxUnpool", ["top", "at", "size"], ["y"], **window),
    ]
    check(nodes, {"x": floats(2, 2, 5, 7)}, {"size": ints(2, 2, 5, 7)})


def test_deformable_convolution_with_groups_and_a_mask():
    inputs = [floats(2, 4, 5, 4), floats(2, 2, 2, 2), 2 * floats(2, 16, 3, 3), floats(2), floats(2, 8, 3, 3)]
    attributes = {"group": 2, "offset_group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 1]}
    path, values, _ = side_by_side([Case("DeformConv", inputs, attributes)], 19)
    (wanted,) = ReferenceEvaluator(str(path)).run(None, values)
    assert_same(*run(path, values).values(), wanted, 1e-5)


def test_group_normalization_of_opset_18_scales_whole_groups():
    x, (scale, bias) = floats(2, 6, 3), floats(2, 2)
    (wanted,) = outputs_of("GroupNormalization", [x, scale.repeat(3), bias.repeat(3)], 21, num_groups=2)
    assert_same(*outputs_of("GroupNormalization", [x, scale, bias], 18, num_groups=2), wanted)


@pytest.mark.parametrize("op", ["LayerNormalization", "RMSNormalization"])
def test_statistics_of_halves_are_taken_in_single_precision(op):
    x = np.float16([[0, 0], [6e4, -6e4], [1e-5, -1e-5]])
    wanted = np.float16([[0, 0], [1, -1], [1, -1]])
    assert_same(*outputs_of(op, [x, np.float16([1, 1])], 23, epsilon=1e-20), wanted)


def test_a_mask_broadcasts_over_the_samples_and_a_hidden_row_gives_zeros():
    tokens, mask = [floats(2, 3, 4, 5) + n for n in range(3)], floats(3, 4, 4) > 0
    mask[0, 1] = False
    (wanted,) = outputs_of("Attention", [*tokens, np.stack([mask, mask])], 23)
    assert_same(*outputs_of("Attention", [*tokens, mask], 23), wanted)
    assert not wanted[:, 0, 1].any()


def test_a_signed_quantised_product_saturates():
    one, zero = np.float32(1), np.int8(0)
    inputs = [np.int8([[100], [-100]]), one, zero, np.int8([[1, 3]]), one, zero, one, zero]
    assert_same(*outputs_of("QLinearMatMul", inputs, 21), np.int8([[100, 127], [-100, -128]]))


@pytest.mark.parametrize("length", [5, 8, 12])
def test_the_inverse_of_a_onesided_spectrum(length):
    x = floats(2, 5, 2)
    wanted = np.fft.irfft(x[..., 0] + 1j * x[..., 1], length)[..., None]
    assert_same(*outputs_of("DFT", [x, Fixed(np.int64(length))], 20, inverse=1, onesided=1), wanted, 1e-5)


@pytest.mark.parametrize(("ratio", "training"), [(0.0, True), (0.5, False)])
def test_dropout_that_drops_nothing(ratio, training):
    y, mask = outputs_of("Dropout", [floats(3), np.float32(ratio), np.bool_(training)], 13, outputs=2)
    assert_same(y, floats(3))
    assert_same(mask, np.ones(3, bool))


def test_dropout_in_training_is_refused():
    nodes, training = [node("Dropout", ["x", "", "training"], ["y"])], {"training": np.True_}
    assert "evaluation mode" in refusal(nodes, {"x": floats(3)}, training)
    assert "drops_at_random" in refusal(nodes, {"x": floats(3)} | training)


def test_shrinking_with_aligned_corners_needs_a_whole_size():
    nodes = [
        node(
            "Resize",
            ["x", "", "scales"],
            ["y"],
            mode="linear",
            coordinate_transformation_mode="align_corners",
        )
    ]
    check(nodes, {"x": floats(1, 1, 4, 6)}, {"scales": [1, 1, 0.5, 0.5]})
    assert "shrinks_to_whole_sizes" in refusal(nodes, {"x": floats(1, 1, 4, 7)}, {"scales": [1, 1, 0.5, 0.5]})
