"""Real models as ONNX files, made by PyTorch's exporters or downloaded from Hugging Face."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


def export(module: Any, inputs: dict[str, Any], axes: dict[int, str], path: Path, dynamo: bool) -> None:
    """`axes` names the sizes that stay open in each input."""
    import torch

    sizes = dict.fromkeys(inputs, axes)
    open_sizes = {"dynamic_shapes": tuple(sizes.values())} if dynamo else {"dynamic_axes": sizes}
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["logits"],
        dynamo=dynamo,
        verbose=False,
        **open_sizes,
    )


def classifier(name: str) -> Any:
    """A model of torchvision, with seeded random weights."""
    import torch
    import torchvision

    torch.manual_seed(0)
    model = torchvision.models.get_model(name)
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0  # Statistics from real activations keep every layer's signal alive.
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.normal_(std=0.2)
        model(torch.randn(4, 3, 224, 224))
    return model.eval()


def make_classifier(name: str, path: Path, dynamo: bool) -> None:
    import torch

    export(classifier(name), {"image": torch.randn(2, 3, 224, 224)}, {0: "batch"}, path, dynamo)


def make_distilgpt2(path: Path, dynamo: bool) -> None:
    import torch
    import transformers

    class Logits(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.model(input_ids=input_ids, attention_mask=attention_mask, use_cache=False).logits

    torch.manual_seed(0)
    mask = torch.ones(2, 7, dtype=torch.int64)
    mask[1, 5:] = 0
    inputs = {"input_ids": torch.randint(1000, (2, 7)), "attention_mask": mask}
    export(Logits(), inputs, {0: "batch", 1: "sequence"}, path, dynamo)


def download_minilm(path: Path) -> None:
    import huggingface_hub

    shutil.copyfile(huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


MAKERS: dict[str, Callable[[Path], None]] = {
    "resnet18_script": partial(make_classifier, "resnet18", dynamo=False),
    "resnet18_dynamo": partial(make_classifier, "resnet18", dynamo=True),
    "mobilenet_v2_script": partial(make_classifier, "mobilenet_v2", dynamo=False),
    "mobilenet_v2_dynamo": partial(make_classifier, "mobilenet_v2", dynamo=True),
    "minilm": download_minilm,
    "distilgpt2": partial(make_distilgpt2, dynamo=False),
    "distilgpt2_dynamo": partial(make_distilgpt2, dynamo=True),
}


def model_file(name: str, cache: Path) -> Path:
    """Made only if the cache lacks it."""
    path = cache / f"{name}.onnx"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        MAKERS[name](path)
    return path
