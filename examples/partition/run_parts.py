#!/usr/bin/env python3
"""Partitions a ResNet, and runs the device's parts as C++ and the host's in ONNX Runtime.

It needs NumPy, ONNX Runtime and the hdfg commands on the PATH, and writes its files in the current folder.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
SIZES = {"Batch": 2, "Height": 32, "Width": 32, "Planes": 8, "Classes": 10}
DESIGN: list[str | Path] = [
    HERE.parent / "resnet18.yaml",
    *(f"--dim={name}={size}" for name, size in SIZES.items()),
]
TARGETS = {"device": "cpp", "host": "onnx"}


def hdfg(verb: str, *words: str | Path) -> str:
    return subprocess.check_output([f"hdfg-{verb}", *words], encoding="utf-8")


def shapes_of(kinds: set[str], *design: str | Path) -> dict[str, list[int]]:
    tensors = json.loads(hdfg("report", *design, "--json"))["tensors"]
    return {tensor["name"]: tensor["shape"] for tensor in tensors if tensor["kind"] in kinds}


def run(target: str, tensors: dict[str, Any], *design: str | Path) -> dict[str, Any]:
    np.savez("inputs.npz", **{name: tensors[name] for name in shapes_of({"input"}, *design)})
    hdfg("run", *design, "--target", target, "--inputs", "inputs.npz", "-o", "outputs.npz")
    with np.load("outputs.npz") as outputs:
        return dict(outputs)


def main() -> None:
    random = np.random.default_rng(0)
    # Filters keep the size of a signal, and the rest is positive, as a variance must be.
    weights = {
        name: random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        if len(shape) > 1
        else random.uniform(0.5, 1, shape)
        for name, shape in shapes_of({"param", "const"}, *DESIGN).items()
    }
    np.savez("weights.npz", **weights)
    whole: list[str | Path] = [*DESIGN, "--params", "weights.npz"]
    tensors = {name: random.normal(size=shape) for name, shape in shapes_of({"input"}, *DESIGN).items()}
    wanted = run("ref", tensors, *whole)["logit"]

    report = json.loads(hdfg("edit", *whole, "--partition", HERE / "npu.yaml", "--json", "-o", "parts.hdfg"))
    for part in report["parts"]:
        hdfg("edit", "parts.hdfg", "--extract", part["scope"], "-o", "part.hdfg")
        tensors |= run(TARGETS[part["side"]], tensors, "part.hdfg")
        print(f"{part['scope']} ran on {TARGETS[part['side']]}")

    np.testing.assert_allclose(tensors["logit"], wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())
    print(f"The parts match the whole, and the device does {report['offloaded']:.0%} of the operations.")


if __name__ == "__main__":
    main()
