#!/usr/bin/env python3
"""Times each kernel of kernels.yaml on the cpp target, with and without its schedule (-O0)."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

DESIGN = Path(__file__).with_suffix(".yaml")


def least_time(runner: Path, kernel: str, threads: int, *options: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        words = [str(runner), str(DESIGN), "--top", kernel, "--target", "cpp", "--random", "--bench"]
        done = subprocess.run(
            [*words, *options, "-o", f"{scratch}/results.npz"],
            env={**os.environ, "OMP_NUM_THREADS": str(threads)},
            capture_output=True,
            text=True,
            check=False,
        )
    found = re.search(r"least ([^;]+);", done.stdout + done.stderr)
    if done.returncode != 0 or found is None:
        raise SystemExit(done.stderr)
    return found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-run")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    runner = options.bin / "hdfg-run"
    print(f"| kernel | `-O0` | 1 thread | {options.threads} threads |\n|---|---|---|---|")
    for kernel in re.findall(r"^  (\w+):$", DESIGN.read_text(encoding="utf-8"), re.MULTILINE):
        times = [least_time(runner, kernel, 1, "-O0")]
        times += [least_time(runner, kernel, threads) for threads in (1, options.threads)]
        print(f"| {kernel} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
