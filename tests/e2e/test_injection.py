"""Users' text stays text: in each target's code, in commands, in depfiles and in paths."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, hdfg, refused, write

# Each would break the build, or make the file `pwned`, if it left its comment or its string.
ATTACKS = [
    '*/ pwned( /* "); pwned(" ??/',
    "''' \"\"\" {pwned()} ${pwned} %s%n \\",
    "$(touch pwned); `touch pwned` | touch pwned",
    "../../pwned",
    "verilator lint_off pwned (* pwned *) `include pwned",
]
LINES = "\n#error pwned\rpwned()\u2028pwned()\x0cendmodule \\\npwned \\"


def hostile_design(folder="."):
    """The attacks are in every kind of name and text that a design has, and in its path."""
    comment, quotes, command, path, directive = (f"`{text.replace('`', '``')}`" for text in ATTACKS)
    doc = " ".join(ATTACKS) + LINES
    inner = {
        "doc": doc,
        "args": [{command: f"input i32[{path}]"}, {"at": "input i32"}, {comment: "output i32"}],
        "locals": [{directive: "state i32"}, {"mode": f"param str = '{ATTACKS[2]}'"}],
        "body": [{quotes: f"{comment} = {command}[at] + {directive}"}, f"{directive} = {comment}"],
    }
    main = {
        "doc": doc,
        "args": [{quotes: f"input i32[{command}]"}, {directive: "input i32"}, {path: "output i32"}],
        "body": [{comment: f"{path} = {quotes}x({quotes}, {directive})".replace("`x(", "x`(")}],
    }
    Path(folder).mkdir(exist_ok=True)
    components = {quotes[:-1] + "x`": inner, "main": main}
    return write(
        f"{folder}/$(touch pwned) \"*'\n#error pwned.yaml", json.dumps({"doc": doc, "components": components})
    )


def files_here():
    return {
        path
        for path in Path.cwd().parent.rglob("*")
        if path.is_file() and Path.cwd() in path.parents or path.name == "pwned"
    }


@pytest.mark.parametrize("target", ["cpp", "mpi", "cuda", "verilog", "numpy"])
def test_a_hostile_design_runs_as_any_other(target, monkeypatch):
    monkeypatch.setenv("NVCC", str(ROOT / "tests/cuda/stand_in/nvcc"))
    monkeypatch.setenv("HDFG_PYTHON", sys.executable)
    path = hostile_design()
    before = files_here()
    assert (
        "agrees with ref" in hdfg("run", path, "--target", target, "--random", "--check", "--steps=2").stderr
    )
    assert files_here() == before


@pytest.mark.parametrize("target", ["pytorch", "jax", "tensorflow", "tvm", "numpy"])
def test_python_has_the_text_only_in_strings_and_comments(target):
    hdfg(
        "translate",
        hostile_design(),
        "--target",
        target,
        f"--dim={ATTACKS[2]}=3",
        "--name=model",
        "-o",
        "out",
    )
    tree = ast.parse(Path("out/model.py").read_bytes())
    assert "pwned" in ast.dump(tree)
    assert "func=Name(id='pwned'" not in ast.dump(tree)


@pytest.mark.parametrize("target", ["cpp", "mpi", "cuda", "verilog", "onnx", "pytorch"])
def test_files_stay_in_the_output_folder_under_plain_names(target):
    path = hostile_design("designs")
    before = files_here()
    hdfg("translate", path, "--target", target, f"--dim={ATTACKS[2]}=3", "-o", "out")
    written = files_here() - before
    assert {file.parent for file in written} == {Path("out").resolve()}
    assert all(re.fullmatch(r"[\w.]+", file.name) for file in written)
    for name in ("../pwned", Path("pwned").resolve()):
        assert "name" in refused(
            "translate", path, "--target", target, f"--dim={ATTACKS[2]}=3", "--name", name, "-o", "out"
        )


def test_a_result_cannot_name_a_file():
    hdfg("run", hostile_design(), "--random", "-o", "out/results.npz")
    assert [path.name for path in Path("out").rglob("*")] == ["results.npz"]
    assert not [path for path in files_here() if path.name == "pwned"]


def test_make_takes_a_depfile_as_paths():
    def translate(name, status):
        write(name, "components: {one: {args: [y: output f32], body: [y = 1]}}")
        components = {"main": {"args": [{"y": "output f32"}], "body": ["y = other.one()"]}}
        write("design.yaml", json.dumps({"import": [{"other": f"./{name}"}], "components": components}))
        return hdfg("translate", "design.yaml", "--target=cpp", "-o.", "--depfile=rule.d", status=status)

    for name in ("a;touch pwned #.yaml", "a!=touch pwned #.yaml"):
        assert "a depfile cannot name" in translate(name, 1).stderr
    translate(name := "$(shell touch pwned) #:.yaml", 0)
    write("Makefile", "design.cpp:\n\t@echo again\ninclude rule.d\n")
    assert subprocess.run(["make", "-q"], check=False).returncode == 0
    assert subprocess.check_output(["make", "-s", "-W", Path(name).resolve()]) == b"again\n"
    assert not Path("pwned").exists()
