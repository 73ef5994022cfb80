"""The options of hdfg-run."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, design, hdfg, refused, results, save, write

each_target = pytest.mark.parametrize("target", ["ref", "cpp"])
LAYER = """
  layer:
    args:
      - a: input f32[N]
      - b: output f32[N]
    body:
      - inner = a + 1
      - b = inner * inner
"""


def accumulator():
    args = ["x: input f32[N]", "gain: input f32 = 1", "total: state f32[2]", "y: output f32[N]"]
    return design(args, ["total += gain * x", "y = 2 * total"])


def layers():
    return design(
        ["x: input f32[N]", "y: output f32[N]"], ["one: h = layer(x)", "two: y = layer(h)"], others=LAYER
    )


def test_results_are_printed_in_full():
    args = ["x: input i32[2, 2]", "y: output f32[2, 2]", "any: output bool", "none: output i8[0]"]
    path = design(args, ["y = x / 4", "any = x[0, 0] > 0", "none = 0"])
    assert hdfg("run", path, "--input", "x=[[1, 2], [3, 4]]").stdout == (
        "y: f32[2, 2] =\n  [[0.25, 0.5],\n   [0.75, 1.0]]\nany: bool = true\nnone: i8[0] = []\n"
    )


@each_target
def test_steps_take_slices_and_keep_state(target):
    path = design(
        ["x: input f32[2]", "gain: input f32", "total: state f32[2]", "y: output f32[2]"],
        ["total += gain * x", "y = total"],
    )
    words = ["--target", target, "--param", "total=[10, 20]", "--input", "x=[1, 2]"]
    got = results(path, *words, "--input", "gain=[1, 2, 3]", "--steps", 3)
    assert_same(got["y"], np.float32([[11, 22], [13, 26], [16, 32]]))
    assert_same(got["total"], np.float32([16, 32]))


def test_one_step_has_its_axis_and_a_wrong_count_is_refused():
    assert results(accumulator(), "--input", "x=[1, 2]", "--steps", 1)["y"].shape == (1, 2)
    assert "--steps is 3" in refused("run", accumulator(), "--input", "x=[[1, 2], [3, 4]]", "--steps", 3)
    assert "whole number" in refused("run", accumulator(), "--steps", 0, status=2)


def test_an_omitted_input_takes_its_default_and_a_param_makes_one_constant():
    assert_same(results(accumulator(), "--input", "x=[1, 2]")["y"], np.float32([2, 4]))
    assert_same(results(accumulator(), "--param", "x=[1, 2]", "--input", "gain=3")["y"], np.float32([6, 12]))


def test_inputs_from_a_file_of_many():
    np.savez("in.npz", x=np.float32([1, 2]), gain=np.float32(2), spare=np.zeros(1))
    assert_same(results(accumulator(), "--inputs", "in.npz", "--input", "gain=1")["y"], np.float32([2, 4]))
    assert_same(results(accumulator(), "--input", "x=in.npz")["y"], np.float32([2, 4]))
    assert "'spare'" in refused("run", accumulator(), "--inputs", "in.npz", "--strict")


def test_given_tensors_fix_type_variables():
    path = design(["x: input T[N]", "y: output T[N]"], ["y = x + x"])
    assert_same(results(path, "--input", f"x={save('x.npy', np.int16([3]))}")["y"], np.int16([6]))
    assert_same(results(path, "--input", f"x={write('x.csv', '3')}")["y"], np.float32([6]))
    assert_same(results(path, "--input", "x=x.npy", "--type", "T=f64")["y"], np.float64([6]))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], ["'left'", "--input", "--random"]),
        (["--input", "lefft=[1]"], ["did you mean 'left'"]),
        (["--input", "w=1"], ["--param"]),
        (["--input", "left=[1, 2]", "--input", "right=[1, 2, 3]"], ["left", "right", "2", "3"]),
        (["--input", "left=[[1, 2]]"], ["left", "[1, 2]", "[N]"]),
        (["--input", "left=[1]", "--input", "right=[0.5]"], ["right", "i8", "0.5"]),
        (["--input", "left=[1]", "--input", "right=[300]"], ["right", "i8", "300"]),
        (["--input", "left=absent.npy"], ["No such file"]),
        (["--input", "left=[1]", "--input", "right=[1]"], ["'M'", "--dim"]),
        (["--input", "left=[1]", "--input", "right=[1]", "--dim", "M=1"], ["'w'"]),
    ],
)
def test_bad_inputs_are_named(words, said, stored):
    args = ["left: input f32[N]", "right: input i8[N]", "w: param f32", "y: output f32[M]"]
    path = design(args, ["y[m] = w * sum[n](left[n] * right[n])"])
    if stored:
        hdfg("flatten", path, "-o", path := "stored.hdfg")
    message = " ".join(re.findall(r"(?:error|note): (.*)", refused("run", path, *words)))
    assert [word for word in said if word not in message] == []


@each_target
def test_a_bad_subscript_fails_the_run_and_keeps_earlier_results(target):
    path = design(["table: input f32[2]", "i: input i64", "y: output f32"], ["y = table[i]"])
    words = ["--target", target, "--input", "table=[1, 2]", "--input", "i=2", "-o", write("y.npz", "earlier")]
    assert "design.yaml:8:" in refused("run", path, *words)
    assert Path("y.npz").read_text() == "earlier"


@each_target
def test_trace(target):
    traces = ["--trace=one/inner", "--trace=two.a", "--trace=h", "--trace=y", "--trace=x"]
    got = results(layers(), "--target", target, "--input", "x=[1]", *traces)
    assert {name: value.item() for name, value in got.items()} == {
        "x": 1,
        "one/inner": 2,
        "h": 4,
        "two.a": 4,
        "y": 25,
    }


def test_what_cannot_be_traced():
    assert "did you mean 'one/inner'" in refused("run", layers(), "--random", "--trace", "one/iner")
    path = design(["x: input f32[4]", "y: output f32"], ["{for: t < 4, do: ['now = x[t]', y += now]}"])
    assert "inside a loop" in refused("run", path, "--random", "--trace", "now")


def test_expect():
    words = [layers(), "--input", "x=[1, 0]", "--expect", "y.npz"]
    np.savez("y.npz", y=[25.001, 4])
    assert "agree" in hdfg("run", *words).stderr
    assert "y[0] is 25.0, not 25.001" in refused("run", *words, "--tolerance", "1e-6")
    for wrong, said in (
        ({"y": [25, np.nan]}, "y[1]"),
        ({"y": [25.0]}, "f32[2]"),
        ({"z": 1}, "'z'"),
        ({}, "no tensor"),
    ):
        np.savez("y.npz", **wrong)
        assert said in refused("run", *words)


def test_check_names_the_first_node_that_differs():
    path = design(
        ["x: input f32[8]", "y: output f32[8]"], ["a = x + 1", "culprit: b = a * 3.25", "y = b - 1"]
    )
    words = [path, "--target", "cpp", "--random", "--check"]
    assert "cpp agrees with ref" in hdfg("run", *words, "-O0").stderr
    compiler = write(
        "faulty-compiler",
        f"#!{sys.executable}\n"
        "import os, pathlib, sys\n"
        "folder = next(pathlib.Path(word).parent for word in sys.argv if word.endswith('.cpp'))\n"
        "for source in folder.glob('*.cpp'):\n"
        "    source.write_text(source.read_text().replace('3.25', '4.25'))\n"
        "os.execvp('c++', ['c++', *sys.argv[1:]])\n",
    )
    Path(compiler).chmod(0o755)
    done = hdfg("run", *words, status=1, env={**os.environ, "CXX": str(Path(compiler).resolve())})
    assert re.search(r"design.yaml:8:\d+: error: 'culprit' is the first node", done.stderr)


def test_random_is_seeded_and_keeps_subscripts_inside_their_axes():
    args = [
        "ids: input i32[200]",
        "table: param f32[3, Width]",
        "x: input f32[2 * N]",
        "y: output f32[200, Width]",
    ]
    path = design(args, ["wide = i64(ids)", "y[n] = table[wide[n]] + x[0]"])
    first = results(path, "--random", "--trace", "ids")
    assert set(first["ids"]) == {0, 1, 2}
    assert_same(results(path, "--random", "--seed", 0)["y"], first["y"])
    assert not np.array_equal(results(path, "--random", "--seed", 1)["y"], first["y"])


@each_target
def test_bench(target):
    assert re.fullmatch(
        rf"{target}: [\d.]+ [um]?s a run .*\n",
        hdfg("run", layers(), "--target", target, "--random", "--bench").stdout,
    )
