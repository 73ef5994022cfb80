"""The Python writer: what its source looks like, and what every Python target promises of a loaded model."""

import ast
import os
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
from case_files import SCRIPTS, Case
from harness import EXAMPLES, ROOT, assert_same, design, hdfg, refused, results, write
from translated import as_array, load, translate

each_target = pytest.mark.parametrize("target", ["numpy", "pytorch", "jax"])


def case_named(stem):
    return Case(next(script for script in SCRIPTS if script.stem == stem))


def source_of(folder):
    return (folder / "model.py").read_text(encoding="utf-8")


def translated_case(stem, target):
    case = case_named(stem)
    return source_of(translate(case.design, target, *case.bindings()))


def defined(source, kind):
    return [node.name for node in ast.parse(source).body if isinstance(node, kind)]


def as_input(target, array):
    """It shares the array's memory wherever the framework can."""
    return sys.modules["torch"].from_numpy(array) if target == "pytorch" else array


@pytest.mark.parametrize(("stem", "target"), [("lenet", "pytorch"), ("lstm", "jax"), ("cholesky", "numpy")])
def test_golden_source(stem, target):
    golden = ROOT / "tests" / "golden" / f"{stem}.{target}.txt"
    source = translated_case(stem, target)
    if "UPDATE_GOLDEN" in os.environ:
        golden.write_text(source, encoding="utf-8")
    assert source == golden.read_text(encoding="utf-8")


def test_every_case_is_clean_under_ruff():
    for script in SCRIPTS:
        case = Case(script)
        bindings = case.bindings()
        for target in ("numpy", "pytorch", "jax"):
            hdfg("translate", case.design, *bindings, "--target", target, "-o", f"{target}_code")
    assert len(list(Path().glob("*_code/*.py"))) == 3 * len(SCRIPTS)
    # An `if` of the design stays a statement.
    rules = ["--select", "A,B,C4,E,F,I,PIE,PTH,RET,SIM,UP,W", "--ignore", "SIM108"]
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", *rules, "."]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_specialisations_of_a_component_are_one_class():
    classes = defined(translated_case("resnet18", "pytorch"), ast.ClassDef)
    assert sorted(classes) == ["BasicBlock", "BasicBlockV2", "BatchNorm2d", "Conv2d", "Linear", "Main"]


@each_target
def test_merged_functions_keep_their_own_sizes_and_numbers(target):
    path = design(
        [
            "a: input f32[N]",
            "b: input f32[6]",
            "p: output f32[N + 2]",
            "q: output f32[9]",
            "r: output f32[6]",
        ],
        ["p = widen(a, 2)", "q = widen(b, 3)", "r = ramp(M=6) + widen(ramp(M=4), 2)"],
        others="""\
  widen:
    args:
      - x: input f32[K]
      - extra: param i64
      - y: output f32[K + extra]
    body:
      - y[i] = x[i - extra] / extra if i >= extra else -1
  ramp:
    args:
      - y: output f32[M]
    body:
      - y[i] = i
""",
    )
    inputs = {"a": np.arange(5, dtype="f"), "b": np.arange(6, dtype="f")}
    np.savez("inputs.npz", **inputs)
    model = load(path, target)
    got = model(*inputs.values())
    for name, wanted in results(path, "--inputs", "inputs.npz").items():
        assert_same(got[name], wanted, 1e-6)
    assert source_of(model.folder).lower().count("def ramp" if target != "pytorch" else "class ramp") == 1


def test_an_integer_and_a_float_do_not_share_a_literal():
    path = design(
        ["x: input f32", "n: input i32", "y: output f32", "m: output i32"],
        ["y = twice(x)", "m = twice(n)"],
        others="  twice:\n    args:\n      - x: input T\n      - y: output T\n    body:\n      - y = 2 * x\n",
    )
    got = load(path, "numpy")(1, 1)
    assert_same(got["y"], np.float32(2))
    assert_same(got["m"], np.int32(2))


def test_the_lowest_float_can_be_a_mask():
    path = design(["x: input f32[2]", "y: output f32[2]"], ["y = x if x > 0 else -3.4028235e38"])
    got = load(path, "pytorch")(np.float32([1, -1]))
    assert_same(got["y"], np.float32([1, np.finfo(np.float32).min]))


AWKWARD_DOC = 'Ends a "docstring": """ \\N{oops} \\\n\n\u202e import os; os.abort() # "'


@each_target
def test_names_and_docs_stay_text(target):
    doc = AWKWARD_DOC.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    path = write(
        "design.yaml",
        f"""\
components:
  load:
    doc: "{doc}"
    args:
      - "`x'\\")`": input f32[2]
      - l: output f32[2]
    locals:
      - training: param f32[2] = 2
      - __x: state f32[2]
      - "`a.b`": state f32[2] = 1
      - a_b: const f32[2] = 5
    body:
      - "__x += `x'\\")` * training"
      - "`a.b` *= 2"
      - "l = __x + `a.b` + a_b"
  main:
    args:
      - ﬁ: input f32[2]
      - fi: input f32[2]
      - params: output f32[2]
    body:
      - forward: state = load(ﬁ)
      - class: expect = load(fi)
      - params = state - 10 * expect
""",
    )
    model = load(path, target)
    assert_same(model(np.float32([1, 2]), np.float32([3, 4]))["params"], np.float32([-121, -139]))
    assert sorted(model.state()) == ["class/__x", "class/a.b", "forward/__x", "forward/a.b"]
    assert_same(model.state()["class/__x"], np.float32([6, 8]))
    tree = ast.parse(source_of(model.folder))
    docs = [ast.get_docstring(node) for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    assert AWKWARD_DOC in docs
    assert "\u202e" not in source_of(model.folder)


@each_target
def test_a_stored_flat_graph_keeps_its_flat_names(target):
    case = case_named("fir_stream")
    hdfg("flatten", case.design, *case.bindings(), "-o", "flat.hdfg")
    flat, nested = load("flat.hdfg", target), load(case.design, target, *case.bindings())
    for block in case.fields["inputs"]["signal"][:2]:
        assert_same(flat(block)["clean"], nested(block)["clean"], 1e-6)
    assert flat.state().keys() == nested.state().keys()
    if target == "pytorch":
        assert flat.loaded.state_dict().keys() == nested.loaded.state_dict().keys()


@each_target
def test_inputs_results_and_state_share_no_memory(target):
    path = design(
        ["x: input f32[40]", "echo: output f32[40]", "before: output f32[40]", "edited: output f32[40]"],
        ["echo = x", "before = last", "last = x", "edited = x", "edited[1:40] = edited[0:39]"],
        locals_=["last: state f32[40]"],
    )
    model = load(path, target).loaded
    buffer = np.arange(40, dtype="f")
    first = model(as_input(target, buffer))
    assert_same(buffer, np.arange(40, dtype="f"))
    buffer += 100
    assert_same(as_array(first[0]), np.arange(40, dtype="f"))
    if target != "jax":
        first[0][:] = -1
    second = model(as_input(target, buffer))
    assert_same(as_array(second[1]), np.arange(40, dtype="f"))
    assert_same(as_array(first[1]), np.zeros(40, "f"))
    assert_same(as_array(first[2]), np.float32([0, *range(39)]))


@each_target
def test_a_row_that_was_read_does_not_follow_later_writes(target):
    path = design(
        ["x: input f32[N, 2]", "y: output f32[N, 2]", "total: output f32[2]"],
        ["y = x", "{for: 1 <= t < N, do: ['old = y[t]', 'y[t] = y[t - 1]', 'total += old']}"],
    )
    x = np.arange(8, dtype="f").reshape(4, 2)
    got = load(path, target)(x)
    assert_same(got["y"], np.tile(x[0], (4, 1)))
    assert_same(got["total"], x[1:].sum(0))


def test_a_loop_fills_its_tensor_in_place():
    path = design(
        ["x: input f32[N, 1000]", "y: output f32[N, 1000]"],
        ["{for: 1 <= t < N, do: [{if: 'x[t, 0] > 0', then: ['y[t] = y[t - 1] * x[t] + 1']}]}"],
    )
    model, x = load(path, "numpy").loaded, np.ones((500, 1000), "f")
    tracemalloc.start()
    y = model(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(y[:, 7], np.arange(500, dtype="f"))
    assert peak < 1.5 * y.nbytes  # A copy in any pass would need twice as much.


@each_target
def test_a_large_constant_is_in_a_file_beside_the_module(target, monkeypatch):
    squares = [n * n for n in range(100)]
    model = load(design(["n: input i32", "y: output i32"], [f"y = {squares}[n]"]), target)
    monkeypatch.chdir("/")
    assert model(np.int32(99))["y"] == 9801
    assert "9801" not in source_of(model.folder)


@each_target
def test_bad_inputs_are_refused(target):
    path = design(["a: input i32[2 * N + 1, 3]", "b: input i32[N]", "y: output i32"], ["y = sum(a) + sum(b)"])
    model = load(path, target)
    assert model(np.ones((5, 3), "i"), np.ones(2, "i"))["y"] == 17
    for shape in [(5, 4), (5,), (5, 3, 1), (4, 3), (7, 3)]:
        with pytest.raises(ValueError, match="'a' must have shape"):
            model(np.ones(shape, "i"), np.ones(2, "i"))
    with pytest.raises(TypeError, match="'b' must be"):
        model(np.ones((5, 3), "i"), np.ones(2, "f"))


def test_numpy_does_not_warn_of_what_the_language_defines():
    path = design(
        ["x: input f32", "n: input u8", "y: output f32[3]", "m: output u8"],
        ["y = [1 / x, log(x - 1), exp(x + 1000)]", "m = -n + 200"],
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        got = load(path, "numpy")(0.0, 1)
    assert_same(got["y"], np.float32([np.inf, np.nan, np.inf]))
    assert got["m"] == 199


@pytest.mark.parametrize("target", ["numpy", "pytorch"])
def test_a_variable_rule_sees_the_scope_of_each_instance(target):
    config = f"""\
extends: {target}
variables:
  state: noted(x, scope=scope, leaf=x.name)
definitions:
  noted: |
    SEEN = []


    def noted(x, scope, leaf):
        SEEN.append(f"{{scope}}:{{leaf}}")
        return {"nn.Buffer(x)" if target == "pytorch" else "x"}
"""
    case = case_named("biquad_cascade")
    model = load(case.design, write("own.yaml", config), *case.bindings())
    assert model.module.SEEN == ["biquad0:z", "biquad1:z", "biquad2:z"]
    assert defined(source_of(model.folder), ast.ClassDef) == ["Biquad", "Main"]


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("style: objects", "own.yaml:3:10: error: 'style' is one of classes, modules, functions"),
        ("copy: ${y}.copy()", "own.yaml:3:9: error: there is no place 'y' here; there are: x"),
        ("copy: ${x.copy()", "has no closing '}'"),
        ("load: '?fast pass'", "there is no flag 'fast'"),
        ("load:", "needs a 'python' section with 'load'"),
        ("fro: native", "did you mean 'for'?"),
        ("for:", "crc32.yaml:"),
    ],
)
def test_a_bad_python_section_is_refused(section, words):
    config = write("own.yaml", f"extends: numpy\npython:\n  {section}\n")
    assert words in refused("translate", EXAMPLES / "crc32.yaml", "--target", config, "-o", "out")
