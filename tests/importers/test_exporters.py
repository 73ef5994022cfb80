"""What PyTorch's two exporters really write."""

import re

import pytest
import torch
from harness import hdfg
from onnx_models import compare, floats
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.relu = nn.Conv2d(6, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU()

    def forward(self, x):
        return self.relu(x + self.relu(self.norm(self.conv(x))))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks, self.head = nn.Sequential(Block(), Block()), nn.Linear(6, 20)

    def forward(self, x):
        return self.head(self.blocks(x).mean((2, 3)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
def test_modules_become_instances(dynamo):
    torch.manual_seed(0)
    x = floats(2, 6, 5, 5)
    torch.onnx.export(Net().eval(), (torch.from_numpy(x),), "net.onnx", input_names=["x"], dynamo=dynamo)

    compare("net.onnx", {"x": x})
    listing = hdfg("flatten", "net.onnx").stdout

    assert re.findall(r"param (\S+)/conv_weight:.* of Block", listing) == ["blocks/block0", "blocks/block1"]
