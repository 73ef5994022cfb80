#!/usr/bin/env python3
"""Writes docs/library.md, or FILE, from the templates and their rules. Usage: document_library.py [FILE]"""

import re
import sys
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ["array", "nn", "linalg", "dsp", "ml", "control"]
MOST_SIZES = 3  # A longer chain of formulas says less than the component's own words.

INTRODUCTION = """# The library

<!-- Written by tools/document_library.py from templates/ and configs/library/. Edit those. -->

`import: [nn, linalg]` makes a library's components available as `nn.linear` and `linalg.solve`. They are
ordinary YAML in [`templates/`](../templates), compiled into the commands; `-I DIR` puts `DIR/NAME.yaml`
before a built-in library of that name, and adds libraries of your own.

```yaml
import: [linalg, nn]
components:
  main:
    args:
      - image: input f32[Batch, 3, 32, 32]
      - best: output i64[Batch, 3]
    body:
      - conv: h = nn.Conv2d(image, 8, 3, stride=2, padding=1)
      - fc: logit = nn.Linear(nn.global_avg_pool(nn.relu(h)), 10)
      - _, best = linalg.topk(logit, 3)
```

- An entry gives the call, then its arguments as [declared](language.md#declarations). One with no kind is an
  input or an output.
- Sizes may be symbols, unless the entry says that they are fixed or a state has them.
- A negative axis counts from the end. A list with one item for each axis of a
  [pack](language.md#components-for-any-rank), such as `stride`, also takes a single integer.
- "Mapped in" names the targets that call their own operator for the component, for the types and options in
  [`configs/library/`](../configs/library). Any other call is opened, so a layer reaches the operator of the
  function that it calls, and a product or a convolution reaches the target's through its equations.
"""


def load(path: Path) -> Any:
    """Every scalar stays text, as in a design."""
    return yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)


class Declaration:
    def __init__(self, item: dict[str, str]) -> None:
        ((self.name, text),) = item.items()
        declared, _, self.default = text.partition(" = ")
        self.kind, _, self.type = declared.partition(" ")

    def in_call(self) -> str:
        return f"{self.name}={self.default}" if self.default else self.name

    def described(self) -> str:
        kind = "" if self.kind in ("input", "output") else f"{self.kind} "
        return f"`{self.name}: {kind}{self.type}`"


def paragraph(text: str) -> str:
    return " ".join(text.split())


def sizes_used(text: str, lets: list[str]) -> list[str]:
    """The `let` lines that `text` depends on, in their order."""
    used: list[str] = []
    for let in reversed(lets):
        if let.partition(" = ")[0] in re.findall(r"\w+", " ".join([text, *used])):
            used.insert(0, let)
    return used


def entry(name: str, component: dict[str, Any], targets: list[str]) -> str:
    args = [Declaration(item) for item in component["args"]]
    given = [arg for arg in args if arg.kind != "output"]
    outputs = [arg for arg in args if arg.kind == "output"]
    owned = [Declaration(item) for item in component.get("locals", [])]
    owned = [local for local in owned if local.kind in ("param", "const", "state")]
    lets = sizes_used(" ".join(arg.type for arg in outputs + owned), component.get("let", []))
    results = f"{', '.join(arg.name for arg in outputs)} = " if outputs else ""
    rows = {
        "Takes": [arg.described() for arg in given],
        "Gives": [arg.described() for arg in outputs],
        "With": [f"`{let}`" for let in lets] if len(lets) <= MOST_SIZES else [],
        "Owns": [local.described() for local in owned],
        "Mapped in": targets,
    }
    lines = [f"#### `{results}{name}({', '.join(arg.in_call() for arg in given)})`", ""]
    lines += [paragraph(component["doc"]), ""]
    return (
        "\n".join(lines + [f"- {label} {', '.join(items)}" for label, items in rows.items() if items]) + "\n"
    )


def section(library: str, rules: dict[str, set[str]]) -> list[str]:
    path = ROOT / "templates" / f"{library}.yaml"
    module = load(path)
    # A comment that stands alone between components heads those after it.
    headed = re.findall(r"^  # (.+)\n\n  (\w+):$", path.read_text(encoding="utf-8"), re.MULTILINE)
    headings = {first: heading for heading, first in headed}
    parts = [f"## `{library}`\n", paragraph(module["doc"]) + "\n"]
    for name, component in module["components"].items():
        if name in headings:
            parts.append(f"### {headings[name]}\n")
        if not name.startswith("_"):
            targets = [target for target, names in rules.items() if f"{library}.{name}" in names]
            parts.append(entry(f"{library}.{name}", component, targets))
    return parts


def main(output: str = str(ROOT / "docs" / "library.md")) -> None:
    rules = {
        path.stem: set(load(path)["ops"]) for path in sorted((ROOT / "configs" / "library").glob("*.yaml"))
    }
    parts = [INTRODUCTION, *(part for library in LIBRARIES for part in section(library, rules))]
    Path(output).write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
