"""The fallbacks and rewrites, through a NumPy target from which nearly every rule is withheld."""

import re

import numpy as np
import pytest
from harness import ROOT, assert_same, design, refused, write
from operations import TYPES, both_results, check_operations, check_primitives
from translated import translate

CORE = {
    *("equal", "less", "add", "sub", "mul", "div", "pow", "sqrt", "exp", "log", "bit_and", "floor_div"),
    *(
        f"primitive.{name}"
        for name in ("cast", "where", "size", "arange", "reshape", "transpose", "take", "check")
    ),
}
# Each is narrowed to the types that no fallback can stand in for.
NARROWED = {
    **dict.fromkeys(("div", "pow", "sqrt", "exp", "log"), "f32, f64"),
    **dict.fromkeys(("equal", "less", "add", "sub", "mul"), "i64, f32, f64"),
    **dict.fromkeys(("bit_and", "floor_div"), "i64"),
}
USUAL = "concat matmul sum max"
PARTS = {"real", "imag", "complex"}


def numpy_with(rules, *, without_types=()):
    """Writes a config like NumPy's that has only these of its rules."""
    text = (ROOT / "configs" / "numpy.yaml").read_text(encoding="utf-8")
    sections = {part.split(":")[0]: part for part in re.split(r"\n(?=[\w-]+:)", "\n" + text)[1:]}
    entries = {part.split(":")[0]: part for part in re.split(r"\n  (?=[\w.]+:)", sections["ops"])[1:]}
    operators = {"equal": "==", "less": "<", "add": "+", "sub": "-", "mul": "*", "div": "/", "bit_and": "&"}
    for name, types in NARROWED.items():
        function = {"pow": "power", "floor_div": "floor_divide"}.get(name, name)
        spelling = f"operator: '{operators[name]}'" if name in operators else f"call: np.{function}"
        entries[name] = f"{name}: {{types: [{types}], {spelling}}}"
    sections["ops"] = "\n  ".join(["ops:", *(entries[name] for name in sorted(rules))])
    for name in without_types:
        sections["types"] = re.sub(rf"\n  {name}: .*", "", sections["types"])
    del sections["extends"]
    return write("small.yaml", "\n".join(sections.values()))


@pytest.mark.parametrize("name", TYPES)
def test_operations_from_the_core(name):
    check_operations(numpy_with(CORE | PARTS), name, ulps=16 if name[0] == "c" else 4)


@pytest.mark.parametrize(
    ("name", "more"),
    [("bool", ""), ("u64", ""), ("f32", ""), ("i8", USUAL), ("c64", USUAL), ("f16", "scatter")],
)
def test_primitives_from_the_core(name, more):
    check_primitives(numpy_with(CORE | PARTS | {f"primitive.{word}" for word in more.split()}), name)


def test_take_from_gather():
    check_primitives(numpy_with(CORE - {"primitive.take"} | {"primitive.gather"}), "f32")


def test_types_that_the_target_lacks_are_carried_in_others():
    source = design(
        ["n: input i64[N]", "x: input f32[N]", "wrapped: output i64[N]", "z: output f32[N]"],
        [
            "hash = u64(n) * 0x9e3779b97f4a7c15",
            "{for: t < 2, do: ['hash = max(hash >> 3, u64(n)) // 5']}",
            "wrapped = i64(hash) + i64(u32(n) * 77777 // 3) + i64(i8(n) + 100 < 0)",
            "wave = complex(x, 1)",
            "{for: t < 2, do: ['wave = wave * wave + [1j, 2][t]']}",
            "z = imag(wave) + f32(f16(x / 7)) + f32(bf16(x / 7))",
        ],
    )
    target = numpy_with(CORE, without_types=["u64", "u32", "i8", "f16", "c64"])
    inputs = {"n": np.array([0, -1, 100, 2**62 + 3]), "x": np.array([0, 1, -3, 0.5], np.float32)}
    got, wanted = both_results(source, target, inputs)
    assert_same(got["wrapped"], wanted["wrapped"])
    assert_same(got["z"], wanted["z"])


def test_every_tie_between_two_bf16_goes_to_even():
    source = design(["x: input f32[N]", "y: output f32[N]"], ["y = f32(bf16(x))"])
    bits = (np.arange(2**16, dtype=np.uint32) << 16)[:, None] + np.uint32([0x7FFF, 0x8000, 0x8001])
    got, wanted = both_results(source, "numpy", {"x": bits.ravel().view(np.float32)})
    assert_same(got["y"], wanted["y"])


def test_a_long_fallback_is_one_named_function():
    source = design(["x: input f64[3]", "y: output f64[3]"], ["y = erf(erf(x))"])
    assert (translate(source, "numpy") / "model.py").read_text(encoding="utf-8").count("def erf") == 1


def test_what_has_no_exact_form_is_refused_at_its_line():
    source = design(["x: input f64[3]", "y: output f64[3]"], ["z = x + 1", "y = sinh(z)"])
    message = refused("translate", source, "--target", numpy_with(CORE - {"exp"}), "-o", "out")
    assert "design.yaml:8:" in message
    assert "the target 'small' has no rule for 'sinh' on f64" in message


def test_a_refusal_in_the_library_names_the_call():
    source = design(["x: input f64[3]", "y: output f64[3]"], ["y = nn.softmax(x)"], others="import: [nn]\n")
    message = refused("translate", source, "--target", numpy_with(CORE - {"exp"}), "-o", "out")
    assert re.search(r"design.yaml:7:\d+: note: in instance 'softmax0' of 'nn.softmax'", message)


def test_a_port_of_a_missing_type_is_refused():
    source = design(["x: input bf16[3]", "y: output f32[3]"], ["y = x"])
    message = refused("translate", source, "--target", "numpy", "-o", "out")
    assert "'x' is bf16, a type that the target 'numpy' lacks" in message
