"""Scores of a set of generated pictures. The formulas are torch-fidelity's, and so are the default settings.

`compute` returns a dict whose keys name the extractor, such as `{"fid/inception-v3": ...}`. `update` takes pictures
(N, 1 or 3, H, W), uint8 or in 0..1, or their `Features`, so that several metrics can share one pass of the network.
"""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from ..errors import InputError
from .extractors import Extractor, ExtractorName, Features, load_extractor


class _FeatureMetric(Metric):
    full_state_update = False
    is_differentiable = False

    def __init__(self, extractor: ExtractorName | Extractor, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.extractor = load_extractor(extractor) if isinstance(extractor, str) else extractor

    def _features(self, pictures: Tensor | Features) -> Features:
        features = self.extractor(pictures) if isinstance(pictures, Tensor) else pictures
        if features.extractor != self.extractor.name:
            raise InputError(f"these are features of {features.extractor}, but the metric uses {self.extractor.name}")
        return features

    def _require(self, least: int, reason: str, **counts: int) -> None:
        if min(counts.values()) < least:
            got = " and ".join(f"{count} {kind}" for kind, count in counts.items())
            raise InputError(f"{type(self).__name__} needs at least {least} pictures {reason}, but has {got}")

    def _named(self, **values: float) -> dict[str, Tensor]:
        return {
            f"{key}/{self.extractor.name}": torch.tensor(value, device=self.device) for key, value in values.items()
        }


class FID(_FeatureMetric):
    """The Fréchet distance between real and generated features, in memory that does not grow with their number.

    Args:
        extractor: A name for `load_extractor`, or its result.
        min_pictures: Fewer real or generated pictures are refused. The estimate is biased upwards, strongly so below
            some thousands, so compare only sets of equal size.
    """

    higher_is_better = False
    counts: Tensor
    sums: Tensor
    products: Tensor

    def __init__(
        self, extractor: ExtractorName | Extractor = "inception", min_pictures: int = 50, **kwargs: Any
    ) -> None:
        super().__init__(extractor, **kwargs)
        self.min_pictures, size = max(2, min_pictures), self.extractor.num_features
        for name, shape in {"counts": (2,), "sums": (2, size), "products": (2, size, size)}.items():
            self.add_state(name, torch.zeros(shape, dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, pictures: Tensor | Features, real: bool) -> None:
        pooled, side = self._features(pictures).pooled.to(self.sums), int(real)
        self.counts[side] += len(pooled)
        self.sums[side] += pooled.sum(0)
        self.products[side].addmm_(pooled.T, pooled)

    def compute(self) -> dict[str, Tensor]:
        from torch_fidelity.metric_fid import KEY_METRIC_FID, fid_statistics_to_metric

        self._require(self.min_pictures, "of each kind", real=int(self.counts[1]), generated=int(self.counts[0]))
        statistics = []
        for count, total, product in zip(self.counts.cpu(), self.sums.cpu(), self.products.cpu(), strict=True):
            covariance = (product - total.outer(total) / count) / (count - 1)
            statistics.append({"mu": (total / count).numpy(), "sigma": covariance.numpy()})
        return self._named(fid=max(fid_statistics_to_metric(*statistics, False)[KEY_METRIC_FID], 0.0))


class KID(_FeatureMetric):
    """The kernel distance between real and generated features: unbiased, so it suits small sets and may be negative.

    Args:
        extractor: A name for `load_extractor`, or its result.
        subsets: How many random subsets are averaged.
        subset_size: Pictures in each, or all of them where there are fewer.
        min_pictures: Fewer real or generated pictures are refused.
    """

    higher_is_better = False
    real: list[Tensor]
    generated: list[Tensor]

    def __init__(
        self,
        extractor: ExtractorName | Extractor = "inception",
        subsets: int = 100,
        subset_size: int = 1000,
        min_pictures: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(extractor, **kwargs)
        self.subsets, self.subset_size, self.min_pictures = subsets, subset_size, max(2, min_pictures)
        self.add_state("real", [], dist_reduce_fx="cat")
        self.add_state("generated", [], dist_reduce_fx="cat")

    def update(self, pictures: Tensor | Features, real: bool) -> None:
        (self.real if real else self.generated).append(self._features(pictures).pooled.flatten().to(self.device))

    def compute(self) -> dict[str, Tensor]:
        from torch_fidelity.metric_kid import KEY_METRIC_KID_MEAN, KEY_METRIC_KID_STD, kid_features_to_metric

        real, generated = (_rows(kept, self.extractor.num_features) for kept in (self.real, self.generated))
        self._require(self.min_pictures, "of each kind", real=len(real), generated=len(generated))
        size = min(self.subset_size, len(real), len(generated))
        subsets = 1 if size == len(real) == len(generated) else self.subsets  # they would all be the same
        result = kid_features_to_metric(real, generated, kid_subsets=subsets, kid_subset_size=size, verbose=False)
        return self._named(kid=result[KEY_METRIC_KID_MEAN], kid_std=result[KEY_METRIC_KID_STD])


class InceptionScore(_FeatureMetric):
    """How sure and how varied the extractor's classes are, as a mean and deviation over splits.

    Args:
        extractor: One with class logits: "inception" or "resnet50", or a result of `load_extractor`.
        splits: Parts that are scored apart.
        min_per_split: Fewer pictures a split are refused, since the score cannot exceed their number.
    """

    higher_is_better = True
    logits: list[Tensor]

    def __init__(
        self,
        extractor: ExtractorName | Extractor = "inception",
        splits: int = 10,
        min_per_split: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(extractor, **kwargs)
        if not self.extractor.num_classes:
            raise InputError(f"InceptionScore needs class logits, which {self.extractor.name} lacks; use resnet50")
        self.splits, self.min_per_split = splits, max(2, min_per_split)
        self.add_state("logits", [], dist_reduce_fx="cat")

    def update(self, pictures: Tensor | Features) -> None:
        logits = self._features(pictures).logits
        assert logits is not None
        self.logits.append(logits.flatten().to(self.device))

    def compute(self) -> dict[str, Tensor]:
        from torch_fidelity.metric_isc import KEY_METRIC_ISC_MEAN, KEY_METRIC_ISC_STD, isc_features_to_metric

        logits = _rows(self.logits, self.extractor.num_classes)
        self._require(self.splits * self.min_per_split, f"for {self.splits} splits", generated=len(logits))
        result = isc_features_to_metric(logits, self.splits)
        return self._named(**{"is": result[KEY_METRIC_ISC_MEAN], "is_std": result[KEY_METRIC_ISC_STD]})


def _rows(kept: list[Tensor] | Tensor, width: int) -> Tensor:
    """Stored features as (N, width), ordered by content, so that seeded subsets do not depend on order or sharding.

    They are stored flat because a process with no pictures contributes a flat, empty tensor.
    """
    rows = dim_zero_cat(kept).cpu().view(-1, width) if len(kept) else torch.empty(0, width)
    direction = torch.arange(width, dtype=torch.float64).cos()  # any will do along which rows do not tie
    return rows[torch.cat([part.double() @ direction for part in rows.split(4096)]).argsort()]
