"""Translated models in PyTorch and JAX: they train, and their gradients are those of hand-written twins."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import EXAMPLES, assert_same, design, write
from translated import as_array, load

LENET = {
    "conv1/weight": (3, 1, 5, 5),
    "conv1/bias": (3,),
    "conv2/weight": (5, 3, 2, 2),
    "conv2/bias": (5,),
    "fc1/weight": (13, 20),
    "fc1/bias": (13,),
    "fc2/weight": (10, 13),
    "fc2/bias": (10,),
}

# Rows of `y` are read back while it is filled, and the cell's private state passes from step to step.
RECURRENT = """\
components:
  cell:
    args:
      - x: input f32[3]
      - y: output f32[3]
    locals:
      - weight: param f32[3, 3]
      - leak: const f32[3] = [0.5, 0.25, 1]
      - h: state f32[3]
    body:
      - h[i] = tanh(sum[j](weight[i, j] * h[j]) + leak[i] * x[i])
      - y = h
  main:
    args:
      - x: input f32[Time, 3]
      - y: output f32[Time, 3]
    body:
      - for: 1 <= t < Time
        do:
          - if: x[t, 0] > 0
            then:
              - cell: y[t] = cell(x[t] + y[t - 1] * y[t - 1])
"""


def random_arrays(shapes):
    rng = np.random.default_rng(0)
    return {name: (0.3 * rng.standard_normal(shape)).astype("f") for name, shape in shapes.items()}


def load_with(path, target, weights):
    np.savez("weights.npz", **weights)
    return load(path, target, "--params", "weights.npz")


def images():
    """Each class is a pattern of its own, under noise."""
    rng = np.random.default_rng(1)
    labels = np.arange(40) % 10
    return (rng.standard_normal((10, 1, 15, 17))[labels] + 0.3 * rng.random((40, 1, 15, 17))).astype(
        "f"
    ), labels


def sequence():
    x = np.random.default_rng(2).standard_normal((7, 3)).astype("f")
    x[:, 0] = [1, 1, 1, -1, 1, 1, -1]
    return x


def lenet_twin(w, x):
    for name in ("conv1", "conv2"):
        x = F.max_pool2d(F.relu(F.conv2d(x, w[f"{name}/weight"], w[f"{name}/bias"])), 2)
    x = F.relu(F.linear(x.flatten(1), w["fc1/weight"], w["fc1/bias"]))
    return F.linear(x, w["fc2/weight"], w["fc2/bias"])


def recurrent_twin(w, x):
    h, rows = torch.zeros(3), [torch.zeros(3)]
    for row in x[1:]:
        if row[0] > 0:
            h = torch.tanh(w["cell/weight"] @ h + torch.tensor([0.5, 0.25, 1]) * (row + rows[-1] ** 2))
        rows.append(h if row[0] > 0 else torch.zeros(3))
    return torch.stack(rows)


def twin_gradients(twin, weights, x, loss):
    leaves = {name: torch.tensor(value, requires_grad=True) for name, value in weights.items()}
    loss(twin(leaves, torch.from_numpy(x))).backward()
    return {name: leaf.grad.numpy() for name, leaf in leaves.items()}


def assert_gradients(got, wanted):
    assert got.keys() == wanted.keys()
    for name, gradient in wanted.items():
        assert np.abs(gradient).max() > 1e-4
        assert_same(as_array(got[name]), gradient, 1e-4)


def module_gradients(model):
    return {name.replace(".", "/"): weight.grad for name, weight in model.named_parameters()}


def tree_gradients(tree):
    return {f"{scope}/{name}": leaf for scope, leaves in tree.items() for name, leaf in leaves.items()}


def test_a_classifier_trains_in_pytorch():
    weights, (x, labels) = random_arrays(LENET), images()
    model = load_with(EXAMPLES / "lenet.yaml", "pytorch", weights).loaded

    def loss(logit):
        return F.cross_entropy(logit, torch.from_numpy(labels))

    loss(model(torch.from_numpy(x))).backward()
    assert_gradients(module_gradients(model), twin_gradients(lenet_twin, weights, x, loss))
    for _ in range(150):
        model.zero_grad()
        loss(model(torch.from_numpy(x))).backward()
        with torch.no_grad():
            for weight in model.parameters():
                weight -= 0.1 * weight.grad
    assert model(torch.from_numpy(x)).argmax(1).tolist() == labels.tolist()


def test_a_classifier_trains_in_jax():
    weights, (x, labels) = random_arrays(LENET), images()
    module = load_with(EXAMPLES / "lenet.yaml", "jax", weights).module
    params, state = module.init()

    @jax.jit
    @jax.grad
    def gradient(params):
        logit, _ = module.apply(params, state, x)
        return -jax.nn.log_softmax(logit)[np.arange(len(labels)), labels].mean()

    wanted = twin_gradients(lenet_twin, weights, x, lambda y: F.cross_entropy(y, torch.from_numpy(labels)))
    assert_gradients(tree_gradients(gradient(params)), wanted)
    for _ in range(150):
        params = jax.tree.map(lambda weight, slope: weight - 0.1 * slope, params, gradient(params))
    assert module.Model(params, state)(x).argmax(1).tolist() == labels.tolist()


def test_pytorch_gradients_pass_through_a_loop_and_stop_between_calls():
    weights, x = random_arrays({"cell/weight": (3, 3)}), sequence()
    model = load_with(write("design.yaml", RECURRENT), "pytorch", weights).loaded
    assert sorted(dict(model.named_buffers())) == ["cell.h", "cell.leak"]
    model(torch.from_numpy(x)).sum().backward()
    assert_gradients(module_gradients(model), twin_gradients(recurrent_twin, weights, x, torch.sum))
    assert model.cell.h.any()
    assert not model.cell.h.requires_grad
    model(torch.from_numpy(x)).sum().backward()


def test_jax_transforms_pass_through_a_loop():
    weights, x = random_arrays({"cell/weight": (3, 3)}), sequence()
    module = load_with(write("design.yaml", RECURRENT), "jax", weights).module
    params, state = module.init()
    gradient = jax.jit(jax.grad(lambda params: module.apply(params, state, x)[0].sum()))(params)
    assert_gradients(tree_gradients(gradient), twin_gradients(recurrent_twin, weights, x, torch.sum))
    assert not state["cell"]["h"].any()

    batch = np.stack([x, -x])
    y, states = jax.vmap(module.apply, (None, None, 0))(params, state, batch)
    assert states["cell"]["h"].shape == (2, 3)
    for got, one in zip(y, batch, strict=True):
        wanted = recurrent_twin(
            {"cell/weight": torch.from_numpy(weights["cell/weight"])}, torch.from_numpy(one)
        )
        assert_same(np.asarray(got), wanted.numpy(), 1e-5)


def test_a_check_fails_a_jax_run_and_breaks_no_transform():
    path = design(
        ["table: input f32[4]", "ids: input i32[2]", "y: output f32"], ["y = sum[n](table[ids[n]])"]
    )
    module = load(path, "jax").module

    def total(table, ids):
        return module.apply({}, {}, table, ids)[0]

    slopes = jax.jit(jax.vmap(jax.grad(total), (None, 0)))
    table = jnp.arange(4.0)
    assert slopes(table, np.int32([[0, 0], [1, 3]])).tolist() == [[2, 0, 0, 0], [0, 1, 0, 1]]
    with pytest.raises(jax.errors.JaxRuntimeError, match="'table' is outside its axis"):
        slopes(table, np.int32([[0, 0], [1, 4]])).block_until_ready()


def test_jax_keeps_64_bits_and_leaves_them_off_elsewhere():
    model = load(design(["x: input f64[2]", "y: output f64[2]"], ["y = x + 1e-12"]), "jax")
    assert_same(model(np.ones(2))["y"], np.full(2, 1 + 1e-12))
    assert jnp.ones(1).dtype == np.float32
    with pytest.raises(TypeError, match="'x' must be float64"):
        jax.jit(model.module.apply)({}, {}, np.ones(2))


def test_a_pytorch_model_runs_on_the_device_that_it_is_moved_to():
    path = design(
        ["x: input f32[N]", "w: param f32[3] = 1", "y: output f32[N, 3]"],
        ["y[n, k] = x[n] * w[k] * ramp(M=3)[k] for n < N, 1 <= k < 3", "y[n, 0] = max(n, 2)"],
        others="  ramp:\n    args:\n      - y: output f32[M]\n    body:\n      - y[i] = [4, 5, 6][i] * i\n",
    )
    y = load(path, "pytorch").loaded.to("meta")(torch.empty(5, device="meta"))
    assert (y.device.type, y.shape) == ("meta", (5, 3))


def test_jax_gives_the_arctangents_of_a_long_array():
    path = design(
        ["x: input f32[200]", "y: output f32[2, 200]"],
        ["y[0] = atan(x)", "y[1] = atan2(x, 1)"],
    )
    x = np.linspace(-3, 3, 200, dtype="f")
    assert_same(load(path, "jax")(x)["y"], np.stack([np.arctan(x)] * 2), 1e-6)
