"""Start a `Painter` for a new dataset from a trained one."""

import torch

from .painter import Painter

SCENES = "storybook"


@torch.no_grad()
def transfer(trained: Painter, fresh: Painter) -> None:
    """Copy the decoder, which suits any size of picture. The new model keeps its own vocabulary and styles.

    A style that is new starts from the look of full scenes. On the same dataset, all that was learnt is copied.
    """
    old, new = trained.state_dict(), fresh.state_dict()
    same = all(torch.equal(old[name], new[name]) for name in ("shown", "router.hashes"))
    if same and (trained.size, trained.encoder) == (fresh.size, fresh.encoder):
        fresh.load_state_dict(old)
        return
    fresh.decoder.load_state_dict(trained.decoder.state_dict())
    nearest = SCENES if SCENES in trained.styles else trained.styles[0]
    looks = [trained.styles.index(style if style in trained.styles else nearest) for style in fresh.styles]
    fresh.looks.weight.copy_(trained.looks.weight[looks])
