"""The sizes in a kernel's manifest: numbers, symbols, and formulas of them."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence

LARGEST = 2**48
NAME = re.compile(r"`((?:[^`]|``)*)`|(?!min\(|max\()(?<![^ (-])([^ ()+*/%,0-9-][^ ()+*/%,-]*)")
OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.FloorDiv: lambda a, b: a // b if b else 0,
    ast.Mod: lambda a, b: a % b if b else 0,
}


class Size:
    def __init__(self, written: int | str, symbols: Sequence[str]) -> None:
        self.text = str(written)
        # A symbol alone has no backquotes. In a formula each becomes a string, since it may be any text.
        is_symbol = isinstance(written, str) and written in symbols
        source = (
            repr(written)
            if is_symbol
            else NAME.sub(lambda name: repr(name[2] or name[1].replace("``", "`")), self.text)
        )
        self.tree = ast.parse(source, mode="eval").body
        self.symbols = {
            node.value
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }

    def at(self, values: Mapping[str, int]) -> int:
        return evaluate(self.tree, values)


def evaluate(node: ast.expr, values: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(value=str(symbol)):
            return values[symbol]
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp(op=ast.USub()):
            return -evaluate(node.operand, values)
        case ast.BinOp():
            return OPERATORS[type(node.op)](evaluate(node.left, values), evaluate(node.right, values))
        case ast.Call(func=ast.Name(id=name)):
            return {"min": min, "max": max}[name](evaluate(argument, values) for argument in node.args)
    raise ValueError(f"{ast.unparse(node)} is no size")


def solve(axes: Sequence[tuple[Size, int]]) -> dict[str, int]:
    """Gives each symbol that some axis is a linear function of."""
    values: dict[str, int] = {}
    for size, length in axes:
        if isinstance(size.tree, ast.Constant) and size.symbols:
            values.setdefault(size.text, length)
    for _ in axes:
        for size, length in axes:
            if len(unknown := size.symbols - values.keys()) == 1:
                values.update(invert(size, length, unknown.pop(), values))
    return values


def invert(size: Size, length: int, symbol: str, known: Mapping[str, int]) -> dict[str, int]:
    """Where no value gives the length, a near one, so that the caller can name a shape that would do."""
    start, *others = (size.at({**known, symbol: value}) for value in (0, 1, 2, LARGEST))
    slope = others[0] - start
    if slope == 0 or others != [start + slope * value for value in (1, 2, LARGEST)]:
        return {}
    return {symbol: max((length - start) // slope, 0)}
