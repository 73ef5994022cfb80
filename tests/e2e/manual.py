"""Follows a page of the manual.

A block that comes after a line such as "Save this as `a.yaml`:" is written to that file. Each `$` line of a
`console` block is run, and must print the lines below it, where `...` stands for any text.
"""

import os
import re
import subprocess

from harness import BIN, ROOT, write

BLOCK = re.compile(r"(?:`(?P<file>[^`\s]+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)


def follow(command, shown):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=environment,
        check=False,
    )
    pattern = ".*".join(re.escape(part) for part in re.split(r"\.\.\.\n?", shown))
    assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"$ {command}\n{done.stdout}"
    assert done.returncode == (1 if "error:" in shown else 0)


def follow_page(name):
    """Gives the number of commands that it ran."""
    commands = 0
    for block in BLOCK.finditer((ROOT / "docs" / name).read_text(encoding="utf-8")):
        if block["language"] == "console":
            for step in re.split(r"^\$ ", block["text"], flags=re.MULTILINE)[1:]:
                follow(*step.split("\n", 1))
                commands += 1
        elif block["file"]:
            write(block["file"], block["text"])
    return commands
