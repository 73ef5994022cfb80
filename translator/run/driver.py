"""Runs translated modules and ONNX models for hdfg-run.

Standard input is a socket. Each request on it is a line of JSON, and so is its reply, whose `status` is
`done`, `refused` (the user's mistake) or `raised`. Tensors travel in .npz files, named by position, with
bf16 as f32.
"""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import importlib.util
import json
import os
import socket
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

with contextlib.suppress(ImportError):  # `require` reports it.
    import numpy as np

Json = dict[str, Any]
OLDEST_PYTHON = (3, 10)


class Refusal(Exception):
    """Something that the user must mend."""


def require(packages: dict[str, str]) -> None:
    for module, package in {**packages, "numpy": "numpy"}.items():
        if importlib.util.find_spec(module) is None:
            raise Refusal(
                f"this target needs the Python module '{module}', which {sys.executable} lacks; "
                f"install {package}, or name another Python in HDFG_PYTHON"
            )


def converter(expression: str, job: Json) -> Callable[[Any, str], Any]:
    """An expression of `x` and `type`, as a function. It may use the config's imports and definitions."""
    names: Json = {"np": np}
    for line in job["imports"]:
        with contextlib.suppress(ImportError):  # Rules that this design does not use may need what is absent.
            exec(line, names)
    used, waiting = expression, dict(job["definitions"])
    while name := next((name for name in waiting if name in used), None):
        used += waiting[name]
        exec(waiting.pop(name), names)
    function: Callable[[Any, str], Any] = eval(f"lambda x, type: ({expression})", names)
    return function


class PythonModel:
    def __init__(self, job: Json, manifest: Json) -> None:
        require(job["requires"])
        spec = importlib.util.spec_from_file_location("hdfg_model", Path(job["folder"]) / "model.py")
        assert spec is not None and spec.loader is not None
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.model = module.load()
        self.manifest = manifest
        self.to_tensor = converter(job["to_tensor"], job)
        self.to_numpy = converter(job["to_numpy"], job)

    def take(self, inputs: list[Any]) -> None:
        ports = self.manifest["inputs"]
        self.inputs = [self.to_tensor(x, port["type"]) for x, port in zip(inputs, ports, strict=True)]

    def run(self) -> list[Any]:
        ports = self.manifest["outputs"]
        results = self.model(*self.inputs)
        results = [results] if len(ports) == 1 else results if ports else []
        return [self.array(result, port) for result, port in zip(results, ports, strict=True)]

    def state(self) -> list[Any]:
        ports = self.manifest["state"]
        tensors = self.model.flat_state() if ports else {}
        return [self.array(tensors[port["name"]], port) for port in ports]

    def array(self, tensor: Any, port: Json) -> Any:
        array = np.asarray(self.to_numpy(tensor, port["type"]))
        return array.astype(np.float32) if port["type"] == "bf16" else array


class OnnxModel:
    BFLOAT16 = 16  # Its number in onnx.TensorProto.

    def __init__(self, job: Json, manifest: Json) -> None:
        require({"onnxruntime": "onnxruntime"})
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)  # Errors come as exceptions too.
        try:
            self.session = onnxruntime.InferenceSession(str(Path(job["folder"]) / "model.onnx"))
        except Exception as error:
            if "is not a registered function/op" not in str(error):
                raise
            reason = str(error).rpartition("error: ")[2]
            raise Refusal(f"ONNX Runtime lacks an operator that the config names: {reason}") from None
        self.value_class = onnxruntime.OrtValue
        self.manifest = manifest
        self.feeds: Json = {}

    def take(self, inputs: list[Any]) -> None:
        for x, port in zip(inputs, self.manifest["inputs"], strict=True):
            self.feeds[port["name"]] = self.value(x, port)

    def run(self) -> list[Any]:
        outputs = [port["name"] for port in self.manifest["outputs"]]
        states = [port["name"] for port in self.manifest["state"]]
        values = list(self.session.run_with_ort_values(outputs + [f"{s}.next" for s in states], self.feeds))
        self.feeds.update(zip(states, values[len(outputs) :], strict=False))
        return [
            self.array(value, port) for value, port in zip(values, self.manifest["outputs"], strict=False)
        ]

    def state(self) -> list[Any]:
        return [self.array(self.feeds[port["name"]], port) for port in self.manifest["state"]]

    def value(self, x: Any, port: Json) -> Any:
        if port["type"] == "bf16":
            bits = np.asarray(x.view(np.uint32) >> 16, np.uint16)
            return self.value_class.ortvalue_from_numpy_with_onnx_type(bits, self.BFLOAT16)
        return self.value_class.ortvalue_from_numpy(
            np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x
        )

    @staticmethod
    def array(value: Any, port: Json) -> Any:
        if port["type"] == "bf16":
            bits = np.frombuffer(ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes()), np.uint16)
            return (bits.astype(np.uint32) << 16).view(np.float32).reshape(value.shape())
        array = value.numpy()
        is_complex = port["type"] in ("c64", "c128")
        return array.view(np.result_type(array, np.complex64))[..., 0] if is_complex else array


class Driver:
    """Holds one model at a time. A request's `do` names the method that takes it."""

    def start(self, _: Json) -> None:
        if sys.version_info < OLDEST_PYTHON:
            sys.exit(1)

    def load(self, job: Json) -> None:
        self.folder = Path(job["folder"])
        sys.path[:0] = job["paths"]
        manifest = json.loads((self.folder / "model.json").read_text(encoding="utf-8"))
        self.model: PythonModel | OnnxModel
        try:
            self.model = OnnxModel(job, manifest) if job["writer"] == "onnx" else PythonModel(job, manifest)
        except ModuleNotFoundError as error:
            raise Refusal(
                f"the config imports '{error.name}', which {sys.executable} lacks; "
                "install it, or put it beside the config"
            ) from None
        self.state_names = [port["name"] for port in manifest["state"]]

    def take(self, _: Json) -> None:
        with np.load(self.folder / "inputs.npz") as archive:
            self.model.take([np.array(archive[str(n)]) for n in range(len(archive.files))])

    def run(self, _: Json) -> None:
        self.give(self.model.run())

    def state(self, request: Json) -> None:
        arrays = dict(zip(self.state_names, self.model.state(), strict=True))
        self.give([arrays[name] for name in request["names"]])

    def time(self, request: Json) -> float:
        start = time.perf_counter()
        for _ in range(request["count"]):
            self.model.run()
        return time.perf_counter() - start

    def give(self, arrays: list[Any]) -> None:
        np.savez(self.folder / "results.npz", **{str(n): array for n, array in enumerate(arrays)})


def answer(driver: Driver, request: Json) -> Json:
    try:
        return {"status": "done", "seconds": getattr(driver, request["do"])(request) or 0.0}
    except Refusal as refusal:
        return {"status": "refused", "message": str(refusal)}
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        shown = traceback.format_list([frame for frame in frames if frame.filename != __file__])
        message = "".join(shown + traceback.format_exception_only(type(error), error)).rstrip()
        return {"status": "raised", "message": message}


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # Else TensorFlow greets with a screen of notices.
    faulthandler.enable()  # A crash inside a framework then says where it was.
    driver = Driver()
    with socket.socket(fileno=os.dup(0)) as channel, channel.makefile("rb") as requests:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for line in requests:
            reply = answer(driver, json.loads(line))
            sys.stdout.flush()
            channel.sendall(json.dumps(reply).encode() + b"\n")
    os._exit(0)  # Frameworks take long to tidy up, and nothing is left to save.


if __name__ == "__main__":
    main()
