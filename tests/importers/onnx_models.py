"""Builds small ONNX models, runs them with hdfg, and compares with ONNX Runtime.

check([node("Add", ["x", "w"], ["y"])], {"x": floats(2, 3)}, {"w": floats(3)}, shapes={"x": ["N", 3]})
"""

import zlib

import numpy as np
import onnx
import onnxruntime
from harness import assert_same, refused, results
from onnx import helper, numpy_helper

node = helper.make_node
onnxruntime.set_default_logger_severity(3)


def floats(*shape, dtype=np.float32):
    """Normal values, which depend only on the shape."""
    return np.random.default_rng(zlib.crc32(repr(shape).encode())).standard_normal(shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int64)


def arrays(group):
    """Python's own numbers and lists become float32."""
    return {
        name: np.asarray(value, None if isinstance(value, np.ndarray | np.generic) else np.float32)
        for name, value in (group or {}).items()
    }


def graph(nodes, inputs, constants=None, *, outputs=None, shapes=None):
    """`inputs` and `constants` map names to values, and `shapes` overrides an input's declared shape.

    The outputs are by default those of the last node, and have no declared type.
    """
    declared = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(value.dtype), (shapes or {}).get(name, value.shape)
        )
        for name, value in arrays(inputs).items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in outputs or nodes[-1].output if name]
    initializers = [numpy_helper.from_array(value, name) for name, value in arrays(constants).items()]
    return helper.make_graph(nodes, "test", declared, outputs, initializers)


def model(nodes, inputs, constants=None, *, opset=21, domains=None, functions=(), **graph_options):
    """`domains` gives the versions of other domains than the standard one and those of `functions`."""
    versions = {function.domain: 1 for function in functions} | {"": opset} | (domains or {})
    return helper.make_model(
        graph(nodes, inputs, constants, **graph_options),
        opset_imports=[helper.make_opsetid(*entry) for entry in versions.items()],
        functions=functions,
        ir_version=10,
    )


def saved(proto, path="model.onnx", **options):
    onnx.save(proto, str(path), **options)
    return path


def input_words(inputs):
    words = []
    for number, (name, value) in enumerate(arrays(inputs).items()):
        np.save(f"input{number}.npy", value)
        words += ["--input", f"{name}=input{number}.npy"]
    return words


def run(path, inputs, *words, target="ref"):
    """hdfg's outputs, by name."""
    return results(path, "--target", target, *input_words(inputs), *words)


def run_onnxruntime(path, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(path), options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, arrays(inputs)), strict=True))


def assert_outputs(got, wanted, tolerance=1e-5):
    assert got.keys() == wanted.keys()
    for name, value in arrays(wanted).items():
        assert_same(got[name], value, tolerance)


def compare(path, inputs, *words, target="ref", tolerance=1e-5):
    """hdfg must agree with ONNX Runtime on a saved model. Gives the outputs."""
    got = run(path, inputs, *words, target=target)
    assert_outputs(got, run_onnxruntime(path, inputs), tolerance)
    return got


def check(nodes, inputs, constants=None, *, target="ref", tolerance=1e-5, **model_options):
    """`compare` for the model of these nodes."""
    path = saved(model(nodes, inputs, constants, **model_options))
    return compare(path, inputs, target=target, tolerance=tolerance)


def refusal(nodes, inputs, constants=None, **model_options):
    """What `hdfg-run` says of a model that it must refuse."""
    return refused("run", saved(model(nodes, inputs, constants, **model_options)), *input_words(inputs))
