"""Time the metrics beside scikit-image, scikit-learn and stock torchmetrics, on a small and a large input."""

import numpy as np
import torch
from shift_min import make_problem, milliseconds
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from sklearn.metrics import jaccard_score, root_mean_squared_error
from torchmetrics.classification import MulticlassJaccardIndex

from comiccore import metrics


def compare(side: int) -> None:
    """Print the rows for one grey picture of `side` x `side`."""
    preds, templates, labels = (tensor.detach() for tensor in make_problem(8, side))
    target, valid, classes = torch.rand_like(preds), torch.rand_like(preds) < 0.9, labels.roll(9, 1)
    a, b, mask = preds[0, 0].numpy(), target[0, 0].numpy(), valid[0, 0].numpy()
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 1}
    jaccard = MulticlassJaccardIndex(133, ignore_index=255)
    rows = [
        (metrics.PSNR(), (preds, target), {"scikit-image": lambda: peak_signal_noise_ratio(a, b, data_range=1)}),
        (metrics.SSIM(), (preds, target), {"scikit-image": lambda: structural_similarity(a, b, **wang)}),
        (metrics.AlignedPSNR(), (preds, target, labels, templates), {}),
        (
            metrics.MeanIoU(133),
            (classes, labels),
            {
                "torchmetrics": lambda: jaccard.update(classes, labels),
                "scikit-learn": lambda: jaccard_score(np.ravel(labels), np.ravel(classes), average="macro"),
            },
        ),
        (
            metrics.DepthRMSE(),
            (preds, target, valid),
            {"scikit-learn": lambda: root_mean_squared_error(a[mask], b[mask])},
        ),
    ]
    if side <= 512:
        rows.append((metrics.LPIPS(), (preds, target), {}))
    for metric, arguments, peers in rows:
        taken = milliseconds(lambda: metric.update(*arguments), 0.3)  # type: ignore[misc]  # noqa: B023
        beside = ", ".join(f"{name} {milliseconds(peer, 0.3):.1f}" for name, peer in peers.items())
        print(f"| {type(metric).__name__} | {side}x{side} | {taken:.1f} | {beside} |", flush=True)


if __name__ == "__main__":
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads\n")
    print("| metric | picture | ms | peers, ms |\n| --- | --- | --- | --- |")
    compare(512)
    compare(2048)
