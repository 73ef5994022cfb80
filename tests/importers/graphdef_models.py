"""Builds small TensorFlow graphs, runs them with hdfg, and compares with TensorFlow.

check(lambda x: tf.nn.relu(x), floats(2, 3))
"""

import tensorflow as tf
from harness import refused, write
from onnx_models import assert_outputs, input_words, run
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1


def saved(graph_def, path="graph.pb"):
    return write(path, str(graph_def) if path.endswith(".pbtxt") else graph_def.SerializeToString())


def open_shape(value, free_axes):
    return [None if axis < free_axes else size for axis, size in enumerate(value.shape)]


def built(function, *values, free_axes=1):
    """A graph with inputs x0, x1… and outputs y0, y1…, its inputs' values, and TensorFlow's results.

    The first `free_axes` sizes of the first input are unknown. Default attributes are stripped.
    """
    inputs = {f"x{n}": value for n, value in enumerate(values)}
    with tf.Graph().as_default() as graph:
        holders = [
            v1.placeholder(x.dtype, open_shape(x, free_axes if name == "x0" else 0), name)
            for name, x in inputs.items()
        ]
        outputs = {
            f"y{n}": tf.identity(y, f"y{n}") for n, y in enumerate(tf.nest.flatten(function(*holders)))
        }
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(graph=graph, config=config) as session:
        graph_def = v1.train.export_meta_graph(strip_default_attrs=True).graph_def
        return graph_def, inputs, session.run(outputs, dict(zip(holders, values, strict=True)))


def check(function, *values, free_axes=1, target="ref", tolerance=1e-5):
    """hdfg must agree with TensorFlow on `function` of these values, all of which it must use."""
    graph_def, inputs, wanted = built(function, *values, free_axes=free_axes)
    assert_outputs(
        run(saved(graph_def), inputs, "--outputs", ",".join(wanted), target=target), wanted, tolerance
    )


def refusal(function, *values):
    """What `hdfg-run` says of a graph that it must refuse."""
    graph_def, inputs, _ = built(function, *values)
    return refused("run", saved(graph_def), *input_words(inputs))


def traced(function, inputs, free_axes=None):
    """Each input's first size is unknown, or as many as `free_axes` gives for its name."""
    specs = [
        tf.TensorSpec(open_shape(x, (free_axes or {}).get(name, 1)), x.dtype) for name, x in inputs.items()
    ]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def frozen(function, inputs, free_axes=None, lower_control_flow=False):
    """The file of a function, frozen as the manual says, and its results."""
    concrete = convert_variables_to_constants_v2(
        traced(function, inputs, free_axes), lower_control_flow=lower_control_flow
    )
    results = zip(concrete.outputs, concrete(*map(tf.constant, inputs.values())), strict=True)
    return saved(concrete.graph.as_graph_def()), {output.op.name: value.numpy() for output, value in results}
