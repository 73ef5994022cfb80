"""ONNX files as they arrive: with external data, damaged, or not ONNX at all."""

import gzip
import io
import os
import pickle
import random
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from harness import BIN, refused, write
from onnx import TensorProto, helper, numpy_helper
from onnx_models import assert_outputs, compare, floats, graph, ints, model, node, run, saved

WEIGHT = np.arange(100, dtype=np.float32)
SMALL = model([node("Add", "xw", "y")], {"x": floats(100)}, {"w": WEIGHT})


def with_external(path="net/model.onnx", dims=(100,), dtype=TensorProto.FLOAT, **entries):
    """A model whose output is its one weight, which is where the entries say."""
    proto = model([node("Identity", "w", "y")], {})
    weight = proto.graph.initializer.add(
        name="w", dims=dims, data_type=dtype, data_location=TensorProto.EXTERNAL
    )
    for key, value in entries.items():
        weight.external_data.add(key=key, value=str(value))
    return put(path, proto.SerializeToString())


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write(path, content)


@pytest.mark.parametrize("one_file", [False, True])
def test_external_data_as_onnx_saves_it(one_file):
    constant = node("Constant", "", "k", value=numpy_helper.from_array(floats(100), "k"))
    nodes = [constant, node("Sum", "xwk", "s"), node("Where", "msx", "y")]
    proto = model(nodes, {"x": WEIGHT}, {"m": WEIGHT % 3 == 0, "w": -3 * WEIGHT})
    Path("net").mkdir()
    options = {"all_tensors_to_one_file": one_file, "size_threshold": 0, "convert_attribute": True}

    compare(saved(proto, "net/model.onnx", save_as_external_data=True, **options), {"x": WEIGHT})


@pytest.mark.parametrize("entries", [{"offset": 8}, {"offset": 3, "length": 400}], ids=repr)
def test_external_data_at_any_offset(entries):
    put("net/data/w.bin", bytes(entries["offset"]) + WEIGHT.tobytes() + b"more")

    assert_outputs(run(with_external(location="./data/w.bin", **entries), {}), {"y": WEIGHT})


def test_external_bools_and_empty_tensors():
    put("net/bools", b"\x00\x02")
    put("net/empty", b"")

    bools = run(with_external(dims=[2], dtype=TensorProto.BOOL, location="bools"), {})

    assert bools["y"].view(np.uint8).tolist() == [0, 1]
    assert run(with_external(dims=[0, 2], location="empty"), {})["y"].shape == (0, 2)


def test_a_cache_in_which_the_model_and_its_data_are_links():
    with_external("blobs/1f", location="model.onnx_data")
    put("blobs/2e", WEIGHT.tobytes())
    Path("snapshots/main").mkdir(parents=True)
    Path("snapshots/main/model.onnx").symlink_to("../../blobs/1f")
    Path("snapshots/main/model.onnx_data").symlink_to("../../blobs/2e")

    assert_outputs(run("snapshots/main/model.onnx", {}), {"y": WEIGHT})


@pytest.mark.parametrize(
    "location", ["../net2/w", "sub/../../net2/w", "{}/net2/w", "file_link", "folder_link/w"]
)
def test_external_data_stays_inside_the_folder(location):
    put("net2/w", WEIGHT.tobytes())
    Path("net/sub").mkdir(parents=True)
    Path("net/file_link").symlink_to("../net2/w")
    Path("net/folder_link").symlink_to("../net2")

    assert "outside the model's folder" in refused("run", with_external(location=location.format(Path.cwd())))


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({}, "has no location"),
        ({"location": "lost"}, "'lost' cannot be read: No such file"),
        ({"location": "."}, "not a regular file"),
        ({"location": "pipe"}, "not a regular file"),
        ({"location": "w\0.txt"}, "no file name"),
        ({"location": "w", "offset": 4}, "cut short"),
        ({"location": "w", "offset": 2**64 - 4}, "cut short"),
        ({"location": "w", "offset": -4}, "not a number"),
        ({"location": "w", "length": "4e2"}, "not a number"),
        ({"location": "w", "length": 396}, "396 bytes do not make a tensor of f32[100]"),
        ({"location": "w", "dims": [2**62 + 100]}, "do not make a tensor"),
    ],
    ids=repr,
)
def test_bad_external_data_is_refused(entries, words):
    put("net/w", WEIGHT.tobytes())
    os.mkfifo("net/pipe")

    message = refused("run", with_external(**entries))

    assert "the initializer 'w'" in message
    assert words in message


@pytest.mark.parametrize("dims", [[101], [2**33], [2**40, 2**40], [-100], [-10, -10], [1] * 1000], ids=len)
def test_elements_must_fit_their_shape(dims):
    proto = model([node("Neg", "w", "y")], {})
    proto.graph.initializer.add(name="w", dims=dims, data_type=TensorProto.FLOAT, raw_data=WEIGHT.tobytes())

    assert "the initializer 'w'" in refused("run", saved(proto))


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({}))
    return stream.getvalue()


FOREIGN = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "zip archive": zipped(),
    "pickle": pickle.dumps({"weight": [1.0]}),
    "gzip": gzip.compress(SMALL.SerializeToString()),
    "it is text": text_format.MessageToString(SMALL),
    "a single tensor": numpy_helper.from_array(WEIGHT, "w").SerializeToString(),
    "GraphDef": b"\x0a\x10\x0a\x01x\x12\x0bPlaceholder",
    "cut short": SMALL.SerializeToString()[:200],
    "no opset": SMALL.SerializeToString()[:-6],
    "not an ONNX model": bytes(64),
}


@pytest.mark.parametrize("words", FOREIGN)
def test_a_foreign_file_is_named(words):
    message = refused("flatten", write("model.onnx", FOREIGN[words]))

    assert message.startswith("model.onnx: error: ")
    assert words in message


def test_an_input_file_that_holds_a_sequence():
    sequence = write("x.pb", numpy_helper.from_list([WEIGHT], "x").SerializeToString())

    assert "sequence" in refused("run", saved(SMALL), "--input", f"x={sequence}")


def test_a_folder_or_a_missing_file():
    Path("folder.onnx").mkdir()

    assert "Is a directory" in refused("flatten", "folder.onnx")
    assert "No such file" in refused("flatten", "missing.onnx")


def varied_model():
    """Has most kinds of message, and few bytes of weights, so that damage hits its structure."""
    opsets = [helper.make_opsetid("", 21)]
    twice = helper.make_function("local", "Twice", "a", "b", [node("Add", "aa", "b")], opsets)
    sides = {name: graph([node("Mul", "sk", "t")], {}, {"k": 2}) for name in ("then_branch", "else_branch")}
    nodes = [
        node("Conv", "xw", "a", name="/net/net.0/Conv", pads=[1, 1], strides=[2]),
        node("Twice", "a", "b", domain="local"),
        node("Constant", "", "n", value=numpy_helper.from_array(ints(0, -1))),
        node("Reshape", "bn", "r", name="/net/Reshape"),
        node("Softmax", "r", "s", axis=-1),
        node("If", "c", "y", **sides),
    ]
    inputs = {"x": floats(2, 1, 5), "c": np.array(True)}
    return model(nodes, inputs, {"w": floats(2, 1, 2)}, functions=[twice], shapes={"x": ["N", 1, 5]})


def status_on(content):
    command = [BIN / "hdfg-flatten", write("model.onnx", content)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=False)
    assert done.returncode == 0 or (done.returncode == 1 and "error: " in done.stderr), (content, done.stderr)
    return done.returncode


def damage_count():
    return int(os.environ.get("HDFG_SAMPLE", 150))


def test_a_truncated_file_is_refused():
    whole = varied_model().SerializeToString()

    assert status_on(whole) == 0
    for length in random.Random(0).sample(range(len(whole)), min(damage_count(), len(whole))):
        assert status_on(whole[:length]) == 1


def test_flipped_bytes_never_crash():
    whole, rng = varied_model().SerializeToString(), random.Random(0)
    statuses = set()
    for _ in range(damage_count()):
        damaged = bytearray(whole)
        for _ in range(rng.choice([1, 1, 3])):
            damaged[rng.randrange(len(whole))] ^= rng.choice([1 << rng.randrange(8), rng.randrange(256)])
        statuses.add(status_on(bytes(damaged)))

    assert statuses == {0, 1}
