"""hdfg-run on the framework targets."""

import os
import subprocess
import sys

import numpy as np
import pytest
from harness import EXAMPLES, assert_same, design, hdfg, refused, results, write
from translated import TARGETS

TYPES = [
    "bool",
    "i8",
    "i16",
    "i32",
    "i64",
    "u8",
    "u16",
    "u32",
    "u64",
    "f16",
    "bf16",
    "f32",
    "f64",
    "c64",
    "c128",
]
LACKING = {"numpy": ["bf16"], "tvm": ["bf16", "c64", "c128"]}
SIDES = [("x", "input"), ("s", "state"), ("y", "output")]
FILTER = [EXAMPLES / "fir_stream.yaml", "--dim", "Channels=2", "--param", "taps=[0.25,0.5,0.25]"]


def test_the_targets_are_listed():
    assert hdfg("translate", "--list-targets").stdout.split() == sorted(
        ["cpp", "cuda", "mpi", "tabla", "verilog", *TARGETS]
    )


@pytest.mark.parametrize("target", TARGETS)
def test_every_type_and_shape_gets_there_and_back(target):
    types = [name for name in TYPES if name not in LACKING.get(target, [])]
    ports = [(name, f"{name}[2, 3]") for name in types]
    for name in sorted({"f32", "bf16", "c64"} & set(types)):
        ports += [(f"{name}_scalar", name), (f"{name}_empty", f"{name}[0, 2]")]
    path = design(
        [f"{side}_{name}: {kind} {declared}" for name, declared in ports for side, kind in SIDES],
        [line for name, _ in ports for line in (f"y_{name} = s_{name}", f"s_{name} = x_{name}")],
    )
    words = [path, "--random", "--steps", 2]
    got, wanted = results(*words, "--target", target), results(*words)
    assert got.keys() == wanted.keys()
    for name in wanted:
        assert_same(got[name], wanted[name])


@pytest.mark.parametrize("target", ["numpy", "onnx"])
def test_steps_traces_checks_and_timing(target):
    words = [*FILTER, "--random", "--steps", 3, "--trace", "bank/bright"]
    done = hdfg("run", *words, "--target", target, "--check", "--bench", "-o", "got.npz")
    assert f"{target} agrees with ref" in done.stderr
    assert done.stdout.startswith(f"{target}: ") and " a run (median" in done.stdout
    wanted = results(*words)
    with np.load("got.npz") as got:
        assert set(got) == set(wanted) >= {"bank/bright", "bank/lowpass/history"}
        for name in wanted:
            assert_same(got[name], wanted[name], 1e-6)


@pytest.mark.parametrize("target", ["numpy", "onnx"])
def test_a_failed_check_is_reported_at_its_line(target):
    path = design(["x: input f32[3]", "i: input i64", "y: output f32"], ["y = x[i]"])
    message = refused(
        "run", path, "--target", target, "--input", "x=[1,2,3]", "--input", "i=[2,-1]", "--steps", 2
    )
    assert message.startswith("design.yaml:8:")
    assert "outside" in message and "in step 1" in message


def test_check_names_the_node_that_a_config_gets_wrong():
    path = design(["x: input f32[3]", "y: output f32[3]"], ["t = exp(x)", "bent: u = sin(t)", "y = u + t"])
    config = write("wrong.yaml", "extends: numpy\nops: {sin: np.cos(x)}\n")
    assert "'bent' is the first node" in refused(
        "run", path, "--target", f"./{config}", "--random", "--check"
    )


def run_exp(target, **options):
    path = design(["x: input f32", "y: output f32"], ["y = exp(x)"])
    done = hdfg("run", path, "--target", target, "--input", "x=1", **options)
    assert done.stdout == ""
    return done.stderr


def test_a_missing_python_or_framework_is_named():
    def under(python, target):
        return run_exp(target, status=1, env={**os.environ, "HDFG_PYTHON": python})

    assert "install it, or name one in HDFG_PYTHON" in under("./no-such-python", "jax")
    assert "did not run the driver" in under("false", "jax")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare env"], check=True)
    for target, module in {"pytorch": "torch", "onnx": "onnxruntime", "tvm": "tvm", "numpy": "numpy"}.items():
        message = under("bare env/bin/python", target)
        assert f"needs the Python module '{module}'" in message and "install " in message


def test_a_failure_under_a_users_config_is_theirs():
    def config(value):
        return "./" + write("own.yaml", f"extends: numpy\nimports: [import mine]\nops: {{exp: {value}}}\n")

    assert "the config imports 'mine'" in run_exp(config("mine.exp(x)"), status=1)
    write("mine.py", "import os\ndef exp(x):\n    print('called')\n    raise KeyError('too hot')\n")
    message = run_exp(config("mine.exp(x)"), status=1)
    assert "called" in message and 'mine.py", line 4' in message and "too hot" in message
    assert "gave f64 for 'y', which is f32" in run_exp(config("np.float64(x)"), status=1)
    assert "no attribute 'absent'" in run_exp(config("np.absent(x)"), status=1)
    assert "cannot be the name of a keyword" in run_exp(config("{call: f, kwargs: {lambda: 1}}"), status=1)
    assert "Python process ended" in run_exp(config("mine.os._exit(0)"), status=3)
