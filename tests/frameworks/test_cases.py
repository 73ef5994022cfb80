"""Each example and corner case on each framework, with its sizes left open where the case leaves them."""

import numpy as np
import pytest
from case_files import Case, each_case
from harness import assert_same, refused
from translated import TARGETS, load, translate

# What a framework cannot express, as docs/targets.md lists it: target and case to words of the reason.
REFUSED = {("tvm", "fft_recursive"): "'x' is c64, a type that the target 'tvm' lacks"}

each_target = pytest.mark.parametrize("target", TARGETS)


def is_refused(case, target):
    reason = REFUSED.get((target, case.design.stem))
    if reason is not None:
        assert reason in refused("translate", case.design, *case.bindings(), "--target", target, "-o", "out")
    return reason is not None


@each_case
@each_target
def test_result(script, target):
    case = Case(script)
    if is_refused(case, target):
        return
    model = load(case.design, target, *case.bindings())
    given = [(np.asarray(case.fields["inputs"][port["name"]]), port) for port in model.manifest["inputs"]]
    steps = [
        model(
            *(np.asarray(value[step]) if value.ndim > len(port["shape"]) else value for value, port in given)
        )
        for step in range(case.fields.get("steps", 1))
    ]
    stacked = {name: np.stack([outputs[name] for outputs in steps]) for name in steps[0]}
    got = {**(stacked if "steps" in case.fields else steps[0]), **model.state()}
    for name, wanted in case.fields["expected"].items():
        assert_same(got[name], wanted, case.fields.get("tolerance", 1e-4))


@each_case
@pytest.mark.parametrize("target", ["onnx", "pytorch", "jax"])
def test_translation(script, target):
    """For the sanitisers, which have nothing to see in a framework's own process. One of each style."""
    case = Case(script)
    if not is_refused(case, target):
        assert (translate(case.design, target, *case.bindings()) / "model.json").is_file()
