"""The standard library against NumPy and SciPy, on seeded random ranks, sizes and options."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, assert_same, hdfg, refused, results, write
from scipy.signal import correlate
from scipy.special import softmax


def ints(values):
    return [int(value) for value in values]


def tensor(rng, rank):
    return rng.standard_normal(rng.integers(1, 5, rank)).astype(np.float32)


def pad_case(rng, rank):
    x = tensor(rng, rank)
    before, after = rng.integers(0, 7, (2, rank)) * rng.integers(0, 2, (2, rank))
    mode = rng.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
    if mode == "constant":
        padded = np.pad(x, np.stack([before, after], 1), constant_values=1.5)
    else:
        # One axis of positions at a time: older NumPy goes wrong on uneven pads longer than the axis.
        positions = [
            np.pad(np.arange(n), 8, mode)[8 - b : 8 + n + a]
            for n, b, a in zip(x.shape, before, after, strict=True)
        ]
        padded = x[np.ix_(*positions)]
    return f'array.pad({{}}, {ints(before)}, {ints(after)}, mode="{mode}", value=1.5)', [x], padded


def slice_case(rng, rank):
    x = tensor(rng, rank)
    axes = rng.permutation(rank)[: rng.integers(1, rank + 1)] - rank * rng.integers(2)
    start, stop = rng.choice([-(2**63), -5, -2, -1, 0, 1, 2, 5, 2**63 - 1], (2, len(axes)))
    step = rng.choice([-2, -1, 1, 1, 3], len(axes))
    parts = [slice(None)] * rank
    for axis, *ends in zip(axes, start, stop, step, strict=True):
        parts[axis] = slice(*ends)
    return f"array.slice({{}}, {ints(start)}, {ints(stop)}, {ints(axes)}, {ints(step)})", [x], x[tuple(parts)]


def concat_case(rng, rank):
    x, axis = tensor(rng, rank), int(rng.integers(-rank, rank))
    parts = [x] + [rng.permuted(x).repeat(count, axis) for count in rng.integers(0, 3, rng.integers(3))]
    return f"array.concat({', '.join(['{}'] * len(parts))}, axis={axis})", parts, np.concatenate(parts, axis)


def reduce_case(rng, rank):
    x = tensor(rng, rank)
    axes = ints(rng.permutation(rank)[: rng.integers(rank + 1)] - rank * rng.integers(2))
    op, keep = rng.choice(["sum", "prod", "mean", "max", "min"]), bool(rng.integers(2))
    call = f'array.reduce({{}}, {axes}, op="{op}", keepdims={str(keep).lower()})'
    return call, [x], getattr(np, op)(x, tuple(axes), keepdims=keep)


def softmax_case(rng, rank):
    x, axis = 50 * tensor(rng, rank), int(rng.integers(-rank, rank))
    return f"nn.softmax({{}}, {axis})", [x], softmax(x, axis)


def conv_case(rng, rank):
    rank = min(rank, 3)
    groups, channels, filters = rng.integers(1, 4, 3)
    kernel, stride, dilation = rng.integers(1, 3, (3, rank))
    before, after = rng.integers(0, 2, (2, rank))
    x = rng.standard_normal((2, groups * channels, *rng.integers(3, 6, rank))).astype(np.float32)
    weight = rng.standard_normal((groups * filters, channels, *kernel)).astype(np.float32)
    bias = rng.standard_normal(len(weight)).astype(np.float32)

    spread = np.zeros((*weight.shape[:2], *(dilation * (kernel - 1) + 1)))
    spread[(..., *(slice(None, None, d) for d in dilation))] = weight
    padded = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)]).reshape(
        2, groups, channels, *(x.shape[2:] + before + after)
    )
    y = [
        [correlate(image[f // filters], w, "valid", "direct")[0] + bias[f] for f, w in enumerate(spread)]
        for image in padded
    ]
    options = [ints(stride), ints(before), ints(dilation), int(groups), ints(after)]
    call = f"nn.conv({{}}, {{}}, {{}}, {', '.join(map(str, options))})"
    return call, [x, weight, bias], np.float32(y)[(..., *(slice(None, None, s) for s in stride))]


def library_design(args, body):
    lines = [
        "import: [array, control, dsp, linalg, ml, nn]",
        "components:",
        "  main:",
        "    args:",
        *(f"      - {arg}" for arg in args),
    ]
    return write("design.yaml", "\n".join([*lines, "    body:", *(f"      - {line}" for line in body)]))


@pytest.mark.parametrize(("target", "count"), [("ref", 48), ("cpp", 8)])
@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("make", [pad_case, slice_case, concat_case, reduce_case, softmax_case, conv_case])
def test_component_matches_numpy(make, symbolic, target, count):
    rng = np.random.default_rng(count)
    args, body, inputs, expected = [], [], {}, {}
    for n in range(count):
        call, tensors, expected[f"y{n}"] = make(rng, 1 + n % 4)
        names = [f"x{n}_{k}" for k in range(len(tensors))]
        for name, value in zip(names, tensors, strict=True):
            inputs[name] = value
            sizes = [
                f"S{n}_{axis}_{size}" if symbolic and name == names[0] else str(size)
                for axis, size in enumerate(value.shape)
            ]
            args.append(f"{name}: input f32[{', '.join(sizes)}]")
        args.append(f"y{n}: output f32{list(expected[f'y{n}'].shape)}")
        body.append(f"y{n} = {call.format(*names)}")
    np.savez("inputs.npz", **inputs)
    # A stored graph keeps the form that it was given with its sizes open.
    hdfg("flatten", library_design(args, body), "--strict", "-o", "design.hdfg")

    got = results("design.hdfg", "--inputs", "inputs.npz", "--target", target)

    for name, wanted in expected.items():
        assert_same(got[name], wanted, 1e-5)


def test_one_integer_serves_every_spatial_axis_and_negative_pads_crop():
    args = ["x: input f32[1, 1, 4, 4]", "y: output f32[1, 1, 2, 2]", "z: output f32[1, 1, 2, 5]"]
    body = ["y = nn.conv(x, [[[[1.0]]]], stride=2)", "z = array.pad(x, [0, 0, -1, 1], [0, 0, -1, 0])"]
    x = np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4)
    np.savez("inputs.npz", x=x)

    got = results(library_design(args, body), "--inputs", "inputs.npz")

    assert_same(got["y"], x[..., ::2, ::2])
    assert_same(got["z"], np.pad(x[:, :, 1:3], [(0, 0), (0, 0), (0, 0), (1, 0)]))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("array.concat(x, x[1:], axis=1)", "S == S[0]"),
        ("array.concat(x, x[0])", "differ in rank"),
        ("array.concat(x, x, axis=2)", "axis = 2"),
        ("array.reduce(x, [0, -2])", "axes = [0, -2]"),
        ('array.pad(x, 1, mode="mirror")', 'mode = "mirror"'),
        ("array.pad(x, [1, 2, 3])", "is given i64[3]"),
        ("array.slice(x, [0], [1], step=[0])", "step != 0"),
        ("array.reshape(x, [4, 2])", "prod(Out) == prod(S)"),
        ("array.transpose(x, [0, 0])", "source = [0, 0]"),
        ("nn.conv([x], [[x]])", "len(K) == len(In)"),
        ("nn.conv2d([x], [x])", "len(In) == 2"),
        ("nn.max_pool([x], 0)", "kernel_size > 0"),
        ("nn.layer_norm(x, [2])", "normalized_shape = [2]"),
        ("nn.group_norm(x, 2)", "C % num_groups == 0"),
        ("nn.BatchNorm2d(x)", "len(S) == 2"),
        ("nn.MultiheadAttention([x], [x], [x], 2)", "E % num_heads == 0"),
        ("nn.scaled_dot_product_attention(x, x, x, x[:, :2])", "'attn_mask'"),
        ('nn.gelu(x, "fast")', 'approximate = "fast"'),
        ('nn.mse_loss(x, x, "average")', 'reduction = "average"'),
        ("linalg.inv(x)", "'a'"),
        ("linalg.sort(x, 2)", "axis = 2"),
        ("dsp.fft(x)", "requires is_complex"),
        ("dsp.irfft(c64(x), 9, T=f32)", "K == n // 2 + 1"),
        ('dsp.convolve(x, x[0], "circular")', 'mode = "circular"'),
    ],
)
def test_misuse_is_refused_at_the_call(call, words):
    message = refused(
        "flatten", library_design(["x: input f32[2, 3]", "y: output f32"], [f"y = sum({call})"])
    )

    assert words in message
    assert "design.yaml:8:" in message


@pytest.mark.parametrize("page", ["README.md", "docs/language.md", "docs/library.md"])
def test_the_designs_in_the_manual_are_valid(page):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    designs = [block for block in blocks if "components:" in block]

    assert designs
    for text in designs:
        assert "component main" in hdfg("flatten", write("design.yaml", text), "--strict").stdout


@pytest.mark.parametrize("page", ["library", "operators"])
def test_the_reference_is_current(page):
    tool = f"tools/document_{page}.py"
    subprocess.run([sys.executable, ROOT / tool, "page.md"], check=True)

    written = Path("page.md").read_text(encoding="utf-8")

    assert (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") == written, f"run {tool}"


def test_a_layer_without_a_bias_has_none():
    args = ["x: input f32[2]", "y: output f32[3]", "z: output f32[3]"]
    body = ["plain: y = nn.Linear(x, 3, use_bias=false)", "shifted: z = nn.Linear(x, 3)"]

    listing = hdfg("flatten", library_design(args, body), "--strict").stdout

    assert re.findall(r"param (\S+):", listing) == ["plain/weight", "shifted/weight", "shifted/bias"]
