"""Start a `Painter` for a new dataset from a trained one."""

import torch
import torch.nn.functional as F

from .._core.errors import InputError
from .painter import Painter


@torch.no_grad()
def transfer(trained: Painter, fresh: Painter, name: str) -> None:
    """Copy the decoder, and give each of the new concepts the code of the old one that is nearest in meaning.

    The new model keeps its own vocabulary and styles. At a larger size, its added layers start untrained.
    """
    if fresh.router.keys.shape[1] != trained.router.keys.shape[1] or fresh.encoder.pooling != trained.encoder.pooling:
        raise InputError(f"{name}: reads text with {trained.encoder.name}; prepare the dataset with that encoder")
    own = fresh.decoder.state_dict()
    fitting = {key: t for key, t in trained.decoder.state_dict().items() if key in own and own[key].shape == t.shape}
    fresh.decoder.load_state_dict(fitting, strict=False)

    new, old = fresh.router, trained.router
    if all(map(torch.equal, (new.hashes, new.link_concept), (old.hashes, old.link_concept))):  # the same dataset
        fresh.codes.load_state_dict(trained.codes.state_dict())
    else:
        # A key is a whitened direction from the centre; half a unit along it lies a typical sentence vector.
        sentences = new.centre + 0.7 * F.normalize(torch.linalg.solve(new.whiten, new.keys.T).T, dim=1)
        codes = trained.codes.weight[(old.meaning(sentences) @ old.keys.T).argmax(1)]
        # Part of the fresh code stays, so that two panels with one nearest concept can be told apart at once.
        fresh.codes.weight.copy_(
            F.normalize(codes, dim=1) * fresh.codes.weight.norm(dim=1, keepdim=True) + 0.5 * fresh.codes.weight
        )
    scene = "storybook" if "storybook" in trained.styles else trained.styles[0]
    looks = [trained.styles.index(style if style in trained.styles else scene) for style in fresh.styles]
    fresh.looks.weight.copy_(
        trained.looks.weight[looks]
        + 0.1 * fresh.looks.weight * torch.tensor([[s not in trained.styles] for s in fresh.styles])
    )
