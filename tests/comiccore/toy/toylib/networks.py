import torch
from torch import nn

from comiccore.weights import Network, freeze_pretrained


class Painter(Network):
    """It has everything that makes resuming hard: dropout, batch statistics and a frozen part."""

    def __init__(self, width: int = 4, noisy: bool = True):
        super().__init__()
        self.hub = freeze_pretrained(nn.Sequential(nn.Conv2d(1, 1, 1), nn.Dropout(0.5)))
        nn.init.constant_(self.hub[0].weight, 0.5)
        nn.init.zeros_(self.hub[0].bias)
        noise = [nn.BatchNorm2d(width), nn.Dropout(0.2)] if noisy else []
        self.body = nn.Sequential(nn.Conv2d(1, width, 3, padding=1), *noise, nn.Tanh(), nn.Conv2d(width, 1, 1))

    def forward(self, x):
        return self.body(self.hub(x))


class Critic(Network):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Flatten(), nn.utils.parametrizations.spectral_norm(nn.Linear(16, 4)), nn.Tanh())
        self.head = nn.Linear(4, 1)
        self.unused = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return self.head(self.body(x))
