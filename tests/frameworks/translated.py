"""Loads translated code as its user does, with no help from hdfg-run."""

import importlib.util
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import hdfg

TARGETS = ["numpy", "onnx", "pytorch", "jax", "tensorflow", "tvm"]


def translate(design, target, *words):
    """Gives a new folder that holds `model.*`."""
    folder = Path(tempfile.mkdtemp(prefix="out_", dir=Path.cwd()))
    hdfg("translate", design, "--target", target, "--name", "model", "-o", folder, *words)
    return folder


def import_model(folder):
    spec = importlib.util.spec_from_file_location(f"model_{folder.name}", folder / "model.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def as_array(tensor):
    """A copy of any framework's tensor."""
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().resolve_conj()
    return np.array(tensor.numpy() if hasattr(tensor, "numpy") else tensor)


class Model:
    """Called with NumPy arrays in order, it gives the outputs by name. `state()` gives the state."""

    def __init__(self, folder):
        self.folder = folder
        self.manifest = json.loads((folder / "model.json").read_text(encoding="utf-8"))

    def names(self, kind):
        return [port["name"] for port in self.manifest[kind]]


class PythonModel(Model):
    def __init__(self, folder):
        super().__init__(folder)
        self.module = import_model(folder)
        self.loaded = self.module.load()

    def __call__(self, *inputs):
        if torch := getattr(self.module, "torch", None):
            inputs = [torch.from_numpy(np.array(value)) for value in inputs]
        names, results = self.names("outputs"), self.loaded(*inputs)
        results = [results] if len(names) == 1 else results if names else []
        return dict(zip(names, map(as_array, results), strict=True))

    def state(self):
        return {name: as_array(self.loaded.flat_state()[name]) for name in self.names("state")}


class OnnxModel(Model):
    def __init__(self, folder):
        import onnx
        import onnxruntime

        super().__init__(folder)
        onnxruntime.set_default_logger_severity(3)
        onnx.checker.check_model(str(folder / "model.onnx"), full_check=True)
        self.session = onnxruntime.InferenceSession(str(folder / "model.onnx"))
        self.feeds = {}

    def __call__(self, *inputs):
        for name, value in zip(self.names("inputs"), map(np.asarray, inputs), strict=True):
            self.feeds[name] = np.stack([value.real, value.imag], -1) if value.dtype.kind == "c" else value
        names = self.names("outputs") + [f"{name}.next" for name in self.names("state")]
        results = dict(zip(names, self.session.run(names, self.feeds), strict=True))
        self.feeds = {name: results[f"{name}.next"] for name in self.names("state")}
        return self.unpacked(results, "outputs")

    def state(self):
        return self.unpacked(self.feeds, "state")

    def unpacked(self, values, kind):
        def array(value, is_complex):
            return value.view(np.result_type(value, np.complex64))[..., 0] if is_complex else value

        return {
            port["name"]: array(values[port["name"]], port["type"][0] == "c") for port in self.manifest[kind]
        }


def load(design, target, *words):
    """Translates the design with these further options, and gives its Model."""
    folder = translate(design, target, *words)
    return OnnxModel(folder) if (folder / "model.onnx").exists() else PythonModel(folder)
