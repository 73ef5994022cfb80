"""Random equations that stress subscripts, ranges and targets. None reads or writes outside an axis."""

import random

import numpy as np

INPUTS = {
    "a": ("f32", ["N", "M"]),
    "b": ("f32", ["M", "6"]),
    "t": ("f32", ["N", "4", "M"]),
    "v": ("f32", ["N"]),
    "w": ("f32", ["3"]),
    "long": ("f32", ["N * M"]),
    "odd": ("f32", ["M", "N"]),
    "p": ("i32", ["N"]),
    "q": ("i32", ["6"]),
}
FLOATS = [name for name, (kind, _) in INPUTS.items() if kind == "f32"]
SIZES = ["N", "M", "N", "M", "1", "2", "3", "4", "6"]


def make_inputs(seed, dims):
    """Small whole numbers, so that sums are exact in any order. `odd` also has NaN and infinities."""
    rng = np.random.default_rng(seed)
    inputs = {}
    for name, (kind, shape) in INPUTS.items():
        sizes = [dims["N"] * dims["M"] if "*" in size else int(dims.get(size, size)) for size in shape]
        inputs[name] = rng.integers(-2, 5, sizes).astype({"f32": np.float32, "i32": np.int32}[kind])
    special = rng.choice([np.nan, np.inf, -np.inf], inputs["odd"].shape).astype(np.float32)
    inputs["odd"] = np.where(rng.random(special.shape) < 0.2, special, inputs["odd"])
    return inputs


class Writer:
    """`indices` maps each visible index to the size that it is known to stay below, or None."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.made = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self):
        self.made += 1
        return f"k{self.made}"

    def integer(self, indices):
        if not indices:
            return self.pick("0", "1", "N - 1", "i64(q[1])")
        i, j = self.pick(*indices), self.pick(*indices)
        step = self.pick(1, 2, 3)
        return self.pick(
            i,
            f"{i} + {self.pick(-2, -1, 1, 2)}",
            f"{i} + {j}",
            f"{i} + {j} - 1",
            f"{i} - {j}",
            f"{step} * {i} + {j}",
            f"{i} * M + {j}",
            f"{self.pick('N', 'M', '3')} - 1 - {i}",
            f"{step} * {i}",
            f"{i} // {self.pick(2, 3, 'M')}",
            f"{i} % {self.pick(2, 3, 'M')}",
            f"i64(q[{i} % 6])",
            self.pick("0", "1", "N - 1"),
        )

    def subscript(self, size, indices, guards):
        fitting = [index for index, end in indices.items() if end == size]
        if fitting and self.random.random() < 0.65:
            index = self.pick(*fitting)
            return self.pick(index, index, index, f"{size} - 1 - {index}")
        text = self.integer(indices)
        if size.isdigit() and self.random.random() < 0.3:
            return self.pick(f"({text}) % {size}", f"clip({text}, 0, {size} - 1)")
        guards.append(f"0 <= {text} and {text} < {size}")
        return text

    def read(self, indices, guards=None):
        """With `guards`, the caller tests the subscripts."""
        name, own = self.pick(*FLOATS), []
        subscripts = ", ".join(self.subscript(size, indices, own) for size in INPUTS[name][1])
        if guards is not None:
            guards += own
        if guards is not None or not own:
            return f"{name}[{subscripts}]"
        other = self.pick("0", "0", "-1", self.read(indices) if self.random.random() < 0.5 else "7")
        return f"({name}[{subscripts}] if {' and '.join(own)} else {other})"

    def range(self, index, indices):
        size = self.pick(*SIZES)
        if not indices or self.random.random() < 0.6:
            return self.pick(
                (f"{index} < {size}", size), (f"{index} < {size}", size), (f"1 <= {index} < {size}", size)
            )
        i = self.pick(*indices)
        return self.pick(
            (f"{index} < {i}", indices[i]),
            (f"{index} <= {i}", indices[i]),
            (f"{i} - 1 <= {index} <= {i} + 1", None),
            (f"max({i} - 2, 0) <= {index} < min({i} + 2, {size})", size),
            (f"{i} % 3 < {index} < {size}", size),
        )

    def reduction(self, outer, depth):
        kind = self.pick("sum", "sum", "sum", "sum", "max", "min", "mean", "argmax", "argmin", "any")
        indices, ranges, guards = dict(outer), [], []
        for _ in range(1 if kind.startswith("arg") else self.pick(1, 1, 2)):
            index = self.fresh()
            text, end = self.range(index, indices)
            if self.random.random() < 0.1:
                text, end = f"q[({self.integer(indices)}) % 6] <= {index} < q[0] + {self.pick(1, 2)}", None
            indices[index] = end
            ranges.append(text)
        filters = guards if self.random.random() < 0.4 else None
        factors = [self.read(indices, filters) for _ in range(self.pick(1, 2, 2, 3))]
        if depth and self.random.random() < 0.15:
            factors[-1] = self.reduction(indices, depth - 1)
        if self.random.random() < 0.2:
            guards.append(f"{self.read(indices)} > 0")
        body = self.pick(" * ", " * ", " * ", " - ").join(factors) + (" > 1" if kind == "any" else "")
        return f"f32({kind}[{', '.join(ranges)}{' if ' + ' and '.join(guards) if guards else ''}]({body}))"

    def value(self, indices):
        roll = self.random.random()
        if roll < 0.55:
            return self.reduction(indices, 1)
        if roll < 0.7 and indices:
            operator = self.pick("<", "<=", ">", ">=", "==", "!=")
            test = f"{self.pick(*indices)} {operator} {self.pick(0, 1, 2, 'M')}"
            return f"{self.read(indices)} if {test} else {self.read(indices)}"
        if roll < 0.8:
            return f"[{self.read(indices)}, {self.read(indices)}, 3][({self.integer(indices)}) % 3]"
        return self.read(indices)

    def definition(self, name, shape, loop):
        indices = {self.fresh(): size for size in shape}
        target = f"{name}[{', '.join(indices)}]" if shape else name
        ranges = ", ".join(f"{index} < {size}" for index, size in indices.items())
        return f"{target} = {self.value(loop | indices)}" + (f" for {ranges}" if shape else "")

    def update(self, name, shape, loop):
        indices, ranges, target = dict(loop), [], []
        for _ in range(self.pick(1, 2, 2, 3)):
            index = self.fresh()
            text, indices[index] = self.range(index, indices)
            ranges.append(text)
        for size in shape:
            guards = []
            text = self.subscript(size, indices, guards)
            target.append(f"({text}) % {size}" if guards else text)
        place = f"{name}[{', '.join(target)}]" if shape else name
        is_named = all(
            f"{index} " in place.replace(",", " ").replace("]", " ") for index in indices.keys() - loop
        )
        operator = self.pick("+=", "-=", "max=", "min=", *["="] * 4 * is_named)
        return f"{place} {operator} {self.value(indices)} for {', '.join(ranges)}"

    def statements(self, name, shape):
        lines = [f'"{self.definition(name, shape, {})}"']
        if self.random.random() < 0.5:
            lines.append(f'"{self.update(name, shape, {})}"')
        if self.random.random() < 0.25:
            index, size = self.fresh(), self.pick(*SIZES)
            head = self.pick(f"{index} < {size}", f"{size} > {index} >= 0", f"{index} < q[2]")
            loop = {index: None if "q" in head else size}
            lines.append(f'{{for: "{head}", do: ["{self.update(name, shape, loop)}"]}}')
        return lines


def make_design(seed, count):
    """The declarations and the body of a top with `count` outputs."""
    writer = Writer(seed)
    args = [f"{name}: input {kind}[{', '.join(shape)}]" for name, (kind, shape) in INPUTS.items()]
    body = []
    for number in range(count):
        shape = [writer.pick(*SIZES) for _ in range(writer.pick(0, 1, 1, 2, 2, 3))]
        args.append(f"y{number}: output f32" + (f"[{', '.join(shape)}]" if shape else ""))
        body += writer.statements(f"y{number}", shape)
    return args, body
