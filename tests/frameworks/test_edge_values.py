"""Every operation and primitive on every type, at the values and sizes where frameworks go wrong.

The reference interpreter gives the right results. HDFG_EDGE_TARGETS names the targets, with spaces between.
"""

import itertools
import os

import numpy as np
import pytest
from harness import design, results
from translated import load

TARGETS = os.environ.get("HDFG_EDGE_TARGETS", "numpy onnx").split()

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
COMPLEX = ["c64", "c128"]
TYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX]
# Relative to each element. A rounding to 16 bits may fall either way where an f32 differs in its last place.
PRECISION = {"f16": 2**-10, "bf16": 2**-7, "f32": 1e-5, "c64": 1e-5, "f64": 1e-12, "c128": 1e-12}


def has_ports_of(target, name):
    return target != "tvm" or name not in COMPLEX


each_target_and_type = pytest.mark.parametrize(
    ("target", "name"), [pair for pair in itertools.product(TARGETS, TYPES) if has_ports_of(*pair)]
)


def calls(names, arguments="x"):
    return [f"{name}({arguments})" for name in names.split()]


def operators(symbols):
    return [f"x {symbol} y" for symbol in symbols.split()]


# The types that take them, the type of the result, and expressions of two vectors.
OPERATIONS = [
    (TYPES, "bool", [*operators("== !="), "bool(x)", *calls("isnan isinf")]),
    (TYPES, "T", ["x if x != y else y"]),
    (["bool"], "T", [*operators("and or"), "not x"]),
    (["bool", *INTEGERS], "T", operators("& | ^")),
    (INTEGERS, "T", [*operators("<< >> **"), "~x", *calls("popcount clz"), "x // 3", "x % 8", "x ** 3"]),
    (INTEGERS + FLOATS, "bool", operators("< <= > >=")),
    (
        INTEGERS + FLOATS,
        "T",
        [*operators("// %"), *calls("min max", "x, y"), "max(x, 0)", *calls("abs sign")],
    ),
    (TYPES[1:], "T", [*operators("+ - *"), "-x", "x ** 2"]),
    (FLOATS + COMPLEX, "T", ["x / y", *calls("sqrt rsqrt exp log sin cos tan sinh cosh tanh")]),
    (FLOATS, "T", ["x ** y", "atan2(x, y)", *calls("floor ceil round expm1 log2 log1p asin acos atan erf")]),
    (COMPLEX, "T", ["x ** y", *calls("abs real imag conj")]),
    *[(TYPES, name, [f"{name}(x)"]) for name in TYPES[1:]],
]

# The types that take them, the result's type and shape, and statements that write `r`. They read the
# matrices `x` and `y`, both [M, N]; `z`, which is [M, N, 3]; and `at`, which holds M subscripts below 3.
PRIMITIVES = [
    (TYPES, "T[N, M]", "r[j, i] = x[i, j]"),
    (TYPES, "T[M, N]", "r[i, j] = x[M - 1 - i, j]"),
    (TYPES, "T[M * N]", "r[N * i + j] = x[i, j] for i < M, j < N"),
    (TYPES, "T[M, 2, N]", "r[i, k, j] = x[i, j]"),
    (TYPES, "T[M, N // 2]", "r[i, j] = x[i, 2 * j + 1] for i < M, j < N // 2"),
    (TYPES, "T[M, N + 2]", "r[i, j + 1] = x[i, j] for i < M, j < N"),
    (TYPES, "T[2 * M, 2 * N]", "r[2 * i, 2 * j + 1] = x[i, j] for i < M, j < N"),
    (TYPES, "T[2 * M, N]", "r[:M] = x; r[M:] = y"),
    (TYPES, "T[2, M, N]", "r[k, i, j] = [x[i, j], y[i, j]][k] for k < 2, i < M, j < N"),
    (TYPES, "T[M, N]", "r[i, j] = x[at[i] % M, j] for i < M, j < N"),
    (TYPES, "T[M, N]", "r[i, j] = x[at[i] % M, (i + j) % N] for i < M, j < N"),
    (TYPES, "T[3, N]", "r[at[i], j] = x[i, j]"),
    (TYPES[1:], "T[3, N]", "r[at[i], j] += x[i, j]"),
    (TYPES[1:], "T[3, N]", "r = 1; r[at[i], j] *= x[i, j]"),
    (INTEGERS + FLOATS, "T[3, N]", "r[at[i], j] max= x[i, j]"),
    (INTEGERS + FLOATS, "T[3, N]", "r[at[i], j] min= x[i, j]"),
    *[(TYPES[1:], "T[M]", f"r[i] = {name}[j](x[i, j])") for name in ("sum", "prod")],
    (FLOATS + COMPLEX, "T[M]", "r[i] = mean[j](x[i, j])"),
    *[(INTEGERS + FLOATS, "T[M]", f"r[i] = {name}[j](x[i, j])") for name in ("max", "min")],
    *[(INTEGERS + FLOATS, "T[N]", f"r[j] = {name}[i](x[i, j])") for name in ("max", "min")],
    *[(INTEGERS + FLOATS, "T", f"r = {name}[i, j](y[i, j])") for name in ("max", "min")],
    *[(INTEGERS + FLOATS, "i64[M]", f"r[i] = {name}[j](x[i, j])") for name in ("argmax", "argmin")],
    *[(["bool"], "T[M]", f"r[i] = {name}[j](x[i, j])") for name in ("any", "all")],
    (TYPES[1:], "T[M, M]", "r[i, k] = sum[j](y[i, j] * y[k, j])"),
    (TYPES[1:], "T[M]", "r[i] = sum[j](y[i, j] * T(j))"),
    (TYPES[1:], "T[N]", "r[j] = sum[i](y[i, j] * T(i))"),
    (TYPES[1:], "T[M, 2, 3]", "r[i, p, q] = sum[j](z[i, j, p] * z[i, j, q]) for i < M, p < 2, q < 3"),
    (TYPES[1:], "T[3, M, M]", "r[p, i, k] = sum[j](z[i, j, p] * z[k, j, p])"),
    (TYPES[1:], "T[M, 3, M]", "r[i, p, k] = sum[j](z[i, j, p] * y[k, j])"),
    (TYPES[1:], "T[M, N, N]", "r[i, j, k] = sum[p < 2](y[i, j] * T(p) * y[i, k])"),
    (
        TYPES[1:],
        "T[M, N + 2]",
        "r[i, j] = sum[p < 3](T(p + 1) * (y[i, j + p - 2] if 0 <= j + p - 2 < N else 0))",
    ),
    (TYPES[1:], "T[M, 2, N]", "r[i, k, j] = sum[p](T(p + k) * y[i, p] * y[i, j]) for i < M, k < 2, j < N"),
]


def numpy_type(name):
    """NumPy has no bf16, so it crosses as f32."""
    if name in ("bool", "bf16"):
        return np.dtype({"bool": bool, "bf16": np.float32}[name])
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def carried(name):
    return name.replace("bf16", "f32")


def edge_values(name, random):
    dtype = numpy_type(name)
    if name == "bool":
        return np.array([False, True])
    if name in INTEGERS:
        limits, bits = np.iinfo(dtype), 8 * dtype.itemsize
        middle = 2 ** (bits // 2 - 1)
        values = [0, 1, 2, 3, 7, -1, -2, -7, bits - 1, bits, middle - 1, middle + 5, limits.max // 2 + 2]
        values += [limits.min, limits.min + 1, limits.max - 1, limits.max]
        values += random.integers(limits.min, limits.max, 3, dtype).tolist()
        return np.array([value for value in values if value >= limits.min], dtype)
    if name in COMPLEX:
        values = [1, -1, 1j, -1j, 2, -3.5, 1e-3 + 2j, *(random.normal(size=(6, 2)) @ [2, 2j])]
        return np.array(values, dtype)
    values = [0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 2, 8, -3, 0.1, 1e-4, 10, 200.5, -300, 40000]
    values += [np.nan, np.inf, -np.inf, *random.normal(size=4)]
    return np.array(values + ([] if name == "f16" else [1e-20, 2.0**31, -(2.0**63), 1e30]), dtype)


def check(target, name, inputs, rows, runs, options=()):
    """Each row is an output's declaration and its statements. Each run is a tuple of inputs."""
    arguments = [f"given_{port}: input {carried(name)}{shape}" for port, shape in inputs]
    body = [f"{port} = {name}(given_{port})" for port, _ in inputs]
    if len(runs[0]) > len(inputs):
        arguments.append("at: input i64[M]")
    locals_ = []
    for n, (declaration, statements) in enumerate(rows):
        locals_.append(f"r{n}: {declaration.replace('T', name)}")
        arguments.append(f"out{n}: output {carried(declaration.replace('T', name))}")
        for statement in statements.replace("T(", f"{name}(").split("; "):
            body.append(f"r{n}{statement[1:]}")
        body.append(f"out{n} = r{n}")
    path = design(arguments, body, locals_=locals_)
    model = load(path, target, *options)
    faults = []
    for run in runs:
        np.savez("inputs.npz", **dict(zip(model.names("inputs"), run, strict=True)))
        wanted, got = results(path, "--inputs", "inputs.npz"), model(*run)
        for n, (declaration, statements) in enumerate(rows):
            result = declaration.partition("[")[0].replace("T", name)
            if fault := difference(got[f"out{n}"], wanted[f"out{n}"], PRECISION.get(result), run):
                faults.append(f"{declaration} {statements}: {fault}")
    assert not faults, "\n".join(faults)


def difference(got, wanted, precision, inputs):
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return f"{got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
    same = got == wanted
    if precision:
        # Frameworks may flush what is subnormal.
        tiny = float(np.finfo(wanted.dtype).tiny)
        wide = np.result_type(wanted, np.float64)
        same = np.isclose(got.astype(wide), wanted.astype(wide), precision, tiny, equal_nan=True)
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0].tolist())
    operands = [str(value[at]) for value in inputs if value.shape == got.shape]
    return f"{got[at]}, not {wanted[at]}, at {at} of {got.shape} for {operands}; {(~same).sum()} differ"


@each_target_and_type
def test_operations(target, name):
    values = edge_values(name, np.random.default_rng(1))
    x, y = (np.array(side) for side in zip(*itertools.product(values, values), strict=True))
    rows = [
        (f"{result}[{len(x)}]", f"r = {expression}")
        for types, result, expressions in OPERATIONS
        for expression in expressions
        if name in types and has_ports_of(target, result)
    ]
    check(target, name, [(port, f"[{len(x)}]") for port in "xy"], rows, [(x, y)])


def matrices(name, shape, random):
    """Floats are small whole numbers, so that no sum depends on its order. `x` has NaN and infinities too."""
    if name in FLOATS + COMPLEX:
        parts = random.integers(-2, 3, (*shape, 5, 2))
        values = (parts @ [1, 1j if name in COMPLEX else 0]).astype(numpy_type(name))
    else:
        values = random.choice(edge_values(name, random), (*shape, 5))
    x, y, z = values[..., 0].copy(), values[..., 1].copy(), values[..., 2:].copy()
    if name in FLOATS:
        x.flat[random.permutation(x.size)[:4]] = [np.nan, np.nan, np.inf, -np.inf]
    return x, y, z, random.integers(0, 3, shape[0])


@pytest.mark.parametrize("sizes", ["fixed", "open"])
@each_target_and_type
def test_primitives(target, name, sizes):
    random = np.random.default_rng(2)
    shapes = [(7, 9)] if sizes == "fixed" else [(7, 9), (1, 1), (0, 3), (3, 0)]
    rows = [(declaration, statements) for types, declaration, statements in PRIMITIVES if name in types]
    options = ["--dim", "M=7", "--dim", "N=9"] if sizes == "fixed" else []
    runs = [matrices(name, shape, random) for shape in shapes]
    check(target, name, [("x", "[M, N]"), ("y", "[M, N]"), ("z", "[M, N, 3]")], rows, runs, options)
