"""The paper's scores, as torchmetrics metrics: plain, and with each region of tone aligned first."""

from ._core.metrics import LPIPS, PSNR, SSIM, AlignedLPIPS, AlignedPSNR, AlignedSSIM, align_regions

__all__ = ["LPIPS", "PSNR", "SSIM", "AlignedLPIPS", "AlignedPSNR", "AlignedSSIM", "align_regions"]
