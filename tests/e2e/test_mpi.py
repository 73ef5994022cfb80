"""The mpi target through the commands."""

import json
import zlib
from pathlib import Path

import pytest
from case_files import SCRIPTS, Case
from harness import EXAMPLES, hdfg, refused, write
from manual import follow_page

# Between them they have each kind of transfer, loop and scatter.
NAMES = {
    "attention",
    "backprop",
    "cholesky",
    "fft_recursive",
    "fir_stream",
    "jacobi2d",
    "kmeans",
    "lenet",
    "pagerank",
    "sssp",
}
DESIGNS = [script for script in SCRIPTS if script.stem in NAMES]
JACOBI = EXAMPLES / "jacobi2d.yaml"


@pytest.mark.parametrize("script", DESIGNS, ids=lambda script: script.stem)
def test_example(script):
    case = Case(script)
    grid = "3" if zlib.crc32(script.stem.encode()) % 2 else "2x2"
    case.check(case.design, *case.bindings(), "--target", "mpi", "--grid", grid)


def test_the_manual_does_what_it_says():
    assert follow_page("mpi.md") == 5


def test_a_report_on_1024_ranks_balances():
    words = [
        JACOBI,
        "--target",
        "mpi",
        "--grid",
        "32x32",
        "--at",
        "Height=4096",
        "--at",
        "Width=4096",
        "--json",
    ]
    ranks = json.loads(hdfg("report", *words).stdout)["mpi"]["ranks"]
    assert len(ranks) == 1024
    assert {rank["ports"] for rank in ranks} == {3 * 128 * 128 * 4 + 4}
    assert sum(rank["sent"] for rank in ranks) == sum(rank["received"] for rank in ranks) > 0
    assert ranks[0]["received"] < ranks[33]["received"] < 128 * 128 * 4


def test_the_printed_placement_is_a_placement_file():
    words = [JACOBI, "--target", "mpi", "--grid", "2X3", "--name", "model"]
    printed = hdfg("translate", *words, "-o", "chosen").stderr.split("\n", 1)[1]
    write("placement.yaml", "\ufeff" + printed.replace("\n", "\r\n"))
    assert hdfg("translate", *words, "--placement", "placement.yaml", "-o", "given").stderr == ""
    chosen, given = (json.loads(Path(folder, "model.json").read_text()) for folder in ("chosen", "given"))
    assert chosen == given
    assert (given["grid"], given["inputs"][0]["split"]) == ([2, 3], [[0], [1]])


def test_a_dimension_keeps_its_name_where_inputs_fix_it():
    hdfg("flatten", JACOBI, "-o", "stored.hdfg")
    for design in (JACOBI, "stored.hdfg"):
        sizes = ["--dim", "Height=8", "--dim", "Width=8"]
        report = hdfg("report", design, *sizes, "--target", "mpi", "--shard", "Width=0", "--json").stdout
        assert json.loads(report)["mpi"]["placement"]["guess"] == [[], [0]]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--grid", "2x0"], 2, "--grid"),
        (["--grid", "1000x1000"], 1, "65536 ranks"),
        (["--grid", "300"], 1, "too many to start"),
        (["--shard", "Height=1"], 1, "no axis 1"),
        (["--shard", "Height"], 2, "--shard"),
        (["--no-vendor-libraries"], 2, "needs --target cuda"),
    ],
)
def test_a_bad_option_is_refused(words, status, message):
    assert message in refused("run", JACOBI, "--random", "--target", "mpi", *words, status=status)


def test_a_missing_mpi_is_named(monkeypatch):
    monkeypatch.setenv("MPICXX", "no-such-wrapper")
    assert "needs Open MPI" in refused("run", JACOBI, "--random", "--target", "mpi")
