"""Each example and corner case against its independent result, and each mistake's message."""

import re
from pathlib import Path

import pytest
from case_files import SCRIPTS, Case, each_case
from harness import CASES, EXAMPLES, hdfg, refused, results


def test_every_example_has_a_case():
    assert {path.stem for path in EXAMPLES.glob("*.yaml")} <= {script.stem for script in SCRIPTS}


@each_case
@pytest.mark.parametrize("target", ["ref", "cpp"])
def test_result(script, target):
    case = Case(script)
    case.check(case.design, *case.bindings(), "--target", target)


@each_case
@pytest.mark.parametrize("extension", ["hdfg", "txtpb", "json", "yaml"])
def test_result_after_flattening(script, extension):
    case = Case(script)
    hdfg("flatten", case.design, *case.bindings(), "-o", f"flat.{extension}")
    case.check(f"flat.{extension}")


@each_case
def test_a_stored_hierarchy_loses_nothing(script):
    case = Case(script)
    hdfg("flatten", case.design, *case.bindings(), "--depth", 0, "-o", "first.hdfg")
    for source, target in (("first.hdfg", "a.txtpb"), ("a.txtpb", "b.json"), ("b.json", "last.hdfg")):
        hdfg("flatten", source, "--depth", 0, "-o", target)
    assert Path("last.hdfg").read_bytes() == Path("first.hdfg").read_bytes()
    assert hdfg("flatten", "last.hdfg").stdout == hdfg("flatten", case.design, *case.bindings()).stdout
    case.check("last.hdfg")


@each_case
def test_stored_templates_instantiate_as_their_design_does(script):
    case = Case(script)
    hdfg("flatten", case.design, "--templates", "-o", "templates.hdfg")
    hdfg("flatten", "templates.hdfg", *case.bindings(), "-o", "stored.hdfg")
    hdfg("flatten", case.design, *case.bindings(), "-o", "direct.hdfg")
    assert Path("stored.hdfg").read_bytes() == Path("direct.hdfg").read_bytes()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_runs_on_made_up_values(path):
    case = Case(CASES / "designs" / f"{path.stem}.py")
    assert set(case.fields["expected"]) <= set(results(path, "--random"))


@pytest.mark.parametrize("path", sorted(CASES.glob("errors/*.yaml")), ids=lambda path: path.stem)
def test_a_mistake_is_placed_and_named(path):
    """The design's first line is `# expect: LINE|LINE WORD...`."""
    lines, *words = path.read_text(encoding="utf-8-sig").splitlines()[0].split()[2:]
    report = refused("flatten", path).replace(str(path), "")
    assert re.match(rf":({lines}):\d+: error: ", report)
    messages = " ".join(re.findall(r"(?:error|note): (.*)", report))
    assert [word for word in words if word not in messages] == []
