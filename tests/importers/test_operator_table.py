import re

import onnx.defs
from harness import ROOT


def test_every_onnx_operator_is_listed_as_supported_or_not():
    page = (ROOT / "docs" / "operators.md").read_text(encoding="utf-8").partition("## TensorFlow")[0]
    listed = {name for cell in re.findall(r"^\| (`.*?`) \|", page, re.M) for name in cell.split("`")}

    defined = {f"{schema.domain}.{schema.name}".lstrip(".") for schema in onnx.defs.get_all_schemas()}

    assert sorted(defined - listed) == ["Constant"], "give each a rule, or a `refuse`"
