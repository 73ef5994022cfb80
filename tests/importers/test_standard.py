"""The ONNX standard's node tests on `ref`, from the installed onnx package.

Each passes, or is in known_failures.txt and is refused with a reason. A wrong number or a crash always fails.
HDFG_SAMPLE=N runs only a seeded sample. UPDATE_KNOWN_FAILURES=1 rewrites the list for the tests that are run.
"""

import os
import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import BIN, assert_same
from onnx import TensorProto, numpy_helper

FOLDER = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
KNOWN_FAILURES = Path(__file__).with_name("known_failures.txt")
UPDATING = bool(os.environ.get("UPDATE_KNOWN_FAILURES"))
NAMES = sorted(folder.name for folder in FOLDER.iterdir())
SAMPLE = sorted(random.Random(0).sample(NAMES, int(os.environ.get("HDFG_SAMPLE", len(NAMES)))))


@pytest.fixture(scope="module", autouse=True)
def in_scratch_folder(tmp_path_factory):
    """One for all, since making a folder takes a good part of a test's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("standard"))
        yield


@pytest.fixture(scope="module")
def known_failures():
    lines = KNOWN_FAILURES.read_text(encoding="utf-8").splitlines()
    comments = [line for line in lines if line.startswith("#")]
    names = set(lines) - set(comments)
    yield names
    if UPDATING:
        KNOWN_FAILURES.write_text("\n".join([*comments, *sorted(names), ""]), encoding="utf-8")


def stored_tensor(path):
    """As hdfg writes it: a type that NumPy lacks is widened."""
    value = numpy_helper.to_array(onnx.load_tensor(str(path)))
    return value if value.dtype.isbuiltin == 1 else value.astype(np.float32)


def saturated_product(data, published):
    """The data of the int8 QLinearMatMul tests wraps, where the specification and ONNX Runtime saturate."""
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = (
        stored_tensor(data / f"input_{number}.pb").astype(np.float64) for number in range(8)
    )
    exact = np.rint((a - a_zero) @ (b - b_zero) * a_scale * b_scale / scale) + zero
    return np.select([exact < -128, exact > 127], [np.int8(-128), np.int8(127)], published)


def tolerance_of(graph):
    if all(node.op_type in ("Cast", "CastLike", "QuantizeLinear") for node in graph.node):
        return 0
    types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
    return 1e-2 if types & {TensorProto.FLOAT16, TensorProto.BFLOAT16} else 1e-3


def test_the_list_names_only_tests(known_failures):
    assert len(NAMES) == 1678
    assert known_failures <= set(NAMES)


@pytest.mark.parametrize("name", SAMPLE)
def test_node(name, known_failures):
    model, data = FOLDER / name / "model.onnx", FOLDER / name / "test_data_set_0"
    graph = onnx.load(str(model)).graph
    command = [BIN / "hdfg-run", model, "-o", "results.npz"]
    for number, value in enumerate(graph.input):
        command += ["--input", f"{value.name}={data}/input_{number}.pb"]

    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False)

    if done.returncode == 1 and (UPDATING or name in known_failures):
        assert "error: " in done.stderr
        known_failures.add(name)
        return
    assert done.returncode == 0, done.stderr
    with np.load("results.npz") as got:
        for number, value in enumerate(graph.output):
            assert value.type.HasField("tensor_type")
            wanted = stored_tensor(data / f"output_{number}.pb")
            if name.startswith("test_qlinearmatmul_") and wanted.dtype == np.int8:
                wanted = saturated_product(data, wanted)
            assert_same(got[value.name], wanted, tolerance_of(graph))
    if UPDATING:
        known_failures.discard(name)
    assert name not in known_failures, f"it passes now: take it out of {KNOWN_FAILURES.name}"
