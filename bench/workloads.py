"""What peers.py times: a design for hdfg, and the same work as each peer's users would write it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from generated import Tensors
from model_files import classifier, model_file

KERNELS = Path(__file__).resolve().with_name("kernels.yaml")


@dataclass
class Workload:
    inputs: Tensors
    kernel: str = ""  # A component of kernels.yaml. Otherwise hdfg reads the ONNX model.
    params: Tensors = field(default_factory=dict)
    dims: dict[str, int] = field(default_factory=dict)
    model: Path | None = None  # Otherwise it is exported from PyTorch.
    # Each takes its framework, and gives a function of the inputs and then the params.
    pytorch: Callable[[Any], Any] | None = None
    jax: Callable[[Any], Any] | None = None


def noise(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def in_both(function: Any) -> dict[str, Any]:
    return {"pytorch": lambda _: function, "jax": lambda _: function}


def matmul(_cache: Path) -> Workload:
    return Workload(
        {"a": noise(512, 512)}, "matmul", {"b": noise(512, 512, seed=1)}, **in_both(lambda a, b: a @ b)
    )


def matmul_int8(cache: Path) -> Workload:
    import onnx

    a, b = np.random.default_rng(0).integers(256, size=(2, 512, 512), dtype=np.uint8)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]>'
        "product (uint8[512, 512] a) => (int32[512, 512] y) { y = MatMulInteger(a, b) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(b, "b"))
    onnx.save(model, cache / "matmul_int8.onnx")
    return Workload({"a": a}, "matmul_int8", {"b": b}, model=cache / "matmul_int8.onnx")


def conv(_cache: Path) -> Workload:
    return Workload(
        {"x": noise(1, 64, 56, 56)},
        "conv",
        {"weight": noise(64, 64, 3, 3)},
        pytorch=lambda torch: lambda x, weight: torch.conv2d(x, weight, padding=1).relu(),
        jax=lambda jax: lambda x, weight: jax.nn.relu(jax.lax.conv(x, weight, (1, 1), "SAME")),
    )


def softmax(_cache: Path) -> Workload:
    return Workload(
        {"x": noise(32, 128, 128)},
        "softmax",
        pytorch=lambda _: lambda x: x.softmax(-1),
        jax=lambda jax: jax.nn.softmax,
    )


def norm_gelu(_cache: Path) -> Workload:
    return Workload(
        {"x": noise(128, 768)},
        "norm_gelu",
        {"gain": noise(768)},
        pytorch=lambda torch: lambda x, gain: torch.nn.functional.gelu(torch.layer_norm(x, [768], gain)),
        jax=lambda jax: lambda x, gain: jax.nn.gelu(jax.nn.standardize(x) * gain, approximate=False),
    )


def jacobi(_cache: Path) -> Workload:
    def sweep(u: Any) -> Any:
        return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    return Workload({"u": noise(1024, 1024)}, "jacobi", **in_both(lambda u: sweep(sweep(u))))


def nearest(_cache: Path) -> Workload:
    def expanded(x: Any, centre: Any) -> Any:
        """Half the operations of the plain form, which hdfg is given."""
        return ((centre * centre).sum(1) - 2 * (x @ centre.T)).argmin(1)

    centre = 3 * noise(16, 64)
    points = centre[np.arange(4096) * 7 % 16] + noise(4096, 64)
    return Workload({"x": points, "centre": centre}, "nearest", **in_both(expanded))


def fir(_cache: Path) -> Workload:
    return Workload(
        {"x": noise(65536)},
        "fir",
        {"taps": noise(64)},
        pytorch=lambda torch: lambda x, taps: torch.conv1d(x[None, None], taps[None, None])[0, 0],
        jax=lambda _: lambda x, taps: sum(taps[k] * x[k : k + 65473] for k in range(64)),
    )


def vision(name: str, _cache: Path) -> Workload:
    return Workload({"image": noise(1, 3, 224, 224)}, pytorch=lambda _: classifier(name))


def encoder(_cache: Path) -> Workload:
    def layers(torch: Any) -> Any:
        torch.manual_seed(0)
        layer = partial(torch.nn.TransformerEncoderLayer, 384, 12, 1536, activation="gelu", batch_first=True)
        return torch.nn.Sequential(*(layer() for _ in range(6))).eval()

    return Workload({"x": noise(1, 128, 384)}, pytorch=layers)


def minilm(length: int, is_fixed: bool, cache: Path) -> Workload:
    inputs = {
        "input_ids": np.random.default_rng(0).integers(1000, 30000, (1, length)),
        "attention_mask": np.ones((1, length), np.int64),
        "token_type_ids": np.zeros((1, length), np.int64),
    }
    dims = {"batch_size": 1, "sequence_length": length} if is_fixed else {}
    return Workload(inputs, dims=dims, model=model_file("minilm", cache))


WORKLOADS: dict[str, Callable[[Path], Workload]] = {
    **{make.__name__: make for make in (matmul, matmul_int8, conv, softmax, norm_gelu, jacobi, nearest, fir)},
    **{name: partial(vision, name) for name in ("resnet18", "mobilenet_v2")},
    "encoder": encoder,
    **{
        f"minilm_{length}_{'fixed' if is_fixed else 'open'}": partial(minilm, length, is_fixed)
        for length in (16, 128)
        for is_fixed in (True, False)
    },
}


def own_model(model: Path, dims: dict[str, int], values: dict[str, int]) -> Workload:
    """Any ONNX model, on made-up inputs. An open size that `dims` does not fix is 1, and stays open."""
    import onnx

    graph = onnx.load(model).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = {}
    for port in (port for port in graph.input if port.name not in weights):
        shape = [axis.dim_value or dims.get(axis.dim_param, 1) for axis in port.type.tensor_type.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        made = (
            0.1 * noise(*shape) if dtype.kind == "f" else np.random.default_rng(0).integers(100, size=shape)
        )
        inputs[port.name] = np.full(shape, values.get(port.name, made), dtype)
    return Workload(inputs, dims=dims, model=model)
