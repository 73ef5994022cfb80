"""Compile, translate and draw hdfg's designs, and the models that it imports."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .building import build_library
from .commands import DesignOptions, Error, StrPath, each, run_command
from .kernel import Kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["DesignOptions", "Diagram", "Error", "Kernel", "compile", "draw", "translate"]


def translate(
    design: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    name: str | None = None,
    **options: "Unpack[DesignOptions]",
) -> list[Path]:
    """Writes a target's files into the folder `output`, and gives their paths."""

    def files() -> set[tuple[Path, int]]:
        """A file that is replaced gets a new inode."""
        return {(file, file.stat().st_ino) for file in Path(output).glob("*") if file.is_file()}

    earlier = files()
    naming = [] if name is None else [f"--name={name}"]
    run_command("translate", design, [f"--target={target}", f"--output={output}", *naming], options)
    return sorted(file for file, _ in files() - earlier)


def compile(design: StrPath, *, target: StrPath = "cpp", **options: "Unpack[DesignOptions]") -> Kernel:
    """A new instance of the design as C++. The compiler runs only for source that it has not built before.

    `target` may be an op config that extends cpp.
    """
    with tempfile.TemporaryDirectory(prefix="hdfg-") as scratch:
        run_command(
            "translate", design, [f"--target={target}", f"--output={scratch}", "--name=model"], options
        )
        folders = [Path(target).parent, *map(Path, each(options.get("include")))] if target != "cpp" else []
        return Kernel(build_library(Path(scratch), folders), Path(scratch))


@dataclass(frozen=True, repr=False)
class Diagram:
    """A notebook shows it."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def draw(
    design: StrPath,
    output: StrPath | None = None,
    *,
    depth: int | None = None,
    focus: str | None = None,
    **options: "Unpack[DesignOptions]",
) -> Diagram:
    """The design as a picture. It is also written to `output`, in the format of its extension."""
    words = [f"--{key}={value}" for key, value in (("depth", depth), ("focus", focus)) if value is not None]
    if output is not None:
        run_command("draw", design, [*words, f"--output={output}"], options)
    with tempfile.TemporaryDirectory(prefix="hdfg-") as scratch:
        picture = Path(scratch) / "picture.svg"
        run_command("draw", design, [*words, f"--output={picture}"], options)
        return Diagram(picture.read_text(encoding="utf-8"))
