from functools import partial

import numpy as np
import scipy.linalg

from .case import case, normal, torch_case


def lu(a):
    order, lower, upper = scipy.linalg.lu(a, p_indices=True)
    return np.tril(lower, -1) + upper, np.argsort(order).astype(np.int64)


def needs_pivots(a):
    """A well-conditioned matrix with zeros on its diagonal."""
    return np.roll(a / 2 + 4 * np.eye(len(a)), 1, 0) * (1 - np.eye(len(a)))


def solvers(rng):
    new = partial(normal, rng)
    yield case("linalg.matmul({}, {})", np.matmul, new(2, 1, 3, 4), new(5, 4, 2), open_axes=slice(2, None))
    yield case("linalg.matvec({}, {})", np.matvec, new(2, 3, 4), new(4))
    yield case("linalg.transpose({})", np.matrix_transpose, new(2, 3, 4))
    for order in (1, 2, 3, np.inf):
        yield case(f"linalg.norm({{}}, {order})", partial(np.linalg.norm, ord=order, axis=-1), new(2, 5))

    a, b = needs_pivots(new(6, 6)), new(6, 2)
    yield case("linalg.lu({})", lu, a)
    yield case("linalg.solve({}, {})", np.linalg.solve, a, b)
    yield case("linalg.solve({}, {})", np.linalg.solve, a, b[:, 0])
    yield case("linalg.inv({})", np.linalg.inv, a)
    yield case("linalg.det({})", np.linalg.det, a)
    yield case("linalg.det({})", lambda a: 0.0, a * [1, 0, 1, 1, 1, 1])
    # The triangle that is not to be read holds other numbers.
    square = new(5, 5) / 2 + 4 * np.eye(5)
    yield case("linalg.cholesky({})", partial(scipy.linalg.cholesky, lower=True), square)
    yield case("linalg.solve_triangular({}, {})", scipy.linalg.solve_triangular, square, b[:5])
    yield case(
        "linalg.solve_triangular({}, {}, lower=true, unit_diagonal=true)",
        partial(scipy.linalg.solve_triangular, lower=True, unit_diagonal=True),
        square,
        b[:5, 0],
    )


def complex_solvers(rng):
    a = normal(rng, 4, 4) + 1j * normal(rng, 4, 4)
    yield case("linalg.solve({}, {})", np.linalg.solve, needs_pivots(a), a[0])
    yield case("linalg.det({})", np.linalg.det, needs_pivots(a))
    yield case("linalg.cholesky({})", np.linalg.cholesky, (a + a.conj().T) / 4 + 4 * np.eye(4))


def top(x, k, axis, largest):
    return tuple(part.narrow(axis, 0, k) for part in x.sort(dim=axis, descending=largest, stable=True))


def ordering(rng):
    yield case("linalg.cumsum({})", partial(np.cumsum, axis=-1), normal(rng, 2, 5))
    counts = rng.integers(-4, 4, size=(7, 3), dtype=np.int32)
    yield case("linalg.cumsum({}, 0)", partial(np.cumsum, axis=0, dtype=np.int32), counts)
    yield case("linalg.cumprod({}, 0)", partial(np.cumprod, axis=0, dtype=np.int32), counts)

    x = rng.choice([-np.inf, -1.5, -0.0, 0.0, 1, 2, np.inf, np.nan, -np.nan], size=(3, 21))
    yield case("linalg.sort({})", np.sort, x)
    yield case("linalg.argsort({})", partial(np.argsort, stable=True), x)
    yield torch_case("linalg.argsort({}, 0, true)", lambda x: top(x, 21, 0, True)[1], x.T.copy())
    yield torch_case("linalg.sort({}, 0, true)", lambda x: top(x, 7, 0, True)[0], counts)
    yield torch_case("linalg.topk({}, 9)", lambda x: top(x, 9, -1, True), x)
    yield torch_case("linalg.topk({}, 21, -1, false)", lambda x: top(x, 21, -1, False), x)
    yield torch_case("linalg.topk({}, 65, 0)", lambda x: top(x, 65, 0, True), x.repeat(2).reshape(-1, 1))
    yield torch_case("linalg.topk({}, 4, 0)", lambda x: top(x, 4, 0, True), counts)
    yield torch_case("linalg.topk({}, 2, 0, false)", lambda x: top(x, 2, 0, False), counts)
