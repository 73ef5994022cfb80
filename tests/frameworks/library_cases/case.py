"""A call with its arguments and results, and the design that makes many such calls at once."""

from dataclasses import dataclass, field

import numpy as np
import torch

STEPS = 3


class Stream(np.ndarray):
    """An input with one slice for each step."""


class State(np.ndarray):
    """The initial value of a state argument."""


@dataclass
class Case:
    """`call` has a `{}` for each argument, and `{T}` and `{C}` for the real and the complex type.

    The results are the call's outputs, then the final values of its state arguments.
    """

    call: str
    arguments: tuple
    results: tuple
    weights: dict = field(default_factory=dict)
    open_axes: slice = field(default_factory=lambda: slice(None))  # Of the first argument: may be symbols.

    @property
    def component(self):
        return self.call.partition("(")[0]


def case(call, reference, *arguments, **options):
    results = reference(*(np.array(argument) for argument in arguments))
    return Case(call, arguments, results if isinstance(results, tuple) else (results,), **options)


def torch_case(call, reference, *arguments, **options):
    def on_arrays(*arrays):
        results = reference(*map(torch.from_numpy, arrays))
        return tuple(y.detach().numpy() for y in (results if isinstance(results, tuple) else [results]))

    return case(call, on_arrays, *arguments, **options)


def normal(rng, *shape):
    """Values in f64 that f32 holds exactly, so that both types have the same reference."""
    return np.asarray(rng.standard_normal(shape, np.float32), float)


def type_name(array):
    return "bool" if array.dtype == bool else f"{array.dtype.kind}{8 * array.dtype.itemsize}"


class Design:
    """The text of a top that makes every call, with its `inputs`, `params` and `expected` results.

    With `symbolic`, each first argument has symbols for sizes. With `mapped`, it has one more axis, and
    the call is made under an index.
    """

    def __init__(self, cases, real=np.float32, symbolic=False, mapped=False):
        self.types = {"f": np.dtype(real), "c": np.result_type(real, 1j)}
        self.symbolic, self.mapped = symbolic, mapped
        self.streams = any(isinstance(argument, Stream) for case in cases for argument in case.arguments)
        self.inputs, self.params, self.expected, self.calls = {}, {}, {}, {}
        self.args, self.body = [], []
        for number, case in enumerate(cases):
            self.add(number, case)

    def narrowed(self, array):
        array = np.asarray(array)
        return array.astype(self.types.get(array.dtype.kind, array.dtype))

    def declare(self, name, kind, value, sizes):
        shape = f"[{', '.join(map(str, sizes))}]" if sizes else ""
        self.args.append(f"{name}: {kind} {type_name(value)}{shape}")

    def add_argument(self, name, argument, open_axes):
        value = self.narrowed(argument)
        sizes = list(value.shape[isinstance(argument, Stream) :])
        if isinstance(argument, State):
            self.params[name] = value
            self.declare(name, "state", value, sizes)
            return
        for axis in range(len(sizes))[open_axes]:
            sizes[axis] = f"{name.upper()}_{sizes[axis]}"
        self.inputs[name] = value
        self.declare(name, "input", value, sizes)

    def add(self, number, case):
        arguments, results = list(case.arguments), list(case.results)
        names = [f"x{number}_{n}" for n in range(len(arguments))]
        states = [
            name for name, argument in zip(names, arguments, strict=True) if isinstance(argument, State)
        ]
        outputs = [f"y{number}_{n}" for n in range(len(results) - len(states))]
        index = "[m]" if self.mapped and arguments and not states and not self.streams else ""
        if index:
            arguments[0], *results = (np.stack([value, value]) for value in (arguments[0], *results))
        for name, argument in zip(names, arguments, strict=True):
            is_open = self.symbolic and name == names[0] and not self.streams
            self.add_argument(name, argument, case.open_axes if is_open else slice(0))
        self.params |= {f"call{number}.{name}": self.narrowed(value) for name, value in case.weights.items()}

        types = {"T": type_name(self.narrowed(0.0)), "C": type_name(self.narrowed(0j))}
        call = case.call.format(*(name + index for name in names[:1]), *names[1:], **types)
        for name, result in zip(outputs + states, results, strict=True):
            self.expected[name], self.calls[name] = self.narrowed(result), call
        for name in outputs:
            self.declare(name, "output", self.expected[name], self.expected[name].shape[self.streams :])
        targets = ", ".join(name + index for name in outputs)
        self.body.append(f"call{number}: {targets} = {call}" if outputs else f"call{number}: {call}")

    def text(self):
        lines = ["import: [array, control, dsp, linalg, ml, nn]", "components:", "  main:"]
        for key, items in (("args", self.args), ("body", self.body)):
            lines += [f"    {key}:", *(f"      - {item}" for item in items)]
        return "\n".join(lines) + "\n"
