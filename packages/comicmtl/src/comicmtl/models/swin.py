"""The paper's Swin encoder and its mirrored decoders (sections 3.3.1 to 3.3.3)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .._core.errors import InputError
from .layers import normalised
from .network import Decoder, Encoder, MultitaskNetwork
from .transferable import TokenDiscriminator, transferability
from .translator import Translator
from .windows import WindowBlock


class SwinEncoder(Encoder):
    """Gives maps at strides 4, 8, 16 and 32. The defaults are Swin-B's; `PaperModule` fills in pretrained weights.

    Departure from the paper, whose heads (6, 12, 24, 48) are Swin-L's.

    Args:
        width: channels of the first stage; each stage doubles them.
        depths: blocks in each stage.
        heads: attention heads in each stage.
        window: the side of a window, in tokens.
        transferable: the blocks with domain transferable attention, counted through all stages; -1 is the last.
    """

    multiple = 32

    def __init__(
        self,
        width: int = 128,
        depths: tuple[int, ...] = (2, 2, 18, 2),
        heads: tuple[int, ...] = (4, 8, 16, 32),
        window: int = 7,
        transferable: tuple[int, ...] = (-1,),
    ) -> None:
        super().__init__()
        if len(depths) != 4 or len(heads) != 4 or any(not -sum(depths) <= i < sum(depths) for i in transferable):
            raise InputError("a Swin encoder has four depths and four heads, and `transferable` names its blocks")
        self.sizes = {"embed_dim": width, "depths": list(depths), "num_heads": list(heads), "window_size": window}
        self.patches, self.patch_norm = nn.Conv2d(3, width, 4, 4), nn.LayerNorm(width)
        self.stages = [stage for stage, depth in enumerate(depths) for _ in range(depth)]
        self.blocks = nn.ModuleList(
            WindowBlock(width << stage, heads[stage], window, index % 2 == 1)
            for stage, depth in enumerate(depths)
            for index in range(depth)
        )
        self.merges = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(4 * width << i), nn.Linear(4 * width << i, 2 * width << i, bias=False))
            for i in range(3)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width << stage) for stage in range(4))
        chosen = sorted({index % sum(depths) for index in transferable})
        self.judges = nn.ModuleDict(
            {str(i): TokenDiscriminator((width << self.stages[i]) // heads[self.stages[i]]) for i in chosen}
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.encode(image)[0]

    def encode(self, image: Tensor, reversal: float = 0.0) -> tuple[list[Tensor], list[Tensor]]:
        """The maps, and for each transferable block the logits (B, N) that its keys come from a comic.

        The logits' gradient reaches the encoder reversed, and scaled by `reversal`.
        """
        verdicts: list[Tensor] = []

        def gate(judge: nn.Module, keys: Tensor) -> Tensor:
            logits = judge(keys, reversal)
            verdicts.append(logits.reshape(len(image), -1))
            return transferability(logits)

        tokens, maps = self.patch_norm(self.patches(normalised(image)).permute(0, 2, 3, 1)), []
        for index, (block, stage) in enumerate(zip(self.blocks, self.stages, strict=True)):
            tokens = block(tokens, partial(gate, self.judges[str(index)]) if str(index) in self.judges else None)
            if self.stages[index + 1 : index + 2] != [stage]:
                maps.append(self.norms[stage](tokens).permute(0, 3, 1, 2))
                if stage < 3:
                    quads = tokens.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).permute(0, 1, 3, 4, 2, 5)
                    tokens = self.merges[stage](quads.flatten(3))
        return maps, verdicts

    def last_shared_weight(self) -> Tensor:
        return self.get_parameter(f"blocks.{len(self.blocks) - 1}.fc2.weight")

    def load_pretrained(self, source: str) -> None:
        """Take the weights of a `transformers` Swin of the same sizes, by its Hugging Face id or folder."""
        from .hub import load_pretrained

        theirs = load_pretrained(source, "SwinModel")
        found = {name: getattr(theirs.config, name) for name in self.sizes}
        if any(torch.tensor(found[name]).tolist() != size for name, size in self.sizes.items()):
            raise InputError(f"{source}: has the sizes {found}, but the encoder has {self.sizes}")
        stages = theirs.encoder.layers
        pairs = [
            (self.patches, theirs.embeddings.patch_embeddings.projection),
            (self.patch_norm, theirs.embeddings.norm),
            (self.norms[3], theirs.layernorm),
        ]
        for merge, stage in zip(self.merges, stages, strict=False):
            pairs += zip(merge.children(), (stage.downsample.norm, stage.downsample.reduction), strict=True)
        for ours, other in pairs:
            ours.load_state_dict(other.state_dict())
        for block, other in zip(self.blocks, (block for stage in stages for block in stage.blocks), strict=True):
            # Their names for these layers change between releases, but not their order.
            query, key, value, out, fc1, fc2 = (layer for layer in other.modules() if isinstance(layer, nn.Linear))
            layers = {
                "norm1": other.layernorm_before,
                "norm2": other.layernorm_after,
                "out": out,
                "fc1": fc1,
                "fc2": fc2,
            }
            state = nn.ModuleDict(layers).state_dict()
            state |= {
                f"qkv.{p}": torch.cat([getattr(part, p) for part in (query, key, value)]) for p in ("weight", "bias")
            }
            state["table"] = next(p for name, p in other.named_parameters() if name.endswith("bias_table"))
            block.load_state_dict(state)


class SwinDecoder(Decoder):
    """Four stages of a plain and a shifted block, with skips, then a linear head: (B, outputs, H/4, W/4).

    The losses and the commands enlarge that bilinearly. One output is depth: a sigmoid gives inverse depth, and its
    logarithm is returned, as by every depth decoder here.

    Args:
        outputs: the classes of a segmentation, or 1 for depth.
        width: that of the encoder.
        heads: those of the encoder.
        window: the side of a window, in tokens.
        borrows: each stage's second block takes its queries and keys from a `SharedAttentionNetwork`.
    """

    def __init__(
        self,
        outputs: int,
        width: int = 128,
        heads: tuple[int, ...] = (4, 8, 16, 32),
        window: int = 7,
        borrows: bool = False,
    ) -> None:
        super().__init__()
        self.plain = nn.ModuleList(WindowBlock(width << i, heads[i], window, False) for i in range(4))
        self.shifted = nn.ModuleList(WindowBlock(width << i, heads[i], window, True, borrows) for i in range(4))
        self.expand = nn.ModuleList(nn.Linear(2 * width << i, 4 * width << i) for i in range(3))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, outputs)

    def forward(self, features: list[Tensor], query_keys: Sequence[Tensor | None] = (None,) * 4) -> Tensor:
        tokens = features[3].permute(0, 2, 3, 1)
        for stage in (3, 2, 1, 0):
            if stage < 3:
                quads = self.expand[stage](tokens).unflatten(3, (2, 2, -1)).transpose(2, 3)
                tokens = quads.flatten(3, 4).flatten(1, 2) + features[stage].permute(0, 2, 3, 1)
            tokens = self.shifted[stage](self.plain[stage](tokens), query_key=query_keys[stage])
        output = self.head(self.norm(tokens)).permute(0, 3, 1, 2)
        return F.logsigmoid(output.float()) if output.shape[1] == 1 else output


class SharedAttentionNetwork(MultitaskNetwork):
    """The MulT baseline: in each stage all decoders use one attention, computed from the encoder's skip.

    Args:
        encoder: the shared part.
        decoders: by task name, each a `SwinDecoder` that borrows.
        reference: the task that the shared queries and keys learn from.
        translator: as in `MultitaskNetwork`.
    """

    def __init__(
        self,
        encoder: SwinEncoder,
        decoders: dict[str, Decoder],
        reference: str = "depth",
        translator: Translator | None = None,
    ) -> None:
        super().__init__(encoder, decoders, translator)
        if reference not in decoders:
            raise InputError(f"the reference task {reference!r} is not one of {', '.join(decoders)}")
        self.reference = reference
        widths = [norm.get_parameter("weight").numel() for norm in encoder.norms]
        self.query_keys = nn.ModuleList(nn.Linear(width, 2 * width) for width in widths)

    def decode(self, features: list[Tensor], tasks: Sequence[str]) -> dict[str, Tensor]:
        shared = [layer(maps.permute(0, 2, 3, 1)) for layer, maps in zip(self.query_keys, features, strict=True)]
        fixed = [maps.detach() for maps in shared]
        return {task: self.decoders[task](features, shared if task == self.reference else fixed) for task in tasks}
