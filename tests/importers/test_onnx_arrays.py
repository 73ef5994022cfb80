"""ONNX's operators that make, rearrange and index tensors, on random operands."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx_models import floats, ints, node, refusal
from onnx_nodes import Call, Fixed, Open, compare_calls, drawn

LAST = 2**63 - 1


def with_list(op, x, since, opset, name, values, **attributes):
    """A node whose list is an attribute before the opset `since`, and an input from then on."""
    if opset < since:
        return Call(op, x, **{name: values}, **attributes)
    return Call(op, x, values, **attributes)


def shapes(draw, opset):
    x = draw.tensor(draw.shape())
    rank, negative = x.ndim, opset >= 11
    kept = draw.between(0, rank)
    yield Call("Reshape", draw.maybe_open(x), [0] * kept + [-1, 1])
    yield Call("Reshape", x, [int(size) for size in draw.rng.permutation(x.shape)])
    yield Call("Reshape", x.ravel()[:1], [])
    yield Call(
        "Flatten",
        draw.maybe_open(draw.tensor(x.shape, np.float32)),
        axis=draw.between(-rank * negative, rank),
    )
    added = draw.axes(rank + 2, negative, 2)[:2]
    yield with_list("Unsqueeze", draw.maybe_open(x), 13, opset, "axes", added)
    yield with_list("Squeeze", Open(np.expand_dims(x, added)), 13, opset, "axes", added)
    yield Call("Squeeze", draw.maybe_open(x))
    yield Call("Transpose", draw.maybe_open(x), perm=draw.one_of(None, draw.axes(rank, False, rank)))
    yield Call("Tile", draw.maybe_open(x), [draw.between(0, 3) for _ in x.shape])
    if opset >= 8:
        sizes = [draw.between(0, 3) if size == 1 else draw.one_of(1, size) for size in (1, *x.shape)]
        yield Call("Expand", draw.maybe_open(x), sizes[draw.between(0, rank + 1) :])
    if opset >= 14:
        yield Call("Reshape", floats(0, 3), [3, 0], allowzero=1)
    image = draw.maybe_open(draw.tensor([2, 8, 4, 6], np.float32))
    yield Call("DepthToSpace", image, blocksize=2, mode=draw.one_of("DCR", "CRD") if opset >= 11 else None)
    yield Call("SpaceToDepth", image, blocksize=2)


def parts(draw, opset):
    x = draw.tensor(draw.shape(least_size=0))
    rank, negative = x.ndim, opset >= 11
    axis = draw.axis(rank, negative)
    other = draw.tensor([2 if a == axis % rank else size for a, size in enumerate(x.shape)], x.dtype)
    yield Call("Concat", draw.maybe_open(x), draw.maybe_open(other), x, axis=axis)
    first = draw.between(0, x.shape[axis])
    yield with_list(
        "Split", draw.maybe_open(x), 13, opset, "split", [first, x.shape[axis] - first], axis=axis, results=2
    )
    uneven = opset >= 18
    yield Call("Split", Open(floats(2, 6 + 2 * uneven)), axis=1, num_outputs=3 if uneven else None, results=3)

    axes = draw.axes(rank, negative)
    starts, ends = (
        [draw.one_of(draw.between(-6, 6), draw.between(-2, 2), far) for _ in axes] for far in (LAST, -LAST)
    )
    if opset < 10:
        yield Call("Slice", draw.maybe_open(x), starts=ends, ends=starts, axes=axes)
    else:
        yield Call("Slice", draw.maybe_open(x), starts, ends, axes, [draw.one_of(-2, -1, 1, 3) for _ in axes])
        yield Call("Slice", draw.maybe_open(x), Fixed(np.int32([1])), Fixed(np.int32([-1])))
        steps = draw.tensor([3, 3, 2])
        yield Call(
            "ReverseSequence", Open(steps), ints(3, 1, 2), batch_axis=first % 2, time_axis=1 - first % 2
        )
    if opset >= 14:
        k = np.int64(draw.between(-4, 4))
        yield Call(
            "Trilu",
            Open(draw.tensor([2, 3, 4], np.float32, np.int64)),
            draw.one_of(None, k, Fixed(k), [int(k)]),
            upper=first % 2,
        )


def borders(draw, opset):
    x = draw.tensor([size + 3 for size in draw.shape()[:3]], np.float32, np.float64)
    mode = draw.one_of("constant", "edge", "reflect", *["wrap"] * (opset >= 19))
    axes = draw.axes(x.ndim) if opset >= 18 else None
    pads = [draw.between(-1, 1) for _ in range(2 * len(axes or x.shape))]
    if opset < 11:
        yield Call("Pad", draw.maybe_open(x), pads=pads, mode=mode, value=1.5)
    else:
        value = draw.one_of(None, draw.tensor([], x.dtype), draw.tensor([1], x.dtype))
        yield Call("Pad", draw.maybe_open(x), pads, value, *[axes] * (opset >= 18), mode=mode)
    if opset >= 18:
        yield Call("CenterCropPad", draw.maybe_open(x), [draw.between(1, 9) for _ in axes], axes=axes)


def made(draw, opset):
    if opset >= 9:
        value = draw.one_of(
            None, numpy_helper.from_array(draw.tensor([1], np.float16, np.float64, np.uint8, bool))
        )
        yield Call("ConstantOfShape", draw.shape(0, 0), value=value)
        matrix = draw.maybe_open(draw.tensor([3, 4]))
        yield Call("EyeLike", matrix, k=draw.between(-3, 4), dtype=draw.one_of(None, TensorProto.DOUBLE))
    if opset >= 11:
        start, limit = draw.tensor([2])
        yield Call("Range", Fixed(start), Fixed(limit), Fixed(start.dtype.type(draw.one_of(-3, -1, 1.25, 2))))
        index = draw.positions(5, draw.shape()).astype(np.int64)
        values = draw.tensor([2], np.float32, np.int64)
        yield Call("OneHot", Open(index), Fixed(np.int64(3)), values, axis=draw.axis(index.ndim + 1))


def indexing(draw, opset):
    x = draw.tensor(draw.shape())
    axis = draw.axis(x.ndim)
    index = draw.positions(x.shape[axis], draw.shape(0, 0)[:2])
    yield Call("Gather", draw.maybe_open(x), draw.one_of(index, Open(index), Fixed(index)), axis=axis)
    yield Call("Gather", draw.one_of(Open(x), Fixed(x)), Fixed(np.int32(x.shape[axis] - 1)), axis=axis)
    if opset < 9:
        return
    reduction = draw.one_of("none", "add", "mul", *["max", "min"] * (opset >= 18)) if opset >= 16 else None
    index = draw.positions(x.shape[axis], [draw.between(1, size) for size in x.shape])
    scatter, updates = "Scatter" if opset < 11 else "ScatterElements", draw.tensor(index.shape, x.dtype)
    yield Call(scatter, draw.maybe_open(x), index, updates, axis=axis, reduction=reduction)
    if opset < 11:
        return
    yield Call("GatherElements", draw.maybe_open(x), draw.maybe_open(index), axis=axis)
    batch = draw.between(0, x.ndim - 1) if opset >= 12 else 0
    depth = draw.between(1, x.ndim - batch)
    rows = np.stack([draw.positions(size, [*x.shape[:batch], 3]) for size in x.shape[batch:][:depth]], -1)
    yield Call("GatherND", draw.maybe_open(x), rows.astype(np.int64), batch_dims=batch or None)
    rows = np.stack([draw.positions(size, [2, 2]) for size in x.shape[:depth]], -1).astype(np.int64)
    yield Call(
        "ScatterND",
        draw.maybe_open(x),
        rows,
        draw.tensor([2, 2, *x.shape[depth:]], x.dtype),
        reduction=reduction,
    )


def sized_by_data(draw, _opset):
    x = draw.tensor(draw.shape(), np.float32, np.int64) // 3
    axis = draw.one_of(None, draw.axis(x.ndim))
    yield Call("NonZero", draw.tensor(draw.shape(least_size=0), np.float32, np.int32, bool))
    yield Call(
        "Compress",
        x,
        draw.tensor([draw.between(0, x.size if axis is None else x.shape[axis])], bool),
        axis=axis,
    )
    yield Call("Unique", x, axis=axis, sorted=draw.between(0, 1), results=4)
    centred = draw.between(0, 1)
    boxes, scores = (np.float32(draw.rng.random(shape)) for shape in ([2, 12, 4], [2, 3, 12]))
    limits = [ints(draw.between(0, 14)), np.float32([0.2]), np.float32([0.4])][: draw.between(1, 3)]
    yield Call("NonMaxSuppression", boxes, scores, *limits, center_point_box=centred)


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 13, 18, 24])
@pytest.mark.parametrize("family", [shapes, parts, borders, indexing])
def test_random_nodes(family, opset):
    compare_calls(drawn(family, opset, 12), opset=opset)


@pytest.mark.parametrize("family", [made, sized_by_data])
def test_tensors_of_computed_sizes(family):
    compare_calls(drawn(family, 21, 20))


def test_cpp():
    families = (shapes, parts, borders, made, indexing)
    compare_calls([call for family in families for call in drawn(family, 24, 1)], opset=24, target="cpp")


def test_shape_arithmetic_on_symbols():
    x = Open(floats(2, 5, 12))
    shape = Call("Shape", x)
    batch, length = (Call("Gather", shape, Fixed(np.int64(axis))) for axis in (0, -2))
    rows = Call("Unsqueeze", Call("Mul", batch, length), [0])
    open_sizes = Call("Concat", [-1], Call("Slice", shape, [1], [2]), axis=0)
    ones = Call("ConstantOfShape", Call("Shape", open_sizes), value=numpy_helper.from_array(ints(1)))
    sizes = Call("Where", Call("Equal", open_sizes, Call("Neg", ones)), ones, open_sizes)
    shorter = Call("Div", Call("Sub", length, Fixed(np.int64(8))), Fixed(np.int64(2)))
    compare_calls(
        [
            Call("Reshape", x, Call("Concat", rows, [-1], axis=0)),
            Call("Reshape", x, Call("Concat", Call("Slice", shape, [0], [-1]), [-1, 4], axis=0)),
            Call("Reshape", x, Call("Div", Call("Mul", shape, [2, 1, 1]), [1, 1, 2])),
            Call("Reshape", x, Call("ReduceProd", shape)),
            Call("Reshape", x, Call("Cast", Call("Cast", shape, to=TensorProto.INT32), to=TensorProto.INT64)),
            Call("Reshape", x, Call("Reshape", Call("Transpose", Call("Reshape", shape, [1, -1])), [-1])),
            Call("Expand", floats(3, 1), sizes),
            Call("Expand", Open(floats(5)), Call("Gather", shape, [0, 1])),
            Call("Tile", floats(2), rows),
            Call("Range", Fixed(np.int64(0)), length, Fixed(np.int64(1))),
            Call("Range", rows, shorter, Fixed(np.int64(-2))),
            Call(
                "Range",
                Fixed(np.float32(0)),
                Call("Cast", length, to=TensorProto.FLOAT),
                Fixed(np.float32(1)),
            ),
            Call("ConstantOfShape", Call("Max", Call("Mod", shape, [3]), [1])),
            Call("ConstantOfShape", Call("Split", shape, [2, 1], results=2)),
            Call("Slice", floats(16), [0], rows),
            Call("Pad", floats(2), Call("Pad", rows, [1, 0])),
        ]
    )


def test_a_size_that_is_left_open_comes_out_as_a_number():
    x = Open(floats(2, 5, 12))
    one = Call("Reshape", x, Call("Concat", Call("Shape", x), [-1], axis=0))

    # Only a size that is known to be 1 broadcasts.
    compare_calls([Call("Add", one, floats(3))])


def test_tensor_scatter_wraps_around():
    cache, update = floats(2, 3, 5, 4), floats(2, 3, 2, 4)
    wanted = cache.copy()
    wanted[0][:, [4, 0]], wanted[1][:, [1, 2]] = update
    call = Call("TensorScatter", Open(cache), Open(update), ints(4, 6), mode="circular")

    compare_calls([call], opset=24, wanted=[wanted])


def test_one_hot_marks_no_negative_position_before_opset_11():
    call = Call("OneHot", ints(-1, 1), Fixed(np.float32([2])), np.int32([7, 9]))

    compare_calls([call], opset=9, wanted=[np.int32([[7, 7], [7, 9]])])


def test_nonzero_of_a_scalar_has_no_rows():
    compare_calls([Call("NonZero", np.float32(3))], wanted=[np.zeros((0, 1), np.int64)])


@pytest.mark.parametrize("position", [3, -4])
@pytest.mark.parametrize("op", ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"])
def test_a_position_outside_its_axis_fails_the_run(op, position):
    inputs = {"x": floats(3), "index": ints(position).reshape([1] * (1 + op.endswith("ND")))}
    if op.startswith("Scatter"):
        inputs["updates"] = floats(1)

    assert "outside" in refusal([node(op, list(inputs), ["y"])], inputs)


@pytest.mark.parametrize("sizes", [[4, 2], [-1, 4], [-1, -1], [-2, -3], [2, 3, 0]])
def test_reshape_refuses_sizes_that_do_not_fit(sizes):
    message = refusal([node("Reshape", ["x", "s"], ["y"])], {"x": floats(2, 3)}, {"s": ints(*sizes)})

    assert "reshape" in message
