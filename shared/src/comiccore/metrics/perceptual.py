"""torchmetrics' LPIPS network, with its VGG16 from the Hugging Face hub in place of torchvision's download."""

import os
from importlib.resources import files
from pathlib import Path

import safetensors
import torch
from torch import nn
from torchmetrics.functional.image.lpips import _LPIPS, ScalingLayer

from .. import hardware
from ..weights import freeze_pretrained
from .hub import fetching

VGG16 = "timm/vgg16.tv_in1k"
"""torchvision's ImageNet weights, which the LPIPS heads were fitted to."""


def load_lpips(weights: str | os.PathLike[str] | None = None) -> nn.Module:
    """The frozen network. Call it with two (B, 3, H, W) batches in 0..1 and `normalize=True`."""
    with torch.device("meta"):  # or VGG's unused classifier would be filled with 120 million random numbers
        network = _LPIPS(pretrained=False, net="vgg", pnet_rand=True)
    network.scaling_layer = ScalingLayer()
    with (files("torchmetrics") / "functional/image/lpips_models/vgg.pth").open("rb") as heads:
        network.load_state_dict(torch.load(heads, "cpu", weights_only=True), strict=False, assign=True)
    with fetching(weights or VGG16, "VGG16 for LPIPS"):
        if weights is None:
            from huggingface_hub import hf_hub_download

            weights = hf_hub_download(VGG16, "model.safetensors")
        path = Path(weights, "model.safetensors") if Path(weights).is_dir() else Path(weights)
        with safetensors.safe_open(path, "pt") as file:
            # A key such as slice2.5.weight is layer 5 of the feature stack.
            state = {key: file.get_tensor(f"features.{key.partition('.')[2]}") for key in network.net.state_dict()}
        network.net.load_state_dict(state, assign=True)
    return freeze_pretrained(network.to(memory_format=hardware.memory_format(torch.device("cpu"))))
