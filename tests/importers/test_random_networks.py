"""Whole networks as C++, against ONNX Runtime. HDFG_NETWORKS="FIRST LAST" tries other seeds."""

import os

import pytest
from onnx_models import compare, saved
from random_networks import random_network


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("HDFG_NETWORKS", "0 8").split())))
def test_a_random_network_agrees(seed):
    proto, inputs = random_network(seed)
    compare(saved(proto), inputs, target="cpp", tolerance=1e-4)
