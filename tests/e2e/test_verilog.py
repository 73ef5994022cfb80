"""The verilog target in Verilator, Icarus Verilog and Yosys."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from case_files import Case
from harness import CASES, EXAMPLES, design, hdfg, refused, save
from manual import follow_page

FIXED = ["--fixed", "32.16"]
SOS = "sos=[[0.2,0.3,0.2,1,-0.6,0.3],[1,-1.1,1,1,-0.9,0.7]]"
# Small sizes, since a simulator takes longer to build than to run.
SMALL = {
    "systolic_matmul": [],
    "crc32": ["--dim=Bytes=3"],
    "fir_stream": [*FIXED, "--dim=Channels=2", "--dim=Samples=2", "--param=taps=[0.1,0.4,0.3,-0.2]"],
    "biquad_cascade": [*FIXED, "--dim=Samples=3", "--param", SOS],
    "fft_recursive": [*FIXED, "--dim=Rows=1", "--dim=Points=8"],
    "dct8x8": [*FIXED, "--dim=Rows=1", "--dim=Cols=1"],
    "logistic_regression": [*FIXED, "--dim=Batch=3", "--dim=Features=2", "--param=w=[0.3,-0.6]"],
    "backprop": [
        *FIXED,
        "--dim=Batch=2",
        "--dim=In=2",
        "--dim=Hidden=2",
        "--dim=Out=2",
        "--param=w1=[[0.5,-0.2],[0.1,0.7]]",
    ],
}


def tool(*words):
    done = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def check_text(*words):
    hdfg("translate", *words, "--target", "verilog", "--name", "top", "-o", ".")
    assert tool("verilator", "--lint-only", "-Wall", "top.v") == ""
    assert tool("iverilog", "-Wall", "-o", "test", "top_tb.v", "top.v") == ""
    assert tool("vvp", "test").startswith("PASS")


@pytest.mark.parametrize("name", ["systolic_matmul", "crc32"])
def test_an_integer_design_is_exact(name):
    case = Case(CASES / "designs" / f"{name}.py")
    case.check(case.design, *case.bindings(), "--target", "verilog", "--back-pressure", 30)


@pytest.mark.parametrize("name", [name for name, words in SMALL.items() if "--fixed" in words])
def test_fixed_point_is_near_the_floats_under_back_pressure(name):
    words = [EXAMPLES / f"{name}.yaml", *SMALL[name], "--random", "--steps", 12, "-o", "out.npz"]
    report = hdfg("run", *words, "--target", "verilog", "--back-pressure", 40, "--check").stderr
    shares = [float(line.split()[-1][:-1]) for line in report.splitlines() if line.endswith("%")]
    assert 0 < max(shares) < 1


@pytest.mark.parametrize("name", SMALL)
def test_the_text_is_clean_and_passes_its_testbench(name):
    check_text(EXAMPLES / f"{name}.yaml", *SMALL[name])
    tool("verilator", "--lint-only", "-Wall", "--timing", "top_tb.v", "top.v")


@pytest.mark.parametrize(
    "name", ["systolic_matmul", "crc32", "fir_stream", "biquad_cascade", "fft_recursive"]
)
def test_yosys_finds_no_latch_and_no_more_registers_than_the_report(name):
    words = [EXAMPLES / f"{name}.yaml", *SMALL[name], "--target", "verilog"]
    hdfg("translate", *words, "--name", "top", "-o", ".")
    checks = "check -assert; select -assert-none t:*latch*"
    script = f"read_verilog top.v; synth -top top -run :fine; {checks}; write_json cells.json"
    tool("yosys", "-q", "-p", script)
    cells = json.loads(Path("cells.json").read_text())["modules"]["top"]["cells"].values()
    bits = sum(len(cell["connections"]["Q"]) for cell in cells if "dff" in cell["type"])
    assert bits <= json.loads(hdfg("report", *words, "--json").stdout)["hardware"]["register_bits"] < 2 * bits


def test_the_testbench_notices_a_fault():
    check_text(EXAMPLES / "systolic_matmul.yaml")
    Path("top.v").write_text(Path("top.v").read_text().replace("advance && valid_0", "advance"))
    tool("iverilog", "-o", "test", "top_tb.v", "top.v")
    done = subprocess.run(["vvp", "test"], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode != 0
    assert "FAIL: c is wrong" in done.stdout


def test_a_bad_subscript_fails_as_on_ref():
    path = design(["x: input i8[3]", "at: input i8", "y: output i8"], ["y = x[at]"])
    words = [path, "--input", "x=[5,6,7]", "--input", f"at={save('at.npy', np.int8([2, 3]))}", "--steps", 2]
    assert refused("run", *words, "--target", "verilog").startswith(
        "design.yaml:8:9: error: a subscript of 'x'"
    )


def test_names_and_docs_stay_text():
    names = ["reg", "clk", "signal", "tb_clk", "a*/b\\", "π", "top", "unused", "valid_0"]
    path = design(
        [f"'`{name}`': input i8" for name in names] + ["wire: output i8", "empty: output i8[0]"],
        ["wire = " + " + ".join(f"`{name}`" for name in names), "empty = 0"],
        others='    doc: "verilator lint_off\\nsynthesis translate_off\\n`include \\"x\\" endmodule \\\\"\n',
    )
    check_text(path)
    pins = json.loads(Path("top.json").read_text())["pins"]
    assert (pins["reg"]["name"], pins["signal"]["name"], pins["clk"]["name"]) == ("reg_", "signal", "clk_2")


def test_too_few_bits_fail_the_check_or_are_refused():
    words = [
        design(["x: input f32[2]", "y: output f32"], ["y = x[0] * x[1]"]),
        "--target",
        "verilog",
        "--fixed",
        "8.4",
    ]
    assert "give --fixed more bits" in refused("run", *words, "--input", "x=[5,5]", "--check")
    assert "x[1] is 9.0, which does not fit" in refused("run", *words, "--input", "x=[5,9]")
    assert "as in 32.16" in refused("run", *words[:-1], "16", "--random", status=2)


def test_the_manual_does_what_it_says():
    assert follow_page("hardware.md") >= 8
    assert "$var wire" in Path("fir.vcd").read_text()
