"""The tabla target's graphs, read as TABLA would read them."""

import json
import operator
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, design, hdfg, refused, write

LEARNERS = EXAMPLES / "tabla" / "learners.yaml"
OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    ">": operator.gt,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
# The sizes of TABLA's own graphs, with their nodes and their cycles on 64 processing elements.
BENCHMARKS = {
    "linear": ({"Features": 55}, 389, 12),
    "logistic": ({"Features": 54}, 383, 13),
    "svm": ({"Features": 54}, 387, 14),
    "recommender": ({"Rank": 2, "Items": 3, "Users": 3}, 97, 8),
}


def translated(*words):
    hdfg("translate", *words, "--target", "tabla", "--name", "model", "-o", ".")
    return json.loads(Path("model.tabla.json").read_text()), json.loads(Path("model.json").read_text())


def learner(top):
    return [LEARNERS, "--top", top, *(f"--dim={name}={size}" for name, size in BENCHMARKS[top][0].items())]


def elements(tensors):
    return {
        name + "".join(f"[{n}]" for n in at): tensor[at]
        for name, tensor in tensors.items()
        for at in np.ndindex(tensor.shape)
    }


def evaluated(graph, leaves):
    values = {}
    for node in graph[2:]:
        name = node["operation"]
        operands = [values[parent] for parent in node["parents"] if parent != 0]
        values[node["id"]] = float(OPERATIONS[name](*operands) if operands else leaves.get(name, name))
    return values


def stepped(top, t):
    if top == "recommender":
        return {
            w: t[w] - t["mu"] * np.outer(t[w] @ t[x] * t["r" + w[1]] - t["y" + w[1]], t[x])
            for w, x in [("w1", "x2"), ("w2", "x1")]
        }
    score = t["w"] @ t["x"]
    error = {
        "linear": score - t["y"],
        "logistic": 1 / (1 + np.exp(-score)) - t["y"],
        "svm": -t["y"] * (t["y"] * score > 1),
    }
    return {"w": t["w"] - t["mu"] * error[top] * t["x"]}


@pytest.mark.parametrize("top", BENCHMARKS)
def test_a_learner_computes_its_step_in_no_more_nodes_and_cycles(top):
    graph, manifest = translated(*learner(top))
    rng = np.random.default_rng(0)
    for _ in range(8):
        tensors = {
            port["name"]: np.array(rng.normal(size=port["shape"]))
            for port in [*manifest["inputs"], *manifest["state"], {"name": "mu", "shape": []}]
        }
        values = evaluated(graph, elements(tensors))
        assert {result["name"]: values[result["id"]] for result in manifest["results"]} == pytest.approx(
            elements(stepped(top, tensors))
        )
    report = json.loads(hdfg("report", *learner(top), "--target", "tabla", "--pes", 64, "--json").stdout)
    assert len(graph) <= BENCHMARKS[top][1]
    assert report["hardware"]["cycles"] <= BENCHMARKS[top][2]
    hdfg("run", *learner(top), "--target", "tabla", "--random", "--steps", 3, "--check")


def test_the_graph_has_tablas_form():
    graph, manifest = translated(*learner("recommender"))
    assert [node["id"] for node in graph] == list(range(len(graph)))
    assert [node["operation"] for node in graph[:2]] == ["source", "sink"]
    assert set(graph[1]["parents"]) == {result["id"] for result in manifest["results"]}
    for node in graph:
        assert node["children"] == [
            other["id"] for other in graph for parent in other["parents"] if parent == node["id"]
        ]
        assert node["dist2sink"] == max(
            (graph[child]["dist2sink"] + 1 for child in node["children"]), default=0
        )
    kinds = {node["operation"].split("[")[0]: node["dataType"] for node in graph if node["parents"] == [0]}
    assert kinds == {
        "mu": "constant",
        "w1": "model",
        "w2": "model",
        "x1": "model_input",
        "x2": "model_input",
        **dict.fromkeys(["r1", "r2", "y1", "y2"], "model_output"),
    }
    assert [graph[parent]["dataType"] for parent in graph[1]["parents"]] == ["model"] * 12
    assert sum(node["dataType"] == "gradient" for node in graph) == 12


def test_a_config_names_labels_and_adds_operations():
    path = design(["x: input f32", "t: input f32", "y: output f32"], ["y = sqrt(x) - t * 0.5"])
    write("mine.yaml", "extends: tabla\ntabla: {labels: [t], operations: {sqrt: root}}")
    hdfg("translate", path, "--target", "./mine.yaml", "-o", ".")
    nodes = {
        node["operation"]: node["dataType"] for node in json.loads(Path("design.tabla.json").read_text())[2:]
    }
    assert nodes == {
        "x": "model_input",
        "t": "model_output",
        "root": None,
        "0.5": "constant",
        "*": None,
        "-": None,
    }


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("y = exp(x[0])", "no operation 'exp'"),
        ("y = max(x[0], 0)", "no operation 'max'"),
        ("y = x[n]", "cannot check data"),
        ("y = x[n & 1]", "no operation"),
        ("y = n * n", "could wrap"),
        ("y = 1 / x[0] if x[0] > 0 else 0", "not chosen divides by 0"),
        ("y = f32(wide > n)", "cannot hold every i64"),
        ("y = sink + 1", "one of its own nodes"),
    ],
)
def test_what_tabla_lacks_is_a_located_error(statement, words):
    path = design(
        ["x: input f32[4]", "n: input i32", "wide: input i64", "sink: input f32", "y: output f32"],
        [statement],
    )
    message = refused("translate", path, "--target", "tabla", "-o", "out")
    assert message.startswith("design.yaml:7:" if "sink" in statement else "design.yaml:10:")
    assert words in message
