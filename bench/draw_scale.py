#!/usr/bin/env python3
"""Times hdfg-draw with no options on large designs, beside hdfg-flatten's listing of the same."""

import argparse
import tempfile
from pathlib import Path

from flatten_scale import DESIGNS, best, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="more designs or models")
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of the commands")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the pictures")
    parser.add_argument("--repeats", type=int, default=2, help="runs of each; the fastest counts")
    options = parser.parse_args()

    print("| design | `hdfg-flatten` | `.svg` | ratio | `.html` | ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        paths = [folder / f"{design.__name__}.yaml" for design in DESIGNS]
        for path, design in zip(paths, DESIGNS, strict=True):
            path.write_text(design(5), encoding="utf-8")
        for path in [*paths, *options.models]:
            commands = [[str(options.bin / "hdfg-flatten"), str(path)]] + [
                [str(options.bin / "hdfg-draw"), str(path), "-o", str(folder / f"{path.stem}.{extension}")]
                for extension in ("svg", "html")
            ]
            rounds = [[measure(command) for command in commands] for _ in range(options.repeats)]
            listing, *pictures = (best(list(costs)) for costs in zip(*rounds, strict=True))
            cells = [f"{cost.seconds:.1f} s | {cost.seconds / listing.seconds:.1f}" for cost in pictures]
            print(f"| {path.stem} | {listing.seconds:.1f} s | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
