"""A user's config sends one component to their own code, with no rebuild."""

from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, assert_same, design, hdfg, refused, results, write
from translated import load

FILTER = [EXAMPLES / "fir_stream.yaml", "--dim", "Channels=2", "--param", "taps=[0.25,0.5,0.25]"]

FIR_CONFIG = """
extends: {target}
imports: [import my_kernels]
ops:
  fir:
    when: K >= 3
    call: my_kernels.fir
    args: [x, taps, history]
    kwargs:
      length: x.shape
      name: scope
      mode: {{literal: causal}}
      window: {{call: my_kernels.ones, args: [K]}}
    outputs: [history, y]
"""

FIR_IN_PYTHON = """
import {module} as xp

def ones(count):
    return xp.ones(count, dtype=xp.float32)

def fir(x, taps, history, *, length, name, mode, window):
    print("fir:", name, mode, *length)
    line, count = xp.concatenate([history, x]), len(taps)
    y = sum(window[k] * taps[k] * line[count - 1 - k : len(line) - k] for k in range(count))
    return line[len(x) :], y
"""

FIR_IN_C = """
#include <stdio.h>

void my_fir(const float* x, int64_t n, const float* taps, int64_t k, const char* name, float* y,
            float* history) {
  fprintf(stderr, "fir: %s\\n", name);
  for (int64_t i = 0; i < n; ++i) {
    y[i] = 0;
    for (int64_t j = 0; j < k; ++j) y[i] += taps[j] * (i >= j ? x[i - j] : history[k - 1 + i - j]);
  }
  for (int64_t j = 0; j < k - 1; ++j) history[j] = j + n < k - 1 ? history[j + n] : x[j + n - (k - 1)];
}
"""

SWISH = """
  swish:
    args:
      - x: input T[N]
      - beta: param T = 1.5
      - y: output T[N]
    body:
      - y = x / (1 + exp(-beta * x))
"""


def run_filter(config, *words):
    """What the user's function printed over three checked steps."""
    done = hdfg("run", *FILTER, "--target", config, "--random", "--steps", 3, "--check", *words)
    assert "agrees with ref" in done.stderr
    return [line for line in done.stderr.splitlines() if line.startswith("fir:")]


@pytest.mark.parametrize(("target", "module"), [("numpy", "numpy"), ("pytorch", "torch")])
def test_a_python_function(target, module):
    Path("own").mkdir()
    write("own/my_kernels.py", FIR_IN_PYTHON.format(module=module))
    config = write("own/config.yaml", FIR_CONFIG.format(target=target))
    assert run_filter(config) == ["fir: bank/lowpass causal 8"] * 6
    assert sorted(path.name for path in Path("own").iterdir()) == ["config.yaml", "my_kernels.py"]


def test_a_c_function_with_and_without_a_trace():
    write("my_fir.c", FIR_IN_C)
    rule = "fir: {call: my_fir, args: [x, N, taps, K, relative_scope]}"
    config = "./" + write("own.yaml", f"extends: cpp\nimports: ['#include \"my_fir.c\"']\nops:\n  {rule}\n")
    calls = (["fir: emphasis"] * 2 + ["fir: lowpass"] * 2) * 3
    assert run_filter(config) == calls
    assert run_filter(config, "--trace", "bank/bright") == calls


def swish_design():
    return design(["x: input f32[N]", "y: output f32[N]"], ["act: y = swish(x + 1)"], others=SWISH)


def onnx_config(domain, rule):
    return "./" + write(
        "own.yaml", f"extends: onnx\nonnx:\n  domains: {{{domain}: 1}}\nops:\n  swish: {rule}\n"
    )


def test_an_operator_of_onnx_runtime():
    config = onnx_config("com.microsoft", "com.microsoft.QuickGelu(x, alpha=beta.value)")
    x = np.linspace(-3, 3, 7, dtype=np.float32)
    assert_same(load(swish_design(), config)(x)["y"], (x + 1) / (1 + np.exp(-1.5 * (x + 1))), 1e-6)
    assert_same(results("design.yaml", "--target", config, "--input", "x=[-1]")["y"], np.float32([0]))


def test_a_custom_onnx_operator():
    import onnx
    from onnx.reference import ReferenceEvaluator
    from onnx.reference.op_run import OpRun

    class Gate(OpRun):
        op_domain = "org.example"

        def _run(self, x, beta, place):
            assert place == "act"
            return ((x / (1 + np.exp(-beta * x))).astype(x.dtype),)

    config = onnx_config(
        "org.example", "{call: org.example.Gate, args: [x], kwargs: {beta: beta, place: scope}}"
    )
    hdfg("translate", swish_design(), "--target", config, "-o", "out")
    model = onnx.load("out/design.onnx")
    onnx.checker.check_model(model, full_check=True)
    x = np.linspace(-3, 3, 7, dtype=np.float32)
    [y] = ReferenceEvaluator(model, new_ops=[Gate]).run(None, {"x": x})
    assert_same(y, (x + 1) / (1 + np.exp(-1.5 * (x + 1))), 1e-6)
    assert "lacks an operator" in refused("run", "design.yaml", "--target", config, "--random")


def test_a_rule_that_names_no_component_is_a_warning():
    config = "./" + write("own.yaml", "extends: numpy\nops:\n  swishy: f(x)\n")
    words = [swish_design(), "--target", config, "-o", "out"]
    assert "own.yaml:3:3: warning: this design has no component 'swishy'" in hdfg("translate", *words).stderr
    assert "did you mean 'swish'" in refused("translate", *words, "--strict")


def test_a_rule_for_the_top_is_not_passed_over_in_silence():
    config = write("own.yaml", "extends: numpy\nops: {main: {call: np.copy}}\n")
    message = refused("translate", *FILTER, "--target", config, "--strict", "-o", "out")
    assert "own.yaml:2:7" in message and "'main' is the top" in message


def test_norms_that_pytorch_refuses_are_opened():
    body = ["y = nn.group_norm(x, 2) + nn.batch_norm(x, [0.0, 0.0], [1.0, 4.0], eps=0)"]
    path = design(["x: input f32[1, 2]", "y: output f32[1, 2]"], body, others="import: [nn]\n")
    assert_same(load(path, "pytorch")(np.float32([[3, 4]]))["y"], np.float32([[3, 2]]))
