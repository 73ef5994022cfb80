"""The folders' includes run one way, earlier headers still serve, and the manual's links lead somewhere."""

import re
import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from harness import ROOT

LAYERS = ["hdfg", "frontends", "translator", "edit", "visualize", "cli"]


def test_no_folder_depends_on_itself_through_others():
    uses = defaultdict(set)
    for path in (
        path for layer in LAYERS for path in (ROOT / layer).rglob("*") if path.suffix in (".h", ".cpp")
    ):
        text, folder = path.read_text(encoding="utf-8"), path.parent.relative_to(ROOT).as_posix()
        if not text.startswith("// An earlier path"):
            uses[folder] |= set(re.findall(r'^#include "(.+)/', text, re.MULTILINE)) - {folder}
    assert len(list(TopologicalSorter(uses).static_order())) > 30
    for folder, used in uses.items():
        assert all(
            LAYERS.index(other.split("/")[0]) <= LAYERS.index(folder.split("/")[0]) for other in used
        ), folder


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("frontends/import/import.h", "importing::import_model load load_templates load_yaml"),
        ("translator/cpp/cpp.h", "cpp::translate_to_cpp translate list_targets"),
        ("translator/onnx/onnx.h", "onnx::translate_to_onnx translate"),
        ("translator/python/python.h", "python::translate_to_python translate"),
    ],
)
def test_an_earlier_header_declares_what_it_did(header, names):
    source = f'#include "{header}"\n' + "".join(f"using hdfg::{name};\n" for name in names.split())
    words = ["c++", "-std=c++20", "-fsyntax-only", "-I", ROOT, "-x", "c++", "-"]
    done = subprocess.run(words, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_links_lead_to_files_and_headings():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = (
                re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
            )
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}, (
                page.name
            )
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert all(f"docs/{page.name}" in readme for page in (ROOT / "docs").glob("*.md"))
