#!/usr/bin/env python3
"""Times ResNet-18 and attention, translated to PyTorch and JAX, beside hand-written code in each."""

import argparse
import importlib.util
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import frameworks_by_hand as by_hand
import jax
import numpy as np
import torch
import torchvision

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
Run = Callable[[], Any]


@dataclass
class Contest:
    design: str
    target: str
    translated: Run
    rivals: dict[str, Run]


def translate(options: argparse.Namespace, design: str, target: str, params: by_hand.Weights) -> Any:
    """What `load()` gives for the example, with its run-time sizes left open."""
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(Path(scratch, "params.npz"), **params)
        command = [options.bin.resolve() / "hdfg-translate", EXAMPLES / f"{design}.yaml", "--target", target]
        subprocess.run([*command, "--params", "params.npz", "-o", "."], cwd=scratch, check=True)
        spec = importlib.util.spec_from_file_location(f"{design}_{target}", Path(scratch, f"{design}.py"))
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.load()


def resnet_contests(options: argparse.Namespace) -> Iterator[Contest]:
    model = torchvision.models.resnet18()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0  # Statistics from real activations keep every layer's signal alive.
    model(torch.randn(2, 3, 224, 224))
    weights = {name: value.numpy() for name, value in model.eval().state_dict().items()}
    image = torch.randn(options.batch, 3, 224, 224)
    ours = translate(options, "resnet18", "pytorch", weights)
    yield Contest("resnet18", "pytorch", partial(ours, image), {"torchvision": partial(model, image)})

    first, last = jax.device_put([image.numpy(), image.permute(0, 2, 3, 1).contiguous().numpy()])
    filters_last = {name: w.transpose(2, 3, 1, 0) if w.ndim == 4 else w for name, w in weights.items()}
    resnet = jax.jit(by_hand.jax_resnet18, static_argnames="channels_last")
    rivals: dict[str, Run] = {
        "channels first": partial(resnet, jax.device_put(weights), first, channels_last=False),
        "channels last": partial(resnet, jax.device_put(filters_last), last, channels_last=True),
    }
    yield Contest("resnet18", "jax", partial(translate(options, "resnet18", "jax", weights), first), rivals)


def attention_contests(options: argparse.Namespace) -> Iterator[Contest]:
    heads, model, width = 8, 512, 64
    tensors = {name: torch.randn(heads, model, width) / model**0.5 for name in ("wq", "wk", "wv")}
    tensors["wo"] = torch.randn(heads, width, model) / model**0.5
    weights = {name: value.numpy() for name, value in tensors.items()}
    x = torch.randn(options.sequence, model)

    def contest(target: str, given: Any, params: by_hand.Weights, plain: Any, fused: Any) -> Contest:
        rivals: dict[str, Run] = {
            "matmul and softmax": partial(plain, given, **params),
            "fused attention": partial(fused, given, **params),
        }
        return Contest(
            "attention", target, partial(translate(options, "attention", target, weights), given), rivals
        )

    yield contest("pytorch", x, tensors, by_hand.torch_attention, by_hand.torch_fused_attention)
    plain, fused = jax.jit(by_hand.jax_attention), jax.jit(by_hand.jax_fused_attention)
    yield contest("jax", jax.device_put(x.numpy()), jax.device_put(weights), plain, fused)


def seconds(run: Run, clock: Callable[[], float]) -> float:
    start = clock()
    np.asarray(run())  # Waits for JAX.
    return clock() - start


def compare(ours: Run, theirs: Run, options: argparse.Namespace) -> str:
    """The table's cells for two runs, whose results must agree."""
    wanted = np.asarray(theirs())
    np.testing.assert_allclose(np.asarray(ours()), wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())
    clock = time.process_time if options.processor_time else time.perf_counter
    times: dict[Run, list[float]] = {ours: [], theirs: []}
    for round_ in range(options.rounds):
        for run in (ours, theirs) if round_ % 2 else (theirs, ours):
            times[run].append(seconds(run, clock))
    ratio = statistics.median(a / b for a, b in zip(times[ours], times[theirs], strict=True))
    cells = [f"{statistics.median(times[run]) * 1e3:.1f} ms" for run in (theirs, ours)]
    return " | ".join([*cells, f"{ratio:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-translate")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--batch", type=int, default=1, help="images for ResNet-18")
    parser.add_argument("--sequence", type=int, default=512, help="positions for attention")
    parser.add_argument("--processor-time", action="store_true", help="steadier on a busy machine")
    options = parser.parse_args()
    torch.manual_seed(0)
    print(
        "| design | target | hand-written with | its time | translated | ratio |\n|---|---|---|---|---|---|"
    )
    with torch.no_grad():
        for contests in (resnet_contests, attention_contests):
            for contest in contests(options):
                for name, rival in contest.rivals.items():
                    cells = compare(contest.translated, rival, options)
                    print(f"| `{contest.design}` | `{contest.target}` | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
