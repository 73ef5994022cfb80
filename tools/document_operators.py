#!/usr/bin/env python3
"""Writes docs/operators.md, or FILE, from the operator maps. Usage: document_operators.py [FILE]"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
FORMATS = {"onnx": "ONNX", "graphdef": "TensorFlow GraphDef"}

INTRODUCTION = """# Operators

<!-- Written by tools/document_operators.py from configs/import/. Edit those. -->

What each operator of an [imported model](importing.md) becomes, by the built-in
[operator maps](operator-maps.md). An operator that is not on this page needs a rule of your own.
Constant nodes and calls of local functions need none.

| column | holds |
|---|---|
| opsets | those that the rules cover, each with its own meaning of the operator; "all" is all that have it |
| becomes | the components that it can call. The [library](library.md)'s reach a framework's own operators |
| limits | what its rules refuse. A component may also refuse types and sizes, and says so at import |

`QLinearMatMul` saturates, as its specification and ONNX Runtime do. The ONNX package's data for its four
`int8` tests wraps instead, so those elements differ.
"""


@dataclass
class Rule:
    since: int
    until: int | None
    components: list[str]
    condition: str | None  # None where the rule takes every node of its opsets.
    refusal: str | None
    is_sized_by_data: bool

    def covers(self, other: "Rule") -> bool:
        ends_later = self.until is None or (other.until is not None and other.until <= self.until)
        return self.since <= other.since and ends_later


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def read_rule(fields: dict[str, Any], libraries: list[str]) -> Rule:
    code = f"{fields.get('let', '')} {fields.get('value', '')}"
    called = [name for name in re.findall(r"\b(\w+\.\w+)\(", code) if name.partition(".")[0] in libraries]
    builtins = {"if": "an `if`", "loop": "a loop", "scan": "a loop", "einsum": "an equation"}
    condition = one_line(fields.get("when", True))
    return Rule(
        since=fields.get("since", 1),
        until=fields.get("until"),
        components=[builtins[fields["builtin"]]] if "builtin" in fields else [f"`{name}`" for name in called],
        condition=None if condition.lower() == "true" else condition,
        refusal=one_line(fields["refuse"]) if "refuse" in fields else None,
        is_sized_by_data=fields.get("sized_by_data", False),
    )


def read_maps(folder: Path) -> dict[str, list[Rule]]:
    operators: dict[str, list[Rule]] = defaultdict(list)
    for path in sorted(folder.glob("*.yaml")):
        content = yaml.safe_load(path.read_text(encoding="utf-8"))
        for name, rules in (content.get("ops") or {}).items():
            for fields in rules if isinstance(rules, list) else [rules]:
                operators[name].append(read_rule(fields, content.get("import", [])))
    return dict(sorted(operators.items(), key=lambda entry: ("." in entry[0], entry[0].lower())))


def opsets(rules: list[Rule]) -> str:
    first, ends = min(rule.since for rule in rules), [rule.until for rule in rules]
    if None in ends:
        return "all" if first == 1 else f"from {first}"
    return f"{first} to {max(end or 0 for end in ends)}"


def limits(rules: list[Rule]) -> list[str]:
    notes = [rule.refusal for rule in rules if rule.refusal]
    # A condition is a limit only if no later rule takes, or explains, the nodes that fail it.
    conditions = [
        f"`{rule.condition}`"
        for index, rule in enumerate(rules)
        if rule.condition and not rule.refusal
        if not any(later.condition is None and later.covers(rule) for later in rules[index + 1 :])
    ]
    if conditions:
        notes.append("needs " + " or ".join(dict.fromkeys(conditions)))
    if any(rule.is_sized_by_data for rule in rules):
        notes.append("where its size depends on data, only on `ref`")
    return list(dict.fromkeys(notes))


def table_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def section(title: str, operators: dict[str, list[Rule]]) -> list[str]:
    has_opsets = any(rule.since > 1 for rules in operators.values() for rule in rules)
    rows: list[list[str]] = []
    refused: dict[str, list[str]] = defaultdict(list)
    for name, rules in operators.items():
        working = [rule for rule in rules if not rule.refusal]
        if not working:
            refused["; ".join(limits(rules))].append(f"`{name}`")
            continue
        components = dict.fromkeys(name for rule in working for name in rule.components)
        becomes = ", ".join(components) or "an expression"
        rows.append([f"`{name}`", *[opsets(working)] * has_opsets, becomes, "; ".join(limits(rules))])
    heading = ["operator", *["opsets"] * has_opsets, "becomes", "limits"]
    lines = [f"## {title}", "", f"{len(rows)} operators are supported.", ""]
    lines += [table_row(heading), "|---" * len(heading) + "|", *map(table_row, rows), ""]
    if refused:
        lines += [table_row(["not supported", "why"]), "|---|---|"]
        lines += [*(table_row([", ".join(names), reason]) for reason, names in refused.items()), ""]
    return lines


def main(output: str = str(ROOT / "docs" / "operators.md")) -> None:
    lines = [INTRODUCTION]
    for folder, title in FORMATS.items():
        lines += section(title, read_maps(ROOT / "configs" / "import" / folder))
    Path(output).write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
