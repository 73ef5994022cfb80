import os
import sys

import pytest

pytest.register_assert_rewrite("harness", "onnx_models", "graphdef_models")

os.environ["HDFG_PYTHON"] = sys.executable
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Test processes already run side by side.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
