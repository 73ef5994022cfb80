#!/usr/bin/env python3
"""Times generated C++ beside PyTorch, JAX and ONNX Runtime. Run it on an idle machine.

Each has a process of its own. They take turns, and each keeps its least time. The ratio is the fastest peer's
time over hdfg's, whose results must agree with ONNX Runtime's.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from contenders import CONTENDERS, Call, Setting, contenders_for, design_words
from workloads import WORKLOADS, Workload, own_model

TOLERANCE = 1e-4  # Of a result's largest magnitude.
TURN_SECONDS = 0.25
prepared: list[Call] = []  # The one call of a contender's process.


def prepare(contender: str, make: Callable[[], Workload], setting: Setting) -> Any:
    """Gives the results, where they are a list of arrays."""
    warnings.simplefilter("ignore")
    prepared.append(CONTENDERS[contender](make(), setting))
    results = prepared[0]()
    return results if isinstance(results, list) else None


def take_turn() -> float:
    time.sleep(TURN_SECONDS)  # The last contender's threads spin for a while.
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or len(times) < 4:
        prepared[0]()
        times.append(time.perf_counter() - start)
    return min(times)


def least_times_of(
    entries: Mapping[str, tuple[str, Callable[[], Workload]]], setting: Setting, rounds: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each entry is a contender with its workload. Gives their least times, and their results."""
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in entries}
        results = {
            name: process.submit(prepare, *entries[name], setting).result()
            for name, process in processes.items()
        }
        least = dict.fromkeys(processes, math.inf)
        for _ in range(rounds):
            for name, process in processes.items():
                least[name] = min(least[name], process.submit(take_turn).result())
    return least, results


def least_times(make: Callable[[], Workload], setting: Setting, rounds: int) -> dict[str, float]:
    least, results = least_times_of({name: (name, make) for name in contenders_for(make())}, setting, rounds)
    for ours, theirs in zip(results["hdfg"], results["ONNX Runtime"], strict=True):
        slack = TOLERANCE * np.abs(theirs).max() if theirs.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=slack)
    return least


def arena_text(work: Workload, setting: Setting) -> str:
    """The arena's size, and that over the peak of live bytes, at the sizes that were timed."""
    manifest = json.loads((setting.scratch / "model.json").read_text(encoding="utf-8"))
    sizes = {
        size: actual
        for port in manifest["inputs"]
        for size, actual in zip(port["shape"], work.inputs[port["name"]].shape, strict=True)
    }
    words = [
        setting.commands / "hdfg-report",
        *design_words(work, setting),
        "--json",
        f"--threads={setting.threads}",
    ]
    words += [f"--at={name}={sizes[name]}" for name in manifest["dims"]]
    memory = json.loads(subprocess.check_output(words))["memory"]
    return f"{memory['arena'] / 1e3:,.0f} kB, {1 / memory['efficiency']:.2f}" if memory["arena"] else ""


def assignments(items: list[str]) -> dict[str, int]:
    return {name: int(value) for name, value in (item.split("=") for item in items)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of the commands")
    parser.add_argument("--cache", type=Path, default=Path(".cache/models"), help="the folder for models")
    parser.add_argument("--only", default="", help=f"a regular expression on: {' '.join(WORKLOADS)}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--model", type=Path, help="time this ONNX model instead")
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=SIZE", help="fix a size of it")
    parser.add_argument(
        "--input", action="append", default=[], metavar="NAME=INTEGER", help="fill an input of it"
    )
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    options.cache.mkdir(parents=True, exist_ok=True)
    chosen = {
        name: partial(make, options.cache)
        for name, make in WORKLOADS.items()
        if re.search(options.only, name)
    }
    if options.model:
        chosen = {
            options.model.stem: partial(
                own_model, options.model, assignments(options.dim), assignments(options.input)
            )
        }

    print(f"| workload, in µs | {' | '.join(CONTENDERS)} | ratio | arena, and over the peak |")
    print("|---" * (len(CONTENDERS) + 3) + "|")
    for name, make in chosen.items():
        with tempfile.TemporaryDirectory() as scratch:
            setting = Setting(options.bin.resolve(), Path(scratch), options.threads)
            least = least_times(make, setting, options.rounds)
            cells = [f"{least[each] * 1e6:,.0f}" if each in least else "" for each in CONTENDERS]
            ours = least.pop("hdfg")
            cells += [f"{min(least.values()) / ours:.2f}", arena_text(make(), setting)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
