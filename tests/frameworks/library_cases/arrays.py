import numpy as np

from .case import case, normal


def rearranging(rng):
    x = normal(rng, 2, 3, 4)
    yield case(
        "array.pad({}, [0, 1, 2], value=1.5)", lambda x: np.pad(x, [[0], [1], [2]], constant_values=1.5), x
    )
    for mode in ("edge", "reflect", "symmetric", "wrap"):
        call = f'array.pad({{}}, [0, 1, 2], [1, 2, 0], mode="{mode}")'
        yield case(call, lambda x, mode=mode: np.pad(x, [(0, 1), (1, 2), (2, 0)], mode), x)
    yield case("array.slice({}, [-1, 1], [0, 9], [2, 1], [-2, 1])", lambda x: x[:, 1:9, -1:0:-2], x)
    yield case("array.concat({}, {}, axis=1)", lambda *parts: np.concatenate(parts, 1), x, x[:, :2] + 1)
    yield case(
        'array.reduce({}, [0, -1], op="max", keepdims=true)', lambda x: x.max((0, 2), keepdims=True), x
    )
    yield case('array.reduce({}, [1], op="mean")', lambda x: x.mean(1), x)
    yield case("array.reshape({}, [4, 6])", lambda x: x.reshape(4, 6), x)
    yield case("array.reshape({}, [-1, 2])", lambda x: x.reshape(-1, 2), x)
    yield case("array.transpose({})", np.transpose, x)
    yield case("array.transpose({}, [1, -1, 0])", lambda x: x.transpose(1, 2, 0), x)
    index = rng.integers(3, size=(2, 5, 4), dtype=np.int32)
    yield case("array.take_along_axis({}, {}, 1)", lambda x, index: np.take_along_axis(x, index, 1), x, index)
    yield case("array.squeeze({}, [-2])", lambda x: x.squeeze(-2), x[:, :1])
    yield case("array.expand_dims({}, [-1, 1])", lambda x: np.expand_dims(x, (-1, 1)), x)
    yield case("array.broadcast_to({}, [5, 2, 3, 4])", lambda x: np.broadcast_to(x, (5, 2, 3, 4)), x[:, :1])
    yield case("array.tile({}, [2, 1, 3])", lambda x: np.tile(x, (2, 1, 3)), x)
    yield case("array.flip({}, [0, -1])", lambda x: np.flip(x, (0, -1)), x)
    yield case("array.take({}, {}, axis=-2)", lambda x, index: np.take(x, index, -2), x, index[0] - 1)
    yield case("array.argmax({})", lambda x: x.argmax(-1), x.round())
    yield case("array.argmin({}, 1, keepdims=true)", lambda x: x.argmin(1, keepdims=True), x.round())
    yield case('array.reduce({}, [1], op="mean")', lambda x: np.int32(x.mean(1)), 3 - 5 * index)
    yield case("array.tril({})", np.tril, x)
    yield case("array.triu({}, {})", np.triu, x, np.int64(-1))
    yield case("array.full([2, 3], {})", lambda value: np.full((2, 3), value), x[0, 0, 0])
    yield case("array.eye(3, 4, k=1, T={T})", lambda: np.eye(3, 4, 1))
    yield case("array.arange(9, -2, -3)", lambda: np.arange(9, -2, -3))
    yield case("array.arange({T}(1), 2.6, 0.25)", lambda: np.arange(1, 2.6, 0.25))
