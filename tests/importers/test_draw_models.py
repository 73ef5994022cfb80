"""Published models that have no scopes, drawn with no options."""

from pathlib import Path

import onnx
import pytest
from drawings import draw_every_format
from harness import hdfg

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def test_densenet_shows_its_four_dense_blocks():
    path = LIGHT / "light_densenet121.onnx"
    texts = draw_every_format(path)
    assert {text for text in texts if "×" in text} == {f"{count} × 11 steps" for count in (6, 12, 24, 16)}
    assert "to depth 0, with long bodies folded, without params" in hdfg("draw", path).stderr


@pytest.mark.parametrize("name", ["inception_v2", "resnet50", "shufflenet", "squeezenet"])
def test_the_picture_is_small(name):
    dot = hdfg("draw", LIGHT / f"light_{name}.onnx").stdout
    assert 10 < dot.count("shape=") <= 120
