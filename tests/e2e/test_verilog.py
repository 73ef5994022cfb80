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


def test_results_that_fit_are_right_where_their_terms_do_not():
    outputs = [
        "positive: output bool",
        *(f"{name}: output f32" for name in ("shared", "power", "length", "average", "filtered", "scaled")),
    ]
    path = design(
        [
            "a: input f32",
            "b: input f32",
            "c: input f32",
            "x: input f32[16]",
            "pixel: input u8 = 200",
            "ratio: output c64",
            *outputs,
        ],
        [
            "t = a * b",
            "positive = t > 0",
            "shared = a * b - a * c",
            "power = (b + b) ** -2",
            "length = abs(complex(a, b))",
            "ratio = complex(a, b) / complex(b, a)",
            "average = mean[k](x[k])",
            "filtered = sum[k < 2 if x[k] > 0](x[k] * (a if k == 0 else -a + 1))",
            "scaled = pixel / 255 + pixel * 0.015625 + f32(pixel > 100.5)",
        ],
    )
    inputs = ["--input=a=6", "--input=b=2", "--input=c=1.75", f"--input=x={save('x.npy', np.full(16, 3.5))}"]
    done = hdfg("run", path, "--target=verilog", "--fixed=16.12", *inputs, "--check")
    assert "verilog agrees with ref" in done.stderr


@pytest.mark.parametrize(
    ("state", "statement"),
    [
        ("i32[300]", "s[k] = s[0] + x[0] ** 8 if k == 299 else s[k + 1]"),
        ("i32[300]", "s[k] = s[299] + x[0] ** 8 if k == 0 else s[k - 1]"),
        ("i32[1]", "s[k] = s[k] + " + " + ".join(f"x[{n}]" for n in range(8))),
    ],
    ids=["ring downward", "ring upward", "written-out sum"],
)
def test_a_short_recurrence_takes_a_run_on_every_clock(state, statement):
    path = design(["x: input i32[8]", f"s: state {state}", "y: output i32"], ["y = s[0]", statement])
    report = json.loads(hdfg("report", path, "--target=verilog", "--json").stdout)
    assert report["hardware"]["initiation_interval"] == 1


def test_what_cancels_leaves_no_constant_comparison():
    check_text(design(["x: input u8", "w: input u8", "y: output bool"], ["y = w < (x ^ x) or w < x - x"]))


def test_gates_and_params_past_the_limit_are_refused_early():
    path = design(["a: input i64[100]", "b: input i64[100]", "y: output i64[100]"], ["y = a // b"])
    assert "gates, which is more than 3" in refused(
        "translate", path, "--target=verilog", "--max-nodes=1000", "-o", "."
    )
    path = design(["w: param f32[30000, 30000] = 0.5", "y: output f32"], ["y = w[1, 1]"])
    assert "900000000 scalar nodes" in refused("translate", path, "--target=tabla", "-o", ".")


def test_a_range_from_data_is_counted_whole_and_explained():
    path = design(["n: input u8", "y: output i32"], ["{for: n <= t < 200000, step: 10000, do: [y += 1]}"])
    message = refused("report", path, "--max-nodes=200", "--pes=1")
    assert "the limit is 200" in message
    assert "depends on data; bound it" in message


def test_a_lost_epsilon_is_a_warning():
    words = [design(["x: input f32", "y: output f32"], ["y = x + 1e-8"]), "--target=verilog", *FIXED, "-o."]
    assert "warning: 1e-08 becomes 0" in hdfg("translate", *words).stderr
    assert "becomes 0" in refused("translate", *words, "--strict")


@pytest.mark.parametrize("fixed", ["2.1", "16.15", "32.0", "35.34", "40.39", "56.48", "64.0", "64.48"])
def test_exact_terms_never_outgrow_a_wire(fixed):
    terms = [
        "a * b / a",
        "a / (b * b)",
        "f32(n) / (b * b)",
        "a * a / f32(n)",
        "rsqrt(a * a + b)",
        "f32(n) * a / 7",
    ]
    ports = ["a: input f32", "b: input f32", "n: input u64", "y: output f32[6]"]
    check_text(design(ports, [f"y = [{', '.join(terms)}]"]), "--fixed", fixed)


def test_a_module_may_be_named_like_a_keyword():
    hdfg("translate", design(["x: input u8", "y: output u8"], ["y = x + 1"]), "--target=verilog", "-o.")
    assert tool("verilator", "--lint-only", "-Wall", "design.v") == ""
    tool("iverilog", "-o", "test", "design_tb.v", "design.v")
    assert tool("vvp", "test").startswith("PASS")
