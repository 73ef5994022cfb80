"""Each row of docs/limits.md, with too little memory and processor time to do what is refused."""

import json
import os
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, design, hdfg, save, write

GIB = 1 << 30
PORTS = ["x: input f32", "y: output f32"]


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def sparse(name, size):
    os.truncate(write(name, b"\x08"), size)
    return name


def with_body(*body, others=""):
    return design(PORTS, body, others=others)


def with_tensor(file):
    return [design(["w: param f32", "y: output f32"], ["y = w"]), f"--param=w={file}"]


def chain(line, last):
    for n in range(1100):
        write(f"{n}.yaml", line.format(f"./{n + 1}.yaml"))
    write("1100.yaml", last)
    return "./0.yaml"


def doubling(levels):
    """Two to the `levels` instances."""
    calls = "  f{0}: {{args: [x: input f32, y: output f32], body: [t = f{1}(x), y = f{1}(t)]}}\n"
    last = f"  f{levels}: {{args: [x: input f32, y: output f32], body: [y = x + 1]}}\n"
    return with_body("y = f0(x)", others="".join(calls.format(n, n + 1) for n in range(levels)) + last)


def npy_of_shape(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return write("w.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4))


def alias_bomb():
    rows = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20)]
    return write("design.yaml", "\n".join(["x-0: &a0 text", *rows]))


def stored(path, change):
    """The design's whole hierarchy as a stored graph, after `change` has edited it."""
    hdfg("flatten", path, "--depth=0", "-o", "stored.json")
    graph = json.loads(Path("stored.json").read_text(encoding="utf-8"))
    change(graph)
    return write("stored.json", json.dumps(graph))


def deepen_expression(graph):
    node = graph["component"][0]["sub_graph"][0]
    node["term"] += [node["term"][-1] | {"operand": [n]} for n in range(1, 10_001)]
    node["equation"]["value"] = len(node["term"]) - 1


def deepen_calls(graph):
    _, caller = graph["component"]
    [node] = caller["sub_graph"]
    for n in range(1, 10_002):
        call = node | {"call": node["call"] | {"component": n}}
        graph["component"].append(caller | {"gid": n + 1, "sub_graph": [call]})
    graph["top"] = len(graph["component"]) - 1


RECURSION = "  f: {args: [x: input f32, n: param i64, y: output f32], body: ['y = f(x, n + 1)']}\n"
INDICES = ", ".join(f"i{n}" for n in range(17))
ONES = ", ".join("1" * 17)
SYMBOLS = [f"S{letter}" for letter in "abcdefghijklmn"]
CASES = {
    "YAML size": (lambda: [sparse("big.yaml", GIB + 1)], "limit of 1 GiB"),
    "YAML nesting": (lambda: [write("deep.yaml", "[" * 100_000)], "limit of 400"),
    "aliases": (lambda: [alias_bomb()], "limit of 1000000"),
    "imports": (lambda: [chain("import: [next: {}]", "")], "limit of 1000 files"),
    "import cycle": (lambda: [write("a.yaml", "import: [./a.yaml]")], "cannot form a cycle"),
    "extends": (
        lambda: [with_body("y = x"), "--target", chain("extends: {}", "extends: cpp")],
        "limit of 1000",
    ),
    "extends cycle": (
        lambda: [with_body("y = x"), "--target", write("a.yaml", "extends: ./a.yaml")],
        "itself",
    ),
    "stored size": (lambda: [sparse("big.hdfg", 2 * GIB + 1)], "limit of 2 GiB"),
    "stored text size": (lambda: [sparse("big.json", 2 * GIB + 1)], "limit of 2 GiB"),
    "ONNX size": (lambda: [sparse("big.onnx", 2 * GIB + 1)], "larger than 2 GiB"),
    "GraphDef size": (lambda: [sparse("big.pb", 2 * GIB + 1)], "limit of 2 GiB"),
    "stored expression": (lambda: [stored(with_body("y = -x"), deepen_expression)], "limit of 10000"),
    "stored calls": (lambda: [stored(doubling(0), deepen_calls)], "limit of 10000"),
    "table size": (lambda: with_tensor(sparse("w.csv", 16 * GIB + 1)), "limit of 16 GiB"),
    "tensor file size": (lambda: with_tensor(sparse("w.npy", 256 * GIB + 1)), "limit of 256 GiB"),
    "tensor's stated size": (lambda: with_tensor(npy_of_shape((2**20, 2**20))), "cut short"),
    "tensor's axes in a file": (lambda: with_tensor(npy_of_shape((1,) * 65)), "64 axes"),
    "tensor size": (lambda: [design(["y: output f32[100000, 1000000]"], ["y[i, j] = i"])], "64 GiB"),
    "brackets": (lambda: [with_body("y = " + "(" * 5000 + "x" + ")" * 5000)], "200"),
    "operations": (lambda: [with_body("y = x" + " + x" * 100_000)], "2000"),
    "recursion": (lambda: [with_body("y = f(x, 0)", others=RECURSION)], "1000"),
    "unrolling": (lambda: [with_body("{for: t < 10 ** 9, unroll: true, do: [y = x]}")], "1000000"),
    "built list": (lambda: [with_body("y = sum([k for k < 10 ** 9])")], "1000000"),
    "statements": (lambda: [doubling(60)], "20000000"),
    "flat nodes": (lambda: [doubling(22)], "5000000"),
    "declared axes": (lambda: [design([f"y: output f32[{', '.join('1' * 33)}]"], ["y = 0"])], "32"),
    "mapped indices": (
        lambda: [
            design(
                [f"x: input f32[{ONES}]", f"y: output f32[{ONES}]"],
                [f"y[{INDICES}] = f(x[{INDICES}])"],
                others="  f: {args: [x: input f32, y: output f32], body: [y = x]}\n",
            )
        ],
        "16",
    ),
    "spread": (lambda: [with_body("y = sum([0, ...[k for k < 65]])")], "64"),
    "let": (lambda: [with_body("y = x", others="    let: ['many = [k for k < 4097]']\n")], "4096"),
    "symbolic size": (
        lambda: [
            design(
                [
                    f"x: input f32[{', '.join(SYMBOLS)}]",
                    f"y: output f32[{' * '.join(f'({s} + 1)' for s in SYMBOLS)}]",
                ],
                ["y[i] = 0"],
            )
        ],
        "4096",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused(name):
    make, words = CASES[name]
    done = hdfg(
        "translate",
        *(arguments := make()),
        *([] if "--target" in arguments else ["--target=cpp"]),
        "-o",
        "out",
        status=1,
        preexec_fn=confine,
    )
    assert words in done.stderr.partition("error: ")[2].splitlines()[0]
    assert len(done.stderr) < 20_000
    assert not Path("out").exists()


@pytest.mark.parametrize("target", ["ref", "cpp"])
def test_a_run_time_size_has_a_limit_though_its_tensor_is_empty(target):
    # A flat graph keeps the symbols, which `hdfg-run` would fix before it instantiates a design.
    hdfg("flatten", design(["x: input f32[N, M]", "y: output i64"], ["y = N + M"]), "-o", "open.hdfg")

    def run(rows, status):
        x = save("x.npy", np.empty((rows, 0), np.float32))
        return hdfg("run", "open.hdfg", f"--input=x={x}", "--target", target, status=status)

    assert str(2**48) in run(2**48, 0).stdout
    assert "limit of 2^48" in run(2**48 + 1, 1).stderr


def test_want_of_memory_is_named():
    path = design(["y: output f32[30000, 30000]"], ["y[i, j] = i"])
    assert "not enough memory" in hdfg("run", path, "-o", "y.npy", status=1, preexec_fn=confine).stderr
    assert not Path("y.npy").exists()


def test_real_work_fits_the_same_confines():
    hdfg("flatten", doubling(15), "-o", "many.hdfg", preexec_fn=confine)
    path = design(["x: input f32[N]", "y: output f32"], ["y = sum(x)"])
    ones = save("x.npy", np.ones(1 << 22, np.float32))
    assert "4194304" in hdfg("run", path, f"--input=x={ones}", preexec_fn=confine).stdout
    hdfg("translate", ROOT / "examples/cholesky.yaml", "--target=cpp", "-o.", preexec_fn=confine)
