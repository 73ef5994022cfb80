"""If, Loop, Scan and Einsum, against ONNX Runtime."""

import numpy as np
import pytest
from harness import hdfg, refused
from onnx import TensorProto, helper
from onnx_models import assert_outputs, check, compare, floats, input_words, ints, model, node, run, saved

TARGETS = ["ref", "cpp"]
TRUE = np.array(True)
KINDS = {"i": TensorProto.INT64, "go": TensorProto.BOOL}


def body(nodes, inputs, outputs):
    """Tensors are float32, except those whose names start with a key of KINDS."""

    def declared(name):
        kind = KINDS.get(name.split("_")[0], TensorProto.FLOAT)
        return helper.make_tensor_value_info(name, kind, None if kind == TensorProto.FLOAT else [])

    return helper.make_graph(nodes, "body", map(declared, inputs), map(declared, outputs))


def branches(then, otherwise):
    return {
        "then_branch": body([then], [], then.output),
        "else_branch": body([otherwise], [], otherwise.output),
    }


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_branch_on_data(target, sign):
    nodes = [
        node("ReduceSum", ["x"], ["total"]),
        node("Greater", ["total", "zero"], ["positive"]),
        node(
            "If", ["positive"], ["y"], **branches(node("Exp", ["x"], ["a"]), node("Mul", ["x", "w"], ["b"]))
        ),
    ]
    check(nodes, {"x": [sign, 2 * sign]}, {"zero": 0, "w": [3, 4]}, target=target)


@pytest.mark.parametrize("holds", [True, False])
def test_branches_of_different_rank_need_their_condition(holds):
    sides = branches(node("Unsqueeze", ["x", "axes"], ["a"]), node("Neg", ["x"], ["b"]))
    inputs = {"c": np.array(holds), "x": floats(3)}
    check([node("If", ["c"], ["y"], **sides)], inputs, {"axes": ints(0)})
    assert "--param 'c=VALUE'" in refused("translate", "model.onnx", "--target", "cpp", "-o", "out")
    hdfg("translate", "model.onnx", "--target", "cpp", "-o", "out", "--param", "c=true")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("passes", [0, 1, 5])
def test_a_loop_that_swaps_what_it_carries(target, passes):
    step = body([node("Add", ["a", "b"], ["sum"])], ["i", "go", "a", "b"], ["go", "sum", "a"])
    nodes = [node("Loop", ["n", "", "x", "y"], ["p", "q"], body=step)]
    check(nodes, {"n": np.array(passes), "x": [1, 2], "y": [10, 20]}, target=target)
    # The count decides no shape here, so it stays an input.
    hdfg("translate", "model.onnx", "--target", "cpp", "-o", "out")


def doubling(outputs):
    nodes = [
        node("Add", ["v", "v"], ["twice"]),
        node("Less", ["twice", "most"], ["go_on"]),
        node("Cast", ["i"], ["count"], to=TensorProto.FLOAT),
    ]
    step = body(nodes, ["i", "go", "v"], ["go_on", "twice", "count"])
    return [node("Loop", ["", "start", "x"], ["last", "counts"], body=step)], {"outputs": outputs}


@pytest.mark.parametrize("target", TARGETS)
def test_a_loop_that_ends_by_its_data(target):
    nodes, options = doubling(["last"])
    check(nodes, {"x": 3}, {"start": TRUE, "most": 100}, target=target, **options)


def test_a_result_as_long_as_such_a_loop_runs_only_on_ref():
    nodes, options = doubling(["last", "counts"])
    assert len(check(nodes, {"x": 3}, {"start": TRUE, "most": 100}, **options)["counts"]) == 6
    message = refused("run", "model.onnx", "--target", "cpp", *input_words({"x": 3}))
    assert "depends on the data in the input 'x'" in message


@pytest.mark.parametrize("target", TARGETS)
def test_a_loop_whose_condition_only_counts_stacks_its_results(target):
    nodes = [node("Mul", ["v", "x"], ["next"]), node("Less", ["i", "three"], ["go_on"])]
    step = body(nodes, ["i", "go", "v"], ["go_on", "next", "v"])
    loop = node("Loop", ["most", "start", "x"], ["last", "powers"], body=step)
    constants = {"most": np.array(2**63 - 1), "start": TRUE, "three": np.array(3)}
    check([loop], {"x": floats(2)}, constants, target=target)


def test_a_loop_as_long_as_a_symbol_stays_one_loop():
    nodes = [node("Gather", ["x", "i"], ["row"]), node("Add", ["v", "row"], ["next"])]
    step = body(nodes, ["i", "go", "v"], ["go", "next", "next"])
    nodes = [
        node("Shape", ["x"], ["sizes"]),
        node("Gather", ["sizes", "zero"], ["rows"]),
        node("Loop", ["rows", "start", "first"], ["total", "sums"], body=step),
    ]
    constants = {"zero": np.array(0), "start": TRUE, "first": floats(3)}
    check(nodes, {"x": floats(4, 3)}, constants, shapes={"x": ["N", 3]})
    assert "sums: f32[N, 3]" in hdfg("flatten", "model.onnx").stdout


@pytest.mark.parametrize("target", TARGETS)
def test_a_loop_whose_tensor_grows_is_unrolled(target):
    step = body([node("Concat", ["v", "x"], ["next"], axis=0)], ["i", "go", "v"], ["go", "next"])
    check([node("Loop", ["n", "", "x"], ["y"], body=step)], {"x": [1, 2]}, {"n": np.array(3)}, target=target)


def test_a_branch_in_a_loop_in_a_loop():
    sides = branches(node("Add", ["u", "x"], ["more"]), node("Neg", ["u"], ["less"]))
    nodes = [node("Less", ["i_inner", "i"], ["early"]), node("If", ["early"], ["chosen"], **sides)]
    inner = body(nodes, ["i_inner", "go_inner", "u"], ["go_inner", "chosen", "chosen"])
    outer = body(
        [node("Loop", ["n", "", "v"], ["w", "all"], body=inner)], ["i", "go", "v"], ["go", "w", "all"]
    )
    loop = node("Loop", ["n", "", "x"], ["y", "table"], body=outer)
    for target in TARGETS:
        check([loop], {"x": floats(2)}, {"n": np.array(3)}, target=target)


RUNNING_SUM = body(
    [node("Add", ["s", "a"], ["t"]), node("Mul", ["t", "b"], ["product"])], ["s", "a", "b"], ["t", "product"]
)


@pytest.mark.parametrize("seed", range(12))
def test_scans_along_any_axis_in_either_direction(seed):
    rng = np.random.default_rng(seed)
    axes = [int(axis) for axis in rng.integers(-3, 3, 3)]
    directions = [int(direction) for direction in rng.integers(2, size=3)]
    scan = node(
        "Scan",
        ["s0", "x", "y"],
        ["last", "all"],
        body=RUNNING_SUM,
        num_scan_inputs=2,
        scan_input_axes=axes[:2],
        scan_input_directions=directions[:2],
        scan_output_axes=axes[2:],
        scan_output_directions=directions[2:],
    )
    x, y = (np.moveaxis(rng.standard_normal((5, 2, 3), np.float32), 0, axis) for axis in axes[:2])
    shapes = {
        name: ["N" if size == 5 else size for size in value.shape] for name, value in [("x", x), ("y", y)]
    }
    check([scan], {"s0": floats(2, 3), "x": x, "y": y}, shapes=shapes, target="cpp" if seed < 2 else "ref")
    hdfg("flatten", "model.onnx")


def test_the_batched_scan_of_opset_8():
    scan = node(
        "Scan", ["", "s0", "x", "x"], ["last", "all"], body=RUNNING_SUM, num_scan_inputs=2, directions=[0, 1]
    )
    x, start = floats(2, 4, 3), floats(2, 3)
    got = run(saved(model([scan], {"s0": start, "x": x}, opset=8)), {"s0": start, "x": x})
    sums = start[:, None] + x.cumsum(1)
    assert_outputs(got, {"last": sums[:, -1], "all": sums * x[:, ::-1]})


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bij, bjk -> bki", [(2, 3, 4), (2, 4, 5)]),
        ("kj,Ji", [(2, 3), (4, 5)]),
        ("ii", [(3, 3)]),
        ("i...j,...j->...i", [(2, 3, 4, 5), (4, 5)]),
        ("...ij,...jk", [(6, 2, 3), (1, 3, 4)]),
        (",i->i", [(), (3,)]),
        ("ab,bc,ca->", [(2, 3), (3, 4), (4, 2)]),
    ],
)
def test_einsum(equation, shapes):
    inputs = dict(zip("ijk", (floats(*shape) for shape in shapes), strict=False))
    path = saved(model([node("Einsum", list(inputs), ["y"], equation=equation)], inputs))
    assert_outputs(run(path, inputs), {"y": np.einsum(equation.replace(" ", ""), *inputs.values())})


@pytest.mark.parametrize("equation", ["ij->k", "i,j->i", "i..j->i", "ij->ii", "i$->i"])
def test_a_malformed_einsum_is_named(equation):
    path = saved(model([node("Einsum", ["x"], ["y"], equation=equation)], {"x": floats(2, 2)}))
    assert equation in refused("flatten", path)


def test_control_flow_is_written_as_blocks():
    nodes, options = doubling(["last"])
    path = saved(model(nodes, {"x": 3}, {"start": TRUE, "most": 100}, **options))
    hdfg("flatten", path, "--strict", "-o", "loop.yaml")
    assert_outputs(run("loop.yaml", {"x": 3}), compare(path, {"x": 3}))
