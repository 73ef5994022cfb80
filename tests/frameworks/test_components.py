"""Every component of the standard library, against PyTorch, SciPy or NumPy.

The frameworks that compile take long, so they get the groups in which they have operators of their own. With
HDFG_ALL_GROUPS=1 they get all, as the other targets do.
"""

import os
import re
import zlib
from functools import cache

import numpy as np
import onnx
import pytest
import torch
import torchvision
from harness import EXAMPLES, ROOT, assert_same, hdfg, refused, results, write
from library_cases import GROUPS
from library_cases.case import STEPS, Design
from library_cases.operators import OPERATORS
from translated import TARGETS, load

TOLERANCE = {np.float32: 1e-5, np.float64: 1e-12}
COMPILING = [] if os.environ.get("HDFG_ALL_GROUPS") else ["jax", "tensorflow", "tvm"]
PAIRS = [
    (target, group) for target in TARGETS for group in (OPERATORS[target] if target in COMPILING else GROUPS)
]


@cache
def cases_of(group):
    return list(GROUPS[group](np.random.default_rng(zlib.crc32(group.encode()))))


def written(design):
    """The design's file, and the options that give it its params."""
    np.savez("params.npz", **design.params)
    return write("design.yaml", design.text()), "--params", "params.npz", "--strict"


def assert_as_expected(got, design):
    wrong = []
    for name, wanted in design.expected.items():
        try:
            assert_same(got[name], wanted, TOLERANCE[design.types["f"].type])
        except AssertionError as error:
            wrong.append(f"{design.calls[name]}: {error}")
    assert not wrong, "\n".join(wrong)


def check_with_hdfg_run(design, target):
    # A stored graph keeps its sizes open, which the inputs would otherwise fix.
    hdfg("flatten", *written(design), "--depth", 0, "-o", "design.hdfg")
    np.savez("inputs.npz", **design.inputs)
    steps = ["--steps", STEPS] if design.streams else []
    assert_as_expected(results("design.hdfg", "--inputs", "inputs.npz", "--target", target, *steps), design)


def check_translated(design, target):
    path, *options = written(design)
    model = load(path, target, *options)
    given = [(design.inputs[port["name"]], len(port["shape"])) for port in model.manifest["inputs"]]
    steps = [
        model(*(np.asarray(value[step]) if value.ndim > rank else value for value, rank in given))
        for step in range(STEPS if design.streams else 1)
    ]
    stacked = {name: np.stack([outputs[name] for outputs in steps]) for name in steps[0]}
    assert_as_expected((stacked if design.streams else steps[0]) | model.state(), design)
    return model


def operators_in(folder):
    if (folder / "model.onnx").exists():
        return {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}
    return set(re.findall(r"([\w.]+)[(,]", (folder / "model.py").read_text(encoding="utf-8")))


def test_every_component_has_a_case():
    documented = re.findall(r"^#### `.*?(\w+\.\w+)\(", (ROOT / "docs/library.md").read_text("utf-8"), re.M)

    called = {case.component for group in GROUPS for case in cases_of(group)}

    assert set(documented) == called


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("real", TOLERANCE)
def test_equations(group, real):
    check_with_hdfg_run(Design(cases_of(group), real, symbolic=real == np.float64), "ref")


@pytest.mark.parametrize("streams", [False, True])
def test_cpp(streams):
    groups = [group for group in GROUPS if Design(cases_of(group)).streams == streams]
    last_cases = {case.component: case for group in groups for case in cases_of(group)}

    check_with_hdfg_run(Design(list(last_cases.values())), "cpp")


@pytest.mark.parametrize(("target", "group"), PAIRS)
def test_framework(target, group):
    design = Design(cases_of(group))
    if target == "tvm" and any(value.dtype.kind == "c" for value in design.inputs.values()):
        message = refused("translate", *written(design), "--target", target, "-o", "out")
        assert "is c64, a type that the target 'tvm' lacks" in message
        return

    model = check_translated(design, target)

    assert set(OPERATORS[target].get(group, "").split()) - operators_in(model.folder) == set()


@pytest.mark.parametrize("group", ["activations", "ordering", "fourier"])
@pytest.mark.parametrize("target", ["numpy", "onnx", "pytorch"])
def test_calls_under_an_index(target, group):
    check_translated(Design(cases_of(group), mapped=True), target)


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    """The file of a state_dict whose statistics come from real activations, an image, and its scores."""
    torch.manual_seed(0)
    model = torchvision.models.resnet18()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.5, 1.5)
            torch.nn.init.normal_(layer.bias, std=0.2)
    images = torch.randn(8, 3, 45, 36)
    path = tmp_path_factory.mktemp("resnet") / "state_dict.npz"
    with torch.no_grad():
        model(images)
        np.savez(path, **{name: value.numpy() for name, value in model.state_dict().items()})
        return path, images[:1].numpy(), model.eval()(images[:1]).numpy()


@pytest.mark.parametrize("target", ["ref", "onnx", "pytorch", "jax"])
def test_resnet18_takes_a_torchvision_state_dict(resnet, target):
    path, image, logit = resnet
    design, options = EXAMPLES / "resnet18.yaml", ["--params", path, "--strict"]

    if target == "ref":
        np.savez("inputs.npz", image=image)
        got = results(design, *options, "--inputs", "inputs.npz")
    else:
        got = load(design, target, *options)(image)

    assert_same(got["logit"], logit, 1e-4)
