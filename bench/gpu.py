#!/usr/bin/env python3
"""Checks and times the cuda target beside PyTorch. It needs a GPU, nvcc, and a PyTorch that has CUDA."""

import argparse
import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import workloads
from generated import translate

CALLS = 100


def seconds_for(call: Callable[[], Any]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(CALLS):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / CALLS


def built(work: workloads.Workload, commands: Path, folder: Path) -> tuple[Any, list[int]]:
    """The library, and the shape of its output."""
    np.savez(folder / "params.npz", **work.params)
    design: list[str | Path] = [
        workloads.KERNELS,
        "--top",
        work.kernel,
        *(["--params", str(folder / "params.npz")] if work.params else []),
    ]
    manifest = translate(commands, design, folder, "cuda")
    flags = ["-std=c++17", "-O3", "-arch=native", "-shared", "-Xcompiler", "-fPIC"]
    subprocess.run(
        [os.environ.get("NVCC", "nvcc"), *flags, "model.cu", "-lcublas", "-o", "model.so"],
        cwd=folder,
        check=True,
    )
    library = ctypes.CDLL(str(folder / "model.so"))
    library.model_message.restype = ctypes.c_char_p
    return library, manifest["outputs"][0]["shape"]


def compare(work: workloads.Workload, commands: Path, folder: Path, rounds: int) -> None:
    library, shape = built(work, commands, folder)

    def check(status: int) -> None:
        if status:
            raise RuntimeError(library.model_message(status).decode())

    instance = ctypes.c_void_p()
    check(library.model_try_create(os.fsencode(folder / "model.weights"), ctypes.byref(instance)))
    inputs, params = (
        [torch.from_numpy(array).cuda() for array in group.values()] for group in (work.inputs, work.params)
    )
    result = torch.empty(shape, device="cuda")
    pointers = [
        ctypes.c_void_p(address)
        for address in (
            torch.cuda.current_stream().cuda_stream,
            *(tensor.data_ptr() for tensor in (*inputs, result)),
        )
    ]
    assert work.pytorch is not None
    peer = work.pytorch(torch)
    calls: list[Callable[[], Any]] = [
        lambda: peer(*inputs, *params),
        lambda: check(library.model_run_device(instance, *pointers)),
    ]
    wanted = calls[0]()
    calls[1]()
    torch.testing.assert_close(result, wanted, rtol=0, atol=1e-4 * float(wanted.abs().max()))
    theirs, ours = map(min, zip(*([seconds_for(call) for call in calls] for _ in range(rounds)), strict=True))
    print(
        f"{work.kernel}: PyTorch {theirs * 1e6:.1f} µs, cuda {ours * 1e6:.1f} µs, ratio {theirs / ours:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of the commands")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    for make in (workloads.softmax, workloads.norm_gelu, workloads.matmul):
        with tempfile.TemporaryDirectory() as scratch:
            compare(make(Path(scratch)), options.bin.resolve(), Path(scratch), options.rounds)


if __name__ == "__main__":
    main()
