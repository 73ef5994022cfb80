#!/usr/bin/env python3
"""Redraws the pictures of the README and the manual, by the commands that docs/diagrams.md shows."""

import argparse
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def draw_gallery(commands: Path, destination: Path) -> None:
    pictures = destination / "docs" / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    manual = (ROOT / "docs" / "diagrams.md").read_text(encoding="utf-8")
    for words, name in re.findall(r"^hdfg-draw (examples/.*) -o (\S+\.svg)$", manual, re.MULTILINE):
        subprocess.run(
            [commands / "hdfg-draw", *shlex.split(words), "-o", pictures / name], cwd=ROOT, check=True
        )

    fixed_point = ["--scalar", "--target", "verilog", "--fixed", "16.12"]
    for page, options, name in [
        ("README.md", [], "readme.svg"),
        ("docs/hardware.md", fixed_point, "stages.svg"),
    ]:
        design = re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[0]
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "design.yaml")
            path.write_text(design, encoding="utf-8")
            subprocess.run([commands / "hdfg-draw", path, *options, "-o", pictures / name], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "cli", help="the folder of hdfg-draw")
    draw_gallery(parser.parse_args().bin.resolve(), ROOT)
