"""The default recipe's discriminator: small heads on the pixels and on frozen VGG features (Projected GAN)."""

from collections.abc import Sequence

from torch import Tensor, nn


class Critic(nn.Module):
    """Judges patches, whatever they show: the paired losses already tie the picture to its text.

    Args:
        inputs: The channels of each feature map.
        halvings: How often each must be halved to reach an eighth of the picture's side.
        width: Channels inside a head.
    """

    def __init__(self, inputs: Sequence[int], halvings: Sequence[int], width: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList()
        for before, count in zip(inputs, halvings, strict=True):
            layers: list[nn.Module] = []
            for left in range(count, -1, -1):
                after = width // 2 if left > 2 else width
                layers += [nn.Conv2d(before, after, *((4, 2, 1) if left else (3, 1, 1))), nn.LeakyReLU(0.2, True)]
                before = after
            self.heads.append(nn.Sequential(*layers, nn.Conv2d(width, 1, 1)))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.out_channels > 1:
                nn.init.kaiming_normal_(layer.weight, 0.2)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        """One ``(n, 1, side / 8, side / 8)`` map of logits for each feature map."""
        return [head(features) for head, features in zip(self.heads, maps, strict=True)]
