"""Prepares a workload for hdfg or for one of its peers. Each gives a call that does the work once."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from generated import Kernel, translate
from workloads import KERNELS, Workload

Call = Callable[[], Any]


@dataclass
class Setting:
    commands: Path
    scratch: Path
    threads: int


def onnx_file(work: Workload, setting: Setting) -> Path:
    return work.model or setting.scratch / "exported.onnx"


def design_words(work: Workload, setting: Setting) -> list[str | Path]:
    """The design and its options, for any command of hdfg."""
    if not work.kernel:
        return [onnx_file(work, setting), *(f"--dim={name}={size}" for name, size in work.dims.items())]
    np.savez(setting.scratch / "params.npz", **work.params)
    return [KERNELS, "--top", work.kernel, "--params", setting.scratch / "params.npz"]


def on_pytorch(work: Workload, setting: Setting) -> Call:
    """Also exports the model that the others read."""
    import torch

    assert work.pytorch is not None
    torch.set_num_threads(setting.threads)
    function = work.pytorch(torch)
    inputs = tuple(map(torch.from_numpy, work.inputs.values()))
    params = tuple(map(torch.from_numpy, work.params.values()))

    class WithParams(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *tensors: Any) -> Any:
            return function(*tensors, *params)

    module = function if isinstance(function, torch.nn.Module) else WithParams()
    torch.onnx.export(
        module,
        inputs,
        onnx_file(work, setting),
        input_names=list(work.inputs),
        opset_version=17,
        dynamo=False,
    )
    torch.set_grad_enabled(False)
    return lambda: function(*inputs, *params)


def on_jax(work: Workload, _setting: Setting) -> Call:
    import jax

    assert work.jax is not None
    function = work.jax(jax)
    compiled = jax.jit(lambda *tensors: function(*tensors, *work.params.values()))
    inputs = [jax.device_put(tensor) for tensor in work.inputs.values()]
    return lambda: compiled(*inputs).block_until_ready()


def on_onnxruntime(work: Workload, setting: Setting) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setting.threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(onnx_file(work, setting), options)
    return lambda: session.run(None, work.inputs)


def on_hdfg(work: Workload, setting: Setting) -> Call:
    # Another process may have loaded an earlier build.
    (setting.scratch / "model.so").unlink(missing_ok=True)
    manifest = translate(setting.commands, design_words(work, setting), setting.scratch)
    return Kernel(setting.scratch, manifest).bind(work.inputs)


# In the order in which they must be prepared.
CONTENDERS: dict[str, Callable[[Workload, Setting], Call]] = {
    "PyTorch": on_pytorch,
    "JAX": on_jax,
    "ONNX Runtime": on_onnxruntime,
    "hdfg": on_hdfg,
}


def contenders_for(work: Workload) -> list[str]:
    absent = {"PyTorch": work.pytorch is None, "JAX": work.jax is None}
    return [name for name in CONTENDERS if not absent.get(name)]
