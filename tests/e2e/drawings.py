"""What the tests of pictures and pages share."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from harness import hdfg, write

HOSTILE = [
    'say "hi"',
    r"back\slash \N \G \n \l\\",
    "ends in \\",
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)><!--",
    "&lt; &amp; &#60; &",
    "ij,jk->ik",
    "x:0",
    "{a|b} %s {0} ]]>",
    "]",
    "名前 π\uffff",
    "W" * 20000,
]


def design_named(name):
    """The name is that of ports, a scope and temporaries, and is in a doc."""
    quoted = [f"`{name}{suffix}`" for suffix in ("", "1", "2", "3")]
    inner = {
        "doc": name,
        "args": [{quoted[0]: "input f32[64, 64]"}, {"y": "output f32[64, 64]"}],
        "body": [f"y[i, j] = sum[k]({quoted[0]}[i, k] * {quoted[0]}[k, j])"],
    }
    main = {
        "args": [{quoted[0]: "input f32[64, 64]"}, {quoted[1]: "output f32[64, 64]"}],
        "body": [{quoted[2]: f"{quoted[3]} = inner({quoted[0]})"}, f"{quoted[1]} = inner({quoted[3]})"],
    }
    # YAML takes a long key only after a question mark.
    text = json.dumps({"components": {"inner": inner, "main": main}}, ensure_ascii=False).replace(
        '{"`', '{? "`'
    )
    return write("named.yaml", text.replace("\uffff", "\\uffff"))


def read_by_dot(dot):
    """The SVG that Graphviz's own command makes, with no warning."""
    done = subprocess.run(["dot", "-Tsvg"], input=dot, encoding="utf-8", capture_output=True, check=True)
    assert done.stderr == ""
    return done.stdout


def texts_in(svg):
    texts = (text.text or "" for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text"))
    return [text.replace("\xa0", " ") for text in texts]


def draw_every_format(*words):
    starts = {
        "dot": b"digraph",
        "svg": b"<?xml",
        "png": b"\x89PNG",
        "pdf": b"%PDF",
        "html": b"<!DOCTYPE html>",
    }
    for extension, start in starts.items():
        hdfg("draw", *words, "-o", f"picture.{extension}")
        assert Path(f"picture.{extension}").read_bytes().startswith(start)
    texts = sorted(texts_in(Path("picture.svg").read_text(encoding="utf-8")))
    assert texts == sorted(texts_in(read_by_dot(Path("picture.dot").read_text(encoding="utf-8"))))
    return texts
