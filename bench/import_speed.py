#!/usr/bin/env python3
"""Times the import and translation of a model beside the start of an ONNX Runtime session on it."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from model_files import MAKERS, model_file

MOST_START_UPS = 3
MOST_FILE_SIZES = 3


def start_session(model: Path) -> float:
    """Seconds, with the default options, and without importing the package."""
    import onnxruntime

    start = time.perf_counter()
    session = onnxruntime.InferenceSession(model)
    seconds = time.perf_counter() - start
    del session
    return seconds


def translate(command: Path, model: Path, target: str) -> tuple[float, int]:
    """The seconds and the peak resident bytes of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with subprocess.Popen([command, model, "--target", target, "-o", folder]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command} failed")
    return seconds, usage.ru_maxrss * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder of the model, which is made if it is missing")
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-translate")
    parser.add_argument("--model", choices=list(MAKERS), default="minilm")
    parser.add_argument("--target", default="cpp")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()

    # A child's peak memory starts from its parent's, so what is large happens in a process of its own.
    with ProcessPoolExecutor(1) as worker:
        model = worker.submit(model_file, options.model, options.cache).result()
        sessions, translations = [], []
        for _ in range(options.rounds):
            sessions.append(worker.submit(start_session, model).result())
            translations.append(translate(options.bin / "hdfg-translate", model, options.target))
    theirs = statistics.median(sessions)
    ours = statistics.median(seconds for seconds, _ in translations)
    peak = max(memory for _, memory in translations)
    size = sum(part.stat().st_size for part in model.parent.glob(f"{model.name}*"))

    print("| | `hdfg-translate` | compared with | ratio |\n|---|---|---|---|")
    print(
        f"| time | {ours * 1e3:.0f} ms | a session's start-up, {theirs * 1e3:.0f} ms | {ours / theirs:.2f} |"
    )
    print(f"| peak memory | {peak / 1e6:.0f} MB | the file, {size / 1e6:.0f} MB | {peak / size:.2f} |")
    is_met = ours <= MOST_START_UPS * theirs and peak < MOST_FILE_SIZES * size
    verdict = "met" if is_met else "NOT met"
    print(f"\nAt most {MOST_START_UPS} start-ups, and under {MOST_FILE_SIZES} times the file: {verdict}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
