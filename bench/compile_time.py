#!/usr/bin/env python3
"""Times the way from ResNet-18 to machine code: hdfg and the C++ compiler, beside torch.compile."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from contenders import Setting, design_words, on_pytorch
from generated import build, translate
from workloads import vision


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-translate")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # An empty cache, so that both sides start from nothing.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = f"{scratch}/inductor"
        import torch

        setting = Setting(options.bin, Path(scratch), len(os.sched_getaffinity(0)))
        work = vision("resnet18", setting.scratch)
        assert work.pytorch is not None
        on_pytorch(work, setting)
        translating = seconds_of(lambda: translate(options.bin, design_words(work, setting), setting.scratch))
        compiling = seconds_of(lambda: build(setting.scratch))
        model = work.pytorch(torch)
        theirs = seconds_of(lambda: torch.compile(model)(torch.from_numpy(work.inputs["image"])))
    print(f"hdfg-translate {translating:.1f} s, the C++ compiler {compiling:.1f} s")
    print(f"torch.compile and its first call {theirs:.1f} s, ratio {theirs / (translating + compiling):.1f}")


if __name__ == "__main__":
    main()
