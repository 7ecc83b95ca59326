"""Metrics, as torchmetrics `Metric`s. Pretrained networks, and the packages behind them, load only when asked for."""

from .aligned import AlignedLPIPS, AlignedPSNR, AlignedSSIM, align_regions
from .depth import DepthRMSE, OrdinalAccuracy
from .extractors import Extractor, Features, load_extractor
from .generative import FID, KID, InceptionScore
from .pictures import LPIPS, PSNR, SSIM
from .segmentation import MeanIoU

__all__ = [
    "FID",
    "KID",
    "LPIPS",
    "PSNR",
    "SSIM",
    "AlignedLPIPS",
    "AlignedPSNR",
    "AlignedSSIM",
    "DepthRMSE",
    "Extractor",
    "Features",
    "InceptionScore",
    "MeanIoU",
    "OrdinalAccuracy",
    "align_regions",
    "load_extractor",
]
