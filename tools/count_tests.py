#!/usr/bin/env python3
"""Prints `N passed, N failed` over the test cases of a Meson run. Usage: count_tests.py TESTLOG.json"""

import json
import re
import sys
from pathlib import Path

# The closing line of doctest or of pytest.
SUMMARY = re.compile(r"^\[doctest\] test cases:.*|^.*\d+ (?:passed|failed).* in [\d.]+s.*", re.MULTILINE)


def count(output: str, succeeded: bool) -> tuple[int, int]:
    """A program that prints no summary is one case, and one that fails has a failed case."""
    summaries = SUMMARY.findall(output)
    if not summaries:
        return (1, 0) if succeeded else (0, 1)
    passed = sum(map(int, re.findall(r"(\d+) passed", summaries[-1])))
    failed = sum(map(int, re.findall(r"(\d+) (?:failed|error)", summaries[-1])))
    return passed, failed if succeeded else max(failed, 1)


def main() -> int:
    runs = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    counts = [count(run["stdout"] or "", run["result"] == "OK") for run in runs]
    passed, failed = sum(pair[0] for pair in counts), sum(pair[1] for pair in counts)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
