"""An exported transformer is translated once, and then runs at any batch size and sequence length."""

import numpy as np
import pytest
import torch
from harness import hdfg, refused
from onnx_models import assert_outputs, input_words, run, run_onnxruntime
from torch import nn

LONGEST, WIDTH, HEADS = 80, 8, 2


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix, self.out, self.norm = (
            nn.Linear(WIDTH, 3 * WIDTH),
            nn.Linear(WIDTH, WIDTH),
            nn.LayerNorm(WIDTH),
        )

    def forward(self, x, mask):
        batch, length, _ = x.shape
        heads = [
            part.reshape(batch, length, HEADS, -1).transpose(1, 2) for part in self.mix(x).split(WIDTH, 2)
        ]
        seen = nn.functional.scaled_dot_product_attention(*heads, attn_mask=mask)
        rows = seen.transpose(1, 2).reshape(-1, WIDTH)
        return self.norm(x + self.out(rows).reshape(batch, length, -1))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.layers = nn.Embedding(30, WIDTH), nn.ModuleList([Layer(), Layer()])
        self.places = nn.Parameter(torch.randn(LONGEST, WIDTH))

    def forward(self, ids, keep):
        batch, length = ids.shape
        steps = torch.arange(length)
        mask = (keep[:, None, None, :] & (steps <= steps[:, None])).expand(batch, -1, length, length)
        x = self.words(ids) + self.places[:length]
        for layer in self.layers:
            x = layer(x, mask)
        return x


def tokens(batch, length):
    ids = np.random.default_rng(length).integers(30, size=(batch, length))
    return {"ids": ids, "keep": (ids > 5) | (np.arange(length) == 0)}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
def test_one_graph_serves_every_size(dynamo):
    torch.manual_seed(0)
    sample = tokens(2, 5)
    axes = {name: {0: "batch", 1: "length"} for name in sample}
    torch.onnx.export(
        Transformer().eval(),
        tuple(map(torch.from_numpy, sample.values())),
        "net.onnx",
        input_names=list(sample),
        output_names=["y"],
        dynamo=dynamo,
        **{"dynamic_shapes" if dynamo else "dynamic_axes": axes},
    )
    hdfg("flatten", "net.onnx", "--strict", "-o", "net.hdfg")
    listing = hdfg("flatten", "net.hdfg").stdout

    assert "output y: f32[batch, length, 8]" in listing
    assert "concat" not in listing, "arithmetic on shapes must leave no nodes"
    for inputs in tokens(1, 1), tokens(3, 7):
        assert_outputs(run("net.hdfg", inputs), run_onnxruntime("net.onnx", inputs))
    assert "min(length, 80)" in refused("run", "net.hdfg", *input_words(tokens(1, LONGEST + 1)))
