"""What all commands share, and the options of hdfg-flatten, hdfg-draw and hdfg-translate."""

import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, assert_same, design, hdfg, refused, results, save, write

LENET = EXAMPLES / "lenet.yaml"
FIR = [EXAMPLES / "fir_stream.yaml", "--dim", "Channels=2", "--param", "taps=[0.5, 0.5]"]
VERBS = ["flatten", "draw", "translate", "run", "report"]
SCALE = """
  scale:
    args:
      - x: input T[N]
      - y: output T[N]
    locals:
      - gain: param T = 2
    body:
      - y = gain * x
"""


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def scaled():
    return design(["x: input T[N]", "y: output T[N]"], ["first: y = scale(x)"], others=SCALE)


@pytest.mark.parametrize("verb", VERBS)
def test_help_version_and_usage(verb):
    assert "--param NAME=VALUE" in hdfg(verb, "--help").stdout
    assert hdfg(verb, "--version").stdout.startswith(f"hdfg-{verb} ")
    assert "no design" in refused(verb, status=2)
    assert "--frobnicate" in refused(verb, LENET, "--frobnicate", status=2)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--dim", "Batch"], "NAME=VALUE"),
        (["--dim", "Batch=two"], "whole number"),
        (["--dim", "Batch=-1"], "whole number"),
        (["--dim", "Batch=1", "--dim", "Batch=2"], "twice"),
        (["--type", "T=f33"], "f32"),
        (["--depth", "-1"], "whole number"),
        (["-o", "lenet.docx"], ".hdfg"),
        (["--templates"], "-o"),
        (["--templates", "-o", "a.hdfg", "--dim", "Batch=1"], "as it is written"),
    ],
)
def test_bad_usage(words, said):
    assert said in refused("flatten", LENET, *words, status=2)


def test_a_design_that_cannot_be_read():
    assert "No such file" in refused("flatten", "absent.yaml")
    Path("folder.yaml").mkdir()
    assert "directory" in refused("flatten", "folder.yaml")
    assert "UTF-16" in refused("flatten", write("wide.yaml", LENET.read_text().encode("utf-16")))
    assert "not a stored graph" in refused("flatten", write("package.json", '{"name": "other"}'))


@pytest.mark.parametrize(("start", "line_end"), [("\ufeff", "\r\n"), ("", "\r")])
def test_a_design_as_other_systems_save_it(start, line_end):
    clean = hdfg("flatten", write("a.yaml", LENET.read_text())).stdout
    assert hdfg("flatten", write("a.yaml", start + LENET.read_text().replace("\n", line_end))).stdout == clean


def test_top_dim_and_type():
    listing = hdfg("flatten", scaled(), "--top", "scale", "--dim", "N=7", "--type", "T=float64").stdout
    assert "f64[7]" in listing
    assert "first" not in listing
    assert "'M'" in refused("flatten", scaled(), "--dim", "M=7")


def test_params_by_flat_or_dotted_name_and_from_files():
    np.savez("many.npz", **{"first.gain": np.float32(5), "spare": np.zeros(1)})
    for words, gain in (
        (["--param", "first/gain=3"], 3),
        (["--param", f"first.gain={save('gain.npy', 4.0)}"], 4),
        (["--params", "many.npz"], 5),
        (["--params", "many.npz", "--param", "first/gain=6"], 6),
    ):
        assert_same(results(scaled(), "--input", "x=[1]", *words)["y"], np.float32([gain]))
    assert "first/gain" in refused("flatten", scaled(), "--param", "first/gian=3")


def test_strict_makes_warnings_errors():
    path = design(["x: input f32", "y: output f32"], ["unused = x", "y = x"])
    done = hdfg("flatten", path)
    assert "warning" in done.stderr
    assert "warning" not in done.stdout
    assert "unused" in refused("flatten", path, "--strict", "-o", "out.hdfg")
    assert not Path("out.hdfg").exists()


def test_include_folders_and_templates_that_need_none():
    Path("lib").mkdir()
    save("lib/gain.npy", np.float32(7))
    write("lib/blocks.yaml", "components:" + SCALE.replace("= 2", '= file("gain.npy")'))
    path = design(["x: input f32[1]", "y: output f32[1]"], ["y = blocks.scale(x)"], others="import: [blocks]")
    assert "blocks" in refused("flatten", path)
    hdfg("flatten", path, "-I", "lib", "--templates", "-o", "out/templates.txtpb")
    Path("lib/blocks.yaml").unlink()
    os.chdir("out")
    assert_same(results("templates.txtpb", "--input", "x=[2]")["y"], np.float32([14]))


def called(*words):
    hdfg("flatten", *words, "-o", "kept.json")
    return {component["op_type"] for component in json.loads(Path("kept.json").read_text())["component"]}


def test_keep_and_depth():
    assert called(LENET) == {"main"}
    assert called(LENET, "--keep", "conv", "--keep", "pool") == {"main", "conv", "pool"}
    assert called(*FIR, "--depth", 1) == {"main", "fir"}
    assert "did you mean 'linear'" in refused("flatten", LENET, "--keep", "lineer")
    write("blocks.yaml", "components:" + SCALE)
    args = ["x: input f32[1]", "y: output f32[1]"]
    path = design(args, ["y = blocks.scale(x)"], others="import: [./blocks.yaml]")
    assert (
        called(path, "--keep", "scale") == called(path, "--keep", "blocks.scale") == {"main", "blocks.scale"}
    )


@pytest.mark.parametrize(
    ("verb", "extension", "mark"),
    [
        ("flatten", "hdfg", b"conv1"),
        ("flatten", "txtpb", b"format_version: 1"),
        ("flatten", "json", b'"format_version": 1'),
        ("flatten", "yaml", b"components:"),
        ("flatten", "dot", b"digraph"),
        ("flatten", "txt", b"conv1"),
        ("draw", "dot", b"digraph"),
        ("draw", "SVG", b"<svg"),
        ("draw", "png", b"\x89PNG"),
        ("draw", "pdf", b"%PDF"),
    ],
)
def test_each_format_is_written_the_same_every_time(verb, extension, mark):
    for folder in "ab":
        assert hdfg(verb, LENET, "-o", f"{folder}/out.{extension}").stdout == ""
    assert mark in Path(f"a/out.{extension}").read_bytes()
    assert Path(f"a/out.{extension}").read_bytes() == Path(f"b/out.{extension}").read_bytes()


def test_large_values_of_a_written_design_go_beside_it():
    weights = np.arange(5000, dtype=np.float32)
    path = design(["w: param f32[N]", "y: output f32[N]"], ["y = w"])
    hdfg("flatten", path, "--param", f"w={save('w.npy', weights)}", "-o", "out/flat.yaml")
    assert_same(results("out/flat.yaml")["y"], weights)


def test_draw_options():
    def clusters(*words):
        return hdfg("draw", *FIR, *words).stdout.count("subgraph")

    assert clusters() > clusters("--depth", 1) == clusters("--keep", "fir") > clusters("--flat")


def test_translate():
    assert "cpp" in hdfg("translate", "--list-targets").stdout.split()
    hdfg("translate", *FIR, "--target", "cpp", "-o", "out")
    assert {"fir_stream.h", "fir_stream.cpp", "fir_stream.json"} <= names_in("out")
    for folder, level in (("fast", []), ("plain", ["-O0"])):
        hdfg("translate", *FIR, "--target", "cpp", "--name", "low", *level, "-o", folder)
    assert "low_run" in Path("fast/low.h").read_text()
    assert Path("fast/low.cpp").read_text() != Path("plain/low.cpp").read_text()
    assert "--target" in refused("translate", *FIR, "-o", "out", status=2)
    assert "cobol" in refused("translate", *FIR, "--target", "cobol", "-o", "none")
    assert "conv1/" in refused("translate", LENET, "--target", "cpp", "-o", "none")
    assert not Path("none").exists()


def test_a_failed_write_leaves_earlier_files_as_they_were():
    Path("out/fir_stream.json").mkdir(parents=True)
    write("out/fir_stream.cpp", "earlier")
    assert "fir_stream.json" in refused("translate", *FIR, "--target", "cpp", "-o", "out")
    assert names_in("out") == {"fir_stream.cpp", "fir_stream.json"}
    assert Path("out/fir_stream.cpp").read_text() == "earlier"

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = hdfg("flatten", LENET, "-o", write("big.json", "earlier"), status=1, preexec_fn=limit_files)
    assert "cannot write" in done.stderr
    assert Path("big.json").read_text() == "earlier"


def test_the_design_is_never_overwritten():
    path = write("mine.yaml", LENET.read_text())
    assert "replace the design" in refused("flatten", path, "-o", "./mine.yaml")
    assert Path(path).read_text() == LENET.read_text()


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    reader, writer = os.pipe()
    os.close(reader)
    assert hdfg("flatten", LENET, stdout=writer).stderr == ""
    os.close(writer)
    with Path("/dev/full").open("w") as full:
        assert "No space" in hdfg("flatten", LENET, stdout=full, status=1).stderr


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("y = np.dot(x, x)", "sum[k](a[k] * b[k])"),
        ("y = x.sum()", "functions stand alone"),
        ("y = where(x[0] > 0, 1, 2)", "a if condition else b"),
        ("y = sum(x, axis=0)", "y[i] = sum[k](x[i, k])"),
        ("y = sum(x[k] for k in range(3))", "sum[k < N]"),
        ("y = x[0] ^ 2", "'**'"),
        ("for n in range(3):", "'for: i < N'"),
        ("{for: N, do: [y = 1]}", "'for: i < N'"),
    ],
)
def test_a_habit_from_python_gets_the_form_to_write(statement, advice):
    assert advice in refused("flatten", design(["x: input f32[N]", "y: output f32"], [statement]))


def test_slips_in_files_and_options_are_named():
    assert "Markdown" in refused("flatten", write("fenced.yaml", "```yaml\ncomponents:\n```\n"))
    assert "no-break" in refused("flatten", write("pasted.yaml", "doc:\u00a0text\ncomponents:\n"))

    assert "did you mean '--dim'" in refused("flatten", LENET, "--dims", "N=4", status=2)
    assert "write --param mu=1" in refused("flatten", LENET, "--params", "mu=1")


def test_a_translation_replaces_nothing_that_it_read_or_writes():
    path = design(["w: param f32[2000]", "y: output f32[2000]"], ["y = w"])
    np.savez("design.npz", w=np.arange(2000.0))
    words = [path, "--params=design.npz", "--target=numpy"]
    assert "would replace" in refused("translate", *words, "-o.")
    assert np.load("design.npz")["w"].dtype == np.float64
    assert "two outputs" in refused("translate", *words, "-oout", "--depfile=out/../out/design.py")
    assert "directory" in refused("translate", *words, "-oout", "--depfile=rules/")
    assert names_in(".") == {"design.npz", "design.yaml"}
