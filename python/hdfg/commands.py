"""Runs the commands that are installed with the package."""

import importlib.metadata
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

StrPath = str | os.PathLike[str]


class Error(Exception):
    """A design or an input that is refused, with the command's own message."""


class DesignOptions(TypedDict, total=False):
    """What the commands' options of the same names take. `flags` holds any others, as they are typed."""

    top: str | Sequence[str]
    dims: Mapping[str, int]
    types: Mapping[str, str]
    params: Mapping[str, Any] | StrPath
    include: Sequence[StrPath]
    flags: Sequence[str]


@cache
def find_command(name: str) -> str:
    """The wheel's own copy, since an environment's scripts need not be on PATH."""
    for distribution in importlib.metadata.distributions(name="hdfg"):
        for file in distribution.files or ():
            if file.name == name and Path(file.locate()).is_file():
                return str(file.locate())
    return name


def value_text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(value_text, value))}]"
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def option_words(options: DesignOptions, scratch: Path) -> Iterator[str]:
    if unknown := options.keys() - DesignOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    tops = options.get("top", ())
    yield from (f"--top={top}" for top in ([tops] if isinstance(tops, str) else tops))
    yield from (f"--dim={name}={size}" for name, size in options.get("dims", {}).items())
    yield from (f"--type={name}={type_}" for name, type_ in options.get("types", {}).items())
    yield from (f"-I{folder}" for folder in options.get("include", ()))
    yield from options.get("flags", ())
    params = options.get("params", {})
    if not isinstance(params, Mapping):
        yield f"--params={params}"
        return
    for number, (name, value) in enumerate(params.items()):
        if hasattr(value, "__array__"):
            np.save(scratch / f"{number}.npy", np.asarray(value), allow_pickle=False)
            value = scratch / f"{number}.npy"
        yield f"--param={name}={value_text(value)}"


def run_command(verb: str, design: StrPath, words: Sequence[str], options: DesignOptions) -> None:
    with tempfile.TemporaryDirectory(prefix="hdfg-") as scratch:
        command = [find_command(f"hdfg-{verb}"), *words, *option_words(options, Path(scratch)), "--", design]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode != 0:
        raise Error(done.stderr.rstrip())
    if done.stderr:
        warnings.warn(done.stderr.rstrip(), stacklevel=3)
