"""The JSON Schemas agree with the commands on what a design and an op config may be."""

import json
import re

import pytest
import yaml
from harness import CASES, EXAMPLES, ROOT, design, refused, write
from jsonschema import Draft7Validator

SCHEMAS = {
    name: json.loads((ROOT / f"schemas/{name}.schema.json").read_text()) for name in ("design", "op-config")
}


def faults(schema, text):
    return [
        error.message
        for error in Draft7Validator(SCHEMAS[schema]).iter_errors(yaml.load(text, yaml.CSafeLoader))
    ]


def test_every_design_and_config_of_the_project_is_valid():
    for schema in SCHEMAS.values():
        Draft7Validator.check_schema(schema)
    paths = [*EXAMPLES.rglob("*.yaml"), *(ROOT / "templates").rglob("*.yaml"), *CASES.glob("designs/*.yaml")]
    paths += [*(ROOT / "configs").glob("*.yaml"), *(ROOT / "configs/library").glob("*.yaml")]
    assert len(paths) > 50
    for path in paths:
        text = path.read_text(encoding="utf-8")
        is_design = re.search(r"^(components|import):", text, re.MULTILINE)
        assert not faults("design" if is_design else "op-config", text), path


@pytest.mark.parametrize(
    "component",
    [
        "{bodies: [y = 1]}",
        "{args: {y: output f32}}",
        "{args: [y output f32]}",
        "{body: [{for: t < 3}]}",
        "{body: [{for: t < 3, do: [y = 1], limit: 3}]}",
        "{body: [{for: t < 3, unroll: maybe, do: [y = 1]}]}",
        "{body: [{while: go, do: [y = 1]}]}",
        "{body: [{if: go, then: [{fro: t < 3, do: [y = 1]}]}]}",
        "{body: [{else: y = 1}]}",
    ],
)
def test_a_slip_in_a_design_is_found_by_both(component):
    text = f"components: {{main: {component}}}"
    assert faults("design", text)
    refused("flatten", write("design.yaml", text))


@pytest.mark.parametrize(
    "text",
    [
        "{extends: cpp, op: {}}",
        "{extends: cpp, writer: c}",
        "{extends: cpp, types: {f33: float}}",
        "{extends: numpy, ops: {exp: {cal: f}}}",
        "{extends: numpy, ops: {exp: {call: f, types: [real]}}}",
        "{extends: numpy, ops: {exp: {call: f, args: [{literally: a}]}}}",
        "{extends: numpy, python: {style: objects}}",
        "{extends: onnx, onnx: {opset: newest}}",
        "{extends: verilog, verilog: {delays: {divide: 3}}}",
    ],
)
def test_a_slip_in_a_config_is_found_by_both(text):
    assert faults("op-config", text)
    refused("translate", design(["y: output i32"], ["y = 1"]), "--target", write("config.yaml", text), "-o.")
