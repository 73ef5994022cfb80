"""hdfg-draw's files, as Graphviz and an XML parser read them."""

import json
import random
import runpy
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from case_files import Case, each_case
from drawings import HOSTILE, design_named, draw_every_format, read_by_dot, texts_in
from harness import BIN, EXAMPLES, ROOT, design, hdfg, refused

LENET = EXAMPLES / "lenet.yaml"


@each_case
def test_every_case_draws_in_every_format(script):
    case = Case(script)
    draw_every_format(case.design, *case.bindings())


@each_case
def test_every_case_draws_with_random_options(script):
    case, rng = Case(script), random.Random(script.stem)
    words = [*case.bindings(), f"--rankdir={rng.choice(['tb', 'LR', 'BT', 'RL'])}"]
    words += rng.sample(["--legend", "--no-state", "--no-params", "--color-by=bytes", "--depth=1"], 3)
    for kind in ([], ["--flat"], ["--optimized"]):
        assert texts_in(read_by_dot(hdfg("draw", case.design, *words, *kind).stdout))


@pytest.mark.parametrize("name", HOSTILE, ids=lambda name: name[:12].encode("unicode_escape").decode())
@pytest.mark.parametrize("words", [[], ["--depth", 0], ["--optimized"], ["--memory", "-O0"]], ids=str)
def test_a_name_stays_text(name, words):
    path = design_named(name)
    hdfg("draw", path, *words, "-o", "picture.svg")
    for svg in (
        Path("picture.svg").read_text(encoding="utf-8"),
        read_by_dot(hdfg("draw", path, *words).stdout),
    ):
        assert not [element for element in ElementTree.fromstring(svg).iter() if "script" in element.tag]
        shown = name[:40].replace("\uffff", "\ufffd")
        assert any(shown in text for text in texts_in(svg)) or "--memory" in words and len(name) > 40


def test_a_large_design_says_what_is_left_out():
    body = ["y = x", "{for: s < 3000, unroll: true, do: [y = y * x + 1]}"]
    path = design(["x: input f32", "y: output f32"], body)
    done = hdfg("draw", path, "-o", "picture.svg")
    assert "with long bodies folded" in done.stderr
    assert "3,000 equations like y = y * x + 1" in texts_in(Path("picture.svg").read_text(encoding="utf-8"))
    whole = hdfg("draw", path, "--full")
    assert whole.stderr == ""
    assert whole.stdout.count("y = y * x + 1") == 3000
    assert "too large to lay out" in refused("draw", path, "--full", "-o", "whole.svg")


def test_the_memory_chart_shows_the_reports_plan():
    words = [LENET, "--at", "Batch=4", "-O0"]
    report = json.loads(hdfg("report", *words, "--json").stdout)
    dot = hdfg("draw", *words, "--memory").stdout
    laid_out = json.loads(
        subprocess.run(["dot", "-Tjson"], input=dot, text=True, capture_output=True, check=True).stdout
    )
    boxes = [node for node in laid_out["objects"] if node["color"] != "transparent"]
    buffers = report["temporaries"]
    assert len(boxes) == len(buffers) > 5

    def edges_of(box):
        xs, ys = zip(*box["_draw_"][-1]["points"], strict=True)
        return min(xs), max(xs), min(ys), max(ys)

    left, right, bottom, top = zip(*map(edges_of, boxes), strict=True)
    first, steps = buffers[0]["first_step"], max(buffer["last_step"] for buffer in buffers) + 1
    step, byte = (
        (max(right) - min(left)) / (steps - first),
        (max(top) - min(bottom)) / report["memory"]["arena"],
    )
    for n, buffer in enumerate(buffers):
        assert left[n] - min(left) == pytest.approx(step * (buffer["first_step"] - first), abs=1.5)
        assert right[n] - min(left) == pytest.approx(step * (buffer["last_step"] + 1 - first), abs=1.5)
        assert bottom[n] - min(bottom) == pytest.approx(byte * buffer["offset"], abs=1.5)
        assert top[n] - bottom[n] == pytest.approx(byte * buffer["bytes"], abs=1.5)
    draw_every_format(*words, "--memory")


def test_a_kernel_with_no_temporaries_has_a_chart():
    path = design(["x: input f32[N]", "y: output f32[N]"], ["y = -x"])
    assert "no temporaries" in texts_in(read_by_dot(hdfg("draw", path, "--memory").stdout))


def test_made_up_params_are_announced():
    assert "made up" in hdfg("draw", LENET, "--optimized").stderr


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--rankdir", "down"], 2, "TB, LR, BT or RL"),
        (["--color-by", "time"], 2, "ops, bytes or part"),
        (["--memory", "--focus", "conv1"], 2, "--focus cannot be used with --memory"),
        (["--full", "--depth", 1], 2, "--depth cannot"),
        (["--optimized", "--flat"], 2, "--flat cannot"),
        (["--focus", "conv_1"], 1, "did you mean 'conv1'"),
        (["--color-by", "ops", "--at", "Bach=1"], 1, "did you mean 'Batch'"),
        (["--optimized", "--target", "jax"], 1, "makes its own schedule"),
    ],
)
def test_bad_options(words, status, said):
    assert said in refused("draw", LENET, *words, status=status)


def test_the_manuals_pictures_are_up_to_date():
    """Fonts move things, so only the words are compared."""
    runpy.run_path(str(ROOT / "tools" / "draw_gallery.py"))["draw_gallery"](BIN, Path.cwd())
    kept = sorted((ROOT / "docs" / "pictures").glob("*.svg"))
    assert [path.name for path in kept] == sorted(path.name for path in Path("docs/pictures").glob("*.svg"))
    for path in kept:
        fresh = Path("docs/pictures", path.name)
        assert sorted(texts_in(fresh.read_text(encoding="utf-8"))) == sorted(
            texts_in(path.read_text(encoding="utf-8"))
        )
