"""Several tops as the run functions of one instance."""

import ctypes
import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, assert_same, hdfg, refused, results, save, write

LEARNER = EXAMPLES / "learner.yaml"


class Instance:
    def __init__(self, design, tops, *options):
        hdfg(
            "translate",
            design,
            "--target",
            "cpp",
            "--name",
            "m",
            "-o",
            ".",
            *options,
            *(f"--top={top}" for top in tops),
        )
        flags = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(
            [*shlex.split(os.environ.get("CXX", "c++")), *flags, "m.cpp", "-o", "m.so"], check=True
        )
        subprocess.run(["cc", "-fsyntax-only", "-x", "c", "m.h"], check=True)
        self.manifest = json.loads(Path("m.json").read_text("utf-8"))
        self.library = ctypes.CDLL(str(Path("m.so").resolve()))
        self.library.m_create.restype = ctypes.c_void_p
        self.library.m_state.restype = ctypes.POINTER(ctypes.c_float)
        self.pointer = ctypes.c_void_p(self.library.m_create(b"m.weights"))
        assert self.pointer

    def run(self, top, *arguments):
        words = [ctypes.c_int64(each) if isinstance(each, int) else each.ctypes for each in arguments]
        return getattr(self.library, f"m_run_{top}")(self.pointer, *words)

    def state(self, name, *shape):
        return np.ctypeslib.as_array(self.library.m_state(self.pointer, name.encode()), shape)


def pair(first, second, body=("y = x * w", "y = x + w")):
    """Two tops that each declare a `w`."""
    lines = ["components:"]
    for name, declared, statement in zip(("one", "two"), (first, second), body, strict=True):
        lines += [f"  {name}:", "    args:", "      - x: input f32[3]", f"      - w: {declared}"]
        lines += ["      - y: output f32[3]", "    body:", f"      - {statement}"]
    return write("pair.yaml", "\n".join(lines) + "\n")


def test_predict_sees_what_train_has_learnt():
    random = np.random.default_rng(0)
    label = random.integers(3, size=60)
    x = (3 * np.eye(3, 4)[label] + random.standard_normal((60, 4))).astype(np.float32)
    learner = Instance(LEARNER, ["train", "predict"])
    loss = np.empty(1, np.float32)
    for _ in range(5):
        assert learner.run("train", 60, x, label, loss) == 0
    wanted = results(
        LEARNER, "--steps", 5, "--input", f"x={save('x.npy', x)}", "--input", f"label={save('l.npy', label)}"
    )
    assert_same(learner.state("w", 4, 3), wanted["w"], 1e-5)
    assert_same(loss, wanted["loss"][-1:], 1e-5)

    choice = np.empty(7, np.int64)
    assert learner.run("predict", 7, x, choice) == 0
    assert_same(choice, (x[:7] @ wanted["w"] + wanted["b"]).argmax(1))
    assert_same(learner.state("w", 4, 3), wanted["w"], 1e-5)
    assert learner.run("train", 60, x, label + 3, loss) >= 3
    learner.library.m_reset(learner.pointer)
    assert not learner.state("w", 4, 3).any()

    entries = [(each["function"], each["dims"]) for each in learner.manifest["entries"]]
    assert entries == [("m_run_train", ["Batch"]), ("m_run_predict", ["Rows"])]
    assert [each["name"] for each in learner.manifest["state"]] == ["w", "b"]


def test_weights_are_stored_once_and_serve_both():
    w = np.random.default_rng(0).integers(-4, 5, (3, 2000)).astype(np.float32)
    body = ("y[i] = x[i] * sum[k](w[i, k] * f32(x[0] > k))", "y[i] = max[k](x[i] * w[i, k])")
    both = Instance(
        pair("param f32[3, K]", "param f32[3, K]", body), ["one", "two"], "--param", f"w={save('w.npy', w)}"
    )
    x, y = np.array([5, -1, 2], np.float32), np.empty(3, np.float32)
    assert both.run("one", x, y) == 0
    assert_same(y, x * w[:, :5].sum(1))
    assert both.run("two", x, y) == 0
    assert_same(y, (x[:, None] * w).max(1))
    assert w.nbytes <= Path("m.weights").stat().st_size < 2 * w.nbytes


def test_a_size_and_a_value_that_one_top_gives_hold_for_both():
    both = Instance(
        pair("state f32[3] = 2", "param f32[K]", ("y = x * w", "y[i] = x[i] + sum[k](w[k])")), ["two", "one"]
    )
    x, y = np.ones(3, np.float32), np.empty(3, np.float32)
    assert (both.run("two", x, y), list(y)) == (0, [7, 7, 7])
    both.state("w", 3)[:] = 1
    assert (both.run("two", x, y), list(y)) == (0, [4, 4, 4])


@pytest.mark.parametrize(
    ("second", "words"),
    [("param f32", "is f32 in 'two', but is f32[3] in 'one'"), ("state f32[3] = 5", "5.0 as element 0")],
)
def test_declarations_that_disagree_are_refused_at_their_line(second, words):
    message = refused(
        "translate", pair("state f32[3] = 2", second), "--target=cpp", "--top=one", "--top=two", "-o", "out"
    )
    assert message.startswith("pair.yaml:12:") and words in message and "pair.yaml:5:" in message


def test_only_cpp_takes_several_tops():
    tops = [LEARNER, "--top", "train", "--top", "predict"]
    assert "takes one top" in refused("translate", *tops, "--target", "numpy", "-o", "out")
    assert "one --top at a time" in refused("run", *tops, status=2)
    assert "given twice" in refused("translate", *tops, "--top=train", "--target=cpp", "-o", "out", status=2)
    assert "no other top" in refused("translate", *tops, "--dim=Z=2", "--target=cpp", "-o", "out")
    assert not Path("out").exists()
