"""The Python package, on the commands of this build."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import BIN, EXAMPLES, assert_same, design, results, save, write

import hdfg
from hdfg.sizes import Size, solve


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CXX", raising=False)


def builds():
    return {path: path.stat().st_mtime_ns for path in Path("cache/hdfg").iterdir()}


def test_a_kernel_keeps_state_and_is_built_once():
    path, taps = EXAMPLES / "fir_stream.yaml", np.array([0.25, 0.5, 0.25])
    blocks = np.random.default_rng(1).random((2, 2, 5))
    wanted = results(
        path,
        "--input",
        f"signal={save('x.npy', blocks)}",
        "--param",
        f"taps={save('t.npy', taps)}",
        "--steps=2",
    )
    kernel = hdfg.compile(path, dims={"Channels": 2}, params={"taps": taps})
    assert_same(
        np.stack([kernel(blocks[0]), kernel(signal=np.asfortranarray(blocks[1]))]), wanted["clean"], 1e-6
    )
    built = builds()
    other = hdfg.compile(path, dims={"Channels": 2}, params={"taps": [0.25, 0.5, 0.25]})
    assert builds() == built
    assert not any(state.any() for state in other.state.values())
    other(blocks[0])
    kernel.reset()
    for name, state in other.state.items():
        kernel.state[name] = state
    assert_same(kernel(blocks[1]), wanted["clean"][1], 1e-6)


def test_a_change_in_a_configs_own_source_is_seen():
    path = design(["x: input f32", "y: output f32"], ["y = exp(x)"])
    config = write(
        "mine.yaml", """{extends: cpp, imports: ['#include "mine.h"'], ops: {exp: {call: mine}}}"""
    )
    for factor in (2, 3):
        write("mine.h", f"static float mine(float x) {{ return x * {factor}; }}")
        assert hdfg.compile(path, target=config)(5) == 5 * factor


def test_types_sizes_and_mistakes():
    kernel = hdfg.compile(
        design(
            [
                "x: input bf16[2 * `in put` + 1]",
                "self: input u8",
                "y: output bf16[`in put`]",
                "z: output c64",
            ],
            ["y[i] = x[2 * i + 1]", "z = complex(f32(x[self]), 1)"],
        )
    )
    y, z = kernel([0, 1 + 2**-8, 2, 1 + 3 * 2**-8, 4], self=4)
    assert_same(y, np.float32([1, 1 + 2**-6]))
    assert_same(z, np.complex64(4 + 1j))
    for inputs, words in [
        (([1, 2, 3, 4], 0), "must have the shape"),
        (([[1]], 0), "cannot take the shape"),
        (([1], 256), "a number that is not"),
        (([1], 0.5), "a number that is not"),
        (([1j], 0), "cannot take complex"),
        (([1], 1), r"design.yaml:\d+: a subscript"),
    ]:
        with pytest.raises(hdfg.Error, match=words):
            kernel(*inputs)
    with pytest.raises(TypeError, match="each input once"):
        kernel([1])


def test_several_tops_share_state_and_threads_take_turns():
    learner = hdfg.compile(EXAMPLES / "learner.yaml", top=["train", "predict"])
    x, label = np.eye(3, 4), [2, 0, 1]
    with ThreadPoolExecutor(4) as pool:
        losses = list(pool.map(lambda _: float(learner.entries["train"](x, label)), range(50)))
    assert len(set(losses)) == 50
    assert learner.entries["predict"](x).tolist() == label
    with pytest.raises(TypeError, match="several tops"):
        learner(x)


def test_a_size_is_found_only_where_the_shapes_settle_it():
    rng = random.Random(1)
    for _ in range(100):
        a, b, factor, offset = (rng.randrange(1, 50) for _ in range(4))
        axes = [
            (Size(f"{factor} * `if` + min(A, 3) + {offset}", ["A", "if"]), factor * b + min(a, 3) + offset)
        ]
        assert solve([*axes, (Size("A - 1", ["A", "if"]), a - 1)]) == {"A": a, "if": b}
    assert solve([(Size("-कि + 10", ["कि"]), 3)]) == {"कि": 7}
    assert solve([(Size(formula, ["A"]), 2) for formula in ("A // 2", "A % 4", "min(A, 3)")]) == {}


def test_a_symbol_that_reads_like_a_formula_and_integers_past_a_floats_reach():
    ports = ["x: input f32[N]", "z: input u64[`N + 1`]", "y: output u64[N + 1]"]
    y = hdfg.compile(design(ports, ["y[i] = z[0]"]))(np.ones(5), [2**63 + 1, 1])
    assert y.tolist() == [2**63 + 1] * 6


def test_translate_and_draw():
    files = hdfg.translate(EXAMPLES / "crc32.yaml", "verilog", "out", name="crc", dims={"Bytes": 2})
    assert files == sorted(Path("out").iterdir())
    assert Path("out/crc.v") in files
    picture = hdfg.draw(EXAMPLES / "lenet.yaml", "lenet.pdf", depth=0, flags=["--rankdir=LR"])
    assert "<svg" in picture._repr_svg_()
    assert Path("lenet.pdf").read_bytes().startswith(b"%PDF")


def test_the_commands_messages_reach_the_caller():
    with pytest.raises(hdfg.Error, match=r"-design.yaml:\d+:\d+: error"):
        hdfg.draw(Path(design(["y: output f32"], ["y = z"])).rename("-design.yaml"))
    with pytest.raises(hdfg.Error, match="takes the target cpp"):
        hdfg.compile(EXAMPLES / "cholesky.yaml", target="numpy")
    with pytest.raises(TypeError, match="'dim'"):
        hdfg.draw(EXAMPLES / "cholesky.yaml", dim={"N": 3})
    np.savez("weights.npz", unknown=1)
    with pytest.warns(UserWarning, match="unknown"):
        hdfg.draw(EXAMPLES / "cholesky.yaml", params="weights.npz")
