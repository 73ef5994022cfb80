"""Builds generated C++, once for each source, compiler and CPU."""

import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .commands import Error

FLAGS = ("-std=c++17", "-O3", "-march=native", "-fopenmp", "-fPIC")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "hdfg"


def run_compiler(words: Sequence[str], folder: Path) -> bytes:
    try:
        done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise Error(f"cannot run {words[0]!r}: install g++ or clang, or name a compiler in CXX") from error
    if done.returncode != 0:
        raise Error("the generated code does not build:\n" + done.stderr.decode(errors="replace"))
    return done.stdout


def build_library(folder: Path, include_folders: Sequence[Path]) -> Path:
    """The shared library of `model.cpp` in `folder`."""
    if json.loads((folder / "model.json").read_bytes())["target"] != "cpp":
        raise Error("compile takes the target cpp, or an op config that extends it; translate takes any")
    words = [*shlex.split(os.environ.get("CXX") or "c++"), *FLAGS]
    words[0] = str(Path(words[0]).absolute()) if os.sep in words[0] else words[0]
    includes = [f"-iquote{path.absolute()}" for path in include_folders]
    # The macros name the compiler and the CPU, and the text holds each file that a config includes.
    expanded = run_compiler([*words, *includes, "-E", "-P", "-dD", "model.cpp"], folder)
    library = cache_folder() / f"{hashlib.sha256(shlex.join(words).encode() + expanded).hexdigest()}.so"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        # No other process may find half a file.
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            draft = Path(scratch) / library.name
            run_compiler([*words, *includes, "-shared", "model.cpp", "-o", str(draft)], folder)
            draft.replace(library)
    return library
