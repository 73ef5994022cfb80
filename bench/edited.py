#!/usr/bin/env python3
"""Times int8 MiniLM beside ONNX Runtime's quantised model, and a sparse product beside the dense one."""

import argparse
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from contenders import Call, Setting, on_hdfg, on_onnxruntime
from generated import Tensors
from model_files import model_file
from peers import least_times_of
from workloads import Workload, matmul, minilm

PADDING = 0
SENTENCES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()


def tokens_of(sentences: list[str]) -> Tensors:
    import huggingface_hub
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(
        huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
    )
    rows = [[token for token in tokenizer.encode(sentence).ids if token != PADDING] for sentence in sentences]
    ids = np.array([row + [PADDING] * (max(map(len, rows)) - len(row)) for row in rows])
    return {
        "input_ids": ids,
        "attention_mask": np.int64(ids != PADDING),
        "token_type_ids": np.zeros_like(ids),
    }


def embeddings_of(call: Call, tokens: Tensors) -> Any:
    """The mean over each sentence's tokens, of length 1."""
    sums = (call()[0] * tokens["attention_mask"][..., None]).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def at_length(model: Path, length: int, cache: Path) -> Workload:
    return Workload(minilm(length, False, cache).inputs, model=model)


def compare_int8(setting: Setting, cache: Path, rounds: int) -> None:
    from onnxruntime import quantization

    exact = model_file("minilm", cache)
    ours, theirs = setting.scratch / "int8.hdfg", setting.scratch / "int8.onnx"
    np.savez(setting.scratch / "samples.npz", **tokens_of(SENTENCES[::2]))
    edit = [
        setting.commands / "hdfg-edit",
        exact,
        "--quantize",
        "int8",
        "--calibrate",
        setting.scratch / "samples.npz",
    ]
    subprocess.run([*map(str, edit), "-o", str(ours)], check=True, stdout=subprocess.DEVNULL)
    quantization.quantize_dynamic(exact, theirs, op_types_to_quantize=["MatMul"], per_channel=True)

    unseen = tokens_of(SENTENCES[1::2])
    wanted = embeddings_of(on_onnxruntime(Workload(unseen, model=exact), setting), unseen)
    for name, prepare, model in [("hdfg", on_hdfg, ours), ("ONNX Runtime", on_onnxruntime, theirs)]:
        cosines = (embeddings_of(prepare(Workload(unseen, model=model), setting), unseen) * wanted).sum(1)
        print(f"int8 MiniLM by {name}: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}")
    for length in (16, 128):
        entries = {
            "ONNX Runtime": ("ONNX Runtime", partial(at_length, theirs, length, cache)),
            "hdfg": ("hdfg", partial(at_length, ours, length, cache)),
        }
        print_times(f"int8 MiniLM, {length} tokens", least_times_of(entries, setting, rounds)[0])


def block_sparse(block: int, cache: Path) -> Workload:
    work = matmul(cache)
    count = len(work.params["b"]) // block
    is_kept = np.random.default_rng(0).permutation(count * count).reshape(count, count) % 4 == 0
    work.params["b"] = work.params["b"] * np.kron(is_kept, np.ones((block, block), np.float32))
    return work


def compare_sparse(setting: Setting, cache: Path, rounds: int) -> None:
    for block in (32, 16, 8):
        sparse = partial(block_sparse, block, cache)
        least, results = least_times_of(
            {"dense": ("hdfg", partial(matmul, cache)), "sparse": ("hdfg", sparse)}, setting, rounds
        )
        np.testing.assert_allclose(
            results["sparse"][0], sparse().inputs["a"] @ sparse().params["b"], rtol=0, atol=1e-3
        )
        print_times(f"matmul, 75% zero blocks of {block} by {block}", least)


def print_times(title: str, least: dict[str, float]) -> None:
    peer, ours = least.values()
    times = ", ".join(f"{name} {seconds * 1e6:,.0f} µs" for name, seconds in least.items())
    print(f"{title}: {times}, ratio {peer / ours:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/cli"), help="the folder of the commands")
    parser.add_argument("--cache", type=Path, default=Path(".cache/models"), help="the folder for models")
    parser.add_argument("--only", choices=["int8", "sparse"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    for name, compare in {"int8": compare_int8, "sparse": compare_sparse}.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                compare(
                    Setting(options.bin.resolve(), Path(scratch), options.threads),
                    options.cache,
                    options.rounds,
                )


if __name__ == "__main__":
    main()
