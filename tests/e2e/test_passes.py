"""The options that list, show and turn off the passes of the cpp target."""

import re
from pathlib import Path

from harness import ROOT, design, hdfg, refused

ARGS = ["a: input f32[40, 50]", "b: input f32[50, 60]", "y: output f32[40, 60]"]
BODY = ["h[i, j] = sum[k](a[i, k] * b[k, j])", "unused = h + 1", "y = max(h, 0)"]


def pass_names():
    return [line.split()[0] for line in hdfg("translate", "--list-passes").stdout.splitlines()]


def test_the_manual_has_each_pass():
    documented = re.findall(
        r"^\| `([a-z-]+)` \|", (ROOT / "docs" / "passes.md").read_text("utf-8"), re.MULTILINE
    )
    assert documented == list(dict.fromkeys(pass_names()))


def test_each_pass_can_be_dumped():
    path = design(ARGS, BODY)
    dumps = {name: hdfg("translate", path, "--dump-after", name).stdout for name in pass_names()}
    assert all("sum[k]" in text for text in dumps.values())
    assert "unused" in dumps["params-to-constants"] and "unused" not in dumps["remove-dead-code"]
    hdfg("translate", path, "--target", "cpp", "-o", "out")
    assert dumps[pass_names()[-1]] == Path("out/design.cpp").read_text("utf-8")


def test_a_pass_can_be_turned_off():
    def source(*options):
        hdfg("translate", design(ARGS, BODY), "--target", "cpp", "-o", "out", *options)
        return Path("out/design.cpp").read_text("utf-8")

    assert "rt::multiply" in source()
    assert "rt::multiply" not in source("--disable-pass", "products")
    assert "unused" not in source()
    assert "unused" in source("-O0") and "lanes" not in source("-O0")


def test_an_unknown_or_needed_pass_is_refused():
    words = ["translate", design(ARGS, BODY), "--target", "cpp", "-o", "out"]
    assert "'winograd'" in refused(*words, "--disable-pass", "winograf", status=2)
    assert "cannot be turned off" in refused(*words, "--disable-pass", "check-sizes", status=2)
    assert "--list-passes" in refused(*words, "--dump-after", "zzz")
    assert not Path("out").exists()
