"""DUNIT, the paper's translator between comics and photos (section 3.2), on DRIT's architecture."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .._core.weights import Network, freeze_pretrained
from .detector import Detector

DOMAINS = ("comics", "photos")
_CROP = 64
"""Instances are encoded at this many pixels a side."""


class Translator(Network):
    """Content encoders, an instance encoder, style encoders and generators. Calling it turns a comic into a photo.

    Pictures are RGB (B, 3, H, W) in [0, 1]. Boxes are (B, K, 4): x0, y0, x1, y1 as shares of the picture, all zero
    where unused. The two domains share the last content block, the style encoders' output layer and the first
    generator block.

    Args:
        width: channels at full size; content has four times as many.
        blocks: residual blocks of each content encoder and generator, the shared one included.
        style: the length of a style code.
        detector: the Hugging Face id or folder of a DETR that finds instances. None uses only boxes that are given.
        instances: the most instances that are detected in a picture.
    """

    def __init__(
        self,
        width: int = 64,
        blocks: int = 4,
        style: int = 8,
        detector: str | None = "facebook/detr-resnet-50",
        instances: int = 4,
    ) -> None:
        super().__init__()
        self.style_size, self.limit, self.channels = style, instances, 4 * width
        self.detector = freeze_pretrained(Detector(detector)) if detector else None
        self.contents = nn.ModuleDict({name: _content_encoder(width, blocks - 1) for name in (*DOMAINS, "instances")})
        self.styles = nn.ModuleDict({name: _strided(3, width, 2 * width, 4 * width, 4 * width) for name in DOMAINS})
        self.generators = nn.ModuleDict({name: _Generator(width, blocks - 1, style) for name in DOMAINS})
        self.shared_content, self.shared_generator = _Block(4 * width), _Block(4 * width)
        self.shared_style = nn.Linear(4 * width, 2 * style)

    def forward(self, image: Tensor, boxes: Tensor | None = None, style: Tensor | None = None) -> Tensor:
        """The comic as a photo of the same size, in `style` (B, style) or else in the mean style."""
        height, width = image.shape[-2:]
        if height % 4 or width % 4 or min(height, width) < 32:
            image = F.interpolate(image, [max(32, side + -side % 4) for side in (height, width)], mode="bilinear")
        content = self.content(image, "comics", self.find(image) if boxes is None else boxes)
        photo = self.generate(
            content, image.new_zeros(len(image), self.style_size) if style is None else style, "photos"
        )
        return photo if photo.shape[-2:] == (height, width) else F.interpolate(photo, (height, width), mode="bilinear")

    def find(self, image: Tensor) -> Tensor:
        """The boxes of the detector's instances, or none."""
        return self.detector.instances(image, self.limit) if self.detector else image.new_zeros(len(image), 0, 4)

    def content(self, image: Tensor, domain: str, boxes: Tensor | None = None) -> Tensor:
        """(B, 4 x width, H/4, W/4). Each instance is encoded alone and takes the place of its box, largest first."""
        content = self.contents[domain](2 * image - 1)
        if boxes is not None:
            areas, order = (boxes[..., 2:] - boxes[..., :2]).prod(-1).sort(stable=True, descending=True)
            for box, area in zip(boxes.take_along_dim(order[..., None], 1).unbind(1), areas.T, strict=True):
                if (used := (area > 0).nonzero()[:, 0]).numel():
                    content = content.index_copy(0, used, self._with_instance(content[used], image[used], box[used]))
        return self.shared_content(content)

    def style(self, image: Tensor, domain: str) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of the picture's style, each (B, style)."""
        mean, log_variance = self.shared_style(self.styles[domain](2 * image - 1).mean((2, 3))).float().chunk(2, 1)
        return mean, log_variance

    def generate(self, content: Tensor, style: Tensor, domain: str) -> Tensor:
        """A picture of `domain` with this content and style."""
        return self.generators[domain](self.shared_generator(content), style)

    def _with_instance(self, content: Tensor, image: Tensor, box: Tensor) -> Tensor:
        low, size = box[:, None, None, :2], (box[:, 2:] - box[:, :2])[:, None, None]
        crop = _sample(image, low + size * _grid(_CROP, _CROP, image.device))
        places = (_grid(content.shape[2], content.shape[3], image.device) - low) / size
        inside = ((places >= 0) & (places <= 1)).all(-1)[:, None]
        return torch.where(inside, _sample(self.contents["instances"](2 * crop - 1), places).to(content.dtype), content)


class Discriminators(Network):
    """Patch discriminators of `comics` and of `photos`, and one that guesses the domain of `content`. All give logits.

    Args:
        width: that of the `Translator`.
    """

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        deep = 4 * width
        self.comics, self.photos = (
            nn.Sequential(*_strided(3, width, 2 * width, deep, 2 * deep), nn.Conv2d(2 * deep, 1, 3, 1, 1))
            for _ in DOMAINS
        )
        self.content = nn.Sequential(*_strided(deep, deep, deep, deep), nn.Conv2d(deep, 1, 1))


class _Block(nn.Module):
    """A residual block with instance norm. With a style, that is adaptive instance norm."""

    def __init__(self, width: int, style: int = 0) -> None:
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(width, width, 3, 1, 1, bias=False) for _ in range(2))
        self.modulate = (
            nn.Sequential(nn.Linear(style, width), nn.ReLU(), nn.Linear(width, 4 * width)) if style else None
        )

    def forward(self, maps: Tensor, style: Tensor | None = None) -> Tensor:
        factors = self.modulate(style)[..., None, None].chunk(4, 1) if self.modulate else ()
        hidden = maps
        for index, layer in enumerate(self.convs):
            hidden = F.group_norm(layer(hidden.relu() if index else hidden), maps.shape[1])
            if factors:
                hidden = torch.addcmul(factors[2 * index], hidden, 1 + factors[2 * index + 1])
        return maps + hidden


class _Generator(nn.Module):
    def __init__(self, width: int, blocks: int, style: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_Block(4 * width, style) for _ in range(blocks))
        self.tail = nn.Sequential()
        for wide in (4 * width, 2 * width):
            self.tail += nn.Sequential(
                nn.Upsample(scale_factor=2), nn.Conv2d(wide, wide // 2, 3, 1, 1), nn.GroupNorm(1, wide // 2), nn.ReLU()
            )
        self.tail.append(nn.Conv2d(width, 3, 3, 1, 1))

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        for block in self.blocks:
            content = block(content, style)
        return self.tail(content).float().sigmoid()


def _content_encoder(width: int, blocks: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Conv2d(3, width, 7, 1, 3), nn.LeakyReLU(0.2)]
    for narrow in (width, 2 * width):
        layers += [nn.Conv2d(narrow, 2 * narrow, 4, 2, 1, bias=False), nn.GroupNorm(2 * narrow, 2 * narrow), nn.ReLU()]
    return nn.Sequential(*layers, *(_Block(4 * width) for _ in range(blocks)))


def _strided(*widths: int) -> nn.Sequential:
    return nn.Sequential(
        *(layer for a, b in pairwise(widths) for layer in (nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(0.2)))
    )


def _grid(height: int, width: int, device: torch.device) -> Tensor:
    """(height, width, 2): x and y of each cell's centre, as shares."""
    x, y = ((torch.arange(side, device=device) + 0.5) / side for side in (width, height))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)


def _sample(maps: Tensor, places: Tensor) -> Tensor:
    return F.grid_sample(maps.float(), 2 * places - 1, padding_mode="border", align_corners=False)
