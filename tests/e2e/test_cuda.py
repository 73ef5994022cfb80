"""The cuda target through the commands: under the stand-in, or with HDFG_ON_GPU on a real GPU."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from case_files import SCRIPTS, Case, each_case
from harness import BIN, EXAMPLES, ROOT, hdfg, refused

ON_GPU = "HDFG_ON_GPU" in os.environ
OF_RARE_TYPES = {"bits_and_powers", "half_floats", "saturating_casts", "wide_integers"}
COMPILED = [script for script in SCRIPTS if script.parent.name == "designs" or script.stem in OF_RARE_TYPES]


@pytest.fixture(autouse=True)
def _compiler(monkeypatch):
    if not ON_GPU:
        monkeypatch.setenv("NVCC", str(ROOT / "tests/cuda/stand_in/nvcc"))


@each_case
def test_result(script):
    case = Case(script)
    case.check(
        case.design, *case.bindings(), "--target", "cuda", *([] if ON_GPU else ["--no-vendor-libraries"])
    )


@pytest.mark.parametrize("script", COMPILED, ids=lambda script: script.stem)
@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_nvcc_builds_it(script):
    case = Case(script)
    hdfg("translate", case.design, *case.bindings(), "--target", "cuda", "--name", "model", "-o", ".")
    libraries = [f"-l{name}" for name in json.loads(Path("model.json").read_text()).get("libraries", [])]
    flags = [
        "-std=c++17",
        "-Werror",
        "all-warnings",
        "-shared",
        "-Xcompiler",
        "-fPIC",
        "-Xlinker",
        "--no-undefined",
    ]
    subprocess.run(["nvcc", *flags, "model.cu", *libraries, "-o", "model.so"], check=True)


@pytest.mark.skipif(ON_GPU, reason="only the stand-in fails on request")
def test_each_failed_call_is_returned(monkeypatch):
    """The design has weights, state, a checked subscript and a product on cuBLAS."""
    sizes = ["--dim=Batch=64", "--dim=In=64", "--dim=Hidden=64", "--dim=Out=4", "--param=w1=0.5"]
    words = [
        BIN / "hdfg-run",
        EXAMPLES / "backprop.yaml",
        *sizes,
        "--random",
        "--target",
        "cuda",
        "-o",
        "out.npz",
    ]
    messages = set()
    for call in range(1, 100):
        monkeypatch.setenv("STAND_IN_FAILING_CALL", str(call))
        done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
        if done.returncode == 0:
            break
        assert done.returncode == 1, done.stderr
        messages.add(done.stderr.split("error: ")[1].strip())
    assert 25 < call < 99
    assert messages == {"CUDA says: the stand-in refused a call", "CUDA says: a call of cuBLAS failed"}
    monkeypatch.setenv("STAND_IN_FAILING_CALL", str(call + 1))
    assert subprocess.run(words, check=False).returncode == 0


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("NVCC", "no-such-compiler")
    assert "needs nvcc" in refused("run", EXAMPLES / "jacobi2d.yaml", "--random", "--target", "cuda")
