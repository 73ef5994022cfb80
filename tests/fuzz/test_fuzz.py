"""Runs each fuzzer from seeds: briefly and the same each time, or for $HDFG_FUZZ_SECONDS."""

import io
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CASES, EXAMPLES, ROOT, hdfg

FUZZER = Path(os.environ["HDFG_FUZZER"])
SMALL = ["cholesky", "jacobi2d", "crc32", "black_scholes"]
GRAPH = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
node { name: "a/w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "value" value {
       tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } dim { size: 2 } } float_val: 1 } } } }
node { name: "a/m" op: "MatMul" input: "x" input: "a/w" attr { key: "transpose_b" value { b: true } } }
node { name: "y" op: "Relu" input: "a/m:0" input: "^x" }
"""


def made_by(verb, *words, file):
    hdfg(verb, *words)
    return Path(file).read_bytes()


def design_seeds():
    paths = [*EXAMPLES.glob("*.yaml"), *CASES.rglob("*.yaml")]
    return [
        text for path in sorted(paths) if b"import" not in (text := path.read_bytes()) and len(text) < 1500
    ]


def expression_seeds():
    text = b"".join(design_seeds())
    statements = [b"\0" + line for line in re.findall(rb"- (\w[^:\n]* = .*)", text)]
    declarations = [b"\1" + line for line in re.findall(rb": ((?:input|param|state) .*)", text)]
    return [*statements, *declarations, b"\2[k for k < 3 if k]", b"\3n > k >= 0", b"\4x.at[1:, ...].set(y)"]


def tensor_seeds():
    seeds = [
        b'\3title\r\na;b\r\n1,5;"2"\r\n',
        b"\3 1,2\n3e1,nan\n",
        b"\4\x08\x01\x10\x01\x4a\x04\0\0\x80\x3f",
    ]
    for array in (np.eye(2, 3).T, np.arange(3, dtype=">i2"), np.array(True)):
        for kind, save in ((b"\0", np.save), (b"\1", np.savez), (b"\1", np.savez_compressed)):
            save(file := io.BytesIO(), array)
            seeds.append(kind + file.getvalue())
    words = [EXAMPLES / "crc32.yaml", "--random", "-o", "seed.safetensors"]
    return [*seeds, b"\2" + made_by("run", *words, file="seed.safetensors")]


def stored_seeds():
    kinds = {".hdfg": b"\0", ".txtpb": b"\1", ".json": b"\2"}
    kept = sorted(path for path in (ROOT / "tests/hdfg/store/files").iterdir() if path.suffix in kinds)
    words = [(EXAMPLES / f"{name}.yaml", "--depth=0", "-o", "seed.hdfg") for name in SMALL]
    return [kinds[path.suffix] + path.read_bytes() for path in kept] + [
        b"\0" + made_by("flatten", *each, file="seed.hdfg") for each in words
    ]


def model_seeds():
    words = [(EXAMPLES / f"{name}.yaml", "--target=onnx", "--name=seed", "-o.") for name in SMALL]
    encode = ["protoc", f"-I{ROOT}", "--encode=hdfg.tf.GraphDef", "frontends/graphdef/graphdef.proto"]
    binary = subprocess.run(encode, input=GRAPH, stdout=subprocess.PIPE, check=True).stdout
    return [b"\0" + made_by("translate", *each, file="seed.onnx") for each in words] + [
        b"\1" + binary,
        b"\2" + GRAPH,
    ]


def use_the_commands_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20, resource.RLIM_INFINITY))


@pytest.mark.parametrize(
    ("parser", "seeds", "runs"),
    [
        ("expression", expression_seeds, 5000),
        ("design", design_seeds, 200),
        ("tensor", tensor_seeds, 3000),
        ("stored", stored_seeds, 500),
        ("model", model_seeds, 30),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_parser_takes_or_refuses_any_input(parser, seeds, runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus").mkdir()
    for number, seed in enumerate(seeds()):
        Path("corpus", str(number)).write_bytes(seed)
    seconds = os.environ.get("HDFG_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    command = [
        FUZZER,
        f"--parser={parser}",
        *length,
        "-timeout=120",
        "-rss_limit_mb=8000",
        "-malloc_limit_mb=70000",
    ]
    done = subprocess.run(
        [*command, f"-artifact_prefix={FUZZER.parent}/", "corpus"],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        preexec_fn=use_the_commands_stack,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    assert re.search(r"^Done [1-9]\d* runs", done.stderr, re.MULTILINE)
