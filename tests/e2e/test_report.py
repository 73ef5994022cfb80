"""hdfg-report, and the profile of hdfg-run."""

import json
import re

import numpy as np
import pytest
from harness import EXAMPLES, design, hdfg, refused, write

LAYERS = """
components:
  layer:
    args:
      - x: input f32[M, K]
      - y: output f32[M, K]
    locals:
      - w: param f32[K, K]
      - seen: state i64
    body:
      - y[i, j] = sum[k](x[i, k] * w[k, j])
      - seen = seen + 1
  main:
    args:
      - x: input f32[B, 64]
      - y: output f32[B, 64]
    body:
      - y = layer(layer(layer(layer(x))))
"""


def report(*words):
    return json.loads(hdfg("report", *words, "--json").stdout)


def by(key, rows):
    return {row[key]: row for row in rows}


def test_every_tensor_is_listed_without_weights():
    tensors = by("name", report(write("layers.yaml", LAYERS), "--at", "B=10")["tensors"])
    assert set(tensors) == {"x", "y", *(f"layer{n}/{name}" for n in range(4) for name in ("w", "seen"))}
    assert tensors["x"] == {"name": "x", "kind": "input", "type": "f32", "shape": ["B", 64], "bytes": 2560}
    assert (tensors["layer2/w"]["kind"], tensors["layer2/w"]["bytes"]) == ("param", 64 * 64 * 4)
    assert (tensors["layer2/seen"]["kind"], tensors["layer2/seen"]["shape"]) == ("state", [])


@pytest.mark.parametrize("option", ["--at", "--dim"])
def test_work_of_instances_and_kernels(option):
    made = report(write("layers.yaml", LAYERS), option, "B=10")
    product, rows, weights = 2 * 10 * 64 * 64, 10 * 64 * 4, 64 * 64 * 4
    instances = by("scope", made["instances"])
    assert (instances["layer1"]["operations"], instances["layer1"]["bytes"]) == (
        product + 1,
        2 * rows + weights + 16,
    )
    # What passes between the layers stays inside the top.
    assert (instances[""]["operations"], instances[""]["bytes"]) == (
        4 * (product + 1),
        2 * rows + 4 * (weights + 16),
    )
    kernels = [step for step in made["schedule"] if "products" in step["schedules"]]
    assert [step["scope"] for step in kernels] == [f"layer{n}" for n in range(4)]
    for step in kernels:
        assert (step["operations"], step["bytes"]) == (product, 2 * rows + weights)
        assert step["intensity"] == pytest.approx(product / (2 * rows + weights))


@pytest.mark.parametrize(
    ("statement", "operations"),
    [
        ("y[i] = x[i] if i > 0 else 0", 0),
        ("y[i] = x[i] if x[i] > 0 else 0", 200),
        ("y[i] = x[i] / sum[j](x[j])", 200),
        ("y[i] = sum[j <= i](x[j])", 5050),
        ("{for: t < 100, do: ['y[t] = sum[j <= t](x[j] * x[t])']}", 2 * 5050),
    ],
)
def test_operations_are_counted_where_they_vary(statement, operations):
    made = report(design(["x: input f32[100]", "y: output f32[100]"], [statement]))
    assert made["instances"][0]["operations"] == operations


@pytest.mark.parametrize("sizes", [["--dim", "Batch=3"], ["--at", "Batch=1000", "--threads", "4"]])
def test_temporaries_that_live_together_never_overlap(sizes):
    made = report(EXAMPLES / "lenet.yaml", *sizes)
    temporaries, memory = made["temporaries"], made["memory"]
    peak = 0
    for step in range(len(made["schedule"])):
        live = sorted(
            (t["offset"], t["bytes"]) for t in temporaries if t["first_step"] <= step <= t["last_step"]
        )
        assert all(offset + size <= later for (offset, size), (later, _) in zip(live, live[1:], strict=False))
        peak = max(peak, sum(size for _, size in live))
    assert 0 < peak == memory["peak"] <= memory["arena"] < memory["no_reuse"]
    assert memory["arena"] >= max(t["offset"] + t["bytes"] for t in temporaries)
    assert memory["no_reuse"] == sum(t["bytes"] for t in temporaries)
    assert memory["efficiency"] == pytest.approx(peak / memory["arena"])
    assert memory["persistent"] == memory["state"] + memory["constants"] + memory["prepared"]


def test_the_tables_hold_what_the_json_does():
    text = hdfg("report", write("layers.yaml", LAYERS)).stdout
    assert re.search(r"^  B +128$", text, re.MULTILINE)
    assert re.search(r"param +16,384  layer0/w +f32\[64, 64\]", text)
    assert re.search(r"1,048,577 +81,936 +12.80  layer3 +layer", text)
    assert re.search(rf"arena +{report('layers.yaml')['memory']['arena']:,}\n", text)


def test_a_design_that_cpp_refuses_is_reported_without_a_schedule():
    path = design(["x: input f32[N]", "w: param f32[N]", "y: output f32"], ["y = sum[i](x[i] * w[i])"])
    done = hdfg("report", path, "--json")
    assert "no schedule" in done.stderr and "--dim N=SIZE" in done.stderr
    assert json.loads(done.stdout)["schedule"] is None
    assert json.loads(done.stdout)["instances"][0]["operations"] == 256
    assert "no schedule" in refused("report", path, "--strict")


def test_bad_options():
    path = write("layers.yaml", LAYERS)
    assert "'C'" in refused("report", path, "--at", "C=1")
    assert "--at B" in refused("report", path, "--at", "B=-1", status=2)
    assert "its own schedule" in refused("report", path, "--target", "jax")
    assert "needs --bench" in refused("run", path, "--target", "cpp", "--profile", status=2)
    assert "needs --target cpp" in refused("run", path, "--random", "--bench", "--profile", status=2)


def test_a_profile_shares_all_the_time_among_the_scopes():
    text = hdfg(
        "run", write("layers.yaml", LAYERS), "--target", "cpp", "--random", "--bench", "--profile"
    ).stdout
    shares = {scope: float(share) for share, scope in re.findall(r"([\d.]+)% .* (\S+)$", text, re.MULTILINE)}
    assert list(shares) == ["(top)", "layer0", "layer1", "layer2", "layer3"]
    assert shares.pop("(top)") == 100
    assert np.sum(list(shares.values())) == pytest.approx(100, abs=0.3)
