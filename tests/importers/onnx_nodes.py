"""Many unrelated nodes as one model, so that one run compares them all with ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
from harness import assert_same, hdfg
from onnx_models import model, node, run, run_onnxruntime, saved


@dataclass
class Fixed:
    """An operand that is a constant of the model. A list of integers is one too."""

    value: np.ndarray


@dataclass
class Open:
    """An input whose sizes are symbols, unless they are 1. Equal sizes share their symbol."""

    value: np.ndarray


class Call:
    """A node. An operand is an array, `Open`, `Fixed`, a list or a `Call`. What is None is left out."""

    def __init__(self, op, *operands, results=1, **attributes):
        self.op, self.operands, self.results = op, operands, results
        self.attributes = {name: value for name, value in attributes.items() if value is not None}


def describe(operand):
    if isinstance(operand, Call):
        attributes = [f"{name}={value}" for name, value in operand.attributes.items() if len(str(value)) < 30]
        return f"{operand.op}({', '.join([*map(describe, operand.operands), *attributes])})"
    if isinstance(operand, Fixed | Open):
        return f"{type(operand).__name__}({describe(operand.value)})"
    return f"{operand.dtype}{list(operand.shape)}" if isinstance(operand, np.ndarray) else str(operand)


class Nodes:
    def __init__(self, calls):
        self.nodes, self.inputs, self.constants, self.shapes, self.described = [], {}, {}, {}, {}
        for call in calls:
            for name in self.add(call):
                self.described[name] = describe(call)

    def add(self, call):
        operands = [self.name_of(operand) for operand in call.operands]
        outputs = [f"y{len(self.nodes)}_{n}" for n in range(call.results)]
        domain, _, op = call.op.rpartition(".")
        self.nodes.append(node(op, operands, outputs, domain=domain, **call.attributes))
        return outputs

    def name_of(self, operand):
        if operand is None:
            return ""
        if isinstance(operand, Call):
            return self.add(operand)[0]
        name = f"x{len(self.inputs) + len(self.constants)}"
        if isinstance(operand, list):
            self.constants[name] = np.array(operand, np.int64)
        elif isinstance(operand, Fixed):
            self.constants[name] = np.asarray(operand.value)
        elif isinstance(operand, Open):
            self.inputs[name] = np.asarray(operand.value)
            self.shapes[name] = [1 if size == 1 else f"N{size}" for size in operand.value.shape]
        else:
            self.inputs[name] = np.asarray(operand)
        return name

    def save(self, **options):
        outputs = list(self.described)
        return saved(
            model(self.nodes, self.inputs, self.constants, outputs=outputs, shapes=self.shapes, **options)
        )


def compare_calls(calls, *, target="ref", wanted=None, tolerance=1e-5, **model_options):
    """The results must be those of ONNX Runtime, or those in the list `wanted`."""
    nodes = Nodes(calls)
    path = nodes.save(**model_options)
    wanted = run_onnxruntime(path, nodes.inputs).values() if wanted is None else wanted
    if nodes.shapes:
        # A stored graph keeps its sizes open, which the inputs would otherwise fix.
        hdfg("flatten", path, "--depth", 0, "-o", "model.hdfg")
        path = "model.hdfg"
    got = run(path, nodes.inputs, target=target)
    wrong = []
    for (name, description), value in zip(nodes.described.items(), wanted, strict=True):
        try:
            assert_same(got[name], value, tolerance)
        except AssertionError as error:
            wrong.append(f"{description}: {' '.join(str(error).split())}")
    assert not wrong, "\n".join(wrong)


class Draw:
    """Seeded random operands."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def shape(self, least_rank=1, least_size=1):
        return [self.between(least_size, 4) for _ in range(self.between(least_rank, 4))]

    def tensor(self, shape, *types):
        """Halves from -4 to 4, so that there are ties and zeros."""
        dtype = np.dtype(self.one_of(*types or (np.float32, np.float64, np.int32, np.int64)))
        values = self.rng.integers(0 if dtype.kind in "ub" else -8, 9, shape)
        return np.asarray(
            values / 2 if dtype.kind == "f" else values % 2 if dtype.kind == "b" else values, dtype
        )

    def positions(self, size, shape, negative=True):
        dtype = self.one_of(np.int32, np.int64)
        return np.asarray(self.rng.integers(-size * negative, size, shape), dtype)

    def axes(self, rank, negative=True, least=1):
        chosen = self.rng.permutation(rank)[: self.between(least, rank)]
        return [int(axis) - rank * self.between(0, negative) for axis in chosen]

    def axis(self, rank, negative=True):
        return self.axes(rank, negative)[0]

    def maybe_open(self, value):
        return self.one_of(value, Open(value))


def drawn(family, opset, count):
    """The calls of `count` passes through a generator."""
    draw = Draw(opset)
    return [call for _ in range(count) for call in family(draw, opset)]
