"""CartoonGAN (Chen, Lai and Liu, 2018), with which the paper turns COCO's photos into webtoon pictures."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .._core.errors import InputError
from .._core.weights import Network, Weights
from .packing import unpack

PUBLIC = {"width": 64, "blocks": 8, "eps": 1e-9, "bgr": True}
"""The architecture of the published Hayao, Hosoda, Paprika and Shinkai files."""


class Moments(NamedTuple):
    """Of one instance norm's input: ``(n, channels, 1, 1)`` each."""

    variance: Tensor
    mean: Tensor


class InstanceNorm(nn.Module):
    """Instance norm with biased variance, under the published parameter names."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))


class CartoonGenerator(Network):
    """A 7x7 stem, two halvings, residual blocks, two doublings and a 7x7 head. Layers bear the published names.

    Args:
        width: Channels of the stem.
        blocks: Residual blocks.
        eps: Of the instance norms.
        bgr: Whether the weights work in BGR. The module itself always takes and gives RGB.
        light: Departure, for a style that is trained in minutes: norms only scale and shift, so that colours do not
            depend on the rest of the picture, and the stem's features also go straight to the head.
    """

    def __init__(
        self, width: int = 64, blocks: int = 8, eps: float = 1e-5, bgr: bool = False, light: bool = False
    ) -> None:
        super().__init__()
        self.blocks, self.eps, self.bgr, self.light = blocks, eps, bgr, light
        layers: dict[str, nn.Module] = {"conv01_1": nn.Conv2d(3, width, 7), "in01_1": InstanceNorm(width)}
        for stage, narrow in ((1, width), (2, 2 * width)):
            down, up, wide = f"0{stage + 1}", f"0{3 - stage}", 2 * narrow
            layers |= {
                f"conv{down}_1": nn.Conv2d(narrow, wide, 3, 2, 1),
                f"conv{down}_2": nn.Conv2d(wide, wide, 3, 1, 1),
                f"in{down}_1": InstanceNorm(wide),
                f"deconv{up}_1": nn.ConvTranspose2d(wide, narrow, 3, 2, 1, output_padding=1),
                f"deconv{up}_2": nn.Conv2d(narrow, narrow, 3, 1, 1),
                f"in{blocks + 6 - stage:02}_1": InstanceNorm(narrow),
            }
        for name in (f"{block + 4:02}_{half}" for block in range(blocks) for half in (1, 2)):
            layers |= {f"conv{name}": nn.Conv2d(4 * width, 4 * width, 3), f"in{name}": InstanceNorm(4 * width)}
        for name, layer in (layers | {"deconv03_1": nn.Conv2d(width, 3, 7)}).items():
            self.add_module(name, layer)

    @property
    def reach(self) -> int:
        """No pixel depends on one further away than this, given the moments. A multiple of 4."""
        return 24 + 8 * self.blocks

    def forward(self, images: Tensor, moments: list[Moments] | None = None) -> Tensor:
        """``(n, 3, h, w)`` RGB in -1..1, of any size, to the same.

        An empty list of ``moments`` is filled with this input's. A filled one is used in their place, so that the
        tiles of a large picture are all normalised alike.
        """
        given = iter(moments) if moments else None
        height, width = images.shape[-2:]
        x = F.pad(images, (0, max(8 - width, -width % 4), 0, max(8 - height, -height % 4)), mode="replicate")

        def layer(name: str, x: Tensor, reflect: int = 0) -> Tensor:
            return self.get_submodule(name)(F.pad(x, (reflect,) * 4, mode="reflect") if reflect else x)

        def norm(name: str, x: Tensor) -> Tensor:
            return self._normalise(getattr(self, name), x, moments, given)

        x = stem = norm("in01_1", layer("conv01_1", x.flip(1) if self.bgr else x, 3)).relu_()
        for stage in ("02", "03"):
            x = norm(f"in{stage}_1", layer(f"conv{stage}_2", layer(f"conv{stage}_1", x))).relu_()
        for block in (f"{index + 4:02}" for index in range(self.blocks)):
            inner = norm(f"in{block}_1", layer(f"conv{block}_1", x, 1)).relu_()
            x = x + norm(f"in{block}_2", layer(f"conv{block}_2", inner, 1))
        for up in (1, 2):
            x = layer(f"deconv0{up}_2", layer(f"deconv0{up}_1", x))
            x = norm(f"in{self.blocks + 3 + up:02}_1", x).relu_()
        x = layer("deconv03_1", x + stem if self.light else x, 3).tanh()[:, :, :height, :width]
        return x.flip(1) if self.bgr else x

    def _normalise(
        self, norm: InstanceNorm, x: Tensor, record: list[Moments] | None, given: Iterator[Moments] | None
    ) -> Tensor:
        if self.light:
            return torch.addcmul(norm.shift[:, None, None].to(x.dtype), x, norm.scale[:, None, None].to(x.dtype))
        if given:
            variance, mean = next(given)
        elif self.training:
            return F.instance_norm(x, weight=norm.scale, bias=norm.shift, eps=self.eps)
        else:  # two passes: many times quicker than `var_mean` on channels-last tensors
            mean = x.mean((2, 3), keepdim=True, dtype=torch.float32)
            variance = (x - mean).square_().mean((2, 3), keepdim=True)
            if record is not None:
                record.append(Moments(variance, mean))
        gain = norm.scale[:, None, None] * (variance + self.eps).rsqrt()
        return torch.addcmul(norm.shift[:, None, None], x - mean, gain).to(x.dtype)

    @classmethod
    def _stored(cls, path: str | os.PathLike[str]) -> Weights:
        try:
            return unpack(super()._stored(path))
        except InputError as ours:
            try:
                state = torch.load(path, map_location="cpu", weights_only=True)
                state["conv01_1.weight"]
            except Exception:  # torch raises half a dozen types for a file that is not its own
                raise ours from None
        return Weights({"network": cls.__name__, "module": cls.__module__, "args": PUBLIC}, dict(state))


class CartoonDiscriminator(Network):
    """The paper's patch discriminator: ``(n, 3, h, w)`` in -1..1 to ``(n, 1, h / 4, w / 4)`` logits.

    Departure: it has no batch norm, whose statistics alone would tell an all-real batch from an all-fake one.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before = 3
        for factor, stride in ((1, 1), (2, 2), (4, 1), (4, 2), (8, 1), (8, 1)):
            layer = nn.Conv2d(before, before := width * factor, 3, stride, 1)
            nn.init.kaiming_normal_(layer.weight, 0.2)
            layers += [layer, nn.LeakyReLU(0.2, inplace=True)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(before, 1, 3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images)
