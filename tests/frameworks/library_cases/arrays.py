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
    yield case("array.transpose({})", np.transpose, x)
    yield case("array.transpose({}, [1, -1, 0])", lambda x: x.transpose(1, 2, 0), x)
    index = rng.integers(3, size=(2, 5, 4), dtype=np.int32)
    yield case("array.take_along_axis({}, {}, 1)", lambda x, index: np.take_along_axis(x, index, 1), x, index)
