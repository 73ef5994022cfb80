"""The Relax module that the `tvm` target builds."""

import numpy as np
import pytest
import tvm
from harness import assert_same, design
from operations import check_operations, check_primitives
from translated import load
from tvm import relax


@pytest.mark.parametrize("name", ["i8", "f32"])
def test_operations(name):
    check_operations("tvm", name, ulps=4)


def test_primitives():
    check_primitives("tvm", "f32")


def test_users_compile_the_module_themselves():
    source = design(
        ["x: input f32[N]", "w: param f32[2] = [2, 3]", "seen: state f32 = 1", "y: output f32[N]"],
        ["seen += sum(x)", "y = x * w[1] + seen"],
    )
    module = load(source, "tvm").loaded.build((2,))
    assert isinstance(module, tvm.IRModule)
    assert relax.analysis.check_well_formed(module)
    machine = relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())
    y, (seen,) = machine["main"](
        tvm.runtime.tensor(np.float32([1, 2])), tvm.runtime.tensor(np.array(5, "f4"))
    )
    assert_same(y.numpy(), np.float32([11, 14]))
    assert_same(seen.numpy(), np.float32(8))


def test_a_long_loop_stays_rolled():
    source = design(["n: input i64", "y: output i64"], ["{for: n > t >= 0, step: 2, do: [y += t % 7]}"])
    model = load(source, "tvm")
    assert model(np.int64(100_000))["y"] == sum(t % 7 for t in range(99_999, -1, -2))
    assert model(np.int64(-3))["y"] == 0
    assert len(model.loaded.compiled) == 1


def test_bad_inputs_fail_the_call():
    source = design(["x: input f32[N]", "at: input i32[N]", "y: output f32[N]"], ["y[i] = x[at[i]]"])
    model, x = load(source, "tvm"), np.float32([1, 2])
    with pytest.raises(AssertionError, match="subscript"):
        model(x, np.int32([0, 2]))
    with pytest.raises(ValueError, match="at"):
        model(x, np.int32([0]))
    with pytest.raises(TypeError, match="at is int64, not int32"):
        model(x, np.int64([0, 1]))


def test_a_loop_that_only_checks_is_run():
    source = design(
        ["x: input f32[N]", "y: output f32[N]"], ["{for: t < N, do: [{require: ['x[t] > 0']}]}", "y = x"]
    )
    with pytest.raises(AssertionError):
        load(source, "tvm")(np.float32([1, -1]))
