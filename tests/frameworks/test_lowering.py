"""The lowering to array primitives against the interpreter, with sizes as symbols and fixed."""

import os
import tracemalloc

import numpy as np
import pytest
from harness import assert_same, design, results
from random_subscripts import make_design, make_inputs
from translated import load

SEEDS = range(*map(int, os.environ.get("HDFG_SEEDS", "0 12").split()))
TARGETS = os.environ.get("HDFG_TARGETS", "numpy onnx").split()


def reference(path, inputs):
    np.savez("inputs.npz", **inputs)
    return results(path, "--inputs", "inputs.npz")


def assert_all_same(model, inputs, wanted):
    for name, value in model(*inputs.values()).items():
        try:
            assert_same(value, wanted[name], 1e-5)
        except AssertionError as error:
            error.add_note(f"in {name}")
            raise


@pytest.mark.parametrize("seed", SEEDS)
def test_random_subscripts(seed):
    path = design(*make_design(seed, 8))
    symbolic = [load(path, target) for target in TARGETS]
    for dims in ({"N": 1 + seed % 2, "M": 1 + seed % 3}, {"N": 5, "M": 4}):
        inputs = make_inputs(seed, dims)
        wanted = reference(path, inputs)
        words = [word for name, size in dims.items() for word in ("--dim", f"{name}={size}")]
        for model in symbolic + [load(path, target, *words) for target in TARGETS]:
            assert_all_same(model, inputs, wanted)


ARGS = [
    "x: input f32[N]",
    "image: input f32[2, 4, H, W]",
    "kernel: input f32[6, 2, 3, 2]",
    "square: input f32[N, N]",
    "at: input i32[N]",
]
# Each is an output's type and shape, and the statements that compute it as `y`.
FORMS = {
    "grouped_convolution": [
        "f32[2, 6, (H - 3) // 2 + 1, W - 2]",
        "y[n, f, i, j] = sum[c, r, s](image[n, f // 3 * 2 + c, 2 * i + r, j + 2 * s] * kernel[f, c, r, s])",
    ],
    "padded_convolution": [
        "f32[2, 6, H]",
        "y[n, f, i] = sum[c, r]((image[n, c + 1, i + r - 1, 0] if 0 <= i + r - 1 < H else 0)"
        " * kernel[f, c, r, 1])",
    ],
    "transposed_convolution": [
        "f32[2, 2, 2 * H + 1]",
        "y[n, f, 2 * i + r] += image[n, c, i, 0] * kernel[c + 1, f, r, 0] for c < 4",
    ],
    "causal_filter": ["f32[N]", "y[n] = sum[k <= n](square[0, k] * x[n - k])"],
    "triangular_product": ["f32[N, N]", "y[i, j] = sum[k <= i](square[i, k] * square[k, j])"],
    "chain": ["f32[N]", "y[i] = sum[j, k](square[i, j] * square[j, k] * x[k] / 2)"],
    "running_sums": ["f32[N, N]", "y[i, j] = sum[k <= i](square[k, j]) + sum[k < j](x[k] * x[k])"],
    "upsample": ["f32[2 * N]", "y[i] = x[i // 2] for i < 2 * N"],
    "unflatten": ["f32[4 * H * W]", "y[i] = image[1, i // (H * W), i // W % H, i % W] for i < 4 * H * W"],
    "last_write_wins": ["f32[N, 2]", "y[at[i], j] = x[i] + j"],
    "reversed_target": ["f32[2 * N]", "y[2 * N - 1 - 2 * i] = x[i]"],
    "segments": ["f32[N]", "y[i] = mean[at[i] <= k < i](x[k])"],
    "rounded_updates": ["f16[N]", "y = 2048", "y[at[i] // 2] += x[i] + 1"],
    "narrowed_maximum": ["i8[N]", "y[at[i] // 2] max= at[i] * 70"],
    "any_as_update": ["bool[N]", "y[at[i]] max= x[i] > 0"],
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("is_fixed", [False, True])
def test_forms(target, is_fixed):
    outputs = [f"{name}: output {form[0]}" for name, form in FORMS.items()]
    body = [name + line[1:] for name, form in FORMS.items() for line in form[1:]]
    path = design(ARGS + outputs, body)
    rng = np.random.default_rng(0)
    shapes = {"x": [7], "image": [2, 4, 6, 5], "kernel": [6, 2, 3, 2], "square": [7, 7]}
    inputs = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    inputs["square"][5, 2] = np.inf
    inputs["at"] = np.array([3, 0, 3, 1, 6, 2, 3], np.int32)
    model = load(path, target, *(["--dim", "N=7", "--dim", "H=6", "--dim", "W=5"] if is_fixed else []))
    assert_all_same(model, inputs, reference(path, inputs))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "statement",
    [
        "y[i] = x[at[i] - 1]",
        "y[at[i] - 1] += x[i]",
        "y[i] = x[i + 1] for i < N",
        "y[i] = x[i - 1] if at[i] == 0 else 0",
        "y[i] = sum[at[i] - 1 <= k < 2](x[k])",
        "y[i] = [x[0], x[1]][at[i]]",
        '{for: "t < at[2] + 2", do: ["y[t] = 1"]}',
    ],
)
def test_a_subscript_outside_its_axis_fails_the_run(target, statement):
    model = load(design(["x: input f32[N]", "at: input i32[N]", "y: output f32[N]"], [statement]), target)
    with pytest.raises(Exception, match=r"outside its axis|out of data bounds|invalid indice"):
        model(np.ones(3, np.float32), np.arange(3, dtype=np.int32))


@pytest.mark.parametrize(
    "statement",
    [
        "y[i, j] = sum[k](a[i, k] * a[k, j])",
        "y[i, j] = sum[k <= i](a[i, k] * a[k, j])",
        "y[i, j] = sum[k]((a[i, k] - a[j, k]) ** 2)",
        "y[i, j] = min[k](a[i, k] + a[k, j])",
        "y[i, j] = f32(argmin[k](a[i, k] + a[k, j]))",
        "y[i, j] += a[i, k] * a[k, j] for k < N",
        "y[i, j] = sum[k < N](a[i, j + k] * a[0, k] if j + k < N else 0) for j < N",
    ],
)
def test_no_temporary_has_the_whole_iteration_space(statement):
    size = 128
    model = load(design(["a: input f32[N, N]", "y: output f32[N, N]"], [statement]), "numpy")
    a = np.ones((size, size), np.float32)
    tracemalloc.start()
    model(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * a.nbytes
