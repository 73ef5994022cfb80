#!/usr/bin/env python3
"""Translates real ONNX models with their sizes left open, and compares the results with ONNX Runtime's."""

import argparse
import ctypes
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from model_files import MAKERS, model_file

TOLERANCE = 1e-3
# The batch and the sequence length. Both differ from those of the export, and one translation serves all.
SIZES = [(3, 11), (1, 32)]
Tensors = dict[str, Any]
Run = Callable[[Tensors], list[Any]]


def make_inputs(names: list[str], batch: int, sequence: int) -> Tensors:
    random = np.random.default_rng(batch)
    lengths = sequence - 2 * np.arange(batch)
    inputs = {
        "image": random.standard_normal((batch, 3, 224, 224), np.float32),
        "input_ids": random.integers(1000, 30000, (batch, sequence)),
        "attention_mask": (np.arange(sequence) < lengths[:, None]).astype(np.int64),
        "token_type_ids": random.integers(2, size=(batch, sequence)),
    }
    return {name: inputs[name] for name in names}


def load_onnx(path: Path) -> Run:
    session = onnxruntime.InferenceSession(path)
    return lambda inputs: list(session.run(None, inputs))


def load_cpp(folder: Path, manifest: Any) -> Run:
    flags = ["-std=c++17", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, "model.cpp", "-o", "model.so"], cwd=folder, check=True
    )
    library = ctypes.CDLL(str(folder / "model.so"))
    library.model_create.restype = ctypes.c_void_p
    library.model_message.restype = ctypes.c_char_p
    instance = ctypes.c_void_p(library.model_create(os.fsencode(folder / "model.weights")))

    def run(inputs: Tensors) -> list[Any]:
        sizes: dict[int | str, int] = {}
        for port in manifest["inputs"]:
            sizes.update(zip(port["shape"], inputs[port["name"]].shape, strict=True))
        shapes = [[sizes.get(size, size) for size in port["shape"]] for port in manifest["outputs"]]
        outputs = [np.empty(shape, np.float32) for shape in shapes]
        dims = [ctypes.c_int64(sizes[name]) for name in manifest["dims"]]
        pointers = [tensor.ctypes.data_as(ctypes.c_void_p) for tensor in [*inputs.values(), *outputs]]
        if status := library.model_run(instance, *dims, *pointers):
            raise RuntimeError(library.model_message(status).decode())
        return outputs

    return run


def load_python(folder: Path, convert: Callable[[Any], Any]) -> Run:
    spec = importlib.util.spec_from_file_location("model", folder / "model.py")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    model = module.load()

    def run(inputs: Tensors) -> list[Any]:
        results = model(*map(convert, inputs.values()))
        return [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]

    return run


def load_pytorch(folder: Path, _manifest: Any) -> Run:
    import torch

    torch.set_grad_enabled(False)
    return load_python(folder, torch.from_numpy)


LOADERS: dict[str, Callable[[Path, Any], Run]] = {
    "cpp": load_cpp,
    "pytorch": load_pytorch,
    "jax": lambda folder, _: load_python(folder, np.asarray),
    "onnx": lambda folder, _: load_onnx(folder / "model.onnx"),
}


def difference(run: Run, reference: Run, inputs: Tensors) -> float:
    errors = []
    for ours, theirs in zip(run(inputs), reference(inputs), strict=True):
        if ours.shape != theirs.shape:
            raise ValueError(f"a result has the shape {ours.shape}, not {theirs.shape}")
        errors.append(np.abs(ours - theirs).max())
    return float(np.max(errors))


def check(translate: Path, model: Path, target: str, reference: Run) -> bool:
    """Prints a row of the table, and says whether the results agree."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        subprocess.run([translate, model, "--target", target, "--name", "model", "-o", scratch], check=True)
        translated = time.perf_counter()
        manifest = json.loads(Path(scratch, "model.json").read_text(encoding="utf-8"))
        run = LOADERS[target](Path(scratch), manifest)
        loaded = time.perf_counter()
        names = [port["name"] for port in manifest["inputs"]]
        worst = np.max([difference(run, reference, make_inputs(names, *sizes)) for sizes in SIZES])
    cells = [f"{translated - start:.2f} s", f"{loaded - translated:.1f} s", f"{worst:.1e}"]
    print(f"| `{model.stem}` | `{target}` | {' | '.join(cells)} |", flush=True)
    return bool(worst <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder of the models; those that it lacks are made")
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-translate")
    parser.add_argument("--models", nargs="+", choices=list(MAKERS), default=list(MAKERS))
    parser.add_argument("--targets", nargs="+", choices=list(LOADERS), default=["cpp", "pytorch"])
    options = parser.parse_args()
    models = [model_file(name, options.cache) for name in options.models]

    print(
        "| model | target | translating | compiling and loading | largest difference |\n|---|---|---|---|---|"
    )
    agreed = []
    for model in models:
        reference = load_onnx(model)
        agreed += [
            check(options.bin / "hdfg-translate", model, target, reference) for target in options.targets
        ]
    print(f"\nWithin {TOLERANCE}: {'met' if all(agreed) else 'NOT met'}")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
