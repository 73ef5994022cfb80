"""An edited design is an ordinary one, on every target."""

import os
import subprocess
import sys

import numpy as np
import pytest
from harness import BIN, EXAMPLES, assert_same, hdfg, results, write

TARGETS = ["cpp", "numpy", "onnx", "pytorch", "jax", "tensorflow", "tvm"]

NETWORK = """import: [nn]
components:
  main:
    args:
      - image: input f32[2, 3, 6, 6]
      - score: output f32[2, 5]
    body:
      - conv: h = nn.Conv2d(image, 8, 3, padding=1)
      - fc: score = nn.Linear(nn.flatten(nn.relu(h)), 5)
"""


@pytest.fixture
def network():
    """With its weights, and `data.npz` for its input."""
    rng = np.random.default_rng(1)
    shapes = {"conv/weight": (8, 3, 3, 3), "conv/bias": (8,), "fc/weight": (5, 288), "fc/bias": (5,)}
    np.savez("weights.npz", **{name: rng.normal(size=shape) for name, shape in shapes.items()})
    np.savez("data.npz", image=rng.normal(size=(2, 3, 6, 6)))
    return [write("network.yaml", NETWORK), "--params", "weights.npz"]


def check_on(target, path):
    wanted = results(path, "--inputs", "data.npz")
    got = results(path, "--inputs", "data.npz", "--target", target)
    for name, value in wanted.items():
        assert_same(got[name], value, 1e-4)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("type_", ["int8", "bf16", "f16"])
def test_a_quantised_design_runs(network, type_, target):
    hdfg("edit", *network, "--quantize", type_, "--calibrate", "data.npz", "-o", "small.hdfg")
    check_on(target, "small.hdfg")


@pytest.mark.parametrize("target", ["onnx", "pytorch", "jax"])
def test_no_rule_of_a_target_hides_an_edit_inside_a_library_call(network, target):
    device = write("device.yaml", "ops: {nn.linear: {}}")
    steps = ["--insert", "fc/linear0/x=nn.sigmoid", "--outputs", "+conv/conv2d0/y", "--partition", device]
    hdfg("edit", *network, *steps, "-o", "edited.hdfg")
    check_on(target, "edited.hdfg")


def test_the_partition_example():
    environment = {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HDFG_PYTHON": sys.executable,
    }
    said = subprocess.check_output(
        [sys.executable, EXAMPLES / "partition" / "run_parts.py"], env=environment, text=True
    )
    assert "device0 ran on cpp" in said
    assert "host1 ran on onnx" in said
    assert "The parts match the whole" in said
