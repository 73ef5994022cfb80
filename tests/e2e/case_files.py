"""The examples and corner cases, each with a result that NumPy or SciPy computes.

A case is a design and a script of the same stem, whose `case(rng)` gives the `inputs` and the `expected`
results, and maybe `dims`, `params`, `top`, `steps` and a `tolerance`.
"""

import runpy
import zlib

import numpy as np
import pytest
from harness import CASES, EXAMPLES, assert_same, results, save

SCRIPTS = sorted([*CASES.glob("designs/*.py"), *CASES.glob("corners/*.py")])
each_case = pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)


class Case:
    def __init__(self, script):
        rng = np.random.default_rng(zlib.crc32(script.stem.encode()))
        self.fields = runpy.run_path(str(script))["case"](rng)
        folder = EXAMPLES if script.parent.name == "designs" else script.parent
        self.design = folder / f"{script.stem}.yaml"

    def bindings(self):
        words = ["--top", self.fields["top"]] if "top" in self.fields else []
        words += [f"--dim={name}={size}" for name, size in self.fields.get("dims", {}).items()]
        for number, (name, value) in enumerate(self.fields.get("params", {}).items()):
            if isinstance(value, np.ndarray | np.generic):
                value = save(f"param{number}.npy", value)
            words += ["--param", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
        return words

    def check(self, *words):
        np.savez("inputs.npz", **self.fields["inputs"])
        steps = ["--steps", self.fields["steps"]] if "steps" in self.fields else []
        got = results(*words, "--inputs", "inputs.npz", *steps)
        for name, wanted in self.fields["expected"].items():
            assert_same(got[name], wanted, self.fields.get("tolerance", 1e-4))
