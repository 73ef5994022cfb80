#!/usr/bin/env python3
"""Times the mpi target on one single-threaded rank and on two, beside cpp on one thread."""

import argparse
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = {
    "matmul": [HERE / "ranks.yaml", "--top", "matmul"],
    "stencil": [HERE / "ranks.yaml", "--top", "stencil"],
    "jacobi2d": [HERE.parent / "examples/jacobi2d.yaml", "--dim", "Height=4096", "--dim", "Width=4096"],
}
CONTENDERS = {"cpp": ["cpp"], "1 rank": ["mpi", "--grid", "1"], "2 ranks": ["mpi", "--grid", "2"]}
SECONDS = {"ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def least_time(commands: Path, workload: str, contender: str) -> float:
    words = [
        commands / "hdfg-run",
        *WORKLOADS[workload],
        "--random",
        "--bench",
        "--target",
        *CONTENDERS[contender],
    ]
    done = subprocess.run(
        [str(word) for word in words],
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    number, unit = re.findall(r"least ([\d.]+) (\w+)", done.stdout)[0]
    return float(number) * SECONDS[unit]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of the commands")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for workload in WORKLOADS:
        rounds = [
            [least_time(options.bin, workload, name) for name in CONTENDERS] for _ in range(options.rounds)
        ]
        least = dict(zip(CONTENDERS, map(min, zip(*rounds, strict=True)), strict=True))
        times = ", ".join(f"{name} {seconds * 1e3:.1f} ms" for name, seconds in least.items())
        print(f"{workload}: {times}, ratio {least['1 rank'] / least['2 ranks']:.2f}", flush=True)


if __name__ == "__main__":
    main()
