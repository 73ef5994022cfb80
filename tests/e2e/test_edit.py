"""hdfg-edit's options, recipes and reports."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, assert_same, hdfg, refused, results, write
from manual import follow_page
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

LENET = EXAMPLES / "lenet.yaml"
BLOCKS = "components:\n  half:\n    args: [x: input, y: output]\n    body: [y = x / 2]\n"


def test_the_manual_does_what_it_says():
    assert follow_page("editing.md") >= 10


def test_steps_are_taken_in_order_and_a_recipe_takes_the_same():
    write("blocks.yaml", BLOCKS)
    words = ["--insert", "fc1/y=blocks.yaml:half", "--replace", "half0=nn.leaky_relu(negative_slope=0.5)"]
    hdfg(
        "edit",
        LENET,
        "--inputs",
        "maps=conv2/x",
        *words,
        "--outputs",
        "half0/y,conv2/y",
        "--fold",
        "-o",
        "flags.txt",
    )
    Path("elsewhere").mkdir()
    Path("blocks.yaml").rename("elsewhere/blocks.yaml")
    recipe = """steps:
      - insert: fc1/y = blocks.yaml:half
      - replace: {half0: nn.leaky_relu(negative_slope=0.5)}
      - inputs: {maps: conv2/x}
        outputs: [half0/y, conv2/y]
      - fold
    """
    hdfg(
        "edit",
        LENET,
        "--recipe",
        write("elsewhere/recipe.yaml", "\ufeff" + recipe.replace("\n", "\r\n")),
        "-o",
        "recipe.txt",
    )
    listing = Path("flags.txt").read_text()
    assert listing == Path("recipe.txt").read_text()
    assert "half0: call nn.leaky_relu" in listing
    assert "conv1" not in listing


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--replace", "rleu*=nn.gelu"], 1, "replace rleu*=nn.gelu: no instance matches 'rleu*'"),
        (["--replace", "relu0"], 1, "SCOPE=COMPONENT"),
        (["--replace", "relu0=nm.gelu"], 1, "no library 'nm'"),
        (["--fold", "--insert", "fc1/y=flatten"], 1, "insert fc1/y=flatten: "),
        (["--reroute", "h@1=relu0/y"], 1, "reroute h@1=relu0/y: this makes a cycle"),
        (["--quantize", "int4"], 1, "int8, bf16 or f16"),
        (["--quantize", "f16"], 1, "conv1/weight"),
        (["--partition", "lost.yaml"], 1, "lost.yaml"),
        (["--partition", "cpp"], 1, "rules of its own"),
        (["--recipe", "lost.yaml"], 1, "lost.yaml"),
        (["--fold", "--exclude", "fc1"], 2, "go with --quantize"),
        ([], 2, "no edit is given"),
    ],
)
def test_a_bad_step_is_named_and_nothing_is_written(words, status, said):
    write("out.yaml", "as it was")
    assert said in refused("edit", LENET, *words, "-o", "out.yaml", status=status)
    assert [path.read_text() for path in Path().iterdir()] == ["as it was"]


@pytest.mark.parametrize(
    ("recipe", "said"),
    [
        ("- fold\n- outputs: fc3/y\n", "recipe.yaml:2:3: error: outputs fc3/y: no tensor matches"),
        ("- replce: a=b\n", "did you mean 'replace'"),
        ("- {fold: true, extract: fc1}\n", "one thing"),
        ("- {fold: true, exclude: fc1}\n", "go with 'quantize'"),
        ("steps:\n", "needs a list"),
    ],
)
def test_a_bad_recipe(recipe, said):
    assert said in refused("edit", LENET, "--recipe", write("recipe.yaml", recipe))


def test_parts_are_components_with_colours():
    device = write("device.yaml", "ops: {conv: {}, relu: {}, pooll: {}}")
    done = hdfg("edit", LENET, "--partition", device, "--json", "--at", "Batch=1", "-o", "parts.yaml")
    assert "did you mean 'pool'" in done.stderr
    first = json.loads(done.stdout)["parts"][0]
    assert first == {
        "scope": "device0",
        "side": "device",
        "operations": 22308,
        "bytes_in": 1020,
        "bytes_out": 1716,
    }
    assert results("parts.yaml", "--top", "device0", "--random")["relu0_y"].shape[1:] == (3, 11, 13)
    dot = hdfg("draw", "parts.yaml", "--color-by", "part", "--depth", 0).stdout
    fills = {
        name: next(line for line in dot.splitlines() if name in line).split("BGCOLOR")[1][:9]
        for name in ("device0", "device1", "host0", "host1")
    }
    assert fills["host0"] == fills["host1"]
    assert len(set(fills.values())) == 3


@pytest.fixture(scope="module")
def digits():
    images, labels = load_digits(return_X_y=True)
    images = np.float32(images / 16)
    model = MLPClassifier((64,), max_iter=600, random_state=0).fit(images[:1000], labels[:1000])
    weights = {f"fc{n + 1}/weight": model.coefs_[n].T for n in range(2)}
    weights |= {f"fc{n + 1}/bias": model.intercepts_[n] for n in range(2)}
    return weights, images[:1000], images[1000:], labels[1000:]


def classifier(weights, *words):
    np.savez("weights.npz", **weights)
    return [
        EXAMPLES / "classifier.yaml",
        "--dim=Hidden=64",
        "--dim=Classes=10",
        "--params",
        "weights.npz",
        *words,
    ]


def test_an_int8_classifier_of_digits_loses_under_one_point(digits):
    weights, seen, unseen, labels = digits
    np.savez("seen.npz", x=seen[:200])
    np.savez("unseen.npz", x=unseen)
    hdfg("edit", *classifier(weights), "--quantize", "int8", "--calibrate", "seen.npz", "-o", "small.yaml")

    def accuracy(*words):
        return np.mean(
            results(*words, "--inputs", "unseen.npz", "--target", "cpp")["likeliest"][:, 0] == labels
        )

    exact, small = accuracy(*classifier(weights)), accuracy("small.yaml")
    print(f"float {exact:.2%}, int8 {small:.2%}")
    assert exact > 0.9
    assert small > exact - 0.01


def test_samples_may_come_in_any_batches_and_run_on_cpp(digits):
    weights, seen, _, _ = digits
    np.savez("all.npz", x=seen[:40])
    np.savez("stepped.npz", x=seen[:40].reshape(10, 4, 64))
    np.savez("first.npz", x=seen[:12])
    np.savez("rest.npz", x=np.float64(seen[12:40]))

    def ranges(*words):
        report = json.loads(hdfg("edit", *classifier(weights, *words), "--quantize", "i8", "--json").stdout)
        return np.array([[layer["low"], layer["high"], layer["weight_error"]] for layer in report["layers"]])

    wanted = ranges("--calibrate", "all.npz")
    assert wanted[0, :2].tolist() == [0, 1]
    assert_same(ranges("--calibrate", "stepped.npz"), wanted)
    assert_same(ranges("--calibrate", "all.npz", "--dim", "Batch=4"), wanted)
    assert_same(ranges("--calibrate", "first.npz", "--calibrate", "rest.npz"), wanted)
    assert_same(ranges("--calibrate", "all.npz", "--calibrate-on", "cpp"), wanted, 1e-5)
    assert "all.npz" in refused(
        "edit", *classifier(weights, "--dim=Batch=7"), "--quantize=int8", "--calibrate=all.npz"
    )
