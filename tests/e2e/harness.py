"""Drives the built commands as a user does."""

import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("HDFG_BIN", ROOT / "build" / "cli")).resolve()
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "cases"


def hdfg(verb, *words, status=0, **options):
    """Runs `hdfg-VERB`, which must end with `status`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [str(word) for word in (BIN / f"hdfg-{verb}", *words)]
    done = subprocess.run(command, encoding="utf-8", timeout=300, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def refused(verb, *words, status=1):
    """The message of a command that must fail and print no result."""
    done = hdfg(verb, *words, status=status)
    assert done.stdout == ""
    assert "error: " in done.stderr
    return done.stderr


def results(*words):
    """What `hdfg-run` writes."""
    hdfg("run", *words, "-o", "results.npz")
    with np.load("results.npz") as archive:
        return dict(archive)


def save(name, array):
    np.save(name, array)
    return name


def write(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def design(args, body, *, others="", locals_=()):
    """Writes a design whose top has these declarations and statements. `others` holds more components."""
    lines = ["components:", "  main:"]
    for key, items in (("args", args), ("locals", locals_), ("body", body)):
        lines += [f"    {key}:", *(f"      - {item}" for item in items)] if items else []
    return write("design.yaml", "\n".join(lines) + "\n" + others)


def assert_same(got, wanted, tolerance=0.0):
    """Floats may be off by `tolerance` times the largest finite magnitude. All else is exact."""
    wanted = np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind in "fc" and tolerance:
        wide = wanted.astype(np.result_type(wanted, np.float64))
        scale = np.abs(wide[np.isfinite(wide)]).max(initial=0) or 1
        np.testing.assert_allclose(got.astype(wide.dtype), wide, rtol=0, atol=tolerance * scale)
    else:
        np.testing.assert_array_equal(got, wanted)
