"""NumPy arrays in the element types of the C interface."""

import contextlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .commands import Error

Array: TypeAlias = NDArray[Any]


def storage_type(type_: str) -> np.dtype[Any]:
    """NumPy has no bf16, so that is held as its bits."""
    if type_ in ("bool", "bf16"):
        return np.dtype("?" if type_ == "bool" else "u2")
    return np.dtype(f"{type_[0]}{int(type_[1:]) // 8}")


def to_storage(value: ArrayLike, type_: str, name: str) -> Array:
    """Dense and aligned, and copied only if it must be. Floats are rounded, but nothing else is lost."""
    given = np.asarray(value)
    if given.dtype.name == "bfloat16":
        given = given.astype("f4")
    wanted = np.dtype("f4") if type_ == "bf16" else storage_type(type_)
    if given.dtype.kind not in ("biufc" if wanted.kind == "c" else "biuf"):
        raise Error(f"{name!r} is {type_}, and cannot take {given.dtype}")
    if wanted.kind in "iu" and given.dtype.kind == "f" and isinstance(value, list | tuple):
        # NumPy has made floats of a list such as [2**63 + 1, 1].
        with contextlib.suppress(OverflowError, ValueError):
            exact = np.array(value, wanted)
            given = exact if np.array_equal(exact.astype(object), np.array(value, object)) else given
    with np.errstate(invalid="ignore"):
        array = np.require(given, wanted, ["C", "A"])
    if wanted.kind in "biu" and given.dtype != wanted and not np.array_equal(array, given):
        raise Error(f"{name!r} is {type_}, and is given a number that is not")
    if type_ != "bf16":
        return array
    bits = array.view("u4").astype("u8")
    nearest = (bits + np.uint64(0x7FFF) + (bits >> np.uint64(16)) % np.uint64(2)) >> np.uint64(16)
    return np.require(np.where(np.isnan(array), 0x7FC0, nearest), "u2", ["C", "A"])


def from_storage(array: Array, type_: str) -> Array:
    return np.asarray(array.astype("u4") << np.uint32(16)).view("f4") if type_ == "bf16" else array
