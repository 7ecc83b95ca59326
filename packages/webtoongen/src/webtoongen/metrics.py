"""IS, FID and KID, as torchmetrics metrics, and the networks whose features they compare."""

from ._core.metrics import FID, KID, Extractor, Features, InceptionScore, load_extractor

__all__ = ["FID", "KID", "Extractor", "Features", "InceptionScore", "load_extractor"]
