"""Every scalar operation and array primitive on edge values, compared with the interpreter."""

import itertools

import numpy as np
from harness import assert_same, design, results
from translated import load

TYPES = {
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    "c64": np.dtype("c8"),
    "c128": np.dtype("c16"),
    "bool": np.dtype("?"),
}

ORDER = ["x < y", "x <= y", "x > y", "x >= y", "min(x, y)", "max(x, y)", "sign(x)", "abs(x)", "x % y"]
RING = ["x == y", "x != y", "x + y", "x - y", "-x"]
BITS = ["x & y", "x | y", "x ^ y"]
WAVES = ["sin(x)", "cos(x)", "tan(x)", "sinh(x)", "cosh(x)", "tanh(x)"]
GROWTH = ["sqrt(x)", "rsqrt(x)", "exp(x)", "log(x)", "x ** y", "x ** 3", "x * y", "x / y"]
INTEGER = [*RING, *ORDER, *BITS, "x * y", "x // y", "~x", "x << y", "x >> y", "x ** y", "x ** 5"]
INTEGER += ["x >> 1", "popcount(x)", "clz(x)"]
FLOAT = [*RING, *ORDER, "x * 0", "floor(x)", "ceil(x)", "round(x)", "isnan(x)", "isinf(x)"]
FUNCTIONS = [*WAVES, *GROWTH, "x // y", "expm1(x)", "log2(x)", "log1p(x)", "erf(x)"]
FUNCTIONS += ["asin(x)", "acos(x)", "atan(x)", "atan2(x, y)"]
CASTS = [f"{name}(x)" for name in TYPES if name[0] != "c"] + ["f32(bf16(x))"]

# Kind of type to what must be exact, and what may round differently.
EXPRESSIONS = {
    "b": (["x == y", "x != y", "x and y", "x or y", "not x", *BITS, *CASTS], []),
    "i": (INTEGER + CASTS, []),
    "u": (INTEGER + CASTS, []),
    "f": (FLOAT + CASTS, FUNCTIONS),
    "c": ([*RING, "conj(x)", "isnan(x)", "isinf(x)", "c64(x)", "c128(x)"], [*WAVES, *GROWTH, "abs(x)"]),
}


def edges(dtype, subnormals):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "c":
        parts = [0, 1, -1, 0.5, -2, 3]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, 0.5, 1, 1.5, 2, 2.5, 8, 0.1, np.pi / 2, 89, 710, 1e-4, 1 - limits.epsneg, np.inf]
        sizes += [limits.max, limits.smallest_normal, limits.smallest_subnormal] if subnormals else [1e4]
        return np.array([np.nan, *sizes, *(-float(size) for size in sizes)], dtype)
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, limits.bits - 1, limits.bits, limits.max // 2 + 1, limits.max - 1, limits.max]
    # Each rounds to a tie in a wider float than the one that it is meant for.
    values += [2**60 + 2**36 + 1, 2**60 + 2**52 + 1, 2**63 + 2**39 + 1, 2**30 + 2**22 + 1, 2049]
    values += [-value for value in values] + [limits.min]
    return np.array([value for value in values if limits.min <= value <= limits.max], dtype)


def samples(dtype, rng, count, subnormals):
    if dtype.kind in "iu":
        return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype) >> rng.integers(0, 8, count).astype(
            dtype
        )
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    if dtype.kind == "c":
        return (rng.normal(size=count) + 1j * rng.normal(size=count)).astype(dtype)
    reach = np.finfo(dtype).maxexp - 3 if subnormals else 12
    exponents = np.where(
        rng.random(count) < 0.8, rng.integers(-4, 4, count), rng.integers(-reach, reach, count)
    )
    return np.ldexp(rng.uniform(-2, 2, count), exponents).astype(dtype)


def operands(dtype, subnormals, count):
    """Every pair of edge values, then random ones."""
    rng = np.random.default_rng(1)
    pairs = np.meshgrid(edges(dtype, subnormals), edges(dtype, subnormals))
    return [np.concatenate([side.ravel(), samples(dtype, rng, count, subnormals)]) for side in pairs]


def result_type(expression, name):
    head = expression.split("(")[0]
    if head in TYPES:
        return head
    if head in ("isnan", "isinf") or expression[2:].split(" ")[0] in ("<", "<=", ">", ">=", "==", "!="):
        return "bool"
    return {"c64": "f32", "c128": "f64"}.get(name, name) if head == "abs" else name


def both_results(source, target, inputs, model=None):
    np.savez("inputs.npz", **inputs)
    with np.errstate(all="ignore"):
        return (model or load(source, target))(*inputs.values()), results(source, "--inputs", "inputs.npz")


def error_in_ulps(got, wanted):
    """Infinite where only one of them is NaN or infinite. A complex error is relative to the length."""
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    limits = np.finfo(wanted.dtype)
    with np.errstate(all="ignore"):
        step = np.maximum(np.abs(wanted) * np.float64(limits.eps), limits.smallest_subnormal)
        error = np.abs(got.astype(np.result_type(got, np.float64)) - wanted) / step
    agree = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    if wanted.dtype.kind == "c":
        agree |= ~np.isfinite(got) & ~np.isfinite(wanted)
    return np.where(agree, 0, np.nan_to_num(error, nan=np.inf, posinf=np.inf))


def check_operations(target, name, ulps, *, subnormals=True, count=2000):
    """Gives the greatest error of each expression that may round."""
    exact, rounded = EXPRESSIONS[TYPES[name].kind]
    outputs = {f"r{number}": expression for number, expression in enumerate(exact + rounded)}
    source = design(
        [f"x: input {name}[N]", f"y: input {name}[N]"]
        + [f"{output}: output {result_type(expression, name)}[N]" for output, expression in outputs.items()],
        [f"{output} = {expression}" for output, expression in outputs.items()],
    )
    x, y = operands(TYPES[name], subnormals, count)
    got, wanted = both_results(source, target, {"x": x, "y": y})
    worst, faults = {}, []
    for output, expression in outputs.items():
        a, b = got[output], wanted[output]
        assert (a.dtype, a.shape) == (b.dtype, b.shape), expression
        if not subnormals and b.dtype in (np.float32, np.float64):
            a, b = (np.where(np.abs(side) < np.finfo(b.dtype).smallest_normal, 0, side) for side in (a, b))
        errors = error_in_ulps(a, b) if b.dtype.kind in "fc" else np.where(a == b, 0, np.inf)
        at = errors.argmax()
        if errors[at] > (ulps if expression in rounded else 0):
            faults.append(f"{expression} is {a[at]!r}, not {b[at]!r}, for x = {x[at]!r}, y = {y[at]!r}")
        worst[expression] = errors[at]
    assert not faults, "\n".join(faults)
    return {expression: worst[expression] for expression in rounded}


# Each output's declaration, and the statements that write it. `N` may be 0.
MOVES = {
    "flipped: T[N, 4]": ["flipped[i, j] = a[N - 1 - i, 3 - j]"],
    "turned: T[4, N]": ["turned[j, i] = a[i, j]"],
    "strided: T[N, 2]": ["strided = a[:, 1::2]"],
    "padded: T[N + 2, 5]": ["padded[i, j] = a[i - 1, j] if 1 <= i <= N and j < 4 else T(1) for j < 5"],
    "joined: T[N + 3, 4]": ["joined[:N] = a", "joined[N:] = b"],
    "stacked: T[2, 4]": ["stacked = [b[2], b[0]]"],
    "spread: T[N, 3, 4]": ["spread[i] = b for i < N"],
    "taken: T[3, N]": ["taken[r, i] = b[r, ids[i]]"],
    "gathered: T[N]": ["gathered[i] = b[ids[i], 3 - ids[i]]"],
    "patched: T[3, 4]": ["patched = b", "patched[1:, 1:3] = b[:2, :2]", "patched[::2, ::3] = b[1:, 1:3]"],
    "ragged: T[N + 1, 4]": ["ragged[N] = b[0]", "ragged[:N, 1::2] = a[:, :2]"],
    "scattered: T[3, 4]": ["scattered = b", "scattered[ids[i]] = a[i]"],
    "slid: T[3, 4]": [
        "{for: t < 3, do: ['slid[t, t:t + 2] = b[2 - t, t:t + 2]', 'slid[:, t] = slid[:, t + 1]']}"
    ],
    "some: bool[4]": ["some[j] = any[i](a[i, j] == b[0, j])"],
    "every: bool": ["every = all(a == a)"],
}
SUMS = {
    "total: T": ["total = sum(a)"],
    "product: T[4]": ["product[j] = prod[i](a[i, j])"],
    "centred: T[N, 4]": ["centred[i, j] = a[i, j] - sum[k](a[i, k])"],
    "added: T[3, 4]": ["added = b", "added[ids[i]] += a[i]"],
    "scaled: T[3, 4]": ["scaled = b", "scaled[ids[i]] *= a[i]"],
    "gram: T[4, 4]": ["gram[j, k] = sum[i](a[i, j] * a[i, k])"],
    "applied: T[N]": ["applied[i] = sum[j](a[i, j] * b[0, j])"],
    "batched: T[3, 2, N]": ["batched[r, s, i] = sum[j](c[s, r, j] * a[i, j])"],
    "paired: T[3, 2]": ["paired[r, s] = sum[j](c[s, r, j] * b[r, j])"],
    "folded: T[2, 2]": ["folded[s, t] = sum[r, j](c[s, r, j] * c[t, r, j])"],
}
EXTREMES = {
    "highest: T[4]": ["highest[j] = max[i](a[i, j])"],
    "lowest: T": ["lowest = min[i, j](a[i, j])"],
    "winner: i64[4]": ["winner[j] = argmax[i](a[i, j])"],
    "loser: i64[N]": ["loser[i] = argmin[j](a[i, j])"],
    "raised: T[3, 4]": ["raised = b", "raised[ids[i]] max= a[i]"],
    "lowered: T[3, 4]": ["lowered = b", "lowered[ids[i]] min= a[i]"],
}


def check_primitives(target, name, lengths=(5, 0)):
    dtype = TYPES[name]
    groups = {"b": [MOVES], "c": [MOVES, SUMS]}.get(dtype.kind, [MOVES, SUMS, EXTREMES])
    outputs = {key: statements for group in groups for key, statements in group.items()}
    arguments = ["a: input T[N, 4]", "b: input T[3, 4]", "c: input T[2, 3, 4]", "ids: input i32[N]"]
    arguments += [key.replace(": ", ": output ") for key in outputs]
    body = [line.replace("T(", f"{name}(") for line in itertools.chain(*outputs.values())]
    source = design([argument.replace(" T", f" {name}") for argument in arguments], body)
    model = load(source, target)
    rng = np.random.default_rng(2)

    def draw(*shape):
        if dtype.kind in "biu":
            return rng.choice(edges(dtype, True), shape)
        # Sums of small whole numbers are exact in any order.
        parts = rng.integers(-2, 3, (2, *shape))
        return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)

    for length in lengths:
        inputs = {"a": draw(length, 4), "b": draw(3, 4), "c": draw(2, 3, 4)}
        inputs["ids"] = rng.integers(0, 3, length, np.int32)
        if dtype.kind == "f" and length:
            inputs["a"][2, 1], inputs["a"][:, 3], inputs["b"][1, 0] = np.nan, -np.inf, np.nan
        got, wanted = both_results(source, target, inputs, model)
        for output, value in wanted.items():
            try:
                assert_same(got[output], value)
            except AssertionError as error:
                raise AssertionError(f"{output}, with N = {length}") from error
