"""Tensor files against NumPy's own reading and writing."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, design, hdfg, refused, results, save, write

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def copier(declared="T[...]"):
    return design([f"x: input {declared}", f"y: output {declared}"], ["y = x"])


@pytest.mark.parametrize("code", TYPES)
def test_npy_in_either_byte_order_and_layout(code):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 100, (2, 3, 4)) * rng.integers(0, 2, (2, 3, 4)) * (1 - 2j if "c" in code else 1)
    x = x.astype(code)
    np.save("x.npy", np.asfortranarray(x.astype(x.dtype.newbyteorder(">"))))
    assert_same(results(copier(), "--input", "x=x.npy")["y"], x)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (5000,)])
def test_compressed_npz_in_and_npy_out(shape):
    x = np.random.default_rng(1).normal(size=shape)
    np.savez_compressed("in.npz", x=x)
    hdfg("run", copier(), "--inputs", "in.npz", "-o", "y.npy")
    assert_same(np.load("y.npy"), x)


def test_float64_serves_an_f32_input():
    assert_same(results(copier("f32[N]"), "--input", f"x={save('x.npy', [0.1])}")["y"], np.float32([0.1]))


def test_written_names_may_be_any_text_and_bf16_is_widened():
    path = design(["x: input f32", '"`größe/β 1`": output bf16'], ['"`größe/β 1` = x"'])
    assert_same(results(path, "--input", "x=257")["größe/β 1"], np.float32(256))


def test_safetensors_in_and_out():
    entry = {"dtype": "I16", "shape": [2], "data_offsets": [0, 4]}
    header = json.dumps({"__metadata__": {"format": "pt"}, "x": entry}).encode()
    write("x.safetensors", struct.pack("<Q", len(header)) + header + struct.pack("<2h", -3, 7))
    hdfg("run", copier(), "--inputs", "x.safetensors", "-o", "y.safetensors")
    written = Path("y.safetensors").read_bytes()
    end = 8 + int.from_bytes(written[:8], "little")
    assert json.loads(written[8:end]) == {"y": entry}
    assert struct.unpack("<2h", written[end:]) == (-3, 7)


@pytest.mark.parametrize(
    ("declared", "text", "wanted"),
    [
        ("f32", "2.5\n", 2.5),
        ("f32[N]", "2.5\n", [2.5]),
        ("f32[N]", "1,2\n", [1, 2]),
        ("f32[N]", "x\r\n1\r\n2\r\n", [1, 2]),
        ("f32[N, M]", "1,2\n", [[1, 2]]),
        ("f32[N, M]", "1\n2\n", [[1], [2]]),
    ],
)
@pytest.mark.parametrize("option", ["--input", "--param"])
def test_a_table_takes_the_declared_rank(declared, text, wanted, option):
    assert_same(results(copier(declared), option, f"x={write('x.CSV', text)}")["y"], np.float32(wanted))


def test_a_table_with_a_row_for_each_step():
    write("x.csv", "1\n2\n")
    assert_same(results(copier("f32[1]"), "--input", "x=x.csv", "--steps", 2)["y"], np.float32([[1], [2]]))
    assert_same(results(copier("f32"), "--input", "x=x.csv", "--steps", 2)["y"], np.float32([1, 2]))


def test_arrays_of_other_things_are_refused():
    for array in (np.array(["a"]), np.array([None]), np.zeros(1, [("a", "f4")])):
        assert "not supported" in refused("run", copier(), "--input", f"x={save('x.npy', array)}")
