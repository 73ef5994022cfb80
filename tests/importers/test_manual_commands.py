"""Runs the `sh` blocks of the README and the manual, beside the files that they name.

Other tests follow the `console` blocks and docs/installing.md, and CI itself runs `./dev`.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from case_files import Case
from harness import BIN, CASES, ROOT, write
from manual import follow
from onnx_models import floats, model, node

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FROZEN = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 8 } } } } }
node { name: "y" op: "Relu" input: "x" }
"""


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if not line.startswith("./dev")]


def make_files():
    for name in ("examples", "bench"):
        Path(name).symlink_to(ROOT / name)
    Path("build").symlink_to(BIN.parent)
    write("design.yaml", re.findall(r"```yaml\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[0])
    write("frozen.pb", FROZEN)
    x, nodes = floats(2, 8), [node("MatMul", ["image", "w"], ["h"], name="fc/m"), node("Relu", ["h"], ["y"])]
    for name in ("model", "net"):
        onnx.save(
            model(nodes, {"image": x}, {"w": floats(8, 8)}, shapes={"image": ["batch", 8]}), f"{name}.onnx"
        )
    for name in ("x", "cat", "image"):
        np.save(name, x)
    np.savez("data", image=x)
    np.savez("weights", **Case(CASES / "designs/lenet.py").fields["params"])


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands_of(page) and page.name != "installing.md"],
    ids=lambda page: page.stem,
)
def test_each_command_runs(page, monkeypatch):
    make_files()
    monkeypatch.setenv("NVCC", str(ROOT / "tests/cuda/stand_in/nvcc"))
    for command in commands_of(page):
        if command.startswith("python3 bench/"):
            # A benchmark takes minutes, and downloads models. Its script must at least have these options.
            script = Path(command.split()[1]).read_text(encoding="utf-8")
            assert all(f'"{option}"' in script for option in re.findall(r"--[\w-]+", command))
        elif not command.startswith("nvcc") or shutil.which("nvcc"):
            follow(command, "...")
