"""ONNX's arithmetic, products and reductions, on random operands and at their corners."""

import numpy as np
import pytest
from onnx import helper
from onnx_models import floats, ints, node, refusal
from onnx_nodes import Call, Fixed, Open, compare_calls, drawn

REDUCTIONS = ["Sum", "Prod", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]
SPECIAL = np.float32([-np.inf, -2.5, -1, -0.0, 0, 0.5, 1, 1.5, np.inf, np.nan])


def code_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def operands(draw, count, *types):
    """Tensors of one type that broadcast together, each an input or a constant."""
    shape, dtype = draw.shape(0), draw.tensor([], *types).dtype
    for _ in range(count):
        sizes = [draw.one_of(1, size, size) for size in shape[draw.between(0, len(shape)) :]]
        value = draw.tensor(sizes, dtype)
        yield draw.one_of(value, Open(value), Fixed(value))


def elementwise(draw, opset):
    for op in ("Add", "Sub", "Mul"):
        yield Call(op, *operands(draw, 2))
    for op in ("And", "Or", "Xor"):
        yield Call(op, *operands(draw, 2, bool))
    for op in ("Less", "Greater", *["Equal", "LessOrEqual", "GreaterOrEqual"] * (opset >= 12)):
        yield Call(op, *operands(draw, 2, np.float32, np.float64))
    for op in ("Sum", "Mean", "Max", "Min"):
        yield Call(op, *operands(draw, draw.between(1, 3), np.float32))
    x = draw.tensor([2, 9])
    divisor = x.dtype.type(draw.one_of(-3, -2, 2, 3))
    yield Call("Div", draw.one_of(x, Fixed(x[0, 0])), draw.one_of(divisor, Fixed(divisor)))
    yield Call(
        "Cast", *operands(draw, 1), to=code_of(draw.one_of(np.float16, np.float64, np.int8, np.int64, bool))
    )
    if opset >= 9:
        condition = draw.tensor(draw.one_of([], [3], [2, 1, 1]), bool)
        y = draw.tensor([4, 1], np.float32, np.int64)
        yield Call("Where", draw.one_of(condition, Fixed(condition)), y, Fixed(draw.tensor([], y.dtype)))
    if opset >= 10:
        yield Call("Mod", x, divisor, fmod=1 if x.dtype.kind == "f" else draw.between(0, 1))
    if opset < 11:
        yield Call("Clip", floats(9), min=draw.one_of(None, -0.5), max=draw.one_of(None, 0.25))
    if opset >= 12:
        yield Call(
            "Clip", x, *(draw.one_of(None, limit, Fixed(limit)) for limit in draw.tensor([2], x.dtype))
        )
        exponent = abs(draw.tensor([]))
        yield Call("Pow", abs(x), draw.one_of(exponent, Fixed(exponent)))
        yield Call("Pow", *operands(draw, 1), Fixed(draw.one_of(np.float32(2), np.int64(3), np.float64([2]))))
    if opset >= 18:
        for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
            yield Call(op, *operands(draw, 2, np.int8, np.uint16, np.int64))
        yield Call("BitwiseNot", *operands(draw, 1, np.int8, np.uint16))
        yield Call(
            "BitShift", *operands(draw, 2, np.uint32, np.uint64), direction=draw.one_of("LEFT", "RIGHT")
        )


def products(draw, opset):
    m, k, n = (draw.between(1, 4) for _ in range(3))
    a = draw.tensor(draw.one_of([k], [m, k], [2, m, k], [3, 1, m, k]), np.float32, *[np.int32] * (opset >= 9))
    b = draw.tensor(draw.one_of([k], [k, n], [2, k, n], [1, k, n]), a.dtype)
    yield Call("MatMul", draw.maybe_open(a), draw.one_of(b, Open(b), Fixed(b)))
    turn_a, turn_b = draw.between(0, 1), draw.between(0, 1)
    a = draw.tensor([k, m] if turn_a else [m, k], np.float32, np.float64)
    b = draw.tensor([n, k] if turn_b else [k, n], a.dtype)
    b = draw.one_of(b, Fixed(b))
    c = draw.tensor(draw.one_of([], [1], [n], [n], [1, n], [m, 1], [m, n]), a.dtype)
    c = draw.one_of(c, Fixed(c), *[None] * (opset >= 11))
    alpha, beta = draw.one_of(None, None, 0.5), draw.one_of(None, None, 0.0, -2.0)
    yield Call("Gemm", draw.maybe_open(a), b, c, transA=turn_a, transB=turn_b, alpha=alpha, beta=beta)
    bias = Fixed(floats(draw.one_of(1, n)))
    yield Call("Gemm", Open(floats(m, k)), Fixed(floats(n, k)), bias, transB=1)
    if opset >= 11:
        yield Call("Det", draw.maybe_open(floats(*draw.shape(0)[:2], k, k)))


def reductions(draw, opset):
    negative = opset >= 11
    for name in REDUCTIONS:
        x = draw.tensor(draw.shape(), np.float32, *[np.int32] * (name in REDUCTIONS[:6]))
        x = draw.maybe_open(abs(x) + 1 if name == "LogSum" else x // 3 if name == "Prod" else x)
        axes, keepdims = (
            draw.one_of(None, draw.axes(np.ndim(getattr(x, "value", x)), negative)),
            draw.between(0, 1),
        )
        if opset < (13 if name == "Sum" else 18):
            yield Call(f"Reduce{name}", x, axes=axes, keepdims=keepdims)
        else:
            axes = draw.one_of(axes, axes, [])
            yield Call(f"Reduce{name}", x, axes, keepdims=keepdims, noop_with_empty_axes=draw.between(0, 1))


def ordering(draw, opset):
    x = draw.tensor(draw.shape(), np.float32, *[np.int32] * (opset >= 11))
    axis = draw.axis(x.ndim, opset >= 11)
    for op in ("ArgMax", "ArgMin"):
        last = draw.between(0, 1) if opset >= 12 else None
        yield Call(op, draw.maybe_open(x), axis=axis, keepdims=draw.between(0, 1), select_last_index=last)
    k = draw.between(1, x.shape[axis])
    if opset < 10:
        yield Call("TopK", draw.maybe_open(x), k=k, axis=axis, results=2)
    if opset >= 11:
        yield Call("TopK", draw.maybe_open(x), [k], axis=axis, largest=draw.between(0, 1), results=2)
        given = draw.one_of(np.int32(axis), Fixed(np.int64(axis)), [axis])
        yield Call(
            "CumSum", draw.maybe_open(x), given, exclusive=draw.between(0, 1), reverse=draw.between(0, 1)
        )


@pytest.mark.parametrize("opset", [8, 10, 11, 13, 21])
@pytest.mark.parametrize("family", [elementwise, products, reductions, ordering])
def test_random_nodes(family, opset):
    compare_calls(drawn(family, opset, 10), opset=opset)


def test_cpp():
    families = (elementwise, products, reductions, ordering)
    compare_calls([call for family in families for call in drawn(family, 21, 1)], target="cpp")


def test_special_values():
    names = "Abs Neg Floor Ceil Round Reciprocal Sqrt Log Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNaN"
    calls = [Call(name, SPECIAL) for name in names.split()]
    calls += [Call("IsInf", SPECIAL, detect_negative=n % 2, detect_positive=n // 2) for n in range(4)]
    calls += [Call("Mod", SPECIAL[:, None], SPECIAL, fmod=1), Call("Pow", SPECIAL[:, None], SPECIAL)]

    compare_calls(calls)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inverse_hyperbolic_functions_keep_their_digits(dtype):
    limits = np.finfo(dtype)
    cases = {
        "Asinh": (np.arcsinh, [1e-30, -1e-5, -3, 9e8, -2e9, limits.max]),
        "Acosh": (np.arccosh, [1 + limits.eps, 1.001, 9e8, 2e9, limits.max]),
        "Atanh": (np.arctanh, [1e-30, -1e-5, 0.5, limits.eps - 1]),
    }
    each = [(op, function, dtype(x)) for op, (function, values) in cases.items() for x in values]

    wanted = [function(x) for _, function, x in each]
    compare_calls([Call(op, x) for op, _, x in each], wanted=wanted, tolerance=4 * limits.eps)


def test_integer_division_at_the_limits():
    a = np.int8([-128, -127, -1, 0, 1, 127])[:, None]
    b = np.int8([-128, -3, 1, 2, 127])
    wanted = [np.int8(a / np.float64(b)), np.fmod(a, b), a % b]

    compare_calls([Call("Div", a, b), Call("Mod", a, b, fmod=1), Call("Mod", a, b)], wanted=wanted)


def test_reductions_of_nothing_and_of_bools():
    empty, flags = floats(2, 0), np.array([[True, False], [True, True], [False, False]])
    calls = [Call(f"Reduce{name}", empty, [1], keepdims=0) for name in REDUCTIONS if name != "Mean"]
    wanted = [np.full(2, value, np.float32) for value in (0, 1, -np.inf, np.inf, 0, 0, 0, -np.inf, -np.inf)]
    calls += [Call("ReduceMax", flags, [1], keepdims=0), Call("ReduceMin", flags, [1], keepdims=0)]

    compare_calls(calls, wanted=[*wanted, flags.any(1), flags.all(1)])


def test_reductions_do_not_overflow_on_the_way():
    x = np.float32([[1000, 1000], [-np.inf, -np.inf], [np.inf, 1]])
    calls = [
        Call("ReduceLogSumExp", x, [1], keepdims=0),
        Call("ReduceL2", np.float16([300, 400]), keepdims=0),
    ]

    compare_calls(calls, wanted=[np.logaddexp.reduce(x, 1), np.float16(500)])


def test_top_k_of_a_vocabulary():
    compare_calls([Call("TopK", floats(1, 50_000).round(2), [5], results=2)])


def test_running_products():
    x = floats(2, 3)
    wanted = np.cumprod(np.c_[np.ones(2, np.float32), x[:, :0:-1]], 1)[:, ::-1]

    compare_calls([Call("CumProd", x, np.int32(-1), exclusive=1, reverse=1)], opset=26, wanted=[wanted])


def test_bitcast_is_exact():
    calls, wanted = [], []
    for real, whole in ((np.float16, np.uint16), (np.float32, np.int32), (np.float64, np.int64)):
        limits = np.finfo(real)
        powers = np.ldexp(real(1), np.arange(limits.minexp - limits.nmant, limits.maxexp))
        noise = np.frombuffer(np.random.default_rng(0).bytes(4000), real)
        x = np.concatenate(
            [powers, np.nextafter(powers, 0), [limits.max, np.inf], noise[~np.isnan(noise)]], dtype=real
        )
        x = np.concatenate([x, -x])
        there = Call("BitCast", x.view(whole), to=code_of(real))
        calls += [there, Call("BitCast", there, to=code_of(whole))]
        wanted += [x, x.view(whole)]

    compare_calls(calls, opset=26, wanted=wanted, tolerance=0)


def test_bitcast_refuses_what_it_cannot_keep():
    def message(x, dtype):
        return refusal([node("BitCast", ["x"], ["y"], to=code_of(dtype))], {"x": x}, opset=26)

    assert "isnan" in message(SPECIAL, np.int32)
    assert "bit_width" in message(ints(1), np.int32)
