#!/usr/bin/env python3
"""Writes the C++ file behind hdfg/resources.h. Usage: embed_resources.py ROOT OUTPUT FILE..."""

import sys
from pathlib import Path

DELIMITER = "hdfg_resource"

SOURCE = """#include "hdfg/resources.h"

#include <vector>

namespace hdfg {{

std::span<const Resource> all_resources() {{
  static const std::vector<Resource> resources = {{
{rows}  }};
  return resources;
}}

std::optional<std::string_view> find_resource(std::string_view path) {{
  for (const Resource& resource : all_resources()) {{
    if (resource.path == path) return resource.text;
  }}
  return std::nullopt;
}}

}}  // namespace hdfg
"""


def main(root: str, output: str, *files: str) -> None:
    paths = {Path(file).resolve().relative_to(Path(root).resolve()).as_posix(): Path(file) for file in files}
    rows = "".join(
        f'      {{"{name}", R"{DELIMITER}({path.read_text(encoding="utf-8")}){DELIMITER}"}},\n'
        for name, path in sorted(paths.items())
    )
    Path(output).write_text(SOURCE.format(rows=rows), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
