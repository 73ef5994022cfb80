#!/usr/bin/env python3
"""Translates real ONNX models with their sizes left open, and compares the results with ONNX Runtime's."""

import argparse
import importlib.util
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from generated import Kernel, Tensors, translate
from model_files import MAKERS, model_file

TOLERANCE = 1e-3
# The batch and the sequence length. Both differ from those of the export, and one translation serves all.
SIZES = [(3, 11), (1, 32)]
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
    kernel = Kernel(folder, manifest)
    return lambda inputs: kernel.bind(inputs)()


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


def check(commands: Path, model: Path, target: str, reference: Run) -> bool:
    """Prints a row of the table, and says whether the results agree."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        manifest = translate(commands, [model], Path(scratch), target)
        translated = time.perf_counter()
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
        agreed += [check(options.bin, model, target, reference) for target in options.targets]
    print(f"\nWithin {TOLERANCE}: {'met' if all(agreed) else 'NOT met'}")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
