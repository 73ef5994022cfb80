"""A loaded kernel, called on NumPy arrays."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .commands import Error
from .elements import Array, from_storage, storage_type, to_storage
from .sizes import Size, solve


class Port:
    def __init__(self, entry: Mapping[str, Any], symbols: Sequence[str] = ()) -> None:
        self.name: str = entry["name"]
        self.type: str = entry["type"]
        self.shape = [Size(size, symbols) for size in entry["shape"]]

    def __repr__(self) -> str:
        return f"{self.name}: {self.type}[{', '.join(size.text for size in self.shape)}]".removesuffix("[]")

    def shape_at(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(size.at(sizes) for size in self.shape)


class Instance:
    """The C interface. ctypes lets other threads run during a call, so each use takes the lock."""

    def __init__(self, library: Path, weights: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        self.library.model_create.restype = self.library.model_state.restype = ctypes.c_void_p
        self.library.model_message.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p(self.library.model_create(os.fsencode(weights)))
        if not self.handle:
            raise MemoryError("there is not enough memory for the kernel's tensors")
        self.lock = threading.Lock()
        weakref.finalize(self, self.library.model_destroy, self.handle).atexit = False


class Entry:
    """The run function of one top."""

    def __init__(self, instance: Instance, entry: Mapping[str, Any]) -> None:
        self._instance = instance
        self._run = instance.library[entry.get("function", "model_run")]
        self._symbols: list[str] = entry["dims"]
        self.inputs = [Port(port, self._symbols) for port in entry["inputs"]]
        self.outputs = [Port(port, self._symbols) for port in entry["outputs"]]

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        """Gives the output, or a tuple of them in declared order. The inputs' shapes give the open sizes."""
        arrays = self._arrays(inputs, named)
        sizes = self._sizes(arrays)
        results = [
            np.empty([max(n, 0) for n in port.shape_at(sizes)], storage_type(port.type))
            for port in self.outputs
        ]
        arguments = [ctypes.c_int64(sizes[symbol]) for symbol in self._symbols]
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays + results]
        with self._instance.lock:
            status = self._run(self._instance.handle, *arguments, *pointers)
        if status != 0:
            raise Error(self._instance.library.model_message(status).decode(errors="replace"))
        outputs = tuple(
            from_storage(array, port.type) for array, port in zip(results, self.outputs, strict=True)
        )
        return outputs[0] if len(outputs) == 1 else outputs

    def _arrays(self, inputs: Sequence[ArrayLike], named: Mapping[str, ArrayLike]) -> list[Array]:
        names = [port.name for port in self.inputs]
        if len(inputs) > len(names) or named.keys() != set(names[len(inputs) :]):
            raise TypeError(
                f"give each input once, also one that has a default: {', '.join(map(repr, self.inputs))}"
            )
        values = [*inputs, *(named[name] for name in names[len(inputs) :])]
        return [
            to_storage(value, port.type, port.name) for value, port in zip(values, self.inputs, strict=True)
        ]

    def _sizes(self, arrays: Sequence[Array]) -> dict[str, int]:
        pairs = list(zip(self.inputs, arrays, strict=True))
        for port, array in pairs:
            if array.ndim != len(port.shape):
                raise Error(f"the input {port!r} cannot take the shape {array.shape}")
        sizes = solve([axis for port, array in pairs for axis in zip(port.shape, array.shape, strict=True)])
        for symbol in self._symbols:
            if symbol not in sizes:
                raise Error(
                    f"the inputs' shapes do not settle {symbol!r}; compile with dims={{{symbol!r}: SIZE}}"
                )
        for port, array in pairs:
            if (wanted := port.shape_at(sizes)) != array.shape:
                raise Error(f"the input {port!r} must have the shape {wanted}, not {array.shape}")
        return sizes


class State(Mapping[str, Array]):
    """Each state by flat name. Reading one gives a read-only copy, and assigning sets it."""

    def __init__(self, instance: Instance, entries: Sequence[Mapping[str, Any]]) -> None:
        self._instance = instance
        self._ports = {entry["name"]: Port(entry) for entry in entries}

    def __iter__(self) -> Iterator[str]:
        return iter(self._ports)

    def __len__(self) -> int:
        return len(self._ports)

    def __getitem__(self, name: str) -> Array:
        port = self._ports[name]
        array = np.empty(port.shape_at({}), storage_type(port.type))
        with self._instance.lock:
            ctypes.memmove(array.ctypes.data, self._address(name), array.nbytes)
        array = from_storage(array, port.type)
        array.flags.writeable = False
        return array

    def __repr__(self) -> str:
        return f"<hdfg.State {list(self._ports.values())}>"

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        port = self._ports[name]
        array = to_storage(np.broadcast_to(value, port.shape_at({})), port.type, name)
        with self._instance.lock:
            ctypes.memmove(self._address(name), array.ctypes.data, array.nbytes)

    def _address(self, name: str) -> int:
        return int(self._instance.library.model_state(self._instance.handle, name.encode()) or 0)


class Kernel:
    """One instance of a design, with its own state. With several tops, call those of `entries`."""

    def __init__(self, library: Path, folder: Path) -> None:
        manifest = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        self._instance = Instance(library, folder / "model.weights")
        self.entries = {
            entry["name"]: Entry(self._instance, entry) for entry in manifest.get("entries", [manifest])
        }
        self.state = State(self._instance, manifest["state"])

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        """Runs the design once. Gives the output, or a tuple of them in declared order."""
        if len(self.entries) > 1:
            raise TypeError(
                f"this kernel has several tops; call one of its entries: {', '.join(self.entries)}"
            )
        return next(iter(self.entries.values()))(*inputs, **named)

    def __repr__(self) -> str:
        signatures = (f"{entry.inputs} -> {entry.outputs}" for entry in self.entries.values())
        return f"<hdfg.Kernel {'; '.join(signatures)}>"

    def reset(self) -> None:
        """Gives each state its initial value."""
        with self._instance.lock:
            self._instance.library.model_reset(self._instance.handle)
