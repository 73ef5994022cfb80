"""What the `onnx` target promises beyond the right numbers: the model's layout, its checks and its config."""

import math

import numpy as np
import onnx
import pytest
from case_files import SCRIPTS, Case
from harness import assert_same, design, refused, results, save, write
from translated import load, translate

RANDOM = np.random.default_rng(3)


def graph_of(model):
    return onnx.load(model.folder / "model.onnx").graph


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def operators_of(model):
    return [node.op_type for node in nodes_of(graph_of(model))]


def shape_of(port):
    return [size.dim_param or size.dim_value for size in port.type.tensor_type.shape.dim]


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def assert_as_reference(model, path, *inputs):
    np.savez("inputs.npz", **dict(zip(model.names("inputs"), inputs, strict=True)))
    wanted = results(path, "--inputs", "inputs.npz")
    for name, got in model(*inputs).items():
        assert_same(got, wanted[name], 1e-6)


LAYER = """
  layer:
    doc: Scales and counts.
    args:
      - x: input f32[N]
      - y: output f32[N]
    locals:
      - weight: param f32[2] = [2, 3]
      - calls: state i32 = 5
    body:
      - y = x * weight[0] + weight[1]
      - calls += 1
"""


def test_names_docs_and_symbols_are_kept():
    path = design(
        ["x: input f32[N]", "y: output f32[2 * N]"],
        ["first: h = layer(x)", "y[:N] = h", "y[N:] = x"],
        others=LAYER,
    )
    model = load(path, "onnx")
    graph = graph_of(model)
    assert [(port.name, shape_of(port)) for port in graph.input] == [("x", ["N"]), ("first/calls", [])]
    assert [(port.name, shape_of(port)) for port in graph.output] == [
        ("y", ["2 * N"]),
        ("first/calls.next", []),
    ]
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor).tolist() for tensor in graph.initializer}
    assert (stored["first/weight"], stored["first/calls"]) == ([2, 3], 5)
    assert "/first/Mul" in [node.name for node in graph.node]
    assert [node.doc_string for node in graph.node if node.doc_string] == ["Scales and counts."]
    assert_as_reference(model, path, floats(3))


def test_an_output_may_be_an_input_a_constant_or_another_output():
    outputs = [f"{name}: output f32[2]" for name in "abcd"]
    path = design(["x: input f32[2]", *outputs], ["a = x", "b = [1, 2]", "c = -x", "d = c"])
    assert_as_reference(load(path, "onnx"), path, floats(2))


def test_a_port_that_is_named_like_the_next_state_is_refused():
    path = design(["s: state f32", '"`s.next`": output f32'], ['"`s.next` = s"', "s += 1"])
    assert "would be called 's.next'" in refused("translate", path, "--target", "onnx", "-o", "out")


@pytest.mark.parametrize("shape", ["", "[100]"])
def test_half_state_and_state_that_is_only_written_can_be_fed(shape):
    ports = [
        f"x: input f32{shape}",
        f"s: state f16{shape}",
        f"last: state f32{shape}",
        f"y: output f32{shape}",
    ]
    model = load(design(ports, ["y = x + f32(s)", "s = y", "last = x"]), "onnx")
    x = np.ones([100] if shape else [], np.float32)
    for step in (1, 2, 3):
        assert_same(model(x)["y"], step * x)


def test_private_state_passes_through_loops_and_branches():
    body = ["y = x", "for: t < n\n        do: [{if: t % 2 == 0, then: [{inner: y = layer(y)}]}]"]
    model = load(design(["x: input f32[2]", "n: input i64", "y: output f32[2]"], body, others=LAYER), "onnx")
    assert {"Loop", "If"} <= set(operators_of(model))
    for passes, calls, value in [(3, 7, 13), (0, 7, 1), (-2, 7, 1), (1, 8, 5)]:
        assert_same(model(np.ones(2, np.float32), np.int64(passes))["y"], np.full(2, value, np.float32))
        assert model.state()["inner/calls"] == calls


@pytest.mark.parametrize("passes", ["t < T", "T > t >= 0", "1 <= t < T - 1", "T - 1 > t >= 2", "t < n"])
@pytest.mark.parametrize("row", ["t", ":, t"])
def test_rows_that_a_loop_fills_are_a_scan_output(passes, row):
    shape = "[T, B]" if row == "t" else "[B, T]"
    path = design(
        [f"x: input f32{shape}", "n: input i64", f"y: output f32{shape}"],
        ["y = -x", f'for: {passes}\n        do: ["h = h / 2 + x[{row}]", "y[{row}] += h"]'],
        locals_=["h: f32[B]"],
    )
    model = load(path, "onnx")
    (loop,) = [node for node in graph_of(model).node if node.op_type == "Loop"]
    assert not {"Concat", "ScatterND"} & {node.op_type for node in loop.attribute[0].g.node}
    for length in (5, 1, 0):
        assert_as_reference(
            model, path, floats(*([length, 3] if row == "t" else [3, length])), np.int64(length // 2)
        )


@pytest.mark.parametrize(
    ("passes", "statement"),
    [
        ("2 <= t < T", "y[t] += y[t - 1] / 2 - y[t - 2] / 4"),
        ("T - 3 > t >= 0", "y[t] = y[t + 3] + y[t]"),
        ("1 <= t < T - 1", "y[t] = y[t - 1] + y[t + 1] + z"),
    ],
)
def test_a_recurrence_carries_only_the_rows_that_it_reads(passes, statement):
    path = design(
        ["x: input f32[T, B]", "y: output f32[T, B]", "z: output f32[B]"],
        ["y = x", f'for: {passes}\n        do: ["{statement}", "z -= y[t]"]'],
    )
    model = load(path, "onnx")
    assert "ScatterND" not in operators_of(model)
    for length in (7, 2, 1, 0):
        assert_as_reference(model, path, floats(length, 3))


@pytest.mark.parametrize("name", ["bool", "u16", "f16", "bf16", "c64"])
def test_state_and_scans_of_any_type(name):
    result = {"bf16": "f32"}.get(name, name)
    steps = '["h[0, t] = last", "h[1, t] = last", "last = T(x[t])"]'.replace("T(", f"{name}(")
    scan = '["g[:, t] = g[:, t - 1] if x[t] > 2 else h[:, t]"]'
    path = design(
        ["x: input f32[N]", f"y: output {result}[2, N]"],
        [f"for: t < N\n        do: {steps}", f"for: 1 <= t < N\n        do: {scan}", "y = g"],
        locals_=[f"last: state {name}", f"h: {name}[2, N]", f"g: {name}[2, N]"],
    )
    model = load(path, "onnx")
    x = np.float32([1, 0, 3, 2, 5])
    np.savez("inputs.npz", x=x)
    (got,) = model.session.run(["y"], {"x": x})
    wanted = results(path, "--inputs", "inputs.npz")["y"]
    assert_same(got.view(wanted.dtype).reshape(wanted.shape), wanted)


def test_blocks_nest_as_deep_as_protobuf_reads():
    def nested(depth):
        statement = '"y += x"'
        for level in range(depth):
            statement = f'{{if: "x[0] > {-level}", then: [{statement}]}}'
        return design(["x: input f32[N]", "y: output f32[N]"], [statement])

    assert len(list(nodes_of(onnx.load(translate(nested(30), "onnx") / "model.onnx").graph))) > 60
    assert "nested more than 30 deep" in refused("translate", nested(31), "--target", "onnx", "-o", "out")


def test_a_design_with_no_output_still_checks_its_input():
    model = load(design(["x: input f32"], ["require: [x > 0]"]), "onnx")
    model.session.run(None, {"x": np.array(1, np.float32)})
    with pytest.raises(Exception, match="check: .*x > 0"):
        model.session.run(None, {"x": np.array(-1, np.float32)})


def test_a_test_that_can_fail_does_not_run_after_the_last_pass():
    body = ['while: x[n] > 0\n        limit: N\n        do: ["n += 1"]']
    model = load(design(["x: input f32[N]", "n: output i64"], body), "onnx")
    for values, count in [([1, 1, 1], 3), ([1, -1, 1], 1), ([], 0)]:
        assert model(np.array(values, np.float32))["n"] == count


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("y = x[n]", "outside"),
        ("require: [n >= 0]", "n >= 0"),
        ('if: n < 0\n        then: ["y = x[5]"]', "outside"),
        ("for: t < 2\n        do: [{require: [n + t >= 0]}]", r"n \+ t >= 0"),
    ],
)
def test_a_check_fails_the_run_and_names_its_reason(statement, words):
    model = load(
        design(["x: input f32[3]", "n: input i64", "y: output f32"], ["y = x[1]", statement]), "onnx"
    )
    x = floats(3)
    assert model(x, np.int64(1))["y"] == x[1]
    with pytest.raises(Exception, match=f"check: .*{words}"):
        model(x, np.int64(-1))


def test_a_branch_that_only_the_runtime_finds_constant_loads():
    body = ["on[i] = x[i + 99] if i + 99 < 99 else f32(i) for i < 2", "y = x"]
    body.append('if: on[1] > 0\n        then: ["y[i] += i"]')
    path = design(["x: input f32[99]", "y: output f32[99]"], body)
    assert_as_reference(load(path, "onnx"), path, floats(99))


def test_dividing_by_the_size_of_an_empty_axis_does_not_end_the_process():
    ports = ["a: input f32[A]", "x: input i64[B]", "y: output i64[A, B]"]
    path = design(ports, ["y[i, j] = x[j] % A + 10 * (x[j] // A) for i < A, j < B"])
    model = load(path, "onnx")
    for size in (3, 0):
        assert_as_reference(model, path, floats(size), np.int64([-7, 0, 5]))


def test_input_sizes_that_disagree_fail_the_run():
    model = load(design(["x: input f32[N]", "z: input f32[N]", "y: output f32[N]"], ["y = x + z"]), "onnx")
    with pytest.raises(Exception, match="check: axis 0 of 'z' must have the size N"):
        model(floats(3), floats(1))


def test_large_weights_go_in_a_file_of_their_own():
    path = design(
        ["x: input f32[300]", "w: param f32[300]", "v: param f32[300]", "y: output f32[300]"],
        ["y = x * w + v"],
    )
    x, w, v = floats(3, 300)
    params = ["--param", f"w={save('w.npy', w)}", "--param", f"v={save('v.npy', v)}"]
    assert not (translate(path, "onnx", *params) / "model.onnx.data").exists()
    model = load(path, write("small.yaml", "extends: onnx\nonnx: {external_data_above: 2000}\n"), *params)
    assert (model.folder / "model.onnx").stat().st_size < w.nbytes
    assert (model.folder / "model.onnx.data").read_bytes() == w.tobytes().ljust(4096, b"\0") + v.tobytes()
    assert_same(model(x)["y"], x * w + v, 1e-6)


def test_lenet_holds_no_needless_operator():
    case = Case(next(script for script in SCRIPTS if script.stem == "lenet"))
    model = load(case.design, "onnx", *case.bindings())
    assert operators_of(model).count("Conv") == 2
    assert not {"Identity", "Loop", "GatherND"} & set(operators_of(model))


ACTIVATION = """
  activation:
    args:
      - x: input f32[N]
      - slope: param f32 = 0.25
      - y: output f32[N]
    body:
      - y = x * (1 + erf(x / sqrt(2))) / 2
"""


def activation_design():
    return design(["x: input f32[N]", "y: output f32[N]"], ["act: y = activation(x)"], others=ACTIVATION)


def config(rule, section=""):
    return write("mine.yaml", f"extends: onnx\nonnx: {{{section}}}\nops:\n  {rule}\n")


def test_a_config_sends_a_component_to_a_custom_operator():
    model = load(activation_design(), config("activation: {call: com.microsoft.Gelu, args: [x]}"))
    stored = onnx.load(model.folder / "model.onnx")
    assert [(node.name, node.domain) for node in stored.graph.node] == [("/act/Gelu", "com.microsoft")]
    assert {item.domain: item.version for item in stored.opset_import} == {"": 21, "com.microsoft": 1}
    x = floats(5)
    assert_same(model(x)["y"], np.float32([v * (1 + math.erf(v / 2**0.5)) / 2 for v in x.tolist()]), 1e-6)


def test_a_custom_operator_takes_and_gives_state():
    rule = 'layer: {value: "[x * 2, calls + 10]", outputs: [y, calls]}'
    path = design(["x: input f32[2]", "y: output f32[2]"], ["inner: y = layer(x)"], others=LAYER)
    model = load(path, config(rule))
    for calls in (15, 25):
        assert model(np.float32([1, 2]))["y"].tolist() == [2, 4]
        assert model.state()["inner/calls"] == calls


def test_variables_rules_wrap_inputs_and_weights():
    target = write("mine.yaml", "extends: onnx\nvariables: {input: Abs(x), param: Neg(x)}\n")
    path = design(["x: input f32[2]", "y: output f32[2]"], ["y = layer(x)"], others=LAYER)
    assert load(path, target)(np.float32([-1, 2]))["y"].tolist() == [-5, -7]


def test_keywords_become_attributes_and_a_domain_has_its_version():
    keywords = "slope=slope, name=scope, taps=[1, 2], gains=[0.5, 1]"
    rule = f"activation: com.example.Act(x, None, 2, [N, 1], {keywords})"
    folder = translate(activation_design(), config(rule, "domains: {com.example: 3}"))
    onnx.checker.check_model(str(folder / "model.onnx"), full_check=True)
    stored = onnx.load(folder / "model.onnx")
    node = stored.graph.node[-1]
    attributes = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
    assert attributes == {"slope": 0.25, "name": b"act", "taps": [1, 2], "gains": [0.5, 1]}
    assert node.input[:3] == ["x", "", "f32(2.0)"]
    assert {item.domain: item.version for item in stored.opset_import}["com.example"] == 3


@pytest.mark.parametrize(
    "rule",
    [
        "{call: TopK, args: [x, [2]], outputs: [best, at]}",
        '{value: "[TopK(x, [2])[1] + 0, TopK(x, [2])[0]]", outputs: [at, best]}',
    ],
)
def test_an_operator_gives_several_outputs(rule):
    others = """
  two:
    args: [{x: "input f32[4]"}, {best: "output f32[2]"}, {at: "output i64[2]"}]
    body: [best = 0, at = 0]
"""
    path = design(
        ["x: input f32[4]", "best: output f32[2]", "at: output i64[2]"], ["best, at = two(x)"], others=others
    )
    model = load(path, config(f"two: {rule}"))
    assert operators_of(model).count("TopK") == 1
    got = model(np.float32([1, 9, 3, 5]))
    assert (got["best"].tolist(), got["at"].tolist()) == ([9, 5], [1, 3])


@pytest.mark.parametrize(
    ("rule", "section", "words"),
    [
        ("activation: Act(x, size=N)", "", "the attribute 'size' is not known at translation"),
        ("activation: Act(x, 'fast')", "", "'fast' is text"),
        ("activation: x.relu()", "", "has no methods"),
        ("activation: x[0]", "", "use Slice or Gather"),
        ("mul: x * y", "", "uses the operator that it defines"),
        ("not: Not(x)", "opset: 9", "'opset' must be a whole number from 15"),
        ("not: Not(x)", "signatures: {Act: T int -> T}", "'int' is neither a type nor T"),
        ("not: Not(x)", "opsets: 21", "did you mean 'opset'"),
    ],
)
def test_a_bad_config_is_refused_at_its_line(rule, section, words):
    message = refused("translate", activation_design(), "--target", config(rule, section), "-o", "out")
    assert words in message
    assert f"mine.yaml:{2 if section else 4}:" in message


def test_library_layers_keep_the_digits_that_the_runtimes_operators_lose():
    args = ["x: input f32[2, 8]", "normed: output f32[2, 8]", "tail: output f32[2, 8]"]
    body = ["normed = nn.layer_norm(x + 1000, [8])", "tail = log(nn.sigmoid(4 * x - 30))"]
    path = design(args, body, others="import: [nn]\n")
    x = np.arange(16, dtype=np.float32).reshape(2, 8)
    wanted = results(path, "--input", f"x={save('x.npy', x)}")
    for name, value in load(path, "onnx")(x).items():
        assert_same(value, wanted[name], 1e-5)
