#!/usr/bin/env python3
"""Times kernels of kernels.yaml on the cpp target beside ONNX Runtime. Needs numpy, onnx and onnxruntime."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

DESIGN = Path(__file__).with_name("kernels.yaml")
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
Shapes = dict[str, tuple[int, ...]]


@dataclass
class Peer:
    """A kernel as ONNX operators that give `y`. Its shapes may have leading axes that the design's lack."""

    nodes: list[NodeProto]
    inputs: Shapes
    params: Shapes
    extra_axes: int = 0


node = helper.make_node
PEERS = {
    "matmul": Peer([node("MatMul", ["a", "b"], ["y"])], {"a": (512, 512)}, {"b": (512, 512)}),
    "softmax": Peer([node("Softmax", ["x"], ["y"])], {"x": (32, 128, 128)}, {}),
    "fir": Peer([node("Conv", ["x", "taps"], ["y"])], {"x": (1, 1, 65536)}, {"taps": (1, 1, 64)}, 2),
    "conv": Peer(
        [node("Conv", ["x", "weight"], ["h"], pads=[1, 1, 1, 1]), node("Relu", ["h"], ["y"])],
        {"x": (1, 64, 56, 56)},
        {"weight": (64, 64, 3, 3)},
    ),
}


def time_peer(peer: Peer, threads: int, scratch: Path) -> float:
    """The least time of a run. Leaves the inputs, the params and the result in `scratch`."""
    rng = np.random.default_rng(0)
    inputs = {name: rng.standard_normal(shape, np.float32) for name, shape in peer.inputs.items()}
    params = {name: rng.standard_normal(shape, np.float32) for name, shape in peer.params.items()}
    graph = helper.make_graph(
        peer.nodes,
        "peer",
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in peer.inputs.items()
        ],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in params.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for stem, tensors in {
        "inputs": inputs,
        "params": params,
        "wanted": {"y": session.run(None, inputs)[0]},
    }.items():
        np.savez(scratch / stem, **{name: value[(0,) * peer.extra_axes] for name, value in tensors.items()})
    times, end = [], time.perf_counter() + 1
    while (start := time.perf_counter()) < end:
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    return min(times)


def time_ours(runner: Path, kernel: str, threads: int, scratch: Path) -> float:
    """The least time of a run, whose result must be the peer's."""
    files = ["--inputs", "inputs.npz", "--params", "params.npz", "--expect", "wanted.npz"]
    done = subprocess.run(
        [str(runner), str(DESIGN.resolve()), "--top", kernel, "--target", "cpp", "--bench", *files],
        cwd=scratch,
        env={**os.environ, "OMP_NUM_THREADS": str(threads)},
        capture_output=True,
        text=True,
        check=False,
    )
    found = re.search(r"least ([\d.]+) (\w+);", done.stdout)
    if done.returncode != 0 or found is None:
        raise SystemExit(done.stderr)
    return float(found[1]) * SECONDS[found[2]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of hdfg-run")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    runner = options.bin.resolve() / "hdfg-run"
    print(f"| kernel | ONNX Runtime {onnxruntime.__version__} | `cpp` | ratio |\n|---|---|---|---|")
    for kernel, peer in PEERS.items():
        theirs = ours = float("inf")
        with tempfile.TemporaryDirectory() as scratch:
            for _ in range(options.rounds):
                theirs = min(theirs, time_peer(peer, options.threads, Path(scratch)))
                ours = min(ours, time_ours(runner, kernel, options.threads, Path(scratch)))
        print(f"| {kernel} | {theirs * 1e6:.0f} µs | {ours * 1e6:.0f} µs | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
