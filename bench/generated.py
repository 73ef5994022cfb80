"""Translates, builds and calls a C++ kernel as its user would."""

import ctypes
import json
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Tensors = dict[str, Any]
FLAGS = ["-std=c++17", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
KINDS = {"f": "float", "i": "int", "u": "uint"}


def translate(commands: Path, design: Sequence[str | Path], folder: Path, target: str = "cpp") -> Any:
    """`design` is a file and its options. Writes `model.*`, and gives the manifest."""
    words = [commands / "hdfg-translate", *design, "--target", target, "--name", "model", "-o", folder]
    subprocess.run([str(word) for word in words], check=True)
    return json.loads((folder / "model.json").read_text(encoding="utf-8"))


def build(folder: Path) -> None:
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *FLAGS, "model.cpp", "-o", "model.so"], cwd=folder, check=True)


class Kernel:
    """Each of its open sizes must be the size of an input's axis."""

    def __init__(self, folder: Path, manifest: Any) -> None:
        build(folder)
        self.manifest = manifest
        self.library = ctypes.CDLL(str(folder / "model.so"))
        self.library.model_create.restype = ctypes.c_void_p
        self.library.model_message.restype = ctypes.c_char_p
        self.instance = ctypes.c_void_p(self.library.model_create(os.fsencode(folder / "model.weights")))
        if not self.instance:
            raise RuntimeError("model_create failed")

    def bind(self, inputs: Tensors) -> Callable[[], list[Any]]:
        """A call that only runs the kernel, and gives the same arrays each time."""
        sizes: dict[int | str, int] = {}
        for port in self.manifest["inputs"]:
            sizes.update(zip(port["shape"], inputs[port["name"]].shape, strict=True))
        outputs = [
            np.empty(
                [sizes.get(size, size) for size in port["shape"]], KINDS[port["type"][0]] + port["type"][1:]
            )
            for port in self.manifest["outputs"]
        ]
        tensors = [*(inputs[port["name"]] for port in self.manifest["inputs"]), *outputs]
        arguments = [
            self.instance,
            *(ctypes.c_int64(sizes[name]) for name in self.manifest["dims"]),
            *(tensor.ctypes.data_as(ctypes.c_void_p) for tensor in tensors),
        ]
        entry = self.library.model_run

        def run() -> list[Any]:
            if status := entry(*arguments):
                raise RuntimeError(self.library.model_message(status).decode())
            return outputs

        return run
