#!/usr/bin/env python3
"""Shows how the time and peak memory of hdfg-flatten grow from 10,000 instances to 100,000."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MOST_GROWTH = 12
MOST_MEGABYTES = 1000

STAGE = """components:
  stage:
    args:
      - x: input f32[N]
      - y: output f32[N]
    locals:
      - gain: param f32[N]
      - last: state f32[N]
    body:
      - y = gain * x + last
      - last = x
"""


def component(name: str, body: list[str]) -> str:
    lines = [f"  {name}:", "    args:", "      - x: input f32[N]", "      - y: output f32[N]", "    body:"]
    return "\n".join([*lines, "      - y = x", *(f"      - {item}" for item in body), ""])


def long_body(digits: int) -> str:
    """One statement for each instance."""
    return STAGE + component("main", ["y = stage(y)"] * 10**digits)


def nested_tree(digits: int) -> str:
    """Each level calls the one below ten times. Only the leaves are counted."""
    names = ["stage", *(f"level{level}_" for level in range(1, digits)), "main"]
    return STAGE + "".join(component(names[n + 1], [f"y = {names[n]}(y)"] * 10) for n in range(digits))


def unrolled_loop(digits: int) -> str:
    return STAGE + component("main", [f"{{for: s < {10**digits}, unroll: true, do: [y = stage(y)]}}"])


DESIGNS: list[Callable[[int], str]] = [long_body, nested_tree, unrolled_loop]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Cost:
    """Processor time, which other work on the machine disturbs less than the time on the clock."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def best(costs: list[Cost]) -> Cost:
    return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def measure_both(design: Callable[[int], str], flatten: Path, output: str, repeats: int) -> tuple[Cost, Cost]:
    """The two sizes take turns, so that other work on the machine slows both alike."""
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for digits in (4, 5):
            path = Path(folder, f"design{digits}.yaml")
            path.write_text(design(digits), encoding="utf-8")
            destination = [] if output == "listing" else ["-o", str(Path(folder, f"flat.{output}"))]
            commands.append([str(flatten), str(path), *destination])
        rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return best([small for small, _ in rounds]), best([large for _, large in rounds])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=Path("build/cli"), help="the folder that holds hdfg-flatten"
    )
    parser.add_argument("--output", default="listing", choices=["listing", "hdfg", "yaml"])
    parser.add_argument("--repeats", type=int, default=5, help="runs of each size; the fastest counts")
    options = parser.parse_args()

    print(
        "| design | 10,000 instances | 100,000 instances | time ratio | memory ratio |\n|---|---|---|---|---|"
    )
    is_met = True
    for design in DESIGNS:
        small, large = measure_both(design, options.bin / "hdfg-flatten", options.output, options.repeats)
        ratios = (large.seconds / small.seconds, large.megabytes / small.megabytes)
        costs = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (small, large)]
        cells = [design.__name__.replace("_", " "), *costs, *(f"{ratio:.1f}" for ratio in ratios)]
        print(f"| {' | '.join(cells)} |", flush=True)
        is_met = is_met and max(ratios) <= MOST_GROWTH and large.megabytes < MOST_MEGABYTES
    print(f"\nAt most {MOST_GROWTH} times, and under {MOST_MEGABYTES} MB: {'met' if is_met else 'NOT met'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
