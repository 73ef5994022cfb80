"""Runs the commands that are installed with the package."""

import importlib.metadata
import os
import shutil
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
    if shutil.which(name) is None:
        raise Error(f"{name} is not on PATH; install hdfg with pip, which brings the commands too")
    return name


def each(given: StrPath | Sequence[StrPath] | None) -> list[str]:
    return [str(item) for item in ([given] if isinstance(given, str | os.PathLike) else given or ())]


def value_text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(value_text, value))}]"
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def option_words(options: DesignOptions, scratch: Path) -> Iterator[str]:
    if unknown := options.keys() - DesignOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    yield from (f"--top={top}" for top in each(options.get("top")))
    yield from (f"--dim={name}={size}" for name, size in (options.get("dims") or {}).items())
    yield from (f"--type={name}={type_}" for name, type_ in (options.get("types") or {}).items())
    yield from (f"-I{folder}" for folder in each(options.get("include")))
    yield from each(options.get("flags"))
    params = options.get("params") or {}
    if not isinstance(params, Mapping):
        yield f"--params={params}"
        return
    for number, (name, value) in enumerate(params.items()):
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            np.save(
                scratch / f"{number}.npy",
                array.astype("f4") if array.dtype.name == "bfloat16" else array,
                allow_pickle=False,
            )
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
